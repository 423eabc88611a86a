"""One row's question as a pymoo problem: its space, its objectives and what was evaluated."""
