"""What a page's terms mean, for a reader who is new to them."""

from collections.abc import Iterator

from evocf.answer.findings import Findings, own_objectives, too_unusual
from evocf.answer.frontier import shown_objectives
from evocf.answer.text import captions
from evocf.answer.text.outputs import outputs_of
from evocf.answer.text.wording import terms_on_needs
from evocf.files.text import printable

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
        yield labels["gap"], outputs_of(findings)[0].gap_meaning


def _marks(findings: Findings) -> Iterator[tuple[str, str]]:
    if findings.graph:
        yield "Follows", _FOLLOWS
    if len(findings.counterfactuals):
        yield "Counterfactual", "The row with some changes, with which it reaches the target."
        yield "Frontier", _FRONTIER
        yield "Knee", _KNEE
        yield from terms_on_needs(findings)
    if too_unusual(findings).any():
        yield "Unlike the data", _UNUSUAL
    if len(findings.near_misses):
        yield "Near miss", "Changes that keep the limits, and fall short of the target."
