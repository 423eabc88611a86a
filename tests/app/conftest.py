import pytest

from tests.app.support import EXPLAINER, ROW, TARGET, Client, settled
from tests.browsers import DESKTOP


@pytest.fixture
def serve():
    """Starts real servers on free ports, and gives a client of each."""
    servers = []

    def start(explainer=EXPLAINER, target=TARGET, row=ROW, **question):
        servers.append(explainer.serve(target, row=row, browser=False, block=False, **question))
        client = Client(servers[-1].address)
        client.server = servers[-1]
        return client

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def open_app(serve, open_page):
    def start(*question, viewport=DESKTOP, **more):
        client = serve(*question, **more)
        page = open_page(client.address, viewport=viewport)
        page.client = client
        return settled(page)

    return start
