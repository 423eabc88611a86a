"""Fills a Jinja template with a letter. Every template runs in Jinja's sandbox, ours too."""

import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Self, get_args

from jinja2 import StrictUndefined, TemplateSyntaxError, Undefined, meta, nodes
from jinja2.filters import do_mark_safe
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from evocf import checks
from evocf.advice.letter import Fields, Letter, StatedReason
from evocf.data import dtypes
from evocf.files.atomic import PathLike
from evocf.files.text import printable
from evocf.result.data import Status

MAX_BYTES = 5_000_000  # a letterhead may hold a picture
_MOST_CHARACTERS = 2 * MAX_BYTES  # of a letter, so that a runaway loop ends
_REFUSED: tuple[Status, ...] = ("found", "not_found")
_STATUSES = re.compile("|".join(get_args(Status)).replace("_", ".?"), re.IGNORECASE)
_IN_A_TRACEBACK = "<template>"  # what Jinja calls a template that was given as text


class _Line(str):
    """An option or a reason. It is its `text`, so that every filter takes it, and has its parts."""

    def __new__(cls, text: str, **parts: Any) -> Self:
        line = super().__new__(cls, text)
        vars(line).update(parts, text=text)
        return line


def _names(letter: Letter, fields: Fields) -> dict[str, Any]:
    """All that a template can read."""
    return {
        "status": letter.status,
        "outcome": letter.outcome,
        "decision": letter.decision,
        "reasons": [_Line(**reason._asdict()) for reason in letter.reasons],
        "opening": letter.opening,
        "options": [
            _Line(text, modest=modest)
            for text, modest in zip(letter.options, letter.modest, strict=True)
        ],
        "remarks": letter.remarks,
        "details": letter.details,
        "fields": {key: "" if dtypes.is_missing(cell) else cell for key, cell in fields.items()},
    }


_BARE = Letter(status="not_found", outcome="approval", decision="A decision.", opening="None.")
# A template must suit all of these, since any row may get such a letter.
_SAMPLES = (
    _BARE._replace(
        status="found",
        reasons=[StatedReason("income", "1", "2", "A reason.")],
        options=["An option.", "Another."],
        modest=[False, True],
        remarks=["A remark."],
        details=["A detail."],
    ),
    _BARE,
    _BARE._replace(status="already_met", opening=""),
)


