"""A lender's own letter."""

import datetime
from pathlib import Path

import pandas as pd
import pytest

import evocf
from tests.advice.support import advise
from tests.advice.test_letter import APPROVAL, DATA, FEATURES, ROW, approves

NAME = {"name": "<i>Ada\x1b[2J {{ 7 * 7 }}"}


@pytest.fixture(scope="module")
def advice():
    return advise(approves, DATA, ROW, APPROVAL, features=FEATURES)


@pytest.fixture
def template(tmp_path):
    def write(text, name="ours.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
        return tmp_path / name

    return write


def test_a_template_reads_the_letters_parts_and_the_fields(advice, template):
    path = template(
        "{{ fields.date.year }} {{ fields.values }}{{ fields.title }}\n{{ fields.address }}\n"
        "{{ status }}, {{ outcome }}: {{ reasons[0].feature }} {{ reasons[0].value }}\n"
        "{{ options[1] }} {{ options[1].modest }}"
    )
    fields = {"date": datetime.date(2031, 1, 2), "values": 7, "title": None, "address": "A\r\nB"}
    assert advice.letter(template=path, fields=fields).splitlines() == [
        "2031 7",
        "A",
        "B",
        "found, approval: loan term 48 months",
        "Lower loan term from 48 months to 24 months or less. False",
    ]


def test_a_copy_of_the_built_in_template_gives_the_built_in_letter(advice, template):
    source = (Path(evocf.__file__).parent / "advice" / "letter.txt").read_text()
    fields = {"our_reference": "A-7"}
    assert advice.letter(template=template(source), fields=fields) == advice.letter(fields=fields)
    assert advice.letter(fields=fields).startswith("Our reference: A-7\n\nThe answer")


@pytest.mark.parametrize("name", [None, "ours.txt", "ours.html", "ours.html.j2"])
def test_a_field_stays_text(advice, template, tmp_path, name):
    path = name and template("Dear {{ fields.name }}", name)
    advice.save(tmp_path / "letter.html", template=path, fields=NAME)
    assert "&lt;i&gt;Ada\\x1b[2J {{ 7 * 7 }}" in (tmp_path / "letter.html").read_text("utf-8")
    assert "\x1b" not in advice.letter(template=path, fields=NAME)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{% if %}", "Expected an expression"),
        ("{{ decision | shout }}", "shout"),
        ("{% if false %}{{ reason }}{% endif %}", "'reason' is not one of status, outcome"),
        ("{{ fields.nmae }}", "There is no field 'nmae'"),
        ("{{ decision.__class__.__mro__ }}", "unsafe"),
        ("{% include 'other.txt' %}", "no loader"),
    ],
)
def test_a_fault_is_named_with_its_line_and_nothing_is_saved(
    advice, template, tmp_path, line, cause
):
    with pytest.raises(ValueError, match=f"ours.txt' is faulty in line 2: .*{cause}"):
        advice.save(tmp_path / "letter.txt", template=template(f"Dear\n{line}\n"), fields=NAME)
    assert not (tmp_path / "letter.txt").exists()


def test_a_runaway_loop_ends(advice, template):
    path = template("{% for n in range(99999) %}{{ decision * 99 }}{% endfor %}")
    with pytest.raises(ValueError, match="grew past"):
        advice.letter(template=path)


def test_html_is_not_saved_as_text(advice, template, tmp_path):
    with pytest.raises(ValueError, match="HTML template cannot be saved as"):
        advice.save(tmp_path / "letter.txt", template=template("<p>", "ours.html"))


@pytest.mark.parametrize("read", ["fields.items", "fields['keys']", "fields.get"])
def test_a_missing_field_is_no_method_of_a_dict(advice, template, read):
    with pytest.raises(ValueError, match="There is no field"):
        advice.letter(template=template("{{ " + read + " }}"))
    assert advice.letter(template=template("{{ " + read + " | default('-') }}")) == "-"


def test_the_methods_of_the_fields_can_be_called(advice, template):
    path = template("{{ fields.get('b', 2) }}{% for k, v in fields.items() %}{{ k }}{% endfor %}")
    assert advice.letter(template=path, fields={"a": 1}) == "2a"
    with pytest.raises(ValueError, match="unsafe"):
        advice.letter(template=template("{{ fields.clear() }}"))


def test_a_templates_own_tab_stays(advice, template, tmp_path):
    path = template("{% set head %}a\tb{% endset %}{{ head }}")
    assert advice.letter(template=path) == "a\tb"
    advice.save(tmp_path / "letter.html", template=path)
    assert "a\tb" in (tmp_path / "letter.html").read_text("utf-8")


@pytest.mark.parametrize("name", ["ours.txt", "ours.html"])
@pytest.mark.parametrize(("how", "shown"), [("e", "&lt;a\\u202e"), ("safe", "<a\\u202e")])
def test_no_filter_lets_a_field_turn_the_text_around(advice, template, name, how, shown):
    path = template("{{ fields.name | " + how + " }}", name)
    assert advice.letter(template=path, fields={"name": "<a\u202e"}) == shown


@pytest.mark.parametrize("how", ["wordwrap(9)", "truncate(12)", "indent", "length"])
@pytest.mark.parametrize("line", ["options[0]", "reasons[0]"])
def test_a_filter_takes_an_option_or_a_reason_as_its_text(advice, template, line, how):
    direct, of_text = (
        advice.letter(template=template(f"{{{{ {read} | {how} }}}}"))
        for read in (line, f"{line}.text")
    )
    assert direct == of_text


@pytest.mark.parametrize(
    "text",
    [
        "We cannot offer you the loan.",
        "We cannot offer you the loan. {{ decision }}",
        "Ref {{ status|upper }}. We cannot offer you the loan.",
        "We cannot offer you the loan. {% if status == 'found' %}{{ options[0] }}{% endif %}",
        "We cannot offer you the loan{{ ', ever' if status == 'not_found' }}.",
    ],
)
def test_a_template_that_takes_everyone_for_refused_gives_no_letter_to_others(
    template, tmp_path, text
):
    def model(rows):
        return 1 // 0 if rows["a"].eq(-1).any() else rows["a"] > 4

    explainer = evocf.Explainer(model, features={"a": evocf.Numeric(0, 9, decimals=0)})
    accepted, failed = explainer.advise_many(pd.DataFrame({"a": [7, -1]}), evocf.Target.label(True))
    for advice, status in [(accepted, "already_met"), (failed, "failed")]:
        with pytest.raises(ValueError, match=f"would word a row that is {status!r} as a refusal"):
            advice.letter(template=template(text))
        with pytest.raises(ValueError, match="as a refusal"):
            advice.save(tmp_path / "letter.html", template=template(text))
