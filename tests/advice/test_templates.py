"""A lender's own letter."""

import datetime
from pathlib import Path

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
    assert advice.letter(fields=fields).startswith("Our reference: A-7\n\nThe details")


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
