"""What a workload is: a function that yields labelled samples, and what to compare among them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .results import Comparison, Sample

# A sample that is given as a function is taken only if its series is wanted.
Samples = Iterator[tuple[str, Sample | Callable[[], Sample]]]


@dataclass(frozen=True)
class Size:
    rounds: range
    scale: float

    def of(self, count: int) -> int:
        return max(1, round(count * self.scale))


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    comparisons: list[Comparison]
    run: Callable[[Size], Samples]


def workload(*comparisons: Comparison) -> Callable[[Callable[[Size], Samples]], Workload]:
    """The function's name selects it, and its docstring is its title."""
    return lambda run: Workload(run.__name__.replace("_", "-"), (run.__doc__ or "").rstrip("."), list(comparisons), run)
