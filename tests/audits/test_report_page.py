from types import SimpleNamespace

import pytest

from tests.audits.support import audit_of

MARKUP = "<img src=x onerror=alert(1)> $5 to $6 北 " + "w" * 60


@pytest.mark.parametrize("width", [360, 1200])
def test_the_report_works_offline_fits_the_screen_and_keeps_names_as_text(open_report, width):
    audit = audit_of({MARKUP: [1] * 40, "b": [4] * 6 + ["young"] * 5})
    saved = SimpleNamespace(
        save=lambda path: audit.save(path, by="team", details=True, strata="age", title=MARKUP)
    )
    page = open_report(saved, viewport={"width": width, "height": 800})
    assert MARKUP in page.inner_text("#conclusion")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("img").evaluate("curve => curve.naturalWidth") > 0
    assert page.inner_text("h1") == MARKUP
    if width > 600:  # a phone has no room to draw the differences
        first = page.locator("#comparison .lower .forest").first
        line, bar, dot = (first.locator(tag).bounding_box() for tag in ("div", "i", "b"))
        assert bar["x"] < dot["x"] < bar["x"] + bar["width"] < line["x"] + line["width"] / 2
