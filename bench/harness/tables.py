"""Results as Markdown."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import median

from .results import Comparison, Result


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def listed(figures: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {number(value)}" for name, value in figures.items())


def medians(rounds: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {name: median(each[name] for each in rounds) for name in rounds[0]}


def with_range(values: Sequence[float], unit: str) -> str:
    middle = f"{number(median(values))} {unit}"
    return f"{middle} ({number(min(values))} to {number(max(values))})" if len(values) > 1 else middle


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def compared(result: Result, comparison: Comparison) -> list[str]:
    samples = result.series[comparison.series]
    label, unit, values = comparison.series, samples[0].unit, [sample.value for sample in samples]
    if comparison.over:
        label, unit = f"{label} / {comparison.over}", "times"
        values = [value / base.value for value, base in zip(values, result.series[comparison.over], strict=True)]
    if comparison.at_least is not None:
        target, met = f"at least {comparison.at_least:g}", median(values) >= comparison.at_least
    elif comparison.at_most is not None:
        target, met = f"at most {comparison.at_most:g}", median(values) <= comparison.at_most
    else:
        return [label, with_range(values, unit), ""]
    return [label, with_range(values, unit), f"{target}: {'met' if met else '**missed**'}"]


def title(result: Result) -> str:
    return result.title if result.scale == 1 else f"{result.title} (at scale {result.scale:g})"


def markdown(results: Mapping[str, Result]) -> str:
    """The comparisons, the figures behind them, what those cost, and what they were measured on."""
    comparisons, figures, costs = [], [], []
    for name, result in results.items():
        for index, comparison in enumerate(result.comparisons):
            comparisons.append(["" if index else title(result), *compared(result, comparison)])
        for index, (label, samples) in enumerate(result.series.items()):
            figure = with_range([sample.value for sample in samples], samples[0].unit)
            figures.append(["" if index else title(result), label, figure])
            cpu, notes = medians([each.cpu_seconds for each in samples]), medians([each.notes for each in samples])
            if cpu:
                costs.append([f"`{name}`", label, listed(cpu), listed(notes)])
    settings = dict.fromkeys(pair for result in results.values() for pair in result.setting.items())
    return "\n\n".join(
        [
            table(["Workload", "Comparison", "Median (range)", "Target"], comparisons),
            table(["Workload", "Series", "Median (range)"], figures),
            table(["Workload", "Series", "CPU seconds", "Notes"], costs),
            table(["Setting", "Value"], settings),
        ]
    )
