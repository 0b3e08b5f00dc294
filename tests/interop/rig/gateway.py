"""A gateway with a read and a write, and the receiver that keeps every write it is sent."""

import json

from production.rig.installation import binary

from .web import Reply, serve

ORDER = {"order": "A-1042", "cents": 1200}
DESCRIPTION = "Orders and their refunds."


def gateway_key(team, gateway):
    path = f"{team.path_of('ada')}/keys"
    return team.fleet.call("POST", path, {"gateway": gateway})["key"]


class Gateway:
    """It has the name of the team's tenant, with which the names of its tools begin."""

    def __init__(self, team, processes):
        self.team, self.name = team, team.tenant
        self.read, self.write = f"{self.name}_order", f"{self.name}_refund"
        self.writes = []
        self._url = serve(processes, self._answer)

    def open(self, risk="R3", headers=None):
        """Applies its definitions. The arguments are for the write."""
        parameters = {
            "type": "object",
            "required": ["order"],
            "properties": {"order": {"type": "string"}, "cents": {"type": "integer"}},
        }
        tools = {
            self.read: {
                "risk": "R0",
                "parameters": parameters,
                "http": {"url": f"{self._url}/order"},
            },
            self.write: {
                "risk": risk,
                "parameters": parameters,
                "http": {"url": f"{self._url}/refund", "headers": headers or {}},
                "approval": {"permission": "refunds:approve"},
            },
        }
        gateway = {"description": DESCRIPTION, "tools": [*tools], "wait": "100ms"}
        self.team.fleet.apply({"tools": tools, "gateways": {self.name: gateway}})

    def server(self, transport):
        """How Ada's client reaches it."""
        url, key = self.team.fleet.url, gateway_key(self.team, self.name)
        if transport == "http":
            return {"url": f"{url}/mcp/{self.name}", "key": key}
        env = {"LEASEHOLD_URL": url, "LEASEHOLD_API_KEY": key}
        return {"command": binary(), "args": ["mcp", self.name], "env": env}

    def _answer(self, request):
        if request.path.startswith("/order"):
            return Reply.of(ORDER)
        self.writes.append(request)
        return Reply.of({"refund": len(self.writes)} | json.loads(request.body))
