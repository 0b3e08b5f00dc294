import gc
import os
from contextlib import ExitStack, closing

import pytest

from leasehold import App
from rig.dialing import Shop
from rig.fleet import SECRET, Fleet
from rig.host import Host
from rig.mcp import board

# Pydantic AI would otherwise look for a newer release on the internet.
os.environ["PYDANTIC_AI_NO_VERSION_CHECK"] = "1"
# The frameworks would otherwise send traces to their makers.
os.environ.update(OPENAI_AGENTS_DISABLE_TRACING="1", LANGSMITH_TRACING_V2="false", LANGSMITH_TRACING="false")
# No test uses TLS, and each new client would read all of these certificates.
for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
    os.environ.pop(name, None)


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs only under `scripts/test-python-sdk --slow`")


def pytest_collection_finish():
    # Or each full collection would go through all that the frameworks have made on import.
    gc.freeze()


@pytest.fixture(scope="session")
def fleet():
    with ExitStack() as cleanup:
        yield Fleet(cleanup)


@pytest.fixture(scope="session")
def host():
    with closing(Host()) as host:
        yield host


@pytest.fixture
def app(host):
    """An empty app that is being served."""
    return host.mount(lambda url: App(url, secrets=[SECRET]))


@pytest.fixture
def start(fleet, app):
    """Applies the app, and submits a task as `ada`."""

    def start(agent, *arguments, **options):
        fleet.ops.apply(app)
        return fleet.ada.submit(agent, *arguments, **options)

    return start


@pytest.fixture
def post(fleet, host):
    """The name of an MCP write, which its owner approves."""
    server = {}
    host.mount(lambda url: server.update(url=f"{url}/mcp") or board)
    tool = {"risk": "R2", "mcp": {"server": "board", "tool": "post"}}
    fleet.ops.apply({"mcp_servers": {"board": server}, "tools": {"post": tool}})
    return "post"


@pytest.fixture
def shop(fleet):
    """An app that dials out, with a read and a payment."""
    with closing(Shop(fleet)) as shop:
        yield shop
