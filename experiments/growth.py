"""Measure how time and memory grow with the rows and the features of generated data."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from common.running import options, print_table, timed
from threadpoolctl import threadpool_limits

import evocf

LEVELS = ["a", "b", "c", "d", "e"]
SET_UPS = 3


def generate(size, features):
    """Three numbers to each text column, and a linear score that costs little to compute."""
    rng, columns = np.random.default_rng(0), {}
    for j in range(features):
        is_text = j % 4 == 3
        columns[f"x{j}"] = (
            np.array(LEVELS, object)[rng.integers(len(LEVELS), size=size)]
            if is_text
            else rng.normal(size=size).round(2)
        )
    data = pd.DataFrame(columns)
    numbers = list(data.select_dtypes("number"))
    texts = [name for name in data if name not in numbers]
    weights = np.random.default_rng(1).normal(size=len(numbers))

    def score(rows):
        total = rows[numbers].to_numpy() @ weights + (rows[texts] == "a").to_numpy().sum(axis=1)
        return (total - len(texts) / len(LEVELS)) / np.linalg.norm(weights)

    return data, score


def measure(size, features, count):
    threadpool_limits(1)
    data, score = generate(size, features)
    set_up = min(timed(evocf.Explainer, score, data)[1] for _ in range(SET_UPS))
    explainer, target = evocf.Explainer(score, data), evocf.Target.between(1, np.inf)
    others = generate(1000, features)[0]
    rows = others[score(others) < 0][:count]
    runs = [timed(explainer.explain, rows.loc[[index]], target) for index in rows.index]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "generated_data": f"{size:,} × {features}",
        "found": np.mean([result.status == "found" for result, _ in runs]),
        "set-up_seconds": set_up,
        "seconds_per_row": np.mean([seconds for _, seconds in runs]),
        "peak_MB": peak / 1e6 * (1 if sys.platform == "darwin" else 1024),
    }


def report(shapes, count):
    """One fresh process per shape, one after another, so that each has its own peak memory."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        records = [pool.submit(measure, *shape, count).result() for shape in shapes]
    table = pd.DataFrame(records).set_index("generated_data")
    table.insert(2, "set-up_ratio", table["set-up_seconds"] / table["set-up_seconds"].iloc[0])
    table.insert(4, "row_ratio", table["seconds_per_row"] / table["seconds_per_row"].iloc[0])
    print_table(table, peak_MB=0)


def main():
    chosen = options(__doc__, rows=5, largest=1_000_000)
    report([(chosen.largest // 10, 20), (chosen.largest, 20)], chosen.rows)
    report([(chosen.largest // 100, width) for width in (10, 20, 50, 100, 200)], chosen.rows)


if __name__ == "__main__":
    main()
