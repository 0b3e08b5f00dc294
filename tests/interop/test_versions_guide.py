"""The guide in docs/versions.md, followed with `leasehold dev` and examples/versions."""

import re
import signal
import sys

from production.rig.installation import binary
from production.rig.process import ROOT, free_port

from .rig.fleet import new_database
from .rig.guide import Guide


def assert_shows(printed, excerpt):
    """The excerpt's parts come in order, with anything in the place of each `…`."""
    parts = map(re.escape, excerpt.split("…\n"))
    assert re.search(".*".join(parts), printed, re.DOTALL), printed


def test_a_wrong_answer_leads_to_a_fix_that_pays_only_once_it_runs_live_tasks(
    processes,
):
    folder, port = processes.folder, str(free_port())
    guide = Guide("versions.md", processes)
    block, shell = guide.block, guide.shell
    for name in ("agent.yaml", "shop.yaml", "shop_and_model.py"):
        text = (ROOT / "examples/versions" / name).read_text()
        (folder / name).write_text(text.replace("9000", port))
    shop = processes.start("shop", sys.executable, "shop_and_model.py", port)
    address = f"127.0.0.1:{free_port()}"
    env = {"DATABASE_URL": new_database(processes), "LEASEHOLD_LISTEN": address}
    dev = processes.start("dev", binary(), "dev", env=env, stop_signal=signal.SIGTERM)
    for process in (shop, dev):
        process.await_log("running")

    def paid():
        return re.findall(r"Refunded (\w+)", shop.log())

    task = re.findall(r"^id +(\S+)", shell(block("apply shop.yaml")), re.MULTILINE)[-1]
    assert paid() == ["A5"]
    assert_shows(shell(f"TASK={task}\n" + block("task feedback")), block("[system]"))
    assert '"days_ago": 20' in shell(f"TASK={task}\n" + block("--as-case"))

    (folder / "cases.yaml").write_text(block("cases:"))
    failed = shell("leasehold eval cases.yaml && exit 1; test $? = 3")
    assert_shows(failed, block("FAILED"))
    (folder / "agent.yaml").write_text(block("agents:"))
    assert re.search(r"^\+ +- get_policy", shell(block("--canary 0%")), re.MULTILINE)

    assert_shows(shell(block("agent try")), block("Shadows proposed"))
    assert paid() == ["A5"]

    printed = shell(block("--canary 50%"))
    runs = re.findall(r'\(version (\d)\).*?"order":"(\w+)"', printed, re.DOTALL)
    of_candidate = [order for version, order in runs if version == "2"]
    assert (len(runs), paid()) == (8, ["A5", *of_candidate])
    assert re.search(rf"^tasks +{11 - len(of_candidate)} ", printed, re.MULTILINE)
    assert re.search(r"^feedback +0.00 from 1 ", printed, re.MULTILINE)

    assert "(version 2)" in shell(block("agent promote"))
    assert paid() == ["A5", *of_candidate, "A20"]
    assert "get_policy" in shell(block("--from 1"))
    assert "returns v2 (shadow)" in shell(block("stats --by"))
