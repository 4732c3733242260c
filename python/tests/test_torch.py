"""Gradients through products and solves, against finite differences and torch's dense algebra."""

import numpy as np
import pytest

import mpsparse as mps
from ensembles import random_array
from kinds import maker
from systems import diffusion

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


def gradients(loss, *inputs):
    return torch.autograd.grad(loss, inputs, create_graph=True)


def version(matrix):
    """Solvers factor again exactly when it moves."""
    return matrix._crs.info().version


@pytest.mark.parametrize("method", ["cg", "lu"])
@pytest.mark.parametrize(
    ("dtype", "tolerances", "error"),
    [
        ("float64", {"atol": 1e-6}, 1e-6),
        ("float64", {"atol": 1e-3, "rtol": 1e-13}, 1e-11),
        ("complex128", {"atol": 1e-6, "rtol": 0}, 1e-6),
        ("float32", {"atol": 1e-2, "rtol": 1e-30}, 1e-3),
        ("complex64", {"atol": 1e-50}, 1e-3),
    ],
)
def test_atol_does_not_blunt_gradients_of_any_size(device, draw, method, dtype, tolerances, error):
    dense = diffusion(8).toarray().astype(dtype)
    solver = mps.Solver(mps.stack([dense] * 2, device), method, **tolerances)
    b = draw((2, 64, 2), dtype)
    sizes = b.new_tensor([[[1e-30, 1e-8]], [[1e25, 0]]])
    weights, probe = draw(b.shape, dtype), draw(b.shape, dtype)
    g = weights * sizes
    (first,) = torch.autograd.grad(solve(solver, b), b, g, create_graph=True)
    (second,) = torch.autograd.grad(first, g, probe * sizes)
    for ours, rhs in (first, weights), (second, probe):
        exact = torch.linalg.solve(b.new_tensor(dense), rhs)
        assert ((ours - exact * sizes).abs() <= error * exact.abs().max() * sizes.abs()).all()


@pytest.mark.parametrize("name", ["values", "coefficients"])
def test_time_steps_on_the_same_parameters_write_them_once(device, draw, name):
    units = np.eye(9).reshape(9, 3, 3)
    full = mps.stack([np.ones((3, 3))], device)
    matrix = full if name == "values" else mps.affine(units, np.ones(9), device)
    solver, before = mps.Solver(matrix, "lu"), version(matrix)
    dense, b = draw((3, 3), "float64", 3 * np.eye(3)), draw((3,), "float64")
    ours = exact = b
    for _ in range(3):
        given = {name: dense.flatten()}
        ours = matmul(matrix.T, solve(solver, ours, **given), **given)
        exact = dense.T @ torch.linalg.solve(dense, exact)
    torch.testing.assert_close(*(gradients(x.square().sum(), dense, b) for x in (ours, exact)))
    assert version(matrix) == before + 1


def test_changes_that_torch_does_not_see_reach_the_matrix(device):
    make, matrix = maker("torch", device), mps.stack([[[1.0]]] * 2, device)
    solver = mps.Solver(matrix, "lu")
    values, b = make([2.0]).requires_grad_(), make([1.0]).requires_grad_()
    results = [solve(solver, b, values=values)]
    values.data *= 2
    results.append(solve(solver, b, values=values))
    matrix[1:] *= 5
    results.append(solve(solver, b, values=values))
    for x, a in zip(results, (2, 4, 4), strict=True):
        assert x.tolist() == [[1 / a]] * 2
        assert [each.item() for each in gradients(x.sum(), b, values)] == [2 / a, -2 / a**2]
    with pytest.raises(ValueError, match="only an affine"):
        solve(solver, b, coefficients=values)


@pytest.mark.parametrize("part", [lambda A: A, lambda A: A[1:]], ids=["whole", "range"])
def test_values_that_a_backward_pass_put_back_are_no_change(device, part):
    make, matrix = maker("torch", device), mps.stack([[[4.0]]] * 2, device)
    solver, b = mps.Solver(part(matrix)), make([1.0]).requires_grad_()
    first = solve(solver, b, values=make([2.0]))
    solve(solver, b, values=make([4.0]))
    y = matmul(matrix, b)
    assert gradients(first.mean(), b)[0].item() == 0.5
    assert gradients(y.mean(), b)[0].item() == 4
    before = version(matrix)
    assert solve(solver, b, values=make([4.0])).mean().item() == 0.25
    assert version(matrix) == before
    matrix *= 2
    assert gradients(first.mean(), b)[0].item() == 0.5
    with pytest.raises(RuntimeError, match="changed since the forward pass"):
        y.sum().backward()


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("form", ["symmetric", "hermitian"])
def test_both_triangles_get_a_symmetric_gradient(device, draw, operation, dtype, form):
    def mirrored(a):
        return a.mH if form == "hermitian" else a.mT

    matrix = mps.stack([np.ones((3, 3), dtype)] * 2, device, **{form: True})
    half, x = draw((3, 3), dtype, 4 * np.eye(3)), draw((2, 3, 2), dtype)
    dense = half + mirrored(half)
    ours = OPERATIONS[operation](matrix, x, values=dense.flatten())
    exact = dense @ x if operation == "matmul" else torch.linalg.inv(dense) @ x
    ours, free = (gradients(y.abs().sum(), dense)[0] for y in (ours, exact))
    torch.testing.assert_close(ours, (free + mirrored(free)) / 2, rtol=1e-9, atol=1e-12)
    assert torch.equal(ours, mirrored(ours))
    check(lambda a: OPERATIONS[operation](matrix, x, values=(a + mirrored(a)).flatten()), half)


def test_a_step_keeps_repeated_and_unmirrored_entries_symmetric(device):
    """The loss is 6 a_01 + 6 a_02, where a_01 = v_0 + v_1 = v_2 and a_02 = v_3 = 0."""
    make, places = maker("torch", device), ([0, 0, 1, 0], [1, 1, 0, 2])
    values = make([1.0, 2, 3, 0]).requires_grad_()
    matrix = mps.CrsMatrix.from_triplets(values.detach(), *places, (3, 3), symmetric=True)
    matmul(matrix, make([0.0, 6, 6]), values=values)[0, 0].backward()
    torch.testing.assert_close(values.grad, make([2.0, 2, 4, 0]))
    matrix.set_values(values.detach() - values.grad)
    np.testing.assert_allclose(matrix[0].toarray(), [[0, -1, 0], [-1, 0, 0], [0, 0, 0]])


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_function_transforms_and_forward_mode_are_refused(device, draw):
    matrix, x = mps.stack([np.eye(3)], device), draw((3,), "float64").detach()
    for function in lambda x: matmul(matrix, x), lambda v: solve(matrix, x, values=v):
        with pytest.raises((RuntimeError, TypeError)):
            torch.func.jacrev(function)(x)
        with torch.autograd.forward_ad.dual_level(), pytest.raises(RuntimeError, match="jvp"):
            function(torch.autograd.forward_ad.make_dual(x, x))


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
