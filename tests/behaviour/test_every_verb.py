"""Every verb keeps the question's terms: one table of cases runs over all of them."""

import re
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pymoo.optimize import minimize
from sklearn.linear_model import LinearRegression

from evocf import Constraints, Evolution, Exact, Explainer, Target, Wachter
from tests.app.support import Client
from tests.behaviour.support import table

DATA = table(120, income=(0.0, 600.0), debt=(0.0, 300.0), term=(6, 60))
SOLVENT = Target.between(0.05, np.inf)
REFUSED = pd.DataFrame({"income": [80.0], "debt": [220.0], "term": [48]})
ACCEPTED = REFUSED.assign(income=500.0)
SHORT_TERM = Constraints(bounds={"term": (6, 36)})
BUDGET, TIME_LIMIT, MAX_BATCH = 400, 10, 31


def balance(rows):
    return rows["income"] - rows["debt"]


def fitted():
    """It can be read by `Exact`, and raises on a missing value."""
    return LinearRegression().fit(DATA, balance(DATA))


@dataclass
class Ask:
    explainer: Explainer
    row: pd.DataFrame
    constraints: Constraints = field(default_factory=Constraints)
    budget: dict = field(default_factory=lambda: {"max_evaluations": BUDGET})

    def of(self, verb, kind=Evolution, **more):
        asked = {"constraints": self.constraints, "method": kind(**self.budget)}
        return verb(self.row, SOLVENT, **asked, **more)


@dataclass
class Told:
    """`rows` are those that the verb calls valid, and `words` all that it prints."""

    status: str
    rows: pd.DataFrame
    words: str
    stop_reason: str | None = None


def told(answer):
    rows = answer.rows if hasattr(answer, "letter") else answer.counterfactuals
    return Told(answer.status, rows, str(answer), answer.stop_reason)


def explain(ask, kind=Evolution):
    return told(ask.of(ask.explainer.explain, kind))


def advise(ask, kind=Evolution):
    return told(ask.of(ask.explainer.advise, kind))


def many(ask, verb):
    batch = ask.of(getattr(ask.explainer, verb))
    (counts,) = batch.summary(by=["all"]).to_dict("records")
    is_refused = bool(balance(ask.row).iloc[0] < 0)
    assert counts["found"] + counts["not_found"] == is_refused  # only these need recourse
    return told(batch[0])


def problem(ask):
    problem = ask.explainer.problem(ask.row, SOLVENT, constraints=ask.constraints)
    minimize(problem, Evolution(**ask.budget).algorithm(problem), seed=0)
    result = problem.result()
    return Told(result.status, result.counterfactuals, str(result))


def explain_group(ask):
    plans = ask.explainer.explain_group(ask.row, SOLVENT, constraints=ask.constraints)
    if not plans:
        return Told("already_met", ask.row[:0], str(plans))
    moved = ask.row.copy()
    for line in plans.best().actions.itertuples():
        moved[line.feature] += line.shift
    return Told("found", moved, str(plans))


def robustness(ask):
    result = ask.of(ask.explainer.explain)
    shares = ask.explainer.robustness(result, samples=20)
    assert shares.index.equals(result.counterfactuals.index)
    assert shares.empty or 0 < shares.max() <= 1
    return told(result)


def plot_surface(ask):
    result = ask.of(ask.explainer.explain)
    assert ask.explainer.plot_surface(result, "income", "debt", ax=Figure().subplots()).has_data()
    return told(result)


def page(ask, request):
    def serve(row, target, **asked):
        return ask.explainer.serve(target, row=row, browser=False, block=False, **asked)

    server = ask.of(serve)
    try:
        client = Client(server.address)
        fields = client.fields()
        answer = client.ask(request, fields)
        if not ask.budget.get("time_limit"):
            assert len(client.ask("find", fields | {"query": ""})["rows"]) > 1
            decision = client.ask("decision", fields)["decision"]
            assert decision["reached"] == (balance(ask.row).iloc[0] > 0)
    finally:
        server.stop()
    if request == "search":
        status, edits = answer["result"]["status"], answer["result"]["edits"]["valid"]
    else:
        edits = [option["edits"] for option in answer["advice"]["options"]]
        status = "found" if edits else "already_met"
    typed = [[(fields | each)[f"value.{j}"] for j in range(len(DATA.columns))] for each in edits]
    return Told(status, pd.DataFrame(typed, columns=DATA.columns).astype(float), str(answer))


