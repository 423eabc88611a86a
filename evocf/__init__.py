"""The Pareto front of counterfactual explanations. Only the names listed here are public."""

from evocf.advice.advice import Advice, AdviceList
from evocf.answer.result import Result
from evocf.audits.audit import Audit
from evocf.explainer import Explainer
from evocf.loading import load
from evocf.pickles import register_moved_modules as _register_moved_modules
from evocf.plans.plan import Plan
from evocf.plans.plans import Plans
from evocf.proofs.exact import Exact
from evocf.question.causes.graph import Causes
from evocf.question.constraints import Constraints
from evocf.question.features import Categorical, Derived, Fixed, Numeric, OneHot
from evocf.question.model import per_record
from evocf.question.schema import Schema
from evocf.question.target import Target
from evocf.search.evolution import Evolution
from evocf.search.operators.survival import PenalisedSurvival
from evocf.search.wachter import Wachter

__all__ = [
    "Advice",
    "AdviceList",
    "Audit",
    "Categorical",
    "Causes",
    "Constraints",
    "Derived",
    "Evolution",
    "Exact",
    "Explainer",
    "Fixed",
    "Numeric",
    "OneHot",
    "PenalisedSurvival",
    "Plan",
    "Plans",
    "Result",
    "Schema",
    "Target",
    "Wachter",
    "load",
    "per_record",
]

_register_moved_modules()
