"""Times Jacobi-preconditioned Krylov solves from Python beside a loop over SciPy's.

    python bench/solve.py host|cuda [--threads N] [CASE ...]

A case is WORKLOAD,SIZE,MEMBERS,METHOD. Both sides rebuild the preconditioner in each solve and run
to a relative residual of 1e-8, which is checked. Operands start and end on the host.
"""

import argparse

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

import figures
import mpsparse as mps
import workloads

# SciPy is timed on this many members, and scaled.
LOOP_MEMBERS = 32
RTOL = 1e-8
CASES = (
    "collision,32,1024,bicgstab",
    "kinetics,54,16384,bicgstab",
    "kinetics,10,10000,bicgstab",
    "kinetics,200,100,bicgstab",
    "collision,32,1,bicgstab",
    "collision,32,3,bicgstab",
    "collision,32,100,gmres",
    "collision,55,33,bicgstab",
    "collision,141,12,bicgstab",
    "diffusion3d,24,32,cg",
)


def scipy_solve(method: str, a: sparse.csr_array, b: np.ndarray) -> np.ndarray:
    inverse = 1 / a.diagonal()
    jacobi = linalg.LinearOperator(a.shape, inverse.__mul__, dtype=a.dtype)
    restart = {"restart": 30} if method == "gmres" else {}
    return getattr(linalg, method)(a, b, rtol=RTOL, M=jacobi, **restart)[0]


def measure(case: str, device: str) -> None:
    name, size, count, method = case.split(",")
    members = int(count)
    source = getattr(workloads, name)(members, int(size))
    matrix = mps.CrsMatrix(source.values.T, source.indices, source.indptr, device=device)
    solver = mps.Solver(matrix, method, "jacobi", RTOL)
    b = source.rhs.T
    first = source.values[:, :1].T

    def ours() -> mps.SolveResult:
        matrix[:1].set_values(first)  # raises the version
        return solver.solve(b)

    result = ours()
    sample = [(source.member(s), b[s].copy()) for s in range(min(members, LOOP_MEMBERS))]
    for (a, rhs), x in zip(sample, result.x, strict=False):
        for answer in (x, scipy_solve(method, a, rhs)):
            if not np.linalg.norm(rhs - a @ answer) <= 1.01 * RTOL * np.linalg.norm(rhs):
                raise SystemExit(f"{case}: a residual is too large")
    own = figures.seconds(ours) / members
    loop = figures.seconds(lambda: [scipy_solve(method, *system) for system in sample]) / len(
        sample
    )
    figures.record(f"solve.py {case}", own * members, {"SciPy loop": loop * members})
    line = f"{result.iterations.mean():10.1f} {1e6 * own:10.2f} {1e6 * loop:10.1f}"
    print(f"{case:<30} {line} {loop / own:7.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("backend", choices=("host", "cuda"))
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--threads", type=int, default=1, help="SciPy has one; 0 takes all")
    options = parser.parse_intermixed_args()
    mps.set_num_threads(options.threads)
    print(f"{'microseconds a member':<30} iterations   mpsparse SciPy loop    gain")
    for case in options.cases:
        measure(case, "cuda" if options.backend == "cuda" else "cpu")


if __name__ == "__main__":
    main()
