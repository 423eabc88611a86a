"""HTML from plain values: a report with its scripts, pages to print, and a notebook's table."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from evocf.views import palette

_COLOURS = {name.lower(): value for name, value in vars(palette).items() if name.isupper()}

FOLDER = Path(__file__).parent / "static"
_IMPORT = re.compile(r'^import \{[^}]*\} from "(.+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def report(page: Mapping[str, Any], data: Mapping[str, Any]) -> str:
    """One file that needs no network. `page` fills the template and `data` feeds its scripts."""
    scripts = []
    if data["counterfactuals"] or data["misses"]:
        scripts = [plotly(), joined_modules("report/main.js")]
    return render(
        "views/web/templates/report.html",
        **page,
        data=data,
        stylesheet=text("shared/style.css") + text("report/style.css"),
        scripts=scripts,
        policy=_policy(scripts),
    )


def printable_page(template: str, values: Mapping[str, Any]) -> str:
    """A page without scripts. `template` is a path in the package, and `png` embeds a picture."""
    return render(template, **values, png=_png_address, policy=_policy([]))


def _png_address(picture: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(picture).decode()}"


def notebook_table(table: Mapping[str, Any]) -> str:
    return render("views/web/templates/notebook.html", **table)


def notebook_lines(
    *,
    headline: str,
    columns: Sequence[str],
    lines: Sequence[Sequence[str | list[str]]],
    warnings: Sequence[str],
    remarks: Sequence[str],
) -> str:
    """A table of texts under a headline, with `warnings` above them and `remarks` below."""
    table = {"headline": headline, "columns": columns, "lines": lines}
    template = "views/web/templates/notebook-lines.html"
    return render(template, **table, warnings=warnings, remarks=remarks)


def _policy(scripts: list[str]) -> str:
    """Lets only `scripts` run, and nothing load. plotly.js writes inline styles."""
    digests = [base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts]
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests) or "'none'"
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


def render(name: str, /, **values: Any) -> str:
    return _environment().get_template(name).render(values, colours=_COLOURS)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("evocf", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


@cache
def plotly() -> str:
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())


def text(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")


def joined_modules(entry: str) -> str:
    """The module `entry` after all that it imports, as one. Their top-level names must differ."""
    seen: set[Path] = set()

    def joined(path: Path) -> str:
        if path in seen:
            return ""
        seen.add(path)
        source = path.read_text(encoding="utf-8")
        imported = [joined((path.parent / name).resolve()) for name in _IMPORT.findall(source)]
        return "".join([*imported, _EXPORT.sub("", _IMPORT.sub("", source))])

    return joined((FOLDER / entry).resolve())
