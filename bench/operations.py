"""Times the Python package's public operations, on a small ensemble and on two large ones.

    python bench/operations.py host|cuda [--threads N] [WORD ...]

Each peer does the same job in NumPy or SciPy, on all members at once where that is possible and in
a loop otherwise. Words select the operations whose names hold one. product.py, solve.py, lu.py and
amg.py time products and solves.
"""

import argparse
import pickle
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy import io, sparse

import figures
import mpsparse as mps
import workloads

# A loop over members is timed on this many and scaled, which flatters it.
LOOP_MEMBERS = 4
ENSEMBLES = (("diffusion3d", 5, 16), ("diffusion3d", 24, 32), ("kinetics", 12, 30000))

Call = Callable[[], object]
# The name, our call, and the peer: a call for all members, or a function of one member's number.
Operation = tuple[str, Call, Call | None, Callable[[int], object] | None]


def making(A: mps.CrsMatrix, values: np.ndarray, members: list) -> Iterator[Operation]:
    count, n, _ = A.shape
    pattern, place = (A.indices, A.indptr), {"device": A.device}
    rows = np.repeat(np.arange(n, dtype=np.int32), np.diff(A.indptr))
    order = np.random.default_rng(0).permutation(A.nnz)
    triplets, shuffled = (rows[order], A.indices[order]), values[:, order].copy()
    plan = mps.AssemblyPlan(A, *triplets)
    every = [members[s % len(members)] for s in range(min(count, 1000))]
    weights = np.ones((count, len(members)))

    def from_triplets(s: int) -> sparse.csr_array:
        return sparse.csr_array((shuffled[s], triplets), (n, n))

    yield (
        "CrsMatrix",
        lambda: mps.CrsMatrix(values, *pattern, **place),
        None,
        lambda s: sparse.csr_array((values[s], *pattern), copy=True),
    )
    yield (
        "from_triplets",
        lambda: mps.CrsMatrix.from_triplets(shuffled, *triplets, (n, n), **place),
        None,
        from_triplets,
    )
    yield "stack", lambda: mps.stack(every, **place), lambda: sparse.vstack(every), None
    yield (
        "affine",
        lambda: mps.affine(members, weights, **place),
        lambda: weights @ values[: len(members)],
        None,
    )
    yield "AssemblyPlan", lambda: mps.AssemblyPlan(A, *triplets), lambda: from_triplets(0), None
    yield (
        "assemble",
        lambda: plan.assemble(shuffled),
        None,
        lambda s: np.bincount(order, shuffled[s]),
    )
    yield "set_values", lambda: A.set_values(values), values.copy, None
    yield "copy", A.copy, values.copy, None
    yield "astype", lambda: A.astype(np.float32), lambda: values.astype(np.float32), None
    yield "A.T.copy()", A.T.copy, None, lambda s: members[s].T.tocsr()


def reading(A: mps.CrsMatrix, values: np.ndarray, members: list) -> Iterator[Operation]:
    mask = np.arange(len(A)) % 3 == 0
    yield "get_values", A.get_values, values.copy, None
    yield (
        "A[3]",
        lambda: A[3],
        lambda: sparse.csr_array((values[3], A.indices, A.indptr), copy=True),
        None,
    )
    yield "A[mask]", lambda: A[mask], lambda: values[mask], None
    yield "mean", A.mean, lambda: values.mean(0), None
    yield "var", A.var, lambda: values.var(0), None
    yield "diagonal", A.diagonal, None, lambda s: members[s].diagonal()


