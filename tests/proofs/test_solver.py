import math
import os
import sys
import time
from pathlib import Path

import pytest

from evocf.proofs.program import solver
from evocf.proofs.program.solver import Program, minimise, require_solver
from tests.proofs.support import soon

# 3x + 5y ≥ 11 at the least 2x + 3y
PROGRAM = Program([9, 9], [([(0, 3), (1, 5)], 11)], [(0, 2), (1, 3)])


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    """Runs the given code in place of the solver's process."""

    def install(code):
        (path := tmp_path / "solver.py").write_text(code)
        monkeypatch.setattr(solver, "__file__", str(path))
        monkeypatch.setattr(solver, "_SMALL", 0)

    return install


@pytest.mark.parametrize("small", [0, 100], ids=["apart", "here"])
def test_the_optimum_comes_last_and_meets_the_bound(monkeypatch, small):
    monkeypatch.setattr(solver, "_SMALL", small)
    solutions, bound = minimise(PROGRAM, soon())
    assert (solutions[-1], bound) == ([2, 1], 7)


def test_a_program_without_solutions_has_an_infinite_bound():
    assert minimise(PROGRAM._replace(upper_bounds=[1, 1]), soon()) == ([], math.inf)


@pytest.mark.skipif(sys.platform == "win32", reason="signal 0 probes a process only on POSIX")
def test_a_solver_that_overruns_is_ended_and_its_findings_are_kept(stand_in):
    stand_in(
        "import os, time\n"
        f"for report in [os.getpid()], 5: print({solver._MARK!r}, report)\n"
        f"print({solver._MARK!r}, 99, end='', flush=True)\n"
        "time.sleep(600)\n"
    )
    ((pid,),), bound = minimise(PROGRAM, time.monotonic() + 1.5)
    assert bound == 5
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


@pytest.mark.parametrize("chatter", ["load zlib1.dll...\n", "1000\n", "no end of line"])
def test_what_else_the_solver_prints_is_ignored(stand_in, chatter):
    stand_in(f"print({chatter!r}, end='')\n{Path(solver.__file__).read_text('utf-8')}")
    solutions, bound = minimise(PROGRAM, soon())
    assert (solutions[-1], bound) == ([2, 1], 7)


def test_a_solver_that_fails_says_why(stand_in):
    stand_in("raise MemoryError")
    with pytest.raises(RuntimeError, match="MemoryError"):
        minimise(PROGRAM, soon())


def test_a_missing_solver_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ortools", None)
    with pytest.raises(ImportError, match=r"evocf\[exact\]"):
        require_solver()
