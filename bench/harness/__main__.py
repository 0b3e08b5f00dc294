"""The command line of bench/run."""

import argparse
import json
import math
import os
import platform
import re
import signal
import sys
import time
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from . import capacity, conversation, gateway, resilience, results, speed, streaming, tables
from .processes import ROOT, Failed, expect, output_of
from .services import server
from .workload import Size, Workload

SUBJECTS = (speed, capacity, resilience, conversation, gateway, streaming)
WORKLOADS = {each.name: each for subject in SUBJECTS for each in subject.WORKLOADS}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Measures Leasehold and its peers. A missed target is reported; work that was not stored fails.",
        epilog="workloads:\n" + "\n".join(f"  {name:<13} {each.title}" for name, each in WORKLOADS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="all but mix, unless stated")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="3, unless stated")
    parser.add_argument("--scale", type=float, default=1, metavar="F", help="multiplies the numbers of tasks")
    parser.add_argument("--arrivals", type=float, default=20, metavar="N", help="tasks a second in mix; 20 by default")
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="TEXT",
        help="just the series whose label contains this; repeat it for several",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=ROOT / "target/bench/results.json",
        metavar="FILE",
        help="keeps what it holds of other workloads; target/bench/results.json, unless stated",
    )
    parser.add_argument("--check-arguments", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.workloads if name not in WORKLOADS]:
        parser.error(f"there is no workload {unknown[0]}; there are {', '.join(WORKLOADS)}")
    if arguments.rounds < 1 or not all(0 < each < math.inf for each in (arguments.scale, arguments.arrivals)):
        parser.error("--rounds, --scale and --arrivals must be positive")
    try:
        arguments.earlier = results.load(arguments.out) if arguments.out.exists() else {}
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        parser.error(f"{arguments.out} is not a file of results")
    return arguments


def setting() -> dict[str, str]:
    """The hardware and the versions."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    npm = json.loads((ROOT / "bench/node/package.json").read_text())["dependencies"]
    pypi = dict(re.findall(r"(?m)^(\S+)==(\S+)", (ROOT / "bench/python/requirements.txt").read_text()))
    return {
        "Date": datetime.now(UTC).date().isoformat(),
        "Machine": f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}",
        "Memory": f"{memory_gib:.0f} GiB",
        "Leasehold": output_of(os.environ["LEASEHOLD_BIN"], "--version").split()[-1],
        "Postgres": server().sql("SHOW server_version").split()[0],
        "Node": output_of("node", "--version").removeprefix("v"),
        "Python": platform.python_version(),
        "Restate": npm["@restatedev/restate-server"],
        "DBOS TypeScript": npm["@dbos-inc/dbos-sdk"],
        "DBOS Python": pypi["dbos"],
        "LangGraph": pypi["langgraph"],
    }


def measure(workload: Workload, size: Size, only: list[str]) -> results.Result:
    start, series = time.monotonic(), defaultdict(list)
    for label, taken in workload.run(size):
        if only and not any(text in label for text in only):
            continue
        sample = taken() if callable(taken) else taken
        series[label].append(sample)
        figure, cpu = f"{tables.number(sample.value)} {sample.unit}", tables.listed(sample.cpu_seconds)
        print(f"{workload.name}: {label}: {figure}" + (f" (CPU seconds: {cpu})" if cpu else ""), file=sys.stderr)
    if not series:
        raise Failed(f"no label of a series contains {' or '.join(only)}")
    comparisons = [each for each in workload.comparisons if {each.series, each.over} <= {*series, None}]
    seconds = round(time.monotonic() - start)
    print(f"{workload.name}: took {seconds} s", file=sys.stderr)
    return results.Result(workload.title, size.scale, seconds, setting(), dict(series), comparisons)


def main() -> int:
    arguments = parse()
    if arguments.check_arguments:
        return 0
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    expect("fsync and synchronous_commit", server().sql("SHOW fsync; SHOW synchronous_commit;").split(), ["on", "on"])

    measured, failed = {}, []
    size = Size(range(arguments.rounds), arguments.scale, arguments.arrivals)
    for name in arguments.workloads or [name for name, each in WORKLOADS.items() if not each.only_if_named]:
        # An earlier result must not pass for that of a run which failed.
        arguments.earlier.pop(name, None)
        try:
            measured[name] = measure(WORKLOADS[name], size, arguments.only)
        except (Failed, OSError) as error:
            print(f"{name}: FAILED: {error}", file=sys.stderr)
            failed.append(name)
        merged = arguments.earlier | measured
        results.save(arguments.out, {each: merged[each] for each in WORKLOADS if each in merged})
    if measured:
        print(tables.markdown(measured))
    print(f"bench: {', '.join(failed)} failed" if failed else f"bench: wrote {arguments.out}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
