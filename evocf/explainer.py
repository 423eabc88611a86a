"""The verbs. Each adds its arguments to the explainer's `Settings`, and hands those on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd
from tqdm import tqdm

from evocf import checks
from evocf.advice import build as advice_build
from evocf.advice.advice import Advice, AdviceList
from evocf.advice.robustness import points_in_ranges, shares_by_row
from evocf.app.page_setup import PageSetup, first_row
from evocf.audits.audit import Audit
from evocf.batches.running import GROUP_SIZE, Explain, Fail, explain_rows
from evocf.data.equations import equations_of
from evocf.data.identifiers import personal_categories
from evocf.data.records import Records
from evocf.data.tables import Row, Table, aligned, as_table, require_columns
from evocf.explanation import explain, problem_of
from evocf.models.calls import run
from evocf.models.preparation import Features, prepare
from evocf.plans import build as plans_build
from evocf.plans.plans import Plans
from evocf.problem.following import relations_under
from evocf.problem.objectives import DISTANCES
from evocf.problem.problem import CounterfactualProblem
from evocf.problem.question import Objectives, Question
from evocf.proofs.reading import is_readable
from evocf.result import build
from evocf.result.data import parents_of
from evocf.result.result import Result
from evocf.result.robustness import USUAL_SLIP, actions_of, valid_shares
from evocf.result.text.relations import relations_table
from evocf.scoring import evaluate
from evocf.search.method import Method
from evocf.search.settings import Settings
from evocf.spec.causes import Causes
from evocf.spec.constraints import Constraints
from evocf.spec.schema import Layout, Schema
from evocf.spec.target import Target, require_boundary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from evocf.app.server import Server

T = TypeVar("T")


class Explainer:
    """Finds what would have to change for a model to decide otherwise.

    The data is prepared once. An explainer keeps nothing from one question to the next, so it
    serves many threads at once if its model does.

    Parameters
    ----------
    model : estimator, callable, or a list or dict of these
        A fitted estimator, or a function from a DataFrame to one output per row. With several,
        a row is valid only if it reaches the target under every model. `Target.all` gives each
        named model, or each output of one, a target of its own.
    data : DataFrame or 2-D array, optional
        Rows of features, without the outcome. It gives ranges, MADs, levels and plausibility.
    features : dict, Schema or path, optional
        `{name: Numeric(...) or Categorical(...) or ...}`, or a schema or its saved file. It
        overrides what is inferred from `data`, and suffices without it.
    causes : Causes, optional
        Which features follow from which. The search then varies actions, and effects follow.
    distance : {"mad", "manhattan", "gower"}
        A number's change is divided by its MAD, by nothing, or by its range; "gower" also
        averages over the features.
    plausibility_sample : int or None
        On larger data, plausibility is measured on this many rows, half of them the nearest to
        the row and half a seeded sample. The result says so. None always uses all rows.
    max_batch : int, optional
        The most rows in one call of the model, as for an endpoint with a limit.

    Examples
    --------
    >>> import evocf
    >>> explainer = evocf.Explainer(
    ...     lambda rows: rows["visits"] > 6.4, features={"visits": evocf.Numeric(0, 20, decimals=0)}
    ... )
    >>> explainer.explain({"visits": 3}, evocf.Target.label(True)).sentences[0]
    'If visits were 7 instead of 3, the prediction would be True instead of False.'
    """

    _data: pd.DataFrame | None = None  # only for `serve` to list

    def __init__(
        self,
        model: Any,
        data: Table | None = None,
        *,
        features: Features | None = None,
        causes: Causes | None = None,
        distance: str = "mad",
        plausibility_sample: int | None = 10_000,
        max_batch: int | None = None,
    ) -> None:
        if distance not in DISTANCES:
            raise checks.unknown("distance", distance, "a known distance", DISTANCES)
        if plausibility_sample is not None:
            plausibility_sample = checks.whole("plausibility_sample", plausibility_sample, 1)
        names = tuple(model) if isinstance(model, Mapping) else ()
        given = list(model.values()) if isinstance(model, Mapping) else model
        schema, models, table = prepare(given, data, features, causes, max_batch)
        layout = Layout(schema)
        self._data = table
        equations = tuple(equations_of(causes, layout, table))
        effects = [equation.name for equation in equations]
        self._prepared = Settings(
            models=models,
            model_names=names,
            layout=layout,
            equations=equations,
            records=None if table is None else Records(layout, table, plausibility_sample, effects),
            distance=distance,
            can_prove=is_readable,
            personal=personal_categories(schema, table),
        )

    def __getstate__(self) -> dict[str, Any]:
        """The data is pickled once, in its encoded form."""
        return vars(self) | {"_data": None}

    @property
    def schema(self) -> Schema:
        """What is known of the features. Save it for someone who may not see the data."""
        return self._prepared.schema

    @property
    def relations(self) -> pd.DataFrame:
        """What nearly every record keeps, and so does every answer unless it says otherwise.

        Each line has a `kind` ("formula", "order" or "condition"), its `features`, a `text`, and
        the share of the records with those values that have `kept` it. Its label can be given to
        `Constraints(relations=)`. Relations describe the data, and are no claim of cause. There
        are none without data, or with fewer than 30 records.

        Examples
        --------
        >>> import numpy as np, pandas as pd, evocf
        >>> years = np.random.default_rng(0).integers(0, 20, (200, 2))
        >>> data = pd.DataFrame(years, columns=["school", "work"]).eval("age = school + work + 6")
        >>> evocf.Explainer(lambda rows: rows["work"] > 10, data).relations["text"].tolist()
        ['age is school + work + 6']
        """
        return relations_table(self._prepared.layout, self._prepared.records)

    def explain(
        self,
        row: Row,
        target: Target,
        *,
        constraints: Constraints | None = None,
        objectives: Objectives | None = None,
        method: Method | None = None,
        seed: int = 0,
    ) -> Result:
        """The Pareto front of changes with which `row` would reach `target`.

        Parameters
        ----------
        row : one-row DataFrame, Series, dict or 1-D array
            Columns that the data lacks are ignored.
        objectives : dict, optional
            More objectives to minimise, by name. Each is `f(candidates, row)`, from a DataFrame
            and the row as a Series to one number per candidate.
        method : Evolution, Exact or Wachter, optional
            The default is `Evolution()`.
        seed : int
            The same seed gives the same result.

        Returns
        -------
        Result
            Also where the target is out of reach. Bad input raises `ValueError` or `TypeError`.
        """
        settings = self._settings(constraints, objectives, method, seed)
        return run(explain(settings, row, target))

    def explain_many(
        self,
        rows: Table,
        target: Target | Sequence[Target],
        *,
        constraints: Constraints | None = None,
        objectives: Objectives | None = None,
        method: Method | None = None,
        seed: int = 0,
        blockers: bool = True,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> Audit:
        """`explain` for each row, with shared model calls.

        Each result is the one that `explain` gives, if the model's output for a row does not
        depend on its batch. Where `explain` would raise, the status is "failed".

        Parameters
        ----------
        target : Target or one per row
            A Series that has the rows' labels is matched by its index.
        blockers : bool
            Whether to seek the constraints in the way of a row without an answer. If not, such a
            row is done sooner, and has them all as `untested`.
        n_jobs : int, optional
            joblib's workers. None follows `joblib.parallel_config`, which can name a cluster.
        progress : bool
            Show a progress bar on standard error.
        """
        settings = self._settings(constraints, objectives, method, seed)
        settings = replace(settings, blockers_sought=blockers)
        answer, fail = partial(explain, settings), partial(build.failure, settings)
        return Audit(*self._each_row(answer, fail, rows, target, settings, n_jobs, progress))

    def advise(
        self,
        row: Row,
        target: Target,
        *,
        constraints: Constraints | None = None,
        k: int = 3,
        margin: float | None = None,
        reasons: int = 4,
        method: Method | None = None,
        seed: int = 0,
    ) -> Advice:
        """What the person in `row` could do: round ranges in which every combination works.

        Parameters
        ----------
        k : int
            The most options. The simplest comes first, and one keeps the margin if any can. With
            `k=1`, that is the only one.
        margin : float, optional
            How far inside the target a safe option's row lies, in the units of the output. The
            default grows with the model's spread and roughness, and must also hold on average
            around the row. An option with less is marked as `modest`.
        reasons : int
            The most reasons to give for why the row misses the target. They need the data.
        method : Evolution, Wachter or Exact, optional
            Its budget counts candidates, per search. `Exact()` also proves the ranges.

        Examples
        --------
        >>> import evocf
        >>> visits = evocf.Numeric(0, 20, decimals=0, mad=4, label="weekly visits")
        >>> explainer = evocf.Explainer(lambda rows: rows["n"] > 6.4, features={"n": visits})
        >>> advice = explainer.advise({"n": 3}, evocf.Target.label(True).named("a discount"))
        >>> print(advice)
        The answer is no: the details that we hold do not lead to a discount.
        <BLANKLINE>
        With everything else the same, this would lead to a discount:
        1. Raise weekly visits from 3 to 7 or more.
        ...
        """
        settings = self._settings(constraints, method=method, seed=seed)
        advise = advice_build.adviser(settings, k, margin, reasons)
        return run(advise(row, target))

    def advise_many(
        self,
        rows: Table,
        target: Target | Sequence[Target],
        *,
        constraints: Constraints | None = None,
        k: int = 3,
        margin: float | None = None,
        reasons: int = 4,
        method: Method | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> AdviceList:
        """`advise` for each row, as `explain_many` is for `explain`."""
        if isinstance(target, Target):
            require_boundary(target, "Advice")
        settings = self._settings(constraints, method=method, seed=seed)
        advise = advice_build.adviser(settings, k, margin, reasons)
        fail = partial(advice_build.failure, settings)
        return AdviceList(*self._each_row(advise, fail, rows, target, settings, n_jobs, progress))

    def explain_group(
        self,
        rows: Table,
        target: Target,
        *,
        constraints: Constraints | None = None,
        max_actions: int = 3,
        seed: int = 0,
    ) -> Plans:
        """The Pareto front of plans: a few actions, shared by `rows`, that take most to `target`.

        An action shifts numbers by round amounts and sets levels. It covers a row if the moved row
        is valid, under `constraints` as they bear on that row. Rows that need no change do not
        count. On more than 400 rows, plans are sought on a seeded sample and measured on all.

        Examples
        --------
        >>> import pandas as pd, evocf
        >>> rows = pd.DataFrame({"visits": [2, 5, 6, 6, 9]})
        >>> explainer = evocf.Explainer(lambda rows: rows["visits"] > 6.4, rows)
        >>> explainer.explain_group(rows, evocf.Target.label(True), max_actions=2).best(0.75)
        2 actions cover 3 of 4 rows (75%), at a mean distance of 1.33:
        1. Raise visits by 1. (2 rows)
        2. Raise visits by 2. (1 row)
        """
        settings = self._settings(constraints, seed=seed)
        return Plans(plans_build.plan(settings, self._table(rows), target, max_actions))

    def serve(
        self,
        target: Target,
        *,
        row: "int | Row | None" = None,
        rows: Table | None = None,
        constraints: Constraints | None = None,
        objectives: Objectives | None = None,
        method: Method | None = None,
        seed: int = 0,
        port: int = 0,
        browser: bool = True,
        block: bool | None = None,
    ) -> "Server":
        """Explore `explain` and `advise` in a browser. It needs `pip install 'evocf[app]'`.

        The page starts with this question. It listens on 127.0.0.1, and its address is printed.

        Parameters
        ----------
        row : int or a row as for `explain`, optional
            The first one shown. A number is a position in `rows`.
        rows : DataFrame or 2-D array, optional
            Those to choose from. The default is the data, which a pickled explainer lacks.
        port : int
            0 takes any free one.
        browser : bool
            Whether to open the page.
        block : bool, optional
            Whether to wait for Ctrl-C or SIGTERM. The default is to wait, unless an event loop
            is running, as in a notebook.

        Returns
        -------
        Server
            It has the `address`, and `stop()`.
        """
        from evocf.app.server import serve

        setup = self._page_setup(target, constraints, objectives, method, seed)
        if rows is not None:
            setup = replace(setup, rows=self._table(rows))
        return serve(replace(setup, row=first_row(row, setup.rows)), port, browser, block)

    def problem(
        self,
        row: Row,
        target: Target,
        *,
        constraints: Constraints | None = None,
        objectives: Objectives | None = None,
    ) -> CounterfactualProblem:
        """The pymoo `Problem` that `explain` solves.

        Its `decode(X)` turns solutions into rows, and its `result(X)` into a `Result`.
        """
        return problem_of(self._settings(constraints, objectives), row, target)

    def evaluate(
        self,
        row: Row,
        target: Target,
        candidates: Table,
        *,
        constraints: Constraints | None = None,
        objectives: Objectives | None = None,
    ) -> pd.DataFrame:
        """Scores `candidates` for `row` as they are: another method's rows, or your own.

        Nothing is repaired and nothing follows, so with causes every changed cell counts. Only
        derived columns are computed again, and a fixed column that is left out is the row's.

        Returns
        -------
        DataFrame
            On the candidates' index: `prediction`; whether each is `valid`, which is to reach the
            target and keep the constraints; the objectives; `unusual`, as in a `Result`; and
            `breaks`, the texts of the relations that it breaks, which do not bear on `valid`.
        """
        return run(evaluate(self._settings(constraints, objectives), row, target, candidates))

    def robustness(
        self,
        result: Result | Advice | AdviceList,
        *,
        slip: float | None = None,
        samples: int = 200,
        seed: int = 0,
    ) -> "pd.Series[float]":
        """The share of each counterfactual's slips, or of each option's ranges, that holds.

        It asks this explainer's model, so a loaded answer can be tried on a new one. For the
        advice of many rows, the shares are indexed by row and option.

        Rules are not checked, since an answer keeps only their names. With causes, the actions
        slip and their effects follow; a slip that takes an effect past its limits fails.

        Parameters
        ----------
        slip : float, optional
            Every changed number slips uniformly by up to this many MADs, or to the neighbouring
            value where that is further, and stays within its limits. Categories never slip. The
            default is 0.1 for a result, and 0 for advice.
        samples : int
            How many points are tried for each counterfactual or option.
        """
        kinds = (Result, Advice, AdviceList)
        checks.instance("result", result, kinds, "a Result, an Advice or an AdviceList")
        samples = checks.whole("samples", samples, 1, 100_000)
        rng = np.random.default_rng(checks.whole("seed", seed, 0))
        slip = None if slip is None else checks.at_least("slip", slip, 0)
        if isinstance(result, AdviceList):
            try_one = partial(self.robustness, slip=slip, samples=samples, seed=seed)
            return shares_by_row(result, try_one)
        if isinstance(result, Advice):
            question = self._question_of(result._result)
            points = points_in_ranges(question, result, samples, rng)
            holds = run(valid_shares(question, points, slip or 0, 1, rng))
            shares = holds.reshape(-1, samples).mean(axis=1)
            return pd.Series(shares, result.options.index, name="robustness")
        question, slip = self._question_of(result), USUAL_SLIP if slip is None else slip
        shares = run(valid_shares(question, actions_of(question, result), slip, samples, rng))
        return pd.Series(shares, result.counterfactuals.index, name="robustness")

    def plot_surface(self, result: Result, x: Any, y: Any, *, ax: "Axes | None" = None) -> "Axes":
        """The model's output over the features `x` and `y`, with the row and its counterfactuals.

        The other features stay as they are in the row or, with causes, follow. The constraints do
        not limit the picture. The model gets one batch, of up to 100 values per number and 30
        levels of a category. Without an `ax`, pyplot makes one. It is returned, and neither shown
        nor written.
        """
        from evocf.result.display.surface import plot_surface

        return plot_surface(self._question_of(result), result, result._picks(), x, y, ax)

    def _settings(
        self,
        constraints: Constraints | None,
        objectives: Objectives | None = None,
        method: Method | None = None,
        seed: int = 0,
    ) -> Settings:
        return replace(
            self._prepared,
            constraints=Constraints() if constraints is None else constraints,
            objectives={} if objectives is None else objectives,
            given_method=method,
            seed=checks.whole("seed", seed, 0),
        )

    def _page_setup(
        self,
        target: Target,
        constraints: Constraints | None,
        objectives: Objectives | None = None,
        method: Method | None = None,
        seed: int = 0,
    ) -> PageSetup:
        settings = self._settings(constraints, objectives, method, seed)
        options = {
            "distance": settings.distance,
            "plausibility_sample": settings.plausibility_sample,
            "max_batch": settings.models[0].max_batch,
            "seed": settings.seed,
            "features": self.schema.features,
        }
        rows = pd.DataFrame() if self._data is None else self._data
        return PageSetup(
            settings=settings, target=target, rows=rows, advice_method=method, options=options
        )

    def _each_row(
        self,
        answer: Explain[T],
        fail: Fail[T],
        rows: Table,
        target: Target | Sequence[Target],
        settings: Settings,
        n_jobs: int | None,
        progress: bool,
    ) -> tuple[pd.DataFrame, Iterable[T]]:
        """The rows and their answers. A fault of the whole question raises at once."""
        table = self._table(rows)
        given = [target] * len(table) if isinstance(target, Target) else target
        targets = checks.sequence("target, if not a Target,", aligned(given, table.index))
        if len(targets) != len(table):
            raise ValueError(f"There are {len(targets)} targets for {len(table)} rows.")
        relations_under(settings.constraints, settings.records)  # found once, not by each worker
        settings.check_targets([target] if isinstance(target, Target) else targets)
        # Rows in one group would spend each other's time.
        size = GROUP_SIZE if settings.method.time_limit is None else 1
        answers = explain_rows(answer, fail, table, targets, group_size=size, n_jobs=n_jobs)
        return table, tqdm(answers, total=len(table), unit="row") if progress else answers

    def _table(self, rows: Table) -> pd.DataFrame:
        table = as_table("rows", rows, list(self.schema.dtypes))
        require_columns("rows", table.columns, self.schema)
        return table

    def _question_of(self, result: Result) -> Question:
        checks.instance("result", result, Result, "a Result")
        if result.status == "failed":
            raise ValueError(f"This result has no row to work on. {result.error}")
        if parents_of(result.graph) != self._prepared.parents:
            raise ValueError("This result was found under other causes than this explainer's.")
        # A slip ignores steps, unless only they free a number from its few values.
        features, steps = result.schema.features, result.constraints.steps
        steps = {name: steps[name] for name in steps if getattr(features[name], "values", None)}
        limits = replace(result.constraints, rules=(), steps=steps, exclude_records=False)
        limits = replace(limits, relations=any(result.followers))  # labels may be another's
        return self._settings(limits).question(result.row, result.target)
