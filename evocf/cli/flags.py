"""The keys of each command. Each is a flag and, unless it is code, a key of the TOML file."""

from pathlib import Path

from evocf.options.constraints import CONSTRAINTS
from evocf.options.keys import Key
from evocf.options.numerals import SIGNS
from evocf.options.search import SEARCH
from evocf.options.targets import KINDS, TARGET

# What a user may state of a column. A truth value needs no statement.
TYPES = ("number", "text", "category")
_SEPARATORS = (",", ";", "|", "tab")

INPUT = (
    Key("data", "FILE", "CSV or Parquet file of rows like those the model was fitted on", Path),
    Key("drop", "COLUMN", "columns that are not features, such as the outcome", shape="list"),
    Key("row", "N", "the row to explain, counting from 0", int),
    Key("rows", "FILE", "take the row from this file; without --row, audit all its rows", Path),
    Key("type", "COLUMN TYPE", f"read a column as one of: {', '.join(TYPES)}", shape="table"),
    Key("decimal", "", "the decimal mark, where a file leaves it open", choices=tuple(SIGNS)),
    Key("text", "", "keep text cells as written, or tidy their spaces", choices=("keep", "tidy")),
    Key("missing", "WORD", "text cells that are missing values, such as NA", shape="list"),
    Key("separator", "SIGN", "what separates cells: , ; | or tab", choices=_SEPARATORS),
    Key("header", "LINE", "the line that holds the column names, counting from 1", int),
    Key("encoding", "NAME", "the encoding of CSV files (default: utf-8-sig)"),
)
# Not of `SEARCH`: it changes no answer, so a folder resumes under another.
MAX_BATCH = Key("max_batch", "N", "the most rows in one call of the model", int)
GROUP = Key("group", "COLUMN", "in an audit: compare the groups of these columns", shape="list")
OUTPUT = (
    Key("out", "PATH", "files to write, or an audit's folder", Path, "list"),
    GROUP,
    Key("jobs", "N", "in an audit: worker processes; -1 uses every core", int),
)
COMPARISON = (
    Key("reference", "VALUE", "the group to compare with (default: the largest)", shape="list"),
    Key("budget", "DISTANCE", "the largest distance that counts as recourse", float),
)
HEADING = (
    Key("title", "TEXT", "the heading of the report or page"),
    Key("about", "NAME TEXT", "a line under it, such as: Period 2024", shape="table"),
)
# Of `report` alone.
REPORTING = (
    Key("strata", "COLUMN", "also compare the groups among rows alike in these", shape="list"),
    Key("cut", "EDGE", "cut the number of --strata into bands that end here", float, "list"),
    Key("plans", "FILE", "saved plans to show in the report", Path),
)
AUDIT = (
    *COMPARISON,
    *HEADING,
    Key("blockers", "", "whether to seek the constraints in a row's way", bool, "toggle"),
)
# `advise` gets these as keywords.
ADVICE = (
    Key("k", "N", "the most options (default: 3)", int),
    Key("margin", "M", "how far inside the target to aim, in the output's units", float),
    Key("reasons", "N", "the most reasons (default: 4)", int),
)
TEMPLATE = Key("template", "FILE", "a Jinja template for the letter", Path)
LETTER = (
    Key("details", "", "add predictions, distances and columns to a letter", bool, "switch"),
    TEMPLATE,
)
# `explain_group` gets these as keywords.
PLANS = (Key("max_actions", "N", "the most actions in a plan (default: 3)", int),)
CHOICE = (
    Key("coverage", "SHARE", "show the cheapest plan that covers this share of the rows", float),
    Key("assignment", "FILE", "write each row's action in that plan, or the widest, as CSV", Path),
)
SERVER = (
    Key("port", "N", "the port on 127.0.0.1 (default: 0, any free one)", int),
    Key("no_browser", "", "only print the page's address", bool, "switch"),
)
# The headings of `--help`.
SECTIONS = {
    "input": INPUT,
    f"target (one of {', '.join(kind.required[0].flag for kind in KINDS)})": TARGET,
    "constraints (each may be repeated)": CONSTRAINTS,
    "search": (*SEARCH, MAX_BATCH),
    "output": OUTPUT,
}
KEYS = {
    key.name: key
    for group in (*SECTIONS.values(), AUDIT, ADVICE, LETTER, PLANS, CHOICE)
    for key in group
}
