"""`save` and `load` on an open text file."""

import io

import pandas as pd
import pytest

import evocf
from evocf.files import documents

DATA = pd.DataFrame({"größe": [2, 5, 6, 9]})
EXPLAINER, YES = evocf.Explainer(lambda rows: rows["größe"] > 6, DATA), evocf.Target.label(True)
ANSWERS = {
    "result": lambda: EXPLAINER.explain(DATA[:1], YES),
    "advice": lambda: EXPLAINER.advise(DATA[:1], YES),
    "audit": lambda: EXPLAINER.explain_many(DATA, YES),
    "plans": lambda: EXPLAINER.explain_group(DATA, YES, max_actions=1),
    "schema": lambda: EXPLAINER.schema,
}


@pytest.mark.parametrize("kind", ANSWERS)
def test_an_open_file_gets_what_a_path_gets_and_gives_it_back(kind, tmp_path):
    answer, path = ANSWERS[kind](), tmp_path / "answer.json"
    load = evocf.Schema.load if kind == "schema" else evocf.load
    answer.save(path)
    answer.save(file := io.StringIO())
    assert file.getvalue() == path.read_text()
    assert str(load(io.StringIO("\ufeff" + file.getvalue()))) == str(answer)
    with path.open() as opened:
        assert str(load(opened)) == str(answer)
        assert not opened.closed


def test_a_file_that_cannot_take_json_is_refused_and_left_empty(tmp_path):
    result, page = ANSWERS["result"](), tmp_path / "why.html"
    with page.open("w") as file, pytest.raises(ValueError, match="an open file takes only JSON"):
        result.save(file)
    assert not page.read_text()
    with pytest.raises(TypeError, match="'<BytesIO>': it is open for bytes"):
        result.save(io.BytesIO())
    with pytest.raises(TypeError, match="a path or an open text file, not 3"):
        result.save(3)


def test_errors_name_the_open_file(tmp_path, monkeypatch):
    (path := tmp_path / "cut.json").write_text('{"format": ')
    with path.open() as file, pytest.raises(ValueError, match=r"cut\.json' is cut short"):
        evocf.load(file)
    monkeypatch.setattr(documents, "MAX_BYTES", 5)
    with pytest.raises(ValueError, match="'<StringIO>' is larger than the limit of 5 bytes"):
        evocf.load(io.StringIO("[1, 2, 3]"))
