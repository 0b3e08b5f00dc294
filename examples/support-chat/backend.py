"""The shop's server: it serves the page, gets each customer a thread's token, and is the agent's tools.

Usage: backend.py PORT, with LEASEHOLD_URL, LEASEHOLD_API_KEY (a service's) and SHOP_SECRET set.
It prints its address, and then a line for each refund that it pays.
"""

import hashlib
import hmac
import json
import os
import secrets
import sys
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote
from urllib.request import Request, urlopen

LEASEHOLD = os.environ["LEASEHOLD_URL"]
TENANT, THREAD = "dev", "support"  # A thread's key is scoped to its owner, so every customer can have the same.
FILES = {
    "/": ("index.html", "text/html"),
    "/chat.css": ("chat.css", "text/css"),
    "/chat.js": ("chat.js", "text/javascript"),
    "/thread.js": ("thread.js", "text/javascript"),
}
# Every customer has bought the same.
ORDERS = {
    "A1": {"item": "kettle", "cents": 4200, "delivery": "on its way"},
    "A2": {"item": "coffee grinder", "cents": 1800, "delivery": "lost by the carrier"},
}
refunds: dict[str, object] = {}  # By idempotency key, for the tool's lookup.


def thread_token(customer: str) -> str:
    """Leasehold adds a customer whom it has not seen before."""
    headers = {
        "Authorization": f"Bearer {os.environ['LEASEHOLD_API_KEY']}",
        "Leasehold-Tenant": TENANT,
        "Leasehold-User": customer,
        "Content-Type": "application/json",
    }
    request = Request(f"{LEASEHOLD}/v1/threads/{THREAD}/tokens", b'{"agent": "support"}', headers)
    with urlopen(request, timeout=10) as reply:
        return str(json.load(reply)["token"])


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        folder, _, name = self.path.rpartition("/")
        if self.path in FILES:
            file, kind = FILES[self.path]
            policy = {"Content-Security-Policy": f"default-src 'self'; connect-src 'self' {LEASEHOLD}"}
            self.send(200, f"{kind}; charset=utf-8", (Path(__file__).parent / "page" / file).read_bytes(), policy)
        elif folder == "/shop/orders" and self.is_from_leasehold():
            self.send_found(ORDERS.get(unquote(name)))
        elif folder == "/shop/refunds" and self.is_from_leasehold():
            self.send_found(refunds.get(unquote(name)))
        else:
            self.send_found(None)

    def do_POST(self) -> None:
        if self.path == "/token":
            self.give_token()
        elif self.path == "/shop/refunds" and self.is_from_leasehold():
            self.refund(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["order"])
        else:
            self.send_found(None)

    def give_token(self) -> None:
        # A real shop takes the customer from its own sign-in. Here each browser is one.
        cookie = SimpleCookie(self.headers["Cookie"]).get("shop_session")
        session = cookie.value if cookie and cookie.value.isalnum() else secrets.token_hex(16)
        try:
            token = thread_token(f"customer-{hashlib.sha256(session.encode()).hexdigest()[:16]}")
        except OSError as error:
            self.log_error("Leasehold gave no token: %s", error)
            self.send_json(502, {"detail": "The chat is not available."})
        else:
            headers = {"Set-Cookie": f"shop_session={session}; HttpOnly; SameSite=Strict"}
            self.send_json(200, {"url": LEASEHOLD, "key": THREAD, "token": token}, headers)

    def refund(self, order: str) -> None:
        """Asked twice, it would pay twice."""
        if order not in ORDERS:
            self.send_found(None)
            return
        receipt = refunds[self.headers["Idempotency-Key"]] = {"order": order, "refunded_cents": ORDERS[order]["cents"]}
        print(f"Refunded {ORDERS[order]['cents']} cents for {order} to {self.headers['Leasehold-User']}", flush=True)
        self.send_json(201, receipt)

    def is_from_leasehold(self) -> bool:
        """Browsers reach this server too, and must not get around the approval."""
        expected = f"Bearer {os.environ['SHOP_SECRET']}"
        return hmac.compare_digest(self.headers.get("Authorization", "").encode(), expected.encode())

    def send_found(self, found: object) -> None:
        self.send_json(200 if found else 404, found or {"detail": "not found"})

    def send_json(self, status: int, body: object, headers: dict[str, str] | None = None) -> None:
        self.send(status, "application/json", json.dumps(body).encode(), headers or {})

    def send(self, status: int, kind: str, body: bytes, headers: dict[str, str]) -> None:
        self.send_response_only(status)
        for name, value in {"Content-Type": kind, "Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Shop)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
