"""Times `mps.solve` on small, nearly dense systems beside `numpy.linalg.solve` on dense copies.

    OPENBLAS_NUM_THREADS=1 python bench/lu.py [host|cuda]

Each side has one thread. A call starts from nothing, so its analysis is inside the time, as are the
copies of b and x to and from a GPU. Every result is checked.
"""

import sys
from functools import partial

import numpy as np

import figures
import mpsparse as mps
import workloads

METHODS = ("auto", "lu", "bicgstab")


def main() -> None:
    device = "cuda" if sys.argv[1:] == ["cuda"] else "cpu"
    mps.set_num_threads(1)
    print(f"Microseconds a member: NumPy, {', '.join(METHODS)}; then NumPy's time over auto's")
    for species, members in ((54, 16384), (54, 100), (10, 16384), (200, 500)):
        problem = workloads.kinetics(members, species)
        A = mps.CrsMatrix(problem.values.T, problem.indices, problem.indptr, device=device)
        b = problem.rhs.T
        dense = np.zeros((members, species, species))
        dense[:, np.repeat(np.arange(species), np.diff(problem.indptr)), problem.indices] = (
            problem.values.T
        )
        peer = partial(np.linalg.solve, dense, np.ascontiguousarray(b)[..., None])
        calls = [partial(mps.solve, A, b, method) for method in METHODS]
        expected = peer()[..., 0]
        for call in calls:
            np.testing.assert_allclose(call().x, expected, rtol=1e-5)
        times = [1e6 * figures.seconds(call, 0.2) / members for call in (peer, *calls)]
        ours, theirs = (members * time / 1e6 for time in (times[1], times[0]))
        figures.record(f"lu.py auto n={species} members={members}", ours, {"dense NumPy": theirs})
        line = " ".join(f"{time:9.2f}" for time in times)
        print(f"n={species:<4} S={members:<6} {line} {times[0] / times[1]:7.1f}", end=" ")
        print(f"(auto took {calls[0]().method})")


if __name__ == "__main__":
    main()
