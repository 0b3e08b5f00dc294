"""Runs a Pydantic AI agent under Leasehold. It needs the extra `leasehold[pydantic-ai]`."""

from ..errors import UngatedTool
from ._planner import planner
from ._run import run

__all__ = ["UngatedTool", "planner", "run"]
