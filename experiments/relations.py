"""Measure the relations: what they rule out, what they cost, and how long finding them takes."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from common.cases import CASES, LAWFUL_CASES
from common.running import means, options, print_table, timed

import evocf


def measure(case, count):
    explainer = evocf.Explainer(case.model, case.data)
    relations, finding = timed(lambda: explainer.relations)
    for row in case.rows(count):
        explain = partial(explainer.explain, row, case.target)
        result, seconds = timed(explain, constraints=case.constraints)
        plain, plain_seconds = timed(explain, constraints=case.stated)
        breaks = explainer.evaluate(row, case.target, case.held_out[:500])["breaks"]
        record = {"relations": len(relations), "new_records_admitted": 1 - breaks.map(any).mean()}
        for name, answer in (("", result), ("_if_stated", plain)):
            picks = answer.best().counterfactuals
            record[f"possible_picks{name}"] = case.possible(picks).mean() if case.laws else np.nan
            record[f"holds_a_record{name}"] = answer.matches_record.any()
        yield record | {
            "nearest_over_stated": nearest(result) / nearest(plain),
            "time_over_stated": seconds / plain_seconds,
            "finding_over_explain": finding / seconds,
        }


def nearest(result):
    return result.objectives["distance"].min()


def large_tables(width, length):
    """The hardest kinds for the finder: all columns are correlated, and some have gaps."""
    rng = np.random.default_rng(0)
    mixed = rng.normal(size=(2000, 5)) @ rng.normal(size=(5, width))
    mixed += rng.normal(0, 0.3, mixed.shape)
    yield "numbers with gaps", np.where(rng.random(mixed.shape) < 0.1, np.nan, 50 + mixed.round(2))
    yield "small counts", np.digitize(mixed, np.arange(-3, 4))
    yield "many rows", rng.integers(1, 50, (length, 10)).cumsum(axis=1)


def finding_cost(cells):
    """Memory is traced in a second run, since tracing takes time."""
    table = pd.DataFrame(cells)
    first, second = (evocf.Explainer(lambda rows: rows[0], table) for _ in range(2))
    seconds = timed(lambda: first.relations)[1]
    tracemalloc.start()
    found, peak = len(second.relations), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    shape = "{:,} × {:,}".format(*table.shape)
    return {"shape": shape, "relations": found, "seconds": seconds, "peak_MB": peak / 1e6}


def main():
    cases = LAWFUL_CASES | CASES
    chosen = options(__doc__, rows=6, cases=cases, widest=2000, longest=1_000_000)
    records = [
        {"case": name, **record}
        for name in chosen.cases
        for record in measure(cases[name](), chosen.rows)
    ]
    table = means(records, "case")
    table.loc["mean"] = table.mean()
    print_table(table, relations=0)
    costs = {name: finding_cost(X) for name, X in large_tables(chosen.widest, chosen.longest)}
    print_table(pd.DataFrame.from_dict(costs, orient="index").rename_axis("table"), peak_MB=0)


if __name__ == "__main__":
    main()
