"""What a run finds, and the JSON file that keeps it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Sample:
    """One figure of one round, with the CPU seconds that each group of processes used for it."""

    value: float
    unit: str
    cpu_seconds: dict[str, float] = field(default_factory=dict)
    notes: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparison:
    """A series, divided round by round by the series `over` if there is one, and its target if it has one."""

    series: str
    over: str | None = None
    at_least: float | None = None
    at_most: float | None = None


@dataclass(frozen=True)
class Result:
    title: str
    scale: float
    seconds: float
    setting: dict[str, str]
    series: dict[str, list[Sample]]
    comparisons: list[Comparison]


def load(file: Path) -> dict[str, Result]:
    results = {}
    for name, fields in json.loads(file.read_text()).items():
        fields["series"] = {label: [Sample(**each) for each in samples] for label, samples in fields["series"].items()}
        fields["comparisons"] = [Comparison(**each) for each in fields["comparisons"]]
        results[name] = Result(**fields)
    return results


def save(file: Path, results: dict[str, Result]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({name: asdict(result) for name, result in results.items()}, indent=1) + "\n")
