import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pytest

from ..rig.installation import Installation
from ..rig.load import Load
from ..rig.patroni import Patroni
from ..rig.postgres import program, query
from ..rig.process import Processes, attempt, until

LEASE_SECONDS = 15

# Each fault returns when the primary was lost, and when Patroni had promoted another node.
Fault = Callable[[Patroni], tuple[float, float]]


def kill(cluster: Patroni) -> tuple[float, float]:
    old = cluster.primary()
    old.kill()
    lost = time.monotonic()
    cluster.primary(other_than=old)
    promoted = time.monotonic()
    old.start()
    return lost, promoted


def kill_amid_commits(cluster: Patroni) -> tuple[float, float]:
    """The next primary has commits that their clients never heard of, and comes after they have given up."""
    old, standby = cluster.primary(), cluster.synchronous_standby()
    standby.freeze()
    # From now on the primary can confirm no commit.
    lost = time.monotonic()
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    until("commits that wait", lambda: int(query(old.url, waiting)) >= 3)
    old.kill()
    time.sleep(3 * LEASE_SECONDS)
    standby.thaw()
    cluster.primary(other_than=old)
    promoted = time.monotonic()
    old.start()
    return lost, promoted


def freeze(cluster: Patroni) -> tuple[float, float]:
    old = cluster.primary()
    old.freeze()
    lost = time.monotonic()
    new = cluster.primary(other_than=old)
    promoted = time.monotonic()
    # The fleet has to find the new primary while the old one is still silent.
    busy = (
        "SELECT count(*) > 3 FROM pg_stat_activity WHERE application_name = 'leasehold'"
    )
    until("the fleet to move", lambda: query(new.url, busy) == "t")
    old.kill()
    old.start()
    return lost, promoted


def switch_over(cluster: Patroni) -> tuple[float, float]:
    old = cluster.primary()
    with ThreadPoolExecutor() as background:
        asked = background.submit(cluster.switch_over)
        # This session ends when Patroni shuts the primary down.
        session = attempt(program("psql"), old.url, "-Xc", "SELECT pg_sleep(60)")
        lost = time.monotonic()
        assert session.returncode != 0
        cluster.primary(other_than=old)
        promoted = time.monotonic()
        asked.result()
    return lost, promoted


@pytest.mark.parametrize(
    ("fault", "parameters"),
    [
        (kill, ""),
        (kill, "?target_session_attrs=read-write"),
        (kill_amid_commits, ""),
        (freeze, ""),
        (switch_over, ""),
        (switch_over, "?target_session_attrs=read-write"),
    ],
)
def test_a_new_primary_under_load_repeats_no_write_and_loses_no_task(
    processes: Processes, report: Callable[[str], None], fault: Fault, parameters: str
) -> None:
    cluster = Patroni(processes)
    old, timeline = cluster.primary(), cluster.timeline()
    load = Load(Installation(processes, DATABASE_URL=cluster.url + parameters))
    load.await_writes(150)

    lost, promoted = fault(cluster)
    accepted_before = len(load.accepted)
    load.await_writes(300)
    until("the old primary to follow the new", lambda: old.is_("replica"), seconds=120)
    load.await_writes(50)
    load.finish(cluster.query)

    stopped, resumed = load.standstill()
    reviews = cluster.query("SELECT count(*) FROM reviews")
    leases = cluster.query("SELECT count(*) FROM events WHERE type = 'lease.lost'")
    late = sum(it.log().count("offered a write's reply") for it in load.fleet)
    report(
        f"{len(load.accepted)} tasks, {len(load.writes)} writes, {load.in_flight_at(lost)} in flight; "
        f"no primary for {promoted - lost:.1f}s, no write for {resumed - stopped:.1f}s; "
        f"{late} late replies, {leases} leases lost, {reviews} reviews opened; "
        f"refused submissions: {dict(load.refusals)}"
    )
    assert cluster.primary() is not old
    assert cluster.timeline() > timeline
    assert load.in_flight_at(lost) >= 5
    assert len(load.accepted) >= accepted_before + 50
    assert set(load.refusals) <= {"503"}
    assert resumed - promoted < 30
    assert late > 0 or fault is not kill_amid_commits
