"""The addresses: the page with its files, and the service's requests as lines of JSON."""

import json
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path

from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route, Router
from starlette.types import ASGIApp

from evocf.app.form.fields import FieldError, Fields
from evocf.app.guard import Guard
from evocf.app.runner import ModelError
from evocf.app.service import Message, Service
from evocf.files.text import printable
from evocf.options.typed import NUMBER
from evocf.views.web import pages

Handler = Callable[[Fields], AsyncIterator[Message]]

_PACKAGE = Path(__file__).parent.parent
# Served under their paths in the package, so that scripts import each other as they lie on disk.
_STATIC = ("app/static", "views/web/static/shared")
_REQUESTS = ("layout", "row", "find", "decision", "search", "advice", "download")
_LONGEST_ERROR = 600


def application(service: Service, host: str, token: str) -> ASGIApp:
    page = pages.render("app/page.html", number=NUMBER["point"].pattern)
    files = [path for folder in _STATIC for path in (_PACKAGE / folder).iterdir()]
    routes = [
        Route("/", lambda _: HTMLResponse(page)),
        Route("/plotly.js", lambda _: Response(pages.plotly(), media_type="text/javascript")),
        *(Route(f"/{p.relative_to(_PACKAGE).as_posix()}", partial(_asset, p)) for p in files),
        *(
            Route(f"/{name}", partial(_respond, getattr(service, name)), methods=["POST"])
            for name in _REQUESTS
        ),
    ]
    return Guard(Router([Mount(f"/{token}", routes=routes)]), host, token)


async def _asset(path: Path, _: Request) -> Response:
    """Typed here, since Windows' registry may call a script plain text, which browsers refuse."""
    kind = "text/javascript" if path.suffix == ".js" else "text/css"
    return Response(path.read_text(encoding="utf-8"), media_type=kind)


async def _respond(handler: Handler, request: Request) -> Response:
    try:
        fields = await request.json()
    except (ValueError, RecursionError, ClientDisconnect):
        fields = None
    if not (isinstance(fields, dict) and all(isinstance(text, str) for text in fields.values())):
        return PlainTextResponse("A request must be a JSON object of texts.", 400)
    return StreamingResponse(_lines(handler(fields)), media_type="application/x-ndjson")


async def _lines(messages: AsyncIterator[Message]) -> AsyncIterator[str]:
    """A page that has a newer question hangs up, on which Starlette cancels this."""
    try:
        async for message in messages:
            yield json.dumps(message, allow_nan=False) + "\n"
    except FieldError as error:
        marked = {field: _brief(text) for field, text in error.messages.items()}
        refusal = {"error": "Correct what is marked.", "marked": marked, "lifts": error.lifts}
        yield json.dumps(refusal) + "\n"
    except Exception as error:
        is_worded = isinstance(error, ModelError | ValueError | TypeError)
        text = str(error) if is_worded else f"{type(error).__name__}: {error}"
        yield json.dumps({"error": _brief(text)}) + "\n"


def _brief(text: str) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= _LONGEST_ERROR else f"{line[:_LONGEST_ERROR]} ..."
