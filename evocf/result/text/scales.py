"""What gives an axis a scale: a unit of distance, the usual implausibility, the target's edges."""

import math
from collections.abc import Hashable, Iterable, Mapping

from evocf.problem.objectives import build_metric
from evocf.result.data import Encoded, ResultData
from evocf.result.frontier import coordinates, output_axes, row_values
from evocf.result.ranking import pick_positions
from evocf.result.text.outputs import outputs_of
from evocf.result.text.rounding import to_digits
from evocf.result.text.sentences import joined
from evocf.result.text.values import difference_text, feature_text
from evocf.spec.constraints import Constraints
from evocf.spec.schema import Layout, Schema
from evocf.views.labels import number_text

_EXAMPLES = 2
_IN_SIGHT = 0.25  # of an axis; an edge further beyond the rows would squeeze them


def amounts_that_cost(
    cost: float, names: Iterable[Hashable], schema: Schema, distance: str, limits: Constraints
) -> list[str]:
    """Such as "income by €400", for each number among `names` whose change has a cost."""
    layout = Layout(schema)
    metric = build_metric(layout, distance, limits.costs)
    rates = dict(zip(layout.features, metric.per_unit * metric.numeric, strict=True))
    sizes = {name: to_digits(cost / rates[name], 2) for name in names if rates[name] > 0}
    return [
        f"{feature_text(schema, name)} by {difference_text(schema, name, size)}"
        for name, size in sizes.items()
    ]


def unit_of_distance(result: ResultData) -> str:
    """Such as "In distance, changing income by €400 counts 1." Empty where no row is shown."""
    words = _unit(result)
    return words and f"In distance, {words}."


def _unit(result: ResultData) -> str:
    """Worked out on what the picks change, or else the near misses."""
    is_found = result.status == "found"
    shown = Encoded(result, missed=not is_found)
    if shown.rows.empty:
        return ""
    changed = shown.changed
    if is_found and not result.ranked:
        changed = changed[pick_positions(result)]
    names = list(dict.fromkeys(shown.names[j] for j in changed.nonzero()[1]))
    if not names:
        return ""
    measures = result.objectives if is_found else result.near_miss_objectives
    least, unit = measures["distance"].min(), 1.0
    if result.distance != "mad" and least > 0:  # under the others, 1 may be far off the scale
        unit = 10.0 ** math.floor(math.log10(least))
    amounts = amounts_that_cost(unit, names, result.schema, result.distance, result.constraints)
    if amounts:
        return f"changing {joined(amounts[:_EXAMPLES], 'or')} counts {number_text(unit)}"
    if isinstance(result.constraints.costs.get(names[0]), Mapping):  # each level has its own
        return ""
    metric = build_metric(shown.layout, result.distance, result.constraints.costs)
    cost = metric.per_switch[shown.names.index(names[0])]
    return f"changing {feature_text(result.schema, names[0])} counts {number_text(cost)}"


def usual_implausibility(result: ResultData) -> str:
    """Empty without data, and for an older file."""
    if not result.usual_implausibility:
        return ""
    low, high = (number_text(end, 2) for end in result.usual_implausibility)
    return f"Where 9 in 10 real records lie: {low}" + f" to {high}" * (low != high)


def target_edges(result: ResultData, axis: str) -> list[float]:
    """Where the verdict turns on an output's axis: those near the rows, and at least one."""
    place, own = output_axes(result).get(axis), row_values(result).get(axis)
    if place is None or own is None:
        return []
    if not (edges := outputs_of(result)[place].stated_edges):
        return []
    values = [own, *coordinates(result, missed=result.status != "found")[axis].dropna()]
    values += sorted(edges, key=lambda edge: abs(edge - own))[:1]
    slack = _IN_SIGHT * (max(values) - min(values))
    return [edge for edge in edges if min(values) - slack <= edge <= max(values) + slack]
