"""The client's methods that read definitions back, and that try out an agent's candidate."""

from datetime import datetime

from ._session import Session, segment
from .versions import Comparison, Definition, DefinitionEntry, Rollout, StartedShadows


class Rollouts:
    _session: Session

    async def definitions(self) -> list[DefinitionEntry]:
        """All that is applied, each with its current version. Like `definition`, it takes an `operator`."""
        reply = await self._session.send("GET", "/v1/definitions")
        return [DefinitionEntry.model_validate(entry) for entry in reply.json()["items"]]

    async def definition(self, kind: str, name: str, *, version: int | None = None) -> Definition:
        """One version of an `agent`, a `tool` or another kind, by default the current one."""
        path = f"/v1/definitions/{segment(kind)}/{segment(name)}"
        reply = await self._session.send("GET", path, query={"version": version})
        return Definition.model_validate_json(reply.content)

    async def try_agent(self, agent: str, *, last: int | None = None, version: int | None = None) -> StartedShadows:
        """Starts the candidate, or `version`, as a shadow of each of the `last` ended tasks. It takes an `admin`."""
        body = {"last": last, "version": version}
        reply = await self._session.send("POST", f"{_path(agent)}/try", body, repeatable=False)
        return StartedShadows.model_validate_json(reply.content)

    async def compare(
        self,
        agent: str,
        *,
        from_version: int | None = None,
        to_version: int | None = None,
        since: datetime | None = None,
        shadows: int | None = None,
    ) -> Comparison:
        """By default the live version beside the latest, over the last 7 days and the latest 100 shadows."""
        query = {"from": from_version, "to": to_version, "since": since, "shadows": shadows}
        reply = await self._session.send("GET", f"{_path(agent)}/compare", query=query)
        return Comparison.model_validate_json(reply.content)

    async def promote(self, agent: str) -> Rollout:
        """Makes the candidate the live version. It takes an `operator`."""
        reply = await self._session.send("POST", f"{_path(agent)}/promote", repeatable=False)
        return Rollout.model_validate_json(reply.content)

    async def rollback(self, agent: str) -> Rollout:
        """Drops the candidate, and keeps the live version. It takes an `operator`."""
        reply = await self._session.send("POST", f"{_path(agent)}/rollback", repeatable=False)
        return Rollout.model_validate_json(reply.content)


def _path(agent: str) -> str:
    return f"/v1/agents/{segment(agent)}"
