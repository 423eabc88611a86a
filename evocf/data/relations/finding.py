"""Finds a table's relations, and keeps as many as leave nearly all real records possible."""

from typing import cast

import numpy as np

from evocf.arrays import Floats, Ints
from evocf.data.relations.checking import Relations
from evocf.data.relations.conditions import find_conditions
from evocf.data.relations.formulas import find_formulas
from evocf.data.relations.kinds import Condition, Formula, Relation, is_plain
from evocf.data.relations.orders import find_orders
from evocf.data.relations.sample import MOST_FINDINGS, Finding, Sample
from evocf.spec.schema import Layout

FEWEST_RECORDS = 30
_MOST_REFUSED = 0.03  # of new records, by all relations together
_FEWEST_REFUSED = 3  # so that a small table may have an error or two
_COST_OF_AN_EXCEPTION = 1 / 3  # of a record, since one error often breaks several relations


def find_relations(layout: Layout, records: Floats, unusable: Ints) -> Relations:
    """Formulas, then orders, then conditions. The features `unusable` are in none."""
    sample, width = Sample(layout, records, unusable), records.shape[1]
    if len(sample) < FEWEST_RECORDS:
        return Relations([], width)
    formulas, orders = find_formulas(sample), find_orders(sample)
    plain = [cast(Formula, each.relation) for each in formulas if is_plain(each.relation)]
    settled = {pair for formula in plain for pair in _settled_pairs(formula)}
    edges = {each.relation.features: round(cast(Formula, each.relation).high) for each in orders}
    conditions = [each for each in find_conditions(sample) if not _is_ordered(each.relation, edges)]
    pairs = [
        each for each in (*orders, *conditions) if frozenset(each.relation.features) not in settled
    ]
    return Relations(_by_pairs(_most_telling(sample, formulas + pairs)), width)


def _settled_pairs(formula: Formula) -> set[frozenset[int]]:
    """The pairs of members of which a plain sum or product says all that there is to say.

    Those are its result with each part, or any two parts of a constant. Two parts of a result
    that varies may have a law of their own, as overtime has with all hours in the hours paid.
    """
    features, signs = formula.features, np.sign(formula.weights)
    is_constant = (signs == signs[0]).all()
    return {
        frozenset((a, b))
        for a, sign in zip(features, signs, strict=True)
        if is_constant or (signs == sign).sum() == 1
        for b in features
    }


def _is_ordered(condition: Relation, edges: dict[tuple[int, ...], int]) -> bool:
    """Whether an order, a − b ≤ its edge, already rules out all that the condition does."""
    return all(
        any(
            a.low - b.high > edges.get((a.feature, b.feature), np.inf)
            for a, b in ((where, never), (never, where))
        )
        for where, never, _ in cast(Condition, condition).exclusions
    )


def _most_telling(sample: Sample, findings: list[Finding]) -> list[Relation]:
    """Conditions last, and first those that rule out most for each real record that they cost."""
    findings = sorted(findings, key=lambda each: -each.by_chance)[:MOST_FINDINGS]
    broken = Relations([each.relation for each in findings], sample.X.shape[1]).broken(sample.X)

    def precedence(place: int) -> tuple[bool, float]:
        relation, by_chance, risk = findings[place]
        cost = risk + _COST_OF_AN_EXCEPTION * broken[place].sum()
        return isinstance(relation, Condition), cost / by_chance

    most = max(_FEWEST_REFUSED, _MOST_REFUSED * len(sample))
    taken, refused, risk = [], np.zeros(len(sample), bool), 0.0
    for place in sorted(range(len(findings)), key=precedence):
        if (refused | broken[place]).sum() + risk + findings[place].risk <= most:
            taken.append(findings[place].relation)
            refused, risk = refused | broken[place], risk + findings[place].risk
    return taken


def _by_pairs(relations: list[Relation]) -> list[Relation]:
    """In the order of the columns, with the conditions on one pair of features as one."""
    pairs: dict[frozenset[int], Condition] = {}
    conditions = [each for each in relations if isinstance(each, Condition)]
    for each in sorted(conditions, key=lambda each: each.exclusions[0].where):
        known = pairs.get(frozenset(each.features), Condition(each.features, ()))
        pairs[frozenset(each.features)] = Condition(
            known.features, known.exclusions + each.exclusions
        )
    formulas = [each for each in relations if isinstance(each, Formula)]
    return [
        *sorted(formulas, key=lambda each: (each.kind, each.features)),
        *sorted(pairs.values(), key=lambda each: each.features),
    ]
