"""One web server for all the tests' apps, each mounted under a path of its own."""

import socket
from datetime import UTC, datetime
from threading import Thread

import uvicorn
from standardwebhooks.webhooks import Webhook

from leasehold import App
from rig.fleet import SECRET


class Host:
    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._mounted = {}
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        config = uvicorn.Config(self._route, interface="asgi3", lifespan="off", log_config=None, access_log=False)
        self._server = uvicorn.Server(config)
        self._thread = Thread(target=self._server.run, args=([self._listener],), daemon=True)
        self._thread.start()

    def mount(self, make) -> App:
        """Serves what `make` makes of its URL."""
        prefix = str(len(self._mounted))
        self._mounted[prefix] = make(f"{self.url}/{prefix}")
        return self._mounted[prefix]

    async def _route(self, scope, receive, send) -> None:
        await self._mounted[scope["path"].split("/")[1]](scope, receive, send)

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join()


def signed(body: bytes, secret: str = SECRET, at: datetime | None = None) -> dict[str, str]:
    at = at or datetime.now(UTC)
    signature = Webhook(secret).sign("m1", at, body)
    return {"Webhook-Id": "m1", "Webhook-Timestamp": str(int(at.timestamp())), "Webhook-Signature": signature}
