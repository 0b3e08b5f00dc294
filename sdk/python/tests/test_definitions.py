"""The definitions that an app writes."""

import json
import logging
from typing import Annotated

import pytest
from pydantic_ai import RunContext

from leasehold import ApiError, Finish, ToolContext, options


def test_a_tool_is_described_by_its_docstring_hints_and_decorator(app):
    @app.tool(risk="R1", permission="orders:read")
    def find(context: ToolContext, order: str, limit: int = 5) -> list[str]:
        """Finds an order's parcels."""
        return [order]

    tool = app.definitions()["tools"]["find"]
    assert (tool["description"], tool["risk"], tool["permission"]) == ("Finds an order's parcels.", "R1", "orders:read")
    assert tool["parameters"] == {
        "type": "object",
        "properties": {"order": {"type": "string"}, "limit": {"type": "integer", "default": 5}},
        "required": ["order"],
        "additionalProperties": False,
    }
    assert find(None, "A1") == ["A1"]


@pytest.mark.parametrize("hint", ["ToolContext", ToolContext | None, Annotated[ToolContext | None, "whose"]])
def test_the_context_is_never_an_argument(app, hint):
    @app.tool(risk="R0")
    def whoami(context: hint = None): ...

    assert app.definitions()["tools"]["whoami"]["parameters"]["properties"] == {}


def test_applying_says_what_changes(fleet, app):
    app.agent(name="fresh", description="Naïve 🙂", timeout="1m")(lambda step: Finish())
    effects = [fleet.ops.apply(app, dry_run=dry_run)[0].effect for dry_run in (True, False, False)]
    assert effects == ["created", "created", "unchanged"]


def test_applying_logs_the_servers_warnings(fleet, app, caplog):
    @app.tool(risk="R0", allow="args.cnets < 5")
    def misspelt(cents: int) -> None: ...

    (difference,) = fleet.ops.apply(app, dry_run=True)
    (warning,) = difference.warnings
    assert "tools.misspelt.allow" in warning
    assert ("leasehold", logging.WARNING, warning) in caplog.record_tuples


def test_the_options_of_a_tool_are_the_keys_of_its_definition(fleet):
    schemas = json.loads(fleet.command("schema"))["definitions"]
    written_by_the_app = {"risk", "parameters", "http", "mcp", "app", "lookup", "signing_secret"}
    assert set(options.ToolOptions.__annotations__) == set(schemas["Tool"]["properties"]) - written_by_the_app
    shapes = {name: name for name in ("Shaping", "Retry", "Tier", "Escalation", "Draw", "Slack", "Mail")}
    shapes |= {f"{name}Options": name for name in ("Model", "Allowance", "Channel")} | {"Approval": "ApprovalPolicy"}
    for ours, theirs in shapes.items():
        assert set(getattr(options, ours).__annotations__) == set(schemas[theirs]["properties"]), ours


def test_an_option_that_is_none_is_not_sent(app):
    app.tool(risk="R2", name="pay", business_key_scope=None, result={"failed": None, "keep": ["id"]})(lambda: None)
    tool = app.definitions()["tools"]["pay"]
    assert ("business_key_scope" in tool, tool["result"]) == (False, {"keep": ["id"]})


def test_the_server_judges_the_options(fleet, app):
    app.tool(risk="R3", name="pay")(lambda: None)
    with pytest.raises(ApiError, match=r"R3 needs `approval\.permission`"):
        fleet.ops.apply(app)


def _unhinted(order): ...


def _starred(*orders: str): ...


def _of_an_agent(context: RunContext[str]): ...


@pytest.mark.parametrize(
    ("declare", "words"),
    [
        (lambda app: app.tool(risk="R0", name="a")(_unhinted), "`order` of the tool `a` needs a type hint"),
        (lambda app: app.tool(risk="R0", name="a")(_starred), "cannot take `\\*orders"),
        (lambda app: app.tool(risk="R0", name="a")(_of_an_agent), "ToolContext in place of its RunContext"),
        (lambda app: app.tool(risk="R0")(lambda: None), "pass a `name`"),
        (lambda app: app.tool(risk="high"), "R0 to R4"),
        (lambda app: [app.tool(risk="R0", name="a")(lambda: None) for _ in range(2)], "already has the tool `a`"),
        (lambda app: app.agent(name="a", tools=[_starred])(_unhinted), "_starred is not exactly one tool"),
        (lambda app: app.agent(name="a")(lambda: None), "takes one argument"),
    ],
)
def test_a_mistake_is_named_where_it_is_made(app, declare, words):
    with pytest.raises((TypeError, ValueError), match=words):
        declare(app)
