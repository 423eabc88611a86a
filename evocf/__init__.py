"""The Pareto front of counterfactual explanations. Only the names listed here are public."""

from evocf.advice.advice import Advice, AdviceList
from evocf.audits.audit import Audit
from evocf.explainer import Explainer
from evocf.legacy import register_moved_modules as _register_moved_modules
from evocf.loading import load
from evocf.models.model import per_record
from evocf.nsga2.survival import PenalisedSurvival
from evocf.plans.plan import Plan
from evocf.plans.plans import Plans
from evocf.proofs.exact import Exact
from evocf.result.result import Result
from evocf.search.evolution import Evolution
from evocf.search.wachter import Wachter
from evocf.spec.causes import Causes
from evocf.spec.constraints import Constraints
from evocf.spec.features import Categorical, Derived, Fixed, Numeric, OneHot
from evocf.spec.schema import Schema
from evocf.spec.target import Target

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
