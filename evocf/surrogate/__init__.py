"""What evocf adds to NSGA-II: a cheap forecast of the model, refitted every generation.

It proposes offspring, and screens them so that only the most promising reach the model. It never
decides what is valid.
"""
