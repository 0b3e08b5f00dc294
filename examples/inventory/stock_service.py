"""A made-up stock system. It prints its port, and then a line for each report that it receives."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer


def stock(bolts: int, hinges: int) -> list[dict[str, object]]:
    return [{"sku": "bolts", "count": bolts, "minimum": 100}, {"sku": "hinges", "count": hinges, "minimum": 20}]


# Each path's replies in turn, and the last from then on.
REPLIES: dict[str, list[tuple[int, object]]] = {
    "/warehouses": [(200, {"date": "2026-03-02", "warehouses": ["north", "east", "south", "west"]})],
    "/warehouses/north": [(200, stock(40, 75))],
    "/warehouses/east": [(200, stock(100, 20))],
    "/warehouses/south": [(503, "busy"), (200, stock(99, 0))],
    "/warehouses/west": [(409, "closed for stocktaking")],
}


class StockService(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        replies = REPLIES.get(self.path, [(404, "unknown")])
        self.reply(*(replies.pop(0) if len(replies) > 1 else replies[0]))

    def do_POST(self) -> None:
        report = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        low = "; ".join(f"{alert['warehouse']} is low on {', '.join(alert['low'])}" for alert in report["alerts"])
        print(f"{report['date']}: {low}. Not checked: {', '.join(report['unchecked'])}.", flush=True)
        self.reply(201, {"filed": report["date"]})

    def reply(self, status: int, body: object) -> None:
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", 0), StockService)
    print(server.server_port, flush=True)
    server.serve_forever()
