"""Opens what earlier releases saved: the classes that their pickles name, and their old forms.

It works on plain values, so that any layer may use it. What needs a whole result lies higher, in
`batches/legacy.py` and `result/data.py`.
"""

import datetime
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from evocf.files.documents import Json
from evocf.files.values import dump_dateutil_zone, dump_frame, dump_offset, dump_value

# A pickle names a class by the module and the name that it had at the time. Each such module is
# listed with the one that holds its classes now. Both are within evocf.
MOVED_MODULES = {
    "answer.advice.advice": "advice.advice",
    "answer.audit": "audits.audit",
    "answer.plans.contents": "plans.contents",
    "answer.plans.plan": "plans.plan",
    "answer.plans.plans": "plans.plans",
    "answer.result": "result.result",
    "question.causes.graph": "spec.causes",
    "question.clauses": "spec.constraints",
    "question.constraints": "spec.constraints",
    "question.features": "spec.features",
    "question.model": "models.model",
    "question.named": "spec.schema",
    "question.schema": "spec.schema",
    "question.target": "spec.target",
    "search.exact": "proofs.exact",
}
RENAMED_CLASSES = {"Caseload": "AdviceList", "Contents": "PlanContents"}
# Constraints that were saved before there were relations asked for none.
WITHOUT_RELATIONS = {"relations": False}
_ZONED_DTYPE = re.compile(r"datetime64\[(\w+), (.+)\]")


def register_moved_modules() -> None:
    """Lets `pickle` import each old module, and find today's classes in it."""
    for old, new in MOVED_MODULES.items():
        members = vars(import_module(f"evocf.{new}"))
        classes = {name: each for name, each in members.items() if isinstance(each, type)}
        classes |= {was: classes[now] for was, now in RENAMED_CLASSES.items() if now in classes}
        vars(_module(f"evocf.{old}")).update(classes)


def _module(name: str) -> ModuleType:
    """An empty one where there is none, within packages that may be gone as well."""
    if name not in sys.modules:
        _module(name.rpartition(".")[0])
        sys.modules[name] = ModuleType(name)
    return sys.modules[name]


def answers_in(state: dict[str, Any]) -> Any:
    """Of a pickled batch. Earlier releases named them by their kind."""
    (key,) = state.keys() & {"_answers", "_results", "_advice"}
    return state[key]


def with_modest(options: pd.DataFrame) -> pd.DataFrame:
    """Advice may have been pickled before there were modest options."""
    return options if "modest" in options else options.assign(modest=False)


def family_of(method: dict[str, Any]) -> str:
    """An older file has only a subclass's name and no `base`, but its parameters tell."""
    name: str = method.get("base", method["name"])
    return "Evolution" if name != "Exact" and "penalty_growth" in method else name


def restore_zones(document: Json) -> Json:
    """The migration from version 1, which stored a zoned dtype as pandas prints it."""
    columns = [
        part for part in _objects(document) if _ZONED_DTYPE.fullmatch(str(part.get("dtype")))
    ]
    times: dict[str, list[pd.Timestamp]] = {column["dtype"]: [] for column in columns}
    for column in columns:
        stamps = (cell["timestamp"] for cell in column.get("values", ()) if "timestamp" in cell)
        times[column["dtype"]] += [pd.Timestamp(text) for text, _ in stamps]
    dtypes = {printed: _restored(printed, cells) for printed, cells in times.items()}
    for column in columns:
        column["dtype"] = dtypes[column["dtype"]]
    return document


def _objects(stored: Any) -> Iterator[Json]:
    """Every JSON object in `stored` that is no cell."""
    if isinstance(stored, dict):
        yield stored
        stored = [part for key, part in stored.items() if key != "values"]
    for part in stored if isinstance(stored, list) else ():
        yield from _objects(part)


def _restored(printed: str, times: list[pd.Timestamp]) -> Any:
    """An offset was printed as its name alone, which may even be a zone's. Its times tell."""
    ((unit, name),) = _ZONED_DTYPE.findall(printed)
    if zone := dump_dateutil_zone(name):
        return {"unit": unit, "zone": zone}
    with suppress(LookupError, TypeError, ValueError):
        known = pd.DatetimeTZDtype(unit, name).tz
        if all(time.tz_convert(known).utcoffset() == time.utcoffset() for time in times):
            return printed
    offsets = {time.utcoffset() or datetime.timedelta() for time in times}
    return {"unit": unit, "zone": dump_offset(offsets.pop(), name)} if len(offsets) == 1 else None


def add_reasons_and_modest(stored: Json) -> Json:
    options = stored["options"]
    modest = pd.DataFrame({"modest": np.zeros(len(options["index"]["values"]), bool)})
    columns = [*options["columns"], *dump_frame(modest)["columns"]]
    return stored | {"options": options | {"columns": columns}, "reasons": dump_value(())}
