"""A conclusion covers all that it speaks of: each claim is held against the table of all rows."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

import evocf
from evocf.audits import contrasts
from evocf.audits.contrasts import GroupRows, Measure
from evocf.views.labels import number_text, percent
from tests.audits.reading import Reading, assert_lists, paragraphs
from tests.audits.support import KINDS, audit_of
from tests.plans.support import APPROVAL, EXPLAINER, people, usual_plans

FEWEST = 5
COUNTS = [1, 2, 3, 8, 21, 22, 35, 60]  # of groups
NEED, RECOURSE, MEDIAN = Measure("need"), Measure("recourse"), Measure("distance")
TOPICS = {"need": "the need for a change", "recourse": "recourse"}


@pytest.fixture
def page(tmp_path, monkeypatch):
    for module in ("audits.report", "plans.page"):  # drawing takes most of the time
        monkeypatch.setattr(f"evocf.{module}.picture_bytes", lambda *_, **__: b"")

    def text(answer, **options):
        answer.save(tmp_path / "page.html", **options)
        return (tmp_path / "page.html").read_text("utf-8")

    return text


def rows_text(count):
    return f"{count} row{'s' * (count != 1)}"


def random_teams(rng, count):
    """Most are large and alike, so that there is an all-clear to give. The odd ones are smaller."""
    usual = [[1], [1, 1, 2, "met"], [1, 2, 4, "young", "met"], [2, "young", "young"]]
    usual, kinds = usual[rng.integers(len(usual))], list(KINDS)
    teams, odd = {}, rng.choice([0.05, 0.4])
    for name in rng.permutation(count):
        own = usual * int(rng.integers(80, 90))
        if rng.random() < odd or len(teams) == count - 1:
            few = rng.choice(len(kinds), rng.integers(1, 4))
            own = [kinds[n] for n in rng.choice(few, rng.choice([2, 4, 7, 30, 60]))]
        teams[f"t{name:02}"] = own
    return teams


def group_rows(table):
    known = table[table["status"] != "failed"]
    distances = known.loc[known["status"] != "already_met", "nearest"].fillna(np.inf)
    return GroupRows(len(known), np.sort(distances))


def full_table(groups, measures, asked):
    """Every group that is large enough against the reference, in every measure."""
    lines = []
    for measure in measures:
        large = [name for name, rows in groups.items() if rows.count(measure) >= FEWEST]
        base = asked if asked in large else max(groups, key=lambda n: groups[n].count(measure))
        lines += [
            contrasts.contrast(measure, (name, base), groups[name], groups[base], 0)
            for name in large
            if name != base
        ]
    return lines


def topic(line):
    return TOPICS.get(line.measure.kind, "cost")


def claim(line):
    side, write = "more" if line.difference.value > 0 else "less", percent
    if line.measure == NEED:
        words = f"needed a change {side} often"
    elif line.measure == MEDIAN:
        words, write = f"faced a {side} costly change", number_text
    else:
        within = f" within a budget of {line.measure.budget:g}" if line.measure.budget else ""
        words = f"had recourse{within} {side} often"
    return f"{words} ({write(line.own.value)} against {write(line.reference.value)})"


def check_all_rows(reading, table):
    count = table["status"].value_counts().reindex(["found", "not_found", "failed"], fill_value=0)
    found, missed, failed = count
    if needing := found + missed:
        who = f"{needing} of the " * bool(needing < len(table)) + rows_text(len(table))
        reading.says(f"{who} needed a change to reach approval.")
        reading.says(
            f"Recourse, an allowed change that gets there, was found for {found} of them "
            f"({percent(found / needing)})."
        )
    reading.says("No row is known to need a change to reach approval.", not needing)
    reading.says(f"For {missed}, it is proven that there is none.", missed)
    median = table.loc[table["status"] == "found", "nearest"].median()
    reading.says(f"Where recourse was found, its median cost is {median:g}.", found >= FEWEST)
    reading.says("It costs 1 to change weekly pay by €100.", found >= FEWEST)
    reading.says(f"{rows_text(failed)} could not be explained; no figure counts such rows.", failed)


def check_references(reading, lines):
    bases = list(dict.fromkeys(line.reference_name for line in lines))
    if len(bases) == 1:
        reading.says(f"Groups are compared with “{bases[0]}”, the reference.")
    elif bases:
        reading.says(
            f"The reference is “{bases[0]}” for the need for a change, and “{bases[1]}” for "
            "recourse and cost."
        )


def check_differences(reading, lines):
    clear, told = [line for line in lines if line.is_clear], defaultdict(set)
    for base, name, text in reading.take_all(r"[Cc]ompared with “(.*?)”, “(.*?)” (.*)\."):
        true = {claim(x): topic(x) for x in clear if (x.name, x.reference_name) == (name, base)}
        told[name] |= {true[each] for each in re.split(r"(?<=\))(?:, | and )", text)}
    for name, topics in told.items():
        assert topics == {topic(line) for line in clear if line.name == name}
    reading.lists(r"There is a difference for {} too\.", {line.name for line in clear} - {*told})
    for measure, harm in ((NEED, 1), (RECOURSE, -1)):  # the worst off is told with its figures
        own = [line for line in clear if line.measure == measure]
        sure = {line.name: min(harm * end for end in line.difference) for line in own}
        if (worst := max(sure.values(), default=0)) > 0:
            assert worst in map(sure.get, told)


def check_the_rest(reading, lines, before=None):
    """Each group without a difference is left open, or close. Gives what is left open."""
    settled = {(line.name, topic(line)) for line in lines if line.is_clear}
    untold = [x for x in lines if x.verdict == "untold" and (x.name, topic(x)) not in settled]
    gaps = [max(map(abs, line.difference)) for line in untold if line.measure != MEDIAN]
    gap = f"a gap of up to {100 * max(gaps):.0f} percentage points" if gaps else "a real gap"
    left_open = defaultdict(set)
    for line in untold:
        left_open[topic(line)].add(line.name)
    if reading.take_all(f"Here too, the rows are too few to rule out {gap} in the other measures."):
        assert left_open == before
    else:
        reading.says(f"That is no all-clear: {gap} is not ruled out.", untold)
        for text in reading.take(r"[Tt]here are too few rows to tell whether (.*)\.", untold):
            parts = [part.split(" differs for ") for part in text.split(", or whether ")]
            said = {one: names for some, names in parts for one in re.split(", | or ", some)}
            assert said.keys() == left_open.keys()
            for each, names in said.items():
                assert_lists(names, left_open[each])
    close = {line.name for line in lines} - {x.name for x in lines if x.verdict != "close"}
    has_costs = any(line.measure == MEDIAN and line.name in close for line in lines)
    reading.lists(
        "[Ff]or {}, each share compared lies within 5 points of the reference's"
        + ", and each median cost within 10%" * has_costs
        + ", with 95% confidence.",
        close,
    )
    return left_open


def check_left_out(reading, table, groups):
    failed = (table["status"] == "failed").groupby(table["team"]).agg(["sum", "size", "mean"])
    failed = failed[failed["sum"] > 0]
    pattern = "Nothing is known of the rows that could not be explained, in {}."
    for names in reading.lists(pattern, list(failed.index)):
        large = failed[failed["size"] >= FEWEST]
        figures = re.findall(r"“([^”]*)” \((\d+) of (\d+)\)", names)
        for name, *counts in figures:
            assert large.loc[name, ["sum", "size"]].tolist() == list(map(int, counts))
        assert large.empty or large.loc[figures[0][0], "mean"] == large["mean"].max()
    small = [name for name, rows in groups.items() if len(rows.distances) < FEWEST]
    if len(groups) - len(small) < 2:
        reading.says(
            "No groups could be compared in recourse or cost: that takes two with at least 5 rows "
            "known to need a change."
        )
    else:
        few = "Too few rows are known to need a change"
        reading.lists(few + " to say anything of recourse for {}.", small)


def check_strata(text, table, lines, budgets, left_open):
    reading = Reading(text.removeprefix("Among rows alike in band, "))
    rows = {key: group_rows(own) for key, own in table.groupby(["team", "band"])}
    wanted = [(x.measure, x.name, x.reference_name) for x in lines if x.measure in (NEED, RECOURSE)]
    wanted += [(Measure("cheap", b), *x[1:]) for x in wanted if x[0] == RECOURSE for b in budgets]
    pooled, apart, further = [], set(), set()
    for measure, *names in wanted:
        sides = ([rows.get((name, band)) for name in names] for band in (0, 1))
        both = [each for each in sides if all(side and side.count(measure) for side in each)]
        singles = [contrasts.contrast(measure, tuple(names), *each, 0) for each in both]
        if not singles or not is_large(whole := contrasts.pooled(singles)):
            apart.add(names[0])
            continue
        pooled.append(whole)
        if not whole.is_clear and any(each.is_clear and is_large(each) for each in singles):
            further.add(names[0])
    reading.says("too few are of both groups to compare them.", not pooled)
    if pooled:
        check_differences(reading, pooled)
        check_the_rest(reading, pooled, left_open)
        reading.lists("For some values of band, there is a further gap for {}.", further)
        reading.says("It may be chance.", further)
        reading.lists("Too few rows are alike to make every comparison for {}.", apart)
    reading.assert_done()


def is_large(line):
    return min(line.rows, line.reference_rows) >= FEWEST


@pytest.mark.parametrize("seed", range(16))
def test_an_audits_conclusion_is_true_of_every_group(page, seed):
    rng = np.random.default_rng(seed)
    teams = random_teams(rng, COUNTS[seed % len(COUNTS)])
    audit = audit_of(teams)
    table = audit.summary().assign(team=[f"team: {t}" for t, own in teams.items() for _ in own])
    table["band"] = rng.integers(2, size=len(table))
    groups = {name: group_rows(own) for name, own in table.groupby("team")}
    asked = str(rng.choice(list(teams))) if seed % 5 == 0 else None
    strata = table["band"] if seed % 3 == 0 else None
    text = page(audit, by="team", reference=asked, strata=strata)

    costs = table.loc[table["status"] == "found", "nearest"]
    quartiles = np.quantile(costs, [0.25, 0.5, 0.75], method="inverted_cdf") if len(costs) else []
    quartiles = list(quartiles) * (len(costs) >= FEWEST)
    is_mixed = any(len(g.distances) < g.known for g in groups.values() if g.known >= FEWEST)
    in_cost = [MEDIAN] if "Median cost" in text else [Measure("cheap", q) for q in {*quartiles}]
    asked = f"team: {asked}" if asked else max(groups, key=lambda n: len(groups[n].distances))
    lines = full_table(groups, [*[NEED] * is_mixed, RECOURSE, *in_cost], asked)

    first, second, *within = paragraphs(text)
    reading = Reading(f"{first} {second}")
    check_all_rows(reading, table)
    check_references(reading, lines)
    check_differences(reading, lines)
    left_open = check_the_rest(reading, lines)
    check_left_out(reading, table, groups)
    reading.assert_done()
    assert len(within) == (strata is not None)
    for each in within:
        check_strata(each, table, lines, quartiles[1:2], left_open)


@pytest.fixture(scope="module")
def fronts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("evocf.plans.search.planning._GENERATIONS", 2)  # any front will do
        limits = evocf.Constraints(within={"income": 3})  # so that some rows stay uncovered
        tables = [people(600, 1), people(300, 2), people(5, 3)]
        found = [EXPLAINER.explain_group(rows, APPROVAL, constraints=limits) for rows in tables]
    return [*found, usual_plans()]


def check_plan(plans, shown, number, share, words):
    """`words` are those of the cheapest plan for `share`, which is the table's plan `number`."""
    line = plans.objectives.query("coverage >= @share").sort_values("distance").iloc[0]
    covered = plans.best(share).summary()["covered"].item()
    assert words == f"{covered} rows there ({percent(line['coverage'])}), {terms(line)}"
    assert shown[int(number) - 1] == (str(covered), number_text(line["distance"]))


