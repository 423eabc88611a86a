"""The reference is made from the docstrings and the parser, so those must say everything."""

import dataclasses
import inspect
import re

import pytest

import evocf
from docs.extension import COMMAND_ENTRY, PYTHON_ENTRY, help_sections
from tests.manual.runner import ROOT

CLASSES = [name for name in evocf.__all__ if inspect.isclass(getattr(evocf, name))]
# An entry of a section such as Parameters: its names, and then its type or its indented text.
DESCRIBED = re.compile(r"^(\w+(?:, \w+)*)(?: : .*)?\n    \S", re.MULTILINE)


def page(name):
    return (ROOT / "docs/reference" / name).read_text(encoding="utf-8")


def described_in(documented):
    lines = DESCRIBED.findall(inspect.getdoc(documented) or "")
    return {name for line in lines for name in line.split(", ")}


def undocumented(public_class):
    """Its public attributes that have neither a docstring nor an entry in the class's."""
    own_bases = [base for base in public_class.__mro__ if base.__module__.startswith("evocf")]
    names = {name for base in own_bases for name in vars(base)}
    fields = set()
    if dataclasses.is_dataclass(public_class):
        fields = {field.name for field in dataclasses.fields(public_class)}
    described = described_in(public_class)
    for base in own_bases:
        if base.__name__ in evocf.__all__:  # as Exact refers to Evolution
            described |= described_in(base)
    for name in names - fields:
        member = inspect.getattr_static(public_class, name)
        is_code = hasattr(member, "__get__")  # a method or a property, and not a constant
        if is_code and inspect.getdoc(getattr(public_class, name)):
            described.add(name)
    return sorted(name for name in (names | fields) - described if not name.startswith("_"))


@pytest.mark.parametrize("name", evocf.__all__)
def test_a_public_name_has_an_entry_that_links_to_its_docstring(name):
    paths = dict(PYTHON_ENTRY.findall(page("python.md")))
    public = getattr(evocf, name)
    assert paths.get(name) == public.__module__.replace(".", "/")
    assert public.__doc__


@pytest.mark.parametrize("name", CLASSES)
def test_every_public_attribute_is_described(name):
    assert undocumented(getattr(evocf, name)) == []


def test_an_attribute_that_is_only_mentioned_is_not_described():
    @dataclasses.dataclass
    class Answer:
        """It has a `bound`.

        Attributes
        ----------
        low, high : float
            The ends.
        """

        __module__ = "evocf.result"
        low: float
        high: float
        bound: float = 0

        def save(self):
            """Writes it."""

        @property
        def width(self):
            return self.high - self.low

    assert undocumented(Answer) == ["bound", "width"]


def test_every_command_has_an_entry():
    usage = help_sections("--help")[0]
    commands = re.search(r"\{(.+)\}", usage)[1].split(",")
    assert sorted(COMMAND_ENTRY.findall(page("commands.md"))) == sorted(commands)
