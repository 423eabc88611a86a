"""The manual's web handler, asked as a server would ask it."""

import asyncio
import json
import re
import threading
from pathlib import Path

import pytest

PAGE = Path(__file__).parent.parent / "docs" / "service.md"
ROW = {"income": 2000, "debt": 600}


@pytest.fixture
def service():
    """The names that the handler's code defines."""
    code, names = re.search("```python(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1], {}
    exec(code, names)
    return names


async def post(app, body):
    sent = []

    async def receive():
        return {"type": "http.request", "body": body.encode()}

    async def send(message):
        sent.append(message)

    await app({"type": "http", "method": "POST", "path": "/advice", "headers": []}, receive, send)
    return sent[0]["status"], json.loads(sent[1]["body"])


def test_a_request_gets_advice_that_works(service):
    service.update(METHOD=service["evocf"].Evolution(max_evaluations=300), TIMEOUT=None)
    status, answer = asyncio.run(post(service["app"], json.dumps(ROW)))
    assert (status, answer["status"], answer["notes"]) == (200, "found", [])
    assert answer["options"]
    for option in answer["options"]:
        assert service["decide"](ROW | {each["feature"]: each["new"] for each in option["changes"]})


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('{"income": 2000}', "debt"),
        ('{"income": "much", "debt": 600}', "income"),
        ('{"income": [1, 2], "debt": 600}', "income"),
        ('{"income": {"net": 2}, "debt": 600}', "income"),
        ("[2000, 600]", "JSON object"),
        ('{"income": ', "Expecting value"),
    ],
)
def test_bad_input_is_refused_with_its_cause(service, body, words):
    status, answer = asyncio.run(post(service["app"], body))
    assert status == 422
    assert words in answer["error"]


def test_a_model_that_hangs_gives_a_timeout(service):
    released = threading.Event()

    def hangs(rows):
        released.wait()
        return rows["income"] > 0

    async def ask():
        try:
            return await post(service["app"], json.dumps(ROW))
        finally:
            released.set()

    explainer = service["evocf"].Explainer(hangs, features=service["features"])
    service.update(explainer=explainer, TIMEOUT=0.05)
    assert asyncio.run(ask())[0] == 504
