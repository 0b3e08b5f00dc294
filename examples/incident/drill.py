"""Starts the hospital, the planner and `leasehold dev`, and plays the people who report one failed job twice."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

import hospital
from rule_planner import RulePlanner

BINARY = shutil.which(os.environ.get("LEASEHOLD_BIN", "leasehold")) or sys.exit(
    "`leasehold` is not on the PATH. Install it, or set LEASEHOLD_BIN."
)


def serve(handler: type[BaseHTTPRequestHandler]) -> str:
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    Thread(target=server.serve_forever, daemon=True).start()
    return f"127.0.0.1:{server.server_port}"


def leasehold(*words: str) -> Any:
    return json.loads(subprocess.check_output([BINARY, *words, "--json"]))


def decide(review: dict[str, Any]) -> None:
    if review["kind"] == "approval":
        print(f"  Confirmed: {review['call']['impact']}")
        leasehold("review", "decide", review["id"], "approve")
    elif review["kind"] == "handoff" and review["call"]:
        print(f"  Handed to the operators: {review['call']['tool']} {json.dumps(review['call']['arguments'])}")
        leasehold("review", "decide", review["id"], "resolve", "--result", '{"rerun": "lab-18"}')
    else:
        sys.exit(f"An unexpected {review['kind']} review: {review['reason']}")


def report(request: dict[str, object]) -> Any:
    """Submits a task, decides its reviews, and gives its whole record."""
    print(f"Request: {json.dumps(request)}")
    task, deadline = leasehold("task", "submit", "incident", "--input", json.dumps(request)), time.monotonic() + 60
    while task["status"] != "succeeded":
        if task["finished_at"] or time.monotonic() > deadline:
            sys.exit(f"The task is {task['status']}: {task['reason']}")
        for review in leasehold("review", "list")["items"]:
            decide(review)
        time.sleep(0.2)
        task = leasehold("task", "show", task["id"])
    output = task["output"]
    print(f"  Cause: {output['cause']}\n  Evidence: {' '.join(output['evidence'])}")
    print(f"  Advice: {output['advice']}\n  Ticket: {output['ticket']}\n")
    return leasehold("task", "export", task["id"])


def play() -> None:
    records = [report({"job": "lab-17"}), report({"job": "lab-17", "rerun": True})]
    leaks = sum(secret in json.dumps([records, hospital.tickets]) for secret in (hospital.PASSWORD, hospital.PATIENT))
    print(f"Tickets at the desk: {len(hospital.tickets)}. Passwords and patient ids on the record: {leaks}.")
    if len(hospital.tickets) != 1 or leaks or any(record["task"]["output"]["ticket"] != "T-1" for record in records):
        sys.exit("Both requests should have ended with the one ticket T-1, and nothing should have leaked.")


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    # These would point the commands at a real installation.
    for name in [name for name in os.environ if name.startswith(("LEASEHOLD_", "DATABASE_URL", "AMQP_URL"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o711)  # Started by root, Postgres runs as another user, who must get through to its data.
        os.environ["LEASEHOLD_DATA_DIR"] = folder
        command = [BINARY, "dev", "--listen=127.0.0.1:0", "--log-level=error"]
        for name, port, handler in [("tools.yaml", 9000, hospital.Hospital), ("rule-based.yaml", 9100, RulePlanner)]:
            text = Path(__file__).with_name(name).read_text()
            Path(folder, name).write_text(text.replace(f"127.0.0.1:{port}", serve(handler)))
            command.append(f"{folder}/{name}")
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as dev:
            try:
                if not any(line.startswith("LEASEHOLD_URL=") for line in dev.stdout or ()):
                    sys.exit("`leasehold dev` did not start.")
                play()
            finally:
                dev.terminate()
                dev.communicate()


if __name__ == "__main__":
    main()
