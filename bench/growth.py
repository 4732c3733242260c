"""Shows how time and memory grow when an ensemble gets ten times its usual rows or members.

    OPENBLAS_NUM_THREADS=1 python bench/growth.py [host|cuda]

Each size runs on one thread of its own process. A time is the best of three on fresh matrices, so
it includes any analysis; the host's are processor times. It needs 8 GB, and MPS_TEST_MATRICES.
"""

import multiprocessing
import sys
import time

import numpy as np

import mpsparse as mps
import workloads
from mpsparse._context import context_for

STAGES = ("create", "A @ x", "A.T @ x", "solve", "memory")
# What grows, the generator, its usual and its larger arguments, and the solver.
CASES = (
    ("rows", workloads.diffusion2d, (4, 512), (4, 1619), ("cg", "amg")),
    ("members", workloads.diffusion3d, (32, 24), (320, 24), ("cg", "amg")),
    ("rows", workloads.collision, (128, 32), (128, 101), ("bicgstab", "jacobi")),
    ("members", workloads.collision, (1024,), (10240,), ("bicgstab", "jacobi")),
    ("members", workloads.kinetics, (16384,), (163840,), ("auto",)),
    ("members", workloads.grid, (1638,), (16384,), ("lu",)),
    ("rows", workloads.powerlaw, (2, 500_000), (2, 5_000_000), ()),
)


def time_stages(problem, solver, device) -> np.ndarray:
    clock = time.process_time if device == "cpu" else time.perf_counter
    values, b = problem.values.T, problem.rhs.T
    marks = [clock()]
    A = mps.CrsMatrix(values, problem.indices, problem.indptr, device=device)
    for view in (A, A.T):
        marks.append(clock())
        view @ b
    marks.append(clock())
    if solver:
        mps.solve(A, b, *solver)
    return np.diff([*marks, clock() if solver else np.nan])


def measure(generator, arguments, solver, device) -> list[float]:
    mps.set_num_threads(1)
    problem = generator(*arguments)
    times = np.min([time_stages(problem, solver, device) for _ in range(3)], axis=0)
    return [*times, context_for(device).memory_usage().peak_bytes, problem.values.size]


def main() -> None:
    device = "cuda" if sys.argv[1:] == ["cuda"] else "cpu"
    print(f"{'Larger over usual':34}", *(f"{stage:>8}" for stage in (*STAGES, "values")))
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for axis, generator, usual, larger, solver in CASES:
            small, large = (
                pool.apply(measure, (generator, size, solver, device)) for size in (usual, larger)
            )
            name = f"{generator.__name__}, {axis}, {solver[-1] if solver else 'products'}"
            ratios = (f"{b / a:8.1f}" for a, b in zip(small, large, strict=True))
            print(f"{name:34}", *ratios, flush=True)


if __name__ == "__main__":
    main()
