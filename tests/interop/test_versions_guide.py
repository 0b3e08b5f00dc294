"""The guide in docs/versions.md, followed with `leasehold dev` and examples/versions."""

import re

from production.rig.process import ROOT

from .rig.guide import Guide, assert_shows, task_id


def test_a_wrong_answer_leads_to_a_fix_that_pays_only_once_it_runs_live_tasks(
    processes,
):
    guide, folder = Guide("docs/versions.md", processes), processes.folder
    block, shell = guide.block, guide.shell
    for name in ("agent.yaml", "shop.yaml", "shop_and_model.py"):
        text = (ROOT / "examples/versions" / name).read_text()
        (folder / name).write_text(guide.local(text))
    start_shop, start_dev = guide.commands("shop_and_model.py")
    shop = guide.terminal(start_shop)
    guide.dev(start_dev)
    shop.await_log("running")

    def paid():
        return re.findall(r"Refunded (\w+)", shop.log())

    task = task_id(shell(block("apply shop.yaml")))
    assert paid() == ["A5"]
    assert_shows(shell(f"TASK={task}\n" + block("task feedback")), block("[system]"))
    assert '"days_ago": 20' in shell(f"TASK={task}\n" + block("--as-case"))

    guide.save("cases.yaml", "cases:")
    failed = shell("leasehold eval cases.yaml && exit 1; test $? = 3")
    assert_shows(failed, block("FAILED"))
    guide.save("agent.yaml", "agents:")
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
