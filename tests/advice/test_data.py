"""Saved advice loads whole, or is refused on loading."""

import json
from copy import deepcopy

import pandas as pd
import pytest
from matplotlib.figure import Figure

import evocf
from tests.advice.support import advise
from tests.advice.test_letter import APPROVAL, DATA, FEATURES, ROW, approves

# No field of advice may hold any of these.
NONSENSE = ["7", [1], {"float": ["-inf"]}]
STEPS = {"option": 0, "feature": 1, "old": 2, "new": 3, "low": 4, "high": 5}
OPTIONS = {"prediction": 0, "distance": 1, "margin": 3, "checked": 4, "proven": 5}


@pytest.mark.parametrize("data", [None, DATA])
@pytest.mark.parametrize("limits", [{}, {"mutable": []}])
def test_saved_advice_loads_whole(data, limits, tmp_path):
    advice = advise(approves, data, ROW, APPROVAL, features=FEATURES, **limits)
    advice.save(tmp_path / "advice.json")
    again = evocf.load(tmp_path / "advice.json")
    assert isinstance(again, evocf.Advice)
    for name in ("steps", "rows", "options", "reasons"):
        pd.testing.assert_frame_equal(getattr(again, name), getattr(advice, name))
    assert again.letter(details=True) == advice.letter(details=True)
    assert len(again.plot(figure=Figure()).axes) == max(1, len(advice.steps))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "advice.json"
    advise(approves, DATA, ROW, APPROVAL, features=FEATURES).save(path)
    return json.loads(path.read_text())


def loads(stored, folder):
    (folder / "advice.json").write_text(json.dumps(stored))
    try:
        evocf.load(folder / "advice.json")
    except ValueError as error:
        if "is damaged" not in str(error):
            raise
        return False
    return True


def with_value(stored, path, value):
    inner = changed = deepcopy(stored)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return changed


def paths_in(value, path):
    """To `value` and all that it holds. Of a list of cells, the first stands for the rest."""
    yield path
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from paths_in(inner, (*path, key))
    elif isinstance(value, list):
        for at, inner in enumerate(value):
            if at == 0 or isinstance(inner, dict | list):
                yield from paths_in(inner, (*path, at))


@pytest.mark.parametrize("key", ["steps", "options", "margin", "given_up", "histograms"])
def test_nonsense_anywhere_in_a_field_is_refused(saved, key, tmp_path):
    assert loads(saved, tmp_path)
    damages = [(path, value) for path in paths_in(saved[key], (key,)) for value in NONSENSE]
    assert [each for each in damages if loads(with_value(saved, *each), tmp_path)] == []


@pytest.mark.parametrize(
    "key", ["steps", "options", "margin", "given_up", "histograms", "result", "reasons"]
)
def test_a_missing_field_is_refused(saved, key, tmp_path):
    assert not loads({name: value for name, value in saved.items() if name != key}, tmp_path)


def cell(table, column, line=0):
    return table, "columns", (STEPS if table == "steps" else OPTIONS)[column], "values", line


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (cell("steps", "option"), 1),
        (cell("steps", "feature"), "loan_term"),
        (cell("steps", "old"), 801),
        (cell("steps", "new"), 1001),
        (cell("steps", "low"), 900.0),
        (cell("steps", "high"), {"float": ["inf"]}),
        (cell("steps", "low", 1), 0.0),
        (cell("options", "prediction"), False),
        (cell("options", "distance"), 0.001),
        (cell("options", "margin"), {"float": ["nan"]}),
        (cell("options", "checked"), 0),
        (cell("options", "proven"), "no"),
        (("reasons", "tuple", 0, "tuple", 0), "height"),
        (("reasons", "tuple", 0, "tuple", 1), 801),
        (("reasons", "tuple", 0, "tuple", 2), "much"),
        (("reasons", "tuple", 0, "tuple", 3), 1.5),
        (("options", "columns", 6, "values", 0), True),
        (("margin",), None),
        (("margin",), {"float": ["nan"]}),
        (("given_up",), {"tuple": ["hope"]}),
        (("given_up",), {"tuple": ["room", "room"]}),
    ],
)
def test_a_value_that_does_not_fit_the_rest_is_refused(saved, path, value, tmp_path):
    assert not loads(with_value(saved, path, value), tmp_path)
