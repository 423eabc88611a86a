"""Lets only the page itself talk to the server. Any website can send requests to 127.0.0.1."""

from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BYTES = 1_000_000  # the fields of 2,000 features with every limit set take about a third
_HEADERS = {
    # plotly.js writes inline styles.
    "content-security-policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Guard:
    """The token is the first part of every path, so that the page's relative links carry it."""

    def __init__(self, app: ASGIApp, host: str, token: str) -> None:
        self._app, self._token = app, token.encode()
        self._host = host.removesuffix(":80")  # which browsers leave out

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers, origin = Headers(scope=scope), f"http://{self._host}"
        token = scope["path"].removeprefix("/").partition("/")[0].encode(errors="replace")
        if headers.get("host") != self._host or headers.get("origin", origin) != origin:
            return PlainTextResponse(f"evocf answers only its own page, at {self._host}.", 403)
        if not compare_digest(token, self._token):
            return PlainTextResponse("Open the whole address that evocf printed.", 403)
        if "transfer-encoding" in headers:
            return PlainTextResponse("A request must state its length.", 411)
        if int(headers.get("content-length", 0)) > MAX_BYTES:
            return PlainTextResponse(f"A request may hold at most {MAX_BYTES:,} bytes.", 413)
        return None
