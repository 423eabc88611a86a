"""Finds values that never occur together, from the table of counts of each pair of features."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np
from scipy.special import gammaln

from evocf.arrays import Bools, Floats, Ints
from evocf.data.identifiers import MANY_VALUES
from evocf.data.relations.kinds import Condition, Exclusion, Values
from evocf.data.relations.sample import (
    BY_CHANCE_PER_EXCEPTION,
    FEW_VALUES,
    MOST_FINDINGS,
    TELLING,
    Finding,
    Sample,
    rounded_to,
    roundest,
)

_FEWEST_RECORDS = 8  # with a value; a rarer one may be a name, and shows little anyway
_EDGES = 32  # tried for a number's interval
_MOST_LEVELS = 200
_FEWEST_BY_CHANCE = 15  # records, for one level to be ruled out
_CLIFF = 0.75  # of the records that chance would put just inside an edge
_SPARE_RECORDS = 2
_WAYS_OUT = 2  # for each of the two features


class _Bins(NamedTuple):
    """A feature's values in groups. A number's edges are bins, and so is what lies between them."""

    of_record: Ints  # one past the last bin where the value is missing
    low: Floats
    high: Floats
    is_level: Bools  # whether a condition may start from it


class _Absence(NamedTuple):
    """The bins of `feature` that the records with one value of another `never` have."""

    where: Values
    feature: int
    never: Bools
    counts: Floats
    by_chance: float
    risk: float


def find_conditions(sample: Sample) -> list[Finding]:
    """One finding for each value of a feature and each other feature that it limits."""
    bins = {j: _binned(sample, j) for j in np.flatnonzero(sample.n_values > 1).tolist()}
    bins = {j: each for j, each in bins.items() if len(each.low) <= _MOST_LEVELS}
    first_names = _first_names(bins)
    absences = (each for j in bins for each in _absences_in(sample, j, bins, first_names))
    findings = []
    for absence in heapq.nlargest(MOST_FINDINGS, absences, key=lambda each: each.by_chance):
        where, feature, never, counts, by_chance, risk = absence
        if found := tuple(_exclusions(sample, where, feature, bins[feature], never, counts)):
            findings.append(Finding(Condition((where.feature, feature), found), by_chance, risk))
    return _without_repeats(sample, findings)


def _absences_in(
    sample: Sample, b: int, bins: dict[int, _Bins], first_names: dict[int, Ints]
) -> Iterator[_Absence]:
    partners = [a for a in sample.partners(b).tolist() if a in bins and bins[a].is_level.any()]
    partners = [a for a in partners if not _are_key_and_amount(sample, [a, b])]
    if not partners:
        return
    levels = [(a, level) for a in partners for level in np.flatnonzero(bins[a].is_level).tolist()]
    counts, totals = _counts([bins[a] for a in partners], bins[b])
    nevers, by_chance, risk = _absent_bins(sample, b, counts, totals)
    for line in np.flatnonzero(by_chance).tolist():
        (a, level), never = levels[line], nevers[line]
        # What holds of two names for the same records is said of the first alone.
        if not sample.layout.numeric[b] and (~never).sum() > 1:
            never = never & ((first_names[b] == a) | (first_names[b] == b))
        if first_names[a][level] in (a, b):
            where = Values(a, bins[a].low[level], bins[a].high[level])
            yield _Absence(where, b, never, counts[line], by_chance[line], risk[line])


def _are_key_and_amount(sample: Sample, pair: list[int]) -> bool:
    """So many levels may be the people of a panel, and their amounts are their own."""
    is_number, n_values = sample.layout.numeric[pair], sample.n_values[pair]
    least = np.where(is_number, FEW_VALUES + 1, MANY_VALUES)
    return bool(is_number.sum() == 1 and (n_values >= least).all())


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


def _first_names(bins: dict[int, _Bins]) -> dict[int, Ints]:
    """For each feature and bin, the first feature with a level that marks the same records."""
    first: dict[bytes, int] = {}
    names = {j: np.full(len(each.low), j) for j, each in bins.items()}
    for j, each in bins.items():
        for level in np.flatnonzero(each.is_level):
            names[j][level] = first.setdefault(np.packbits(each.of_record == level).tobytes(), j)
    return names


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


def _absent_bins(
    sample: Sample, feature: int, counts: Floats, totals: Floats
) -> tuple[Bools, Floats, Floats]:
    """Per line of `counts`: the bins that it never has, and their `by_chance` and `risk`."""
    size, everyone = counts.sum(axis=1), totals.sum(axis=1).clip(min=1)
    expected = totals * (size / everyone)[:, None]
    # A value that leaves the other feature no choice is seldom an accident. Others get less doubt.
    is_pinned = (expected < BY_CHANCE_PER_EXCEPTION * counts).sum(axis=1) == 1
    worth = expected - BY_CHANCE_PER_EXCEPTION * np.where(is_pinned, 1, 2)[:, None] * counts
    if sample.layout.numeric[feature]:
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
    least = np.where(is_pinned, max(sample.convincing, TELLING / 2), TELLING)
    is_found = (surprise > least) & (size >= _FEWEST_RECORDS)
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
        rough = Values(feature, bins.low[possible[0]], bins.high[possible[-1]])
        ways_out = [kept := _narrowed(sample, where, rough)]
        below = Values(feature, -np.inf, np.nextafter(kept.low, -np.inf))
        above = Values(feature, np.nextafter(kept.high, np.inf), np.inf)
        runs = [run for run, is_out in ((below, never[0]), (above, never[-1])) if is_out]
    else:
        likeliest = possible[np.argsort(-counts[possible], kind="stable")[:_WAYS_OUT]]
        ways_out = [Values(feature, code, code) for code in likeliest[counts[likeliest] > 0]]
        ends = np.flatnonzero(np.diff(never, prepend=False, append=False)).reshape(-1, 2)
        runs = [Values(feature, start, stop - 1) for start, stop in ends.tolist()]
    for run in runs:
        yield Exclusion(where, run, (*ways_out, *_instead(sample, where, run)))


def _narrowed(sample: Sample, where: Values, rough: Values) -> Values:
    """An interval between bins' edges, drawn in to round numbers just outside its records."""
    column, is_here = sample.X[:, rough.feature], sample.X[:, where.feature] == where.low
    own = column[is_here & (rough.low <= column) & (column <= rough.high)]
    # So many records of the whole sample that chance would put a few of these among them.
    spare = int(_SPARE_RECORDS * len(column) / len(own)) if np.ptp(own) else 0
    low = _edge_below(column, own.min(), rough.low, spare)
    return Values(rough.feature, low, -_edge_below(-column, -own.max(), -rough.high, spare))


def _edge_below(column: Floats, least: float, rough: float, spare: int) -> float:
    """The roundest number up to `least` that has at most `spare` records between them."""
    if rough == -np.inf or not spare:
        return least if rough > -np.inf else rough
    lower = np.sort(column[column < least])[-1 - spare :]
    floor = max(np.nextafter(lower[0], np.inf), rough) if len(lower) > spare else rough
    return roundest(floor, least)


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
