"""What the benchmarks measure, as lines of case, key and figure with tabs between them.

Every benchmark appends to the file that MPS_BENCH_RECORD names, if it is set. The keys "time",
"floor" and "peer NAME" hold seconds.
"""

import os
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

Figures = dict[str, float]
# Below this floor, in seconds, a call's time says more of latency than of bandwidth.
LEAST_FLOOR = 10e-6


def seconds(call: Callable[[], object], budget: float = 0.03) -> float:
    """The median of warm calls: at least three, and as many as the budget allows."""
    call()
    times: list[float] = []
    end = time.perf_counter() + budget
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def record(case: str, own: float, peers: Mapping[str, float] | None = None) -> None:
    if path := os.environ.get("MPS_BENCH_RECORD"):
        keyed = {"time": own} | {f"peer {name}": each for name, each in (peers or {}).items()}
        with open(path, "a") as file:
            file.writelines(f"{case}\t{key}\t{figure:.6g}\n" for key, figure in keyed.items())


def read(path: Path) -> dict[str, Figures]:
    """The figures of each case. Of several under one key, the first counts."""
    cases: dict[str, Figures] = defaultdict(dict)
    for line in path.read_text().splitlines():
        case, key, figure = line.split("\t")
        cases[case.strip()].setdefault(key, float(figure))
    return dict(cases)


def best_peer(figures: Figures, prefix: str = "") -> tuple[str, float] | None:
    """The name and time of the fastest peer whose name starts with the prefix."""
    peers = [(key[5:], each) for key, each in figures.items() if key.startswith(f"peer {prefix}")]
    return min(peers, key=lambda peer: peer[1], default=None)


def show(time: float) -> str:
    """Seconds to three digits, in the unit that suits them."""
    scale, unit = (1e6, "us") if time < 1e-3 else (1e3, "ms") if time < 1 else (1, "s")
    return f"{time * scale:.3g} {unit}"
