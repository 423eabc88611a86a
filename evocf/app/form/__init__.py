"""The page's question, as named fields that hold what was typed.

Each part has the same three jobs: to describe its controls, to write itself as fields, and to read
itself from them. A field about a feature ends in that feature's position, as in `cost.3`.
"""
