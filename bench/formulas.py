"""Times `expr`, and prints Markdown: on one CPU thread beside NumPy and numexpr, or on a GPU
against the floor. It exits with 1 on a miss.

usage: python bench/formulas.py PROGRAM [gpu]
"""

import json
import subprocess
import sys
import timeit
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import pixfuse as pf

GPU_TARGET = 1.2


class Row(NamedTuple):
    formula: str
    channels: int
    dtype: str
    result: str
    peers: str
    """The same for NumPy and numexpr, which are given `f32` planes."""
    is_short: bool = True


ROWS = [
    Row("v * 1.5 + 10", 3, "u8", "u8", "v * k + t"),
    Row("(g - r) / (g + r)", 3, "u8", "f32", "(g - r) / (g + r)"),
    Row("r - g > 10 ? b : g", 3, "u8", "u8", "where(r - g > t, b, g)"),
    Row("sqrt(v) * 10", 1, "u16", "u16", "sqrt(v) * t"),
    Row("(v - 1.5) / (v * v + 10)", 1, "f32", "f32", "(v - k) / (v * v + t)"),
    Row("exp(-v * 1.5)", 1, "f32", "f32", "exp(-v * k)", is_short=False),
    Row("v^1.5", 1, "f32", "f32", "v ** k", is_short=False),
    Row("sin(v * 10)", 1, "f32", "f32", "sin(v * t)", is_short=False),
]
DTYPES = {"u8": np.uint8, "u16": np.uint16, "f32": np.float32}


def step_of(row: Row) -> str:
    return f'expr "{row.formula}" type={row.result}'


def cells_of(row: Row) -> list[str]:
    return [f"`{row.formula}`", f"{'RGB' if row.channels == 3 else 'gray'} {row.dtype}", row.result]


def peer_call(row: Row, image: Any, evaluate: Callable[[str, dict[str, Any]], Any]) -> Any:
    """With the conversions that the peer needs at both ends."""
    samples = image.astype(np.float32, copy=False)
    names = {"v": samples, "k": np.float32(1.5), "t": np.float32(10)}
    if row.channels == 3:
        names |= dict(zip("rgb", samples.transpose(2, 0, 1), strict=True))
    result = evaluate(row.peers, names)
    if row.result == "f32":
        return result
    dtype: Any = DTYPES[row.result]
    return (result + np.float32(0.5)).clip(0, np.iinfo(dtype).max).astype(dtype)


def cpu_line(row: Row) -> tuple[list[str], bool]:
    import numexpr

    numexpr.set_num_threads(1)
    shape = (2160, 3840, 3) if row.channels == 3 else (2160, 3840)
    levels = np.random.default_rng(0).integers(1, 256, shape)
    image: Any = (levels / 255 if row.dtype == "f32" else levels).astype(DTYPES[row.dtype])
    pipeline = pf.Pipeline(step_of(row))
    calls: list[Callable[[], Any]] = [
        lambda: pipeline(image, device="cpu", threads=1),
        lambda: peer_call(row, image, lambda text, names: eval(text, vars(np), names)),
        lambda: peer_call(row, image, numexpr.evaluate),
    ]
    for call in calls[1:]:
        np.testing.assert_allclose(calls[0](), call(), rtol=1e-5, atol=1e-6)
    rounds = [[timeit.timeit(call, number=1) for call in calls] for _ in range(7)]
    ours, numpys, numexprs = 1000 * np.min(rounds, axis=0)
    misses = row.is_short and bool(ours > numpys / 2 or ours > numexprs)
    own = f"**{ours:.1f}**" if misses else f"{ours:.1f}"
    return [own, f"{numpys:.1f}", f"{numexprs:.1f}"], misses


def gpu_line(row: Row) -> tuple[list[str], bool]:
    options = ["--channels", str(row.channels), "--type", row.dtype, "--batch", "16", "--json"]
    command = [sys.argv[1], "bench", step_of(row), "--device", "cuda", *options]
    timing = json.loads(subprocess.check_output(command))
    ratio = timing["ms"] / timing["floor_ms"]
    misses = row.is_short and ratio > GPU_TARGET
    return [f"{timing['ms']:.3f}", f"**{ratio:.2f}**" if misses else f"{ratio:.2f}"], misses


def main() -> None:
    on_gpu = sys.argv[2:] == ["gpu"]
    lines = [(gpu_line if on_gpu else cpu_line)(row) for row in ROWS]
    heads = ["ms", "x floor"] if on_gpu else ["ms", f"NumPy {np.__version__}", "numexpr"]
    table = [["Formula", "Input", "Result", *heads], ["---"] * (3 + len(heads))]
    table += [cells_of(row) + cells for row, (cells, _) in zip(ROWS, lines, strict=True)]
    for cells in table:
        print(f"| {' | '.join(cells)} |")
    sys.exit(any(misses for _, misses in lines))


if __name__ == "__main__":
    main()
