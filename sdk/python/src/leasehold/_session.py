"""Requests to the API: where they go, who sends them, and when one is tried again."""

import json
import os
import random
from collections.abc import AsyncGenerator, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote
from uuid import uuid4

import httpx2

from ._io import AsyncIo, BlockingIo
from .errors import ApiError, LeaseholdError, Unavailable
from .protocol import encode

# No connection was made, so the server cannot have seen the request.
_NOT_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)
# The server answers so before it does anything for the request.
_NOT_TAKEN = (408, 429)
_PAGE_SIZE = 500
# Short enough for a proxy's idle timeout. A stream is silent for half of this at most.
HOLD_SECONDS = 30.0


@dataclass(frozen=True, repr=False)
class Session:
    io: AsyncIo | BlockingIo
    url: str
    headers: Mapping[str, str]
    timeout: float
    retries: int

    def acting_for(self, tenant: str, user: str) -> Self:
        return replace(self, headers={**self.headers, "leasehold-tenant": tenant, "leasehold-user": user})

    async def send(
        self,
        method: str,
        path: str,
        body: object = ...,
        *,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        content: Iterable[bytes] | None = None,
        repeatable: bool = True,
        held_seconds: float = 0,
        stream: bool = False,
    ) -> httpx2.Response:
        """Gives a 2xx reply. Unless `repeatable`, the request is tried again only if it cannot have been taken.

        `content` is sent as it is, in place of the JSON of `body`, and is gone through once for each attempt.
        """
        raw = None if content is None else self.io.content(content)
        request = httpx2.Request(
            method,
            self.url + path,
            params={name: _texts(value) for name, value in (query or {}).items() if value is not None},
            content=raw if body is ... else encode(body),
            headers={**self.headers, **(headers or {}), **({} if body is ... else _JSON)},
            extensions={"timeout": httpx2.Timeout(self.timeout, read=self.timeout + held_seconds).as_dict()},
        )
        failures = 0
        while True:
            cause: Exception
            try:
                response = await self.io.send(request, stream=stream)
            except httpx2.TransportError as error:
                cause, may_retry, at_least = error, repeatable or isinstance(error, _NOT_SENT), 0.0
            else:
                if response.is_success:
                    return response
                cause, at_least = _refusal(response), _retry_after(response)
                not_taken = response.status_code in _NOT_TAKEN
                if response.status_code < 500 and (not not_taken or failures >= self.retries):
                    raise cause
                may_retry = repeatable or not_taken
            if not may_retry or failures >= self.retries:
                message = f"{method} {request.url} got no answer: {str(cause) or type(cause).__name__}"
                raise Unavailable(message, request.headers.get("idempotency-key")) from cause
            await self.io.sleep(max(backoff(failures), at_least))
            failures += 1

    async def items(self, path: str, query: Mapping[str, Any] | None = None) -> AsyncGenerator[Any]:
        """Each item of a list, a page at a time."""
        query = {**(query or {})}
        query["limit"] = query.get("limit") or _PAGE_SIZE
        while True:
            page = (await self.send("GET", path, query=query)).json()
            for item in page["items"]:
                yield item
            query["cursor"] = page["next_cursor"]
            if query["cursor"] is None:
                return


_JSON = {"content-type": "application/json"}


def backoff(failures: int) -> float:
    """Doubles from a tenth of a second to five, with jitter so that clients do not come back together."""
    return min(0.1 * 2.0 ** min(failures, 6), 5.0) * random.uniform(0.5, 1.0)


def locate(url: str | None, api_key: str | None) -> tuple[str, dict[str, str]]:
    """The API's address and the key's header: as given, from the environment, or those of a running `dev`."""
    url, api_key = url or os.environ.get("LEASEHOLD_URL"), api_key or os.environ.get("LEASEHOLD_API_KEY")
    # The key of `dev` goes to `dev` alone.
    if not url and (dev := _running_dev()):
        url, api_key = dev["url"], api_key or dev["key"]
    if not url or not api_key:
        raise LeaseholdError("set LEASEHOLD_URL and LEASEHOLD_API_KEY, pass them, or start `leasehold dev` here")
    if not url.startswith(("http://", "https://")):
        raise LeaseholdError(f"the API's URL starts with http:// or https://, unlike {url!r}")
    return url.rstrip("/"), {"authorization": f"Bearer {api_key.strip()}"}


def _running_dev() -> dict[str, str] | None:
    stated, here = os.environ.get("LEASEHOLD_DATA_DIR"), Path.cwd()
    folders = [*([Path(stated)] if stated else []), *(folder / ".leasehold" for folder in (here, *here.parents))]
    for folder in folders:
        try:
            return dict(json.loads((folder / "running.json").read_bytes()))
        except (OSError, ValueError):
            continue
    return None


def segment(text: str) -> str:
    if text in ("", ".", ".."):
        raise ValueError(f"{text!r} is not an id or a name")
    return quote(text, safe="")


def keyed(idempotency_key: str | None) -> dict[str, str]:
    return {"idempotency-key": str(uuid4()) if idempotency_key is None else idempotency_key}


def each_of(value: object) -> list[object]:
    """The values of a filter, which may be one or several."""
    return list(value) if isinstance(value, Collection) and not isinstance(value, str) else [value]


def _texts(value: object) -> list[str]:
    return [each.isoformat() if isinstance(each, datetime) else str(each) for each in each_of(value)]


def _retry_after(response: httpx2.Response) -> float:
    seconds = response.headers.get("retry-after", "")
    return min(float(seconds), 60.0) if seconds.isdecimal() else 0.0


def _refusal(response: httpx2.Response) -> ApiError:
    try:
        problem = response.json()
        return ApiError(response.status_code, problem["code"], problem["detail"])
    except (ValueError, KeyError, TypeError):  # From a proxy, then.
        return ApiError(response.status_code, f"http_{response.status_code}", response.text[:500])
