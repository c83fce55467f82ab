"""Draws the README's chart from the tables of the performance page."""

import math
import re
from dataclasses import dataclass
from html import escape

Row = dict[str, str]

COLOURS = {
    "pixfuse": "#d95f02",
    "NPP": "#1b9e77",
    "torch.compile": "#7570b3",
    "CV-CUDA": "#66a61e",
    "roi_align": "#e7298a",
    "OpenCV": "#386cb0",
    "libvips": "#666666",
}
WIDTH, LEFT, RIGHT, BAR = 880, 370, 830, 11


@dataclass
class Group:
    label: str
    bars: dict[str, float]


def rows_of(markdown: str) -> list[Row]:
    """Of its first table. Where headings repeat, the first column counts."""
    found = re.search(r"(^\|.*\n)+", markdown, re.MULTILINE)
    if not found:
        return []
    heading, _, *body = (
        [cell.strip(" `*").replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        for line in found[0].splitlines()
    )
    return [dict(reversed(list(zip(heading, cells, strict=True)))) for cells in body]


def number(cell: str) -> float:
    return float(cell.split(",")[0])


def gpu_groups(targets: list[Row], peers: list[Row]) -> list[Group]:
    by_torch = {row["Pipeline"]: row["torch.compile"] for row in peers}
    groups = []
    for row in targets:
        others = {"NPP": row["NPP"], "torch.compile": by_torch.get(row["Pipeline"], "")}
        if bars := {name: number(cell) for name, cell in others.items() if cell}:
            groups.append(Group(row["Pipeline"], {"pixfuse": number(row["x floor"])} | bars))
    return groups


def mixed_groups(rows: list[Row]) -> list[Group]:
    return [
        Group(
            row["Work"].replace("`", ""),
            {"pixfuse": 1, row["Peer"]: number(row["Its ms"]) / number(row["ms"])},
        )
        for row in rows
        if row["Peer"] in COLOURS
    ]


def cpu_groups(jobs: list[Row], commands: list[Row]) -> list[Group]:
    return [
        Group(row[label], {"pixfuse": 1, peer: number(row["Times as fast"])})
        for rows, label, peer in ((jobs, "Workload", "OpenCV"), (commands, "Command", "libvips"))
        for row in rows
        if row["Times as fast"] and not row[label].startswith("--")
    ]


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def panel(top: int, title: str, unit: str, groups: list[Group]) -> tuple[list[str], int]:
    """Its shapes, and where it ends. Bars start at 0.5 on a logarithmic axis."""
    most = max(value for group in groups for value in group.bars.values())
    ticks = [tick for tick in (1, 2, 5, 10, 20, 50, 100, 200, 500) if tick <= max(most, 2)]

    def x_of(value: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(2 * max(value, 0.51)) / math.log(2 * max(most, 2))

    shapes = [text(16, top + 20, title, 'font-size="15" font-weight="bold"')]
    for index, name in enumerate(dict.fromkeys(name for group in groups for name in group.bars)):
        x = LEFT + 110 * index
        shapes.append(f'<circle cx="{x + 5}" cy="{top + 38}" r="5" fill="{COLOURS[name]}"/>')
        shapes.append(text(x + 15, top + 42, name))
    y = start = top + 56
    bars = []
    for group in groups:
        middle = y + BAR * len(group.bars) / 2 + 4
        bars.append(
            text(LEFT - 8, middle, group.label, 'text-anchor="end" font-family="monospace"')
        )
        for name, value in group.bars.items():
            size = f'width="{x_of(value) - LEFT:.1f}" height="{BAR - 1}"'
            bars.append(f'<rect x="{LEFT}" y="{y}" {size} fill="{COLOURS[name]}"/>')
            bars.append(text(x_of(value) + 4, y + BAR - 2, f"{value:.3g}", 'font-size="10"'))
            y += BAR
        y += 7
    for tick in ticks:
        line = f'<path d="M{x_of(tick):.1f} {start - 4}V{y}" stroke='
        if tick == 1:
            bars.append(line + '"#000" stroke-dasharray="3 2"/>')
        else:
            shapes.append(line + '"#e4e4e4"/>')
        shapes.append(
            text(x_of(tick), y + 14, unit if tick == 1 else f"{tick}x", 'text-anchor="middle"')
        )
    return shapes + bars, y + 28


def draw(tables: dict[str, str]) -> str:
    rows = {name: rows_of(markdown) for name, markdown in tables.items()}
    shapes: list[str] = []
    height = 4
    for title, unit, groups in (
        (
            "GPU: time, as a multiple of copying the same bytes (shorter is better)",
            "a copy",
            gpu_groups(rows["gpu_targets"], rows["gpu_peers"]),
        ),
        (
            "GPU, mixed sizes and boxes: time of a Python call, as a multiple of pixfuse's",
            "pixfuse",
            mixed_groups(rows["mixed_sizes"]),
        ),
        (
            "CPU: time, as a multiple of pixfuse's (OpenCV on one thread; libvips on a JPEG file)",
            "pixfuse",
            cpu_groups(rows["cpu"], rows["commands"]),
        ),
    ):
        if groups:
            more, height = panel(height, title, unit, groups)
            shapes += more
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
            'font-family="sans-serif" font-size="12" fill="#222">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *shapes,
            "</svg>\n",
        ]
    )
