"""Every check of each revision's server scenarios must pass, or be listed in not_applicable.yaml."""

import json
import re
from collections import Counter
from fnmatch import fnmatch
from pathlib import Path

import pytest
import yaml
from production.rig.process import attempt, free_port

from ..rig.gateway import gateway_key
from ..rig.mcp_clients import NEW, OLD
from ..rig.web import Reply, serve

pytestmark = pytest.mark.conformance

HERE = Path(__file__).parent
SUITE = HERE / "node_modules/@modelcontextprotocol/conformance"
# The suite looks for each of these keywords in the listing.
RICH_SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {"address": {"$anchor": "addressDef", "type": "object"}},
    "properties": {"address": {"$ref": "#/$defs/address"}, "phone": {}, "email": {}},
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": {"required": ["address"]},
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": False,
}
HEADER_SCHEMA = {
    "type": "object",
    "properties": {"region": {"type": "string", "x-mcp-header": "Region"}},
}
MEDIA = {
    "test_image_content": "image/png",
    "test_audio_content": "audio/wav",
    "test_embedded_resource": "application/pdf",
}
MIXED = {
    "tools": [*MEDIA],
    "planner": {
        "workflow": [
            {"id": "image", "call": "test_image_content"},
            {"id": "pdf", "call": "test_embedded_resource"},
            {"finish": "${{ [steps.image, steps.pdf] }}"},
        ]
    },
}
TOOLS = {name: {} for name in MEDIA} | {
    "test_simple_text": {},
    "test_error_handling": {},
    "test_logging_tool": {},
    "test_streaming_elicitation": {},
    "json_schema_2020_12_tool": {"parameters": RICH_SCHEMA},
    "test_custom_headers": {"parameters": HEADER_SCHEMA},
}


def stand_in(call):
    if media_type := MEDIA.get(call.path[1:].partition("?")[0]):
        return Reply(200, b"bytes", {"content-type": media_type})
    is_failing = call.path.startswith("/test_error_handling")
    return Reply.of("It failed.", 400) if is_failing else Reply.of("It worked.")


@pytest.fixture
def url(fleet, team, processes):
    """The suite sends no key, so it reaches the gateway through a proxy that adds one."""
    receiver, port = serve(processes, stand_in), free_port()
    tools = {
        name: {"risk": "R0", "http": {"url": f"{receiver}/{name}"}} | more
        for name, more in TOOLS.items()
    }
    agents = {"test_multiple_content_types": MIXED}
    gateway = {"tools": [*tools], "agents": [*agents]}
    fleet.apply({"tools": tools, "agents": agents, "gateways": {team.tenant: gateway}})
    public = f"http://127.0.0.1:{port}"
    api = fleet.another_api(processes, f"--public-url={public}")
    env = {"KEY": gateway_key(team, team.tenant)}
    proxy = processes.start("proxy", "node", HERE / "proxy.mjs", port, api, env=env)
    proxy.await_log("listening")
    return f"{public}/mcp/{team.tenant}"


def checks_of(url, revision, folder):
    """Each check that the suite made, under the name `scenario:check`."""
    flags = ("--url", url, "--requirements", revision, "--output-dir", folder)
    done = attempt("node", SUITE / "dist/index.js", "server", *flags)
    found = {
        re.fullmatch(r"server-(.*)-\d{4}-\d\d-\d\dT.*", file.parent.name)[1]: file
        for file in folder.glob("*/checks.json")
    }
    required = yaml.safe_load((SUITE / f"requirements/{revision}.yaml").read_text())
    assert found.keys() >= set(required["server"]), done.stdout + done.stderr
    return [
        (f"{scenario}:{check['id']}", check)
        for scenario, file in sorted(found.items())
        for check in json.loads(file.read_text())
    ]


def is_within(name, pattern):
    """A scenario that does not apply must still get only messages that fit the protocol's schema."""
    whole = pattern if ":" in pattern else f"{pattern}:*"
    return fnmatch(name, whole) and ":wire-schema" not in name


@pytest.mark.parametrize("revision", [OLD, NEW])
def test_the_gateway_fails_only_what_does_not_apply(url, revision, tmp_path):
    listed = yaml.safe_load((HERE / "not_applicable.yaml").read_text())
    patterns = [it for reason in listed for it in reason.get(revision, [])]
    checks = checks_of(url, revision, tmp_path)
    failed = [
        (name, check.get("errorMessage"))
        for name, check in checks
        if check["status"] in ("FAILURE", "WARNING")
    ]

    unexpected = [
        f"{name}: {why}"
        for name, why in failed
        if not any(is_within(name, it) for it in patterns)
    ]
    assert not unexpected, "\n".join(unexpected)
    stale = [
        it for it in patterns if not any(is_within(name, it) for name, _ in failed)
    ]
    assert not stale, "these no longer fail"
    print(revision, dict(Counter(check["status"] for _, check in checks)))
