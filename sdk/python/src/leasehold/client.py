"""The client of the HTTP API, for asyncio."""

import json
import logging
import math
import time
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import nullcontext
from datetime import datetime
from typing import Any, Literal, Self, Unpack, overload

import httpx2

from ._conversations import Conversations
from ._io import AsyncIo
from ._rollout import Rollouts
from ._session import HOLD_SECONDS, Session, backoff, each_of, keyed, locate, segment
from ._streams import follow
from .app import App
from .errors import TaskFailed, Unavailable
from .files import AsyncFiles
from .options import (
    AllowanceFilter,
    Circumstances,
    Content,
    ReviewDecision,
    ReviewFilter,
    StatsFilter,
    Submission,
    TaskFilter,
    TaskOptions,
    TaskSelection,
    as_sent,
    stated,
)
from .records import (
    Accepted,
    ActionOutcome,
    AgentStats,
    Allowance,
    AppStatus,
    Call,
    DecisionKind,
    Delta,
    Destination,
    Difference,
    Erasure,
    Event,
    Explanation,
    NewKey,
    Review,
    Role,
    Spending,
    Task,
    TaskAction,
    TaskActions,
    TaskFeedback,
    Transcript,
    User,
)
from .versions import Figures, Grouping

# Few enough that one request changes them well within its timeout.
_CHANGED_AT_ONCE = 500

logger = logging.getLogger("leasehold")


