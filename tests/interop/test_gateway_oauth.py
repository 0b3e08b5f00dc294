"""OAuth against `oidc-provider`: a client that signs in to a gateway, and a tool that gets its own tokens."""

import httpx2
import pytest
from mcp.client.oauth import BrowserAuth

from .rig.gateway import ORDER
from .rig.mcp_clients import PythonClient, ended, task_of
from .rig.provider import Provider
from .rig.web import request


class Browser(BrowserAuth):
    """It follows the sign-in's redirects, and keeps the last request that the client made."""

    def __init__(self):
        super().__init__("interop", open_url=self._open)
        self.last_request = None

    async def _open(self, url):
        async with httpx2.AsyncClient(follow_redirects=True) as browser:
            (await browser.get(url)).raise_for_status()

    def async_auth_flow(self, request):
        self.last_request = request
        return super().async_auth_flow(request)


def test_a_client_finds_the_provider_and_its_token_is_good_only_for_the_gateway(
    team, gateway, processes
):
    # Ada may approve her own R2 call, so only her token stands in the way.
    gateway.open("R2")
    provider = Provider(processes)
    api = team.fleet.another_api(
        processes,
        f"--oidc-issuer={provider.issuer}",
        "--oidc-audience=https://leasehold.test",
        f"--oidc-tenant={team.tenant}",
    )
    url, browser = f"{api}/mcp/{gateway.name}", Browser()
    client = PythonClient(processes, {"url": url}, auth=browser)
    pending = client.call(gateway.write, ORDER)
    token = browser.last_request.headers["authorization"].removeprefix("Bearer ")
    assert provider.verify(token, audience=url)["sub"] == "ada"
    assert provider.grants("authorization_code") == 1

    review = team.open_review(task_of(pending))
    approval = {
        "decision": "approve",
        "expected_version": review["version"],
        "plan_hash": review["call"]["plan_hash"],
    }

    def status(path, body, key):
        return request(
            "POST", api + path, body, {"authorization": f"Bearer {key}"}
        ).status

    decision = f"/v1/reviews/{review['id']}/decision"
    assert status(decision, approval, token) == 401
    assert status("/mcp/another", {}, token) == 401
    assert (team.current(review)["status"], gateway.writes) == ("open", [])

    assert status(decision, approval, team.key_of("ada")) == 200
    assert ended(client, pending)["structuredContent"] == ORDER | {"refund": 1}
    assert len(gateway.writes) == 1


@pytest.mark.parametrize("client_auth", ["basic", "post"])
def test_two_writes_share_one_token_of_the_client_credentials_grant(
    fleet, team, gateway, processes, client_auth
):
    secret, audience = "a secret: with/odd+characters%", "https://shop.test"
    registered = {
        "client_id": "leasehold:tools",
        "client_secret": secret,
        "token_endpoint_auth_method": f"client_secret_{client_auth}",
        "grant_types": ["client_credentials"],
        "response_types": [],
    }
    provider = Provider(processes, registered)
    oauth = {
        "token_url": f"{provider.issuer}/token",
        "client_id": registered["client_id"],
        "client_secret": fleet.secret(secret),
        "client_auth": client_auth,
        "scope": "refunds",
        "params": {"resource": audience},
    }
    gateway.open(headers={"Authorization": {"oauth": oauth}})
    for order in ("A-1", "A-2"):
        call = {"tool": gateway.write, "arguments": {"order": order}}
        task = team.call("ada", "POST", f"/v1/gateways/{gateway.name}/calls", call)
        team.decide("bob", team.open_review(task["id"]), "approve")
        assert team.outcome(task["id"]) == "succeeded"

    first, second = (write.headers["authorization"].split() for write in gateway.writes)
    assert first == second and first[0] == "Bearer"
    claims = provider.verify(first[1], audience)
    assert (claims["client_id"], claims["scope"]) == ("leasehold:tools", "refunds")
    assert provider.grants("client_credentials") == 1
