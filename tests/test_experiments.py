"""The experiments run, at their smallest. The peers' benchmark needs an environment of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

EXPERIMENTS = Path(__file__).parent.parent / "experiments"

pytestmark = pytest.mark.experiment


def run(command, folder):
    script, *arguments = command.split()
    done = subprocess.run(
        [sys.executable, EXPERIMENTS / script, *arguments],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_real_loan_is_explained_and_plotted(tmp_path):
    assert "the model would say 'approved'" in run("credit.py", tmp_path)
    assert (tmp_path / "credit.png").read_bytes().startswith(b"\x89PNG")


def test_the_cheapest_concrete_is_printed_with_a_warning_and_its_front_is_drawn(tmp_path):
    lines = run("concrete.py", tmp_path).splitlines()
    (cheapest,) = (line for line in lines if line.endswith("This has the lowest cost."))
    assert "unlike the data" in cheapest
    assert any("one more change saves" in line for line in lines)
    assert (tmp_path / "front.png").read_bytes().startswith(b"\x89PNG")


def figures(output, *labels):
    """`{column: figure}` of the first table row that starts with `labels`."""
    for table in output.split("\n\n"):
        header, *rows = (
            [cell.strip() for cell in line.strip("|").split("|")] for line in table.split("\n")
        )
        for row in rows:
            if tuple(row[: len(labels)]) == labels:
                cells = list(zip(header, row, strict=True))[len(labels) :]
                return {name: float(cell.split()[0].replace("–", "nan")) for name, cell in cells}
    raise AssertionError(f"There is no row {labels} in:\n{output}")


def test_a_batch_gives_the_same_results_in_fewer_model_calls(tmp_path):
    output = run("batches.py --rows 2", tmp_path)
    alone, shared = (figures(output, call) for call in ("`explain`", "`explain_many`"))
    assert "2 of 2 results are identical." in output
    assert alone["model calls"] / 2 <= shared["model calls"] < alone["model calls"]


def test_one_curve_comes_near_a_search_for_each_outcome(tmp_path):
    curve = figures(run("curves.py --rows 1 --cases remote-linear", tmp_path), "remote-linear")
    assert curve["reached"] == 1
    assert curve["nearest"] < 1.1


def test_a_surrogate_for_each_output_comes_near_the_optimum(tmp_path):
    output = run("outputs.py --rows 1 --cases linear", tmp_path)
    assert figures(output, "linear", "each output")["nearest"] < 1.05


def test_a_folder_gives_the_summary_that_its_files_give(tmp_path):
    assert "The summaries are identical." in run("folders.py --rows 60", tmp_path)


def test_growth_is_measured_on_answers_and_against_the_smallest_table(tmp_path):
    output = run("growth.py --rows 1 --largest 10000", tmp_path)
    small, large, wide = (figures(output, n) for n in ("1,000 × 20", "10,000 × 20", "100 × 200"))
    assert small["found"] == large["found"] == wide["found"] == small["row ratio"] == 1
    ratio = large["seconds per row"] / small["seconds per row"]
    assert large["row ratio"] == pytest.approx(ratio, rel=0.15)


def test_the_search_comes_near_the_solvers_optimum_and_never_beats_it(tmp_path):
    output = run("optimum.py --rows 1", tmp_path)
    for table in ("credit", "credit, constrained", "attrition"):
        assert 1 <= figures(output, table)["worst"] <= 1.05


def test_the_search_comes_near_the_proven_optimum_of_a_deep_tree(tmp_path):
    scores = figures(run("nearest.py --rows 1 --cases leaves-tree", tmp_path), "leaves-tree")
    assert scores["proven"] == 1 <= scores["nearest"] < 1.1


def test_every_constraint_handler_is_scored(tmp_path):
    output = run("penalty.py --rows 1 --seeds 1 --cases credit-boosting", tmp_path)
    scores = figures(output, "interval", "feasibility first")
    assert scores["found"] == 1
    assert 0.9 < scores["hypervolume"] <= 1 <= scores["nearest"] < 1.2


def test_advice_holds_throughout_its_ranges(tmp_path):
    output = run("advice.py --rows 1 --retrainings 1 --cases credit-linear", tmp_path)
    scores = figures(output, "`advise`, margin default")
    assert scores["found"] == scores["holds"] == scores["survives"] == 1
    assert 1 <= scores["distance"] < 1.5


def test_the_front_has_more_strategies_than_wachters_restarts(tmp_path):
    output = run("wachter.py --rows 1 --seeds 2 --cases credit-linear", tmp_path)
    front, one, five = (
        figures(output, "credit-linear", method)
        for method in ("Evolution", "Wachter, 1 restart", "Wachter, 5 restarts")
    )
    assert front["minimal"] > five["minimal"] > one["minimal"] == 1
    assert 1 <= front["nearest"] <= 1.05


def test_switching_off_the_populations_offspring_costs_hypervolume(tmp_path):
    output = run(
        "ablation.py --rows 3 --seeds 1 --cases concrete-regression --parts population", tmp_path
    )
    assert -20 < figures(output, "population")["hypervolume"] < 0


def test_a_shared_action_costs_more_than_each_rows_own_answer(tmp_path):
    output = run("plans.py --rows 8 --cases credit-linear", tmp_path)
    scores = figures(output, "credit-linear")
    assert scores["widest"] == 1
    assert scores["own answers"] < scores["its distance"] < 2 * scores["own answers"]


def test_intervals_cover_0_for_random_groups_and_not_for_a_costlier_one(tmp_path):
    output = run("intervals.py --rows 40 --shuffles 20 --cases credit-boosting", tmp_path)
    halves = next(line for line in output.splitlines() if "| 20 |" in line)
    scores = figures(output, halves.split("|")[1].strip(), "20")
    assert min(scores["recourse"], scores["distance"], scores["recourse shown"]) >= 0.8


def test_latency_is_measured_beside_the_quality_of_both_verbs(tmp_path):
    tables = run("latency.py --rows 1 --cases credit-linear", tmp_path).strip().split("\n\n")
    assert [table.split("|")[1].strip() for table in tables] == ["explain", "advise"]
    for table in tables:
        table = table.replace(",", "")
        default, small = (figures(table, name) for name in ("default", "`max_evaluations=300`"))
        assert default["found"] == small["found"] == default["distance"] == 1
        assert 0.9 < small["distance"] < 1.5
        ratio = small["median ms"] / default["median ms"]
        assert small["time ratio"] == pytest.approx(ratio, abs=0.02)
        assert "p95 ms" in figures(table, "`time_limit=0.2`")


def test_relations_leave_only_possible_picks(tmp_path):
    output = run("relations.py --rows 2 --cases work-linear --widest 20 --longest 1000", tmp_path)
    measured = figures(output, "work-linear")
    assert measured["possible picks"] == 1 > measured["possible picks if stated"]
    assert "| many rows | 1,000 × 10 |" in output
