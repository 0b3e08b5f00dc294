"""The outside world of the agent `refunder`: its planner, a read, and a write with a ledger."""

import json
from typing import Any

from .process import Processes
from .web import Reply, Request, serve


class Shop:
    def __init__(self, processes: Processes) -> None:
        # The task of each write that arrived. Nothing drops a repeat.
        self.refunds: list[str] = []
        self.url = serve(processes, self._answer)

    def definitions(self) -> dict[str, Any]:
        planner = {"http": {"url": f"{self.url}/plan"}}
        return {
            "tools": {
                "get_order": {"risk": "R0", "http": {"url": f"{self.url}/order"}},
                "refund": {
                    "risk": "R2",
                    "approval": {"auto": "true"},
                    "http": {"url": f"{self.url}/refund"},
                },
            },
            "agents": {
                "refunder": {"planner": planner, "tools": ["get_order", "refund"]}
            },
        }

    def _answer(self, request: Request) -> Reply:
        if request.path == "/refund":
            self.refunds.append(request.headers["leasehold-task"])
        if request.path != "/plan":
            return 200, {"cents": 1200}
        actions = [
            {"type": "call_tools", "calls": [{"tool": "get_order", "arguments": {}}]},
            {"type": "call_tools", "calls": [{"tool": "refund", "arguments": {}}]},
            {"type": "finish", "output": "refunded"},
        ]
        usage = {"input_tokens": 100, "output_tokens": 10, "cost": "0.25"}
        step = json.loads(request.body)["step"]
        return 200, {"action": actions[step - 1], "usage": usage}
