"""The first steps of docs/files.md and docs/privacy.md, followed with `leasehold dev`."""

import signal

from production.rig.installation import binary
from production.rig.process import attempt, free_port

from .rig.fleet import new_database
from .rig.guide import Guide


def start_dev(processes, guide, **settings):
    """Runs the guide's agent. Returns the settings that it needs besides those given."""
    (processes.folder / "agent.yaml").write_text(guide.block("agents:"))
    env = {
        "DATABASE_URL": new_database(processes),
        "LEASEHOLD_LISTEN": f"127.0.0.1:{free_port()}",
    }
    dev = processes.start(
        "dev",
        binary(),
        "dev",
        "agent.yaml",
        env=env | settings,
        stop_signal=signal.SIGTERM,
    )
    dev.await_log("running")
    return env


def test_a_log_is_uploaded_searched_and_downloaded(processes):
    guide, folder = Guide("files.md", processes), processes.folder
    start_dev(processes, guide)
    assert "09:14 ERROR the disk is full" in guide.shell(guide.block("file upload"))
    assert (folder / "copy.log").read_bytes() == (folder / "server.log").read_bytes()
    for holding in ("multipart", "file: large"):
        guide.shell(
            "cat > tools.yaml; leasehold check tools.yaml", guide.block(holding)
        )


def test_an_input_is_masked_encrypted_and_erased(processes):
    guide = Guide("privacy.md", processes)
    key = guide.shell(
        guide.block("openssl").replace(
            "leasehold dev agent.yaml", "printenv LEASEHOLD_ENCRYPTION_KEY"
        )
    )
    env = start_dev(processes, guide, LEASEHOLD_ENCRYPTION_KEY=key.strip())
    printed = guide.shell(guide.block("task submit"))
    assert [it in printed for it in ("***", "adult", "Erased 1 task", "1985-12")] == [
        True,
        True,
        True,
        False,
    ]
    refused = attempt(binary(), "api", env=env)
    assert (refused.returncode, "no key is given" in refused.stderr) == (1, True)
    guide.shell(
        "cat > tools.yaml; leasehold check tools.yaml", guide.block("card.number")
    )
