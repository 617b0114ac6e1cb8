"""A run's learning curves, as one SVG file that any browser shows."""

import json
import math
from html import escape
from pathlib import Path

FILE = "curves.svg"
_ROW = 170
_WIDTH, _HEIGHT = 520, 100


def draw(folder: Path, names: list[str], epochs: int) -> None:
    """A chart for each of `names`, with validation beside training where both have the figure."""
    files = {epoch: folder / f"metrics_epoch_{epoch}.json" for epoch in range(epochs)}
    history = {epoch: json.loads(own.read_bytes()) for epoch, own in files.items() if own.exists()}
    charts = "".join(
        f'<g transform="translate(70 {40 + _ROW * row})">{_chart(history, name, epochs - 1)}</g>\n'
        for row, name in enumerate(names)
    )
    (folder / FILE).write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="620" height="{_ROW * len(names)}" '
        f'font-family="sans-serif" font-size="13" style="background:white">\n{charts}</svg>\n',
        encoding="utf-8",
    )


def _chart(history: dict[int, dict[str, float]], name: str, last: int) -> str:
    lines = {
        own: {e: row[own] for e, row in history.items() if math.isfinite(row.get(own, math.nan))}
        for own in dict.fromkeys([name, name.replace("training_", "validation_")])
    }
    values = [0, *(value for line in lines.values() for value in line.values())]
    low, high = min(values), max(values) or 1
    parts = [
        f'<path d="M0 0V{_HEIGHT}H{_WIDTH}" fill="none" stroke="gray"/><g text-anchor="end">'
        f'<text x="-8" y="5">{high:.4g}</text><text x="-8" y="{_HEIGHT}">{low:.4g}</text>'
        f'<text x="{_WIDTH}" y="{_HEIGHT + 18}">epoch {last}</text></g>'
    ]
    for number, (own, line) in enumerate(item for item in lines.items() if item[1]):
        colour = "#0072b2" if own.startswith("training") else "#d55e00"
        points = " ".join(
            f"{_WIDTH * epoch / max(last, 1):.1f},{_HEIGHT * (high - value) / (high - low):.1f}"
            for epoch, value in line.items()
        )
        parts.append(
            f'<text x="{number * _WIDTH // 2}" y="-12" fill="{colour}">{escape(own)}</text>'
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
        )
    return "".join(parts)
