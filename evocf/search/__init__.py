"""The search for counterfactuals. It sees arrays, never DataFrames."""
