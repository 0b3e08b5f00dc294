import signal

import pytest
from production.rig.process import Processes

from .rig.fleet import Fleet
from .rig.gateway import Gateway
from .rig.shop import Shop
from .rig.slack import Slack

# These must unwind like Ctrl-C, or the servers would be left running.
for number in (signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, signal.default_int_handler)


@pytest.fixture(scope="session")
def fleet():
    with Processes() as processes:
        yield Fleet(processes)


@pytest.fixture
def processes():
    with Processes() as started:
        yield started


@pytest.fixture
def team(fleet):
    return fleet.new_team()


@pytest.fixture
def shop(team, processes):
    return Shop(team, processes)


@pytest.fixture
def gateway(team, processes):
    return Gateway(team, processes)


@pytest.fixture
def slack(fleet, processes):
    stand_in = Slack(fleet, processes)
    yield stand_in
    assert stand_in.invalid == []