# These take a method, and so a time limit.
TIMED = {
    "explain": explain,
    "explain by Wachter": partial(explain, kind=Wachter),
    "explain by Exact": partial(explain, kind=Exact),
    "explain_many": partial(many, verb="explain_many"),
    "advise": advise,
    "advise by Exact": partial(advise, kind=Exact),
    "advise_many": partial(many, verb="advise_many"),
    "the page's search": partial(page, request="search"),
    "the page's advice": partial(page, request="advice"),
}
VERBS = TIMED | {
    "problem": problem,
    "explain_group": explain_group,
    "robustness": robustness,
    "plot_surface": plot_surface,
}


def assert_found(told):
    assert told.status == "found"
    assert len(told.rows)
    assert (balance(told.rows) > 0).all()


@pytest.fixture
def slow(clock, monkeypatch):
    """An explainer whose model takes 20 ms a row. The clock keeps when its last call began."""
    predict = fitted().predict

    def slowly(_, rows):
        clock.last_call = clock.now
        clock.now += 0.02 * len(rows)
        return predict(rows)

    monkeypatch.setattr(LinearRegression, "predict", slowly)  # `Exact` refuses an object's own
    return Explainer(fitted(), DATA)


@pytest.mark.parametrize("verb", TIMED)
def test_a_slow_model_is_not_asked_past_the_deadline(verb, slow, clock):
    answer = TIMED[verb](Ask(slow, REFUSED, budget={"time_limit": TIME_LIMIT}))
    assert clock.now < 1.15 * TIME_LIMIT  # a call that has begun cannot be stopped
    assert answer.stop_reason in ("time_limit", None) or "Proven" in answer.words
    assert_found(answer)


def test_a_problem_s_run_begins_no_generation_past_the_deadline(slow, clock):
    problem = slow.problem(REFUSED, SOLVENT)
    minimize(problem, Evolution(time_limit=TIME_LIMIT).algorithm(problem), seed=0)
    assert clock.last_call <= TIME_LIMIT
    assert_found(told(problem.result()))


@pytest.mark.parametrize("verb", VERBS)
def test_an_accepted_row_is_told_that_nothing_needs_to_change(verb):
    answer = VERBS[verb](Ask(Explainer(fitted(), DATA), ACCEPTED))
    assert (answer.status, len(answer.rows)) == ("already_met", 0)
    assert "already" in answer.words


@pytest.mark.parametrize("verb", VERBS)
def test_an_accepted_row_that_breaks_a_constraint_is_told_both(verb):
    answer = VERBS[verb](Ask(Explainer(fitted(), DATA), ACCEPTED, SHORT_TERM))
    assert re.search(
        "breaks a (constraint|limit)|break a constraint|outside the limits", answer.words
    )
    assert "already" in answer.words or "reaches the target as it is" in answer.words
    if verb != "explain_group":  # plans are for rows that the model refuses
        assert_found(answer)
        assert (answer.rows["term"] <= 36).all()


@pytest.mark.parametrize("verb", VERBS)
def test_no_call_of_the_model_gets_more_than_max_batch_rows(verb, monkeypatch):
    model, predict, sizes = fitted(), fitted().predict, []

    def counting(_, rows):
        sizes.append(len(rows))
        return predict(rows).round(9)  # so that it does not depend on the batch

    monkeypatch.setattr(LinearRegression, "predict", counting)
    budget = {"max_evaluations": BUDGET, "time_limit": None}
    whole = VERBS[verb](Ask(Explainer(model, DATA), REFUSED, budget=budget))
    limit = min(MAX_BATCH, max(sizes) // 2)
    sizes.clear()
    split = VERBS[verb](Ask(Explainer(model, DATA, max_batch=limit), REFUSED, budget=budget))
    assert max(sizes) == limit
    pd.testing.assert_frame_equal(split.rows, whole.rows)


def absurd_on_a_gap(rows):
    return balance(rows).fillna(-1e200)


@pytest.mark.parametrize(
    ("verb", "model"),
    [(verb, fitted()) for verb in VERBS]
    + [(verb, absurd_on_a_gap) for verb in VERBS if "Exact" not in verb],
)
def test_a_model_that_fails_on_another_row_of_the_data_still_answers_this_one(verb, model):
    data = pd.concat([REFUSED.assign(debt=np.nan), DATA], ignore_index=True)
    assert_found(VERBS[verb](Ask(Explainer(model, data), REFUSED)))


def test_max_batch_holds_in_workers():
    def endpoint(rows):
        assert len(rows) <= MAX_BATCH
        return rows["income"] - rows["debt"]

    explainer, rows = Explainer(endpoint, DATA, max_batch=MAX_BATCH), pd.concat([REFUSED] * 2)
    audit = explainer.explain_many(rows, SOLVENT, method=Evolution(max_evaluations=200), n_jobs=2)
    assert [result.status for result in audit] == ["found", "found"]
