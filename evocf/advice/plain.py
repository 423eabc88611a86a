"""Advice as a few plain values, for a service to send."""

from evocf.advice import letter, templates
from evocf.advice.data import AdviceData
from evocf.advice.reasons.weighing import Reason
from evocf.answer.plain import overview, row_dicts
from evocf.files.documents import Json
from evocf.files.values import plain_value


def advice_dict(advice: AdviceData) -> Json:
    words = letter.compose(advice, details=False)
    reasons = [
        {"text": stated.text, **plain_value(Reason(*reason)._asdict())}
        for reason, stated in zip(advice._reasons, words.reasons, strict=True)
    ]
    qualities = advice.options[["margin", "proven", "modest"]].to_dict("records")
    options = [
        {
            "text": words.options[n],
            "changes": _changes(advice, n),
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


def _changes(advice: AdviceData, option: int) -> list[Json]:
    steps = advice.steps[advice.steps["option"] == option].drop(columns="option")
    return [plain_value(step) for step in steps.to_dict("records")]