def terms(line):
    actions = f"{line['n_actions']:.0f} action{'s' * bool(line['n_actions'] > 1)}"
    return f"with {actions} at a mean cost of {number_text(line['distance'])}"


@pytest.mark.parametrize("seed", range(16))
def test_the_conclusion_on_plans_is_true_of_the_whole_front(page, fronts, seed):
    rng = np.random.default_rng(seed)
    plans = fronts[seed % len(fronts)]
    plans = plans[: rng.integers(1, len(plans) + 1)] if seed % 3 == 0 else plans
    front, best = plans.objectives, plans.best()
    status, most = best.assignment["status"], front["coverage"].max()
    by = pd.Series(rng.integers(rng.choice(COUNTS), size=len(status)), status.index, name="team")
    share = round(rng.uniform(0, most) - 0.005, 2) if seed % 5 < 2 and most > 0.1 else None
    text = page(plans, by=by, coverage=share)
    shown = re.findall(r'<small>(\d+) rows</small></td>\s*<td class="number">([\d.]+)<', text)

    (reading,) = map(Reading, paragraphs(text))
    in_need, covered = (status != "already_met").sum(), (status == "covered").sum()
    of = f" of {len(status)}" * bool(in_need < len(status))
    reading.take(f"{in_need}{of} rows? needs? a change to reach approval.")
    reading.says("Every plan found covers fewer than 5 rows.", covered < FEWEST)
    reading.says("None is shown, since it could tell of a person.", covered < FEWEST)
    if covered >= FEWEST:
        least = r"plan (\d) costs least: it would get (.*)\."
        number, words = reading.take(f"Of the plans found that cover most, {least}")
        check_plan(plans, shown, number, most, words)
        widest = front.query("coverage == @most").sort_values("n_actions")
        pattern = rf"Plan (\d) covers as many, {terms(widest.iloc[0])}\."
        for number in reading.take(pattern, len(widest) > 1):
            assert shown[int(number) - 1] == (str(covered), number_text(widest["distance"].iloc[0]))
        if share is not None and FEWEST <= plans.best(share).summary()["covered"].item() < covered:
            number, words = reading.take(f"Of those that cover at least {100 * share:g}%, {least}")
            check_plan(plans, shown, number, share, words)
        groups = best.summary(by).query("rows >= @FEWEST")
        lowest = "Of the groups with at least 5 rows in need, its coverage is lowest in “team: "
        if parts := reading.take(rf"{lowest}(\d+)” \((.*)\)\.", groups["coverage"].nunique() > 1):
            own = groups.loc[int(parts[0])]
            assert own["coverage"] == groups["coverage"].min()
            assert parts[1] == f"{percent(own['coverage'])} of {own['rows']:.0f}"
            assert f'<th scope="row">{parts[0]}</th><td' in text
    reading.assert_done()
    assert all(int(rows) >= FEWEST for rows, _ in shown)
