"""The report's tables of comparisons, as texts and places for the template."""

import math
from collections.abc import Sequence
from typing import Any

from evocf.audits import values
from evocf.audits.contrasts import Contrast, Measure
from evocf.audits.figures import ReportFigures
from evocf.audits.intervals import Estimate
from evocf.result.text.sentences import counted

_MOST_STRATUM_LINES = 24  # of one measure; more would fill pages, so only the pooled ones show
_LINES_OF_A_PAGE = 20  # a longer table may break between its measures in print
_ROOM = 1.15  # of the line on which differences are drawn, over the widest interval

Table = dict[str, Any]


def comparison_table(figures: ReportFigures) -> Table | None:
    """Every measure, with a line for each group that has room, but for the reference."""
    blocks, drawn = [], [each for each in figures.contrasts if each.name in figures.tabled]
    is_one_pair = len({(each.name, each.reference_name) for each in drawn}) == 1
    for measure in figures.measures:
        own = [each for each in drawn if each.measure == measure]
        reference = figures.compared(measure)[0]
        lines = [_line(each.name, each, drawn) for each in own]
        if not lines:
            rows = figures.rows[reference]
            figure = _figure(measure, rows.estimate(measure), rows.count(measure))
            lines = [{"name": figures.name(reference), "own": figure}]
        block = _block(measure, lines)
        if own and is_one_pair:  # the columns name both groups, so a line can name its measure
            block = block | {"heading": "", "lines": [lines[0] | {"name": block["heading"]}]}
        blocks.append(block)
    return _table(blocks, drawn)


def strata_table(figures: ReportFigures) -> Table | None:
    """For each measure and group, a line for each stratum and one for all together."""
    if (strata := figures.settings.strata) is None:
        return None
    names = strata.names(figures.summary.schema)
    stratified = [each for each in figures.stratified if each.pooled.name in figures.tabled]
    groups = {each.pooled.name for each in stratified}
    listed = names if len(names) * len(groups) <= _MOST_STRATUM_LINES else []
    drawn = [each.pooled for each in stratified]
    if listed:
        singles = (single for each in stratified for single in each.by_stratum.values())
        drawn += filter(figures.is_large, singles)
    blocks = []
    for by_stratum, pooled in stratified:
        lines = [
            _line(name, by_stratum[number], drawn)
            if number in by_stratum and figures.is_large(by_stratum[number])
            else {"name": name}
            for number, name in enumerate(listed)
        ]
        lines.append(_line("All together", pooled, drawn) | {"is_total": True})
        blocks.append(_block(pooled.measure, lines, pooled.name if len(groups) > 1 else ""))
    table = _table(blocks, drawn)
    return table and table | {"is_cut": not listed}


def _table(blocks: list[Table], contrasts: Sequence[Contrast]) -> Table | None:
    """A column is headed by its group's name, where that is the same in every line."""
    if not blocks:
        return None
    groups = {each.name for each in contrasts}
    references = {each.reference_name for each in contrasts}
    return {
        "blocks": blocks,
        "comparisons": len(contrasts),
        "has_untold": any(each.verdict == "untold" for each in contrasts),
        "is_long": sum(len(block["lines"]) + 1 for block in blocks) > _LINES_OF_A_PAGE,
        "group": groups.pop() if len(groups) == 1 else "",
        "reference": references.pop() if len(references) == 1 else "",
    }


def _block(measure: Measure, lines: list[Table], group: str = "") -> Table:
    return {"heading": values.measure_words(measure).heading, "group": group, "lines": lines}


def _figure(measure: Measure, estimate: Estimate, rows: int) -> Table:
    write = values.measure_words(measure).value
    # A share is one of its rows, and a cost is not: "1.09 of 5" would read as a score.
    base = f"({counted(rows, 'row')})" if measure.kind == "distance" else f"of {rows:,}"
    return {"value": write(estimate.value), "interval": values.span(estimate, write), "rows": base}


def _line(name: str, contrast: Contrast, drawn: Sequence[Contrast]) -> Table:
    measure, difference = contrast.measure, contrast.difference
    words = values.measure_words(measure)
    return {
        "name": name,
        "own": _figure(measure, contrast.own, contrast.rows),
        "reference": _figure(measure, contrast.reference, contrast.reference_rows),
        "reference_name": contrast.reference_name,
        "difference": words.difference(difference.value) + words.unit,
        "interval": values.span(difference, words.difference),
        "verdict": contrast.verdict,
        "reading": words.verdicts[contrast.verdict],
        "is_small": contrast.is_small,
        "marks": _marks(contrast, drawn),
    }


def _marks(contrast: Contrast, drawn: Sequence[Contrast]) -> dict[str, float]:
    """Places in percent of a line with 0 in its middle. All shares of a table have one scale."""
    is_cost = contrast.measure.kind == "distance"
    alike = [each for each in drawn if (each.measure.kind == "distance") == is_cost]
    reach = _ROOM * max(math.fabs(end) for each in alike for end in each.difference) or 1.0
    ends = contrast.difference._asdict()
    return {key: round(50 + 50 * value / reach, 1) for key, value in ends.items()}
