import html
import re

import pytest


@pytest.fixture
def report(tmp_path):
    """Saves an answer's page, and gives its words."""

    def text(answer, **options):
        answer.save(tmp_path / "page.html", **options)
        page = (tmp_path / "page.html").read_text("utf-8").partition("<body>")[2]
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())

    return text
