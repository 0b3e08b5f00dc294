"""Follows a guide of the manual in a folder, as its reader would."""

import os
import re

from production.rig.installation import binary
from production.rig.process import ROOT, run


class Guide:
    def __init__(self, page, processes):
        text = (ROOT / "docs" / page).read_text()
        self._blocks = re.findall(r"```\w+\n(.*?)```", text, re.DOTALL)
        self._folder, programs = processes.folder, processes.subfolder("bin")
        (programs / "leasehold").symlink_to(binary())
        self._env = {"PATH": f"{programs}:{os.environ['PATH']}"}

    def block(self, holding):
        """The first block of code with this text in it."""
        return next(it for it in self._blocks if holding in it)

    def shell(self, script, stdin=""):
        script = f"cd {self._folder}\n{script}"
        return run("bash", "-ec", script, env=self._env, stdin=stdin)
