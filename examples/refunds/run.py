"""Starts Leasehold and the support app in a temporary folder, and plays customer and reviewer for three tickets."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import shop
from leasehold import Client, Review, Task, TaskFailed


@contextmanager
def leasehold_dev(folder: Path) -> Iterator[str]:
    """Runs `leasehold dev -- python support.py`, and gives the API's URL once the app has connected."""
    binary = shutil.which(os.environ.get("LEASEHOLD_BIN", "leasehold"))
    if binary is None:
        sys.exit("`leasehold` is not on the PATH. Install it, or set LEASEHOLD_BIN.")
    flags = ["--listen=127.0.0.1:0", f"--data-dir={folder}", "--log-level=warn"]
    command = [binary, "dev", *flags, "--", sys.executable, "support.py"]
    with subprocess.Popen(command, cwd=Path(__file__).parent, stdout=subprocess.PIPE, text=True) as dev:
        try:
            line = next((line for line in dev.stdout or () if line.startswith("LEASEHOLD_URL=")), None)
            if line is None:
                sys.exit("`leasehold dev` did not start.")
            url = line.removeprefix("LEASEHOLD_URL=").strip()
            await_app(url, folder)
            yield url
        finally:
            dev.terminate()
            dev.communicate()


def await_app(url: str, folder: Path) -> None:
    with Client(url, (folder / "dev.key").read_text()) as client:
        for _ in range(600):
            if any(app.connections for app in client.apps()):
                return
            time.sleep(0.1)
    sys.exit("The app did not connect.")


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
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o711)  # Started by root, Postgres runs as another user, who must get through to its data.
        os.environ.update(SHOP_DB=str(folder / "shop.db"), PYDANTIC_AI_NO_BANNER="1", PYDANTIC_AI_NO_VERSION_CHECK="1")
        with (
            leasehold_dev(folder) as url,
            Client(url, (folder / "dev.key").read_text()) as client,
            Client(url, (folder / "reviewer.key").read_text()) as reviewer,
        ):
            play(client, reviewer)


if __name__ == "__main__":
    main()
