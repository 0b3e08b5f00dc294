"""A durable function as an app declares it."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from .._guard import caller
from .._hints import hinted_parameters, schema_of
from .._registry import Registry
from .._serving import describe
from .._threads import Threads
from ..protocol import Fail, encode
from ..tools import Tool
from .context import Context
from .run import Run


class DurableFunction:
    def __init__(
        self, function: Callable[..., Awaitable[Any]], tools: Registry[Tool], agents: Registry[Any], threads: Threads
    ) -> None:
        parameters = hinted_parameters(function)
        if not inspect.iscoroutinefunction(inspect.unwrap(function)) or len(parameters) not in (1, 2):
            raise TypeError("a durable function is `async def name(ctx, input)`, and may leave out the input")
        self._function, self._tools, self._agents, self._threads = function, tools, agents, threads
        self._takes_input = len(parameters) == 2
        hint = parameters[-1].annotation
        input_type = hint if self._takes_input and hint is not inspect.Parameter.empty else Any
        self._parse = TypeAdapter(input_type).validate_json
        self.input_schema = schema_of(input_type)

    def start(self, request: Mapping[str, Any], clock: Callable[[], float], emitted: int = 0) -> Context:
        """Starts the function from the top. It has emitted that many texts in earlier runs."""
        context = Context(Run(clock), request, self._tools, self._agents, self._threads)
        context._emitted_before = emitted
        context._run.start(lambda: self._main(context, request["task"]["input"]))
        return context

    async def _main(self, context: Context, input: Any) -> Any:
        caller.set(context.call)
        try:
            arguments = [self._parse(encode(input))] if self._takes_input else []
        except ValidationError as error:
            # A validator can refuse what the schema let in. The input never changes, so no retry would help.
            return Fail(describe(error, "input"))
        return await self._function(context, *arguments)
