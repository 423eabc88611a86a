import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


# Not for the whole session: while Playwright runs, no other test can start an event loop.
@pytest.fixture(scope="module")
def browser():
    executable = shutil.which(os.environ.get("CHROMIUM") or "chromium")
    if executable is None:
        pytest.fail(
            "The report's tests need Chromium. Install it (on Debian: apt-get install chromium), "
            "or set CHROMIUM to the path of Chromium or Chrome.",
            pytrace=False,
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=OFFLINE)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a result's report, which must cause no error, dialog or request while it is open."""
    path, faults, pages = tmp_path / "why.html", [], []

    def open_page(result, **device):
        result.save(path)
        page = browser.new_page(**device)
        pages.append(page)
        page.set_default_timeout(20_000)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda sent: sent.url != path.as_uri() and faults.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []
