"""What a page's terms mean, for a reader who is new to them."""

from collections.abc import Iterator

from evocf.answer.findings import Findings, own_objectives, too_unusual
from evocf.answer.frontier import shown_objectives
from evocf.answer.text import captions
from evocf.answer.text.outputs import outputs_of
from evocf.files.text import printable
from evocf.question.target import is_open, wanted_classes

CAVEAT = (
    'These are the model\'s answers to "what if". They do not show that a change would have this '
    "effect in the world."
)
DISTANCES = {
    "mad": "The sum of all changes. A number counts in units of its usual spread in the data "
    "(the MAD), and a changed category counts 1.",
    "manhattan": "The sum of all changes. A number counts in its own units, and a changed "
    "category counts 1.",
    "gower": "The mean change over all features. A number counts as a share of its range, and a "
    "changed category counts 1.",
}
_IMPLAUSIBILITY = (
    "How unlike the nearest row of the data the changed row is (their Gower distance). 0 is a "
    "real record."
)
_FOLLOWS = (
    "An effect of the other changes, by the stated graph. It takes no action, and counts neither "
    "in the distance nor as a changed feature."
)
_UNCHECKED = (
    "It is unknown whether every change is needed. Only each strategy's nearest counterfactual is "
    "checked, as far as the search's budget reaches."
)
_FRONTIER = (
    "The counterfactuals that no other one beats on both axes of the plot. Among them, a gain on "
    "one axis costs something on the other."
)
_KNEE = "Where the frontier bends most. After it, further gains come dearer."
_UNUSUAL = (
    "Further from every record than over 99% of the records are from their nearest. The data says "
    "little about such a row, so the model's answer for it is less sure."
)


def glossary(findings: Findings) -> list[tuple[str, str]]:
    """Each term that the views of `findings` use, with its meaning."""
    if findings.counterfactuals.empty and findings.near_misses.empty:
        return []
    return [*_measures(findings), *_marks(findings)]


def _measures(findings: Findings) -> Iterator[tuple[str, str]]:
    labels, shown = captions.labels(findings), shown_objectives(findings)
    yield labels["distance"], DISTANCES[findings.distance]
    if "implausibility" in shown:
        yield labels["implausibility"], _IMPLAUSIBILITY
    for name in own_objectives(findings):
        yield printable(name), "An objective that came with the question. Lower is better."
    if "gap" in shown:
        yield labels["gap"], _gap(findings)


def _gap(findings: Findings) -> str:
    output = outputs_of(findings)[0]
    if output.is_part:
        return "How far the part that lags most is from its target. The row itself is at 1."
    if output.is_label_with_probability and len(wanted_classes(output.target)) > 1:
        return "How far the likeliest wanted class trails the likeliest other one, in probability."
    if output.is_label_with_probability:
        return (
            f"How far {output.name} trails the probability of the likeliest class. With two "
            "classes, 0.2 trails 0.8 by 0.6. The decision turns at 0."
        )
    if output.gives_labels:
        return "1 for any other label than the one wanted, since the model gives no probabilities."
    return "How far the prediction is from the one wanted."


def _marks(findings: Findings) -> Iterator[tuple[str, str]]:
    if findings.graph:
        yield "Follows", _FOLLOWS
    if len(findings.counterfactuals):
        gain = "more typical" + ", or better in another objective" * bool(own_objectives(findings))
        yield "Counterfactual", "The row with some changes, with which it reaches the target."
        yield "Frontier", _FRONTIER
        yield "Knee", _KNEE
        if not is_open(findings.target):
            yield (
                "Not needed",
                f"The target is reached without this change, which may still make the row {gain}.",
            )
            yield "Unchecked", _UNCHECKED
    if too_unusual(findings).any():
        yield "Unlike the data", _UNUSUAL
    if len(findings.near_misses):
        yield "Near miss", "Changes that keep the limits, and fall short of the target."
