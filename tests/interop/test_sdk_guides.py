"""The examples of docs/python.md and docs/typescript.md that need no model."""

import pytest

from .rig.guide import Guide, task_id
from .rig.page import Page
from .rig.sdks import install_typescript, python_settings

CONNECTED = "connected to"
REVIEW = 'leasehold review --api-key "$(cat .leasehold/reviewer.key)"'


@pytest.fixture
def guide(processes):
    """It has the app.py that the Python guide builds on."""
    guide = Guide("docs/first-agent.md", processes, **python_settings())
    guide.save("app.py", "@app.durable")
    guide.page = Page("docs/approval.md")
    guide.add_to_app("@app.tool")
    guide.page = Page("docs/python.md")
    return guide


def test_the_python_app_passes_its_unit_test_and_its_evaluation(guide):
    guide.save("test_app.py", "testing.run")
    assert "1 passed" in guide.shell("python -m pytest test_app.py")
    guide.page = Page("docs/evaluation.md")
    guide.save("cases.yaml", "app: [python")
    assert "1 of 1" in guide.shell("leasehold eval cases.yaml")


def test_the_python_clients_reach_the_agents_of_their_sections(guide):
    for name in ("returns", "desk", "refunds", "summarise", "counter", "quote"):
        guide.add_to_app(f"def {name}(")
    for call in ("app.gateway(", "app.model("):
        guide.add_to_app(call)
    guide.dev("leasehold dev -- python app.py", ready=CONNECTED)

    assert guide.python("client.chat(") == "Which order?\nA1 costs 4200 cents.\n"
    (guide.folder / "orders.csv").write_text("A1\nA2\n")
    guide.python("download_to")
    assert (guide.folder / "report.txt").read_text() == "2 lines"
    quote = """leasehold task submit quote --input '{"order": "A1"}' --wait"""
    assert "4200" in guide.shell(quote)
    task = task_id(guide.shell("leasehold task submit returns"))
    guide.shell(f"leasehold task signal {task} parcel_returned")
    assert "8400" in guide.shell(f"leasehold task watch {task}")
    guide.save("caller.py", "shop.call(")
    caller = guide.terminal("python caller.py")
    guide.review(REVIEW)
    caller.await_log("4200\nPaid back 500 cents.\n")


def test_the_typescript_app_pays_once_it_is_approved(processes):
    guide = Guide("docs/typescript.md", processes)
    install_typescript(guide.folder)
    guide.save("shop.ts", "export const support")
    guide.save("app.ts", "await connect(")
    guide.save("shop.test.ts", "simulate(")
    assert "pass 1" in guide.shell("npx tsx --test shop.test.ts")

    guide.dev(guide.block("leasehold dev"), ready=CONNECTED)
    submit, review = guide.commands("task submit")
    task = task_id(guide.shell(submit))
    guide.review(review)
    assert "Paid back 4200 cents for A1." in guide.shell(f"leasehold task watch {task}")
