"""A model that can be worked by hand, and a client that speaks as the page does."""

import json
import threading
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import evocf
from tests.browsers import PATIENCE
from tests.views.cases import DATA, EXPLAINER, ROW, TARGET, score

__all__ = ["DATA", "EXPLAINER", "ROW", "TARGET", "score"]

expect.set_options(timeout=1000 * PATIENCE)

# The row scores 3 - 6 + 1 = -2, and needs 2. Its fields end in these positions.
INCOME, DEBT, YEARS, HOME = range(4)


class Client:
    def __init__(self, address):
        self.address, self._parts = address, urlsplit(address)

    def connect(self):
        return HTTPConnection(self._parts.netloc, timeout=PATIENCE)

    def start(self, connection, name, fields):
        connection.request("POST", self._parts.path + name, json.dumps(fields))
        return connection.getresponse()

    def messages(self, name, fields=()):
        with closing(self.connect()) as connection:
            return [json.loads(line) for line in self.start(connection, name, dict(fields))]

    def ask(self, name, fields=()):
        """All messages of a request, as one."""
        return {key: part for each in self.messages(name, fields) for key, part in each.items()}

    def fields(self, edits=()):
        """Those that the page starts with, and `edits`."""
        layout = self.ask("layout")
        return layout["fields"] | layout["row"] | dict(edits)

    def download(self, kind, fields):
        """Searches, and then asks for a file of what was found."""
        if kind == "letter":
            answer = self.ask("advice", fields)["advice"]
        else:
            answer = self.ask("search", fields)["result"]
        if kind == "question":
            return answer["file"]["text"]
        return self.ask("download", {"file": kind, "id": answer["id"]})["text"]


class Gate:
    """`score`, which can be held up inside a batch of a search."""

    def __init__(self):
        self.is_open, self.is_waiting, self.batches = threading.Event(), threading.Event(), 0
        self.is_open.set()

    def __call__(self, rows):
        self.batches += 1
        if len(rows) > 1 and not self.is_open.is_set():
            self.is_waiting.set()
            assert self.is_open.wait(PATIENCE)
        return score(rows)


def settled(page):
    expect(page.locator("#answer")).to_have_attribute("aria-busy", "false")
    return page


def value(page, name):
    return page.get_by_label(name, exact=True)


def press(page, name, within=None):
    (page.locator(within) if within else page).get_by_role("button", name=name).first.click()


def wide_case():
    """73 features with long names, of which a third are categories."""
    rng = np.random.default_rng(0)
    numbers = {
        f"mean reading of sensor {n} last year": rng.integers(0, 9000, 200) for n in range(49)
    }
    levels = {f"state_of_valve_{n}": rng.choice(["open", "shut", "broken"], 200) for n in range(24)}
    data = pd.DataFrame(numbers | levels)

    def wear(rows):
        return rows[list(numbers)].sum(axis=1) / 7 + 400.0 * (rows[list(levels)] == "open").sum(
            axis=1
        )

    target = evocf.Target.between(round(wear(data[:1]).iloc[0]) + 600, np.inf)
    question = {"row": data[:1], "target": target, "method": evocf.Evolution(max_evaluations=1500)}
    return evocf.Explainer(wear, data), question
