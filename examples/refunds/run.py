"""Starts Leasehold and the support app in a temporary folder, and plays customer and reviewer for three tickets."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import uvicorn

import shop
from leasehold import App, Client, Review, Task, TaskFailed


@contextmanager
def serving(app: App, listener: socket.socket) -> Iterator[None]:
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    thread = Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def leasehold_dev(app: App, folder: Path) -> Iterator[str]:
    """Gives the API's URL once it is ready."""
    binary = shutil.which(os.environ.get("LEASEHOLD_BIN", "leasehold"))
    if binary is None:
        sys.exit("`leasehold` is not on the PATH. Install it, or set LEASEHOLD_BIN.")
    definitions = folder / "support.json"
    definitions.write_text(json.dumps(app.definitions()))
    command = [binary, "dev", str(definitions), "--listen=127.0.0.1:0", f"--data-dir={folder}", "--log-level=warn"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as dev:
        try:
            url = next((line for line in dev.stdout or () if line.startswith("LEASEHOLD_URL=")), None)
            if url is None:
                sys.exit("`leasehold dev` did not start.")
            yield url.removeprefix("LEASEHOLD_URL=").strip()
        finally:
            dev.terminate()
            dev.communicate()


def open_ticket(client: Client, order: str, message: str) -> Task:
    print(f"\nCustomer, about {order}: {message}")
    return client.submit("router", {"order": order, "message": message})


def await_approval(client: Client, reviewer: Client, ticket: Task) -> tuple[Task, Review]:
    """The task that the router has started, and the approval that it waits for."""
    spawned = next(event for event in client.stream(ticket) if event.type == "children.spawned")
    child = client.wait(spawned.data["task_ids"][0])
    review = next(reviewer.reviews(task_id=child.id, status="open"), None)
    if review is None or review.call is None:
        sys.exit(f"No refund was proposed: {child.reason.message if child.reason else child.output}")
    print(f"  To approve: {review.call.impact}")
    return child, review


def play(client: Client, reviewer: Client) -> None:
    for order, cents in [("A1", 4200), ("A2", 1800), ("A3", 9900)]:
        shop.add_order("dev", order, cents)

    ticket = open_ticket(client, "A1", "Where is my parcel?")
    print(f"  Reply: {client.result(ticket)}")

    ticket = open_ticket(client, "A2", "Please cancel this and refund me.")
    _, review = await_approval(client, reviewer, ticket)
    reviewer.decide(review, "approve")
    print("  The reviewer approves.")
    print(f"  Reply: {client.result(ticket)}")

    ticket = open_ticket(client, "A3", "I want my money back.")
    child, review = await_approval(client, reviewer, ticket)
    print(f"  The shipment is {shipment('A3')}. The reviewer rejects.")
    reviewer.decide(review, "reject", note="Made to measure.")
    try:
        client.result(ticket)
    except TaskFailed as failure:
        print(f"  No reply: {failure.task.reason and failure.task.reason.message}")
    # The agent has started its compensation already, so this gives that task.
    for write in client.result(client.compensate(child))["writes"]:
        print(f"  Compensation: {write['tool']} is {write['status']}. The shipment is {shipment('A3')}.")

    print("\nThe shop has paid:", ", ".join(f"{paid['cents']} for {paid['order_id']}" for paid in shop.refunds("dev")))


def shipment(order: str) -> str:
    return str((shop.find_order("dev", order) or {}).get("shipment"))


def main() -> None:
    with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as listener:
        folder = Path(name)
        folder.chmod(0o711)  # Started by root, Postgres runs as another user, who must get through to its data.
        os.environ.update(
            SHOP_DB=str(folder / "shop.db"),
            SUPPORT_URL=f"http://127.0.0.1:{listener.getsockname()[1]}",
            LEASEHOLD_SIGNING_SECRET="whsec_" + b64encode(secrets.token_bytes(32)).decode(),
            PYDANTIC_AI_NO_BANNER="1",
            PYDANTIC_AI_NO_VERSION_CHECK="1",
        )
        from support import app  # Only now, as it reads SUPPORT_URL.

        with (
            serving(app, listener),
            leasehold_dev(app, folder) as url,
            Client(url, (folder / "dev.key").read_text()) as client,
            Client(url, (folder / "reviewer.key").read_text()) as reviewer,
        ):
            play(client, reviewer)


if __name__ == "__main__":
    main()
