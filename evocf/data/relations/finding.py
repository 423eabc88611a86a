"""Finds a table's relations, and keeps as many as leave nearly all real records possible."""

import numpy as np

from evocf.arrays import Floats, Ints
from evocf.data.relations.checking import Relations
from evocf.data.relations.conditions import find_conditions
from evocf.data.relations.formulas import find_formulas
from evocf.data.relations.kinds import Condition, Formula, Relation
from evocf.data.relations.orders import find_orders
from evocf.data.relations.sample import Finding, Sample
from evocf.spec.schema import Layout

FEWEST_RECORDS = 30
_MOST_REFUSED = 0.03  # of new records, by all relations together
_FEWEST_REFUSED = 3  # so that a small table may have an error or two
_MOST_FINDINGS = 1000  # bounds the time of testing a row


def find_relations(layout: Layout, records: Floats, unusable: Ints) -> Relations:
    """Formulas, then orders, then conditions. The features `unusable` are in none."""
    sample, width = Sample(layout, records, unusable), records.shape[1]
    if len(sample) < FEWEST_RECORDS:
        return Relations([], width)
    formulas = find_formulas(sample)
    # A sum or a product says all that there is to say about two of its members.
    plain = [set(each.relation.features) for each in formulas if _is_plain(each.relation)]
    findings = formulas + [
        each
        for each in (*find_orders(sample), *find_conditions(sample))
        if not any(members.issuperset(each.relation.features) for members in plain)
    ]
    return Relations(_by_pairs(_most_telling(sample, findings)), width)


def _is_plain(relation: Relation) -> bool:
    return isinstance(relation, Formula) and not any(weight % 1 for weight in relation.weights)


def _most_telling(sample: Sample, findings: list[Finding]) -> list[Relation]:
    """Those that rule out most by chance for each real record that they may refuse."""
    findings = sorted(findings, key=lambda each: -each.by_chance)[:_MOST_FINDINGS]
    broken = Relations([each.relation for each in findings], sample.X.shape[1]).broken(sample.X)
    worth = [
        each.by_chance
        / (0.1 + each.risk + rows.sum() / 3)
        * (1 + 9 * (each.relation.kind != "condition"))
        for each, rows in zip(findings, broken, strict=True)
    ]
    most = max(_FEWEST_REFUSED, _MOST_REFUSED * len(sample))
    taken, refused, risk = [], np.zeros(len(sample), bool), 0.0
    for place in np.argsort(worth, kind="stable")[::-1]:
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
