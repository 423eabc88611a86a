"""What an explainer's threads share. A race may well not happen, so these force the fault."""

import io
import pickle

import numpy as np
import pytest

import evocf
from evocf.data.records import Records
from evocf.spec.schema import Layout
from tests.behaviour.test_threads import CASES, DATA, approves


@pytest.mark.parametrize("case", CASES)
def test_no_verb_writes_to_what_the_threads_share(case):
    build, verbs = CASES[case]
    explainer = read_only(build())
    assert not explainer._prepared.layout.mad.flags.writeable
    for verb in verbs:
        assert verb(explainer)


def read_only(explainer):
    class Freezer(pickle.Pickler):
        def reducer_override(self, part):
            if isinstance(part, np.ndarray):
                part.flags.writeable = False
            return NotImplemented

    settings = explainer._prepared
    fill_caches(settings.layout)
    fill_caches(settings.records)
    shared = [
        settings.layout.mad,
        settings.layout.span,
        settings.layout.numeric,
        settings.equations,
    ]
    Freezer(io.BytesIO()).dump([*shared, settings.records])
    return explainer


def fill_caches(part):
    for name in dir(type(part)):
        getattr(part, name, None)


@pytest.mark.parametrize("kind", [Layout, Records])
def test_a_cache_may_be_filled_while_the_explainer_is_pickled_for_workers(kind):
    explainer = evocf.Explainer(approves, DATA)
    settings = explainer._prepared
    part = settings.layout if kind is Layout else settings.records
    first = next(iter(vars(part).values()))

    class Interrupted(pickle.Pickler):
        def reducer_override(self, other):
            if other is first:
                fill_caches(part)  # as another thread's first question would
            return NotImplemented

    Interrupted(file := io.BytesIO()).dump(part)
    assert isinstance(pickle.loads(file.getvalue()), kind)
