"""The built wheel, installed outside the checkout, runs a copy of examples/refunds, and the starter."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from rig.fleet import Process, clean_environment, new_database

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


def test_the_starter_pays_once_its_exported_definitions_are_applied(fleet, python, tmp_path):
    shutil.copy(SDK.parents[1] / "cli/src/init/app.py", tmp_path)
    key = fleet.command("key", "create", "--app=shop")
    here = {"cwd": tmp_path, "env": clean_environment(LEASEHOLD_URL=fleet.url, LEASEHOLD_API_KEY=key)}
    definitions = tmp_path / "shop.json"
    definitions.write_bytes(subprocess.check_output([python, "-m", "leasehold", "app:app"], **here))
    fleet.command("apply", str(definitions), f"--url={fleet.url}", f"--api-key={fleet.keys['ops']}")
    app = Process([python, "app.py"], "is connected", **here)
    try:
        task = fleet.ada.submit("support", {"order": "A1"})
        fleet.bob.decide(fleet.open_review(task), "approve")
        assert fleet.ada.result(task) == "Paid back 4200 cents for A1."
    finally:
        app.kill()
