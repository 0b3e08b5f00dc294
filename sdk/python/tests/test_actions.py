"""What a person can do to a task, the queue's filters, and an API that is served under a path."""

from contextlib import ExitStack

import httpx2
import pytest

from leasehold import ApiError, Client
from rig.fleet import Fleet


def test_a_write_that_a_cancelled_compensation_left_is_undone_again(fleet, app, start):
    released = []

    @app.tool(risk="R2")
    def unseat() -> None:
        released.append("s1")

    @app.tool(risk="R2", approval={"auto": True}, compensate={"tool": unseat})
    def seat() -> None: ...

    @app.durable(tools=[seat])
    async def seating(ctx, _):
        await ctx.call(seat)

    task = start("seating")
    fleet.ada.result(task)
    first = fleet.ada.compensate(task)
    review = fleet.open_review(first)
    (offered,) = fleet.bob.actions(first).reviews
    assert (offered.id, offered.decisions) == (review.id, review.decisions)
    fleet.ada.wait(fleet.ada.cancel(first))
    left = fleet.ada.actions(task)
    assert ("compensate_again" in left.actions, left.writes[0].by_tool) == (True, "unseat")
    assert fleet.ada.compensate(task).id == first.id

    second = fleet.ada.compensate(task, again=True)
    fleet.bob.decide(fleet.open_review(second), "approve")
    fleet.ada.result(second)
    assert ([write.status for write in fleet.ada.actions(task).writes], released) == (["undone"], ["s1"])


def test_reviews_are_found_by_destination_by_whom_they_wait_for_and_by_who_decided(fleet):
    fleet.ops.apply({"agents": {"cut_off": {"planner": {"http": {"url": f"{fleet.url}/no-planner"}}}}})
    review = fleet.open_review(fleet.ada.submit("cut_off"))

    def found(client, **filter):
        return [each.id for each in client.reviews(task_id=review.task_id, **filter)]

    assert review.destination == "agent cut_off"
    assert (found(fleet.bob, destination=review.destination), found(fleet.bob, destination="x")) == ([review.id], [])
    assert (found(fleet.bob, for_="me"), found(fleet.ada, for_="me")) == ([review.id], [])
    fleet.bob.decide(review, "fail")
    assert (found(fleet.bob, decided_by="bob"), found(fleet.bob, decided_by="cy")) == ([review.id], [])


def test_a_key_has_its_name(fleet):
    made = fleet.ops.create_key("acme", "ada", name="laptop")
    key = {"authorization": f"Bearer {fleet.keys['ops']}"}
    keys = httpx2.get(f"{fleet.url}/v1/tenants/acme/users/ada/keys", headers=key).json()["items"]
    assert [each["name"] for each in keys if each["id"] == made.id] == ["laptop"]


def test_the_url_may_have_a_path():
    with ExitStack() as cleanup:
        # A fleet of its own, since an API records its public address for all the others.
        fleet = Fleet(cleanup, "--public-url=http://127.0.0.1/jobs")
        fleet.ops.apply({"agents": {"echo": {"planner": {"workflow": [{"finish": "${{ input }}"}]}}}})
        ada = cleanup.enter_context(Client(f"{fleet.url}/jobs/", fleet.keys["ada"]))
        task = ada.submit("echo", ada.files.upload(b"text"))
        assert list(ada.stream(task))[-1].type == "task.succeeded"
        assert ada.files.download(ada.result(task)) == b"text"
        with Client(f"{fleet.url}/other", fleet.keys["ada"]) as astray, pytest.raises(ApiError) as refused:
            astray.me()
        assert refused.value.status == 404
