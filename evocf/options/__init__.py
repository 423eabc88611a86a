"""A question as options: plain values, under names that are both flags and keys of a TOML file.

Flags, the TOML file and the live page's fields all become options, and only this package turns
options into a target, constraints, a method or features, and back.
"""
