import signal
from collections.abc import Iterator

import pytest

from .rig.process import Processes

# These must unwind like Ctrl-C, or the servers would be left running.
for number in (signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, signal.default_int_handler)


@pytest.fixture
def processes() -> Iterator[Processes]:
    with Processes() as started:
        yield started
