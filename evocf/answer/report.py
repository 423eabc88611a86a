"""What the HTML report says."""

import re
from typing import Any

from evocf.answer import captions, ranking, storage, tables, ways, wording
from evocf.answer.findings import Encoded, Findings
from evocf.files.text import csv_lines, printable
from evocf.question.constraints import clauses
from evocf.views.labels import is_wide
from evocf.views.web import pages

# A line break inside quotes belongs to its cell.
_CSV_RECORD = re.compile(r'(?:"[^"]*"|[^"\r])*\r\n')
_DISTANCES = {
    "mad": "The sum of all changes. A number counts in units of its usual spread in the data "
    "(the MAD), and a changed category counts 1.",
    "manhattan": "The sum of all changes. A number counts in its own units, and a changed "
    "category counts 1.",
    "gower": "The mean change over all features. A number counts as a share of its range, and a "
    "changed category counts 1.",
}


def report(findings: Findings, picks: Findings) -> str:
    data, target = _data(findings), printable(findings.target)
    objectives = findings.objectives
    page = {
        "title": f"What would it take to reach {target}?",
        "headline": wording.headline(findings),
        "why_not": wording.why_not(findings),
        "best": wording.sentences(picks).tolist(),
        "sliders": [n for n in captions.objectives(findings) if objectives[n].nunique() > 1],
        "changeable": sorted({c["feature"] for way in data["ways"] for c in way["changes"]}),
        "row": _row(findings),
        "target": target,
        "constraints": _constraints(findings),
        "notes": wording.notes(findings),
        "distance": _DISTANCES[findings.distance],
        "search": f"{printable(captions.search_text(findings))}, seed {findings.seed}.",
    }
    return pages.report(page, data)


def _data(findings: Findings) -> dict[str, Any]:
    encoded, misses = Encoded(findings), ways.near_misses(findings)
    header, *records = _CSV_RECORD.findall(csv_lines(storage.spreadsheet(findings)))
    extras = zip(
        ways.counterfactuals(findings),
        wording.sentences(findings),
        ranking.efforts(findings, encoded).tolist(),
        ranking.has_needless_change(findings).tolist(),
        records,
        strict=True,
    )
    return {
        "ways": [
            way | {"sentence": sentence, "effort": effort, "needless": needless, "csv": record}
            for way, sentence, effort, needless, record in extras
        ],
        "misses": misses,
        "ranked": findings.ranked,
        "features": list(map(printable, encoded.names)),
        "labels": captions.labels(findings),
        "measures": ways.measures(findings),
        "y": captions.second_axis(findings, "distance"),
        "logDistance": is_wide(
            findings.objectives["distance"], findings.near_miss_objectives["distance"]
        ),
        "csvHeader": header,
    }


def _row(findings: Findings) -> list[tuple[str, str]]:
    return [
        (printable(name), captions.cell_text(cell))
        for name, feature in findings.schema.features.items()
        for cell in tables.cells(name, feature, findings.row)
    ]


def _constraints(findings: Findings) -> list[str]:
    limits = findings.constraints
    costs = [f"a change of {name} counts {cost:g} times" for name, cost in limits.costs.items()]
    return list(map(printable, [*(words for words, _, _ in clauses(limits)), *costs]))
