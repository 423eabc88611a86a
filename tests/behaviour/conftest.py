import sys
import time
from types import SimpleNamespace

import pytest


@pytest.fixture
def clock(monkeypatch):
    """The time as evocf sees it, which only a test's own functions move."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    began = time.time()  # pymoo notes the real time at its start
    clock.time = lambda: began + clock.now
    for name, module in list(sys.modules.items()):
        if name.startswith("evocf.") and getattr(module, "time", None) is time:
            monkeypatch.setattr(module, "time", clock)
    return clock
