"""An app collects planners and tools, serves them over ASGI and writes their definitions."""

import inspect
import os
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar, Unpack, get_args

from pydantic_core import to_jsonable_python

from ._asgi import Message, Receive, Send, Server
from ._planners import planner_endpoint
from .options import AgentOptions, Ref, ToolOptions
from .protocol import Action, Decision, Step
from .records import Risk
from .tools import BODY_TEMPLATE, LOOKUP_RULES, ToolContext, lookup_endpoint, tool_endpoint
from .webhooks import Verifier

Planner = Callable[[Step[Any]], Decision | Action | Awaitable[Decision | Action]]
ToolT = TypeVar("ToolT", bound=Callable[..., Any])
PlannerT = TypeVar("PlannerT", bound=Planner)


class _Section:
    """The tools or the agents of an app."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.definitions: dict[str, dict[str, Any]] = {}
        self._functions: dict[str, Callable[..., Any]] = {}

    def name_for(self, function: Callable[..., Any], name: str | None) -> str:
        name = name or getattr(function, "__name__", "")
        if not name or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,127}", name):
            raise ValueError(f"{name!r} cannot name the {self.kind}: pass a `name` of letters, digits and `_.-`")
        if name in self.definitions:
            raise ValueError(f"the app already has the {self.kind} `{name}`")
        return name

    def add(self, name: str, function: Callable[..., Any], definition: dict[str, Any]) -> None:
        self._functions[name] = function
        self.definitions[name] = {"description": inspect.getdoc(function) or "", **definition}

    def resolve(self, ref: Ref) -> str:
        names = [ref] if isinstance(ref, str) else [name for name, known in self._functions.items() if known == ref]
        if len(names) != 1:
            raise ValueError(f"{getattr(ref, '__name__', ref)} is not exactly one {self.kind} of this app")
        return names[0]


def _stated(options: Mapping[str, Any]) -> dict[str, Any]:
    """A server refuses a key that is newer than itself, even if the value is null."""
    return {name: value for name, value in options.items() if value is not None}


class App:
    """An ASGI application that answers only requests which Leasehold has signed.

    `url` is where workers reach it. Both they and the app read the signing secret from the environment variable
    `secret_env`; `secrets` gives the app the ones to accept instead. At most `threads` plain functions run at once.
    """

    def __init__(
        self,
        url: str,
        *,
        secret_env: str = "LEASEHOLD_SIGNING_SECRET",
        secrets: Sequence[str] | None = None,
        threads: int = 64,
    ) -> None:
        self._url = url.rstrip("/")
        self._secret_env = secret_env
        self._secrets = secrets
        self._server = Server(self._load_verifier, threads)
        self._tools = _Section("tool")
        self._agents = _Section("agent")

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

    def tool(
        self,
        *,
        risk: Risk,
        name: str | None = None,
        lookup: Callable[[ToolContext], Any] | None = None,
        **options: Unpack[ToolOptions],
    ) -> Callable[[ToolT], ToolT]:
        """Makes a function a tool, described by its docstring and type hints, and leaves the function as it is.

        `lookup` settles a write whose reply was lost: it returns the receipt of the write with the context's
        idempotency key, or else None or False. A person carries out an R4 tool, so its function is never served.
        """
        if risk not in get_args(Risk):
            raise ValueError(f"a risk is one of R0 to R4, not {risk!r}")

        def register(function: ToolT) -> ToolT:
            tool = self._tools.name_for(function, name)
            endpoint, parameters = tool_endpoint(self._server, tool, function, is_write=risk >= "R2")
            definition: dict[str, Any] = {"risk": risk, "parameters": parameters, **_stated(options)}
            if result := options.get("result"):
                definition["result"] = _stated(result)
            if compensate := options.get("compensate"):
                definition["compensate"] = {**compensate, "tool": self._tools.resolve(compensate["tool"])}
            if risk != "R4":
                definition["http"] = {"method": "POST", "url": f"{self._url}/tools/{tool}", "body": BODY_TEMPLATE}
                definition["signing_secret"] = {"env": self._secret_env}
                self._server.endpoints["POST", f"tools/{tool}"] = endpoint
            if lookup:
                url = f"{self._url}/lookups/{tool}?key={{idempotency_key}}"
                definition["lookup"] = {"url": url, **LOOKUP_RULES}
                self._server.endpoints["GET", f"lookups/{tool}"] = lookup_endpoint(self._server, lookup)
            self._tools.add(tool, function, definition)
            return function

        return register

    def agent(
        self,
        *,
        name: str | None = None,
        tools: Sequence[Ref] = (),
        spawns: Sequence[Ref] = (),
        timeout: str | None = None,
        **options: Unpack[AgentOptions],
    ) -> Callable[[PlannerT], PlannerT]:
        """Makes a function the planner of an agent, and leaves the function as it is. `timeout` is for one step.

        A step is asked for again if its decision was not committed, so a planner must have no side effects.
        """

        def register(function: PlannerT) -> PlannerT:
            agent = self._agents.name_for(function, name)
            endpoint, input_schema = planner_endpoint(self._server, agent, function)
            planner: Mapping[str, Any] = {
                "http": {"url": f"{self._url}/planners/{agent}"},
                "signing_secret": {"env": self._secret_env},
                **({"timeout": timeout} if timeout else {}),
            }
            definition = {
                "planner": planner,
                "tools": [self._tools.resolve(tool) for tool in tools],
                "spawns": [self._agents.resolve(child) for child in spawns],
                **({"input_schema": input_schema} if input_schema else {}),
                **options,
            }
            self._server.endpoints["POST", f"planners/{agent}"] = endpoint
            self._agents.add(agent, function, definition)
            return function

        return register

    def definitions(self) -> dict[str, Any]:
        """The content of a definition file, as JSON values."""
        sections = {"tools": self._tools.definitions, "agents": self._agents.definitions}
        return dict(to_jsonable_python(sections))

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        await self._server(scope, receive, send)
