"""The command line's grammar."""

import argparse
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from evocf.cli.options import (
    ADVICE,
    AUDIT,
    CHOICE,
    COMPARISON,
    GROUP,
    GROUPS,
    INPUT,
    OPTIONS,
    PLANS,
    SERVER,
    Option,
    Options,
)

# Before Python 3.14, argparse takes these numbers for flags.
_LIKE_A_FLAG = re.compile(r"-(inf|infinity|[\d.]+e[-+]?\d+)", re.IGNORECASE)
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


class _Entry(argparse.Action):
    """Adds `--flag NAME VALUE...` to a table, in the form that TOML gives it."""

    def __init__(self, *, option: Option, **settings: Any) -> None:
        super().__init__(**settings)
        self._option = option

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: Any = None) -> None:
        name, *texts = values
        try:
            entry = [self._option.kind(text) for text in texts]
        except ValueError:
            parser.error(f"{flag} takes {self._option.operands}, not {' '.join(values)!r}")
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
                table[keys[-1]] = float(factor)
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
    for option in (Option("serve", "", "explore it in a browser", bool, "switch"), *SERVER):
        _add(demo, option)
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
    _add_explain(advise, advice=ADVICE)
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
    _add(parser, Option("out", "FILE", out, Path, "list"))
    _add(parser, Option("details", "", details, bool, "switch"))
    rows = Option("rows", "FILE", "the audited file, for groups that the folder lacks", Path)
    reading = [OPTIONS[name] for name in ("text", "missing", "separator", "header", "encoding")]
    audit = parser.add_argument_group("audit")
    for option in (GROUP, *COMPARISON, rows, *reading):
        _add(audit, option)
    plans = parser.add_argument_group("plans (which also take --group)")
    for option in CHOICE:
        _add(plans, option)


def _add_plan(parser: argparse.ArgumentParser) -> None:
    rows = replace(OPTIONS["rows"], help="the rows to plan for (default: those of --data)")
    _add_explain(
        parser,
        input=[
            rows if option.name == "rows" else option for option in INPUT if option.name != "row"
        ],
        search=[OPTIONS["distance"], OPTIONS["seed"]],
        output=[
            replace(OPTIONS["out"], help="files to write: .json, .csv or a picture"),
            replace(GROUP, help="show the coverage of the groups of these columns"),
        ],
        plans=PLANS,
    )


def _add_explain(parser: argparse.ArgumentParser, **more: Sequence[Option]) -> None:
    parser.add_argument(
        "--model",
        required=True,
        action="append",
        help="a joblib or skops file, or module:function from the current folder. Loading a "
        "joblib or pickle file runs its code, so use only files that you trust. If repeated, "
        "every model must reach the target",
    )
    _add(parser, Option("trust", "TYPE", "types that a skops file may hold", shape="list"))
    _add(parser, Option("config", "FILE", "a TOML file with any of the options below", Path))
    for title, options in {**GROUPS, **more}.items():
        group = parser.add_argument_group(title)
        for option in options:
            _add(group, option)


def _add(parser: Any, option: Option) -> None:
    operands = tuple(option.operands.removesuffix("...").split())
    typed = {"type": str if option.kind is object else option.kind}
    count = "+" if option.operands.endswith("...") else len(operands)
    shapes: dict[str, dict[str, Any]] = {
        "one": {**typed, "metavar": option.operands or None, "choices": option.choices},
        "list": {**typed, "metavar": option.operands, "nargs": "+", "action": "extend"},
        "pair": {**typed, "metavar": operands, "nargs": 2},
        "switch": {"action": "store_true"},
        "toggle": {"action": argparse.BooleanOptionalAction},
        "table": {"metavar": operands, "nargs": count, "action": _Entry, "option": option},
    }
    if option.name == "cost":
        shapes["table"] = {"metavar": ("COLUMN", "[LEVEL] FACTOR"), "nargs": "+", "action": _Cost}
    parser.add_argument(option.flag, help=option.help, **shapes[option.shape])
