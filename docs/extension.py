"""Adds what only the site has: the sidebar, the docstrings and each command's help."""

import contextlib
import io
import os
import re
from unittest import mock

import evocf
from evocf.cli.arguments import parse

LISTED_PAGE = re.compile(r"^\| \[(.+?)\]\((\S+)\.md\)", re.MULTILINE)
PYTHON_ENTRY = re.compile(r"^### (\w+)\n\n\[Docstring\]\(\.\./\.\./(\S+)\.py\)$", re.MULTILINE)
COMMAND_ENTRY = re.compile(r"^Run `evocf (\w+) --help`\.$", re.MULTILINE)
HELP_WIDTH = "84"  # characters that fit the page

# Users get these from evocf, so their constructors' arguments are not shown.
NOT_BUILT_BY_USERS = {
    *("Result", "Advice", "AdviceList", "Audit", "Plans", "Plan"),
    *("Schema", "Target", "Plots", "CounterfactualProblem", "Server"),
}
# The bases whose members are Python's or pymoo's, and no part of this reference.
FOREIGN_BASES = "object, Sequence, Survival"
ALL_MEMBERS = [":members:", f":inherited-members: {FOREIGN_BASES}"]
CHOSEN_MEMBERS = {
    "Plots": [":members:", ":special-members: __call__"],
    "CounterfactualProblem": [":members: decode, result"],
    "Server": [":members: stop"],
}


def with_sidebar(index: str) -> str:
    """Each heading of the index becomes a part of the sidebar, with the pages of its table."""
    for part in index.split("\n## ")[1:]:
        heading = part.splitlines()[0]
        pages = "\n".join(f"{title} <{path}>" for title, path in LISTED_PAGE.findall(part))
        index += f"\n```{{toctree}}\n:hidden:\n:caption: {heading}\n\n{pages}\n```\n"
    return index


def docstring(entry: re.Match) -> str:
    name, path = entry.groups()
    module = "evocf" if name in evocf.__all__ else path.replace("/", ".")
    if name.islower():
        lines = [f".. autofunction:: {module}.{name}"]
    else:
        signature = "()" if name in NOT_BUILT_BY_USERS else ""
        members = CHOSEN_MEMBERS.get(name, ALL_MEMBERS)
        lines = [f".. autoclass:: {module}.{name}{signature}", *members]
    directive = "\n   ".join(lines)
    return f"### {name}\n\n```{{eval-rst}}\n{directive}\n```"


def help_sections(command: str) -> list[str]:
    with (
        mock.patch.dict(os.environ, COLUMNS=HELP_WIDTH, NO_COLOR="1"),
        contextlib.redirect_stdout(io.StringIO()) as printed,
        contextlib.suppress(SystemExit),
    ):
        parse([command, "--help"])
    return printed.getvalue().strip().split("\n\n")


def command_help(entry: re.Match) -> str:
    """The flags that a command shares with `explain` are listed only there."""
    command = entry[1]
    shared = [] if command == "explain" else help_sections("explain")
    shown = []
    for section in help_sections(command):
        heading, _, flags = section.partition("\n")
        shown.append(f"{heading} as for explain" if flags and section in shared else section)
    return "```text\n" + "\n\n".join(shown) + "\n```"


def fill_page(app, name, source):
    if name == "index":
        source[0] = with_sidebar(source[0])
    source[0] = PYTHON_ENTRY.sub(docstring, source[0])
    source[0] = COMMAND_ENTRY.sub(command_help, source[0])


def split_attributes(app, what, name, documented, options, lines):
    """Where a docstring describes `low, high` together, each gets a line that search can find."""
    directive = ".. attribute:: "
    for number, line in reversed(list(enumerate(lines))):
        if line.startswith(directive):
            first, *others = line.split(", ")
            lines[number : number + 1] = [first, *(" " * len(directive) + each for each in others)]


def setup(app):
    app.connect("source-read", fill_page)
    app.connect("autodoc-process-docstring", split_attributes, priority=600)  # after napoleon
