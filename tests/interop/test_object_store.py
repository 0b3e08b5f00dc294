"""Files in a real S3 server. Each test has an installation and a prefix of its own."""

import base64
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from hashlib import sha256
from http.client import HTTPConnection
from urllib.parse import urlsplit
from uuid import uuid4

import pytest
from production.rig.process import Processes, run, until

from .rig.fleet import Fleet
from .rig.s3 import S3
from .rig.web import Reply, serve

PART = 768 << 10
MARKER = b"patient-4711"


@pytest.fixture(scope="module")
def s3():
    with Processes() as processes:
        yield S3(processes)


@pytest.fixture
def prefix():
    return uuid4().hex


@pytest.fixture
def fleet(processes, s3, prefix):
    return Fleet(processes, **s3.settings(prefix))


@pytest.fixture
def received(fleet, processes):
    """What the agent `archive` has sent, which is the file in its input, once that is approved."""
    bodies = []

    def keep(request):
        bodies.append(request.body)
        return Reply.of("kept")

    tool = {
        "risk": "R3",
        "approval": {"permission": "refunds:approve"},
        "http": {"url": serve(processes, keep), "encoding": "raw"},
        "retry": {"initial": "100ms", "max": "500ms"},
    }
    workflow = [{"call": "store", "with": {"file": "${{ input.file }}"}}]
    agent = {"tools": ["store"], "planner": {"workflow": workflow}}
    fleet.apply({"tools": {"store": tool}, "agents": {"archive": agent}})
    return bodies


def archive(team, file):
    task = team.submit("archive", {"file": file})
    team.decide("bob", team.open_review(task), "approve")
    return team.outcome(task)


def erase(team, user="ada"):
    return team.call("root", "DELETE", f"{team.path_of(user)}/data")


def peak_growth(process, work):
    """What `work` gives, and by how many bytes the process's memory grew at the most meanwhile."""

    def resident():
        return int(run("ps", "-o", "rss=", "-p", process.child.pid)) << 10

    sizes = [resident()]
    with ThreadPoolExecutor() as pool:
        job = pool.submit(work)
        until("the work", lambda: sizes.append(resident()) or job.done(), 180)
    return job.result(), max(sizes) - sizes[0]


def test_100_mb_go_up_down_and_to_a_tool_in_little_memory(
    fleet, team, s3, prefix, received
):
    data = os.urandom(100_000_000)
    digest, most = sha256(data).digest(), 40_000_000

    def round_trip():
        file = team.attach(data)
        return file, sha256(team.download(file).body).digest()

    (file, downloaded), growth = peak_growth(fleet.api, round_trip)
    assert downloaded == digest
    assert growth < most
    assert set(s3.keys(prefix)) == {
        f"{prefix}/{file['$file']}/{n}" for n in range(len(data) // PART + 1)
    }
    with fleet.connect() as database:
        assert database.execute("SELECT count(*) FROM file_parts").fetchone() == (0,)

    status, growth = peak_growth(fleet.worker, lambda: archive(team, file))
    assert (status, [sha256(it).digest() for it in received]) == ("succeeded", [digest])
    assert growth < most


def test_a_reaper_removes_what_a_killed_api_had_uploaded(fleet, team, s3, prefix):
    team.attach(b"whole")
    whole = s3.keys(prefix)
    headers = {
        "authorization": f"Bearer {team.key_of('ada')}",
        "content-length": str(10 * PART),
    }
    with closing(HTTPConnection(urlsplit(fleet.url).netloc, timeout=60)) as connection:
        connection.request("POST", "/v1/files", os.urandom(3 * PART), headers)
        until("three more parts", lambda: len(s3.keys(prefix)) == 4)
        fleet.api.kill()
    assert len(s3.keys(prefix)) == 4

    with fleet.connect() as database:
        database.execute(
            "UPDATE files SET expires_at = expires_at - interval '10 minutes'"
        )
    until("the parts to go", lambda: s3.keys(prefix) == whole)


def test_erasing_a_user_empties_the_bucket(team, s3, prefix, received):
    used, unused = team.attach(os.urandom(2 * PART)), team.attach(b"unused")
    assert archive(team, used) == "succeeded"
    assert erase(team, "bob")["complete"]
    assert len(s3.keys(prefix)) == 3

    report = erase(team)
    assert (report["complete"], report["tasks"], s3.keys(prefix)) == (True, 1, [])
    assert [team.download(it).status for it in (used, unused)] == [404, 404]


def test_no_object_shows_its_content_once_it_is_encrypted(fleet, team, s3, prefix):
    data = MARKER * 100_000

    def in_the_clear():
        return sorted(MARKER in s3.read(key) for key in s3.keys(prefix))

    before = team.attach(data)
    fleet.kill_roles()
    fleet.env["LEASEHOLD_ENCRYPTION_KEY"] = base64.b64encode(os.urandom(32)).decode()
    fleet.start_roles()
    after = team.attach(data)
    assert in_the_clear() == [False, False, True, True]

    fleet.command("encrypt")
    assert in_the_clear() == [False] * 4
    assert [team.download(it).body == data for it in (before, after)] == [True, True]


def test_an_outage_of_the_store_is_reported_and_only_delays_a_write(
    fleet, team, s3, prefix, received
):
    file, other = team.attach(b"invoice"), fleet.new_team()
    doomed = other.attach(b"to be erased")["$file"]
    task = team.submit("archive", {"file": file})
    review = team.open_review(task)

    s3.kill()
    team.decide("bob", review, "approve")
    # Each takes seconds to give up, so they go side by side.
    with ThreadPoolExecutor() as pool:
        refused = [pool.submit(team.upload, b"more"), pool.submit(team.download, file)]
        report = erase(other)
    for reply in (it.result() for it in refused):
        assert (reply.status, reply.json()["code"]) == (503, "file_store_unavailable")
    assert not report["complete"]
    assert [(it["kind"], it["id"]) for it in report["remaining"]] == [("file", doomed)]

    def events():
        return [
            it["type"]
            for it in team.call("ada", "GET", f"/v1/tasks/{task}/events")["items"]
        ]

    until("an attempt to fail", lambda: "call.attempt_failed" in events())
    assert received == []

    s3.start()
    assert (team.outcome(task), received) == ("succeeded", [b"invoice"])
    assert "call.uncertain" not in events()
    until(
        "the erased file to go",
        lambda: s3.keys(prefix) == [f"{prefix}/{file['$file']}/0"],
    )
    assert erase(other)["complete"]
