"""What the model says of the row as it stands."""

from typing import Any

from evocf.answer.tables import cells
from evocf.answer.text import captions
from evocf.answer.text.outputs import outputs_for
from evocf.answer.text.words import present_text, target_text
from evocf.question import checks
from evocf.question.features import Derived
from evocf.question.judging.calls import Call, Task, ask
from evocf.question.question import Question


def decide(question: Question) -> Task[dict[str, Any]]:
    judge, row, schema = question.judge, question.decoder.row, question.layout.schema
    own = yield from question.read_own()
    prediction, outputs = checks.plain(own.prediction[0]), outputs_for(judge)
    # A probability does not say which class the model picks.
    calls = [Call(model.predict, row) for model in judge.models if model.has_probabilities]
    labels = (yield from ask(calls)) if calls else []
    classes = dict.fromkeys(captions.cell_text(checks.plain(each[0])) for each in labels)
    return {
        "reached": bool(own.gap[0] <= question.target.tolerance),
        "target": target_text(question.target),
        "outputs": [
            *([("Decision", " / ".join(classes))] if classes else []),
            *((output.label, output.cell(prediction)) for output in outputs),
        ],
        "derived": {
            j: present_text(schema, name, cells(name, feature, row)[0])
            for j, (name, feature) in enumerate(schema.features.items())
            if isinstance(feature, Derived)
        },
    }
