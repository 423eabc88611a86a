"""Finds values that never occur together, from the table of counts of each pair of features."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np
from scipy.special import gammaln

from evocf.arrays import Bools, Floats, Ints
from evocf.data.relations.kinds import Condition, Exclusion, Values
from evocf.data.relations.sample import (
    BY_CHANCE_PER_EXCEPTION,
    FEW_VALUES,
    TELLING,
    Finding,
    Sample,
    rounded_to,
)

_FEWEST_RECORDS = 8  # with a value; a rarer one may be a name, and shows little anyway
_EDGES = 32  # tried for a number's interval
_MOST_LEVELS = 200
_FEWEST_BY_CHANCE = 15  # records, for one level to be ruled out
_CLIFF = 0.75  # of the records that chance would put just inside an edge
_WAYS_OUT = 2  # for each of the two features


class _Bins(NamedTuple):
    """A feature's values in groups. A number's edges are bins, and so is what lies between them."""

    of_record: Ints  # one past the last bin where the value is missing
    low: Floats
    high: Floats
    is_level: Bools  # whether a condition may start from it


def find_conditions(sample: Sample) -> list[Finding]:
    """One finding for each value of a feature and each other feature that it limits."""
    bins = {j: _binned(sample, j) for j in np.flatnonzero(sample.n_values > 1).tolist()}
    bins = {j: each for j, each in bins.items() if len(each.low) <= _MOST_LEVELS}
    levels = {j: np.flatnonzero(each.is_level) for j, each in bins.items()}
    first_name = _first_names(bins, levels)
    findings = []
    for b, subject in bins.items():
        partners = [a for a in sample.partners(b).tolist() if len(levels.get(a, ()))]
        if not partners:
            continue
        wheres = [(a, level) for a in partners for level in levels[a].tolist()]
        counts, totals = _counts([bins[a] for a in partners], subject)
        never, by_chance, risk = _absences(counts, totals, bool(sample.layout.numeric[b]))
        for line in np.flatnonzero(by_chance).tolist():
            a, level = wheres[line]
            # What holds of two names for the same records is said of the first alone.
            if first_name[a, level] not in (a, b):
                continue
            if not sample.layout.numeric[b] and (~never[line]).sum() > 1:
                never[line] &= [
                    first_name.get((b, k), b) in (a, b) for k in range(len(subject.low))
                ]
            where = Values(a, bins[a].low[level], bins[a].high[level])
            if found := tuple(_exclusions(sample, where, b, subject, never[line], counts[line])):
                findings.append(Finding(Condition((a, b), found), by_chance[line], risk[line]))
    return _without_repeats(sample, findings)


def _without_repeats(sample: Sample, findings: list[Finding]) -> list[Finding]:
    """A pair of levels may be ruled out from both sides. The firmer statement is kept."""
    kept, said = [], defaultdict[frozenset[int], list[Exclusion]](list)
    for finding in sorted(findings, key=lambda each: (each.risk, -each.by_chance)):
        exclusions = cast(Condition, finding.relation).exclusions
        before = said[frozenset(finding.relation.features)]
        if not all(_is_said(sample, exclusion, before) for exclusion in exclusions):
            kept.append(finding)
            before += exclusions
    return kept


def _is_said(sample: Sample, exclusion: Exclusion, before: list[Exclusion]) -> bool:
    """Whether each value in `never` is a `where` of its own, which rules out this `where`."""
    (feature, value, _), never = exclusion.where, exclusion.never
    if sample.layout.numeric[never.feature] and sample.n_values[never.feature] > 2:
        return False
    column = sample.X[:, never.feature]
    return set(np.unique(column[(never.low <= column) & (column <= never.high)])) <= {
        where.low
        for where, other, _ in before
        if other.feature == feature and other.low <= value <= other.high
    }


def _binned(sample: Sample, feature: int) -> _Bins:
    column = sample.X[:, feature]
    known = ~np.isnan(column)
    values, counts = np.unique(column[known], return_counts=True)
    if not sample.layout.numeric[feature]:
        codes = np.arange(values.max() + 1)
        of_record = np.where(known, column, len(codes)).astype(np.intp)
        is_level = np.bincount(of_record)[: len(codes)] >= _FEWEST_RECORDS
        return _Bins(of_record, codes, codes, is_level)
    # Codes and small counts are like levels. Of an amount, only "none" and a floor or a cap are.
    is_common = counts >= _FEWEST_RECORDS
    if (values % 1).any():
        is_common &= (values == 0) | (len(values) == 2)
    elif len(values) > FEW_VALUES:
        is_common &= np.isin(values, [0, values[0], values[-1]])
    edges = values[counts >= _FEWEST_RECORDS]
    if len(values) > _EDGES:
        quantiles = np.unique(np.quantile(column[known], np.linspace(0, 1, _EDGES + 1)))
        edges = rounded_to(quantiles[1:-1], np.diff(quantiles)[1:])
    edges = np.union1d(edges, values[is_common])
    of_record = np.searchsorted(edges, column) + np.searchsorted(edges, column, side="right")
    low = np.append(-np.inf, np.column_stack([edges, np.nextafter(edges, np.inf)]))
    high = np.append(np.column_stack([np.nextafter(edges, -np.inf), edges]), np.inf)
    is_level = (low == high) & np.isin(low, values[is_common])
    return _Bins(np.where(known, of_record, len(low)), low, high, is_level)


def _first_names(bins: dict[int, _Bins], levels: dict[int, Ints]) -> dict[tuple[int, int], int]:
    """For each level, the first feature with a level that marks the same records."""
    first: dict[bytes, int] = {}
    return {
        (j, level): first.setdefault(np.packbits(bins[j].of_record == level).tobytes(), j)
        for j in bins
        for level in levels[j].tolist()
    }


def _counts(partners: list[_Bins], subject: _Bins) -> tuple[Floats, Floats]:
    """Per level of the `partners` and bin of `subject`: its records, and those of any level."""
    width, counts, totals = len(subject.low) + 1, [], []
    for partner in partners:
        height = len(partner.low) + 1
        table = np.bincount(partner.of_record * width + subject.of_record, minlength=height * width)
        table = table.reshape(height, width)[:-1, :-1]
        counts.append(table[partner.is_level])
        totals.append(np.broadcast_to(table.sum(axis=0), counts[-1].shape))
    return np.vstack(counts).astype(float), np.vstack(totals).astype(float)


def _absences(counts: Floats, totals: Floats, is_number: bool) -> tuple[Bools, Floats, Floats]:
    """Per line of `counts`: the bins that it never has, and their `by_chance` and `risk`."""
    size, everyone = counts.sum(axis=1), totals.sum(axis=1).clip(min=1)
    expected = totals * (size / everyone)[:, None]
    # A value that leaves the other feature no choice is seldom an accident. Others get less doubt.
    is_pinned = (expected < BY_CHANCE_PER_EXCEPTION * counts).sum(axis=1) == 1
    worth = expected - BY_CHANCE_PER_EXCEPTION * np.where(is_pinned, 1, 2)[:, None] * counts
    if is_number:
        below = _tail(counts, expected, worth)
        never = below | _tail(counts[:, ::-1], expected[:, ::-1], worth[:, ::-1])[:, ::-1]
        is_pinned &= (~never & (totals > 0)).sum(axis=1) == 1
    else:
        never = worth >= np.where(is_pinned, 0, _FEWEST_BY_CHANCE)[:, None]
    exceptions = (counts * never).sum(axis=1)
    others = (totals * ~never).sum(axis=1) + exceptions
    # The chance that so many records, drawn blindly, all avoid those bins is hypergeometric. Its
    # negative logarithm is about the number of records that chance would put there, or more.
    surprise = _log_orderings(everyone, size) - _log_orderings(others, size)
    is_found = (surprise > TELLING) & (size >= _FEWEST_RECORDS)
    return never, (expected * never).sum(axis=1) * is_found, np.where(is_pinned, 0.2, 0.6)


def _log_orderings(items: Floats, drawn: Floats) -> Floats:
    return np.asarray(gammaln(items + 1) - gammaln((items - drawn).clip(min=0) + 1))


def _tail(counts: Floats, expected: Floats, worth: Floats) -> Bools:
    """Per line, the first bins, up to an edge at which its records begin all at once.

    Where they thin out gradually, the columns are only correlated.
    """
    lines, places = np.arange(len(counts)), np.arange(counts.shape[1])
    # Bins at even places lie between edges, and a tail ends with one of them.
    gains = np.cumsum(worth, axis=1)[:, :-1:2]
    last = 2 * (gains.shape[1] - 1 - gains[:, ::-1].argmax(axis=1)) if gains.size else lines * 0
    inside = (places > last[:, None]) & (places <= last[:, None] + 4)
    is_cliff = (counts * inside).sum(axis=1) >= _CLIFF * (expected * inside).sum(axis=1)
    tail = places <= last[:, None]
    return np.asarray(tail & (is_cliff & ((worth * tail).sum(axis=1) > 1))[:, None])


def _exclusions(
    sample: Sample, where: Values, feature: int, bins: _Bins, never: Bools, counts: Floats
) -> Iterator[Exclusion]:
    """One for each run of bins that never occur."""
    possible = np.flatnonzero(~never)
    if sample.layout.numeric[feature]:
        ways_out = [Values(feature, bins.low[possible[0]], bins.high[possible[-1]])]
    else:
        likeliest = possible[np.argsort(-counts[possible], kind="stable")[:_WAYS_OUT]]
        ways_out = [
            Values(feature, code, code) for code in bins.low[likeliest[counts[likeliest] > 0]]
        ]
    ends = np.flatnonzero(np.diff(never, prepend=False, append=False)).reshape(-1, 2)
    for start, stop in ends.tolist():
        values = Values(feature, bins.low[start], bins.high[stop - 1])
        yield Exclusion(where, values, (*ways_out, *_instead(sample, where, values)))


def _instead(sample: Sample, where: Values, other: Values) -> list[Values]:
    """What the records with the `other` values have instead of `where`."""
    column, theirs = sample.X[:, where.feature], sample.X[:, other.feature]
    seen = column[(other.low <= theirs) & (theirs <= other.high) & ~np.isnan(column)]
    seen = seen[seen != where.low]
    if not sample.layout.numeric[where.feature]:
        codes, counts = np.unique(seen, return_counts=True)
        likeliest = codes[np.argsort(-counts, kind="stable")[:_WAYS_OUT]]
        return [Values(where.feature, code, code) for code in likeliest]
    sides = [np.sort(side) for side in (seen[seen < where.low], seen[seen > where.low])]
    # Without the outer twentieths, which may be errors.
    inner = [side[len(side) // 20 :][: len(side) - len(side) // 10] for side in sides]
    return [Values(where.feature, side[0], side[-1]) for side in inner if len(side)]
