"""Stand-ins for a hospital's job scheduler, data sources, runbooks and ticket desk. All of the data is made up."""

import json
from http.server import BaseHTTPRequestHandler
from typing import Any

PASSWORD, PATIENT = "lab-db-password", "PATIENT-0042"
RECORDS = {
    "/jobs/lab-17": {
        "id": "lab-17",
        "status": "failed",
        "source": "lab-db",
        "error_code": "auth_failed",
        "last_record": {"row": 311, "patient_id": PATIENT},
    },
    "/sources/lab-db": {"id": "lab-db", "health": "login_refused", "connection": {"password": PASSWORD}},
    "/runbooks/auth_failed": {"cause": "The collector's account has expired.", "advice": "Renew the account."},
}
tickets: list[dict[str, Any]] = []


class Hospital(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        found = (RECORDS | {f"/tickets/{ticket['key']}": ticket for ticket in tickets}).get(self.path)
        self.send_response(200 if found else 404)
        self.end_headers()
        self.wfile.write(json.dumps(found).encode())

    def do_POST(self) -> None:
        """The desk at its worst: it makes a ticket for every request, and hangs up without a reply."""
        ticket = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        tickets.append(ticket | {"id": f"T-{len(tickets) + 1}", "key": self.headers["Idempotency-Key"]})
        print("  The desk makes the ticket, and hangs up without a reply.")

    def log_message(self, format: str, *args: object) -> None:
        pass
