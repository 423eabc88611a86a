import json
import pickle

import pandas as pd
import pytest

import evocf
from evocf.files import documents
from tests.audits.support import APPROVAL, FEATURES, approves, audit_of
from tests.releases import SECOND


@pytest.fixture(scope="module")
def audit():
    return audit_of({"=a": [4, "young"], None: ["met", "failed"]})


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([7, 7, 8, 9], name="case"),
        pd.MultiIndex.from_product([["x", "y"], [1, 2]], names=["branch", None]),
    ],
)
def test_a_saved_audit_loads_whole(audit, index, tmp_path):
    audit = evocf.Audit(audit._rows.set_axis(index), audit)
    audit.save(tmp_path / "audit.json")
    loaded = evocf.load(tmp_path / "audit.json")
    pd.testing.assert_frame_equal(loaded.summary(), audit.summary())
    pd.testing.assert_frame_equal(loaded.compare("team"), audit.compare("team"))
    assert list(map(str, loaded)) == list(map(str, audit))
    assert loaded[1].blockers[0].feature == "age"
    assert (tmp_path / "audit.json").read_text().count("weekly pay") == 1


def test_each_row_keeps_a_target_of_its_own(audit, tmp_path):
    targets = [APPROVAL, evocf.Target.label(False)]
    explainer = evocf.Explainer(approves, features=FEATURES)
    explainer.explain_many(audit._rows[:2], targets).save(tmp_path / "audit.json")
    assert [result.target for result in evocf.load(tmp_path / "audit.json")] == targets


def test_an_audit_of_no_rows_loads_but_has_no_report(audit, tmp_path):
    audit[:0].save(tmp_path / "audit.json")
    with pytest.raises(ValueError, match="this audit has no rows"):
        evocf.load(tmp_path / "audit.json").save(tmp_path / "audit.html")


def test_version_1_opens():
    audit = evocf.load(SECOND / "audit-results-v1.json")
    assert repr(audit) == "<Audit of 4 rows, 1 found, 1 not_found, 1 already_met, 1 failed>"
    assert audit.compare("team")["value"]["=a"].tolist() == [0.5, float("inf")]


def test_a_pickle_does_not_depend_on_the_form_of_the_summary(audit):
    summary = audit.summary()
    copy = pickle.loads(pickle.dumps(audit))
    assert b"Summary" not in pickle.dumps(audit)
    assert copy.summary().equals(summary)


def test_what_could_not_be_loaded_is_not_written(audit, tmp_path, monkeypatch):
    audit.save(path := tmp_path / "audit.json")
    before = path.read_bytes()
    monkeypatch.setattr(documents, "MAX_BYTES", len(before) - 1)
    with pytest.raises(ValueError, match=r"at row 3 of 4.*Save slices"):
        audit.save(path)
    assert path.read_bytes() == before


def test_a_file_that_lacks_a_result_is_refused(audit, tmp_path):
    audit.save(path := tmp_path / "audit.json")
    stored = json.loads(path.read_text())
    path.write_text(json.dumps(stored | {"results": stored["results"][1:]}))
    with pytest.raises(ValueError, match=r"damaged.*differ in number"):
        evocf.load(path)


def test_the_table_has_each_row_with_its_group_as_text(audit, tmp_path):
    audit.save(tmp_path / "audit.csv", by="team")
    assert (tmp_path / "audit.csv").read_text("utf-8-sig").splitlines()[:3] == [
        "row,team,status,nearest,fewest_changes,features,error,proven,lower_bound,blockers,untested,"
        "met_but_breaks_constraint,notes",
        'person 0,\'=a,found,4.0,2,"pay, home",,True,4.0,,,False,',
        "person 1,'=a,not_found,,,,,True,inf,age cannot change,,False,",
    ]


def test_another_suffix_is_refused(audit, tmp_path):
    with pytest.raises(ValueError, match=r"must be \.html, \.csv or \.json"):
        audit.save(tmp_path / "audit.pdf")
