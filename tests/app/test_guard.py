"""Who may talk to the server. Every request goes to the test's own server."""

from contextlib import closing
from urllib.parse import urlsplit

import pytest

from evocf.app.guard import MAX_BYTES


def status(client, path, body=None, **headers):
    with closing(client.connect()) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers)
        return connection.getresponse().status


def test_it_listens_on_the_loopback_behind_a_token_of_its_own(serve):
    client = serve()
    own, other = urlsplit(client.address), urlsplit(serve().address)
    assert own.hostname == "127.0.0.1"
    assert status(client, own.path) == 200
    for path in ("/", "/app/static/main.js", other.path, own.path[:-2] + "/", "/%C3%A9/"):
        assert status(client, path) == 403
    assert status(client, "/layout", "{}") == 403


def test_another_host_or_origin_is_refused(serve):
    client = serve()
    own = urlsplit(client.address)
    layout = own.path + "layout"
    assert status(client, layout, "{}", Origin=f"http://{own.netloc}") == 200
    assert status(client, layout, "{}", Origin="http://example.invalid") == 403
    assert status(client, layout, "{}", Origin="null") == 403
    assert status(client, own.path, Host=f"example.invalid:{own.port}") == 403


def test_a_large_request_is_refused_before_it_is_read(serve):
    client = serve()
    search = urlsplit(client.address).path + "search"
    assert status(client, search, "", **{"Content-Length": str(MAX_BYTES + 1)}) == 413
    assert status(client, search, "", **{"Transfer-Encoding": "chunked"}) == 411


@pytest.mark.parametrize("body", ["", "[]", '{"source": 1}', "[" * 100_000], ids=len)
def test_a_request_holds_only_texts(serve, body):
    client = serve()
    assert status(client, urlsplit(client.address).path + "search", body) == 400


def test_a_request_cannot_name_a_file(serve):
    client = serve()
    assert status(client, urlsplit(client.address).path + "app/static/../routes.py") == 404
    assert "not a file" in client.ask("download", client.fields({"file": "pages.py"}))["error"]
