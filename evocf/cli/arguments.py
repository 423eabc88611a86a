"""The command line's grammar. Each key is a flag and, unless it is code, a key of the TOML file."""

import argparse
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from evocf.options.constraints import CONSTRAINTS
from evocf.options.keys import Key, Options
from evocf.options.search import SEARCH
from evocf.options.targets import KINDS, TARGET
from evocf.options.typed import SIGNS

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

# Before Python 3.14, argparse takes these numbers for flags.
_LIKE_A_FLAG = re.compile(r"-(inf|infinity|[\d.]+e[-+]?\d+|\d+,[\d,.]+)", re.IGNORECASE)
_EXAMPLE = """example:
  evocf explain --model model.joblib --data loans.csv --drop Status \\
      --row 12 --label good --out why.html

exit status: 0 found or already met, 1 not found, 2 bad input or an error"""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(
            allow_abbrev=False,  # a later flag would break a script that abbreviates
            argument_default=argparse.SUPPRESS,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            **settings,
        )

    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}. See {self.prog} --help.")


class _Once(argparse.Action):
    """For every flag that does not add up. argparse alone would silently keep the last."""

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: Any = None) -> None:
        if self.dest in namespace:
            cure = f". Write all its values after one {flag}" if self.nargs == "+" else ""
            parser.error(f"{'/'.join(self.option_strings)} is given twice{cure}")
        setattr(namespace, self.dest, values[0] if self.nargs == "+" and not values[1:] else values)


class _Toggle(_Once, argparse.BooleanOptionalAction):
    def __call__(self, parser: Any, namespace: Any, values: Any, flag: Any = None) -> None:
        super().__call__(parser, namespace, not flag.startswith("--no-"), flag)


class _Subset(_Once):
    """`--flag` gives True, `--flag A B` the list, and `--no-flag` False."""

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: Any = None) -> None:
        super().__call__(parser, namespace, values or not flag.startswith("--no-"), flag)


class _Entry(argparse.Action):
    """Adds `--flag NAME VALUE...` to a table, in the form that TOML gives it."""

    def __init__(self, *, key: Key, **settings: Any) -> None:
        super().__init__(**settings)
        self._key = key

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: Any = None) -> None:
        name, *texts = values
        try:
            entry = [self._key.read(text) for text in texts]
        except ValueError:
            parser.error(f"{flag} takes {self._key.operands}, not {' '.join(values)!r}")
        table = vars(namespace).setdefault(self.dest, {})
        if name in table:
            parser.error(f"{flag} names {name!r} twice")
        table[name] = entry[0] if self.nargs == 2 else entry


class _Cost(argparse.Action):
    """Adds `--cost NAME FACTOR` or `--cost NAME LEVEL FACTOR` to a table, as TOML gives it."""

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: Any = None) -> None:
        *keys, factor = values
        table = vars(namespace).setdefault(self.dest, {})
        if len(keys) == 2:
            table = table.setdefault(keys[0], {})
        if not isinstance(table, dict) or (keys and keys[-1] in table):
            parser.error(f"{flag} names {keys[0]!r} twice")
        with suppress(ValueError):
            if len(keys) in (1, 2):
                table[keys[-1]] = KEYS["cost"].read(factor)
                return
        parser.error(f"{flag} takes COLUMN FACTOR or COLUMN LEVEL FACTOR, not {' '.join(values)!r}")


def parse(arguments: Sequence[str]) -> Options:
    shielded = [f" {text}" if _LIKE_A_FLAG.fullmatch(text) else text for text in arguments]
    return vars(_parser().parse_args(shielded))


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="evocf",
        description="What would have to change for a model to decide otherwise?",
        epilog=_EXAMPLE,
    )
    parser.add_argument("--version", action="version", version=f"evocf {version('evocf')}")
    commands = parser.add_subparsers(dest="command", required=True)
    demo = commands.add_parser("demo", help="explain a refused loan on generated data")
    for key in (Key("serve", "", "explore it in a browser", bool, "switch"), *SERVER):
        _add(demo, key)
    explain = commands.add_parser(
        "explain",
        help="explain a row, or audit a file of rows",
        usage="evocf explain --model MODEL --data FILE (--row N | --rows FILE) TARGET [options]",
        epilog=_EXAMPLE,
    )
    _add_explain(explain, audit=AUDIT)
    advise = commands.add_parser(
        "advise",
        help="write a letter of advice for a row, or for each of a file of rows",
        usage="evocf advise --model MODEL --data FILE (--row N | --rows FILE) TARGET [options]",
        epilog=_EXAMPLE.replace("explain", "advise").replace("why", "letter"),
    )
    _add_explain(advise, advice=(*ADVICE, *LETTER))
    plan = commands.add_parser(
        "plan",
        help="find the few actions that help the most rows",
        usage="evocf plan --model MODEL --data FILE [--rows FILE] TARGET [options]",
        epilog=_EXAMPLE.replace("explain", "plan")
        .replace("--row 12 ", "")
        .replace("why.html", "plans.png"),
    )
    _add_plan(plan)
    serve = commands.add_parser(
        "serve",
        help="explore rows, limits and targets in a browser",
        usage="evocf serve --model MODEL --data FILE TARGET [options]",
    )
    _add_explain(serve, output=(), server=SERVER)
    _add_report(commands.add_parser("report", help="redraw a saved answer, or report on an audit"))
    for command in commands.choices.values():
        command.add_argument("--traceback", action="store_true", help="show an error in full")
    return parser


