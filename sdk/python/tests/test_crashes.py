"""An app in a process of its own, which is killed or stopped, or whose worker is."""

import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

import pytest

from rig.dialing import until
from rig.fleet import Fleet, Process, clean_environment

TESTS = Path(__file__).parent
EFFECTS = ["first", "second", "pay", "last"]


@pytest.fixture(scope="module")
def fleet():
    """One of its own, as these tests kill its worker."""
    with ExitStack() as cleanup:
        yield Fleet(cleanup)


class Mortal:
    def __init__(self, fleet, folder, cleanup):
        self.fleet, self.folder, self.cleanup, self.name = fleet, folder, cleanup, f"mortal-{uuid4().hex[:8]}"
        (folder / "effects").touch()

    def start(self, drain=60):
        environment = clean_environment(
            APP_NAME=self.name,
            APP_DRAIN=str(drain),
            LEASEHOLD_URL=self.fleet.url,
            LEASEHOLD_API_KEY=self.fleet.keys["ops"],
            PYTHONPATH=str(TESTS.parent / "src"),
        )
        command = [sys.executable, "-P", "-W", "error", TESTS / "rig/mortal.py"]
        self.process = Process(command, "is connected", cwd=self.folder, env=environment)
        self.cleanup.callback(self.process.kill)

    def run_up_to(self, effect, **options):
        self.hold = self.folder / f"hold-{effect}"
        self.hold.touch()
        self.start(**options)
        task = self.fleet.ada.submit("clerk")
        until(lambda: effect in self.effects())
        return task

    def effects(self):
        return (self.folder / "effects").read_text().split()


@pytest.fixture
def mortal(fleet, tmp_path):
    with ExitStack() as cleanup:
        yield Mortal(fleet, tmp_path, cleanup)


@pytest.mark.parametrize("point", ["second", "pay", "last"])
def test_a_killed_app_repeats_only_the_step_that_was_under_way(fleet, mortal, point):
    task = mortal.run_up_to(point)
    assert mortal.process.kill() == -signal.SIGKILL
    mortal.hold.unlink()
    mortal.start()
    assert fleet.ada.result(task) == EFFECTS
    assert sorted(mortal.effects()) == sorted(EFFECTS + ([] if point == "pay" else [point]))


@pytest.mark.parametrize("point", ["second", "pay"])
def test_a_killed_worker_repeats_nothing(fleet, mortal, point):
    task = mortal.run_up_to(point)
    assert fleet.worker.kill() == -signal.SIGKILL
    mortal.hold.unlink()
    assert fleet.expire_leases() == 1
    fleet.worker = fleet.start_worker()
    assert (fleet.ada.result(task), mortal.effects()) == (EFFECTS, EFFECTS)


def test_an_app_follows_a_worker_that_stops_to_the_next(fleet, mortal):
    task = mortal.run_up_to("pay")
    old, fleet.worker = fleet.worker, fleet.start_worker()
    old.signal(signal.SIGTERM)
    until(lambda: any(app.name == mortal.name and len(app.connections) == 2 for app in fleet.ops.apps()))
    mortal.hold.unlink()
    assert (fleet.ada.result(task), mortal.effects(), old.wait()) == (EFFECTS, EFFECTS, 0)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_a_write_finish_before_the_app_ends(fleet, mortal, capsys, number):
    task = mortal.run_up_to("pay")
    mortal.process.signal(number)
    until(lambda: "is draining" in capsys.readouterr().err)
    mortal.hold.unlink()
    assert mortal.process.wait() == 0
    assert [call.state for call in fleet.ada.calls(task)] == ["succeeded"]
    mortal.start()
    assert (fleet.ada.result(task), mortal.effects()) == (EFFECTS, EFFECTS)
    assert "call.uncertain" not in {event.type for event in fleet.ada.events(task)}


def test_a_drain_ends_though_a_tool_hangs(fleet, mortal, capsys):
    task = mortal.run_up_to("pay", drain=0.1)
    mortal.process.signal(signal.SIGTERM)
    assert mortal.process.wait() == 0
    assert "stops with 1 writes" in capsys.readouterr().err
    fleet.ada.cancel(task)
