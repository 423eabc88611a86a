"""NSGA-II's operators: sampling, mating, repair, the λ survival and termination.

`algorithm.py` puts them together.
"""
