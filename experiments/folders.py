"""Time a report on a finished audit's folder, and a resume, against reading its rows' files."""

import contextlib
import io
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common.running import options, print_table, timed

import evocf
from evocf.cli.main import main as command_line
from evocf.cli.manifest import digest
from evocf.loading import folder_at

DISTINCT = 50  # rows that are really explained; the folder repeats them
MODEL = """def decide(rows):
    return rows["income"] - 2 * rows["debt"] + 20 * (rows["home"] == "own") >= 70
"""
COMMANDS = {
    "report": "report audit",
    "resume": "explain --model scoring:decide --data loans.csv --label true --immutable region "
    "--max-evaluations 200 --rows rows.csv --group region --out audit",
}


def run(command):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        code = command_line(command.split())
    if code > 1:
        sys.exit(f"`evocf {command}` failed.")


def write_folder(count):
    """A finished folder of `count` rows."""
    rng = np.random.default_rng(0)
    loans = pd.DataFrame(
        {
            "income": rng.integers(20, 90, DISTINCT),
            "debt": rng.integers(0, 30, DISTINCT),
            "home": rng.choice(["rent", "own"], DISTINCT),
            "region": rng.choice(["north", "south"], DISTINCT),
        }
    )
    Path("scoring.py").write_text(MODEL)
    loans.to_csv("loans.csv", index=False)
    loans.to_csv("rows.csv", index=False)
    run(COMMANDS["resume"])

    loans.iloc[np.arange(count) % DISTINCT].to_csv("rows.csv", index=False)
    manifest = json.loads(Path("audit/audit.json").read_text())
    manifest["question"]["rows"] = digest(Path("rows.csv"))
    Path("audit/audit.json").write_text(json.dumps(manifest))
    row_files = folder_at(Path("audit")).row_files
    entries = list(row_files.entries())
    for row in range(DISTINCT, count):
        shutil.copy(f"audit/rows/{row % DISTINCT:06}.json", f"audit/rows/{row:06}.json")
    row_files.restart([entries[row % DISTINCT]._replace(row=row) for row in range(count)])
    run(COMMANDS["resume"])  # it notes the new files' dates, and each row's group


def summary_of_files(count):
    results = [evocf.load(f"audit/rows/{row:06}.json") for row in range(count)]
    return evocf.Audit(pd.DataFrame(index=range(count)), results).summary()


def main():
    """Each file costs the same to read, so a tenth of them tell the cost per row."""
    count = options(__doc__, rows=5000).rows
    sample = max(1, count // 10)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_folder(count)
        from_files, seconds = timed(summary_of_files, sample)
        records = [{"task": "summarise the rows' files", "rows": sample, "seconds": seconds}]
        for name, command in COMMANDS.items():
            records.append({"task": name, "rows": count, "seconds": timed(run, command)[1]})
        is_same = evocf.load("audit")[:sample].summary().equals(from_files)
    table = pd.DataFrame(records).set_index("task")
    table["ms_per_row"] = 1000 * table["seconds"] / table["rows"]
    print_table(table.assign(ratio=table["ms_per_row"] / table["ms_per_row"].iloc[0]), ratio=3)
    print(f"The summaries are {'identical' if is_same else 'different'}.")
    sys.exit(not is_same)


if __name__ == "__main__":
    main()