class AsyncClient(Conversations, Rollouts):
    """Talks to the API at `url`, or `LEASEHOLD_URL`, or else to a `leasehold dev` that runs in or above this folder.

    A request that is safe to repeat is tried up to `retries` more times, each for `timeout` seconds. Pass `http` to
    set up TLS, proxies or hooks; it is then yours to close.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 30,
        retries: int = 8,
        http: httpx2.AsyncClient | None = None,
    ) -> None:
        url, headers = locate(url, api_key)
        self._session = Session(AsyncIo(http), url, headers, timeout, retries)

    @classmethod
    def _over(cls, session: Session) -> Self:
        client = cls.__new__(cls)
        client._session = session
        return client

    def acting_for(self, tenant: str, user: str) -> Self:
        """A client on the same connections that acts as this user. The key needs the role `service`."""
        return self._over(self._session.acting_for(tenant, user))

    @property
    def files(self) -> AsyncFiles:
        return AsyncFiles(lambda: nullcontext(self._session))

    async def close(self) -> None:
        await self._session.io.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def submit(
        self, agent: str, input: Any = ..., *, idempotency_key: str | None = None, **options: Unpack[TaskOptions]
    ) -> Task:
        """Starts one task, however often the request is retried. Pass a key to extend that past this call."""
        body = {"agent": agent, "input": {} if input is ... else input, **options}
        return _task(await self._session.send("POST", "/v1/tasks", body, headers=keyed(idempotency_key)))

    async def submit_batch(self, tasks: Sequence[Submission], *, idempotency_key: str | None = None) -> list[Task]:
        """Starts up to 1,000 tasks, all or none."""
        reply = await self._session.send("POST", "/v1/tasks/batch", {"tasks": tasks}, headers=keyed(idempotency_key))
        return [Task.model_validate(task) for task in reply.json()["items"]]

    async def start_call(
        self, gateway: str, tool: str, arguments: Mapping[str, Any] | None = None, *, idempotency_key: str | None = None
    ) -> Task:
        """Starts one call of a gateway's tool or agent, as a task. Pass a key that your own retries keep."""
        path, body = f"/v1/gateways/{segment(gateway)}/calls", {"tool": tool, "arguments": dict(arguments or {})}
        return _task(await self._session.send("POST", path, body, headers=keyed(idempotency_key)))

    async def call(
        self,
        gateway: str,
        tool: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        idempotency_key: str | None = None,
        timeout: float | None = None,  # noqa: ASYNC109
    ) -> Any:
        """`start_call`, and then its `result`. After a `TimeoutError` the call goes on, and the same key joins it."""
        headers = keyed(idempotency_key)
        task = await self.start_call(gateway, tool, arguments, idempotency_key=headers["idempotency-key"])
        try:
            return await self.result(task, timeout=timeout)
        except Unavailable as error:
            error.idempotency_key = headers["idempotency-key"]
            raise

    async def task(self, task: Task | str) -> Task:
        return _task(await self._session.send("GET", _path(task)))

    def tasks(self, **filter: Unpack[TaskFilter]) -> AsyncGenerator[Task]:
        """Newest first. An unknown filter raises `TypeError`, and an empty one `ValueError`."""
        _check_filter(filter, TaskFilter)
        return (Task.model_validate(task) async for task in self._session.items("/v1/tasks", filter))

    async def wait(self, task: Task | str, *, timeout: float | None = None) -> Task:  # noqa: ASYNC109
        """The task once it is final or `in_review`. Raises `TimeoutError` after `timeout` seconds."""
        return await self._wait(task, timeout, through_reviews=False)

    async def result(self, task: Task | str, *, timeout: float | None = None) -> Any:  # noqa: ASYNC109
        """The task's output, waiting through its reviews. Raises `TaskFailed` unless it succeeds."""
        ended = await self._wait(task, timeout, through_reviews=True)
        if ended.status != "succeeded":
            raise TaskFailed(ended)
        return ended.output

    async def _wait(self, task: Task | str, seconds: float | None, *, through_reviews: bool) -> Task:
        deadline, looks = math.inf if seconds is None else time.monotonic() + seconds, 0
        while True:
            held = min(max(deadline - time.monotonic(), 0), HOLD_SECONDS)
            query = {"wait": f"{math.ceil(held * 1000)}ms"}
            seen = _task(await self._session.send("GET", _path(task), query=query, held_seconds=held))
            if seen.is_final or (seen.status == "in_review" and not through_reviews):
                return seen
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"task {seen.id} is still {seen.status}")
            if seen.status == "in_review":  # The API does not hold a request for such a task.
                await self._session.io.sleep(min(backoff(looks), left))
                looks += 1

    @overload
    def stream(self, task: Task | str, *, after: int = 0, deltas: Literal[False] = False) -> AsyncGenerator[Event]: ...
    @overload
    def stream(self, task: Task | str, *, after: int = 0, deltas: bool) -> AsyncGenerator[Event | Delta]: ...
    def stream(self, task: Task | str, *, after: int = 0, deltas: bool = False) -> AsyncGenerator[Event | Delta]:
        """The events after the one numbered `after`, live, until the task ends. A lost connection is resumed.

        With `deltas`, it also yields the planner's words as they are made.
        """
        return follow(self._session, f"{_path(task)}/events", {"deltas": "true" if deltas else None}, str(after))

    async def events(self, task: Task | str) -> list[Event]:
        """The events so far."""
        return [Event.model_validate(event) async for event in self._session.items(f"{_path(task)}/events")]

    async def calls(self, task: Task | str) -> list[Call]:
        return [Call.model_validate(call) async for call in self._session.items(f"{_path(task)}/calls")]

    async def transcript(self, task: Task | str, *, step: int | None = None, raw: bool = False) -> Transcript:
        """What Leasehold's own loop gave the model at `step`, by default the last, and what the model said."""
        query = {"step": step, "raw": "true" if raw else None}
        reply = await self._session.send("GET", f"{_path(task)}/transcript", query=query)
        return Transcript.model_validate_json(reply.content)

    async def give_feedback(self, task: Task | str, score: float, *, note: str | None = None) -> TaskFeedback:
        """Scores the task from 0 to 1, in place of what the same user gave before."""
        reply = await self._session.send("POST", f"{_path(task)}/feedback", {"score": score, "note": note})
        return TaskFeedback.model_validate_json(reply.content)

    async def feedback(self, task: Task | str) -> list[TaskFeedback]:
        reply = await self._session.send("GET", f"{_path(task)}/feedback")
        return [TaskFeedback.model_validate(each) for each in reply.json()["items"]]

    async def signal(
        self, task: Task | str, name: str, payload: Any = None, *, idempotency_key: str | None = None
    ) -> Task:
        """Delivers one signal, however often the request is retried. It is kept until the task waits for it."""
        path = f"{_path(task)}/signals/{segment(name)}"
        return _task(await self._session.send("POST", path, payload, headers=keyed(idempotency_key)))

    async def steer(self, task: Task | str, content: Content, *, idempotency_key: str | None = None) -> Accepted:
        """Withdraws the task's unsent writes, and has its planner hear the message at its next step."""
        path, headers = f"{_path(task)}/messages", keyed(idempotency_key)
        reply = await self._session.send("POST", path, {"content": as_sent(content)}, headers=headers)
        return Accepted.model_validate_json(reply.content)

    async def cancel(self, task: Task | str) -> Task:
        return _task(await self._session.send("POST", f"{_path(task)}/cancel"))

    async def pause(self, task: Task | str) -> Task:
        return _task(await self._session.send("POST", f"{_path(task)}/pause"))

    async def resume(self, task: Task | str) -> Task:
        return _task(await self._session.send("POST", f"{_path(task)}/resume"))

    async def act_on_tasks(
        self, action: TaskAction, *, dry_run: bool = False, **filter: Unpack[TaskSelection]
    ) -> ActionOutcome:
        """Cancels, pauses or resumes every task that matches. Filters are checked as in `tasks`, and one is needed."""
        _check_filter(filter, TaskSelection)
        selection = stated(filter)
        if not selection and not dry_run:
            raise ValueError(f"pass a filter; to {action} every task, pass the present time as `before`")
        body = {"action": action, "filter": selection, "dry_run": dry_run, "limit": _CHANGED_AT_ONCE}
        totals, refusal = {"matched": 0, "changed": 0, "skipped": 0}, None
        while True:
            part = (await self._session.send("POST", "/v1/tasks/actions", body)).json()
            totals = {name: count + part[name] for name, count in totals.items()}
            refusal = refusal or part["first_refusal"]
            selection["before"], body["cursor"] = part["before"], part.pop("next_cursor")
            if body["cursor"] is None:
                return ActionOutcome.model_validate({**part, **totals, "first_refusal": refusal})

    async def fork(
        self, task: Task | str, *, step: int | None = None, version: int | None = None, shadow: bool = False
    ) -> Task:
        """A new task that decides a final one again from `step`, by default its last, with that agent `version`."""
        body = stated({"step": step, "version": version, "shadow": shadow or None})
        return _task(await self._session.send("POST", f"{_path(task)}/fork", body, repeatable=False))

    async def compensate(self, task: Task | str, *, again: bool = False) -> Task:
        """The task that undoes a final task's writes, which is the same one each time.

        With `again`, a new one takes up the writes that the last one left standing.
        """
        path, query = f"{_path(task)}/compensate", {"again": "true" if again else None}
        return _task(await self._session.send("POST", path, query=query, repeatable=not again))

    async def actions(self, task: Task | str) -> TaskActions:
        """What the caller can do to the task and its open reviews now."""
        return TaskActions.model_validate_json((await self._session.send("GET", f"{_path(task)}/actions")).content)

    async def review(self, review: Review | str) -> Review:
        return Review.model_validate_json((await self._session.send("GET", _review_path(review))).content)

    def reviews(self, **filter: Unpack[ReviewFilter]) -> AsyncGenerator[Review]:
        """Oldest first. Pass `status="open"` for those that still wait. Filters are checked as in `tasks`."""
        _check_filter(filter, ReviewFilter)
        query = {name.removesuffix("_"): value for name, value in filter.items()}
        return (Review.model_validate(review) async for review in self._session.items("/v1/reviews", query))

    async def decide(self, review: Review, decision: DecisionKind, **details: Unpack[ReviewDecision]) -> Review:
        """Decides the review exactly as it was shown. If it has changed since, the `ApiError` has status 409.

        After a vote that is not the last, the review is still `open`. The same person's next gets `already_voted`.
        """
        shown = {"expected_version": review.version, "plan_hash": review.call.plan_hash if review.call else None}
        body = {"decision": decision, **shown, **details}
        reply = await self._session.send("POST", f"{_review_path(review)}/decision", body, repeatable=False)
        return Review.model_validate_json(reply.content)

    def allowances(self, **filter: Unpack[AllowanceFilter]) -> AsyncGenerator[Allowance]:
        """What the tenant has used of each allowance, by key. Filters are checked as in `tasks`."""
        _check_filter(filter, AllowanceFilter)
        return (Allowance.model_validate(each) async for each in self._session.items("/v1/allowances", filter))

    async def spending(self) -> Spending | None:
        """What the tenant has spent against its cap, or None if it has no cap."""
        spending = (await self._session.send("GET", "/v1/spending")).json()
        return None if spending is None else Spending.model_validate(spending)

    async def explain(
        self, tool: str, arguments: Mapping[str, Any] | None = None, **circumstances: Unpack[Circumstances]
    ) -> Explanation:
        """What the gate would do with this call, and why. Nothing is sent or stored."""
        body = {"arguments": dict(arguments or {}), **circumstances}
        reply = await self._session.send("POST", f"/v1/tools/{segment(tool)}/explain", body)
        return Explanation.model_validate_json(reply.content)

    async def destinations(self) -> list[Destination]:
        """The health of everything that workers send requests to. It takes an `operator`."""
        reply = await self._session.send("GET", "/v1/destinations")
        return [Destination.model_validate(destination) for destination in reply.json()["items"]]

    async def apps(self) -> list[AppStatus]:
        """Each app that dials out, with its connections. It takes an `operator`."""
        reply = await self._session.send("GET", "/v1/apps")
        return [AppStatus.model_validate(app) for app in reply.json()["items"]]

    @overload
    async def stats(self, *, since: datetime | None = None, tenant: str | None = None) -> list[AgentStats]: ...
    @overload
    async def stats(
        self, *, by: Grouping, agent: str | None = None, since: datetime | None = None, tenant: str | None = None
    ) -> list[Figures]: ...
    async def stats(self, **query: Any) -> list[Any]:
        """Figures by agent, over the tasks created since then, or else in the last 24 hours.

        With `by`, they are in those groups, and have rates and percentiles.
        """
        _check_filter(query, StatsFilter)
        reply = await self._session.send("GET", "/v1/stats", query=query)
        return [(Figures if query.get("by") else AgentStats).model_validate(stats) for stats in reply.json()["items"]]

    async def me(self) -> User:
        return User.model_validate_json((await self._session.send("GET", "/v1/me")).content)

    async def set_user(
        self, tenant: str, user: str, *, roles: Sequence[Role], permissions: Sequence[str] = (), active: bool = True
    ) -> User:
        """Creates the user, or replaces the user's grants."""
        grants = {"roles": roles, "permissions": permissions, "active": active}
        return User.model_validate_json((await self._session.send("PUT", _user_path(tenant, user), grants)).content)

    async def erase_user(self, tenant: str, user: str, *, cancel: bool = False) -> Erasure:
        """Erases all that the user owns. Tasks that have not ended stay, unless `cancel`, so look at `complete`."""
        path, query = f"{_user_path(tenant, user)}/data", {"cancel": "true" if cancel else None}
        totals = {"tasks": 0, "threads": 0, "memories": 0}
        while True:
            part = (await self._session.send("DELETE", path, query=query, held_seconds=HOLD_SECONDS)).json()
            totals = {name: count + part[name] for name, count in totals.items()}
            if not part.pop("has_more"):
                return Erasure.model_validate({**part, **totals})

    async def create_key(
        self,
        tenant: str,
        user: str,
        *,
        name: str | None = None,
        gateway: str | None = None,
        expires_at: datetime | None = None,
    ) -> NewKey:
        """With `gateway`, the key can only call that gateway, and any user may make one for themselves."""
        body = stated({"name": name, "gateway": gateway, "expires_at": expires_at})
        reply = await self._session.send("POST", f"{_user_path(tenant, user)}/keys", body, repeatable=False)
        return NewKey.model_validate_json(reply.content)

    async def revoke_key(self, id: str) -> None:
        await self._session.send("DELETE", f"/v1/keys/{segment(id)}", repeatable=False)

    async def link_slack(self, tenant: str, user: str, slack_id: str) -> None:
        """Makes the buttons that this Slack member presses count as the user's decisions."""
        await self._session.send("PUT", f"{_user_path(tenant, user)}/slack", {"id": slack_id})

    async def unlink_slack(self, tenant: str, user: str) -> None:
        await self._session.send("DELETE", f"{_user_path(tenant, user)}/slack")

    async def apply(
        self, *sources: App | Mapping[str, Any], prune: bool = False, dry_run: bool = False, canary: float | None = None
    ) -> list[Difference]:
        """Applies the definitions of apps, and any written as mappings, all or none. It takes an `operator`.

        With `canary`, a changed agent becomes a candidate that runs this percentage of new tasks, which may be 0.
        The server's warnings go to the logger `leasehold`.
        """
        contents = (source.definitions() if isinstance(source, App) else dict(source) for source in sources)
        files = [
            {"name": f"source-{number}.json", "text": json.dumps(content, indent=2, ensure_ascii=False)}
            for number, content in enumerate(contents, start=1)
        ]
        body = stated({"files": files, "prune": prune, "dry_run": dry_run, "canary": canary})
        reply = await self._session.send("PUT", "/v1/definitions", body)
        differences = [Difference.model_validate(difference) for difference in reply.json()["items"]]
        for difference in differences:
            for warning in difference.warnings:
                # Not `warnings.warn`, which `-W error` would turn into a failure of an apply that has happened.
                logger.warning("%s", warning)
        return differences


def _check_filter(
    filter: Mapping[str, object], shape: type[TaskSelection | ReviewFilter | AllowanceFilter | StatsFilter]
) -> None:
    """The API skips a filter that is unknown or empty, and so would list more than the caller meant."""
    known = sorted(shape.__annotations__)
    for name, value in filter.items():
        if name not in known:
            raise TypeError(f"there is no filter `{name}`; the known ones are {', '.join(known)}")
        # An empty cursor means the first page, which widens nothing.
        values = each_of(value)
        if (not values or "" in map(str, values)) and name != "cursor":
            raise ValueError(f"the filter `{name}` is empty, which would match everything; leave it out or pass None")


def _path(task: Task | str) -> str:
    return f"/v1/tasks/{segment(task if isinstance(task, str) else task.id)}"


def _review_path(review: Review | str) -> str:
    return f"/v1/reviews/{segment(review if isinstance(review, str) else review.id)}"


def _user_path(tenant: str, user: str) -> str:
    return f"/v1/tenants/{segment(tenant)}/users/{segment(user)}"


def _task(response: httpx2.Response) -> Task:
    return Task.model_validate_json(response.content)
