"""The methods, `solve`, and the checks that follow it. All see arrays, never DataFrames."""
