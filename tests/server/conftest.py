import pytest
from harness import Server


@pytest.fixture
def serve(machine):
    servers = []

    def start(*options, **more):
        servers.append(Server(machine, *options, **more))
        return servers[-1]

    yield start
    for server in servers:
        if server.process.poll() is None:
            server.stop()


@pytest.fixture
def server(serve):
    return serve()
