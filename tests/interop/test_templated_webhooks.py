"""The recipe in docs/channels.md, sent to a receiver on loopback."""

import json

import pytest
import yaml
from production.rig.process import until

from .rig.page import Page
from .rig.shop import REFUND
from .rig.web import Reply, serve

SECRET_PATH = "/v2/enqueue?token=kept-out-of-the-database"


def recipe():
    text = Page("docs/channels.md").block("webhooks:")
    return yaml.safe_load(text)["webhooks"]["pagerduty"]


@pytest.fixture
def pages(fleet, team, shop, processes):
    """The requests that the recipe's webhook has made."""
    requests = []
    url = serve(
        processes,
        lambda request: (
            requests.append(request) or Reply.of({"status": "success"}, 202)
        ),
    )
    webhook = recipe() | {"url": fleet.secret(url + SECRET_PATH), "tenant": team.tenant}
    shop.open(more={"webhooks": {shop.name: webhook}})
    return requests


def test_a_review_triggers_an_alert_and_its_closing_resolves_it(
    fleet, team, shop, pages
):
    hostile = {"reason": '", "event_action": "resolve", "x": "\\\n${{ event.tenant }}'}
    review = shop.propose(**hostile)
    fleet.await_deliveries(shop.name)
    team.decide("bob", review, "reject")
    fleet.await_deliveries(shop.name)

    assert [(page.path, page.headers["content-type"]) for page in pages] == [
        (SECRET_PATH, "application/json")
    ] * 2
    trigger, resolve = (json.loads(page.body) for page in pages)
    assert trigger == {
        "routing_key": recipe()["body"]["routing_key"],
        "event_action": "trigger",
        "dedup_key": review["id"],
        "payload": {
            "summary": f"Review of {shop.name} waits: approval",
            "source": "leasehold",
            "severity": "warning",
            "custom_details": {
                "why": review["reason"]["message"],
                "impact": f"Pays back 1200 cents: {hostile['reason']}",
                "arguments": REFUND | hostile,
            },
        },
        "links": [{"href": review["url"], "text": "Open it in Leasehold"}],
    }
    assert resolve == trigger | {"event_action": "resolve"}


def test_the_recipe_takes_a_review_without_a_call(shop, pages):
    shop.is_planner_down = True
    review = shop.propose()
    (page,) = until("an alert", lambda: pages)
    payload = json.loads(page.body)["payload"]
    assert payload["summary"].endswith("dead_letter")
    assert payload["custom_details"] == {
        "why": review["reason"]["message"],
        "impact": None,
        "arguments": None,
    }


def test_a_secret_url_stays_out_of_the_dead_letter_and_the_log(
    fleet, team, shop, processes
):
    # The receiver hangs up, and an HTTP client's error for that names the URL.
    url = serve(processes, lambda request: None)
    webhook = recipe() | {
        "url": fleet.secret(url + SECRET_PATH),
        "tenant": team.tenant,
        "retry": {"max_attempts": 1},
    }
    shop.open(more={"webhooks": {shop.name: webhook}})
    team.submit(shop.name, REFUND)
    (dead,) = until(
        "a dead letter",
        lambda: team.call("root", "GET", "/v1/reviews?kind=dead_letter")["items"],
    )
    assert dead["reason"]["code"] == "webhook_failed"
    assert "kept-out" not in json.dumps(dead) + fleet.reaper.log()
