"""What a result proves, in words."""

import math
from decimal import ROUND_FLOOR, Context

from evocf.answer.findings import Findings, base_method, is_a_selection, nearest_distance
from evocf.question.target import is_open

_DIGITS = 4
_ROUNDED_DOWN = Context(_DIGITS, ROUND_FLOOR)  # rounded up, a bound would claim too much
_EXACT_CURVE = "Every row on the search grid was tried, so no outcome can be had for less."
_UNPROVEN = {
    "time_limit": "The time limit came before a proof.",
    "max_evaluations": "The evaluations were spent before a proof.",
    "max_rounds": "Too many of the solver's rows were turned down for a proof, as happens where a "
    "rule cuts off a whole region.",
    "misread": "Nothing is proven, since the model answered otherwise than Exact read it.",
}


def on_the_proof(findings: Findings) -> list[str]:
    """The proof, the bound or how to get one. The headline says if the target is impossible."""
    if is_open(findings.target):  # its nearest row is of little interest
        return [_EXACT_CURVE] if findings.proven and findings.status == "found" else []
    if findings.proven:
        return [_proven_nearest(findings)] if findings.status == "found" else []
    lines = [_bound(findings)] if findings.lower_bound > 0 else []
    if base_method(findings) == "Exact":
        # Picks may lack a proof only because they leave the nearest row out.
        if findings.stop_reason in _UNPROVEN and not (is_a_selection(findings) and lines):
            lines.append(_UNPROVEN[findings.stop_reason])
    elif findings.provable:
        lines.append(
            "This model can be read, so method=evocf.Exact(), or --method exact, can look for a "
            "proof either way."
        )
    return lines


def _proven_nearest(findings: Findings) -> str:
    return (
        "Proven nearest: no valid row on the search grid is nearer than counterfactual "
        f"{findings.objectives['distance'].idxmin()}, at a distance of "
        f"{_text(nearest_distance(findings))}."
    )


def _bound(findings: Findings) -> str:
    bound, nearest = findings.lower_bound, nearest_distance(findings)
    least = _text(float(_ROUNDED_DOWN.create_decimal(repr(bound))))
    text = f"No valid row on the search grid is nearer than a distance of {least}."
    if findings.status != "found":
        return text
    text += f" The nearest here is at {_text(nearest)}"
    if is_a_selection(findings):
        return f"{text}."
    return f"{text}, so one up to {math.ceil(100 * (1 - bound / nearest))}% nearer may exist."


def _text(distance: float) -> str:
    return f"{float(f'{distance:.{_DIGITS}g}'):,.12g}"
