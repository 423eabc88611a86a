"""Advice as a few plain values, for a service to send."""

from evocf.advice import letter, templates
from evocf.advice.data import AdviceData
from evocf.advice.goals import goals
from evocf.advice.reasons import Reason
from evocf.files.documents import Json
from evocf.files.values import plain_value
from evocf.result.storage import overview, row_dicts


def advice_dict(advice: AdviceData) -> Json:
    words = letter.compose(advice, details=False)
    reasons = [
        {"text": stated.text, **plain_value(Reason(*reason)._asdict())}
        for reason, stated in zip(advice._reasons, words.reasons, strict=True)
    ]
    qualities = advice.options[["margin", "proven", "modest"]].to_dict("records")
    changes = _changes(advice)
    options = [
        {
            "text": words.options[n],
            "changes": changes[n],
            **row,
            **plain_value(qualities[n]),
        }
        for n, row in enumerate(row_dicts(advice._result))
    ]
    return overview(advice._result) | {
        "given_up": list(advice.given_up),
        "text": templates.as_text(words, None, None),
        "reasons": reasons,
        "options": options,
    }


def _changes(advice: AdviceData) -> list[list[Json]]:
    """Per option. An open range ends as in the letter, since the data's extreme is somebody's."""
    changes: list[list[Json]] = [[] for _ in advice.options.index]
    for line, goal in zip(advice.steps.to_dict("records"), goals(advice), strict=True):
        step = plain_value(line)
        if goal.open_end is not None:
            step["high" if line["high"] > line["new"] else "low"] = goal.open_end
        changes[step.pop("option")].append(step)
    return changes
