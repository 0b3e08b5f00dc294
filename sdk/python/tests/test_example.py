"""The built wheel, installed outside the checkout, runs a copy of examples/refunds."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import sysconfig
import venv
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from rig.fleet import SECRET, Fleet, Process, clean_environment, new_database
from rig.proxy import Proxy

SDK = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def python(tmp_path_factory) -> str:
    """That of a new environment with the wheel. It borrows the other packages, so nothing is downloaded."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.check_call([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=SDK)
    (wheel,) = folder.glob("*.whl")
    venv.create(folder / "venv", symlinks=True)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = str(folder / "venv/bin/python")
    subprocess.check_call([python, "-m", "pip", "install", "--no-index", f"{wheel}[pydantic-ai]"], cwd=folder)
    assert (packages / "leasehold/py.typed").exists()
    return python


@pytest.fixture
def example(tmp_path) -> Path:
    return shutil.copytree(SDK.parents[1] / "examples/refunds", tmp_path / "refunds")


def test_one_command_plays_the_example_as_its_readme_shows(python, example):
    with new_database() as database:
        environment = clean_environment(DATABASE_URL=database, LEASEHOLD_BIN=os.environ["LEASEHOLD_BIN"])
        said = subprocess.check_output([python, "run.py"], cwd=example, env=environment, text=True)
    assert said.endswith("The shop has paid: 1800 for A2\n")
    assert said.strip() in (example / "README.md").read_text()


def test_a_worker_killed_during_the_refund_leaves_it_paid_once(python, example):
    with ExitStack() as cleanup:
        fleet, proxy = Fleet(cleanup), cleanup.enter_context(Proxy())
        here = {"cwd": example, "env": clean_environment(SUPPORT_URL=proxy.url, LEASEHOLD_SIGNING_SECRET=SECRET)}
        subprocess.check_call([python, "-c", "import shop; shop.add_order('acme', 'A1', 4200)"], **here)
        definitions = example / "support.json"
        definitions.write_bytes(subprocess.check_output([python, "-m", "leasehold", "support:app"], **here))
        fleet.command("apply", str(definitions), f"--url={fleet.url}", f"--api-key={fleet.keys['ops']}")
        serve = [python, "-m", "uvicorn", "support:app", "--port=0"]
        server = Process(serve, r"running on (http://[\d.:]+)", **here)
        cleanup.callback(server.kill)
        proxy.target = server.ready[1]
        shop = cleanup.enter_context(closing(sqlite3.connect(example / "shop.db")))

        def paid():
            return shop.execute("SELECT order_id, cents, reference FROM refunds").fetchall()

        ticket = fleet.ada.submit("router", {"order": "A1", "message": "Refund, please"})
        (child,) = next(event.data["task_ids"] for event in fleet.ada.stream(ticket) if "spawned" in event.type)
        review = fleet.open_review(child)
        assert paid() == []

        proxy.lose_reply(b"POST /tools/refund ", hang_up=False)
        fleet.bob.decide(review, "approve")
        assert proxy.lost.wait(60)
        assert fleet.worker.kill() == -signal.SIGKILL
        refund = fleet.ada.calls(child)[-1]
        assert (refund.state, paid()) == ("running", [("A1", 4200, refund.idempotency_key)])

        assert fleet.expire_leases() == 1
        fleet.start_worker()
        assert fleet.ada.result(ticket) == "We have paid back 4200 cents for order A1."
        assert {"lease.lost", "call.looked_up"} <= {event.type for event in fleet.ada.events(child)}
        assert (len(paid()), proxy.count(b"POST /tools/refund "), proxy.count(b"POST /tools/hold_")) == (1, 1, 1)
