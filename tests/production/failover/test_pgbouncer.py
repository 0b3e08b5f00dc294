import re
import time
from collections.abc import Callable
from pathlib import Path

import pytest

from ..rig.installation import Installation
from ..rig.load import Load
from ..rig.pgbouncer import PgBouncer
from ..rig.postgres import Postgres, query
from ..rig.process import ROOT, Processes

# Debian 12's is 1.18. The one on PATH is newer.
SYSTEMS_OWN = "/usr/sbin/pgbouncer"
SESSION = {"pool_mode": "session", "max_prepared_statements": None}


def test_the_file_makes_every_setting_that_the_binary_sends(
    processes: Processes,
) -> None:
    source = (ROOT / "shared/store/src/db/address.rs").read_text()
    sent = dict(re.findall(r'^    \("(\w+)", "(.+)"\),$', source, re.MULTILINE))
    assert "plan_cache_mode" in sent
    [sent["leasehold.format"]] = re.findall(r"const FORMAT: i32 = (\d+);", source)
    [deadline] = re.findall(r"const DEADLINE: .*from_secs\((\d+)\);", source)
    sent["statement_timeout"] = f"{int(deadline) * 900}ms"
    # Each query is a new client, so in session mode all but the first follow a reset.
    pooler = PgBouncer(processes, Postgres(processes), "pgbouncer", **SESSION)
    assert {name: query(pooler.url, f"SHOW {name}") for name in sent} == sent


@pytest.mark.parametrize(
    ("program", "settings", "pool_size"),
    [
        # Fewer than the four processes, so that they cannot help sharing connections.
        pytest.param("pgbouncer", {}, 3, id="transaction"),
        pytest.param("pgbouncer", SESSION, 45, id="session"),
        pytest.param(SYSTEMS_OWN, SESSION, 45, id="session-of-the-systems-own"),
    ],
)
def test_a_pooler_that_is_killed_under_load_repeats_no_write_and_loses_no_task(
    processes: Processes,
    report: Callable[[str], None],
    program: str,
    settings: dict[str, str | None],
    pool_size: int,
) -> None:
    if program == SYSTEMS_OWN and not Path(program).exists():
        pytest.skip("the system has no PgBouncer")
    postgres = Postgres(processes)
    settings = settings | {"default_pool_size": str(pool_size)}
    pooler = PgBouncer(processes, postgres, program, **settings)
    leasehold = Installation(processes, DATABASE_URL=pooler.url)
    assert (
        postgres.query("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'")
        == "0"
    )
    load = Load(leasehold)
    load.await_writes(300)
    ours = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'leasehold'"
    connections = int(postgres.query(ours))
    assert 0 < connections <= pool_size
    assert not load.refusals
    complaints = re.compile(r".* (?:WARN|ERROR) .*")
    assert [line for it in load.fleet for line in complaints.findall(it.log())] == []

    pooler.process.kill()
    lost = time.monotonic()
    time.sleep(3)
    pooler.start()
    load.await_writes(300)
    load.finish(postgres.query)

    stopped, resumed = load.standstill()
    report(
        f"{len(load.accepted)} tasks, {len(load.writes)} writes, {load.in_flight_at(lost)} in flight; "
        f"{connections} connections to Postgres; no write for {resumed - stopped:.1f}s"
    )
    assert load.in_flight_at(lost) >= 5
    assert set(load.refusals) == {"503"}