class _Sandbox(ImmutableSandboxedEnvironment):
    """A field may be named `items` or `values`. Only a call means the dict's method."""

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, dict):
            return self.getitem(obj, attribute)
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, dict):
            return obj.get(argument, self.undefined(obj=obj, name=argument))
        return super().getitem(obj, argument)

    def call(self, context: Context, obj: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(obj, Undefined) and isinstance(obj._undefined_obj, dict):
            obj = super().getattr(obj._undefined_obj, str(obj._undefined_name))
        return super().call(context, obj, *args, **kwargs)


def _shown(value: Any) -> str:
    """An address keeps its lines and tabs, but nothing can steer a terminal."""
    if hasattr(value, "__html__"):  # it is not to be escaped for HTML again
        return do_mark_safe(_shown(str(value.__html__())))
    return re.sub(r"[^\n\t]+", lambda run: printable(run[0]), str(value).replace("\r\n", "\n"))


class LetterTemplate:
    """A file that was read and compiled. With `.html` in its name, values are escaped for HTML.

    Attributes
    ----------
    field_names
        Those that it reads by name.
    """

    def __init__(self, path: PathLike) -> None:
        self._path = Path(path)
        self.is_html = bool({".html", ".htm"} & {each.lower() for each in self._path.suffixes})
        sandbox = _Sandbox(
            autoescape=self.is_html,
            undefined=StrictUndefined,
            finalize=_shown,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        source = self._source()
        with self._faults_named():
            tree = sandbox.parse(source)
            self._template = sandbox.from_string(source)
        self._check_names(tree)
        self.field_names = list(dict.fromkeys(_fields_in(tree)))

    @classmethod
    @cache
    def built_in(cls, suffix: str) -> Self:
        return cls(Path(__file__).with_name(f"letter{suffix}"))

    def fill(self, letter: Letter, fields: Fields) -> str:
        checks.instance("fields", fields, Mapping, "a dict, such as {'name': 'Ada Lovelace'}")
        parts, size = [], 0
        with self._faults_named():
            for part in self._template.generate(_names(letter, fields)):
                parts.append(part)
                if (size := size + len(part)) > _MOST_CHARACTERS:
                    raise ValueError(f"The letter grew past {_MOST_CHARACTERS:,} characters.")
        return "".join(parts).rstrip("\n")

    def suits(self, letter: Letter, fields: Fields) -> bool:
        """Whether it keeps the wording of a refusal from a row that was not refused.

        A user's template does so only if its text differs with the `status`, beyond that word.
        """
        if letter.status in _REFUSED or self._path.parent == Path(__file__).parent:
            return True
        text = _STATUSES.sub("", self.fill(letter, fields))
        for status in _REFUSED:
            with suppress(ValueError):  # as from options[0]: it took another branch
                if _STATUSES.sub("", self.fill(letter._replace(status=status), fields)) == text:
                    return False
        return True

    def try_out(self, fields: Fields) -> None:
        """Raise now what would be raised after a search."""
        for sample in _SAMPLES:
            self.fill(sample, fields)

    def _source(self) -> str:
        if self._path.stat().st_size > MAX_BYTES:
            raise ValueError(
                f"{str(self._path)!r} is larger than the limit of {MAX_BYTES:,} bytes."
            )
        try:
            return self._path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise ValueError(f"Save the template {str(self._path)!r} as UTF-8. {error}") from None

    def _check_names(self, tree: nodes.Template) -> None:
        """Also in a branch that few letters take."""
        known = _names(_BARE, {})
        unknown = meta.find_undeclared_variables(tree) - known.keys()
        # Jinja also counts a name that only some branches set.
        unknown -= {node.name for node in tree.find_all(nodes.Name) if node.ctx == "store"}
        for node in tree.find_all(nodes.Name):
            if node.name in unknown:
                cause = f"{node.name!r} is not one of {', '.join(known)}."
                raise self._fault(node.lineno, cause)

    @contextmanager
    def _faults_named(self) -> Iterator[None]:
        try:
            yield
        except TemplateSyntaxError as error:
            raise self._fault(error.lineno, error.message) from None
        except Exception as error:  # an expression can raise anything
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == _IN_A_TRACEBACK]
            cause = str(error).replace("'dict object' has no attribute", "There is no field")
            raise self._fault(lines[-1] if lines else None, cause) from error

    def _fault(self, line: int | None, cause: str | None) -> ValueError:
        where = f" in line {line}" if line else ""
        return ValueError(f"The template {str(self._path)!r} is faulty{where}: {cause}")


def _fields_in(tree: nodes.Template) -> Iterator[str]:
    """The names in `fields.name`, `fields["name"]` and `fields.get("name")`."""
    fields = nodes.Name("fields", "load")
    for node in tree.find_all((nodes.Getattr, nodes.Getitem, nodes.Call)):
        match node:
            case (
                nodes.Getattr(node=whole, attr=name)
                | nodes.Getitem(node=whole, arg=nodes.Const(value=name))
                | nodes.Call(
                    node=nodes.Getattr(node=whole, attr="get"), args=[nodes.Const(value=name), *_]
                )
            ) if whole == fields:
                yield name


def read(path: PathLike | None) -> LetterTemplate | None:
    return None if path is None else LetterTemplate(path)


def as_text(
    letter: Letter, template: LetterTemplate | None = None, fields: Fields | None = None
) -> str:
    """Whatever the template gives. The built-in one gives plain text."""
    template, fields = template or LetterTemplate.built_in(".txt"), {} if fields is None else fields
    if not template.suits(letter, fields):
        raise ValueError(f"No letter was written. {why_unsuited(letter.status)}")
    return template.fill(letter, fields)


def why_unsuited(status: str) -> str:
    return (
        f"The template would word a row that is {status!r} as a refusal. To write to such a row, "
        f"give it a branch of its own: {{% if status == {status!r} %}}."
    )


def as_page(
    letter: Letter, template: LetterTemplate | None = None, fields: Fields | None = None
) -> str:
    """A template of plain text keeps its lines, on a page of ours."""
    template = template or LetterTemplate.built_in(".html")
    filled = as_text(letter, template, fields)
    if template.is_html:
        return filled
    return LetterTemplate.built_in("-of-text.html").fill(_BARE, {"text": filled})


def as_fragment(letter: Letter, notes: list[str]) -> str:
    """For a notebook, whose own styles stay as they are."""
    return LetterTemplate.built_in("-in-notebook.html").fill(letter, {"notes": notes})


def require_plain(template: LetterTemplate | None) -> None:
    if template is not None and template.is_html:
        raise ValueError("An HTML template cannot be saved as .txt. Save it as .html.")
