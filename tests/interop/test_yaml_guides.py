"""The guides whose agents and tools are YAML alone, followed with `leasehold dev`."""

import json
import os
import quopri
import re
import sys
from pathlib import Path

import pytest
from production.rig.process import until

from .rig.guide import Guide, assert_shows, task_id
from .rig.page import Page


def test_a_policy_pays_small_refunds_at_once_and_large_ones_after_two_votes(processes):
    guide = Guide("docs/policy.md", processes)
    guide.save("policy.yaml", "allowances:")
    guide.save("shop.py", "class Shop")
    shop = guide.terminal("python3 shop.py")
    guide.dev("leasehold dev policy.yaml")
    small, large, vote, second, over, after_mail, allowances = guide.commands("67000")

    guide.shell(small)
    task = task_id(guide.shell(large))
    assert "1 of 2" in guide.review(vote)
    guide.review(second)
    guide.shell(f"leasehold task watch {task}")
    assert "per_customer" in guide.shell(f"set +e\n{over}\ntest $? = 3")
    guide.shell(after_mail)
    guide.await_output("leasehold review list", "approval")
    assert guide.block("caution") in guide.shell("leasehold review")
    assert "68500" in guide.shell(allowances)
    assert re.findall(r'Paid .*"cents":(\d+)', shop.log()) == ["1500", "67000"]
    typed, shown = guide.block("leasehold explain").split("\n", 1)
    assert guide.shell(typed.removeprefix("$ ")) == shown


def test_an_imported_api_gets_a_token_and_calls_back(processes):
    guide = Guide("docs/tools.md", processes)
    guide.save("openapi.yaml", "openapi: 3")
    guide.save("studio.py", "class Studio")
    typed, shown = guide.block("> tools.yaml").split("\n", 1)
    assert guide.shell(f"exec 2>&1\n{typed.removeprefix('$ ')}") == shown
    studio = guide.terminal("python3 studio.py")
    dev = guide.dev(guide.block("leasehold dev"))
    assert "Bearer [secret]" in guide.shell(guide.block("studio get_film"))

    tools = guide.folder / "tools.yaml"
    tools.write_text(tools.read_text().replace("  render:\n", guide.block("callback:")))
    until("the change to be applied", lambda: dev.log().count("Applied") == 2)
    call, review = guide.commands("studio render")
    caller = guide.terminal(call)
    guide.review(review)
    (url,) = until("the render", lambda: re.findall(r"back at (\S+)\n", studio.log()))
    guide.env["CALLBACK"] = url
    assert guide.shell(*guide.commands("$CALLBACK")) == '{"taken":true}'
    caller.await_log('{"file":"7.mp4"}')


def test_tasks_wait_out_an_outage(processes):
    guide = Guide("docs/outages.md", processes)
    guide.save("shop.yaml", "check_order:")
    guide.dev("leasehold dev shop.yaml")
    submit, _ = guide.commands("leasehold destinations")
    guide.shell(submit)
    guide.await_output("leasehold destinations", "down")
    stock, serve, _ = guide.commands("leasehold stats")
    guide.terminal(f"{stock}\n{serve}")
    guide.await_output("leasehold stats", "20 of 20")
    assert (guide.folder / "shop.log").read_text().count("GET /orders/7") == 20


def test_a_mail_says_that_a_refund_waits(processes):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    guide = Guide("docs/channels.md", processes, PATH=path, PYTHONUNBUFFERED="1")
    guide.save("refunds.yaml", "refunder:")
    server, dev, submit = guide.commands("aiosmtpd")
    mail = guide.terminal(server.removeprefix("pip install aiosmtpd && "))
    guide.dev(dev)
    guide.shell(submit)
    mail.await_log("END MESSAGE")
    text = quopri.decodestring(mail.log()).decode()
    assert "Subject: Approval needed: refund by refunder" in text
    assert_shows(text, re.sub(r"[\da-f-]{36}\n", "", guide.block("Impact:")))


def test_a_thread_is_held_in_a_terminal_over_http_and_in_a_case(processes):
    guide = Guide("docs/threads.md", processes)
    guide.save("greeter.yaml", "greeter:")
    guide.export_settings(guide.dev("leasehold dev greeter.yaml"))
    said = guide.shell(*guide.commands("leasehold chat"), "Good morning\nAda\n")
    assert "Hello, Ada. You began with: Good morning" in said
    assert '"cursor":"1-1"' in guide.shell(guide.block("Idempotency-Key"))
    assert "task_id" in guide.shell(guide.block("support/messages"))
    assert json.loads(guide.shell(guide.block("/tokens")))["token"].startswith("lht_")
    assert "Answer in German" in guide.shell(guide.block("memory set"))
    guide.shell(guide.block("thread erase"))
    assert "ticket-7" not in guide.shell("leasehold thread list")

    guide.page = Page("docs/evaluation.md")
    guide.save("cases.yaml", "turns:")
    assert "1 of 1" in guide.shell("leasehold eval cases.yaml")


@pytest.mark.parametrize("holding", ["must_approve", "rubric"])
def test_the_cases_for_a_model_run_as_far_as_its_missing_key(processes, holding):
    guide = Guide("docs/definitions.md", processes)
    guide.save("support.yaml", "support:")
    guide.page = Page("docs/evaluation.md")
    guide.save("cases.yaml", holding)
    assert "MODEL_KEY" in guide.shell(
        "leasehold eval cases.yaml && exit 1; test $? = 3"
    )
