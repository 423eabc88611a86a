"""Real browsers, as fixtures: Chromium through Playwright, and Firefox for the layout."""

import itertools
import json
import os
import shutil
import subprocess
from urllib.parse import urljoin

import pytest
from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
PHONE, DESKTOP = {"width": 390, "height": 720}, {"width": 1280, "height": 800}
PATIENCE = 60  # seconds, for a busy machine; only a test that fails waits this long


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if {"browser", "firefox", "any_browser"} & set(item.fixturenames):
            item.add_marker("browser")


def executable(variable, *names):
    names = [os.environ[variable]] if os.environ.get(variable) else names
    return next(filter(None, map(shutil.which, names)), None)


# Not for the whole session: while Playwright runs, no other test can start an event loop.
@pytest.fixture(scope="module")
def browser():
    if not (path := executable("CHROMIUM", "chromium")):
        pytest.fail("These tests need Chromium: run `make browser`, or set CHROMIUM to its path.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def open_page(browser):
    """Opens a page, which must cause no error, dialog or request to another address."""
    faults, pages = [], []

    def open_address(address, **device):
        def on_console(line):
            # Chromium itself logs that a server has stopped.
            if line.type == "error" and "net::ERR_" not in line.text:
                faults.append(line.text)

        # A server that is started again on its port has another token.
        home = urljoin(address, "/") if address.startswith("http") else address
        pages.append(page := browser.new_page(**device))
        page.set_default_timeout(1000 * PATIENCE)
        page.on("console", on_console)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda sent: sent.url.startswith(home) or faults.append(sent.url))
        page.goto(address)
        return page

    yield open_address
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def open_report(open_page, tmp_path):
    def open_saved(result, **device):
        result.save(path := tmp_path / "why.html")
        return open_page(path.as_uri(), **device)

    return open_saved


class Chromium:
    """The little that a layout test needs of a browser."""

    def __init__(self, open_page):
        self._open_page = open_page

    def open(self, address, viewport):
        self._page = self._open_page(address, viewport=viewport)

    def evaluate(self, expression):
        return self._page.evaluate(expression)

    def click(self, x, y):
        self._page.mouse.click(x, y)


class Firefox:
    """The same over WebDriver BiDi. Playwright drives only its own build of Firefox."""

    def __init__(self, socket):
        self._socket, self._numbers = socket, itertools.count()
        self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.create", type="tab")["context"]

    def open(self, address, viewport):
        self._send("browsingContext.setViewport", context=self._tab, viewport=viewport)
        self._send("browsingContext.navigate", context=self._tab, url=address, wait="complete")

    def evaluate(self, expression):
        expression = f"(async () => JSON.stringify([await ({expression})]))()"
        tab = {"context": self._tab}
        reply = self._send("script.evaluate", expression=expression, target=tab, awaitPromise=True)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])[0]

    def click(self, x, y):
        moves = [{"type": "pointerMove", "x": round(x), "y": round(y)}]
        moves += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        mouse = {"type": "pointer", "id": "mouse", "actions": moves}
        self._send("input.performActions", context=self._tab, actions=[mouse])

    def _send(self, method, **params):
        self._socket.send(
            json.dumps({"id": next(self._numbers), "method": method, "params": params})
        )
        reply = json.loads(self._socket.recv(PATIENCE))  # no event is subscribed to
        assert reply["type"] == "success", reply
        return reply["result"]


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (path := executable("FIREFOX", "firefox-esr", "firefox")):
        pytest.skip("Firefox is not installed.")
    command = [path, "--headless", "--no-remote"]
    command += ["--profile", tmp_path_factory.mktemp("firefox"), "--remote-debugging-port", "0"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening" in line)
            with connect(f"{address}/session", proxy=None, max_size=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


@pytest.fixture(params=["chromium", "firefox"])
def any_browser(request):
    if request.param == "firefox":
        return request.getfixturevalue("firefox")
    return Chromium(request.getfixturevalue("open_page"))