def algebra(A: mps.CrsMatrix, values: np.ndarray, members: list) -> Iterator[Operation]:
    count, n, _ = A.shape
    B, each, side = A.copy(), np.ones(count), np.ones((count, n))
    identity = sparse.eye_array(n, format="csr")
    rows = np.repeat(np.arange(n), np.diff(A.indptr))
    diagonal, walls = np.flatnonzero(rows == A.indices), np.arange(0, n, 7)
    on_walls = np.isin(rows, walls)
    P = sparse.csr_array((np.ones(n), (np.arange(n), np.arange(n) // 8)))
    prolongator, scratch = mps.stack([P], device=A.device), values.copy()

    def add_diagonal() -> None:
        scratch[:, diagonal] += 1

    def clear_rows() -> None:
        scratch[:, on_walls] = (rows == A.indices)[on_walls]

    yield "c * A", lambda: each * A, lambda: each[:, None] * values, None
    yield "A + B", lambda: A + B, lambda: values + scratch, None
    yield "A + I", lambda: A + identity, None, lambda s: members[s] + identity
    yield "A += B", lambda: B.__iadd__(A), lambda: scratch.__iadd__(values), None
    yield "add_diagonal", lambda: B.add_diagonal(1.0), add_diagonal, None
    yield (
        "scale",
        lambda: B.scale(side, side),
        lambda: side[:, rows] * values * side[:, A.indices],
        None,
    )
    yield "apply_dirichlet", lambda: B.apply_dirichlet(walls, 0.0, side), clear_rows, None
    yield "A @ B", lambda: A @ B, None, lambda s: members[s] @ members[s]
    yield (
        "triple_product",
        lambda: mps.triple_product(None, A, prolongator),
        None,
        lambda s: P.T @ members[s] @ P,
    )


def storing(A: mps.CrsMatrix, values: np.ndarray, members: list) -> Iterator[Operation]:
    with tempfile.TemporaryDirectory() as folder:
        text, ours, theirs = (Path(folder, name) for name in ("a.mtx", "a.npz", "b.npz"))
        arrays = {"values": values, "indices": A.indices, "indptr": A.indptr}
        mps.mmwrite(text, A, member=0)
        mps.save(ours, A)
        np.savez(theirs, **arrays)
        yield (
            "mmwrite",
            lambda: mps.mmwrite(text, A, member=0),
            lambda: io.mmwrite(text, members[0]),
            None,
        )
        yield (
            "mmread",
            lambda: mps.mmread(text, device=A.device),
            lambda: io.mmread(text).tocsr(),
            None,
        )
        yield "save", lambda: mps.save(ours, A), lambda: np.savez(theirs, **arrays), None
        yield "load", lambda: mps.load(ours), lambda: dict(np.load(theirs)), None
        yield (
            "pickle",
            lambda: pickle.loads(pickle.dumps(A)),
            lambda: pickle.loads(pickle.dumps(arrays)),
            None,
        )


def measure(workload: str, size: int, count: int, device: str, words: list[str]) -> None:
    source = getattr(workloads, workload)(count, size)
    values = np.ascontiguousarray(source.values.T)
    A = mps.CrsMatrix(values, source.indices, source.indptr, device=device)
    members = [source.member(s) for s in range(LOOP_MEMBERS)]
    for group in making, reading, algebra, storing:
        for name, ours, at_once, for_one in group(A, values, members):
            if words and not any(word in name for word in words):
                continue
            own = figures.seconds(ours)
            if at_once:
                peer = figures.seconds(at_once)
            else:
                peer = figures.seconds(lambda f=for_one: [f(s) for s in range(LOOP_MEMBERS)])
                peer *= count / LOOP_MEMBERS
            case = f"{name}, {workload} {size} S={count}"
            figures.record(f"operations.py {case}", own, {"NumPy or SciPy": peer})
            print(f"{case:<44} {1e6 * own:12.1f} {1e6 * peer:12.1f} {peer / own:7.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("backend", choices=("host", "cuda"))
    parser.add_argument("words", nargs="*")
    parser.add_argument("--threads", type=int, default=1, help="NumPy has one; 0 takes all")
    options = parser.parse_intermixed_args()
    mps.set_num_threads(options.threads)
    print(f"{'microseconds':<44} {'mpsparse':>12} {'peer':>12} {'gain':>7}")
    for ensemble in ENSEMBLES:
        measure(*ensemble, "cuda" if options.backend == "cuda" else "cpu", options.words)


if __name__ == "__main__":
    main()