def _add_report(parser: argparse.ArgumentParser) -> None:
    parser.usage = "evocf report SAVED [options]"
    parser.add_argument(
        "result", metavar="SAVED", type=Path, help="an answer's .json file, or an audit's folder"
    )
    out = "files to write (default: SAVED as .html, or report.html in the folder)"
    details = "add predictions to a letter, or each row to an audit's report"
    _add(parser, Key("out", "FILE", out, Path, "list"))
    _add(parser, Key("details", "", details, bool, "switch"))
    _add(parser, TEMPLATE)
    rows = Key("rows", "FILE", "the audited file, for groups that the folder lacks", Path)
    reading = [KEYS[name] for name in ("text", "missing", "separator", "header", "encoding")]
    audit = parser.add_argument_group("audit")
    for key in (GROUP, *COMPARISON, *HEADING, *REPORTING, rows, *reading):
        _add(audit, key)
    plans = parser.add_argument_group("plans (which also take --group, --title and --about)")
    for key in CHOICE:
        _add(plans, key)


def _add_plan(parser: argparse.ArgumentParser) -> None:
    rows = replace(KEYS["rows"], help="the rows to plan for (default: those of --data)")
    _add_explain(
        parser,
        input=[rows if key.name == "rows" else key for key in INPUT if key.name != "row"],
        search=[KEYS["distance"], KEYS["seed"], KEYS["max_batch"]],
        output=[
            replace(KEYS["out"], help="files to write: .html, .json, .csv or a picture"),
            replace(GROUP, help="show the coverage of the groups of these columns"),
            *HEADING,
        ],
        plans=(*PLANS, *CHOICE),
    )


def _add_explain(parser: argparse.ArgumentParser, **more: Sequence[Key]) -> None:
    parser.add_argument(
        "--model",
        required=True,
        action="append",
        help="a joblib or skops file, or module:function from the current folder. Loading a "
        "joblib or pickle file runs its code, so use only files that you trust. If repeated, "
        "every model must reach the target",
    )
    _add(parser, Key("trust", "TYPE", "types that a skops file may hold", shape="list"))
    rule = "a function rule(candidates, row) that every answer must keep; it is code, as a model is"
    _add(parser, Key("rule", "MODULE:FUNCTION", rule, shape="list"))
    _add(parser, Key("config", "FILE", "a TOML file with any of the options below", Path))
    listing = "only print the data's relations, with their labels; it needs no row or target"
    _add(parser, Key("list_relations", "", listing, bool, "switch"))
    for title, keys in {**SECTIONS, **more}.items():
        group = parser.add_argument_group(title)
        for key in keys:
            _add(group, key)


def _read(key: Key, text: str) -> Any:
    try:
        return key.read(text)
    except ValueError as error:  # argparse shows the words of no other error
        raise argparse.ArgumentTypeError(f"{text!r} will not do. {error}".rstrip(".")) from None


def _add(parser: Any, key: Key) -> None:
    operands = tuple(key.operands.removesuffix("...").split())
    typed = {"type": partial(_read, key)}
    count = "+" if key.operands.endswith("...") else len(operands)
    shapes: dict[str, dict[str, Any]] = {
        "one": {**typed, "metavar": key.operands or None, "choices": key.choices},
        "some": {**typed, "metavar": key.operands, "nargs": "+"},
        "list": {**typed, "metavar": key.operands, "nargs": "+", "action": "extend"},
        "pair": {**typed, "metavar": operands, "nargs": 2},
        "switch": {"action": "store_true"},
        "toggle": {"action": _Toggle},
        "subset": {**typed, "metavar": key.operands, "nargs": "*", "action": _Subset},
        "table": {"metavar": operands, "nargs": count, "action": _Entry, "key": key},
    }
    if key.name == "cost":
        shapes["table"] = {"metavar": ("COLUMN", "[LEVEL] FACTOR"), "nargs": "+", "action": _Cost}
    parser.add_argument(key.flag, help=key.help, **{"action": _Once} | shapes[key.shape])
    if key.shape == "subset":
        off = key.flag.replace("--", "--no-")
        parser.add_argument(off, dest=key.name, help="use none of them", nargs=0, action=_Subset)
