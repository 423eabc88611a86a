"""Writes one file of every format into a folder. Run it once per release, with that installed.

Use the oldest dependencies, since pandas reads older pickles but not newer ones.
"""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pandas as pd

import evocf

MODEL = """def decide(rows):
    return rows["income"] - 2 * rows["debt"] + 20 * (rows["home"] == "own") >= 50
"""
LOANS = pd.DataFrame(
    {
        "income": [20, 35, 41, 48, 56, 63, 77, 90],
        "debt": [9, 4, 30, 2, 6, 11, 1, 5],
        "home": ["rent", "rent", "rent", "rent", "own", "rent", "own", "own"],
        "region": ["north", "south"] * 4,
    }
)
COMMAND = (
    "--model scoring:decide --data loans.csv --rows loans.csv --label true --immutable region "
    "--max-evaluations 200 --group region"
)


def answers(decide):
    words = {"income": evocf.Numeric(label="the income", unit="k€")}
    explainer = evocf.Explainer(decide, LOANS, features=words)
    row, target = LOANS.iloc[[1]], evocf.Target.label(True).named("approval")
    limits = evocf.Constraints(immutable=["region"], decrease_only=["debt"])
    held = evocf.Constraints(mutable=["debt"])
    asked = {"constraints": limits, "method": evocf.Evolution(max_evaluations=200)}
    caused = evocf.Explainer(
        decide, pd.concat([LOANS] * 2), causes=evocf.Causes({"debt": ["income"]})
    )
    scored = evocf.Explainer(lambda rows: rows["income"] - 2 * rows["debt"], LOANS)
    plans = explainer.explain_group(LOANS, target, constraints=limits, max_actions=2)
    return {
        "schema": explainer.schema,
        "result": explainer.explain(row, target, **asked),
        "result-blocked": explainer.explain(row, target, constraints=held),
        "result-causes": caused.explain(row, target, method=asked["method"]),
        "result-open": scored.explain(row, evocf.Target.highest(), **asked),
        "advice": explainer.advise(row, target, constraints=limits),
        "advice-blocked": explainer.advise(row, target, constraints=held),
        "advice-many": explainer.advise_many(LOANS[:2], target, constraints=limits),
        "audit": explainer.explain_many(LOANS[:5], target, **asked),
        "plans": plans,
        "plan": plans.best(),
    }


def main(folder):
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    Path("scoring.py").write_text(MODEL, encoding="utf-8")
    LOANS.to_csv("loans.csv", index=False)
    exec(MODEL, names := {})
    for name, answer in answers(names["decide"]).items():
        Path(f"{name}.pickle").write_bytes(pickle.dumps(answer))
        if hasattr(answer, "save"):
            answer.save(f"{name}.json")
    for verb, out in (("explain", "audit-folder"), ("advise", "advice-folder")):
        subprocess.run([sys.executable, "-m", "evocf", verb, *COMMAND.split(), "--out", out])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
