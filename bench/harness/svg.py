"""The comparisons with peers, as a chart of bars."""

from collections.abc import Mapping
from html import escape
from statistics import median

from .results import Result
from .tables import number, title

CHARTED = ("steps", "workflow", "python", "latency")
WIDTH, MARGIN, ROW = 720, 16, 22
BARS_START, BARS_WIDTH = 200, 390
# It brings its own background, because a page's theme need not be the one that the browser reports.
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-weight: 600 } .page { fill: #fff } .ours { fill: #0969da } .theirs { fill: #8c959f }
line { stroke: #1f2328 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117 } .ours { fill: #4493f8 } .theirs { fill: #6e7681 }
  line { stroke: #e6edf3 }
}
"""


def chart(results: Mapping[str, Result]) -> str | None:
    """A panel for each workload, on a scale of its own. A bar is the median, and a line the range."""
    shapes, y = [], 4
    for result in (results[name] for name in CHARTED if name in results):
        # The ceiling is no peer, and would leave no room to tell the others apart.
        series = {label: samples for label, samples in result.series.items() if label != "Postgres ceiling"}
        if not series:
            continue
        unit = next(iter(series.values()))[0].unit
        pixels = BARS_WIDTH / max(sample.value for samples in series.values() for sample in samples)
        heading = escape(title(result).replace("`", "")) + (" (less is better)" if unit == "ms" else "")
        y += ROW
        shapes.append(f'<text class="title" x="{MARGIN}" y="{y}">{heading}</text>')
        for label, samples in series.items():
            values = [sample.value for sample in samples]
            low, high = (BARS_START + value * pixels for value in (min(values), max(values)))
            side = "ours" if label.startswith("Leasehold") else "theirs"
            y += ROW
            shapes += [
                f'<text x="{MARGIN}" y="{y}">{escape(label)}</text>',
                f'<rect class="{side}" x="{BARS_START}" y="{y - 12}" height="15"'
                f' width="{median(values) * pixels:.1f}"/>',
                f'<line x1="{low:.1f}" x2="{high:.1f}" y1="{y - 4.5}" y2="{y - 4.5}"/>',
                f'<text x="{high + 8:.1f}" y="{y}">{number(median(values))} {unit}</text>',
            ]
        y += ROW // 2
    if not shapes:
        return None
    size = f'width="{WIDTH}" height="{y + 4}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} viewBox="0 0 {WIDTH} {y + 4}">',
            "<title>Leasehold beside its peers: medians and ranges</title>",
            f'<style>{STYLE}</style><rect class="page" {size} rx="6"/>',
            *shapes,
            "</svg>\n",
        ]
    )
