"""A call that repeats an earlier one skips its checks, and must still see every difference."""

import gc
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mpsparse as mps
from kinds import assert_like, maker, to_numpy

DENSE = np.arange(1.0, 3)[:, None, None] * [[4 + 1j, 2], [1j, 3]]  # as many members as rows
X = np.sqrt(np.arange(2.0, 18)).reshape(4, 4) * (1 + 2j)
# All of the first five have one shape.
VIEWS = [
    lambda a: a[:2, :2],
    lambda a: a[2:, 2:],
    lambda a: a[:2, :2].T,
    lambda a: a[::2, 1::2],
    lambda a: a[:2, :2].conj(),
    lambda a: a.real[:2, :2],
    lambda a: a[0, :2],
    lambda a: a[:1, :2],
    lambda a: a.reshape(2, 2, 4),
]
TURNED = {"N": DENSE, "T": DENSE.transpose(0, 2, 1), "H": DENSE.transpose(0, 2, 1).conj()}


def matrix_on(device):
    return mps.CrsMatrix(DENSE.reshape(2, 4), [0, 1, 0, 1], [0, 2, 4], device=device)


def times(dense, x):
    return dense @ x if x.ndim == 3 else (dense @ x[..., None])[..., 0]


@pytest.fixture(scope="module", params=["numpy", "torch", "cupy"])
def make(request, device):
    return np.array if request.param == "numpy" else maker(request.param, device)


@given(st.lists(st.tuples(st.sampled_from(VIEWS), st.sampled_from("NTH")), max_size=12))
def test_any_sequence_of_calls_gives_each_its_own_answer(device, make, calls):
    matrix = matrix_on(device)
    solver, kept = mps.Solver(matrix, "lu"), []
    for step, (view, trans) in enumerate(calls * 2):
        x = view(make(X + step))
        turned = matrix if trans == "N" else getattr(matrix, trans)
        kept.append((x, trans, turned @ x, solver.solve(x, trans=trans).x))
    for x, trans, product, solution in kept:
        assert_like(product, x, times(TURNED[trans], to_numpy(x)))
        assert_like(solution, x, times(np.linalg.inv(TURNED[trans]), to_numpy(x)))


def test_a_repeated_solve_follows_the_values_and_reports_failures(device, make):
    matrix, b = matrix_on(device), make(X[:2, :2])
    solver = mps.Solver(matrix, "lu")
    first = solver.solve(b)
    matrix *= np.array([2, 0])
    with pytest.raises(mps.SolveError, match="member 1: singular") as failure:
        solver.solve(b)
    np.testing.assert_allclose(to_numpy(failure.value.result.x)[0], to_numpy(first.x)[0] / 2)
    assert first.converged.all()


def test_each_out_gets_its_own_product(device, make):
    matrix, x = matrix_on(device), make(X[:2, :2])
    outs = [view(make(0 * X)) for view in VIEWS[:4] * 2]
    for out in outs:
        assert matrix.matmul(x, out=out) is out
    for out in outs:
        assert_like(out, x, times(DENSE, X[:2, :2]))


def test_an_out_that_has_become_read_only_is_refused(device):
    matrix, x, out = matrix_on(device), X[:2, :2], np.empty((2, 2), complex)
    matrix.matmul(x, out=out)
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        matrix.matmul(x, out=out)


def test_a_tensor_that_has_come_to_need_a_gradient_is_refused(device):
    matrix, x = matrix_on(device), maker("torch", device)(X[:2, :2])
    matrix @ x
    with pytest.raises(TypeError, match="DLPack"):
        matrix @ x.to_sparse()
    with pytest.raises(TypeError, match="requires a gradient"):
        matrix @ x.requires_grad_()


def test_no_array_or_matrix_is_kept_alive(device, make):
    matrix, x = matrix_on(device), make(X[:2, :2])
    gc.disable()
    try:
        references = [weakref.ref(each) for each in (matrix @ x, matrix @ x, x, matrix._crs)]
        del matrix, x
        assert [reference() for reference in references] == [None] * 4
    finally:
        gc.enable()
