"""The answer to one question."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from evocf.arrays import Ints
from evocf.files.documents import Json, PathOrFile
from evocf.files.writers import save_as
from evocf.result import storage, tables
from evocf.result.data import Encoded, ResultData, breaks, is_a_selection, unusual
from evocf.result.display.plots import Plots
from evocf.result.frontier import axes_of, positions_by_rising_x
from evocf.result.ranking import Ranking, best_positions, needed_by_strategy, pick_positions
from evocf.result.selection import selected_positions
from evocf.result.storage import result_dict
from evocf.result.text import remarks, sentences, tradeoffs
from evocf.result.text.notes import note_lines
from evocf.result.text.remarks import on_the_proof

SUFFIXES = (".html", ".json", ".csv")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Result(ResultData):
    """Counterfactuals for one row. It is plain data, and holds no model and no code.

    Attributes
    ----------
    status : {"found", "already_met", "not_found", "failed"}
        "found" exactly when `counterfactuals` has a row. Only `explain_many` gives "failed".
    error : str or None
        Why the status is "failed".
    notes : tuple of str
        Sentences on what is doubtful in the question: a model that disagrees with itself, under
        which nothing is proven; a level that is unknown; a number outside its range.
    counterfactuals : DataFrame
        Valid, distinct rows in the data's columns and dtypes, nearest first: the Pareto front,
        and the nearest row of up to 25 minimal sets of changed features.
    objectives : DataFrame
        `prediction`, `gap`, `distance`, `n_changed`, `implausibility` (NaN without data), your
        own objectives and `on_front`, with the same index. For an open target, `gap` is how far
        the prediction lies from the best one here.
    near_misses, near_miss_objectives : DataFrame
        Up to 10 rows that keep the constraints and miss the target, closest first.
    matches_record : Series
        Which counterfactuals equal a row of the data, and so may reveal someone's record.
    needed : dict
        For each strategy's best row, by index: the changed features that reach the target alone.
        Empty for an open target, which any one helpful change reaches.
    blockers, untested : tuple of str
        On "not_found", each constraint whose lifting alone gave an answer, and each for which
        too few evaluations or too little time were left to tell. These strings also have the
        constraint's `kind` and `feature`, and `lifted(constraints)` gives the rest without it.
    blockers_sought : bool
        False where `explain_many` was told to seek none. Every constraint is then `untested`.
    lower_bound : float
        No valid row in the search space is nearer: NaN if unknown, infinite if none exists.
        `Exact` and enumeration give it. See also `proven`.
    provable : bool
        On "not_found" without a bound, whether `Exact` reads the model.
    row : DataFrame
        The explained row, as the model got it.
    prediction
        The model's output for `row`, or the wanted class's probability where there is one. Under
        `Target.all`, every prediction is a dict with the target's keys.
    has_probability : bool
        Whether predictions are a class's probability.
    target, constraints, schema, distance, method, seed
        The question. Rules and derived features are recorded by name.
    plausibility_sample : int or None
        How many data rows plausibility was measured on, if not all.
    evaluations : int
        How many distinct rows were predicted.
    stop_reason : str
        "max_evaluations", "generations", "time_limit", "converged", "no_new_candidates",
        "enumerated", "max_raises", "max_rounds", "misread", "already_met", "failed", or
        "external" for your own pymoo run.
    history : DataFrame
        Per generation: `evaluations`, `penalty` (λ), `valid_share`, `front_size` and
        `hypervolume` (over its largest). For `Wachter`, per `restart` and value of λ.
    ranked : bool
        Whether the rows are picks of `best`, in their order.
    selected : bool
        Whether `select` left rows out.
    frontier_axes : tuple of str
        For a result of `frontier`, its `x` and `y`.
    picked_from : tuple
        For picks, a frontier or a selection: each strategy of the whole result, with its needed
        features, or None where those are unknown.
    recomputed : tuple
        Each derived column whose formula replaced another value in the row, with that value.
    effects, near_miss_effects : tuple
        With causes, by a row's index: the features that followed from its actions.
    n_relations : int
        How many of the data's relations were asked for.
    followers, broken : tuple
        By a row's index: the features that change to match others, and its entry of `breaks`.
        Each is empty if it is so for every row.
    reached : tuple
        For a label with several classes, by a row's index: a tuple for each part of the target,
        of the classes that the models give that row.
    graph, stuck : tuple
        With causes: the lines of `equations`, and the effects that could not follow in this row
        for lack of a value.
    row_objectives : dict or None
        The explained row's own value of each objective that it has one for. None in older files.
    unusual_shares : tuple of float
        The values of `unusual`, by a row's index.
    usual_implausibility : tuple of float
        Nine in ten records lie between these two distances from their nearest neighbour. Empty
        without data, and in older files.
    row_unusual : float
        As `unusual`, for the explained row.
    accepted : bool or None
        Whether the row reaches the target as it is, constraints aside. None in older files.
    probability_parts : tuple
        Under `Target.all`, the keys whose prediction is a class's probability.
    """

    def best(self, k: int = 3, by: Ranking = None) -> "Result":
        """The best `k` rows or fewer, best first, as a result of their own.

        Parameters
        ----------
        by : str or dict, optional
            An objective, or `{objective: weight}` with each objective scaled to 0–1 over the
            counterfactuals. The default ranks strategies by effort (see `strategies`) and picks
            different ones. Rows with no needless change come first, and rows that were not
            checked for one last; then it prefers rows that share no feature with an earlier
            pick. It never picks one that only adds to an earlier pick. For an open target, it
            picks the frontier's knee, its best outcome, its small step and then its other steps.
        """
        return self._select(best_positions(self, k, by), ranked=True)

    def frontier(self, x: str | None = None, y: str | None = None) -> "Result":
        """The rows that no other beats on these two objectives, by rising `x`, as a result.

        It prints what each step buys, and its picks are its two ends and its knee. Rows that tie
        on both objectives are all kept.

        Parameters
        ----------
        x, y : {"distance", "n_changed", "implausibility", "gap", "prediction"} or your own
            By default, the axes of `plot()`. The prediction can be one if the target says which
            way is better: a class's probability, an interval with an open end, or an open target.
            Under `Target.all`, each of its keys can be one in the same way.
        """
        axes = axes_of(self, x, y)
        return self._select(positions_by_rising_x(self, *axes), frontier_axes=axes)

    def select(self, rows: Any) -> "Result":
        """Some of the counterfactuals, as a result of their own. They keep their index and order.

        Its picks, frontier, plots and report are of these rows alone. It is `proven` only if a
        nearest row is among them.

        Parameters
        ----------
        rows : mask or index labels
            One bool per counterfactual, such as `result.unusual < 0.9`, or their labels. A mask
            with an index is matched by it. Keeping no row raises `ValueError`.
        """
        positions = selected_positions(self.counterfactuals.index, rows)
        if len(positions) == len(self.counterfactuals):
            return self
        return replace(self._select(positions, frontier_axes=self.frontier_axes), selected=True)

    def _select(
        self, positions: Ints, *, ranked: bool = False, frontier_axes: tuple[str, ...] = ()
    ) -> "Result":
        index = self.counterfactuals.index[positions]
        whole = self.picked_from
        if not is_a_selection(self):
            whole = tuple(needed_by_strategy(self, Encoded(self)).items())
        return replace(
            self,
            ranked=ranked,
            frontier_axes=frontier_axes,
            picked_from=whole,
            counterfactuals=self.counterfactuals.loc[index],
            objectives=self.objectives.loc[index],
            matches_record=self.matches_record.loc[index],
            needed={row: self.needed[row] for row in index if row in self.needed},
        )

    @property
    def changes(self) -> pd.DataFrame:
        """One line per changed feature: `counterfactual`, `feature`, `old`, `new` and `needed`.

        `needed` is missing where it is unknown: only each strategy's best row is checked.
        With causes or derived features, `role` is "action" or "effect". Actions come first; only
        they can be needed.
        Where the data has relations, the `role` of a change that is there to keep one is "match".
        """
        return tables.changes(self)

    @property
    def equations(self) -> pd.DataFrame:
        """With causes, one line per effect: its `parents`, its kind of `equation`, and its `fit`.

        `fit` is the share of a number's variance that the equation explains, cross-validated if it
        was fitted, or of a category's values that it gets right, in so many `rows` of the data.
        """
        return tables.equations(self)

    @property
    def strategies(self) -> pd.DataFrame:
        """One line per set of changed features, least effort first.

        `variants` counts the set's rows, and `directions` holds for them all: "up", "down", "up or
        down", "to own" or "to one of 3 values". `best` is the index of the nearest, which `needed`
        and the objectives describe. A set is `minimal` if no other strategy that was found is a
        part of it, whether picked or not. `effort` is distance + n_changed + implausibility × the
        number of features.

        Where the frontier is that of the prediction, as for an open target, `furthest` is the
        index of the set's row with the best one, and `furthest_prediction` is that prediction.
        Either gets the prefix `evocf_` if an objective has its name.
        """
        return tables.strategies(self)

    @property
    def importance(self) -> "pd.Series[float]":
        """For each feature, the share of strategies whose nearest counterfactual needs it.

        Strategies with the same needed features count once, and those whose needed features are
        unknown do not count. If none is known, every share is NaN. For an open target, it is the
        share of the strategies along the frontier that change the feature.
        """
        return tables.importance(self)

    @property
    def unusual(self) -> "pd.Series[float]":
        """For each counterfactual, the share of records that have a nearer neighbour than it has.

        That is, of the distinct records, those nearer to another record than it is to any: 0 for
        a record, and 1 for a row more remote than all of them. It is also 1 for a row that takes
        several numbers to extremes that no record combines, or whose amount under an open target
        is predicted to outdo the records'. Views warn above 0.99, unless the explained row is as
        unusual. NaN without data, with one record, and in older files.
        """
        return unusual(self)

    @property
    def breaks(self) -> "pd.Series[Any]":
        """For each counterfactual, the texts of the data's relations that it breaks.

        They are empty unless no valid row was found that keeps them, or the row is `Wachter`'s or
        the nearest that `Exact` proves. A relation that the explained row breaks does not count.
        """
        return pd.Series(breaks(self), self.counterfactuals.index, name="breaks", dtype=object)

    @property
    def sentences(self) -> "pd.Series[str]":
        """Each counterfactual as a what-if sentence."""
        return sentences.what_ifs(self)

    @property
    def plot(self) -> Plots:
        """`plot()` draws the front; `plot.pairs`, `.parallel`, `.changes`, `.importance` and
        `.progress` draw the other views. Each returns its matplotlib `Axes` or `Figure`.
        """
        return Plots(self, self._picks())

    def to_dict(self) -> Json:
        """The status, the notes and the picks, as values that strict JSON takes.

        It is for a service to send, and lacks the schema and the other rows. `save` keeps all.
        """
        return result_dict(self, self._picks())

    def save(self, path: PathOrFile) -> None:
        """Write the file whole or not at all. The suffix picks the format.

        `.html` is an interactive report that works offline, `.json` is what `evocf.load` reads,
        and `.csv` holds the counterfactuals and their objectives for a spreadsheet. An open text
        file takes the JSON.
        """
        contents = {
            ".html": self._report,
            ".json": lambda: storage.FORMAT.document(storage.dump_result(self)),
            ".csv": lambda: storage.spreadsheet(self),
        }
        save_as(path, contents)

    def _report(self) -> str:
        from evocf.result.display.html import report

        return report(self, self._picks())

    def _picks(self) -> "Result":
        """The rows to show first: those that `best` chose, or else those of `pick_positions`."""
        return self if self.ranked else self._select(pick_positions(self), ranked=True)

    def __repr__(self) -> str:
        lines = tradeoffs.steps(self) or sentences.numbered_picks(self, self._picks())
        lines += tradeoffs.on_the_trade_off(self)
        lines += [*remarks.why_not(self), *on_the_proof(self), *remarks.on_the_answer(self)]
        return "\n".join([*note_lines(self.notes), sentences.headline(self), *lines])

    def _repr_html_(self) -> str:
        from evocf.result.display.html import notebook_table

        return notebook_table(self, self._picks())
