"""The backup and the restore of docs/deployment.md, with files in Postgres and in an encrypted folder."""

import base64
import os
import shutil

from production.rig.process import attempt

from .rig.fleet import new_database
from .rig.guide import Guide, task_id

AGENT = "agents: {keeper: {planner: {workflow: [{wait_signal: go}, {finish: '${{ input }}'}]}}}"


def new_key():
    return base64.b64encode(os.urandom(32)).decode()


def test_files_come_back_with_the_objects_of_the_dumps_time(processes):
    guide, folder = Guide("docs/deployment.md", processes), processes.folder
    shell, old, new = guide.shell, new_key(), new_key()
    (folder / "agent.yaml").write_text(AGENT)
    database = {"DATABASE_URL": new_database(processes)}
    storage = {
        "LEASEHOLD_ENCRYPTION_KEY": old,
        "LEASEHOLD_FILES_URL": f"file://{folder}/objects",
    }

    def run_on(settings, script):
        return shell("".join(f"export {k}={v}\n" for k, v in settings.items()) + script)

    def keep(name):
        """Gives a new file of three parts to a task that waits."""
        (folder / name).write_bytes(os.urandom(2 << 20))
        file = shell(f"leasehold file upload {name}").strip()
        submit = f"""leasehold task submit keeper --input '{{"$file": "{file}"}}'"""
        return file, task_id(shell(submit))

    def is_whole(name, file):
        compare = f"leasehold file download {file} --output - | cmp - {name}"
        return (
            attempt("bash", "-c", f"cd {folder}; {compare}", env=guide.env).returncode
            == 0
        )

    dev = guide.dev("leasehold dev agent.yaml", **database)
    in_postgres, _ = keep("a.bin")
    dev.kill()
    dev = guide.dev("leasehold dev", **database, **storage)
    in_folder, task = keep("b.bin")
    run_on(database, guide.block("pg_dump"))
    shutil.copytree(folder / "objects", folder / "backup")
    later, _ = keep("c.bin")
    dev.kill()
    rotating = database | storage | {"LEASEHOLD_ENCRYPTION_KEY": f"{new},{old}"}
    run_on(rotating, "leasehold encrypt --rotate")

    restored = {"DATABASE_URL": new_database(processes)}
    run_on(restored, guide.block("pg_restore"))
    guide.dev("leasehold dev", **restored, **storage)
    assert is_whole("a.bin", in_postgres)
    # The rotation has written its objects again, under a key that the dump does not hold.
    assert not is_whole("b.bin", in_folder)
    shutil.copytree(folder / "backup", folder / "objects", dirs_exist_ok=True)
    assert is_whole("b.bin", in_folder)
    assert not is_whole("c.bin", later)
    assert (folder / "objects" / later).exists()
    finish = f"leasehold task signal {task} go; leasehold task watch {task}"
    assert in_folder in shell(finish)
