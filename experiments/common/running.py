"""Options, timing and Markdown tables."""

import argparse
import time

import pandas as pd
from threadpoolctl import threadpool_limits


def options(description, *, rows, **more):
    """Read the command line, and keep the run to one thread.

    Each of `more` is a whole number's default, or names of which the user may pick some.
    """
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rows", type=int, default=rows, help=f"rows to explain (default {rows})")
    for name, default in more.items():
        if isinstance(default, int):
            parser.add_argument(f"--{name}", type=int, default=default, help=f"default {default}")
        else:
            parser.add_argument(f"--{name}", nargs="+", choices=default, default=list(default))
    threadpool_limits(1)
    return parser.parse_args()


def timed(function, *args, **kwargs):
    """What `function` returns, and the processor seconds that it took."""
    start = time.process_time()
    return function(*args, **kwargs), time.process_time() - start


def means(records, *keys):
    """The mean of each figure per value of `keys`, in their first order. NaN is left out."""
    return pd.DataFrame(records).groupby(list(keys), sort=False).mean(numeric_only=True)


def print_table(table, **decimals):
    """Print a frame and its index. A figure has two decimals unless `decimals` names its column."""
    rules = ["---"] * table.index.nlevels + ["---:"] * table.shape[1]
    table = table.reset_index()
    print("|", " | ".join(name.replace("_", " ") for name in table.columns), "|")
    print("|" + "|".join(rules) + "|")
    for record in table.to_dict("records"):
        cells = (_cell(value, decimals.get(name, 2)) for name, value in record.items())
        print("|", " | ".join(cells), "|")
    print(flush=True)


def _cell(value, decimals):
    if isinstance(value, str):
        return value
    return "–" if pd.isna(value) else f"{value:,.{0 if isinstance(value, int) else decimals}f}"
