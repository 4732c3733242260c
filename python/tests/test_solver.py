"""The solver's interface: shapes, types, options, changing values, and errors."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

import mpsparse as mps
from ensembles import DTYPES, LAYOUTS, ladder, layouts, random_array
from mpsparse import Status
from systems import diffusion, ensemble, random_diffusions


@given(
    types=st.tuples(st.sampled_from(DTYPES), st.sampled_from((*DTYPES, "int32"))),
    counts=st.sampled_from(((5, 5, 5), (5, 1, 1), (1, 5, 1), (1, 1, 5), (1, 1, 1), (5, 1, 5))),
    columns=st.sampled_from(((), (1,), (3,), (0,))),
    has_guess=st.booleans(),
    layout=layouts,
)
def test_operands_broadcast_and_promote(device, types, counts, columns, has_guess, layout):
    rng = np.random.default_rng(0)
    dense = random_array(rng, (counts[0], 6, 6), types[0]) + 8 * np.eye(6, dtype=types[0])
    b = (9 * random_array(rng, (counts[1], 6, *columns), "float32")).astype(types[1])
    x0 = random_array(rng, (counts[2], 6, *columns), "float32") if has_guess else None
    result = mps.solve(ensemble(dense, device), LAYOUTS[layout](b), rtol=1e-5, x0=x0)

    members = max(counts[: 2 + has_guess])
    assert result.x.dtype == np.promote_types(types[0], "float64" if "int" in types[1] else b.dtype)
    assert result.x.shape == (members, 6, *columns)
    assert result.x.flags.f_contiguous
    for field in ("converged", "status", "iterations", "residual", "methods"):
        assert getattr(result, field).shape == (members, *columns)
    expected = np.linalg.solve(dense, b if columns else b[..., None])
    assert_allclose(
        *np.broadcast_arrays(result.x, expected if columns else expected[..., 0]), atol=1e-4
    )


def test_a_report_has_its_members_first_and_outlasts_the_next_solve(device):
    solver = mps.Solver(ladder(device))
    b = np.ones((3, 2, 2))
    b[2, 0, 1] = np.nan
    with pytest.raises(mps.SolveError, match=r"1 of 6 .* member 2, column 1: not finite") as caught:
        solver.solve(b)
    solver.solve(np.ones((3, 2, 2)))
    result = pickle.loads(pickle.dumps(caught.value)).result
    assert np.argwhere(result.status).tolist() == [[2, 1]]
    assert "5 converged, 1 not finite" in repr(result)


def test_an_affine_matrix_is_solved_for_new_coefficients(device):
    stiffness, b = diffusion(5), np.ones(25)
    matrix = mps.affine([stiffness, sparse.identity(25)], [[1, 0], [1, 1]], device)
    solver = mps.Solver(matrix)
    for shifts in ([0, 1], [5, 9]):
        matrix.set_coefficients(np.column_stack([[1, 1], shifts]))
        assert_allclose(matrix @ solver.solve(b).x, 1, rtol=1e-6)


@pytest.mark.parametrize("refresh", [True, False])
@pytest.mark.parametrize("b", [[3, 3], [3j, 3j]], ids=["own type", "wider"])
def test_a_solver_follows_the_values(device, refresh, b):
    matrix = ladder(device)
    solver = mps.Solver(matrix)
    before = solver.solve(b).x
    matrix *= 2
    del matrix
    gc.collect()
    assert_allclose(solver.solve(b, refresh=refresh).x, before / 2, rtol=1e-7)


def test_without_a_refresh_the_old_preconditioner_stays(device):
    matrix = ensemble([np.diag([1, 2, 3])], device)
    solver = mps.Solver(matrix, "cg", "jacobi")
    solver.solve([1, 1, 1])
    matrix.set_diagonal([3, 4, 3])
    assert solver.solve([1, 1, 1], refresh=False).iterations[0] == 3
    assert solver.solve([1, 1, 1]).iterations[0] == 1


@pytest.mark.parametrize("x0", [None, [7, 8]])
def test_inactive_members_keep_their_guess_and_are_no_failure(device, x0):
    b = [[3, 3], [np.nan, 0], [9, 9]]
    result = mps.Solver(ladder(device)).solve(b, x0, active=[True, False, True])
    assert_allclose(result.x, [[1, 1], x0 or [0, 0], [1, 1]], rtol=1e-7)
    assert result.status.tolist() == [Status.CONVERGED, Status.SKIPPED, Status.CONVERGED]


def test_tolerances_the_guess_and_the_limit_set_the_work(device):
    matrix, b = mps.stack([diffusion(16)], device), np.arange(256.0)
    full = mps.solve(matrix, b, "cg")
    assert mps.solve(matrix, b, "cg", x0=full.x).iterations[0] == 0
    for loose in ({"rtol": 1e-3}, {"atol": 1e-3 * np.linalg.norm(b)}):
        assert 1e-5 < mps.solve(matrix, b, "cg", **loose).residual[0] <= 1e-3
    assert mps.solve(matrix, b, "cg", atol=1e-300).iterations == full.iterations
    cut = mps.solve(matrix, b, "cg", maxiter=20, check=False)
    assert (cut.status[0], cut.iterations[0]) == (Status.ITERATION_LIMIT, 20)
    assert_allclose(np.linalg.norm(b - matrix @ cut.x) / np.linalg.norm(b), cut.residual[0])


@pytest.mark.parametrize(
    ("method", "precond", "option", "weak", "strong"),
    [
        ("gmres", "jacobi", "restart", 5, 100),
        ("cg", "block_jacobi", "block_size", 1, 16),
        ("cg", "chebyshev", "degree", 2, 8),
    ],
)
def test_tuning_options_reach_the_method(device, method, precond, option, weak, strong):
    matrix, b = mps.stack([diffusion(16)], device), np.arange(256.0)
    slow, fast = (mps.solve(matrix, b, method, precond, **{option: k}) for k in (weak, strong))
    assert fast.iterations[0] < slow.iterations[0]
    assert (fast.method, fast.precond) == (method, precond)


@pytest.mark.parametrize("schedule", ["wide", "resident"])
def test_the_schedule_is_the_one_asked_for(device, schedule):
    assert mps.solve(ladder(device), [3, 3], "bicgstab", schedule=schedule).schedule == schedule


def test_auto_says_what_it_used(device):
    members = [[[2, 1], [1, 2]], [[0, 1], [-1, 0]]]
    result = mps.solve(ensemble(members, device), [1, 0])
    assert "auto" not in (result.method, result.precond, result.schedule, *result.methods)
    assert result.methods[0] == result.method
    assert result.retried >= (result.methods != result.method).sum()


def test_a_repeated_solve_allocates_nothing(device):
    matrix = mps.stack(random_diffusions(np.random.default_rng(0), 8, 5), device)
    solver, usage = mps.Solver(matrix), matrix._crs.context.memory_usage
    solver.solve(np.ones(64))
    before = usage().allocations
    solver.solve(np.arange(64))
    assert usage().allocations == before


def test_threads_share_a_solver(device):
    solver = mps.Solver(ladder(device, 1))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda k: solver.solve([3 * k, 3 * k]).x[0], range(40)))
    assert_allclose(results, np.outer(range(40), [1, 1]), rtol=1e-7)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"method": "qr"}, ValueError, "method is 'qr'; expected one of 'auto', 'cg'"),
        ({"precond": "callback"}, ValueError, "precond is 'callback'"),
        ({"precond": 3}, TypeError, "precond must be"),
        ({"schedule": "fast"}, ValueError, "schedule is 'fast'"),
        ({"rtol": -1}, ValueError, "rtol"),
        ({"atol": np.nan}, ValueError, "atol"),
        ({"rtol": 0}, ValueError, "both 0"),
        ({"rtol": "1e-3"}, TypeError, "rtol must be"),
        ({"maxiter": 0}, ValueError, "maxiter is 0"),
        ({"restart": 2**32 + 5}, ValueError, "restart is"),
        ({"restart": 0}, ValueError, "restart is 0; expected at least 1"),
        ({"block_size": 33}, ValueError, "block_size is 33; the limit is 32"),
        ({"degree": -1}, ValueError, "degree is -1; expected at least 1"),
        ({"maxiter": 1e3}, TypeError, "maxiter must be an integer, not float"),
        ({"factor_bytes": 1e9}, TypeError, "factor_bytes must be an integer"),
        ({"amg": mps.AmgOptions(sweeps=2.0)}, TypeError, "sweeps must be an integer"),
        ({"precond": aslinearoperator(np.eye(2))}, TypeError, r"precond is a \w+Operator.*members"),
        ({"precond": lambda r: r}, TypeError, r"takes \(r\); expected .* \(x, members, trans\)"),
        ({"progress": lambda: None}, TypeError, r"progress is a function that takes \(\)"),
        ({"progress": "yes"}, TypeError, "progress must be"),
        ({"tol": 1e-3}, TypeError, "'tol' is not an option"),
    ],
)
def test_bad_options_are_refused(device, options, error, words):
    with pytest.raises(error, match=words):
        mps.Solver(ladder(device), **options)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"b": [1, 2, 3]}, ValueError, "b has shape"),
        ({"b": np.ones((2, 2))}, ValueError, "b has 2 members"),
        ({"x0": np.ones((3, 2, 1))}, ValueError, "x0 has shape"),
        ({"trans": "C"}, ValueError, "trans is 'C'"),
        ({"active": [0, 1, 2]}, TypeError, "booleans"),
        ({"active": [True]}, ValueError, "3 members"),
        ({"active": slice(2)}, TypeError, "active is a slice; expected a mask"),
        ({"rows": slice(0, 3)}, TypeError, "rows is a slice; expected a list of integers or a"),
        ({"b": sparse.csr_array([[1, 1]])}, TypeError, "b is a csr_array; expected .* dense array"),
        ({"x0": [[1, 1], [1]]}, ValueError, "x0 is not a rectangular array"),
    ],
)
def test_bad_operands_are_refused(device, arguments, error, words):
    with pytest.raises(error, match=words):
        mps.Solver(ladder(device)).solve(**{"b": [1, 1], **arguments})


def test_the_limits_that_errors_name_are_accepted(device):
    result = mps.solve(ladder(device, 1), [3, 3], restart=4096, block_size=32, degree=1024)
    assert_allclose(result.x, 1, rtol=1e-7)


def test_only_a_square_ensemble_has_a_solver(device):
    with pytest.raises(ValueError, match="1 x 2"):
        mps.Solver(mps.stack([np.ones((1, 2))], device))
    with pytest.raises(TypeError, match=r"mps\.stack"):
        mps.solve(diffusion(2), np.ones(4))
