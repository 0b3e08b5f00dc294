import json

import pika

from ..rig.installation import Installation
from ..rig.postgres import Postgres
from ..rig.process import Processes, until
from ..rig.rabbitmq import Node, RabbitMq
from ..rig.shop import Shop

WORK, HEARD = "leasehold.work.default", "heard"
TASKS = 600


def connect(node: Node) -> pika.BlockingConnection:
    return pika.BlockingConnection(pika.URLParameters(node.url))


def listen_for_successes(node: Node) -> None:
    with connect(node) as connection:
        channel = connection.channel()
        channel.queue_declare(HEARD, durable=True, arguments={"x-queue-type": "quorum"})
        channel.queue_bind(HEARD, "leasehold.events", "task.succeeded")


def announced_tasks(node: Node) -> set[str]:
    found = set()
    with connect(node) as connection:
        messages = connection.channel().consume(
            HEARD, auto_ack=True, inactivity_timeout=5
        )
        for _, _, body in messages:
            if body is None:
                break
            found.add(json.loads(body)["data"]["id"])
    return found


def test_killing_the_queues_leader_under_load_loses_nothing(
    processes: Processes, postgres: Postgres, shop: Shop
) -> None:
    cluster = RabbitMq(processes, size=3)
    leader, survivor, _ = cluster.nodes
    leasehold = Installation(processes, DATABASE_URL=postgres.url, AMQP_URL=cluster.url)
    leasehold.start("api")
    leasehold.start("reaper")
    # Every step goes through the queue, and no poll makes up for a wake-up.
    flags = ("--slice=0s", "--poll=1h", "--concurrency=8")
    workers = [leasehold.start("worker", *flags) for _ in range(2)]
    leasehold.apply(shop.definitions())
    queue = until("the queue", lambda: cluster.queue(survivor, WORK))
    assert (queue["leader"], len(queue["members"])) == (leader.name, 3)
    listen_for_successes(survivor)

    tasks = [leasehold.submit("refunder") for _ in range(TASKS // 2)]
    until("the first writes", lambda: len(shop.refunds) >= 20)
    leader.process.kill()
    assert len(shop.refunds) < len(tasks), "nothing was under way"
    tasks += [leasehold.submit("refunder") for _ in range(TASKS // 2)]

    for task in tasks:
        assert leasehold.outcome(task) == "succeeded"
    assert sorted(shop.refunds) == sorted(tasks)
    assert (
        postgres.query("SELECT count(*) FROM events WHERE type = 'lease.lost'") == "0"
    )
    until(
        "an empty outbox", lambda: postgres.query("SELECT count(*) FROM outbox") == "0"
    )
    assert announced_tasks(survivor) == set(tasks)

    assert cluster.queue(survivor, WORK)["leader"] != leader.name
    for worker in workers:
        worker.await_log("is back for wake-ups")
    # The workers are idle now, so only the surviving nodes can start this one.
    assert leasehold.outcome(leasehold.submit("refunder")) == "succeeded"
