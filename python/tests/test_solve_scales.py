"""Rows of very different sizes, and tolerances that rounding puts out of reach."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse import linalg

import mpsparse as mps
from mpsparse import Status
from systems import KRYLOV, diffusion, ensemble

PENALTIES = [("f8", 1e12), ("f8", 1e30), ("f8", 1e200), ("f4", 1e8), ("f4", 1e30), ("c8", 1e30)]


def penalised(side, dtype, penalty):
    """The matrix, b, and the solution with the boundary's values put in directly."""
    is_fixed = np.pad(np.zeros((side - 2,) * 2, bool), 1, constant_values=True).ravel()
    plain, x = diffusion(side), is_fixed * np.linspace(1, 2, side * side)
    matrix, b = plain + sparse.diags(penalty * is_fixed), penalty * x
    x[~is_fixed] = linalg.spsolve(plain[~is_fixed][:, ~is_fixed].tocsc(), -(plain @ x)[~is_fixed])
    return matrix.astype(dtype), b.astype(dtype), x


def assert_near(found, x, side):
    """As near as a row-scaled residual of 4 rtol implies, by the interior's least eigenvalue."""
    rtol = 1e-8 if found.dtype == np.float64 else 1e-4
    scaled_b = np.sqrt(x @ x - np.sum(x.reshape(side, side)[1:-1, 1:-1] ** 2))
    least = 2 * np.sin(np.pi / 2 / (side - 1)) ** 2
    assert np.linalg.norm(found - x) <= 4 * rtol * scaled_b / least


@pytest.mark.parametrize("schedule", ["wide", "resident"])
@pytest.mark.parametrize("method", ["auto", *KRYLOV])
@pytest.mark.parametrize("side", [24, 64])
@pytest.mark.parametrize(("dtype", "penalty"), PENALTIES)
def test_penalty_rows_do_not_hide_the_others(device, dtype, penalty, side, method, schedule):
    matrix, b, x = penalised(side, dtype, penalty)
    result = mps.solve(mps.stack([matrix], device), b, method, schedule=schedule)
    assert_near(result.x[0], x, side)


@pytest.mark.parametrize("method", ["auto", "cg"])
def test_nor_do_those_of_an_operator(device, method):
    matrix, b, x = penalised(32, "f8", 1e12)
    A = mps.stack([matrix], device)
    operator = mps.MatrixFree(lambda v, members, trans: A @ v, A.shape, approximation=A)
    assert_near(mps.solve(operator, b, method).x[0], x, 32)
    bare = mps.solve(mps.MatrixFree(operator.product, A.shape), b, method, check=False)
    assert not bare.converged[0] or np.allclose(bare.x[0], x, rtol=1e-3)


@pytest.mark.parametrize("method", ["auto", "lu", *KRYLOV])
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [("f8", {"rtol": 0, "atol": 1e-20}), ("f4", {"rtol": 1e-14})]
)
def test_a_tolerance_out_of_reach_ends_soon_and_keeps_the_iterate(device, method, dtype, tolerance):
    matrix, b = diffusion(16), np.sqrt(np.arange(256))
    A = mps.stack([matrix.astype(dtype)], device)
    result = mps.solve(A, b.astype(dtype), method, check=False, **tolerance)
    assert result.status[0] == Status.ITERATION_LIMIT
    assert result.iterations[0] < 1000
    assert_allclose(result.x[0], linalg.spsolve(matrix.tocsc(), b), 200 * np.finfo(dtype).eps)


def test_stiff_rows_beside_those_of_the_identity_are_not_singular(device):
    k = 2e13 / 7
    bar = ensemble([[[1, 0, 0], [-k, 3 * k, -2 * k], [0, 0, 1]]], device)
    result = mps.solve(bar, [1e-4, 0, 1e-3], check=False)
    assert result.status[0] in (Status.CONVERGED, Status.ITERATION_LIMIT)
    assert_allclose(result.x, [[1e-4, 7e-4, 1e-3]], rtol=1e-12)


@pytest.mark.parametrize("schedule", ["wide", "resident"])
def test_a_solution_near_overflow_is_finite(device, schedule):
    A, b = mps.stack([sparse.identity(1000, "f4")], device), np.full(1000, 1e36, "f4")
    assert_allclose(mps.solve(A, b, "cg", schedule=schedule).x[0], b, rtol=1e-6)
