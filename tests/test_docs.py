"""Runs the examples of the README, the manual and the docstrings.

A page's `python` blocks run in order in an empty folder. Its `pycon` blocks are doctests that
share their names.
"""

import doctest
import importlib
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [path for path in sorted((ROOT / "evocf").rglob("*.py")) if b">>> " in path.read_bytes()]
BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Otherwise, the terminal's width decides how a table is printed.
    with pd.option_context("display.width", 100, "display.max_columns", 20):
        yield
    plt.close("all")


def check(examples):
    report = []
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    if runner.run(examples, out=report.append, clear_globs=False).failed:
        pytest.fail("".join(report), pytrace=False)


def run_page(page):
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        kind, code = block.groups()
        line = text.count("\n", 0, block.start(2))
        if kind == "python":
            exec(compile("\n" * line + code, str(page), "exec"), names)
        else:
            examples = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), line)
            examples.globs = names  # the parser would copy them
            check(examples)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page):
    run_page(page)


@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.name)
def test_the_examples_of_docstrings_run(path):
    module = importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    documented = [found for found in doctest.DocTestFinder().find(module) if found.examples]
    assert documented
    for examples in documented:
        check(examples)


def test_a_page_with_wrong_output_fails_at_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nn = 1\n```\n\n```pycon\n>>> n + 1\n3\n```\n")
    with pytest.raises(pytest.fail.Exception, match=r"(?s)line 6.*Got:\s+2"):
        run_page(page)
