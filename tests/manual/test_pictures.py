from PIL import Image

from docs.draw import LARGEST, PICTURE, draw
from tests.manual.runner import PAGES, ROOT


def test_every_picture_is_shown_and_small():
    shown = {
        (page.parent / link).resolve()
        for page in PAGES
        for link in PICTURE.findall(page.read_text(encoding="utf-8"))
    }
    assert shown == {path.resolve() for path in (ROOT / "docs/pictures").iterdir()}
    assert [path.name for path in shown if path.stat().st_size > LARGEST] == []


def test_a_page_keeps_the_pictures_that_it_saves_and_shows(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```python\n"
        "import matplotlib.pyplot as plt\n"
        "plt.figure(figsize=(2, 1), facecolor='red').savefig('shown.png')\n"
        "plt.savefig('unshown.png')\n"
        "```\n"
        "![Red](shown.png) ![Another page's](other.png)\n"
    )
    draw(page)
    assert [path.name for path in tmp_path.glob("*.png")] == ["shown.png"]
    with Image.open(tmp_path / "shown.png") as kept:
        assert (kept.mode, kept.convert("RGB").getpixel((0, 0))) == ("P", (255, 0, 0))
