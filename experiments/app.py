"""Time the live page against `explain` alone, and count the bytes that it loads.

The page is timed in Chromium, from a changed limit to the frame that shows the new front. Its
server runs in this process, and the two take turns, so that a change in the machine's speed hits
both.
"""

import io
import os
import shutil
import time
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace

import pandas as pd
from common.cases import CASES
from common.running import options, print_table
from playwright.sync_api import sync_playwright

import evocf

AT_REST = "#answer[aria-busy=false]"
SIZES = (1_000, 100_000)
# Resolves with the seconds from `change` to the frame after the new answer is drawn.
TIMED = """async change => {
  const [answer, start] = [document.getElementById("answer"), performance.now()];
  const control = document.getElementsByName(change.field)[0];
  const typed = new Event("input", { bubbles: true });
  if (control.type === "checkbox") control.click();
  else Object.assign(control, { value: change.text }).dispatchEvent(typed);
  await new Promise(done => new MutationObserver(() => answer.matches(".stale") || done())
    .observe(answer, { attributeFilter: ["class"] }));
  await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  return (performance.now() - start) / 1000;
}"""
LOADED = """() => ["navigation", "resource"].flatMap(kind => performance.getEntriesByType(kind))
  .map(entry => [entry.name.split("/").at(-1), entry.transferSize])"""


@contextmanager
def opened(browser, explainer, target, **question):
    with redirect_stdout(io.StringIO()):
        server = explainer.serve(target, browser=False, block=False, **question)
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(300_000)
    try:
        page.goto(server.address)
        page.wait_for_selector(AT_REST, state="attached")
        yield page
    finally:
        page.close()
        server.stop()


def changes(case, explainer, row):
    """A tick that locks the best pick's first feature, and then a typed number."""
    best = explainer.explain(row, case.target, constraints=case.constraints).best(1)
    name = best.changes["feature"].iloc[0]
    limits = replace(case.constraints, immutable=[*case.constraints.immutable, name])
    yield "tick", {"field": f"locked.{list(explainer.schema.features).index(name)}"}, limits
    yield "typed", {"field": "max_changed", "text": "3"}, replace(limits, max_changed=3)


def time_changes(browser, name, count):
    case = CASES[name]()
    explainer = evocf.Explainer(case.model, case.data)
    for row in case.rows(count):
        with opened(browser, explainer, case.target, row=row, constraints=case.constraints) as page:
            for kind, change, limits in changes(case, explainer, row):
                start = time.perf_counter()
                result = explainer.explain(row, case.target, constraints=limits)
                alone = time.perf_counter() - start
                live = page.evaluate(TIMED, change)
                page.wait_for_selector(AT_REST)
                assert page.inner_text("#headline") == repr(result).splitlines()[0]
                yield {"case": name, "change": kind, "explain": alone, "page": live}


def count_bytes(browser, size):
    """Of opening the page, with its first answer, and finding a row by a comparison."""
    case = CASES["credit-linear"]()
    data = case.data.sample(size, replace=True, random_state=0)
    explainer = evocf.Explainer(case.model, data)
    with opened(browser, explainer, case.target, row=case.rows(1)[0]) as page:
        page.get_by_role("button", name="Find a row").click()
        page.wait_for_selector("#matches[aria-busy=false]")
        page.fill("#query", "Income > 100")
        page.wait_for_selector("#matches[aria-busy=false]")
        loaded = pd.DataFrame(page.evaluate(LOADED), columns=["name", "bytes"])
    parts = {"plotly.js": "plotly.js", "find": "rows", "search": "answer", "decision": "answer"}
    sizes = loaded.groupby(loaded["name"].map(parts).fillna("page"))["bytes"].sum()
    return {"data": f"{size:,} rows"} | {f"{part} kB": n / 1000 for part, n in sizes.items()}


def main():
    chosen = options(__doc__, rows=5, cases=CASES)
    chromium = shutil.which(os.environ.get("CHROMIUM") or "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        records = [
            each for name in chosen.cases for each in time_changes(browser, name, chosen.rows)
        ]
        seconds = pd.DataFrame(records).groupby(["case", "change"], sort=False).mean()
        print_table(seconds.assign(ratio=seconds["page"] / seconds["explain"]))
        sizes = pd.DataFrame([count_bytes(browser, size) for size in SIZES]).set_index("data")
        print_table(sizes, **dict.fromkeys(sizes, 1))


if __name__ == "__main__":
    main()
