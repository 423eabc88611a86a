"""The `demo` command: a refused loan, on generated data and with a made-up scorecard."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from evocf.app.server import require_extra
from evocf.arrays import Array, Floats
from evocf.cli.commands.serve import run_server
from evocf.cli.letters import LetterWriter
from evocf.cli.outputs import check_outputs, deliver, tell
from evocf.explainer import Explainer
from evocf.files.text import write_csv
from evocf.options.keys import Options
from evocf.spec.constraints import Constraints
from evocf.spec.features import Categorical, Feature, Numeric
from evocf.spec.target import Target

APPLICANT = {
    "age": 34,
    "income": 41_000,
    "debt": 9_500,
    "savings": 2_500,
    "loan": 18_000,
    "months": 36,
    "contract": "temporary",
    "guarantor": False,
}
CONSTRAINTS = Constraints(
    immutable=["age"],
    increase_only=["income", "savings", "contract"],
    decrease_only=["debt", "loan"],
    within={"income": "25%"},
    allowed={"months": [12, 24, 36, 48, 60]},
    steps={"income": 500, "debt": 100, "savings": 100, "loan": 100},
)
_CONTRACT = pd.CategoricalDtype(["none", "temporary", "permanent"], ordered=True)
WORDS: dict[str, Feature] = {
    "age": Numeric(label="age"),
    "income": Numeric(label="yearly income", unit="€"),
    "debt": Numeric(label="debt", unit="€"),
    "savings": Numeric(label="savings", unit="€"),
    "loan": Numeric(label="the loan", unit="€"),
    "months": Numeric(label="the term", unit="months"),
    "contract": Categorical(
        label="the work contract", names={level: level for level in _CONTRACT.categories}
    ),
    "guarantor": Categorical(label="a guarantor", names={False: "absent", True: "present"}),
}
_LETTER = Path("evocf-demo-letter.html")
_DATA = Path("evocf-demo.csv")
_FILES = (Path("evocf-demo.png"), Path("evocf-demo.html"))


def applicants(count: int = 2000) -> pd.DataFrame:
    """Generated applications, in which savings, debt and the loan grow with income."""
    rng = np.random.default_rng(0)
    age = rng.triangular(20, 35, 70, count)
    income = rng.lognormal(10.3 + 0.01 * age, 0.35)
    amounts = {
        "income": income,
        "debt": income * rng.beta(1.3, 6, count),
        "savings": income * rng.gamma(1.2, 0.15, count),
        "loan": income * rng.uniform(0.1, 0.6, count),
    }
    contract = rng.choice(3, count, p=[0.08, 0.27, 0.65])
    return pd.DataFrame(
        {
            "age": age.astype("int64"),
            **{name: values.round(-2).astype("int64") for name, values in amounts.items()},
            "months": rng.choice(np.arange(12, 61, 12, dtype="int64"), count),
            "contract": pd.Categorical.from_codes(contract, dtype=_CONTRACT),
            "guarantor": rng.random(count) < 0.2,
        }
    )


def approval(rows: pd.DataFrame) -> Floats:
    """The chance of approval. It falls with the share of income that repayments would take."""
    instalment = rows["loan"] * (1 / rows["months"] + 0.004)
    burden = (instalment + 0.03 * rows["debt"]) / (rows["income"] / 12)
    score = (
        0.4
        - 11 * burden
        + 1.8 * np.tanh(2 * rows["savings"] / rows["loan"])
        + 0.7 * rows["contract"].cat.codes
        + 0.9 * rows["guarantor"]
        - 0.005 * rows["months"]
        + 0.015 * rows["age"].clip(upper=50)
    )
    return np.asarray(1 / (1 + np.exp(-score)))


class Scorecard:
    """`approval` with the face of a scikit-learn classifier."""

    classes_ = ("refused", "approved")

    def predict_proba(self, rows: pd.DataFrame) -> Floats:
        chance = approval(rows)
        return np.column_stack([1 - chance, chance])

    def predict(self, rows: pd.DataFrame) -> Array:
        return np.where(approval(rows) > 0.5, "approved", "refused")


SCORECARD = Scorecard()


def demo(flags: Options) -> int:
    if "serve" in flags:
        return _serve(flags)
    if flags.keys() & {"port", "no_browser"}:
        raise ValueError("--port and --no-browser need --serve.")
    check_outputs([*_FILES, _LETTER])
    print("A loan was refused. The data is generated, and the scorecard is made up.")
    print("The applicant:", ", ".join(f"{name} {value}" for name, value in APPLICANT.items()))
    print(flush=True)
    explainer = Explainer(SCORECARD, applicants(), features=WORDS)
    approved = Target.label("approved")
    code = deliver(explainer.explain(APPLICANT, approved, constraints=CONSTRAINTS), _FILES)
    print("\nThe same question, as advice for the applicant:\n")
    limits = replace(CONSTRAINTS, steps={})  # advice finds its own round numbers
    target = approved.named("approval")
    advice = explainer.advise(APPLICANT, target, constraints=limits, k=2, reasons=3)
    return max(code, LetterWriter({}).deliver(advice, [_LETTER]))


def _serve(flags: Options) -> int:
    """The data is written out, so that the page's TOML file has something to name."""
    require_extra()
    check_outputs([_DATA])
    write_csv(_DATA, data := applicants())
    tell(f"The data is generated, and the scorecard is made up. Wrote {_DATA}")
    explainer = Explainer(SCORECARD, data, features=WORDS)
    setup = explainer._page_setup(Target.label("approved").named("approval"), CONSTRAINTS)
    options = setup.options | {"data": _DATA, "type": {"contract": "category"}}
    command = ["evocf", "explain", "--model", f"{__name__}:SCORECARD"]
    return run_server(replace(setup, row=APPLICANT, command=command, options=options), flags)
