"""The caller's own operator, preconditioner and progress callback."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mpsparse as mps
from ensembles import OPS, random_array
from mpsparse import Status
from systems import diffusion, ensemble


def dense_map(dense):
    def apply(x, members, trans):
        matrices = dense[members] if trans == "N" else OPS[trans][1](dense[members])
        return (matrices @ x[..., None])[..., 0]

    return apply


def dominant(members):
    return random_array(np.random.default_rng(0), (members, 8, 8), "complex128") + 6 * np.eye(8)


def slow_system(device):
    return mps.stack([diffusion(40)], device), np.arange(1600.0)


@pytest.mark.parametrize("trans", "NTH")
@pytest.mark.parametrize("view", sorted(OPS))
def test_an_exact_preconditioner_solves_any_view_in_one_step(device, view, trans):
    dense = dominant(3)
    inverse = dense_map(np.linalg.inv(OPS[view][1](dense)))
    b = random_array(np.random.default_rng(1), (3, 8), "complex128")
    solver = mps.Solver(OPS[view][0](ensemble(dense, device)), "gmres", inverse)
    result = solver.solve(b, trans=trans)
    assert_allclose(result.x, inverse(b, slice(None), trans))
    assert (result.iterations == 1).all()
    assert result.precond == "callback"


@pytest.mark.parametrize("trans", "NH")
@pytest.mark.parametrize(("members", "shape"), [(70, (70, 8)), (3, (3, 8, 2)), (1, (70, 8, 2))])
def test_a_matrix_free_operator_is_solved_in_groups(device, members, shape, trans):
    dense = dominant(members)
    operator = mps.MatrixFree(dense_map(dense), dense.shape, complex, device)
    b = random_array(np.random.default_rng(1), shape, "float64")
    x = mps.Solver(operator, workspace_bytes=1).solve(b, trans=trans).x
    shown = dense if trans == "N" else OPS[trans][1](dense)
    assert_allclose(shown @ np.atleast_3d(x), np.atleast_3d(b), atol=1e-7)


def test_an_approximation_gives_the_preconditioner_and_the_device(device):
    matrix = ensemble([np.diag([1, 2, 3])], device)
    operator = mps.MatrixFree(lambda x, *_: matrix @ x, matrix.shape, approximation=2 * matrix)
    result = mps.solve(operator, [1j, 2, 3], "cg", "jacobi")
    assert operator.device == matrix.device
    assert_allclose(result.x, [[1j, 1, 1]])
    assert result.iterations[0] == 1


def test_progress_is_reported(device):
    seen = []
    result = mps.solve(*slow_system(device), "cg", schedule="wide", progress=seen.append)
    iterations = [now.iterations for now in seen]
    assert len(seen) > 1
    assert iterations == sorted(iterations)
    assert seen[0].systems == 1
    assert not result.cancelled


@pytest.mark.parametrize("answer", [False, np.False_])
def test_progress_can_cancel(device, answer):
    with pytest.raises(mps.SolveError, match="cancelled") as caught:
        mps.solve(*slow_system(device), "cg", schedule="wide", progress=lambda now: answer)
    result = caught.value.result
    assert result.cancelled
    assert result.status[0] == Status.ITERATION_LIMIT
    assert np.isfinite(result.x).all()


@pytest.mark.parametrize("kind", [KeyError, KeyboardInterrupt])
@pytest.mark.parametrize("role", ["product", "precond", "progress"])
def test_an_exception_reaches_the_caller_and_the_solver_lives_on(device, role, kind):
    matrix, b = slow_system(device)
    errors = [kind("mine")]

    def fail_once(x, *_):
        if errors:
            raise errors.pop()
        return matrix @ x if role == "product" else x

    if role == "product":
        solver = mps.Solver(mps.MatrixFree(fail_once, matrix.shape, device=device), "cg")
    else:
        solver = mps.Solver(matrix, "cg", schedule="wide", **{role: fail_once})
    with pytest.raises(kind, match="mine"):
        solver.solve(b, check=False)
    assert solver.solve(b).converged.all()


@pytest.mark.parametrize(
    ("function", "error", "words"),
    [
        (lambda r, *_: r[0], ValueError, r"precond returned shape \(1600,\)"),
        (lambda r, *_: 1j * r, TypeError, "imaginary"),
        (lambda r, *_: None, TypeError, "result of precond"),
    ],
)
def test_a_bad_result_is_refused(device, function, error, words):
    with pytest.raises(error, match=words):
        mps.solve(*slow_system(device), precond=function)


def test_a_callback_may_use_another_solver_but_not_its_own(device):
    matrix, b = slow_system(device)
    inner = mps.Solver(matrix, rtol=1e-3)
    solver = mps.Solver(matrix, "gmres", lambda r, *_: inner.solve(r, check=False).x)
    assert solver.solve(b).iterations[0] <= 4
    inner = solver
    with pytest.raises(RuntimeError, match="own callback"):
        solver.solve(b)
