"""Switch off each part of the search in turn, against the whole search on the same seed."""

import sys
from functools import partial
from itertools import product
from unittest.mock import patch

import pandas as pd
from common.cases import CASES, HARD_CASES, MORE_CASES
from common.running import options, print_table
from common.scoring import compare
from pymoo.operators.selection.rnd import RandomSelection

import evocf
from evocf.nsga2 import mating, sources, variation

ALL_CASES = CASES | MORE_CASES | HARD_CASES
FLAT = ("tree", "rules", "labels")  # how the names of flat cases end
FIGURES = ["hypervolume", "nearest", "minimal", "evaluations"]


def without_source(table, source):
    return patch.dict(table, {source: table[source]._replace(usual=0, flat=0)})


def at_random(problem, elites, offspring, chance, size, rng):
    return rng.permutation(len(offspring))[:size]


def switches(kind):
    """`{part: a context without it}`, for the parts that a `kind` of model uses."""
    parts = {
        source.__name__: partial(without_source, table, source)
        for table in (mating.UNSCREENED, mating.SCREENED)
        for source, shares in table.items()
        if getattr(shares, kind) and source is not sources.cheapest  # it needs objectives=
    }
    return parts | {
        "selection": partial(patch.object, variation, "RankTournament", RandomSelection),
        "screening": partial(patch.object, sources, "screen", at_random),
        "projection": partial(patch.object, mating, "PROJECTED", 0),
    }


def change(whole, without):
    """Each figure of the result `without` a part, less that of the `whole` search.

    It is in percent of the larger, so that a doubling and a halving count alike.
    """
    results = {"whole": whole, "without": without}
    objectives = ["distance", "n_changed", "implausibility"]
    scores = compare({key: r.objectives[objectives].to_numpy(float) for key, r in results.items()})
    for key, result in results.items():
        scores[key]["minimal"] = result.strategies["minimal"].sum()
        scores[key]["evaluations"] = result.evaluations
    figures = pd.DataFrame(scores).loc[FIGURES]
    return 100 * (figures["without"] - figures["whole"]) / figures.max(axis=1)


def measure(case, kind, chosen):
    """All parts are set against one run of the whole search, which halves the time."""
    explainer = evocf.Explainer(case.model, case.data)
    parts = {part: without for part, without in switches(kind).items() if part in chosen.parts}
    for row, seed in product(case.rows(chosen.rows), range(chosen.seeds)):
        ask = partial(explainer.explain, row, case.target, constraints=case.constraints, seed=seed)
        whole = ask()
        for part, without in parts.items():
            with without():
                reduced = ask()
            yield {"kind": kind, "switched_off": part, **change(whole, reduced)}


def summarise(records):
    """The mean change, with its standard error over the pairs."""
    pairs = records.groupby("switched_off", sort=False)[FIGURES]
    return pairs.mean().map("{:+.1f}".format) + pairs.sem().fillna(0).map(" ± {:.1f}".format)


def main():
    parts = switches("usual") | switches("flat")
    chosen = options(__doc__, rows=2, seeds=1, cases=ALL_CASES, parts=parts)
    records = []
    for name in chosen.cases:
        print(f"Running {name}", file=sys.stderr, flush=True)
        records += measure(ALL_CASES[name](), "flat" if name.endswith(FLAT) else "usual", chosen)
    for kind, group in pd.DataFrame(records).groupby("kind", sort=False):
        print(f"On {kind} models:\n")
        print_table(summarise(group))


if __name__ == "__main__":
    main()
