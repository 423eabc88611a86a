"""A subclass that changes nothing changes no answer and no word."""

import json
import pickle
from dataclasses import dataclass, field

import pytest
from pymoo.operators.crossover.sbx import SBX
from sklearn.tree import DecisionTreeClassifier

import evocf
from tests.behaviour.support import TRUE, explain, table


class MyEvolution(evocf.Evolution):
    pass


class MyExact(evocf.Exact):
    pass


class Money(evocf.Numeric):
    pass


DATA = table(pay=(0, 100), hours=(0, 100)).eval("hours = pay + hours // 10")
MODEL = DecisionTreeClassifier().fit(DATA, DATA["pay"] > 60)
ROW = {"pay": 20, "hours": 24}


def words(result):
    return [str(result), *result.sentences]


@pytest.mark.parametrize(
    ("subclass", "settings", "phrase"),
    [
        (MyEvolution, {}, "Only to be more typical"),
        (MyExact, {}, "Only to be more typical"),
        (MyExact, {"time_limit": 1e-6}, "The time limit came before a proof"),
    ],
)
def test_a_method_s_subclass_keeps_its_words_also_when_saved(subclass, settings, phrase, tmp_path):
    own, derived = (
        explain(MODEL, DATA, ROW, method=kind(max_evaluations=400, **settings), relations=False)
        for kind in (subclass.__base__, subclass)
    )
    derived.save(tmp_path / "result.json")
    assert phrase in " ".join(words(own))
    for each in (
        derived,
        evocf.load(tmp_path / "result.json"),
        pickle.loads(pickle.dumps(derived)),
    ):
        assert words(each) == words(own)
        assert each.method["name"] == subclass.__name__


def test_a_file_that_names_only_the_subclass_gets_the_same_words(tmp_path):
    result, path = (
        explain(MODEL, DATA, ROW, method=MyEvolution(max_evaluations=400), relations=False),
        tmp_path / "r.json",
    )
    result.save(path)
    stored = json.loads(path.read_text())
    del stored["method"]["base"]
    path.write_text(json.dumps(stored))
    assert words(evocf.load(path)) == words(result)


def test_a_declaration_s_subclass_is_saved_as_its_kind(tmp_path):
    result = explain(MODEL, DATA, ROW, TRUE, features={"pay": Money(unit="€")})
    result.save(tmp_path / "result.json")
    assert words(evocf.load(tmp_path / "result.json")) == words(result)


@pytest.mark.parametrize("base", [evocf.Evolution, evocf.Exact])
def test_a_method_s_operators_are_saved_by_name(base, tmp_path):
    @dataclass(frozen=True, kw_only=True)
    class Crossed(base):
        crossover: SBX = field(default_factory=SBX)
        others: tuple = (len, 0.5)

    explainer, method = evocf.Explainer(MODEL, DATA), Crossed(max_evaluations=400)
    explainer.advise(ROW, TRUE, method=method).save(tmp_path / "advice.json")
    explainer.explain(ROW, TRUE, method=method).save(tmp_path / "result.json")
    saved = evocf.load(tmp_path / "result.json").method
    assert (saved["crossover"], saved["others"]) == ("SBX", ("len", 0.5))
