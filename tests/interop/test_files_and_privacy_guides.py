"""The first steps of docs/files.md and docs/privacy.md, followed with `leasehold dev`."""

import json

from production.rig.installation import binary
from production.rig.process import attempt

from .rig.fleet import new_database
from .rig.guide import Guide


def test_a_log_is_uploaded_searched_and_downloaded(processes):
    guide, folder = Guide("docs/files.md", processes), processes.folder
    guide.save("agent.yaml", "agents:")
    dev = guide.dev("leasehold dev agent.yaml")
    assert "09:14 ERROR the disk is full" in guide.shell(guide.block("file upload"))
    assert (folder / "copy.log").read_bytes() == (folder / "server.log").read_bytes()
    guide.export_settings(dev)
    assert json.loads(guide.shell(guide.block("curl")))["size"] == 29


def test_an_input_is_masked_encrypted_and_erased(processes):
    guide, database = Guide("docs/privacy.md", processes), new_database(processes)
    guide.save("agent.yaml", "agents:")
    guide.dev(guide.block("openssl"), DATABASE_URL=database)
    printed = guide.shell(guide.block("task submit"))
    assert [it in printed for it in ("***", "adult", "Erased 1 task", "1985-12")] == [
        True,
        True,
        True,
        False,
    ]
    refused = attempt(binary(), "api", env=guide.env | {"DATABASE_URL": database})
    assert (refused.returncode, "no key is given" in refused.stderr) == (1, True)
