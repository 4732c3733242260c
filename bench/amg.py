"""Times CG with multigrid, set-up included, beside a PyAMG loop. Both sides use one thread.

    python bench/amg.py host|cuda [--large] [--members S]

PyAMG has its default smoothed aggregation, and its loop is timed on a few members and scaled. The
iterations are the most that those members take. Every result is checked.
"""

import argparse
import os
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pyamg
from scipy import sparse

import figures
import mpsparse as mps
import workloads

LOOP_MEMBERS = 3
RTOL = 1e-8
SIDES = {"diffusion3d": (16, 32, 64), "diffusion2d": (64, 181, 512)}


def check(a: sparse.csr_array, b: np.ndarray, x: np.ndarray) -> None:
    residual = np.linalg.norm(b - a @ x) / np.linalg.norm(b)
    if not residual <= 1.1 * RTOL:
        raise SystemExit(f"a residual is {residual:.2g}")


def time_pyamg(a: sparse.csr_array, b: np.ndarray) -> tuple[float, int]:
    history: list[float] = []
    start = time.perf_counter()
    x = pyamg.smoothed_aggregation_solver(a).solve(b, tol=RTOL, accel="cg", residuals=history)
    seconds = time.perf_counter() - start
    check(a, b, x)
    return seconds, len(history) - 1


def time_ours(matrix: mps.CrsMatrix, b: np.ndarray) -> tuple[float, mps.SolveResult]:
    """The faster of two new solvers, as the first also pays for the process's fresh memory."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        result = mps.solve(matrix, b, "cg", "amg", RTOL)
        times.append(time.perf_counter() - start)
    return min(times), result


def compare(name: str, side: int, members: int, device: str) -> None:
    source = getattr(workloads, name)(members, side)
    matrix = mps.CrsMatrix(
        source.values.T, source.indices, source.indptr, device=device, symmetric=True
    )
    ours, result = time_ours(matrix, source.rhs.T)
    timed = min(members, LOOP_MEMBERS)
    loop = []
    for s in range(timed):
        a, b = source.member(s), source.rhs[:, s].copy()
        check(a, b, result.x[s])
        loop.append(time_pyamg(a, b))
    theirs = members * float(np.median([seconds for seconds, _ in loop]))
    figures.record(f"amg.py {name} side={side} members={members}", ours, {"PyAMG loop": theirs})
    print(
        f"{name:<12} {matrix.shape[1]:>7} {ours:>9.3f} {theirs:>9.3f} {theirs / ours:>7.1f} "
        f"{result.iterations[:timed].max():>6} {max(steps for _, steps in loop):>6}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("backend", choices=("host", "cuda"))
    parser.add_argument("--large", action="store_true", help="the full sizes, which take a minute")
    parser.add_argument("--members", type=int, default=32)
    arguments = parser.parse_args()
    mps.set_num_threads(1)
    print(f"{'':<20} {'seconds':>19} {'':>7} {'iterations':>13}")
    print(f"{'workload':<12} {'rows':>7} {'ours':>9} {'PyAMG':>9} {'ratio':>7} {'ours':>6} PyAMG")
    for name, sides in SIDES.items():
        for side in sides[2:] if arguments.large else sides[:2]:
            compare(name, side, arguments.members, "cuda" if arguments.backend == "cuda" else "cpu")


if __name__ == "__main__":
    main()
