"""An answer as a few plain values, for a service to send. `storage` is what keeps all of it."""

from collections.abc import Sequence

from evocf.answer.findings import Encoded, Findings, classes_reached, own_objectives
from evocf.answer.ranking import needed_by_row
from evocf.answer.tables import Change, changes_by_row, effects_by_row
from evocf.answer.text import wording
from evocf.answer.text.words import target_text
from evocf.files.documents import Json
from evocf.files.values import plain_value


def overview(findings: Findings) -> Json:
    """What a result and advice have in common."""
    return {
        "status": findings.status,
        "stop_reason": findings.stop_reason,
        "error": findings.error,
        "notes": list(findings.notes),
        "target": target_text(findings.target),
        "prediction": plain_value(findings.prediction),
        "blockers": [str(blocker) for blocker in findings.blockers],
    }


def result_dict(findings: Findings, picks: Findings) -> Json:
    encoded, sentences = Encoded(picks), wording.sentences(picks, for_display=True)
    lines = []
    for row, changes, needed, text in zip(
        row_dicts(picks),
        changes_by_row(picks, encoded),
        needed_by_row(picks, encoded),
        sentences,
        strict=True,
    ):
        made = change_dicts(changes)
        for change, entry in zip(changes, made, strict=True):
            entry["needed"] = None if needed is None else change.feature in needed
        lines.append({"text": text, "changes": made, **row})
    headline = wording.headline(findings)
    return overview(findings) | {"proven": findings.proven, "text": headline, "picks": lines}


def row_dicts(findings: Findings) -> list[Json]:
    """For each counterfactual, what follows from its changes, and how it measures."""
    own, lines = own_objectives(findings), []
    effects = effects_by_row(findings, Encoded(findings))
    for (index, line), followed in zip(
        findings.objectives.to_dict("index").items(), effects, strict=True
    ):
        reached = [name for part in classes_reached(findings, index) for name in part]
        lines.append(
            {
                "effects": change_dicts(followed),
                "prediction": plain_value(line["prediction"]),
                "reached": plain_value(reached),
                "distance": plain_value(line["distance"]),
                "objectives": {name: plain_value(line[name]) for name in own},
            }
        )
    return lines


def change_dicts(changes: Sequence[Change]) -> list[Json]:
    return [
        {"feature": plain_value(name), "old": plain_value(old), "new": plain_value(new)}
        for name, old, new, _ in changes
    ]
