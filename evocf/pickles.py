"""Lets answers that an earlier release pickled find their classes."""

import sys
from types import ModuleType

from evocf.advice.advice import Advice, AdviceList
from evocf.audits.audit import Audit
from evocf.plans.contents import PlanContents
from evocf.plans.plan import Plan
from evocf.plans.plans import Plans

# A pickle names a class by the module and the name that it had at the time.
MOVED: dict[str, dict[str, type]] = {
    "evocf.answer.advice": {},
    "evocf.answer.advice.advice": {"Advice": Advice, "Caseload": AdviceList},
    "evocf.answer.audit": {"Audit": Audit},
    "evocf.answer.plans": {},
    "evocf.answer.plans.contents": {"Contents": PlanContents},
    "evocf.answer.plans.plan": {"Plan": Plan},
    "evocf.answer.plans.plans": {"Plans": Plans},
}


def register_moved_modules() -> None:
    for name, classes in MOVED.items():
        sys.modules[name] = module = ModuleType(name)
        vars(module).update(classes)
