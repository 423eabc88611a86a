from html import unescape

import pytest

from tests.views.cases import CASES, MARKUP, result_of


@pytest.mark.parametrize("name", CASES)
def test_every_kind_of_result_opens_with_its_headline(name):
    result = result_of(name)
    html = result._repr_html_()
    assert repr(result).splitlines()[0] in unescape(html)
    assert ("<table>" in html) == (result.status in ("found", "not_found"))


def test_only_changed_features_are_listed_and_highlighted():
    html = result_of("one_point")._repr_html_()
    assert "home</th><td>rent</td>" in html
    assert "<strong>own</strong>" in html
    assert "income" not in html


def test_markup_is_inert():
    html = result_of("odd_names")._repr_html_()
    assert MARKUP in unescape(html)
    assert "<img" not in html
    assert "<b>" not in html
