"""Imports run one way."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "evocf"
LAYERS = [
    "arrays",
    "workers",
    "files",
    "question",
    "search",
    "views",
    "answer",
    "batches",
    "explainer",
    "cli",
]


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("evocf."):
            yield node.module.split(".")[1]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below_it(layer):
    paths = [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/*.py")]
    assert paths
    imported = {name for path in paths for name in imported_layers(path)}
    assert imported <= set(LAYERS[: LAYERS.index(layer) + 1])
