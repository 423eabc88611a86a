import numpy as np
from PIL import Image

from docs.draw import LARGEST, PICTURE, draw, keep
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


def test_small_marks_keep_their_colours_among_many_shades(tmp_path):
    pixels = np.stack([*np.mgrid[:200, :200], np.full((200, 200), 255)], axis=2).astype(np.uint8)
    pixels[0, :3] = marks = [(184, 79, 0), (140, 97, 0), (164, 71, 122)]
    Image.fromarray(pixels).save(tmp_path / "saved.png")
    keep(tmp_path / "saved.png", tmp_path / "kept.png")
    with Image.open(tmp_path / "kept.png") as kept:
        np.testing.assert_allclose(np.asarray(kept.convert("RGB"))[0, :3], marks, atol=10)
