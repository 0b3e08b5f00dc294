"""One task, whose first worker is killed in its second step, as Jaeger shows it."""

import json
import secrets
import threading
from dataclasses import dataclass
from typing import Any

import pytest

from ..rig.installation import Installation
from ..rig.jaeger import Jaeger
from ..rig.postgres import Postgres
from ..rig.process import Processes, until
from ..rig.rabbitmq import RabbitMq
from ..rig.shop import Shop
from ..rig.web import Reply, Request, serve

TRACE_ID, CALLER = secrets.token_hex(16), secrets.token_hex(8)
CONTENT = "a customer's private words"


class Model:
    """Asks for the read, then the write, then answers. Its second reply waits."""

    def __init__(self) -> None:
        self.is_held, self.may_go_on = threading.Event(), threading.Event()

    def answer(self, request: Request) -> Reply:
        messages = json.loads(request.body)["messages"]
        results = sum(message["role"] == "tool" for message in messages)
        if results == 1:
            self.is_held.set()
            self.may_go_on.wait(120)
        message: dict[str, object] = {"role": "assistant", "content": CONTENT}
        if results < 2:
            name = ["get_order", "refund"][results]
            function = {"name": name, "arguments": json.dumps({"note": CONTENT})}
            call = {"id": f"c{results}", "type": "function", "function": function}
            message["tool_calls"] = [call]
        reason = "tool_calls" if results < 2 else "stop"
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        choice = {"index": 0, "message": message, "finish_reason": reason}
        return 200, {"choices": [choice], "usage": usage}


@dataclass
class Trace:
    spans: list[Any]
    exported: bytes

    def operations(self, service: str) -> set[str]:
        own = [span for span in self.spans if span["service"] == service]
        return {span["operationName"].split()[0] for span in own}


@pytest.fixture(scope="module")
def trace() -> Trace:
    with Processes() as processes:
        jaeger, shop, model = Jaeger(processes), Shop(processes), Model()
        leasehold = Installation(
            processes,
            DATABASE_URL=Postgres(processes).url,
            AMQP_URL=RabbitMq(processes).url,
            OTEL_EXPORTER_OTLP_ENDPOINT=jaeger.otlp_endpoint,
            OTEL_BSP_SCHEDULE_DELAY="100",
        )
        api = leasehold.start("api", OTEL_SERVICE_NAME="api")
        leasehold.start("reaper", OTEL_SERVICE_NAME="reaper")
        first = leasehold.start("worker", "--lease=5s", OTEL_SERVICE_NAME="first")
        definitions = shop.definitions()
        url = serve(processes, model.answer)
        main = {"api": "openai-chat", "name": "scripted", "base_url": url}
        definitions["models"] = {"main": main}
        planner = {"model": "main", "instructions": CONTENT}
        definitions["agents"]["refunder"]["planner"] = planner
        leasehold.apply(definitions)

        parent = {"traceparent": f"00-{TRACE_ID}-{CALLER}-01"}
        task = leasehold.submit("refunder", parent, note=CONTENT)
        assert model.is_held.wait(60)
        until(
            "the first step's spans",
            lambda: (
                "execute_tool" in Trace(jaeger.spans(TRACE_ID), b"").operations("first")
            ),
        )
        first.kill()
        model.may_go_on.set()
        second = leasehold.start("worker", OTEL_SERVICE_NAME="second")
        assert leasehold.outcome(task) == "succeeded"
        assert "lease.lost" in leasehold.event_types(task)

        # A process that stops in good order sends its last spans.
        for process in (api, second):
            process.child.terminate()
            assert process.child.wait(60) == 0
        until(
            "Jaeger to store every span",
            lambda: len(jaeger.spans(TRACE_ID)) >= jaeger.passed_on[TRACE_ID],
        )
        return Trace(jaeger.spans(TRACE_ID), jaeger.exported)


def test_it_holds_the_request_and_both_workers_calls(trace: Trace) -> None:
    assert [span["service"] for span in trace.spans if span["parent"] == CALLER] == [
        "api"
    ]
    assert trace.operations("first") >= {"chat", "execute_tool"}
    assert trace.operations("second") >= {"invoke_agent", "chat", "execute_tool"}
    tools = {
        (span["service"], span["tags"].get("gen_ai.tool.name")) for span in trace.spans
    }
    assert tools >= {("first", "get_order"), ("second", "refund")}


def test_no_span_has_lost_its_parent(trace: Trace) -> None:
    known = {CALLER} | {span["spanID"] for span in trace.spans}
    orphans = [span for span in trace.spans if span["parent"] not in known]
    assert [(span["service"], span["operationName"]) for span in orphans] == []


def test_a_model_call_has_its_name_and_tokens(trace: Trace) -> None:
    chats = [
        span["tags"] for span in trace.spans if span["operationName"].startswith("chat")
    ]
    assert len(chats) == 3
    for tags in chats:
        assert tags["gen_ai.request.model"] == "scripted"
        assert tags["gen_ai.usage.input_tokens"] == "100"


def test_no_content_is_exported(trace: Trace) -> None:
    assert b"get_order" in trace.exported
    assert CONTENT.encode() not in trace.exported
