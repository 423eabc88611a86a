"""The search's method as options, and back."""

from dataclasses import asdict

from evocf.advice.search.advising import DEFAULT_METHOD
from evocf.options.keys import Key, Options, given
from evocf.problem.objectives import DISTANCES
from evocf.proofs.exact import Exact
from evocf.search.evolution import Evolution
from evocf.search.method import Method
from evocf.search.wachter import Wachter

# Each name is also the key of a table of that method's arguments.
METHODS = {"evolution": Evolution, "wachter": Wachter, "exact": Exact}

_BUDGET = (
    Key("max_evaluations", "N", "the most rows predicted for one explanation", int),
    Key("time_limit", "SECONDS", "the time for one explanation (default for exact: 10)", float),
)
SEARCH = (
    Key("method", "", "exact adds a proof (default: evolution)", choices=tuple(METHODS)),
    *_BUDGET,
    Key("distance", "", "how changes are measured (default: mad)", choices=tuple(DISTANCES)),
    Key("seed", "N", "the same seed gives the same result (default: 0)", int),
)


def method_from(options: Options, advises: bool = False) -> Method | None:
    """None where nothing is said of it, since each verb has a default of its own."""
    budget = given(options, _BUDGET)
    if not budget and not options.keys() & {"method", *METHODS}:
        return None
    name = options.get("method", "evolution")
    defaults = asdict(DEFAULT_METHOD) if advises and name == "evolution" else {}
    method: Method = METHODS[name](**defaults | options.get(name, {}) | budget)
    return method


def method_options(method: Method | None) -> Options:
    """None at all for a method of the user's own, which is code."""
    for name, kind in METHODS.items():
        if method is not None and type(method) is kind:
            return {"method": name, name: asdict(method)}
    return {}
