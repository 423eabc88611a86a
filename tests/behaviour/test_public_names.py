"""The tests of this folder use what a user may use, so no change inside evocf can break them."""

import ast
import re
from pathlib import Path

import pytest

import evocf

PUBLIC = {"evocf", "evocf.__version__", *(f"evocf.{name}" for name in evocf.__all__)}
OTHERS = sorted(set(Path(__file__).parent.glob("*.py")) - {Path(__file__)})


def names_in(node):
    """The dotted names of evocf, and the private attributes, that `node` uses."""
    match node:
        case ast.Import(names=names):
            return [each.name for each in names if each.name.startswith("evocf")]
        case ast.ImportFrom(module=str(module), names=names) if module.startswith("evocf"):
            return [f"{module}.{each.name}" for each in names]
        case ast.Attribute(value=ast.Name(id="evocf"), attr=name):
            return [f"evocf.{name}"]
        case ast.Attribute(value=ast.Name(id="self")):
            return []
        case ast.Attribute(attr=name) if name.startswith("_") and not name.endswith("_"):
            return [name]
        case ast.Constant(value=str(text)):  # as `monkeypatch.setattr` takes it
            return re.findall(r"^evocf\.\w+(?=\.)", text)
    return []


def internals_in(source):
    return {name for node in ast.walk(ast.parse(source)) for name in names_in(node)} - PUBLIC


@pytest.mark.parametrize(
    "source",
    [
        "import evocf.cli",
        "from evocf import cli",
        "from evocf.explainer import Explainer",
        "evocf.cli.main()",
        "explainer._prepared",
        "monkeypatch.setattr('evocf.cli.main', None)",
    ],
)
def test_each_way_to_an_internal_is_noticed(source):
    assert internals_in(source)


@pytest.mark.parametrize("path", OTHERS, ids=lambda path: path.name)
def test_only_public_names_are_used(path):
    assert internals_in(path.read_text("utf-8")) == set()
