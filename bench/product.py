"""Times `A @ x` from Python beside SciPy and, on a GPU, CuPy. Operands start and end on the host.

    python bench/product.py host|cuda [--large | --targets] [--threads N]

The peers are a SciPy loop over members and one block-diagonal product, each with x in its own best
order. mpsparse is timed with x in both orders. Every result is checked.
"""

import argparse
import itertools
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

import figures
import mpsparse as mps
import workloads

# A longer loop is timed on this many members and scaled, which flatters it.
LOOP_MEMBERS = 1000
TERMS = 4


class Case(NamedTuple):
    workload: str
    size: int | None
    members: int
    form: str = "general"
    dtype: str = "float64"
    transposed: bool = False
    columns: int = 1

    def __str__(self) -> str:
        extra = " A.T" * self.transposed + f" k={self.columns}" * (self.columns > 1)
        return f"{self.workload} {self.size or ''} S={self.members} {self.form} {self.dtype}{extra}"


TARGETS = (Case("diffusion3d", 64, 32), Case("diffusion3d", 64, 32, "affine"))


def cases(large: bool) -> Iterator[Case]:
    side, rows = (48, 500_000) if large else (16, 20_000)
    yield Case("diffusion3d", 5, 16)
    for members in (1, 3, 12, 33, 100, 1000, 100_000):
        yield Case("kinetics", 12, members)
    for members in (1, 3, 12, 33, 100, 1000):
        yield Case("collision", 32, members)
    for members in (1, 3, 12, 33):
        yield Case("powerlaw", rows, members)
        yield Case("diffusion3d", side, members, transposed=True)
        yield Case("diffusion3d", side, members, columns=4)
        if "MPS_TEST_MATRICES" in os.environ:
            yield Case("circuit", None, members)
    forms = ("general", "symmetric", "hermitian", "float storage", "affine")
    dtypes = ("float64", "float32", "complex128", "complex64")
    for members, form, dtype in itertools.product((1, 3, 32), forms, dtypes):
        same_as_another = (form == "hermitian" and dtype.startswith("float")) or (
            form == "float storage" and dtype in ("float32", "complex64")
        )
        if not same_as_another:
            yield Case("diffusion3d", side, members, form, dtype)


def build(case: Case, device: str) -> tuple[mps.CrsMatrix, np.ndarray]:
    """The matrix, and its members' values as (S, nnz)."""
    count = TERMS if case.form == "affine" else case.members
    source = getattr(workloads, case.workload)(count, *([case.size] if case.size else []))
    values = np.ascontiguousarray(source.values.T, case.dtype)
    if case.form != "hermitian" and values.dtype.kind == "c":
        values *= 1 + 0.5j
    matrix = mps.CrsMatrix(
        values,
        source.indices,
        source.indptr,
        device=device,
        symmetric=case.form == "symmetric",
        hermitian=case.form == "hermitian",
        storage="float32" if case.form == "float storage" else None,
    )
    if case.form == "affine":
        coefficients = np.random.default_rng(0).random((case.members, TERMS)).astype(case.dtype)
        return mps.affine(matrix, coefficients), coefficients @ values
    return matrix, values


def block_diagonal(matrix: mps.CrsMatrix, values: np.ndarray) -> sparse.csr_array:
    members, n, _ = matrix.shape
    member = np.arange(members, dtype=np.int32)[:, None]
    indptr = np.insert((matrix.indptr[1:] + matrix.nnz * member).ravel(), 0, 0)
    indices = (matrix.indices + n * member).ravel()
    return sparse.csr_array((values.ravel(), indices, indptr), shape=(members * n,) * 2)


def cupy_product(block: sparse.csr_array, x: np.ndarray) -> Callable[[], np.ndarray]:
    import cupy
    from cupyx.scipy.sparse import csr_matrix

    resident = csr_matrix(sparse.csr_matrix(block))
    return lambda: (resident @ cupy.asarray(x)).get()


def measure(case: Case, device: str) -> dict[str, float]:
    matrix, values = build(case, device)
    bound = 100 * np.finfo(matrix.storage).eps
    block = block_diagonal(matrix, values)
    members = list(itertools.islice(matrix, LOOP_MEMBERS))
    if case.transposed:  # the peers get theirs transposed beforehand
        matrix, block, members = matrix.T, block.T.tocsr(), [a.T.tocsr() for a in members]
    columns = (case.columns,) if case.columns > 1 else ()
    x = np.random.default_rng(1).random((*matrix.shape[:2], *columns)).astype(case.dtype)
    flat = x.reshape(-1, *columns)
    runs = {
        "x Fortran": partial(matrix.__matmul__, np.asfortranarray(x)),
        "x C": partial(matrix.__matmul__, x),
        "loop": lambda: [a @ each for a, each in zip(members, x, strict=False)],
        "block": partial(block.__matmul__, flat),
    }
    if device == "cuda":
        runs["CuPy"] = cupy_product(block, flat)

    expected = runs["block"]().ravel()
    for name, run in runs.items():
        result = np.ravel(run())
        error = np.linalg.norm(result - expected[: result.size])
        if not error <= bound * np.linalg.norm(expected):
            raise SystemExit(f"{case}: the result of '{name}' is wrong by {error:.2e}")
    times = {name: 1e6 * figures.seconds(run) for name, run in runs.items()}
    times["loop"] *= case.members / len(members)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("backend", choices=("host", "cuda"))
    parser.add_argument("--large", action="store_true", help="far past the cache; takes minutes")
    parser.add_argument("--targets", action="store_true", help="the cases of targets.py")
    parser.add_argument("--threads", type=int, default=1, help="SciPy has one; 0 takes all")
    options = parser.parse_args()
    device = "cuda" if options.backend == "cuda" else "cpu"
    mps.set_num_threads(options.threads)

    gains = []
    for case in TARGETS if options.targets else cases(options.large):
        times = measure(case, device)
        if not gains:
            print(f"{'microseconds':<48}", *(f"{name:>10}" for name in times), "  gain F  gain C")
        fortran, c_order, *peers = times.values()
        peer = "CuPy" if times.get("CuPy") == min(peers) else "SciPy"
        figures.record(f"product.py {case}", fortran / 1e6, {peer: min(peers) / 1e6})
        gains.append((min(peers) / fortran, min(peers) / c_order, case))
        row = (f"{value:10.1f}" for value in times.values())
        print(f"{case!s:<48}", *row, f"{gains[-1][0]:8.2f}{gains[-1][1]:8.2f}", flush=True)
    print("\nThe least gains over the best peer (x in Fortran order, in C order):")
    for fortran, c_order, case in sorted(gains, key=lambda gain: gain[0])[:10]:
        print(f"{fortran:6.2f}{c_order:6.2f}  {case}")


if __name__ == "__main__":
    main()
