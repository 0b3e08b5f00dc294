"""Run the runbook example in each wire format: run.py LEASEHOLD LLAMA_ARGUMENT...

scripts/real-model starts this in the repository's root, under scripts/with-services.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

EXAMPLE = Path("examples/runbooks")
RUNBOOK = "disk-full.txt"
QUESTION = f"Read {RUNBOOK}. What should I do when the disk is full?"
# Each wire format, and its name for the limit on a reply's length.
FORMATS = {
    "openai-chat": "max_tokens",
    "openai-responses": "max_output_tokens",
    "anthropic": "max_tokens",
}
# Shorter than the worker's poll, so a task that RabbitMQ fails to start is a failure.
PATIENCE_SECONDS = 300


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as held:
        return int(held.getsockname()[1])


def await_ready(process: subprocess.Popen[bytes], port: int, path: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            connection = HTTPConnection("127.0.0.1", port, timeout=5)
            connection.request("GET", path)
            if connection.getresponse().status == 200:
                return
        time.sleep(0.2)
    sys.exit(f"{process.args!r} did not become ready")


@contextmanager
def running(*command: str) -> Iterator[subprocess.Popen[bytes]]:
    """Keep a server up, and show the end of its log if the run fails."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            yield process
        except (Exception, SystemExit):
            lines = Path(log.name).read_text(errors="replace").splitlines()
            print(f"--- {' '.join(command)}", *lines[-30:], sep="\n", file=sys.stderr)
            raise
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=30)
            process.kill()


def output(*command: str) -> str:
    done = subprocess.run(
        command,
        stdout=subprocess.PIPE,
        text=True,
        timeout=PATIENCE_SECONDS,
        check=False,
    )
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} exited with {done.returncode}\n{done.stdout}")
    return done.stdout.strip()


def definitions(api: str, model_port: int) -> str:
    """The example, pointed at our server: definition files cannot read variables."""
    text = (EXAMPLE / "agent.yaml").read_text()
    for old, new in {
        "api: openai-chat": f"api: {api}",
        "127.0.0.1:8000": f"127.0.0.1:{model_port}",
        "max_tokens:": f"{FORMATS[api]}:",
    }.items():
        if old not in text:
            sys.exit(f"the example no longer contains {old!r}")
        text = text.replace(old, new)
    return text


def run_example(leasehold: str, api: str, model_port: int) -> None:
    print(f"\n{api}\n  question: {QUESTION}", flush=True)
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        file.write(definitions(api, model_port))
        file.flush()
        output(leasehold, "apply", file.name)

    submit = ("task", "submit", "runbooks", "--input", json.dumps(QUESTION))
    task = json.loads(output(leasehold, *submit, "--wait", "--json"))
    if task["status"] != "succeeded":
        sys.exit(f"the task did not succeed: {json.dumps(task)}")

    calls = json.loads(output(leasehold, "task", "calls", task["id"], "--json"))
    for call in calls["items"]:
        print(f"  call: {call['tool']} {json.dumps(call['arguments'])} {call['state']}")
    print(f"  answer: {json.dumps(task['output'])}", flush=True)

    # A model can make an answer up; only the server can have returned the whole file.
    escaped = json.dumps((EXAMPLE / "files" / RUNBOOK).read_text().strip())[1:-1]
    if not any(
        call["state"] == "succeeded" and escaped in json.dumps(call["result"])
        for call in calls["items"]
    ):
        sys.exit(f"no call returned the text of {RUNBOOK}: {json.dumps(calls)}")


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    leasehold, *llama_arguments = sys.argv[1:]
    database_url = os.environ["LEASEHOLD_TEST_DATABASE_URL"]
    amqp_url = os.environ["LEASEHOLD_TEST_AMQP_URL"]
    # The caller's settings may describe a real installation.
    for name in [name for name in os.environ if name.startswith("LEASEHOLD_")]:
        del os.environ[name]
    os.environ.update(LEASEHOLD_DATABASE_URL=database_url, LEASEHOLD_AMQP_URL=amqp_url)

    user = ("--tenant", "example", "--user", "on-call")
    output(leasehold, "migrate")
    output(leasehold, "user", "set", *user, "--role", "member", "--role", "operator")
    os.environ["LEASEHOLD_API_KEY"] = output(leasehold, "key", "create", *user)

    with ExitStack() as servers:
        start = servers.enter_context
        start(running(leasehold, "worker", "--poll", "10m"))
        start(running(leasehold, "reaper"))

        api_port = free_port()
        api = start(running(leasehold, "api", "--listen", f"127.0.0.1:{api_port}"))
        await_ready(api, api_port, "/readyz")
        os.environ["LEASEHOLD_URL"] = f"http://127.0.0.1:{api_port}"

        # Its threads wait for each other, so one that shares a core stalls them all.
        threads = max(1, (os.cpu_count() or 1) // 2)
        model_port = free_port()
        llama_arguments += ["--host", "127.0.0.1", "--port", str(model_port), "--jinja"]
        llama_arguments += ["--ctx-size", "4096", "--threads", str(threads)]
        llama = start(running("llama-server", *llama_arguments))
        await_ready(llama, model_port, "/health")

        for wire_format in FORMATS:
            run_example(leasehold, wire_format, model_port)
    print(f"\nThe example passed in all {len(FORMATS)} wire formats.")


if __name__ == "__main__":
    main()
