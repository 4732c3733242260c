"""What test_mpi.py runs on each rank: on_ranks.py DEVICE [declarations]. SciPy is the reference."""

import gc
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from mpi4py import MPI
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.linalg import spsolve

import mpsparse as mps
from mpsparse import mpi

COMM, DEVICE = MPI.COMM_WORLD, sys.argv[1]
IS_CULPRIT = COMM.rank == COMM.size - 1
SIDE = 7
N = SIDE**2


def draw(rng, shape, dtype):
    array = rng.uniform(-1, 1, shape)
    return (array + 1j * rng.uniform(-1, 1, shape) if dtype in "FD" else array).astype(dtype)


def random_share(rng, count):
    """Uneven, and often empty."""
    cuts = [0, *sorted(rng.choice([0, count // 5, count // 2, count], COMM.size - 1)), count]
    return slice(cuts[COMM.rank], cuts[COMM.rank + 1])


def parts(members, rows):
    blocks = [member[rows] for member in members]
    return np.array([block.data for block in blocks]), blocks[0].indices, blocks[0].indptr


def diffusion(count):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (SIDE, SIDE))
    plane = sp.csr_array(sp.kronsum(line, line))
    return [sp.csr_array(plane + s * sp.eye(N)) for s in range(count)]


def spread(members, rows=None, comm=COMM, **options):
    rows = mpi.share(comm, N) if rows is None else rows
    return mpi.CrsMatrix(comm, *parts(members, rows), device=DEVICE, **options)


def products_equal_scipys():
    for seed in range(16):
        rng = np.random.default_rng(seed)
        n, m, count = rng.integers(1, 40, 3)
        dtype, x_dtype = "dfDF"[seed % 4], "dfDF"[seed // 4]
        pattern = sp.csr_array(rng.random((n, m)) < 0.2)
        members = [
            sp.csr_array((data, pattern.indices, pattern.indptr), (n, m))
            for data in draw(rng, (count, pattern.nnz), dtype)
        ]
        rows, columns = random_share(rng, n), random_share(rng, m)
        transport = "staged" if seed % 3 else "auto"
        A = spread(members, rows, columns=columns.stop - columns.start, transport=transport)
        assert (A.shape, A.H.shape, A.rows, A.columns) == (
            (count, n, m),
            (count, m, n),
            rows,
            columns,
        )
        x, z = draw(rng, (count, m, 2), x_dtype), draw(rng, n, x_dtype)
        y = A @ x[:, columns]
        assert y.dtype == np.promote_types(dtype, x_dtype)
        atol = 100 * np.finfo(y.dtype).eps
        assert_allclose(y, [(a @ v)[rows] for a, v in zip(members, x, strict=True)], 0, atol)
        assert_allclose(A.T @ z[rows], [(a.T @ z)[columns] for a in members], 0, atol)
        assert_allclose(A.H @ z[rows], [(a.conj().T @ z)[columns] for a in members], 0, atol)
        assert_array_equal(A.fetch_ghosts(x[:, columns]), x[:, A.ghosts])
        A.set_values(2 * parts(members, rows)[0])
        assert_array_equal(A.matmul(x[:, columns], out=np.empty_like(y)), 2 * y)


def solves_equal_scipys():
    members, rng = diffusion(3), np.random.default_rng(0)
    preconds = "auto", "chebyshev", "ilu0", "lu", "amg", lambda r, members, trans: r / 4
    for k, precond in enumerate(preconds):
        rows, b = random_share(rng, N), draw(rng, (3, N), "dD"[k % 2])
        A = spread(members, rows, symmetric=k < 3)
        result = mpi.solve(A, b[:, rows], ("cg", "gmres", "bicgstab")[k % 3], precond, 1e-10)
        exact = [spsolve(a.astype(b.dtype), v)[rows] for a, v in zip(members, b, strict=True)]
        assert_allclose(result.x, exact, 0, 1e-8)
        assert result.precond == ("callback" if k == 5 else "jacobi" if k == 0 else precond)
        assert len({each.tobytes() for each in COMM.allgather(result.residual)}) == 1


def hard_members_keep_the_ranks_in_step(seeds):
    """Members end at different times and in different ways, with faults on single ranks."""
    pattern = diffusion(1)[0]
    row_of = np.repeat(np.arange(N), np.diff(pattern.indptr))
    mps.set_num_threads(1 + COMM.rank % 2)
    for seed in seeds:
        rng = np.random.default_rng(seed)
        count, dtype = rng.choice([1, 3, 40, 70]), "dfD"[seed % 3]
        shifts = rng.choice([0, 1, 100, -1.5], (count, 1)) * (row_of == pattern.indices)
        values = (pattern.data + shifts).astype(dtype)
        for member in rng.choice(count, count // 3):
            values[member, row_of == rng.integers(N)] = rng.choice([0, np.nan])
        members = [sp.csr_array((v, pattern.indices, pattern.indptr)) for v in values]
        rows, b = random_share(rng, N), draw(rng, (count, N), dtype)
        A = spread([pattern.astype(dtype)] * count, rows)
        solver = mpi.Solver(
            A,
            rng.choice(["auto", "cg", "bicgstab", "gmres"]),
            rng.choice(["auto", "none", "block_jacobi", "chebyshev", "ilu0", "lu", "amg"]),
            maxiter=60,
            coarse=rng.choice(["auto", "none", "additive", "balanced"]),
            workspace_bytes=rng.choice([None, 1]),
            progress=(lambda now: True) if seed % 4 == COMM.rank else None,
        )
        assert solver.solve(b[:, rows], check=False).status.size == count
        A.set_values(parts(members, rows)[0])
        result = solver.solve(b[:, rows], refresh=seed % 5 > 0, check=False)
        assert len({each.tobytes() for each in COMM.allgather(result.status)}) == 1, seed
        x = np.concatenate(COMM.allgather(result.x), axis=1)
        for s in np.flatnonzero(result.converged):
            residual = np.linalg.norm(b[s] - members[s] @ x[s].astype(complex))
            assert residual <= (1e-2 if dtype == "f" else 2e-8) * np.linalg.norm(b[s]), seed
        easy = (values == pattern.data + 100 * (row_of == pattern.indices)).all(axis=1)
        assert result.converged[easy].all(), seed
    mps.set_num_threads(1)


def a_solver_follows_new_coefficients_and_takes_the_options_of_a_solve():
    terms, b = diffusion(2), np.ones(N)
    A = mpi.affine(spread(terms), [[1, 1], [1, 1]])
    solver = mpi.Solver(A, "gmres", "ilu0", coarse="additive", aggregates=2)
    solver.solve(b[A.rows])
    A.set_coefficients([[1, 0], [2, 3]])
    exact = spsolve(2 * terms[0] + 3 * terms[1], b)[A.rows]
    result = solver.solve(b[A.rows], trans="T", active=np.array([False, True]), rows=[-1, 0])
    assert_allclose(result.x, [[0, 0], exact[[-1, 0]]], 1e-6)
    assert_allclose(mpi.solve(A, b[A.rows], rows=[-1, 0]).x[1], exact[[-1, 0]], 1e-6)
    assert solver.solve(b[A.rows], x0=solver.solve(b[A.rows]).x).iterations.max() == 0


def a_member_with_a_singular_coarse_problem_goes_without():
    """Each rank is one aggregate, and the entries of member 0's block sum to zero."""
    indices = 2 * COMM.rank + np.array([0, 1, 0, 1])
    A = mpi.CrsMatrix(COMM, [[1, 1, 1, -3], [1, 1, 1, 2]], indices, [0, 2, 4], device=DEVICE)
    x = np.array([1, 2 + COMM.rank])
    assert_allclose(mpi.solve(A, A @ x, precond="ilu0", coarse="balanced").x, [x, x])


def a_grid_gives_the_moments_of_all_members():
    members, b = diffusion(5), np.ones(N)
    exact = np.array([spsolve(a, b) for a in members])
    for groups in {1, COMM.size, 2 - COMM.size % 2}:
        grid = mpi.grid(COMM, groups)
        A = spread(members[mpi.share(grid.members, 5)], comm=grid.rows)
        grid.rows.Free()
        mean, variance = mpi.moments(grid.members, mpi.solve(A, b[A.rows], rtol=1e-12).x, ddof=1)
        assert_allclose(mean, exact.mean(0)[A.rows], 1e-9)
        assert_allclose(variance, exact.var(0, ddof=1)[A.rows], 1e-8)
    x = draw(np.random.default_rng(0), (3, 4, 2), "F")
    mean, variance = mpi.moments(COMM, x if IS_CULPRIT else x[:0])
    assert (mean.dtype, variance.dtype) == (np.complex64, np.float32)
    assert_allclose([mean, variance], [x.mean(0), x.var(0)], 1e-5)


def fails_alike(kind, words, call, good, bad):
    with pytest.raises(kind, match=words) as caught:
        call(bad if IS_CULPRIT else good)
    assert len(set(COMM.allgather(str(caught.value)))) == 1


def an_error_on_one_rank_is_raised_on_all():
    members = diffusion(2)
    A = spread(members)
    values, indices, indptr = parts(members, A.rows)
    x = np.ones(len(indptr) - 1)

    def create(columns):
        return mpi.CrsMatrix(COMM, values, columns, indptr, device=DEVICE)

    def stumble(*arguments):
        raise ZeroDivisionError("in a callback")

    culprit = f"rank {COMM.size - 1}: "
    fails_alike(
        ValueError, culprit + "column_indices", create, indices, indices.astype(int) + 2**40
    )
    fails_alike(TypeError, culprit + "indices is float", create, indices, indices / 1)
    fails_alike(ValueError, culprit + "x has shape", A.matmul, x, x[1:])
    fails_alike(TypeError, "imaginary|complex", A.set_values, values, 1j * values)
    fails_alike(ValueError, "method is", lambda name: mpi.Solver(A, name), "cg", "qr")
    fails_alike(ValueError, "b has shape", mpi.Solver(A).solve, x, x[1:])
    fails_alike(ValueError, "x has shape", lambda v: mpi.moments(COMM, v), x[None], x)
    fails_alike(ValueError, "equal groups", lambda k: mpi.grid(COMM, k), 1, COMM.size + 1)
    for option, good in ("precond", lambda r, members, trans: r), ("progress", None):
        solver = mpi.Solver(A, **{option: stumble if IS_CULPRIT else good})
        fails_alike(RuntimeError, "ZeroDivisionError", solver.solve, x, x)
    if COMM.size > 1:
        fails_alike(TypeError, "others in", A.matmul, x, 1j * x)
        fails_alike(ValueError, "differ in rtol", lambda t: mpi.Solver(A, rtol=t), 1e-3, 1e-4)
    with pytest.raises(ValueError, match="full pattern"):
        spread([sp.csr_array(sp.tril(a)) for a in members], symmetric=True)
    with pytest.raises(mps.SolveError, match="iteration limit"):
        mpi.solve(A, x, "cg", maxiter=1)
    with pytest.raises(TypeError, match="intracommunicator"):
        mpi.share(None, 1)
    assert_array_equal(A @ x, [(a @ np.ones(N))[A.rows] for a in members])


def coefficients_must_be_equal_numbers_on_all_ranks():
    terms = diffusion(2)
    spread_terms = spread(terms)
    A = mpi.affine(spread_terms, np.asfortranarray([[1, 2], [3, 4]]))
    A.set_coefficients([[np.nan, 1], [1, 1]] if IS_CULPRIT else [[-np.nan, 1], [1, 1]])
    A.set_coefficients([0, 2] if IS_CULPRIT else np.float32([[-0.0, 2]] * 2))
    for call in A.set_coefficients, lambda c: mpi.affine(spread_terms, c):
        fails_alike(ValueError, "coefficients has shape", call, [1, 1], 1)
        for bad in [[1, 1], [1, 1 + 2e-16]], [1, 1, 1, 1]:
            if COMM.size > 1:
                fails_alike(ValueError, "differ in coefficients", call, [[1, 1], [1, 1]], bad)
    assert_array_equal(A @ np.ones(N)[A.rows], [2 * (terms[1] @ np.ones(N))[A.rows]] * 2)


def objects_are_freed_and_may_outlive_mpi():
    context = spread(diffusion(1))._crs.context
    gc.collect()
    mps.free_workspace()
    before = context.memory_usage().bytes
    A = spread(diffusion(1))
    mpi.solve(A, np.ones(N)[A.rows], precond="lu")
    del A
    gc.collect()
    mps.free_workspace()
    assert context.memory_usage().bytes == before
    A = spread(diffusion(1))
    MPI.Finalize()
    with pytest.raises(RuntimeError, match="not running"):
        A @ np.ones(N)[A.rows]


def declarations_match_the_header():
    import test_abi
    from mpsparse.mpi import _library

    test_abi.check_constants(_library, "mpicc")
    test_abi.check_structs(_library, "mpicc")
    test_abi.check_calls(_library.SIGNATURES, "mpicc")


if sys.argv[2:]:
    declarations_match_the_header()
else:
    products_equal_scipys()
    solves_equal_scipys()
    hard_members_keep_the_ranks_in_step(range(12))
    a_solver_follows_new_coefficients_and_takes_the_options_of_a_solve()
    a_member_with_a_singular_coarse_problem_goes_without()
    a_grid_gives_the_moments_of_all_members()
    an_error_on_one_rank_is_raised_on_all()
    coefficients_must_be_equal_numbers_on_all_ranks()
    objects_are_freed_and_may_outlive_mpi()
print("passed")
