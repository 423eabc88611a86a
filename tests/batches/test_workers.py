"""Workers live as long as their caller, however they are started."""

import multiprocessing
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

CALLER = """
import os
from joblib.externals.loky.backend.context import set_start_method
from evocf.batches import running

set_start_method("forkserver")
print(*running.run_all([os.getpid] * 2, n_jobs=2), flush=True)
input()
"""


def is_alive(worker):
    with suppress(psutil.NoSuchProcess):
        return worker.status() != psutil.STATUS_ZOMBIE


@pytest.mark.skipif(
    "forkserver" not in multiprocessing.get_all_start_methods(), reason="needs a fork server"
)
def test_the_workers_of_a_fork_server_work_and_end_with_their_caller():
    command, pipe = [sys.executable, "-c", CALLER], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as caller:
        workers = [psutil.Process(int(pid)) for pid in caller.stdout.readline().split()]
        caller.kill()
    try:
        assert len(workers) == 2
        deadline = time.monotonic() + 20
        while any(map(is_alive, workers)):
            assert time.monotonic() < deadline
            time.sleep(0.02)
    finally:
        for worker in filter(is_alive, workers):
            worker.kill()
