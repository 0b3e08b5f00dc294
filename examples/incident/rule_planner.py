"""A rule-based planner for the incident assistant: fixed rules, and no model. It listens at the port in `PORT`."""

import json
import os
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


def call(tool: str, **arguments: str) -> Json:
    return {"type": "call_tools", "calls": [{"tool": tool, "arguments": arguments}]}


def finish(evidence: list[str], advice: str, cause: str | None = None, ticket: str | None = None) -> Json:
    return {"type": "finish", "output": {"cause": cause, "evidence": evidence, "advice": advice, "ticket": ticket}}


def decide(asked: Json, seen: Json, offered: set[str]) -> Json:
    """The next action. `seen` holds the user's answer, and the latest observation of each tool."""
    if "get_job" not in offered:
        return {"type": "refuse", "reason": "You may not read this hospital's jobs."}
    job_id = asked.get("job") or seen.get("answer")
    if not job_id:
        return {"type": "ask_user", "question": "Which job failed?", "schema": {"type": "string", "minLength": 1}}

    if "get_job" not in seen:
        return call("get_job", job=job_id)
    job, error = seen["get_job"]["result"], seen["get_job"]["error"]
    if error and error["code"] == "http_404":
        return finish([f"There is no job {seen['get_job']['arguments']['job']}."], "Check the job's id.")
    if error:
        return {"type": "fail", "reason": f"The job could not be read: {error['message']}"}
    if job["status"] != "failed":
        return finish([f"The status of {job['id']} is {job['status']}."], "There is nothing to do.")
    if job.get("blocked_by"):
        # Jobs that block each other would keep this going. The budget's `max_repeats` stops it.
        return call("get_job", job=job["blocked_by"])

    if "get_source_health" not in seen:
        return call("get_source_health", source=job["source"])
    if "get_runbook" not in seen:
        return call("get_runbook", error_code=job["error_code"])
    health = (result(seen, "get_source_health") or {}).get("health", "unknown, as it could not be read")
    evidence = [f"{job['id']} failed with {job['error_code']}.", f"The health of {job['source']} is {health}."]
    runbook = result(seen, "get_runbook")
    if runbook is None:
        return {"type": "handoff", "reason": " ".join([*evidence, "No runbook for that could be read."])}

    if "create_ticket" in offered and "create_ticket" not in seen:
        return call("create_ticket", job=job_id, cause=runbook["cause"], advice=runbook["advice"])
    if asked.get("rerun") and "rerun_job" not in seen:
        return call("rerun_job", job=job_id)
    return finish(evidence, runbook["advice"], runbook["cause"], (result(seen, "create_ticket") or {}).get("id"))


def result(seen: Json, tool: str) -> Json | None:
    return seen[tool]["result"] if tool in seen and seen[tool]["status"] == "succeeded" else None


class RulePlanner(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        seen = request["state"] or {}
        for observation in request["observations"]:
            if observation["type"] == "call":
                seen[observation["tool"]] = observation
            elif observation["type"] == "answer":
                seen["answer"] = observation["answer"]
        action = decide(request["task"]["input"], seen, {tool["name"] for tool in request["tools"]})
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"action": action, "state": seen}).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "9100"))), RulePlanner).serve_forever()
