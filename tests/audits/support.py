"""Audits whose every figure can be worked out by hand."""

from functools import cache

import pandas as pd

import evocf
from evocf.batches.batch import MemoryStore
from evocf.batches.summary import summarise, summary_line

FEATURES = {
    "pay": evocf.Numeric(0, 900, decimals=-2, mad=100, label="weekly pay", unit="€"),
    "age": evocf.Numeric(0, 9, decimals=0, mad=1),
    "home": evocf.Categorical(["rent", "own"], label="housing", names={"own": "owning"}),
}
APPROVAL = evocf.Target.label(True).named("approval")
LIMITS = evocf.Constraints(immutable=["age"])
# By the distance of the nearest answer.
KINDS = {
    1: (400, 5, "own"),
    2: (300, 5, "own"),
    4: (200, 5, "rent"),
    "young": (700, 0, "own"),
    "met": (700, 5, "own"),
    "failed": ("?", 5, "own"),
}


def approves(rows):
    return (rows["pay"] >= 500) & (rows["age"] >= 2) & (rows["home"] == "own")


class RepeatingStore(MemoryStore):
    """Sums up each result once, however many rows share it."""

    def summary(self, index):
        distinct = {id(each): each for each in self._answers}
        lines = {key: summary_line(each) for key, each in distinct.items()}
        first = self._answers[0]
        return summarise((lines[id(each)] for each in self._answers), index, first, first.target)


ROWS = pd.DataFrame(list(KINDS.values()), list(KINDS), list(FEATURES))


@cache
def result_by_kind(**options):
    explainer = evocf.Explainer(approves, features=FEATURES)
    results = explainer.explain_many(ROWS, APPROVAL, constraints=LIMITS, **options)
    return dict(zip(KINDS, results, strict=True))


def audit_of(groups, **options):
    """`groups` is `{team: [kind, ...]}`. Each kind is explained once, and its result shared."""
    kinds = [kind for own in groups.values() for kind in own]
    teams = [team for team, own in groups.items() for _ in own]
    labels = [f"person {number}" for number in range(len(kinds))]
    table = ROWS.loc[kinds].assign(team=teams).set_axis(labels)
    return evocf.Audit(table, RepeatingStore(result_by_kind(**options)[kind] for kind in kinds))
