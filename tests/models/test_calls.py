import pandas as pd
import pytest

from evocf.models.calls import Call, ask, run, together


class Doubler:
    def __init__(self):
        self.batches = []

    def predict(self, rows):
        self.batches.append(rows["x"].tolist())
        if (rows["x"] < 0).any():
            raise ArithmeticError("negative")
        return rows["x"].to_numpy() * 2


def task(model, *rounds):
    outputs = []
    for values in rounds:
        (output,) = yield from ask([Call(model.predict, pd.DataFrame({"x": values}))])
        outputs.append(output.tolist())
    return outputs


def test_tasks_share_a_call_and_each_gets_its_own_rows_back():
    model = Doubler()
    ends = run(together([task(model, [1, 2], [5]), task(model), task(model, [3])]))
    assert ends == [[[2, 4], [10]], [], [[6]]]
    assert model.batches == [[1, 2, 3], [5]]


def test_nested_groups_share_calls_too():
    model = Doubler()
    ends = run(together([together([task(model, [1]), task(model, [2])]), task(model, [3])]))
    assert ends == [[[[2]], [[4]]], [[6]]]
    assert model.batches == [[1, 2, 3]]


def test_other_models_and_other_dtypes_are_not_merged():
    one, other = Doubler(), Doubler()
    run(together([task(one, [1]), task(other, [2]), task(one, [0.5]), task(one, [3])]))
    assert (one.batches, other.batches) == ([[1, 3], [0.5]], [[2]])


def test_an_error_falls_only_on_the_task_that_caused_it():
    model = Doubler()
    good, bad = run(together([task(model, [1], [2]), task(model, [-1], [7])]))
    assert good == [[2], [4]]
    assert isinstance(bad, ArithmeticError)
    assert bad.__context__ is None  # the merged call's error is no part of this one's story


def test_a_lone_task_raises():
    with pytest.raises(ArithmeticError, match="negative"):
        run(task(Doubler(), [-1]))


def test_a_model_cannot_alter_the_rows_of_a_call():
    rows = pd.DataFrame({"x": [1]})
    run(ask([Call(lambda given: given.pop("x").to_numpy(), rows)]))
    assert list(rows) == ["x"]
