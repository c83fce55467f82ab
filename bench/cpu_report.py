"""How the CPU benchmarks name the machine, and lay out tables. The first row is the heading."""

import platform
import re
from pathlib import Path

Rows = list[list[str]]


def processor() -> str:
    found = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    name = found[1] if found and found[1] != "unknown" else platform.machine()
    return re.sub(r"\((R|TM)\)", "", name)


def markdown_table(rows: Rows) -> str:
    rule = ["---"] * len(rows[0])
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:]))


def text_table(rows: Rows) -> str:
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows
    )


def print_tables(tables: list[Rows], markdown: bool) -> None:
    print("\n\n".join(map(markdown_table if markdown else text_table, tables)))
