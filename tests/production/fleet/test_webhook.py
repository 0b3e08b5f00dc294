import base64
import secrets

import pytest
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from ..rig.installation import Installation
from ..rig.postgres import Postgres
from ..rig.process import Processes, until
from ..rig.web import Reply, Request, serve


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def test_each_attempt_passes_the_published_verifier_under_one_id(
    processes: Processes, postgres: Postgres
) -> None:
    attempts: list[Request] = []

    def fail_once(request: Request) -> Reply:
        attempts.append(request)
        return 503 if len(attempts) == 1 else 200, None

    secret, output = new_secret(), "Grüße, 世界"
    leasehold = Installation(processes, DATABASE_URL=postgres.url, HOOK_SECRET=secret)
    for role in ("api", "worker", "reaper"):
        leasehold.start(role)
    hook = {
        "url": serve(processes, fail_once),
        "events": ["task.succeeded"],
        "signing_secret": {"env": "HOOK_SECRET"},
    }
    greeter = {"planner": {"workflow": [{"finish": output}]}}
    leasehold.apply({"agents": {"greeter": greeter}, "webhooks": {"chat": hook}})
    task = leasehold.submit("greeter")
    until("a second attempt", lambda: len(attempts) == 2)

    assert attempts[0].headers["webhook-id"] == attempts[1].headers["webhook-id"]
    for attempt in attempts:
        event = Webhook(secret).verify(attempt.body, attempt.headers)
        assert (event["specversion"], event["type"]) == ("1.0", "task.succeeded")
        assert (event["data"]["id"], event["data"]["output"]) == (task, output)
        with pytest.raises(WebhookVerificationError):
            Webhook(new_secret()).verify(attempt.body, attempt.headers)
