"""A filter either narrows a list or raises. It is never skipped."""

import json
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import httpx2
import pytest

from leasehold import AsyncClient, Client
from leasehold.options import ReviewFilter, TaskFilter

OPENAPI = json.loads((Path(__file__).parents[3] / "tests/snapshots/openapi.json").read_text())


def parameters(listing):
    return sorted(each["name"] for each in OPENAPI["paths"][f"/v1/{listing}"]["get"]["parameters"])


def keyword(parameter):
    return "for_" if parameter == "for" else parameter


@pytest.fixture
def queries():
    return []


@pytest.fixture
def transport(queries):
    def answer(request):
        queries.append(dict(request.url.params))
        return httpx2.Response(200, json={"items": [], "next_cursor": None})

    return httpx2.MockTransport(answer)


@pytest.fixture
def blocking(transport):
    with closing(httpx2.Client(transport=transport)) as http:
        yield Client("http://127.0.0.1", "key", http=http)


@pytest.fixture(params=["blocking", "async"])
def client(request, blocking, transport):
    if request.param == "blocking":
        return blocking
    return AsyncClient("http://127.0.0.1", "key", http=httpx2.AsyncClient(transport=transport))


@pytest.mark.parametrize("value", ["a", None])
@pytest.mark.parametrize(("listing", "typo"), [("tasks", "labels"), ("reviews", "task")])
def test_an_unknown_filter_raises_at_the_call_and_names_the_known_ones(client, queries, listing, typo, value):
    with pytest.raises(TypeError, match=f"`{typo}`.* {', '.join(map(keyword, parameters(listing)))}$"):
        getattr(client, listing)(agent="echo", **{typo: value})
    assert queries == []


@pytest.mark.parametrize(("listing", "name"), [("tasks", "label"), ("reviews", "task_id")])
def test_an_empty_filter_raises_at_the_call(client, queries, listing, name):
    with pytest.raises(ValueError, match=f"`{name}` is empty"):
        getattr(client, listing)(**{name: ""})
    assert queries == []


def test_none_is_a_filter_that_was_not_given(blocking, queries):
    assert list(blocking.reviews(task_id=None, limit=None, status="open")) == []
    assert queries == [{"status": "open", "limit": "500"}]


@pytest.mark.parametrize(("listing", "shape"), [("tasks", TaskFilter), ("reviews", ReviewFilter)])
def test_the_filters_are_those_of_the_openapi_document_and_each_is_sent(blocking, queries, listing, shape):
    assert sorted(shape.__annotations__) == [keyword(name) for name in parameters(listing)]
    every = {name: f"some {name}" for name in parameters(listing)}
    keywords = {keyword(name): value for name, value in every.items()}
    assert (list(getattr(blocking, listing)(**keywords)), queries) == ([], [every])


def test_a_list_starts_at_the_cursor_and_goes_through_all_pages(fleet):
    fleet.ops.apply({"agents": {"listed": {"planner": {"workflow": [{"finish": 1}]}}}})
    label = uuid4().hex
    fleet.ada.submit_batch([{"agent": "listed", "labels": {label: "1"}}] * 4)
    ids = [task.id for task in fleet.ada.tasks(label=label, limit=1, cursor="")]
    key = {"authorization": f"Bearer {fleet.keys['ada']}"}
    first = httpx2.get(f"{fleet.url}/v1/tasks", params={"label": label, "limit": 1}, headers=key).json()
    rest = [task.id for task in fleet.ada.tasks(label=label, limit=2, cursor=first["next_cursor"])]
    assert (len(ids), rest) == (4, ids[1:])
