"""Prints the licences of the crates in Cargo.lock, which must go with every copy of the binary.

It reads them from Cargo's cache, which `cargo fetch --locked` fills.
"""

import os
import re
import sys
import tarfile
import tomllib
from collections import defaultdict
from pathlib import Path

LOCK = Path(__file__).parents[1] / "Cargo.lock"
CACHE = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"), "registry/cache")
# At any depth, since a crate may hold a C library with a licence of its own.
NOTICE = re.compile(r"/(licen[cs]e|copying|copyright|notice)(?![^/]*\.(rs|py|c|h)$)[^/]*$", re.IGNORECASE)


def notices(crate: str) -> set[str]:
    path = next(CACHE.glob(f"*/{crate}.crate"), None)
    if path is None:
        sys.exit(f"notices: {crate} is not in {CACHE}; run cargo fetch --locked")
    with tarfile.open(path) as archive:

        def read(member: tarfile.TarInfo | str) -> str:
            file = archive.extractfile(member)
            return file.read().decode(errors="replace").strip() if file else ""

        if found := {read(member) for member in archive if NOTICE.search(member.name)} - {""}:
            return found
        about = tomllib.loads(read(f"{crate}/Cargo.toml"))["package"]
        return {f"{about['license']}. The crate holds no copy of that; see {about.get('repository', 'its page')}."}


def main() -> None:
    crates_by_text: defaultdict[str, list[str]] = defaultdict(list)
    for package in tomllib.loads(LOCK.read_text())["package"]:
        if "source" in package:
            crate = f"{package['name']}-{package['version']}"
            for text in sorted(notices(crate)):
                crates_by_text[text].append(crate)
    print("Leasehold is built from some of these crates. The others serve its tests, or other platforms.")
    for text, crates in crates_by_text.items():
        print("", "=" * 80, *crates, "-" * 80, text, sep="\n")


if __name__ == "__main__":
    main()
