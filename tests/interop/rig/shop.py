"""An agent that proposes the refund in its input, and the receiver that keeps every refund it is sent."""

import json

from .web import Reply, serve

REFUND = {"order": "A-1042", "cents": 1200, "reason": "lost"}


class Shop:
    """Its tool, its agent and its channel all have the name of the team's tenant."""

    def __init__(self, team, processes):
        self.team, self.name = team, team.tenant
        self.refunds = []
        self.is_planner_down = False
        self._url = serve(processes, self._answer)

    def open(self, channel=None, *, tool=None, more=None, **approval):
        """Applies its definitions. `tool` and `approval` add keys to the tool, and `more` adds definitions."""
        name = self.name
        usual = {
            "permission": "refunds:approve",
            "impact": "Pays back ${{ args.cents }} cents: ${{ args.reason }}",
            "notify": [name] if channel else [],
        }
        refund = {
            "risk": "R3",
            "http": {"url": f"{self._url}/refund"},
            "approval": usual | approval,
        }
        planner = {"http": {"url": f"{self._url}/plan"}}
        definitions = {
            "tools": {name: refund | (tool or {})},
            "agents": {
                name: {
                    "planner": planner,
                    "tools": [name],
                    "retry": {"max_attempts": 1},
                }
            },
            "channels": {name: {"tenant": self.team.tenant} | channel}
            if channel
            else {},
        }
        for kind, named in (more or {}).items():
            definitions[kind] = definitions.get(kind, {}) | named
        self.team.fleet.apply(definitions)

    def propose(self, **arguments):
        """The review that the task comes to wait for."""
        return self.team.open_review(self.team.submit(self.name, REFUND | arguments))

    def paid(self, review):
        """Every refund so far. Only a task that has ended can prove that no more is on its way."""
        assert self.team.outcome(review["task_id"]) == "succeeded"
        return self.refunds

    def _answer(self, request):
        body = json.loads(request.body)
        if request.path == "/refund":
            self.refunds.append(body)
            return Reply.of({"id": len(self.refunds)})
        if self.is_planner_down:
            return Reply.of({"error": "down for maintenance"}, 503)
        call = {"tool": self.name, "arguments": body["task"]["input"]}
        first = {"type": "call_tools", "calls": [call]}
        return Reply.of(
            {
                "action": first
                if body["step"] == 1
                else {"type": "finish", "output": "done"}
            }
        )
