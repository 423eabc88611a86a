"""Time a report on a finished audit's folder, and a resume, with and without its summary lines."""

import contextlib
import hashlib
import io
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common.running import options, print_table, timed

from evocf.cli.main import main as evocf
from evocf.cli.manifest import digest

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
        code = evocf(command.split())
    if code > 1:
        sys.exit(f"`evocf {command}` failed.")


def write_folder(count):
    """A finished folder of `count` rows, without summary lines."""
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
    with Path("audit/rows.sha256").open("w") as checksums:
        for row in range(count):
            content = Path(f"audit/rows/{row % DISTINCT:06}.json").read_bytes()
            Path(f"audit/rows/{row:06}.json").write_bytes(content)
            print(f"{hashlib.sha256(content).hexdigest()}  rows/{row:06}.json", file=checksums)
    for name in ("rows.summary", "grouping.json", "summary.csv"):
        Path("audit", name).unlink()


def main():
    """Without summary lines, every row's file is read. The first resume then writes them."""
    count = options(__doc__, rows=5000).rows
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_folder(count)
        _, slow_resume = timed(run, COMMANDS["resume"])
        shutil.copy("audit/report.html", "from-files.html")
        quick = {name: timed(run, command)[1] for name, command in COMMANDS.items()}
        is_same = Path("audit/report.html").read_bytes() == Path("from-files.html").read_bytes()
        Path("audit/rows.summary").unlink()
        _, slow_report = timed(run, COMMANDS["report"])
    slow = {"report": slow_report, "resume": slow_resume}
    table = pd.DataFrame({"from_row_files": slow, "from_summary_lines": quick})
    table["ratio"] = table["from_summary_lines"] / table["from_row_files"]
    print_table(table.rename_axis("command"), from_row_files=1, from_summary_lines=1, ratio=3)
    print(f"The reports are {'identical' if is_same else 'different'}.")
    sys.exit(not is_same)


if __name__ == "__main__":
    main()
