import numpy as np
import pandas as pd

from evocf import Constraints, Target
from evocf.data.records import Records
from evocf.models.judge import Judge
from evocf.models.model import adapt_models
from evocf.problem.effects import EquationDecoder
from evocf.problem.question import Question
from tests.data.support import layout_of
from tests.problem.support import summing

DATA = pd.DataFrame({"n": pd.array([0, 2, 9], "Int64")})


def admitted(own, **limits):
    layout, judge = layout_of(DATA), Judge(adapt_models(len, ["n"], False), Target.label(1))
    decoder, records = EquationDecoder(layout, {"n": own}), Records(layout, DATA, None)
    question = Question(decoder, judge, Constraints(**limits), "mad", records)
    return np.flatnonzero(question.admits(np.arange(5.0)[:, None])).tolist()


def test_rules_and_records_both_exclude():
    assert admitted(1, rules=[lambda c, row: c.n > row.n], exclude_records=True) == [3, 4]


def test_a_missing_verdict_breaks_the_rule():
    assert admitted(None, rules=[lambda c, row: c.n > row.n]) == []


def test_a_later_rule_sees_only_what_the_earlier_ones_kept():
    rules = [lambda c, row: c.n > 0, lambda c, row: [4 % int(n) == 0 for n in c.n]]
    assert admitted(1, rules=rules) == [1, 2, 4]


def test_lifting_a_constraint_builds_only_the_axis_of_its_feature():
    question = summing(immutable=["a", "b"]).question
    freed = question.under(Constraints(immutable=["b"]), only_for="a").space
    assert freed.movable.tolist() == [True, False, True]
    assert freed.axes[1:] == question.space.axes[1:]  # an axis equals only itself
