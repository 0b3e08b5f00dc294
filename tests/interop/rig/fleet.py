"""One installation for all tests, in which each test has a tenant of its own."""

import os
import re
from itertools import count
from urllib.parse import urlsplit
from uuid import uuid4

import psycopg
from production.rig.certificates import new_authority
from production.rig.installation import Installation, binary
from production.rig.process import free_port, until

from .web import request

APPROVER = {"roles": ["reviewer"], "permissions": ["refunds:approve"]}
PEOPLE = {
    # She owns the tasks, and lacks nothing else that an approver needs.
    "ada": APPROVER | {"roles": ["member", "reviewer"]},
    "bob": APPROVER,
    "cy": APPROVER,
    "dee": {"roles": ["reviewer"]},
    "root": {"roles": ["admin"]},
}


def new_database(processes):
    server, name = os.environ["LEASEHOLD_TEST_DATABASE_URL"], f"interop_{uuid4().hex}"
    connection = processes.enter_context(psycopg.connect(server, autocommit=True))
    connection.execute(f"CREATE DATABASE {name}")
    processes.callback(connection.execute, f"DROP DATABASE {name} WITH (FORCE)")
    return urlsplit(server)._replace(path=f"/{name}").geturl()


class Fleet(Installation):
    """It trusts the certificates of `authority` and no others. `settings` go to every command."""

    def __init__(self, processes, **settings):
        self.authority, self.database = (
            new_authority(processes),
            new_database(processes),
        )
        trusted = str(self.authority.root)
        super().__init__(
            processes, DATABASE_URL=self.database, SSL_CERT_FILE=trusted, **settings
        )
        roles = ("--role=admin", "--role=operator", "--role=service")
        self.command("user", "set", "--tenant=acme", "--user=ops", *roles)
        self._numbers = count(1)
        self.start_roles()

    def start_roles(self):
        self.worker = self.start(
            "worker", "--poll=20ms", "--lease=5m", "--listen=127.0.0.1:0"
        )
        self.reaper = self.start("reaper", "--interval=50ms")
        # Or the links in notices would lead to whichever API started last.
        self.api = self.start("api", f"--public-url={self.url}")

    def kill_roles(self):
        for role in (self.api, self.worker, self.reaper):
            role.kill()

    def call(self, method, path, body=None, key=None):
        """The JSON of a request that must succeed. The operator makes it, unless `key` is given."""
        bearer = f"Bearer {key or self.env['LEASEHOLD_API_KEY']}"
        reply = request(method, self.url + path, body, {"authorization": bearer})
        assert reply.status < 300, f"{method} {path}: {reply}"
        return reply.json()

    def another_api(self, processes, *flags):
        """Starts one more API process, and returns its URL."""
        address = f"127.0.0.1:{free_port()}"
        env = self.env | {"LEASEHOLD_LISTEN": address}
        processes.start("api", binary(), "api", *flags, env=env)
        url = f"http://{address}"
        until("the API", lambda: request("GET", f"{url}/readyz").status == 200)
        return url

    def secret(self, value):
        """A reference to it, for a definition."""
        file = self.processes.subfolder("secret") / "value"
        file.write_text(value)
        return {"file": str(file)}

    def new_team(self):
        return Team(self, f"team{next(self._numbers)}")

    def connect(self):
        return psycopg.connect(self.database)

    def deliveries(self, receiver):
        """For each one that is queued for a webhook or channel: its tries, and the seconds until the next."""
        with self.connect() as database:
            query = "SELECT attempts, extract(epoch FROM due_at - now()) FROM deliveries WHERE webhook = %s"
            return database.execute(query, [receiver]).fetchall()

    def await_deliveries(self, receiver):
        """After this, nothing more is on its way there."""
        until(
            f"the queue of {receiver} to empty", lambda: not self.deliveries(receiver)
        )

    def await_failure(self, receiver, tries=1):
        """Until the reaper has logged that so many tries of a delivery have failed."""
        line = re.compile(rf'not delivered.* webhook="?{receiver}"? attempt={tries}\b')
        until(
            f"try {tries} at {receiver} to fail", lambda: line.search(self.reaper.log())
        )

    def skip_waits(self, receiver):
        """Makes its deliveries due, so that no test waits for a backoff or an escalation.

        A channel has one request in flight, so the one reaper does not start a second try beside a running one.
        """
        with self.connect() as database:
            query = "UPDATE deliveries SET due_at = now() WHERE webhook = %s AND due_at IS NOT NULL"
            database.execute(query, [receiver])


class Team:
    """A tenant with `PEOPLE`. Definitions serve all tenants, so a test puts `tenant` into the names of its own."""

    def __init__(self, fleet, tenant):
        self.fleet, self.tenant, self._keys = fleet, tenant, {}
        for user, grants in PEOPLE.items():
            fleet.call("PUT", self.path_of(user), grants)

    def path_of(self, user):
        return f"/v1/tenants/{self.tenant}/users/{user}"

    def key_of(self, user):
        if user not in self._keys:
            self._keys[user] = self.fleet.call(
                "POST", f"{self.path_of(user)}/keys", {}
            )["key"]
        return self._keys[user]

    def call(self, user, method, path, body=None):
        return self.fleet.call(method, path, body, self.key_of(user))

    def submit(self, agent, input):
        return self.call("ada", "POST", "/v1/tasks", {"agent": agent, "input": input})[
            "id"
        ]

    def upload(self, data, name="file", media_type="application/octet-stream"):
        """The reply to Ada's upload."""
        headers = {
            "authorization": f"Bearer {self.key_of('ada')}",
            "content-type": media_type,
        }
        return request("POST", f"{self.fleet.url}/v1/files?name={name}", data, headers)

    def attach(self, *file):
        """Uploads it, and gives what names it in a payload."""
        reply = self.upload(*file)
        assert reply.status == 201, reply
        return {"$file": reply.json()["id"]}

    def download(self, file):
        headers = {"authorization": f"Bearer {self.key_of('ada')}"}
        return request(
            "GET", f"{self.fleet.url}/v1/files/{file['$file']}", None, headers
        )

    def open_review(self, task):
        path = f"/v1/reviews?status=open&task_id={task}"
        (review,) = until("a review", lambda: self.call("root", "GET", path)["items"])
        return review

    def current(self, review):
        return self.call("root", "GET", f"/v1/reviews/{review['id']}")

    def decide(self, user, review, decision, **more):
        plan_hash = (review.get("call") or {}).get("plan_hash")
        body = {
            "decision": decision,
            "expected_version": review["version"],
            "plan_hash": plan_hash,
        }
        return self.call(
            user, "POST", f"/v1/reviews/{review['id']}/decision", body | more
        )

    def outcome(self, task):
        """Its status, once it has ended."""

        def ended():
            found = self.call("ada", "GET", f"/v1/tasks/{task}")
            return found.get("finished_at") and found["status"]

        return until("the task to end", ended)
