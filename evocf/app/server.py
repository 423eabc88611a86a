"""Starts and stops the app.

In a script, the model stays on the caller's thread and the server gets another. So the model runs
as it does in `explain`, and Ctrl-C interrupts it wherever it is.
"""

import asyncio
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from html import escape
from importlib.util import find_spec
from types import NoneType
from typing import Any

from evocf import checks
from evocf.app.page_setup import PageSetup
from evocf.app.runner import Runner

_HOST = "127.0.0.1"
_EXTRA = ("starlette", "tomli_w", "uvicorn")
_SECONDS_TO_STOP = 5
_SECONDS_BETWEEN_LOOKS = 0.05


def require_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise ImportError("The live page needs an extra: pip install 'evocf[app]'")


class Server:
    """The app at `address`, which holds the token. It runs until `stop()`."""

    def __init__(self, setup: PageSetup, port: int) -> None:
        require_extra()
        import uvicorn

        from evocf.app.routes import application
        from evocf.app.service import Service

        self._runner = Runner()
        service = Service(setup, self._runner)
        listener, token = _listen(port), secrets.token_urlsafe(24)
        host = f"{_HOST}:{listener.getsockname()[1]}"
        self.address = f"http://{host}/{token}/"
        app = application(service, host, token)
        # Without a configuration of its own, uvicorn leaves the caller's logging alone.
        quiet: dict[str, Any] = {"log_config": None, "access_log": False, "proxy_headers": False}
        self._uvicorn = uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", **quiet))
        self._thread = threading.Thread(target=self._answer, args=[listener], daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """End all searches, and free the port."""
        self._uvicorn.should_exit = True
        self._thread.join(_SECONDS_TO_STOP)

    def _answer(self, listener: socket.socket) -> None:
        with listener:
            asyncio.run(self._serve(listener))

    async def _serve(self, listener: socket.socket) -> None:
        serving = asyncio.create_task(self._uvicorn.serve([listener]))
        while not serving.done():
            await asyncio.wait([serving], timeout=_SECONDS_BETWEEN_LOOKS)
            # uvicorn would wait for each search to end, and takes new ones until it sees the stop.
            if self._uvicorn.should_exit:
                for connection in list(self._uvicorn.server_state.connections):
                    connection.transport.abort()
        await serving

    def _work(self) -> None:
        self._runner.work(self._thread.is_alive)

    def __repr__(self) -> str:
        return f"<evocf at {self.address}>" if self._thread.is_alive() else "<evocf, stopped>"

    def _repr_html_(self) -> str | None:
        link = f'<a href="{escape(self.address)}" target="_blank">Open evocf</a>'
        return link if self._thread.is_alive() else None


def serve(setup: PageSetup, port: int, browser: bool, block: bool | None = None) -> Server:
    """By default it blocks, unless an event loop runs, as in a notebook."""
    checks.instance("browser", browser, bool, "True or False")
    checks.instance("block", block, (bool, NoneType), "True or False")
    server = Server(setup, checks.whole("port", port, 0, 65_535))
    if block is False or (block is None and _has_event_loop()):
        threading.Thread(target=server._work, daemon=True).start()
        _announce(server, browser)
        return server
    try:
        with suppress(KeyboardInterrupt), _interrupted_by_signals():
            _announce(server, browser)
            print("evocf is running. Press Ctrl-C to stop it.", file=sys.stderr)
            server._work()
    finally:
        server.stop()
    return server


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise ValueError(f"Port {port} cannot be used: {error}. Port 0 is any free one.") from error
    # Else each line of progress would wait until the one before it is acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def _announce(server: Server, browser: bool) -> None:
    print(server.address, flush=True)
    if browser:  # some browsers do not return until they are closed
        threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()


def _has_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


@contextmanager
def _interrupted_by_signals() -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before = {each: signal.signal(each, signal.default_int_handler) for each in signals}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
