"""What each pick is best at, among the counterfactuals of its result."""

import numpy as np

from evocf.arrays import Bools
from evocf.files.text import printable
from evocf.result import frontier, ranking
from evocf.result.data import Encoded, ResultData, own_objectives
from evocf.result.text.outputs import outputs_of
from evocf.result.text.values import feature_text

_MOST_LEFT_ALONE = 2  # features; a longer condition tells a reader nothing


def pick_roles(result: ResultData, picks: ResultData) -> list[str]:
    """Such as "Nearest with 1 change". Those of `best` have none: their rivals are gone."""
    if result.ranked or picks.objectives.empty:
        return [""] * len(picks.objectives)
    positions = result.objectives.index.get_indexer(picks.objectives.index).tolist()
    if ranking.picks_follow_the_frontier(result):
        return _along_the_frontier(result, positions)
    encoded = Encoded(result)
    return [
        _lowest(result, pick)
        or _nearest(result, encoded, pick)
        or _different(encoded.changed[pick], encoded.changed[positions[:place]])
        for place, pick in enumerate(positions)
    ]


def best_on(result: ResultData, axis: str) -> str:
    """What the row is called that is best on an axis."""
    if axis in own_objectives(result):
        return f"Lowest {printable(axis)}"
    words = {
        "distance": "Nearest" if outputs_of(result)[0].nearest_row_matters else "Least change",
        "n_changed": "Fewest changes",
        "implausibility": "Most typical",
        "gap": "Smallest gap",
    }
    return words.get(axis, "Best found")


def _along_the_frontier(result: ResultData, positions: list[int]) -> list[str]:
    found = frontier.frontier_of(result, *frontier.axes_of(result))
    roles = {
        found.steps[0]: best_on(result, found.x),
        found.knee: "Knee",
        found.steps[-1]: best_on(result, found.y),
    }
    return [roles.get(pick, "Small step") for pick in positions]


def _lowest(result: ResultData, pick: int) -> str:
    values = {name: result.objectives[name].to_numpy() for name in own_objectives(result)}
    names = [printable(name) for name, each in values.items() if each[pick] == each.min()]
    return f"Lowest {' and '.join(names)}" if names else ""


def _nearest(result: ResultData, encoded: Encoded, pick: int) -> str:
    """The plainest condition under which no row is nearer, if there is a plain one."""
    distances, changed = result.objectives["distance"].to_numpy(), encoded.changed
    nearer, count = changed[distances < distances[pick]], int(changed[pick].sum())
    few = " with 1 change" if count == 1 else f" with up to {count} changes"
    groups = {"": nearer, few: nearer[nearer.sum(axis=1) <= count]}
    for most in range(_MOST_LEFT_ALONE + 1):
        for words, rivals in groups.items():
            left = _left_alone(rivals & ~changed[pick], most)
            if left is not None:
                names = " or ".join(feature_text(result.schema, encoded.names[j]) for j in left)
                return f"Nearest{words}" + f" that does not change {names}" * bool(left)
    return ""


def _different(own: Bools, earlier: Bools) -> str:
    if len(earlier) and not (earlier & own).any():
        return "Shares no change with an earlier pick"
    return "Nearest with just these changes"


def _left_alone(rivals: Bools, most: int) -> list[int] | None:
    """At most `most` features of which each rival changes one, the commonest first, or None."""
    features: list[int] = []
    while len(rivals) and len(features) < most:
        features.append(int(np.argmax(rivals.sum(axis=0))))
        rivals = rivals[~rivals[:, features[-1]]]
    return None if len(rivals) else features
