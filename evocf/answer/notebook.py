"""What a notebook's table says: one column per pick, and one line per changed feature."""

from typing import Any

from evocf.answer import captions, ways, wording
from evocf.answer.findings import Encoded, Findings
from evocf.files.text import printable
from evocf.views.web import pages

_MISSES_SHOWN = 3


def notebook_table(findings: Findings, picks: Findings) -> str:
    shown = ways.counterfactuals(picks) or ways.near_misses(findings)[:_MISSES_SHOWN]
    kind = "Way" if findings.status == "found" else "Near miss"
    columns = [f"{kind} {place}" for place in range(1, len(shown) + 1)]
    labels = captions.labels(findings)
    now = {"prediction": captions.prediction_text(findings, findings.prediction)}
    records = [
        f"{name} equals a record in the data."
        for name, way in zip(columns, shown, strict=True)
        if way["isRecord"]
    ]
    table = {
        "headline": wording.headline(findings),
        "columns": columns,
        "features": _features(findings, shown),
        "measures": [
            (labels[name], now.get(name, ""), [way["texts"][name] for way in shown])
            for name in ways.measures(picks)
        ],
        "notes": [*records, *wording.why_not(findings), *wording.notes(findings)],
    }
    return pages.notebook_table(table)


def _features(findings: Findings, shown: list[ways.Way]) -> list[tuple[str, str, list[Any]]]:
    """Each changed feature's name, its value now, and its change or None in each way."""
    names = Encoded(findings).names
    changes = [{change["feature"]: change for change in way["changes"]} for way in shown]
    olds = {j: change["old"] for own in changes for j, change in own.items()}
    return [(printable(names[j]), old, [own.get(j) for own in changes]) for j, old in olds.items()]
