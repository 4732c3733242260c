"""Gradients through products and solves, against finite differences and torch's dense algebra."""

import numpy as np
import pytest

import mpsparse as mps
from ensembles import random_array
from kinds import maker

torch = pytest.importorskip("torch")
from mpsparse.torch import matmul, solve  # noqa: E402

ROWS, COLUMNS = [2, 0, 1, 1, 0, 2, 1], [2, 0, 1, 0, 0, 1, 0]  # a jumbled triangle, with repeats
DIAGONAL = np.equal(ROWS, COLUMNS)
VIEWS = {"A": lambda A: A, "T": lambda A: A.T, "H": lambda A: A.H, "conj": lambda A: A.conj()}
OPERATIONS = {
    "matmul": matmul,
    "solve": lambda A, b, **given: solve(A, b, rtol=1e-13, **given),
}


@pytest.fixture
def draw(device):
    make, rng = maker("torch", device), np.random.default_rng(0)
    return lambda shape, dtype, shift=0: make(
        random_array(rng, shape, dtype) + shift
    ).requires_grad_()


def triangle(device, dtype, members=2, **form):
    zeros = np.zeros((members, len(ROWS)), dtype)
    return mps.CrsMatrix.from_triplets(zeros, ROWS, COLUMNS, (3, 3), device, **form)


def check(function, *inputs):
    # torch's own scatter, in the second derivative, adds atomically on a GPU.
    assert torch.autograd.gradcheck(function, inputs, nondet_tol=1e-12)
    assert torch.autograd.gradgradcheck(function, inputs, fast_mode=True, nondet_tol=1e-12)


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("form", ["general", "symmetric", "hermitian", "affine"])
def test_gradients_match_finite_differences(device, draw, operation, dtype, view, form):
    if form == "affine":
        terms = [9 * np.eye(3), random_array(np.random.default_rng(1), (3, 3), dtype)]
        matrix, name = mps.affine(terms, np.ones((2, 2), dtype), device), "coefficients"
        parameters = draw((2, 2), dtype, [4, 0])
    else:
        matrix = triangle(device, dtype, **({} if form == "general" else {form: True}))
        name, parameters = "values", draw((2, 7), dtype, 9 * DIAGONAL)

    def function(parameters, x):
        if form == "hermitian":
            parameters = parameters + torch.tensor(DIAGONAL).to(device) * parameters.conj()
        return OPERATIONS[operation](VIEWS[view](matrix), x, **{name: parameters})

    check(function, parameters, draw((2, 3), dtype))


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize(
    ("members", "values_shape", "dtype", "x_shape", "x_dtype"),
    [
        (2, (7,), "float64", (3,), "complex128"),
        (1, (1, 7), "complex128", (2, 3), "float64"),
        (2, (2, 7), "float64", (1, 3, 2), "float64"),
    ],
)
def test_broadcasts_and_promotions(
    device, draw, operation, members, values_shape, dtype, x_shape, x_dtype
):
    matrix = triangle(device, dtype, members)
    values, x = draw(values_shape, dtype, 9 * DIAGONAL), draw(x_shape, x_dtype)
    check(lambda values, x: OPERATIONS[operation](matrix, x, values=values), values, x)


def test_one_solver_serves_several_values_before_the_backward_pass(device, draw):
    matrix = mps.stack([np.ones((3, 3))] * 2, device)
    solver, b = mps.Solver(matrix, rtol=1e-13), draw((2, 3), "float64")
    first, second = (draw((2, 3, 3), "float64", 9 * np.eye(3)) for _ in range(2))
    ours = solve(solver, solve(solver, b, values=first.flatten(1)), values=second.flatten(1))
    dense = torch.linalg.solve(second, torch.linalg.solve(first, b))
    gradients = (torch.autograd.grad(x.square().sum(), (first, second, b)) for x in (ours, dense))
    torch.testing.assert_close(*gradients, rtol=1e-9, atol=1e-14)
    torch.testing.assert_close(matrix.get_values(like=b.detach()), second.flatten(1))


def test_a_matrix_changed_behind_the_graph_is_an_error(device, draw):
    matrix = mps.stack([np.eye(3)], device)
    y = matmul(matrix, draw((3,), "float64"))
    matrix *= 2
    with pytest.raises(RuntimeError, match="changed since the forward pass"):
        y.sum().backward()


def test_wrong_arguments(device, draw):
    matrix, x = triangle(device, "float64"), draw((3,), "float64")
    with pytest.raises(TypeError, match=r"x must be a torch\.Tensor"):
        matmul(matrix, np.ones(3))
    with pytest.raises(ValueError, match="only an affine"):
        matmul(matrix, x, coefficients=x)
    with pytest.raises(TypeError, match="when the Solver is made"):
        solve(mps.Solver(matrix), x, rtol=1e-3)
    with pytest.raises(mps.SolveError):
        solve(matrix, x)
