"""The rows of bench/wide in NumPy, on the whole array in one process.

Usage: wide.py ops|irregular|memory SIZE...
"""
import json, os, statistics, sys, time
from collections.abc import Callable

os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy as np


def row(work: str, size: int, f: Callable[[], object]) -> None:
    def sample(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            f()
        return (time.perf_counter() - start) / calls

    calls = max(1, min(int(1e-3 / sample(1)), 2000))
    samples: list[float] = []
    while len(samples) < 3 or sum(samples) * calls < 0.03:
        samples.append(sample(calls))
    print(json.dumps(dict(who="numpy", work=work, size=str(size), seconds=statistics.median(samples))), flush=True)


rng = np.random.default_rng(1)


def ops(n: int) -> None:
    # Rows of a C array stand for Trine's columns, so the axes are swapped.
    x, y, r = (rng.random((n, n)) for _ in range(3))
    mask = rng.random((n, n)) < 0.5
    for work, f in {
        "fill": lambda: r.fill(1.5), "copy": lambda: np.copyto(r, x), "map exp": lambda: np.exp(x, out=r),
        "zip x+y": lambda: np.add(x, y, out=r), "count": lambda: np.count_nonzero(mask), "sum": x.sum, "max": x.max,
        "locate": x.argmax, "dot": lambda: np.vdot(x, y), "norm": lambda: np.linalg.norm(x),
        "sum along 0": lambda: x.sum(1), "sum along 1": lambda: x.sum(0), "max along 1": lambda: x.max(0),
        "scan": lambda: np.cumsum(x, out=r.ravel()),
    }.items():
        row(work, n, f)
    xs, ys, xc, yc = x.astype("f4"), y.astype("f4"), x + 1j, y + 1j
    row("f32 dot", n, lambda: np.vdot(xs, ys))
    row("c128 dot", n, lambda: np.vdot(xc, yc))


def irregular(n: int) -> None:
    x, r = rng.random(n * n), np.zeros(n * n)
    mask, index, bins = rng.random(n * n) < 0.5, rng.integers(0, n * n, n * n), rng.integers(0, 1000, n * n)
    for work, f in {
        "pack": lambda: np.compress(mask, x), "sort": lambda: np.sort(x), "sort along 0": lambda: np.sort(x.reshape(n, n)),
        "gather once": lambda: x[index], "gather again": lambda: x[index], "scatter again": lambda: np.add.at(r, index, x),
        "histogram once": lambda: np.bincount(bins, x, 1000),
    }.items():
        row(work, n, f)


def memory(n: int) -> None:
    u = [rng.random((n, n))]

    def step() -> None:
        u[0] = 0.5 * u[0] + 1

    row("full, free", n, lambda: np.full((n, n), 1.5))
    row("fromfunc, free", n, lambda: np.arange(n, dtype="f8") + 2 * np.arange(n, dtype="f8")[:, None])
    row("random uniform, free", n, lambda: rng.random((n, n)))
    row("random normal, free", n, lambda: rng.standard_normal((n, n)))
    row("step into new array", n, step)


for size in sys.argv[2:]:
    {"ops": ops, "irregular": irregular, "memory": memory}[sys.argv[1]](int(size))
