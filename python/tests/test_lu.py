"""LU and ILU(0): pivots, chosen rows and determinants, against NumPy's dense routines."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import mpsparse as mps
from ensembles import OPS, random_array
from mpsparse import Pivots, Status
from systems import diffusion, ensemble

TYPES = ["float64", "float32", "complex128", "complex64"]


def shuffled(rng, members, rows, dtype, styles):
    """Members that are dominant once their rows are rolled by their style, and else nearly zero."""
    dense = random_array(rng, (members, rows, rows), dtype) * (rng.random((rows, rows)) < 0.3)
    dense *= rng.choice([0, 1e-20, 1e-6, 1], (members, 1, 1)).astype(dtype)
    for member, style in zip(dense, rng.integers(0, styles, members), strict=True):
        member += np.roll(3 * rows * np.eye(rows, dtype=dtype), style, axis=0)
    return dense


@settings(max_examples=40)
@given(
    seed=st.integers(0, 2**32),
    members=st.integers(1, 60),
    rows=st.integers(1, 20),
    dtype=st.sampled_from(TYPES),
    view=st.sampled_from(sorted(OPS)),
)
def test_members_with_different_pivots_match_numpy(device, seed, members, rows, dtype, view):
    rng = np.random.default_rng(seed)
    dense = shuffled(rng, members, rows, dtype, styles=3)
    b = random_array(rng, (members, rows, 2), dtype)
    solver = mps.Solver(OPS[view][0](ensemble(dense, device)), "lu")
    dense = OPS[view][1](dense)
    tolerance = 200 * np.finfo(dtype).eps
    assert_allclose(solver.solve(b).x, np.linalg.solve(dense, b), atol=tolerance / rows, rtol=0)
    sign, log = solver.slogdet()
    expected = np.linalg.slogdet(dense.astype(np.complex128))
    assert sign.dtype == dtype
    assert_allclose(sign, expected[0], atol=tolerance)
    assert_allclose(log, expected[1], atol=tolerance * rows)


def test_the_result_says_who_was_pivoted_again_and_who_is_singular(device):
    plain, crossed, singular = [[4, 1], [1, 4]], [[1e-18, 1], [1, 1e-18]], [[1, 2], [2, 4]]
    A = ensemble(np.array([plain] * 3 + [crossed] * 20 + [singular]), device)
    result = mps.solve(A, [2, 3], "lu", check=False)
    assert_array_equal(result.pivots, [Pivots.SHARED] * 3 + [Pivots.GROUP] * 20 + [Pivots.OWN])
    assert_array_equal(result.status, [Status.CONVERGED] * 23 + [Status.SINGULAR])
    assert_allclose(result.x[3:23], [[3, 2]] * 20)
    sign, log = mps.Solver(A, "lu").slogdet()
    assert (sign[-1], log[-1]) == (0, -np.inf)


@pytest.mark.parametrize("method", ["lu", "gmres", "auto"])
@pytest.mark.parametrize("rows", [[5, -1, 5], [], np.arange(30) % 7 == 0])
def test_a_sweep_returns_only_the_chosen_rows(device, method, rows):
    stiffness = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(30, 30))
    shifts = np.linspace(0.1, 3, 100) + 0.1j
    A = mps.affine([stiffness, sparse.eye_array(30)], np.c_[np.ones(100), -shifts], device=device)
    b, active = np.arange(30.0), np.arange(100) != 40
    solver = mps.Solver(A, method, rtol=1e-12, workspace_bytes=50_000)
    result = solver.solve(b, rows=rows, active=active)
    expected = np.array([np.linalg.solve(stiffness - s * np.eye(30), b) for s in shifts])
    assert_allclose(result.x, (expected * active[:, None])[:, rows], rtol=1e-8)
    assert_array_equal(result.converged, active)


def test_one_matrix_solves_many_right_hand_sides(device):
    rng = np.random.default_rng(0)
    dense, b = shuffled(rng, 1, 25, "float64", 3), rng.random((70, 25, 3))
    active = np.arange(70) % 9 > 0
    result = mps.Solver(ensemble(dense, device), "lu").solve(b, active=active)
    assert_allclose(result.x, np.linalg.solve(dense, b) * active[:, None, None], atol=1e-15)


def test_ilu0_takes_fewer_steps_than_jacobi(device):
    A, b = mps.stack([diffusion(20)] * 3, device), np.arange(400.0)
    steps = {name: mps.solve(A, b, "cg", name).iterations.max() for name in ("jacobi", "ilu0")}
    assert steps["ilu0"] < 0.6 * steps["jacobi"]


def test_auto_takes_lu_for_a_thin_pattern_and_as_the_last_resort(device):
    chain = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(500, 500))
    assert mps.solve(mps.stack([chain], device), np.ones(500)).method == "lu"
    A = mps.stack([sparse.eye_array(500), chain], device)
    result = mps.solve(A, np.ones(500), precond="jacobi", maxiter=5)
    assert list(result.methods) == ["cg", "lu"]


def test_misuse_is_named(device):
    A, b = mps.stack([diffusion(20)], device), np.ones(400)
    with pytest.raises(MemoryError, match=r"need at least \d+ bytes.*try a Krylov method"):
        mps.solve(A, b, "lu", factor_bytes=1000)
    with pytest.raises(ValueError, match="takes no preconditioner"):
        mps.solve(A, b, "lu", "ilu0")
    with pytest.raises(ValueError, match='need the method "lu"'):
        mps.Solver(A, "cg").slogdet()
    with pytest.raises(ValueError, match="x0 cannot be given with rows"):
        mps.solve(A, b, x0=b, rows=[0])
    with pytest.raises(IndexError, match="400"):
        mps.solve(A, b, rows=[400])
