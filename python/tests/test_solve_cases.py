"""Systems with known answers that have tripped up other solvers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse import linalg

import mpsparse as mps
from mpsparse import Status
from mpsparse._options import METHODS
from systems import KRYLOV, diffusion, ensemble

every_method = pytest.mark.parametrize("method", list(METHODS))


@every_method
@pytest.mark.parametrize("bad", [[[1, 2], [2, 4]], [[1, 2], [2, np.nan]]], ids=["singular", "nan"])
@pytest.mark.parametrize("order", [[0, 1, 2], [1, 0, 2]])
def test_only_the_bad_member_is_flagged(device, method, bad, order):
    members = np.array([[[2, 1], [1, 2]], bad, [[3, 1], [1, 3]]])[order]
    b = np.array([[3, 3], [1, 0], [4, 4]])[order]
    with pytest.raises(mps.SolveError, match=f"1 of 3 .* member {order.index(1)}") as caught:
        mps.solve(ensemble(members, device), b, method)
    result, good = caught.value.result, np.array(order) != 1
    assert (result.converged == good).all()
    assert_allclose(result.x[good], 1, rtol=1e-7)


@every_method
def test_a_zero_right_hand_side_takes_no_iterations(device, method):
    result = mps.solve(ensemble([[[4, 1], [1, 3]]] * 2, device), [[0, 0], [6, 7]], method)
    assert_allclose(result.x, [[0, 0], [1, 2]], rtol=1e-7)
    assert result.iterations[0] == 0
    assert result.residual[0] == 0


def test_gmres_members_finish_at_different_steps(device):
    result = mps.solve(ensemble([np.eye(2), np.diag([1, 2])], device), [1, 1], "gmres", "none")
    assert_allclose(result.x, [[1, 1], [1, 0.5]])
    assert result.iterations.tolist() == [1, 2]


def test_bicgstab_converges_at_the_half_step(device):
    result = mps.solve(ensemble([np.diag([2, 4, 8])], device), [2, 8, 24], "bicgstab", "jacobi")
    assert_allclose(result.x, [[1, 2, 3]])
    assert result.iterations[0] == 1


@pytest.mark.parametrize("method", [name for name in METHODS if name != "cg"])
def test_a_rotation_is_solved_or_breaks_bicgstab_down(device, method):
    result = mps.solve(ensemble([[[0, 1], [-1, 0]]], device), [1, 0], method, check=False)
    if method != "bicgstab" or result.status[0] != Status.BREAKDOWN:
        assert result.converged[0]
        assert_allclose(result.x, [[0, 1]], atol=1e-8)


@pytest.mark.parametrize("method", [name for name in METHODS if name not in KRYLOV])
def test_members_may_need_different_pivots(device, method):
    matrix = ensemble([[[4, 1], [1, 4]], [[1e-18, 1], [1, 1e-18]]], device)
    assert_allclose(mps.solve(matrix, [[5, 5], [2, 3]], method).x, [[1, 1], [3, 2]], rtol=1e-7)


@pytest.mark.parametrize("threads", [1, 2, 3, 8])
def test_any_thread_count_solves_again_and_again(device, threads):
    values = np.outer(np.arange(1, 34), np.arange(1, 9))
    solver = mps.Solver(mps.CrsMatrix(values, np.arange(8), np.arange(9), device=device))
    mps.set_num_threads(threads)
    try:
        for _ in range(100):
            assert_allclose(solver.solve(values).x, 1)
    finally:
        mps.set_num_threads(0)


@every_method
@pytest.mark.parametrize(("dtype", "scale"), [("float64", 1e50), ("float32", 1e10)])
def test_scaling_a_system_leaves_its_solution(device, method, dtype, scale):
    matrix, x = diffusion(4).toarray(), np.linspace(1, 2, 16)
    scales = np.array([1 / scale, 1, scale])
    members = np.multiply.outer(scales, matrix).astype(dtype)
    b = np.outer(scales, matrix @ x).astype(dtype)
    result = mps.solve(ensemble(members, device), b, method)
    assert_allclose(result.x, [x] * 3, rtol=1e-7 if dtype == "float64" else 1e-3)


@pytest.mark.parametrize(("dtype", "contrast"), [("float32", 1), ("float64", 1e6)])
def test_auto_solves_as_far_as_rounding_allows(device, dtype, contrast):
    kappa = np.pad(np.full((64, 64), float(contrast)), 96, constant_values=1).ravel()
    matrix, b = diffusion(256, kappa), np.ones(256 * 256)
    result = mps.solve(mps.stack([matrix.astype(dtype)], device), b.astype(dtype))
    limit = 1e-2 if dtype == "float32" else 1e-4
    assert np.linalg.norm(b - matrix @ result.x[0]) <= limit * np.linalg.norm(b)


def test_a_pattern_is_not_mistaken_for_another_of_its_size(device):
    for indices, indptr, x in [([0, 1, 1], [0, 2, 3], [-1, 2]), ([0, 0, 1], [0, 1, 3], [1, 1])]:
        matrix = mps.CrsMatrix([1, 1, 1], indices, indptr, device=device)
        assert_allclose(mps.solve(matrix, [1, 2]).x, [x])


@pytest.mark.parametrize("precond", ["jacobi", "block_jacobi", "chebyshev", "ilu0", "amg"])
@pytest.mark.parametrize("spoilt", [0, np.nan])
def test_a_mended_member_does_not_keep_its_failed_preconditioner(device, precond, spoilt):
    matrix = diffusion(6)
    A = mps.stack([matrix, matrix], device)
    values, solver = A.get_values(), mps.Solver(A, "cg", precond)
    A.set_values(values * [[1], [spoilt]])
    assert solver.solve(matrix @ np.ones(36), check=False).converged.tolist() == [True, False]
    A.set_values(values)
    assert_allclose(solver.solve(matrix @ np.ones(36), refresh=False).x, 1, rtol=1e-6)


def test_chebyshev_follows_the_values_even_if_it_is_to_be_kept(device):
    A, b = mps.stack([diffusion(20)], device), np.arange(400.0)
    solver = mps.Solver(A, "cg", "chebyshev")
    iterations = solver.solve(b).iterations[0]
    A *= 2
    assert solver.solve(b, refresh=False).iterations[0] == iterations


def test_auto_soon_gives_up_iterating_and_remembers(device):
    matrix = (diffusion(60) - 0.3 * sparse.identity(3600)).tocsc()
    solver, b = mps.Solver(mps.stack([matrix], device)), np.cos(np.arange(3600.0) ** 2)
    first, second = solver.solve(b), solver.solve(b)
    assert (first.method, first.methods[0], second.method) == ("cg", "lu", "lu")
    assert first.iterations[0] < 3600
    assert_allclose([first.x[0], second.x[0]], [linalg.spsolve(matrix, b)] * 2, atol=1e-8)


def with_island(matrix):
    """Singular, though a b that sums to zero over the island has solutions."""
    return sparse.block_diag([matrix, sparse.coo_array([[1.0, -1], [-1, 1]])], "csr")


def test_auto_comes_back_to_iterating_where_lu_fails(device):
    rough = diffusion(60, np.random.default_rng(0).lognormal(0, 4, 3600))
    matrix, b = with_island(rough), np.r_[rough @ np.cos(np.arange(3600.0)) + 1, 1, -1]
    result = mps.solve(mps.stack([matrix], device), b, rtol=1e-6)
    assert result.methods[0] == "cg"
    assert np.linalg.norm(matrix @ result.x[0] - b) <= 1e-6 * np.linalg.norm(b)


def test_what_auto_has_learnt_does_not_decide_what_it_solves(device):
    plain, b = diffusion(60), np.r_[np.cos(np.arange(3600.0) ** 2), 1, -1]
    hard, easy = with_island(plain) - 0.3 * sparse.identity(3602), with_island(plain)
    A = mps.stack([hard], device)
    solver = mps.Solver(A)
    assert solver.solve(b).methods[0] == "lu"
    A.set_values(mps.stack([easy]).get_values())
    for first in "lu", "cg":
        result = solver.solve(b)
        assert (result.method, result.methods[0]) == (first, "cg")
        assert np.linalg.norm(easy @ result.x[0] - b) <= 1e-8 * np.linalg.norm(b)
