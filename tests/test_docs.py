"""Runs the examples of the README, the manual and the docstrings."""

import doctest
import importlib
import re

import pytest

from tests.manual.runner import PAGES, ROOT, check, run_page, working_in

EXAMPLE = re.compile(r"```(?!text\b)\w")  # also one that the runner would miss
WITH_EXAMPLES = [page for page in PAGES if EXAMPLE.search(page.read_text(encoding="utf-8"))]
MODULES = [path for path in sorted((ROOT / "evocf").rglob("*.py")) if b">>> " in path.read_bytes()]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path):
    with working_in(tmp_path):
        yield


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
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


@pytest.mark.parametrize(
    ("block", "said"),
    [
        ("sh\nevocf explain --model model.joblib \\\n  --rwo 12", "--rwo 12 ended with 2"),
        ('toml\nimmutable = ["Agee"]', "ended with 2"),
        ("sh\npip install evocf", "none of them ran"),
        ("py\nn = 1", "none of them ran"),
    ],
)
def test_a_page_fails_for_a_bad_command_or_file_and_if_nothing_ran(tmp_path, block, said):
    page = tmp_path / "page.md"
    page.write_text(f"```{block}\n```\n")
    with pytest.raises(pytest.fail.Exception, match=said):
        run_page(page)
