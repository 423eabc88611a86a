"""HTML from plain values: a result's report, pages to print and a notebook's table."""

import base64
import hashlib
from collections.abc import Mapping
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from evocf.views import palette
from evocf.views.web import assets

_COLOURS = {name.lower(): value for name, value in vars(palette).items() if name.isupper()}


def report(page: Mapping[str, Any], data: Mapping[str, Any]) -> str:
    """One file that needs no network. `page` fills the template and `data` feeds its scripts."""
    scripts = []
    if data["counterfactuals"] or data["misses"]:
        scripts = [assets.plotly(), assets.joined_modules("report/main.js")]
    return render(
        "views/web/templates/report.html",
        **page,
        data=data,
        stylesheet=assets.text("shared/style.css") + assets.text("report/style.css"),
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
