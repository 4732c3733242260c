"""Solved members are solved, failed ones disturb no other, and iterations match SciPy's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse import linalg

import mpsparse as mps
from ensembles import DTYPES, MEMBER_COUNTS, OPS, random_array, recipes
from mpsparse._options import METHODS
from systems import KRYLOV, assert_contracts, ensemble, random_diffusions

KINDS = ("easy", "hard", "indefinite", "singular", "zero diagonal", "nan", "infinite b", "zero b")
seeds = st.integers(0, 2**16)


def member_of(kind, rng, n, dtype):
    """A Hermitian matrix and a right-hand side."""
    basis = np.linalg.qr(random_array(rng, (n, n), np.promote_types(dtype, "float64")))[0]
    spectrum = rng.uniform(1, 2, n)
    if kind == "hard":
        spectrum = np.logspace(0, rng.uniform(-16, -3), n)
    elif kind == "indefinite":
        spectrum[::2] *= -1
    matrix = (basis * spectrum) @ basis.conj().T
    matrix = (matrix + matrix.conj().T) / 2
    b = random_array(rng, n, dtype)
    if kind == "singular":
        matrix[-1] = matrix[:, -1] = 0
        b[-1] = 1
    elif kind == "zero diagonal":
        matrix[0, 0] = 0
    elif kind == "nan":
        matrix[-1, -1] = np.nan
    elif kind == "infinite b":
        b[0] = np.inf
    elif kind == "zero b":
        b[:] = 0
    return matrix.astype(dtype), b


@given(
    seed=seeds,
    dtype=st.sampled_from(DTYPES),
    n=st.sampled_from((9, 2, 24, 1)),
    members=st.sampled_from(MEMBER_COUNTS[:-1]),
    method=st.sampled_from(sorted(METHODS)),
    precond=st.sampled_from(("auto", "none", "jacobi", "block_jacobi", "chebyshev")),
    schedule=st.sampled_from(("auto", "wide")),
)
def test_a_mixed_ensemble_keeps_the_contracts(
    device, seed, dtype, n, members, method, precond, schedule
):
    rng = np.random.default_rng(seed)
    kinds = rng.choice(KINDS, members)
    dense, b = map(np.array, zip(*(member_of(kind, rng, n, dtype) for kind in kinds), strict=True))
    options = {"precond": precond, "schedule": schedule} if method in KRYLOV else {}
    result = mps.solve(ensemble(dense, device), b, method, check=False, **options)

    assert_contracts(dense, b, result, 1e-4 if dtype in ("float32", "complex64") else 1e-8)
    assert result.converged[np.isin(kinds, ("easy", "zero b"))].all()
    assert not result.converged[np.isin(kinds, ("singular", "nan", "infinite b"))].any()
    if method == "auto":
        assert result.converged[kinds == "indefinite"].all()


@given(
    recipe=recipes(forms=("general", "symmetric", "hermitian"), square=True),
    view=st.sampled_from(sorted(OPS)),
    trans=st.sampled_from("NTH"),
    method=st.sampled_from(("auto", "bicgstab", "gmres")),
)
def test_every_form_and_view_is_solved(device, recipe, view, trans, method):
    matrix, _ = recipe.build(device)
    if recipe.rows:
        shift = mps.stack([20 * sparse.identity(recipe.rows, recipe.dtype)], device)
        matrix = (matrix + shift).convert(recipe.form, storage=matrix.storage)
    shown = OPS[view][0](matrix)
    dense = OPS[view][1](np.array([member.toarray() for member in matrix]))
    dense = dense if trans == "N" else OPS[trans][1](dense)
    b = random_array(np.random.default_rng(recipe.seed), dense.shape[:2], recipe.dtype)
    result = mps.Solver(shown, method, rtol=1e-5).solve(b, trans=trans)
    assert_contracts(dense, b, result, 1e-5)


def scipy_iterations(method, matrix, b, jacobi):
    """SciPy's GMRES preconditions on the left, so it is given A M^-1."""
    steps = []
    inverse = sparse.diags(1 / matrix.diagonal() if jacobi else np.ones(len(b)))
    if method == "gmres":
        options = {"restart": 30, "callback_type": "pr_norm"}
        matrix = matrix @ inverse
    else:
        options = {"M": inverse}
    solver = getattr(linalg, method)
    _, failure = solver(matrix, b, rtol=1e-8, callback=steps.append, **options)
    assert not failure
    return len(steps)


@pytest.mark.parametrize("schedule", ["auto", "wide"])
@pytest.mark.parametrize("precond", ["none", "jacobi"])
@pytest.mark.parametrize("method", KRYLOV)
@settings(max_examples=3)
@given(seed=seeds)
def test_iteration_counts_are_close_to_scipys(device, method, precond, schedule, seed):
    rng = np.random.default_rng(seed)
    shifts = (0, 0.01, 0.1, 1, 10)
    members = [
        member + shift * sparse.identity(144)
        for member, shift in zip(random_diffusions(rng, 12, len(shifts)), shifts, strict=True)
    ]
    b = rng.standard_normal((len(members), 144))
    result = mps.solve(mps.stack(members, device), b, method, precond, schedule=schedule)
    expected = [
        scipy_iterations(method, member, rhs, precond == "jacobi")
        for member, rhs in zip(members, b, strict=True)
    ]
    # Rounding errors steer BiCGSTAB more than the methods that minimise a norm.
    slack = 0.2 if method == "bicgstab" else 0.03
    np.testing.assert_allclose(result.iterations, expected, rtol=slack, atol=1)
