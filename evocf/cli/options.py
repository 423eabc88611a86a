"""The options of the commands. Each is a flag and, unless it is code, a TOML key."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from evocf.cli.reading.numerals import SIGNS
from evocf.proofs.exact import Exact
from evocf.question.metric import DISTANCES
from evocf.search.evolution import Evolution
from evocf.search.wachter import Wachter

# The options that were given, under their TOML keys.
Options = dict[str, Any]

# What a user may state of a column. A truth value needs no statement.
TYPES = ("number", "text", "category")
_SEPARATORS = (",", ";", "|", "tab")
METHODS = {"evolution": Evolution, "wachter": Wachter, "exact": Exact}


@dataclass(frozen=True)
class Option:
    """`shape` is one value, a list, a pair, a switch, or a table from names to `operands`.

    A toggle is a switch that also has a `--no-` form.
    """

    name: str
    operands: str
    help: str
    kind: type = str
    shape: Literal["one", "list", "pair", "switch", "toggle", "table"] = "one"
    choices: tuple[str, ...] | None = None

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


INPUT = (
    Option("data", "FILE", "CSV or Parquet file of rows like those the model was fitted on", Path),
    Option("drop", "COLUMN", "columns that are not features, such as the outcome", shape="list"),
    Option("row", "N", "the row to explain, counting from 0", int),
    Option("rows", "FILE", "take the row from this file; without --row, audit all its rows", Path),
    Option("type", "COLUMN TYPE", f"read a column as one of: {', '.join(TYPES)}", shape="table"),
    Option("decimal", "", "the decimal mark, where a file leaves it open", choices=tuple(SIGNS)),
    Option(
        "text", "", "keep text cells as written, or tidy their spaces", choices=("keep", "tidy")
    ),
    Option("missing", "WORD", "text cells that are missing values, such as NA", shape="list"),
    Option("separator", "SIGN", "what separates cells: , ; | or tab", choices=_SEPARATORS),
    Option("header", "LINE", "the line that holds the column names, counting from 1", int),
    Option("encoding", "NAME", "the encoding of CSV files (default: utf-8-sig)"),
)
TARGET = (
    Option("label", "NAME", "the class to reach", object),
    Option("at_least", "P", "with --label: the probability to reach", float),
    Option("between", "LOW HIGH", "the interval to reach; inf and -inf are allowed", float, "pair"),
    Option("value", "Y", "the prediction to reach", float),
    Option("tolerance", "E", "with --value: how far off the prediction may be", float),
    Option("outcome", "WORDS", "what texts and plots call the target, such as approval"),
)
CONSTRAINTS = (
    Option("immutable", "COLUMN", "features that cannot change", shape="list"),
    Option("mutable", "COLUMN", "the only features that may change", shape="list"),
    Option("indirect", "COLUMN", "effects in [causes] that cannot be acted on", shape="list"),
    Option("increase_only", "COLUMN", "features that may only rise", shape="list"),
    Option("decrease_only", "COLUMN", "features that may only fall", shape="list"),
    Option("bounds", "COLUMN LOW HIGH", "a number's range", float, "table"),
    Option("allowed", "COLUMN VALUE...", "the only values that a feature may take", shape="table"),
    Option("within", "COLUMN AMOUNT", "the largest change, such as 500 or 20%%", shape="table"),
    Option("steps", "COLUMN STEP", "a number changes by multiples of this", float, "table"),
    Option("cost", "COLUMN [LEVEL] FACTOR", "multiplies a change's distance", float, "table"),
    Option("fill_missing", "", "whether a missing value may be filled in", bool, "toggle"),
    Option("max_changed", "N", "the most features that may change at once", int),
    Option("exclude_records", "", "leave out answers that equal a row of the data", bool, "switch"),
)
SEARCH = (
    Option("method", "", "the search method (default: evolution)", choices=tuple(METHODS)),
    Option("max_evaluations", "N", "the most rows predicted for one explanation", int),
    Option("time_limit", "SECONDS", "the time for one explanation", float),
    Option("distance", "", "how changes are measured (default: mad)", choices=tuple(DISTANCES)),
    Option("seed", "N", "the same seed gives the same result (default: 0)", int),
)
GROUP = Option("group", "COLUMN", "in an audit: compare the groups of these columns", shape="list")
OUTPUT = (
    Option("out", "PATH", "files to write, or an audit's folder", Path, "list"),
    GROUP,
    Option("jobs", "N", "in an audit: worker processes; -1 uses every core", int),
)
COMPARISON = (
    Option("reference", "VALUE", "the group to compare with (default: the largest)", shape="list"),
    Option("budget", "DISTANCE", "the largest distance that counts as recourse", float),
)
AUDIT = (
    *COMPARISON,
    Option("blockers", "", "whether to seek the constraints in a row's way", bool, "toggle"),
)
DETAILS = Option(
    "details", "", "add predictions, distances and columns to a letter", bool, "switch"
)
ADVICE = (
    Option("k", "N", "the most options (default: 3)", int),
    Option("margin", "M", "how far inside the target to aim, in the output's units", float),
    DETAILS,
)
CHOICE = (
    Option("coverage", "SHARE", "show the cheapest plan that covers this share of the rows", float),
    Option(
        "assignment", "FILE", "write each row's action in that plan, or the widest, as CSV", Path
    ),
)
PLANS = (Option("max_actions", "N", "the most actions in a plan (default: 3)", int), *CHOICE)
SERVER = (
    Option("port", "N", "the port on 127.0.0.1 (default: 0, any free one)", int),
    Option("no_browser", "", "only print the page's address", bool, "switch"),
)
GROUPS = {
    "input": INPUT,
    "target (one of --label, --between and --value)": TARGET,
    "constraints (each may be repeated)": CONSTRAINTS,
    "search": SEARCH,
    "output": OUTPUT,
}
OPTIONS = {each.name: each for group in (*GROUPS.values(), AUDIT, ADVICE, PLANS) for each in group}


def given(options: Options, group: tuple[Option, ...]) -> Options:
    return {option.name: options[option.name] for option in group if option.name in options}
