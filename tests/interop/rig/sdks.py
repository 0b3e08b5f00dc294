"""The checkout's SDKs, with the packages that their own tests have pinned."""

import os
import shutil
import subprocess

from production.rig.process import ROOT, run

INSTALL_INTO = ROOT / "scripts/install-into"


def python_settings():
    """The environment in which `python` has the SDK."""
    sdk, venv = ROOT / "sdk/python", ROOT / "target/tools/python-sdk"
    # With the relative path of scripts/test-python-sdk, or each would install it anew.
    pins = ("--requirement", "sdk/python/requirements-test.txt")
    subprocess.check_call([INSTALL_INTO, venv, "pip", *pins], cwd=ROOT)
    return {
        "PATH": f"{venv}/bin:{os.environ['PATH']}",
        "PYTHONPATH": str(sdk / "src"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def install_typescript(folder):
    sdk, modules = ROOT / "sdk/typescript", folder / "node_modules"
    subprocess.check_call([INSTALL_INTO, sdk, "npm"])
    shutil.copytree(
        sdk / "node_modules",
        modules,
        symlinks=True,
        ignore=shutil.ignore_patterns("typescript", "*eslint*", "prettier"),
    )
    build = ("-p", sdk / "tsconfig.build.json", "--outDir", modules / "leasehold/dist")
    run(sdk / "node_modules/.bin/tsc", *build)
    shutil.copy(sdk / "package.json", modules / "leasehold")
    (folder / "package.json").write_text('{"type": "module"}')
