"""The README's agent, and the three pages that lead from a first agent to production."""

import os
import re
from uuid import uuid4

from production.rig.process import until

from .rig.fleet import new_database
from .rig.guide import Guide, assert_shows, task_id
from .rig.page import Page
from .rig.sdks import python_settings

CONNECTED = "is connected"


def test_the_readmes_agent_pays_once_it_is_approved(processes):
    guide = Guide("README.md", processes, **python_settings())
    guide.save("app.py", "@app.durable")
    dev, submit, review = guide.commands("leasehold dev")
    guide.terminal(dev).await_log(CONNECTED)
    task = task_id(guide.shell(submit))
    assert "4200" in guide.review(review)
    assert "Paid back 4200 cents for A1." in guide.shell(f"leasehold task watch {task}")


def test_an_agent_outlives_a_restart_and_pays_once_though_a_reply_is_lost(processes):
    guide = Guide("docs/first-agent.md", processes, **python_settings())
    block, shell = guide.block, guide.shell
    guide.save("app.py", "@app.durable")
    first = guide.terminal(block("leasehold dev"))
    first.await_log(CONNECTED)
    task = guide.env["TASK"] = task_id(shell(block("task submit")))
    guide.await_output(f"leasehold task show {task}", "(signal)")
    first.kill()
    dev = guide.terminal(block("leasehold dev"))
    dev.await_log(CONNECTED)
    assert "We can pay back 2100 cents." in shell(block("task signal"))
    assert [it.log().count("Looking up A1") for it in (first, dev)] == [1, 0]

    def paid():
        return re.findall(r"Paying 2100 cents for (\w+)", dev.log())

    guide.page = Page("docs/approval.md")
    guide.add_to_app("@app.tool")
    until("the app to connect again", lambda: dev.log().count(CONNECTED) > 1)
    task = task_id(shell(block('"A1"}\'')))
    guide.await_output("leasehold task list", "in_review")
    assert paid() == []
    assert_shows(guide.review(block("leasehold review")), block("revision 1"))
    assert "Paid back 2100 cents." in shell(f"leasehold task watch {task}")

    watch = guide.terminal(block("--watch"))
    guide.review(block("leasehold review"))
    watch.await_log("Paid back 2100 cents.")
    assert_shows(watch.log(), block("call.uncertain").replace("\n", "…\n"))
    assert paid() == ["A1", "B2"]


def test_the_same_app_pays_once_on_a_fleet(processes):
    guide = Guide("docs/first-agent.md", processes, **python_settings())
    block, shell = guide.block, guide.shell
    guide.save("app.py", "@app.durable")
    guide.page = Page("docs/approval.md")
    guide.add_to_app("@app.tool")
    guide.page = Page("docs/production.md")
    # These stand for the first block, whose addresses are made up.
    guide.env |= {
        "DATABASE_URL": new_database(processes),
        "AMQP_URL": os.environ["LEASEHOLD_TEST_AMQP_URL"],
        "LEASEHOLD_NAMESPACE": f"guide-{uuid4().hex}",
    }

    shell(block("leasehold migrate"))
    guide.terminal(block("leasehold reaper &"))
    url = guide.local("http://127.0.0.1:8080")
    guide.await_output(f"curl --silent {url}/readyz || true", '"reaper":"up"')
    app = guide.terminal(block("leasehold apply"))
    app.await_log(CONNECTED)
    guide.env["LEASEHOLD_URL"] = url
    guide.await_output("leasehold apps --api-key $(cat ops.key)", "slots in use")
    assert not re.search("warning|failed", shell(block("leasehold doctor")))

    assert guide.python("Client") == "in_review\nPaid back 2100 cents.\n"
    assert guide.python("Client") == "succeeded\nPaid back 2100 cents.\n"
    assert app.log().count("Paying") == 1
