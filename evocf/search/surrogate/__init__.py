"""An additive model of the user's model. It proposes and screens offspring, and judges none."""
