"""A result's plots. matplotlib loads with the first one that is drawn."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evocf import checks
from evocf.result import frontier, ranking, tables
from evocf.result.data import Encoded, Names, ResultData, followers_of, too_unusual
from evocf.result.text import captions, remarks, scales, sentences, tradeoffs
from evocf.result.text.changes import old_and_new
from evocf.result.text.roles import pick_roles
from evocf.result.text.values import amount_text, feature_text, present_text
from evocf.spec.features import Derived, levels_of, range_of
from evocf.spec.schema import of_kind
from evocf.views.palette import PICKS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from evocf.views.plots.changes import Move, Panel
    from evocf.views.plots.front import Front, Staircase


class Plots:
    """`result.plot()` draws the front, and `result.plot.changes()` and the like draw the rest.

    Each draws on the `ax` or `figure` given, or else on a new figure of pyplot's, and returns
    it. None shows or writes anything. The picks are those that the result prints, up to six.
    With nothing to draw, the picture says why.
    """

    def __init__(self, result: ResultData, picks: ResultData) -> None:
        self._result, self._picks = result, picks

    def __call__(
        self,
        x: str | None = None,
        y: str | None = None,
        *,
        near_misses: bool = False,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """The frontier on two axes as a staircase, with its knee, the picks and the explained row.

        Parameters
        ----------
        x, y : {"distance", "n_changed", "implausibility", "gap", "prediction"} or your own
            The default `x` is distance. The default `y` is your first objective, else
            implausibility, n_changed without data, and gap if nothing was found. An open target
            has the prediction as `y`, and your first objective as `x`. A result of `frontier`
            keeps its own axes. Under `Target.all`, each of its keys is an axis too.
        near_misses : bool
            Whether to draw them even though counterfactuals were found.
        """
        from evocf.views.plots.front import draw_front

        return draw_front(self._front(near_misses), *frontier.axes_of(self._result, x, y), ax)

    def pairs(self, *, near_misses: bool = False, figure: "Figure | None" = None) -> "Figure":
        """The front in every pair of objectives."""
        from evocf.views.plots.front import draw_pairs

        return draw_pairs(self._front(near_misses), figure)

    def parallel(self, *, near_misses: bool = False, ax: "Axes | None" = None) -> "Axes":
        """One line per row across all objectives, each scaled to its own range."""
        from evocf.views.plots.front import draw_parallel

        return draw_parallel(self._front(near_misses), ax)

    def changes(self, *, ax: "Axes | None" = None) -> "Axes":
        """What each pick changes, from what to what; if there is none, the closest miss."""
        from evocf.views.plots.changes import draw_changes

        title = self._title(f"What to change to reach {sentences.brief_target(self._result)[0]}")
        return draw_changes(title, _panels(self._picks), ax)

    def importance(self, *, ax: "Axes | None" = None) -> "Axes":
        """`Result.importance` as bars: the top 20, without features that no strategy needs."""
        from evocf.views.plots.changes import draw_importance

        shares = tables.importance(self._result)
        target, _ = sentences.brief_target(self._result)
        title = self._title(f"What the strategies to reach {target} rely on")
        if unchecked := remarks.unchecked_strategies(self._result, Encoded(self._result)):
            title += f" (unknown for {unchecked})"
        names = [feature_text(self._result.schema, name) for name in shares.index]
        verb = ranking.reliance(self._result, Encoded(self._result)).verb
        return draw_importance(title, shares.set_axis(names), verb, ax)

    def progress(self, *, figure: "Figure | None" = None) -> "Figure":
        """Hypervolume, valid share and λ over the rows predicted.

        For `Wachter`, the valid share is that of the restarts, and λ is their largest.
        """
        from evocf.views.plots.progress import draw_progress

        result = self._result
        describe = sentences.headline if result.history.empty else captions.search_text
        return draw_progress(describe(result), result.history, figure)

    def _title(self, if_found: str) -> str:
        result = self._result
        return if_found if result.status == "found" else sentences.headline(result, brief=True)

    def _front(self, near_misses: bool) -> "Front":
        from evocf.views.plots.front import Band, Front

        result, usual = self._result, self._result.usual_implausibility
        objectives = frontier.plotted_objectives(result)
        shows_misses = near_misses or result.status != "found"
        return Front(
            title=sentences.headline(result, brief=True),
            target=sentences.brief_target(result)[1],
            points=frontier.coordinates(result),
            misses=frontier.coordinates(result, missed=True).iloc[: None if shows_misses else 0],
            unusual=pd.Series(too_unusual(result), result.objectives.index),
            row=frontier.row_values(result),
            picks=captions.pick_labels(self._picks),
            minimal=self._other_minimal_strategies(),
            roles=pick_roles(result, self._picks),
            unit=scales.unit_of_distance(result),
            band=Band(usual[0], usual[1], scales.usual_implausibility(result)) if usual else None,
            edges=partial(scales.target_edges, result),
            labels=captions.labels(result),
            objectives=objectives,
            minimised=[n for n in objectives if frontier.better_end(result, n) == frontier.LOWER],
            staircase=self._staircase,
        )

    def _other_minimal_strategies(self) -> list[int]:
        result = self._result
        if not ranking.counts_strategies(result):
            return []
        leaders = result.objectives.index[ranking.minimal_leaders(result, Encoded(result))]
        return leaders.difference(self._picks.objectives.index).tolist()

    def _staircase(self, x: str, y: str) -> "Staircase":
        from evocf.views.plots.front import Staircase

        result, index = self._result, self._result.objectives.index
        found = frontier.frontier_of(result, x, y)
        x_sign, y_sign = (frontier.better_end(result, name) or frontier.LOWER for name in (x, y))
        return Staircase(
            steps=index[found.steps].tolist(),
            knee=None if found.knee is None else index[found.knee],
            worse=(x_sign, y_sign),
            caption=tradeoffs.summary(result, found),
            fewer={
                captions.few_changes(most): index[steps].tolist()
                for most, steps in frontier.frontiers_of_few_changes(result, found).items()
            },
        )


def _panels(picks: ResultData) -> "list[Panel]":
    from evocf.views.plots.changes import Panel

    found = picks.status == "found"
    encoded = Encoded(picks, len(PICKS) if found else 1, missed=not found)
    lines = (picks.objectives if found else picks.near_miss_objectives).to_dict("index")
    needed = ranking.needed_by_row(picks, encoded) if found else [None]
    effects, panels = tables.consequences_by_row(picks, encoded), []
    for place, changes in enumerate(tables.changes_by_row(picks, encoded)):
        index = encoded.rows.index[place]
        name = f"Pick {place + 1}" if found else "Closest miss"
        heading = f"{name}:  {captions.effect_text(picks, lines[index])}"
        moves = [_move(encoded, place, c, needed[place]) for c in (*changes, *effects[place])]
        matching = followers_of(picks, index) if found else ()
        for line, change in enumerate(changes):
            moves[line] = moves[line]._replace(matches=change.feature in matching)
        panels.append(Panel(heading, moves, found))
    return panels


def _derived_move(encoded: Encoded, change: tables.Change) -> "Move":
    """What is no number has no range, so it goes from one end to the other."""
    from evocf.views.plots.changes import Move

    name, schema, places = change.feature, encoded.layout.schema, [0.0, 1.0]
    feature, is_number = of_kind(schema, Derived)[name], change.direction != "to"
    if is_number:
        shown = tables.cells(name, feature, encoded.rows)
        known = [feature.low, feature.high, change.old, *shown]
        values = np.array(
            [v for v in known if checks.is_number(v) and np.isfinite(float(v))], float
        )
        ends = np.array([change.old, change.new], float)
        places = ((ends - values.min()) / (np.ptp(values) or 1)).clip(0, 1).tolist()
    old, new = old_and_new(schema, change, quoted=False)
    return Move(
        feature=feature_text(schema, name),
        old=old,
        new=new,
        start=places[0],
        end=places[1],
        n_levels=0 if is_number else 2,
        needed=None,
        ordered=is_number,
        follows=True,
    )


def _move(encoded: Encoded, place: int, change: tables.Change, needed: Names | None) -> "Move":
    from evocf.views.plots.changes import Move

    if change.feature not in encoded.names:
        return _derived_move(encoded, change)
    j, feature = encoded.names.index(change.feature), encoded.layout.features[change.feature]
    own, n_levels = encoded.origin[j], len(levels_of(feature))
    own = np.nan if n_levels and own < 0 else own  # a level that the data lacks has no place
    values = [*range_of(feature), own, *encoded.X[:, j]]
    low, width = np.nanmin(values), (np.nanmax(values) - np.nanmin(values)) or 1
    schema = encoded.layout.schema
    return Move(
        feature=feature_text(schema, change.feature),
        old=present_text(schema, change.feature, change.old, change.new),
        new=amount_text(schema, change.feature, change.new),
        start=(own - low) / width,
        end=(encoded.X[place, j] - low) / width,
        n_levels=n_levels,
        needed=None if needed is None else change.feature in needed,
        ordered=change.direction != "to",
        follows=bool(encoded.followed[place, j]),
    )
