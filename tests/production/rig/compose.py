"""The Compose file, as Compose resolves it."""

import json
from typing import Any

from .process import ROOT, run

FOLDER = ROOT / "deploy/compose"
# An .env of the developer's own is left out.
COMPOSE = ("docker-compose", "-f", FOLDER / "compose.yaml", "--env-file", "/dev/null")
PASSWORDS = {"POSTGRES_PASSWORD": "one", "RABBITMQ_PASSWORD": "two"}


def services(*flags: str, **settings: str) -> dict[str, Any]:
    env = PASSWORDS | settings
    config = run(*COMPOSE, *flags, "config", "--format", "json", env=env)
    return dict(json.loads(config)["services"])
