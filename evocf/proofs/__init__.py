"""Proofs about linear and tree models.

`readers` takes a fitted model apart, and `reading` ties it to one question. `program` makes an
integer program of that, which `nearest` and `boxes` solve. Nothing is claimed unless `agreement`
finds that the real model answers as it was read. `exact` is the method that users ask for.
"""
