"""Follows the manual in an empty folder, as its reader would."""

import os
import re
import signal

from production.rig.installation import binary
from production.rig.process import free_port, run, until

from .fleet import new_database
from .page import Page

# Each port that the manual names is replaced by a free one.
PORTS = ("8025", "8080", "8090", "9000")


class Guide:
    def __init__(self, page, processes, **env):
        """`env` goes to every command. Set `page` to go on with another one in the same folder."""
        self.page, self.folder = Page(page), processes.folder
        self._processes, programs = processes, processes.subfolder("bin")
        self._ports = {port: str(free_port()) for port in PORTS}
        (programs / "leasehold").symlink_to(binary())
        self.env = env | {
            "PATH": f"{programs}:{env.get('PATH', os.environ['PATH'])}",
            "LEASEHOLD_LISTEN": self.local("127.0.0.1:8080"),
        }

    def local(self, text):
        ports = rf"\b({'|'.join(PORTS)})\b"
        return re.sub(ports, lambda it: self._ports[it[0]], text)

    def block(self, holding):
        return self.local(self.page.block(holding))

    def save(self, name, holding):
        (self.folder / name).write_text(self.block(holding))

    def add_to_app(self, holding):
        """Puts the block above the last two lines of app.py."""
        app, end = self.folder / "app.py", "if __name__"
        added = f"{self.block(holding)}\n\n{end}"
        app.write_text(app.read_text().replace(end, added))

    def commands(self, holding):
        """The lines of the block, or of a console's transcript those that are typed."""
        lines = self.block(holding).splitlines()
        return [it[2:] for it in lines if it.startswith("$ ")] or lines

    def shell(self, script, stdin=""):
        script = f"cd {self.folder}\n{script}"
        return run("bash", "-ec", script, env=self.env, stdin=stdin)

    def python(self, holding):
        return self.shell("python -", self.block(holding))

    def await_output(self, script, text):
        return until(
            f"{text!r} from `{script}`",
            lambda: text in (printed := self.shell(script)) and printed,
        )

    def terminal(self, script, **env):
        """Leaves the script running, with whatever it starts in the background."""
        command = ("bash", "-ec", f"{script}\nwait")
        return self._processes.start(
            "terminal", *command, env=self.env | env, stop_signal=signal.SIGTERM
        )

    def dev(self, script, ready="is running", **env):
        """Runs `leasehold dev`, by default on a new database, which is quicker than a private Postgres."""
        if "DATABASE_URL" not in env:
            env["DATABASE_URL"] = new_database(self._processes)
        terminal = self.terminal(script, **env)
        terminal.await_log(ready)
        return terminal

    def export_settings(self, dev):
        """Sets the URL and the key as `dev` has printed them."""
        self.env |= re.findall(r"^(LEASEHOLD_\w+)=(\S+)", dev.log(), re.MULTILINE)

    def review(self, script):
        """Runs a command that asks about the open review, and approves that with no note."""
        self.await_output("leasehold review list", "approval")
        return self.shell(script, stdin="1\n\n")


def assert_shows(printed, excerpt):
    """The excerpt's parts come in order, with anything in the place of each `…`."""
    parts = map(re.escape, excerpt.split("…\n"))
    assert re.search(".*".join(parts), printed, re.DOTALL), printed


def task_id(printed):
    """That of the last task that was shown."""
    return re.findall(r"^id +(\S+)", printed, re.MULTILINE)[-1]
