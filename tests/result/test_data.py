from dataclasses import replace

import pandas as pd
import pytest

import evocf
from evocf import Constraints, Target
from evocf.result.data import is_accepted_but_breaks_a_constraint
from tests.behaviour.support import Classifier

TERMS = pd.DataFrame({"term": range(6, 61, 6)})
YES = Target.label("yes")


def chances(rows):
    return [1 - rows["term"] / 79, rows["term"] / 79]


class Strict(Classifier):
    def predict(self, rows):
        return (rows["term"] > 60).map({True: "yes", False: "no"})


def explained(model, target, term, bounds=(6, 36)):
    limits = Constraints(bounds={"term": bounds})
    return evocf.Explainer(model, TERMS).explain({"term": term}, target, constraints=limits)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (lambda rows: rows["term"] >= 40, Target.label(True)),
        (lambda rows: rows["term"], Target.between(40, 99)),
        (Classifier(["no", "yes"], chances), YES),
        (Classifier(["no", "yes"], chances), Target.label("yes", at_least=0.5)),
    ],
)
def test_an_accepted_row_that_breaks_a_constraint_is_told_from_a_refused_one(
    model, target, tmp_path
):
    for term, expected in ((60, True), (38, False), (12, False)):
        result = explained(model, target, term)
        result.save(tmp_path / "result.json")
        older = replace(result, accepted=None)
        for each in (result, evocf.load(tmp_path / "result.json"), older):
            assert is_accepted_but_breaks_a_constraint(each) is expected
            assert ("as it is, but breaks a constraint" in repr(each)) is expected
    assert not is_accepted_but_breaks_a_constraint(explained(model, target, 60, (6, 60)))


def test_a_likely_label_that_the_model_withholds_is_not_accepted():
    model = Strict(["no", "yes"], chances)
    assert not is_accepted_but_breaks_a_constraint(explained(model, YES, 60))
    for bounds in ((6, 60), (6, 54)):
        older = replace(explained(model, YES, 60, bounds), accepted=None)
        assert not is_accepted_but_breaks_a_constraint(older)
