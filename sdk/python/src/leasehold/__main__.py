"""`python -m leasehold module:app` prints an app's definitions."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from pkgutil import resolve_name

from .app import App


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m leasehold", description="Print an app's definitions, for `leasehold apply` or `leasehold dev`."
    )
    parser.add_argument("app", metavar="MODULE:NAME", help="where the app is, such as support:app")
    where = parser.parse_args().app
    with redirect_stdout(sys.stderr):  # What the module prints must not end up in the file.
        app = resolve_name(where)
    if not isinstance(app, App):
        parser.error(f"{where} is not a leasehold.App")
    sys.stdout.buffer.write(json.dumps(app.definitions(), indent=2, ensure_ascii=False).encode() + b"\n")


if __name__ == "__main__":
    main()
