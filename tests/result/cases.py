"""Questions whose spaces are enumerated, so that their answers can be worked out by hand."""

import pandas as pd

import evocf
from tests.behaviour import support

# Each MAD is 1 and each range 4. From (1, 1), the front is income 4 with hours 1, 2, 3 and 4:
# distances 3, 4, 5, 6 and implausibilities 3/8, 2/8, 1/8, 0.
DIAGONAL = pd.DataFrame({"income": [1, 2, 3, 4, 5], "hours": [1, 2, 3, 4, 5]})


def earns_enough(rows):
    return rows["income"] >= 4


def found(model, *args, method=None, **kwargs):
    result = support.found(model, *args, method=method, **kwargs)
    assert result.stop_reason == "enumerated"
    return result


def diagonal(exclude_records=False):
    """By default the whole front, which runs on to a record."""
    return found(earns_enough, DIAGONAL, DIAGONAL.iloc[[0]], exclude_records=exclude_records)


def either_way():
    """A step down in `a` gains a little, and steps up gain more. Every other colour gains."""
    features = {"a": evocf.Numeric(0, 4, decimals=0, mad=1), "colour": evocf.Categorical([*"rgb"])}

    def model(rows):
        tint = rows["colour"].map({"r": 0, "g": 1, "b": 2}).astype(float)
        return rows["a"].map({0: 3, 1: 0, 2: 0, 3: 10, 4: 20}) + tint

    limits = evocf.Constraints(costs={"colour": {"g": 0.25, "b": 0.5}})
    explainer = evocf.Explainer(model, features=features)
    return explainer.explain({"a": 1, "colour": "r"}, evocf.Target.highest(), constraints=limits)


def from_zeros(model, names, target=support.TRUE, **options):
    """Without data: whole numbers from 0 to 5 with a MAD of 1, and a row of zeros."""
    features = dict.fromkeys(names, evocf.Numeric(0, 5, decimals=0, mad=1))
    row = dict.fromkeys(names, 0)
    return support.explain(model, None, row, target, features=features, method=None, **options)


# The cost with 0, 1, 2, 3 and 4 changes.
STEPS = [70, 100, 40, 30, 25]


def priced_steps(costs):
    """Any of four switches reaches the target, and the cost goes by how many are on."""
    features = dict.fromkeys("abcd", evocf.Numeric(0, 1, decimals=0, mad=1))
    explainer = evocf.Explainer(lambda rows: rows.sum(axis=1) > 0, features=features)

    def cost(candidates, row):
        return candidates.sum(axis=1).map(dict(enumerate(costs)))

    return explainer.explain(dict.fromkeys("abcd", 0), support.TRUE, objectives={"cost": cost})


def changed(result):
    """The features that each row changes, in the rows' order."""
    moved = result.counterfactuals != result.row.iloc[0]
    return [tuple(moved.columns[mask]) for mask in moved.to_numpy()]
