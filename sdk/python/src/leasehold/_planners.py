"""Serves a function as a planner."""

from collections.abc import Callable
from typing import Any, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from ._asgi import Endpoint, Reply, Request, Server, describe, problem
from ._hints import hinted_parameters, schema_of
from .errors import WholeLogNeeded
from .protocol import Fail, Step, encode_decision


def planner_endpoint(server: Server, name: str, function: Callable[..., Any]) -> tuple[Endpoint, dict[str, Any]]:
    """The endpoint, and the schema of the input, which is empty unless the hint is `Step[Something]`."""
    parameters = hinted_parameters(function)
    if not parameters:
        raise TypeError("a planner takes one argument, the step")
    hint = parameters[0].annotation
    input_type = get_args(hint)[0] if get_origin(hint) is Step else Any
    parse = TypeAdapter(Step[input_type]).validate_json  # type: ignore[valid-type]
    run = server.awaitable(function)

    async def endpoint(request: Request) -> Reply:
        try:
            step = parse(request.body)
        except ValidationError as error:
            # A validator can refuse what the schema let in. The input never changes, so no retry would help.
            if all(fault["loc"][:2] == ("task", "input") for fault in error.errors()):
                return Reply(200, encode_decision(Fail(describe(error, skip=1))))
            return problem(422, describe(error))
        if step.task.agent != name:
            return problem(422, f"the request was signed for the agent `{step.task.agent}`")
        try:
            return Reply(200, encode_decision(await run(step)))
        except WholeLogNeeded:
            return problem(409, "the planner needs the whole log")

    return endpoint, schema_of(input_type)
