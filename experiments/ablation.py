"""Switch off each source of offspring and each mechanism of the search in turn."""

import sys
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from common.cases import CASES, MORE_CASES
from common.running import options, print_table, timed
from common.scoring import compare

import evocf
from evocf.search.operators import mating, proposals, sources, termination, variation

FLAT = ("tree", "rules")
EVERYTHING = "nothing"
ALL_CASES = {name: CASES[name] for name in ("credit-boosting", "attrition-network")} | MORE_CASES


def without_source(table, source):
    return patch.dict(table, {source: table[source]._replace(sloped=0, flat=0)})


def at_random(problem, elites, offspring, chance, size, rng):
    return rng.permutation(len(offspring))[:size]


def random_parents(breeding, size):
    return sources.varied(
        breeding, breeding.rng.integers(len(breeding.problem.evaluations), size=size)
    )


def without_selection():
    table = dict(mating.SCREENED)
    table[random_parents] = table.pop(sources.population)
    return patch.object(mating, "SCREENED", table)


def switches(kind):
    """`{part: a context without it}`, for the parts that a `kind` of model uses."""
    yield EVERYTHING, partial(patch.dict, {})
    for table in (mating.SCREENED, mating.UNSCREENED):
        for source, shares in table.items():
            if getattr(shares, kind) and source is not sources.economised:  # it needs objectives=
                yield f"source `{source.__name__}`", partial(without_source, table, source)
    for move in sources.MOVES:
        yield f"move `{move.__name__}`", partial(patch.dict, sources.MOVES, {move: 0})
    others = dict.fromkeys(set(sources.MOVES) - {variation.copy_neighbour}, 0)
    yield "all moves but `copy_neighbour`", partial(patch.dict, sources.MOVES, others)
    yield "NSGA-II's selection", without_selection
    yield "near misses as parents", partial(patch.object, sources, "NEAR_MISSES", 0)
    yield "screening", partial(patch.object, mating, "screen", at_random)
    yield "settling", partial(patch.object, mating, "SETTLED", 0)
    yield "extending", partial(patch.object, proposals, "EXTENDED", 0)
    if kind == "sloped":
        yield "early stopping", partial(patch.object, termination, "LEAST_GAIN", 0)


def measure(case, kind, count, seeds, parts):
    explainer = evocf.Explainer(case.model, case.data)
    for place, row in enumerate(case.rows(count)):
        answers, others = {}, {}
        for part, without in switches(kind):
            for seed in range(seeds) if part in (EVERYTHING, *parts) else ():
                with without():
                    asked = {"constraints": case.constraints, "seed": seed}
                    result, seconds = timed(explainer.explain, row, case.target, **asked)
                F = result.objectives[["distance", "n_changed", "implausibility"]]
                answers[part, seed] = F.to_numpy(float)
                others[part, seed] = {
                    "seconds": seconds,
                    "minimal": result.strategies["minimal"].sum(),
                }
        for (part, seed), scores in compare(answers).items():
            yield (
                {"kind": kind, "off": part, "row": place, "seed": seed}
                | scores
                | others[part, seed]
            )


def summarise(records):
    """Each figure's change in percent, with its standard error over the runs."""
    figures = ["hypervolume", "nearest", "minimal", "seconds"]
    table = records.set_index(["off", "case", "row", "seed"])[figures]
    whole = table.loc[EVERYTHING]
    lines = {EVERYTHING: [f"{whole[name].mean():.3f}" for name in figures]}
    for part in table.index.unique("off").drop(EVERYTHING):
        change = 100 * (table.loc[part] - whole) / whole.mean()
        lines[part] = [
            f"{change[name].mean():+.1f} ± {np.nan_to_num(change[name].sem()):.1f}"
            for name in figures
        ]
    return pd.DataFrame.from_dict(lines, orient="index", columns=figures).rename_axis(
        "switched_off"
    )


def main():
    parts = dict.fromkeys(part for kind in ("sloped", "flat") for part, _ in switches(kind))
    chosen = options(__doc__, rows=2, seeds=3, cases=ALL_CASES, parts=parts)
    records = []
    for name in chosen.cases:
        print(f"Running {name}", file=sys.stderr, flush=True)
        kind = "flat" if name.endswith(FLAT) else "sloped"
        measured = measure(ALL_CASES[name](), kind, chosen.rows, chosen.seeds, chosen.parts)
        records += [{"case": name, **record} for record in measured]
    for kind, group in pd.DataFrame(records).groupby("kind", sort=False):
        print(f"Models that are {kind}:\n")
        print_table(summarise(group))


if __name__ == "__main__":
    main()
