"""An app collects agents and tools, writes their definitions, and serves them to Leasehold."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar, Unpack, cast, get_args

from pydantic_core import to_jsonable_python

from . import _endpoints
from ._asgi import Message, Receive, Send, Server
from ._guard import unguarded
from ._planners import step_planner
from ._registry import Registry, checked_name
from ._serving import Planner, logger
from ._threads import Threads
from .dialing.dialer import Dialer
from .dialing.requests import Requests
from .durable.function import DurableFunction
from .durable.planner import DurablePlanner
from .options import (
    AgentOptions,
    AllowanceOptions,
    ChannelOptions,
    GatewayOptions,
    ModelOptions,
    Ref,
    ToolOptions,
    stated,
)
from .protocol import Action, Decision, Step
from .records import Risk
from .tools import LOOKUP_RULES, Tool, ToolContext
from .webhooks import Verifier

ToolT = TypeVar("ToolT", bound=Callable[..., Any])
PlannerT = TypeVar("PlannerT", bound=Callable[[Step[Any]], Decision | Action | Awaitable[Decision | Action]])
DurableT = TypeVar("DurableT", bound=Callable[..., Awaitable[Any]])


class App:
    """With a `name`, an app that dials out to Leasehold. `build` is the version of its code.

    With a `url` instead, it is an ASGI application that workers reach there, and it answers only signed requests. Both
    they and the app read the signing secret from the environment variable `secret_env`; `secrets` gives the app the
    ones to accept instead. In either kind, at most `threads` plain functions run at once.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        name: str | None = None,
        build: str | None = None,
        secret_env: str = "LEASEHOLD_SIGNING_SECRET",
        secrets: Sequence[str] | None = None,
        threads: int = 64,
    ) -> None:
        if (url is None) == (name is None):
            raise TypeError("pass either `name`, for an app that dials out, or the `url` at which workers reach it")
        self._url = url and url.rstrip("/")
        self._name = None if name is None else checked_name(name, "app")
        self._build = build or None
        self._secret_env = secret_env
        self._secrets = secrets
        self._server = Server(self._load_verifier)
        self._threads = Threads(threads)
        self._tools = Registry[Tool]("tool")
        self._agents = Registry[Planner]("agent")
        self._models = Registry[None]("model")
        self._allowances = Registry[None]("allowance")
        self._channels = Registry[None]("channel")
        self._gateways = Registry[None]("gateway")
        self._durables: dict[str, DurableFunction] = {}
        self._durable_planner = DurablePlanner()
        self._dialer: Dialer | None = None

    def _load_verifier(self) -> Verifier:
        # Not at construction: writing the definitions needs no secret.
        if self._secrets is not None:
            return Verifier(self._secrets)
        if secret := os.environ.get(self._secret_env):
            return Verifier(secret)
        raise ValueError(
            f"{self._secret_env} is not set. Give the app and the workers the same value: "
            "whsec_$(openssl rand -base64 32)"
        )

    def _transport(self, path: str, **http: Any) -> dict[str, Any]:
        if self._name:
            return {"app": self._name}
        return {"http": {"url": f"{self._url}/{path}", **http}, "signing_secret": {"env": self._secret_env}}

    def tool(
        self,
        *,
        risk: Risk,
        name: str | None = None,
        lookup: Callable[[ToolContext], Any] | None = None,
        **options: Unpack[ToolOptions],
    ) -> Callable[[ToolT], ToolT]:
        """Makes a function a tool, described by its docstring and type hints. Outside a planner it works as before.

        `lookup` settles a write whose reply was lost: it returns the receipt of the write with the context's
        idempotency key, or else None or False. A person carries out an R4 tool, so its function is never served.
        """
        if risk not in get_args(Risk):
            raise ValueError(f"a risk is one of R0 to R4, not {risk!r}")

        def register(given: ToolT) -> ToolT:
            function = unguarded(given)
            key = self._tools.new_name(name, function)
            tool = Tool(key, function, is_write=risk >= "R2", lookup=lookup, threads=self._threads)
            definition: dict[str, Any] = {"risk": risk, "parameters": tool.schema, **stated(options)}
            if result := options.get("result"):
                definition["result"] = stated(result)
            if approval := options.get("approval"):
                definition["approval"] = stated(approval)
                if ignored := approval.get("ignore_untrusted"):
                    definition["approval"]["ignore_untrusted"] = [*map(self._tools.resolve, ignored)]
            if compensate := options.get("compensate"):
                definition["compensate"] = {**compensate, "tool": self._tools.resolve(compensate["tool"])}
            if risk != "R4":
                definition |= self._transport(f"tools/{key}", method="POST", body=_endpoints.BODY_TEMPLATE)
                self._tools.served[key] = tool
                self._server.endpoints["POST", f"tools/{key}"] = partial(_endpoints.call, tool)
            if lookup:
                url = self._url and f"{self._url}/lookups/{key}?key={{idempotency_key}}"
                definition["lookup"] = stated({"url": url, **LOOKUP_RULES})
                self._server.endpoints["GET", f"lookups/{key}"] = partial(_endpoints.look_up, tool)
            self._tools.add(key, function, tool.guarded, **definition)
            return cast(ToolT, tool.guarded)

        return register

    def durable(
        self,
        *,
        name: str | None = None,
        tools: Sequence[Ref] = (),
        spawns: Sequence[Ref] = (),
        timeout: str | None = None,
        messages: bool = False,
        shadow: bool = False,
        **options: Unpack[AgentOptions],
    ) -> Callable[[DurableT], DurableT]:
        """Makes an agent of `async def function(ctx, input)`. `timeout` bounds the work between two commits.

        The function may run again from the top at any time, so all that it does or learns must go through `ctx`.
        `shadow` lets it run as a shadow, and so promises that its steps change nothing.
        """

        def register(function: DurableT) -> DurableT:
            agent = self._agents.new_name(name, function)
            durable = DurableFunction(function, self._tools, self._agents, self._threads)
            planner = partial(self._durable_planner.decide, durable)
            settings = {"timeout": timeout, "messages": messages or None, "shadow": shadow or None}
            self._add_planner(agent, function, planner, durable.input_schema, settings, tools, spawns, options)
            self._durables[agent] = durable
            return function

        return register

    def agent(
        self,
        *,
        name: str | None = None,
        tools: Sequence[Ref] = (),
        spawns: Sequence[Ref] = (),
        timeout: str | None = None,
        messages: bool = False,
        shadow: bool = False,
        **options: Unpack[AgentOptions],
    ) -> Callable[[PlannerT], PlannerT]:
        """Makes a function the planner of an agent, and leaves the function as it is. `timeout` is for one step.

        A step is asked for again if its decision was not committed, so a planner must have no side effects. With
        `messages`, an inbound app is steered by `Message` observations, as one that dials out is, and not by feedback.
        `shadow` lets it run as a shadow.
        """

        def register(function: PlannerT) -> PlannerT:
            agent = self._agents.new_name(name, function)
            planner, input_schema = step_planner(function, self._threads)
            settings = {"timeout": timeout, "messages": messages or None, "shadow": shadow or None}
            self._add_planner(agent, function, planner, input_schema, settings, tools, spawns, options)
            return function

        return register

    def _add_planner(
        self,
        name: str,
        function: Callable[..., Any],
        planner: Planner,
        input_schema: dict[str, Any],
        settings: Mapping[str, Any],
        tools: Sequence[Ref],
        spawns: Sequence[Ref],
        options: AgentOptions,
    ) -> None:
        definition = {
            "planner": stated({**self._transport(f"planners/{name}"), **settings}),
            **({"input_schema": input_schema} if input_schema else {}),
            **self._agent_keys(tools, spawns, options),
        }
        self._agents.served[name] = planner
        self._server.endpoints["POST", f"planners/{name}"] = partial(_endpoints.plan, name, planner)
        self._agents.add(name, function, function, **definition)

    def _agent_keys(self, tools: Sequence[Ref], spawns: Sequence[Ref], options: AgentOptions) -> dict[str, Any]:
        """With names in place of functions."""
        keys = {"tools": [*map(self._tools.resolve, tools)], "spawns": [*map(self._agents.resolve, spawns)], **options}
        if any(isinstance(check, Mapping) for check in options.get("accept") or ()):
            keys["accept"] = [
                check if isinstance(check, str) else {**check, "call": self._tools.resolve(check["call"])}
                for check in options["accept"]
            ]
        return keys

    def model(self, alias: str, /, **options: Unpack[ModelOptions]) -> str:
        """Declares a model for `model_agent`, and returns `alias`. The workers call it, so they need its key."""
        return self._models.declare(alias, stated(options))

    def allowance(self, name: str, /, **options: Unpack[AllowanceOptions]) -> str:
        """Declares a cap on a sum over a rolling window, and returns `name` for the `draws` of tools."""
        return self._allowances.declare(name, stated(options))

    def channel(self, name: str, /, **options: Unpack[ChannelOptions]) -> str:
        """Declares a Slack channel or mailboxes, and returns `name` for an approval's `notify` and `escalate`."""
        return self._channels.declare(name, stated(options))

    def gateway(
        self, name: str, /, *, tools: Sequence[Ref] = (), agents: Sequence[Ref] = (), **options: Unpack[GatewayOptions]
    ) -> str:
        """Offers these tools and agents to MCP clients and to `Client.call`, and returns `name`."""
        offered = {"tools": [*map(self._tools.resolve, tools)], "agents": [*map(self._agents.resolve, agents)]}
        return self._gateways.declare(name, {**offered, **stated(options)})

    def model_agent(
        self,
        name: str,
        *,
        model: str,
        instructions: str | None = None,
        tools: Sequence[Ref] = (),
        spawns: Sequence[Ref] = (),
        fallback: Sequence[str] | None = None,
        actions: Sequence[str] | None = None,
        timeout: str | None = None,
        **options: Unpack[AgentOptions],
    ) -> str:
        """Declares an agent that Leasehold's own loop plans with `model`, and returns its name."""
        planner = {"model": model, "instructions": instructions, "fallback": fallback, "actions": actions}
        definition = {"planner": stated({**planner, "timeout": timeout}), **self._agent_keys(tools, spawns, options)}
        return self._agents.declare(name, definition)

    def definitions(self) -> dict[str, Any]:
        """The content of a definition file, as JSON values."""
        sections = {"tools": self._tools.definitions, "agents": self._agents.definitions}
        optional = (self._models, self._allowances, self._channels, self._gateways)
        sections |= {f"{each.kind}s": each.definitions for each in optional if each.definitions}
        return dict(to_jsonable_python(sections))

    async def connect(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        slots: int = 128,
        drain: float = 30,
        signals: bool = True,
    ) -> None:
        """Serves Leasehold until `close`, SIGTERM or SIGINT, and then drains for up to `drain` seconds.

        It finds the API as `Client` does, and takes `slots` requests at once on each of its two connections. Pass
        `signals=False` if something else in the process handles signals.
        """
        if self._name is None:
            raise TypeError("only App(name=…) dials out; serve App(url) with an ASGI server")
        if self._dialer:
            raise RuntimeError("the app is connected already")
        if not 1 <= slots <= 10_000:
            raise ValueError(f"`slots` is 1 to 10,000, not {slots}")
        requests = Requests(self._agents.served, self._tools.served)
        self._dialer = Dialer(self._name, self._build, slots, self.definitions(), requests)
        try:
            await self._dialer.serve(url, api_key, drain=drain, signals=signals)
        finally:
            self._dialer = None
            self._durable_planner.abandon_all()

    def run(self, url: str | None = None, api_key: str | None = None, *, slots: int = 128, drain: float = 30) -> None:
        """`connect`, on an event loop of its own. It logs to stderr, unless logging has been set up."""
        if not logger.hasHandlers():
            logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
            logger.setLevel(logger.level or logging.INFO)
        asyncio.run(self.connect(url, api_key, slots=slots, drain=drain))

    def close(self) -> None:
        """Has `connect` or `run` drain and return. Any thread may call it."""
        if dialer := self._dialer:
            dialer.close()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if self._name:
            raise TypeError("App(name=…) dials out, so start it with `run` or `connect`")
        await self._server(scope, receive, send)
