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
    # Tasks a second, where they arrive at a steady rate.
    arrivals: float

    def of(self, count: int) -> int:
        return max(1, round(count * self.scale))


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    comparisons: list[Comparison]
    run: Callable[[Size], Samples]
    only_if_named: bool


def workload(*comparisons: Comparison, only_if_named: bool = False) -> Callable[[Callable[[Size], Samples]], Workload]:
    """The function's name selects it, and its docstring is its title."""
    return lambda run: Workload(
        run.__name__.replace("_", "-"), (run.__doc__ or "").rstrip("."), list(comparisons), run, only_if_named
    )
