"""Serves a function that decides one step at a time as a planner."""

from collections.abc import Callable
from typing import Any, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from ._guard import caller
from ._hints import hinted_parameters, schema_of
from ._serving import Planner, Reply, describe, problem
from ._threads import Threads
from .errors import WholeLogNeeded
from .protocol import Fail, Step, encode, encode_decision


def step_planner(function: Callable[..., Any], threads: Threads) -> tuple[Planner, dict[str, Any]]:
    """The planner, and the schema of the input, which is empty unless the hint is `Step[Something]`."""
    parameters = hinted_parameters(function)
    if not parameters:
        raise TypeError("a planner takes one argument, the step")
    hint = parameters[0].annotation
    input_type = get_args(hint)[0] if get_origin(hint) is Step else Any
    parse = TypeAdapter(Step[input_type]).validate_json  # type: ignore[valid-type]

    async def planner(request: dict[str, Any]) -> Reply:
        try:
            step = parse(encode(request))  # As JSON, since a strict model takes a date as text only from JSON.
        except ValidationError as error:
            # A validator can refuse what the schema let in. The input never changes, so no retry would help.
            if all(fault["loc"][:2] == ("task", "input") for fault in error.errors()):
                return Reply(200, encode_decision(Fail(describe(error, skip=1))))
            return problem(422, describe(error))
        token = caller.set("planner")
        try:
            return Reply(200, encode_decision(await threads.run(function, step)))
        except WholeLogNeeded:
            return problem(409, "the planner needs the whole log")
        finally:
            caller.reset(token)

    return planner, schema_of(input_type)
