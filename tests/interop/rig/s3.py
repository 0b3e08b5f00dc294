"""SeaweedFS as an S3 server, on loopback. Writing takes a signature, and the tests read without one."""

import json
from pathlib import Path
from xml.etree import ElementTree

from production.rig.process import free_port, until

from .web import request

BUCKET = "files"
KEY_ID, SECRET = "leasehold", "only-for-this-test"
SERVERS = ("master", "volume", "filer", "s3")


class S3:
    def __init__(self, processes):
        self._processes, folder = processes, processes.subfolder("s3")
        writer = {"accessKey": KEY_ID, "secretKey": SECRET}
        identities = [
            {
                "name": "leasehold",
                "credentials": [writer],
                "actions": ["Read", "List", "Write"],
            },
            {"name": "anonymous", "actions": ["Read", "List"]},
        ]
        (folder / "s3.json").write_text(json.dumps({"identities": identities}))
        ports = {server: free_port() for server in SERVERS}
        grpc = {server: free_port() for server in SERVERS}
        for server, port in grpc.items():
            # It has no flag for the place of these.
            socket = Path(f"/tmp/seaweedfs-{server}-grpc-{port}.sock")
            processes.callback(socket.unlink, missing_ok=True)
        self._flags = [
            *(f"-{server}.port={port}" for server, port in ports.items()),
            *(f"-{server}.port.grpc={port}" for server, port in grpc.items()),
            *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *("-s3", f"-s3.config={folder}/s3.json", "-s3.port.iceberg=0"),
            *(f"-{server}.localSocket={folder}/{server}" for server in ("filer", "s3")),
            *(f"-dir={folder}", "-volume.max=30", "-volume.minFreeSpace=0"),
            "-master.electionTimeout=500ms",
        ]
        self._url = f"http://127.0.0.1:{ports['s3']}"
        self._filer = f"http://127.0.0.1:{ports['filer']}"
        self.start()

    def start(self):
        self._server = self._processes.start(
            "weed", "weed", "-logtostderr", "server", *self._flags
        )
        # The bucket is a folder of the filer's, which storing anything in it makes.
        ready = f"/{BUCKET}/ready"
        until(
            "SeaweedFS to store",
            lambda: (
                request("PUT", f"{self._filer}/buckets{ready}", b"yes").status == 201
            ),
        )
        until(
            "SeaweedFS to serve S3",
            lambda: request("GET", self._url + ready).body == b"yes",
        )

    def kill(self):
        self._server.kill()

    def settings(self, prefix):
        """With the keys and the endpoint all stated, the client asks neither Amazon nor a metadata service."""
        return {
            "LEASEHOLD_FILES_URL": f"s3://{BUCKET}/{prefix}",
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_ENDPOINT": self._url,
        }

    def keys(self, prefix):
        reply = request("GET", f"{self._url}/{BUCKET}?list-type=2&prefix={prefix}/")
        assert reply.status == 200, reply
        return [
            it.text for it in ElementTree.fromstring(reply.body).iterfind(".//{*}Key")
        ]

    def read(self, key):
        reply = request("GET", f"{self._url}/{BUCKET}/{key}")
        assert reply.status == 200, reply
        return reply.body
