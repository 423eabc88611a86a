"""Reads a page's conclusion sentence by sentence, so that none goes unchecked."""

import html
import re

NAMES = r"((?:“[^”]*”(?: \(\d+ of \d+\))?(?:, | and )?)+(?:\d+ more groups)?)"


def paragraphs(page):
    """Those of the conclusion, but for the fixed hint under it."""
    section = page.partition('<section id="conclusion">')[2].partition("</section>")[0]
    texts = (re.sub("<[^>]*>", "", each) for each in re.findall("<p>(.*?)</p>", section, re.DOTALL))
    return [re.sub(r"(?<=\d),(?=\d{3})", "", html.unescape(text).strip()) for text in texts]


class Reading:
    """The sentences of a text that no check has taken yet."""

    def __init__(self, text):
        self.left = [each for each in re.split(r"(?<=\.) ", text) if each]

    def take_all(self, pattern):
        matches = [match for each in self.left if (match := re.fullmatch(pattern, each))]
        self.left = [each for each in self.left if not re.fullmatch(pattern, each)]
        return [match.groups() for match in matches]

    def take(self, pattern, due=True):
        """The parts of a sentence that must be there if it is `due`, and must else be absent."""
        found = self.take_all(pattern)
        assert len(found) == bool(due), (pattern, self.left)
        return found[0] if found else ()

    def says(self, sentence, due=True):
        self.take(re.escape(sentence), due)

    def lists(self, pattern, groups):
        """A sentence names or counts just these `groups`, unless there are none."""
        parts = self.take(pattern.format(NAMES), groups)
        if parts:
            assert_lists(parts[0], groups)
        return parts

    def assert_done(self):
        assert self.left == []


def assert_lists(text, groups):
    named, more = re.findall("“([^”]*)”", text), re.search(r"(\d+) more groups", text)
    assert set(named) <= set(groups)
    assert len(set(named)) + (int(more[1]) if more else 0) == len(groups)
