"""Remakes the manual's pictures: `python -m docs.draw [PAGE.md ...]`, or `make pictures`.

To give a page a picture, save it in one of the page's `python` blocks, and show it by that name:

    result.plot().figure.savefig("front.png")

    ![What the picture shows, in a sentence](../pictures/front.png)

This command runs the page as the tests do, and keeps a small copy where the link points. All
pictures share docs/pictures, so each needs a name of its own.

A web page is photographed in Chromium: `letter.png` shows the top of the `letter.html` that a
block saved, and `live-page.png` shows the page that a block served.
"""

import argparse
import re
import tempfile
from pathlib import Path
from unittest import mock

import matplotlib
from PIL import Image
from playwright.sync_api import sync_playwright

from evocf.app import server
from tests.browsers import OFFLINE, executable
from tests.manual.runner import PAGES, run_page, working_in

PICTURE = re.compile(r"!\[[^\]]*\]\(([^)]+\.png)\)")
LIVE_PAGE = "live-page.png"
WINDOW = {"width": 1200, "height": 900}
LONGEST = 1400  # pixels of a web page; a longer one is cut off
LARGEST = 120_000  # bytes; every remade picture stays in the repository's history
PALETTES = (256, 64, 32)  # colours; the richest one that keeps the file small is used


def photograph(address: str, picture: str, wait_for: str = "body") -> None:
    with sync_playwright() as playwright:
        chromium = executable("CHROMIUM", "chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        tab = browser.new_page(viewport=WINDOW)
        tab.goto(address)
        tab.wait_for_selector(wait_for)
        tab.wait_for_load_state("networkidle")
        height = min(tab.locator("html").bounding_box()["height"], LONGEST)
        tab.screenshot(
            path=picture, full_page=True, clip={"x": 0, "y": 0, **WINDOW, "height": height}
        )


def serve_and_photograph(*arguments, serve=server.serve, **options):
    running = serve(*arguments, **options)
    photograph(running.address, LIVE_PAGE, wait_for=".js-plotly-plot .point")
    return running


def keep(saved: Path, kept: Path) -> None:
    with Image.open(saved) as image:
        for colours in PALETTES:
            # A median cut would spend the palette on large areas, and discolour small marks.
            small = image.convert("RGB").quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=1000)
            small.save(kept, optimize=True)
            if kept.stat().st_size <= LARGEST:
                break
    print(f"{kept.name}: {small.width} × {small.height}, {kept.stat().st_size // 1000} kB")


def draw(page: Path) -> None:
    text = page.read_text(encoding="utf-8")
    shown = [(page.parent / link).resolve() for link in PICTURE.findall(text)]
    if not shown or "```python" not in text:
        return
    with tempfile.TemporaryDirectory() as folder, working_in(folder):
        with mock.patch.object(server, "serve", serve_and_photograph):
            run_page(page)
        for kept in shown:
            saved = Path(kept.name)
            web_page = saved.with_suffix(".html").resolve()
            if web_page.exists() and not saved.exists():
                photograph(web_page.as_uri(), saved.name)
            if saved.exists():  # otherwise, another page draws it
                keep(saved, kept)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Remakes the manual's pictures.")
    parser.add_argument("pages", nargs="*", type=Path, default=PAGES, help="by default, all")
    matplotlib.use("agg")
    for path in parser.parse_args().pages:
        draw(path.resolve())
