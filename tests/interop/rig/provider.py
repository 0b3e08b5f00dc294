"""An OpenID provider that is not ours. See provider.js."""

import json
from pathlib import Path

import jwt
from production.rig.process import free_port

from .web import request


class Provider:
    def __init__(self, processes, *clients):
        port, script = free_port(), Path(__file__).with_name("provider.js")
        self.issuer = f"http://127.0.0.1:{port}"
        self.process = processes.start(
            "provider", "node", script, port, json.dumps(clients)
        )
        self.process.await_log("listening")

    def grants(self, kind):
        return self.process.log().count(f"granted {kind}\n")

    def verify(self, token, audience):
        """The claims of a token that it signed for this audience."""
        (key,) = request("GET", f"{self.issuer}/jwks").json()["keys"]
        return jwt.decode(
            token, jwt.PyJWK(key), ["ES256"], issuer=self.issuer, audience=audience
        )
