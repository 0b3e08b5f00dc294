import pytest

from ..rig.postgres import Postgres
from ..rig.process import Processes
from ..rig.shop import Shop


@pytest.fixture
def postgres(processes: Processes) -> Postgres:
    return Postgres(processes)


@pytest.fixture
def shop(processes: Processes) -> Shop:
    return Shop(processes)
