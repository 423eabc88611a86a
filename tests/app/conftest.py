import pytest

from tests.app.support import EXPLAINER, ROW, TARGET, Client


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
