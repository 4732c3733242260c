"""Other libraries' arrays in and out, on their own device and stream, and `out=`."""

import ctypes
import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mpsparse as mps
from ensembles import ladder
from kinds import assert_like, maker, to_numpy
from mpsparse import _dlpack

DENSE = np.arange(1.0, 4)[:, None, None] * [[1, 2], [0, 3]]  # the members of `ladder`
VALUES = DENSE[:, [0, 0, 1], [0, 1, 1]]
X = np.arange(1.0, 7).reshape(3, 2)
Y = np.einsum("sij,sj->si", DENSE, X)


@pytest.fixture(params=["torch", "cupy", "jax"])
def make(request, device):
    return maker(request.param, device)


@pytest.fixture(params=["numpy", "torch", "cupy"])
def make_mutable(request, device):
    return np.array if request.param == "numpy" else maker(request.param, device)


@pytest.mark.parametrize("dtype", ["f8", "f4", "c16", "c8", "f2", "i4", "?"])
@pytest.mark.parametrize("shape", [(2,), (1, 2), (3, 2), (3, 2, 4), (3, 2, 0)])
def test_a_product_comes_back_as_the_same_kind(device, make, dtype, shape):
    x = np.arange(np.prod(shape)).reshape(shape).astype(dtype)
    x = x * 1j if x.dtype.kind == "c" else x
    expected = DENSE @ x if x.ndim == 3 else (DENSE @ x[..., None])[..., 0]
    assert_like(ladder(device) @ make(x), make(x), expected)


def test_strided_and_conjugated_operands(device, make):
    wide = make(np.arange(48.0).reshape(6, 8) * (1 + 2j))
    for x in wide[1::2, 3:7:2], wide.T[2:5, 1:3], wide[:3, :2].conj(), wide.conj().imag[:3, :2]:
        assert_like(ladder(device) @ x, x, np.einsum("sij,sj->si", DENSE, to_numpy(x)))


def test_a_reversed_cupy_operand(device):
    x = maker("cupy", device)(X[::-1, ::-1].copy())[::-1, ::-1]
    assert_like(ladder(device) @ x, x, Y)


def test_the_device_follows_the_values(device, make):
    values, pattern = make(VALUES), (make([0, 1, 1]), make([0, 2, 3]))
    matrix = mps.CrsMatrix(values, *pattern)
    assert matrix.device.startswith(device)
    assert_like(matrix.get_values(like=values), values, VALUES)
    assert_like(matrix.diagonal(like=values), values, VALUES[:, [0, 2]])
    assert_array_equal(mps.CrsMatrix(values, *pattern, device="cpu") @ X, Y)
    swept = mps.affine([DENSE[0]], make([[1.0], [2], [3]]))
    assert swept.device == matrix.device
    swept.set_coefficients(make([[2.0], [4], [6]]))
    assert_array_equal(swept @ X, 2 * Y)


def test_every_change_takes_the_arrays(device, make):
    matrix = ladder(device)
    matrix.set_values(make([1, 2, 3]))
    matrix *= make([1.0, 2, 3])
    assert_array_equal(matrix[make([True, False, True])].get_values(), VALUES[::2])
    matrix.add_diagonal(make([[1.0], [1], [1]]))
    matrix.scale(left=make([2.0, 1]))
    mps.AssemblyPlan(matrix, [0], [1]).assemble(make(np.ones((3, 1))), add=True)
    assert_array_equal(matrix.get_values(), (VALUES + np.array([1, 0, 1])) * [2, 2, 1] + [0, 1, 0])
    rhs = make(X)
    assert_like(matrix.apply_dirichlet(make([1]), make([7.0]), rhs), rhs, X * [1, 0] + [0, 7])


def test_a_solve_comes_back_as_the_same_kind(device, make):
    matrix, b = mps.CrsMatrix(make(VALUES * 1j), [0, 1, 1], [0, 2, 3]), make(Y * (1 + 1j))
    assert_like(mps.solve(matrix, b).x, b, X * (1 - 1j))
    assert_like(mps.solve(matrix.conj(), b, x0=make(X[0])).x, b, X * (1j - 1))
    some = mps.Solver(matrix).solve(b, active=make([True, False, True]))
    assert_like(some.x, b, X * (1 - 1j) * [[1], [0], [1]])


def test_a_result_outlives_everything_else(device, make):
    results = [ladder(device) @ make(k * X) for k in range(4)]
    gc.collect()
    mps.free_workspace()
    for k, y in enumerate(results):
        assert_array_equal(to_numpy(y), k * Y)


def test_wrong_operands_say_what_was_expected(device, make):
    with pytest.raises(ValueError, match=r"shape \(3, 3\); expected \(2,\)"):
        ladder(device) @ make(np.ones((3, 3)))
    with pytest.raises(TypeError, match="imaginary"):
        ladder(device).set_values(make(1j * VALUES))
    if device == "cuda":
        with pytest.raises(ValueError, match="x is on cuda:0, but the matrix is on cpu"):
            ladder("cpu") @ make(X)


def test_out_is_written_in_place(device, make_mutable):
    room = make_mutable(np.zeros((3, 4)))
    out = room[:, ::2]
    assert ladder(device).matmul(make_mutable(X), out=out) is out
    assert_array_equal(to_numpy(room)[:, ::2], Y)
    assert not to_numpy(room)[:, 1::2].any()
    x = make_mutable(X)
    assert_array_equal(to_numpy(ladder(device).matmul(x, out=x)), Y)


def test_an_unfit_out_is_refused(device, make_mutable):
    matrix = ladder(device)
    with pytest.raises(ValueError, match=r"expected \(3, 2\)"):
        matrix.matmul(X, out=make_mutable(np.zeros((2, 3))))
    for dtype in "f4", "i8":
        with pytest.raises(TypeError, match="expected float64"):
            matrix.matmul(X, out=make_mutable(np.zeros((3, 2), dtype)))
    with pytest.raises(ValueError, match="read-only"):
        matrix.matmul(X, out=np.broadcast_to(0.0, (3, 2)))
    with pytest.raises(ValueError, match="aligned"):
        matrix.matmul(X, out=np.zeros(49, np.uint8)[1:].view(float).reshape(3, 2))
    with pytest.raises(TypeError, match="out is a list"):
        matrix.matmul(X, out=Y.tolist())


def test_an_out_whose_elements_overlap_is_refused(device):
    room = maker("torch", device)(np.zeros(6))
    shifted = np.lib.stride_tricks.as_strided(np.zeros(6), (3, 2), (8, 8))
    for out in room[:2].expand(3, 2), room[:4].unfold(0, 2, 1), shifted:
        with pytest.raises(ValueError, match="out has strides that let elements overlap"):
            ladder(device).matmul(X, out=out)
    ladder(device, 1).matmul(X[0], out=room.as_strided((1, 2), (0, 1)))
    assert_array_equal(to_numpy(room), [*Y[0], 0, 0, 0, 0])


@pytest.mark.parametrize("transform", ["jit", "grad", "vmap"])
def test_a_jax_tracer_is_refused_by_name(device, transform):
    x, matrix = maker("jax", device)(X), ladder(device)
    calls = {
        "x": matrix.matmul,
        "values": matrix.set_values,
        "b": lambda b: mps.solve(matrix, b),
        "rows": lambda rows: mps.solve(matrix, X, rows=rows),
    }
    for name, call in calls.items():
        with pytest.raises(TypeError, match=f"^{name} is a JAX tracer; expected a concrete array"):
            getattr(pytest.importorskip("jax"), transform)(call)(x)


def test_tensors_that_cannot_be_lent(device):
    x = maker("torch", device)(X)
    with pytest.raises(TypeError, match="requires a gradient"):
        ladder(device) @ x.clone().requires_grad_()
    for unfit in x.to_sparse(), x.to("meta"):
        with pytest.raises((TypeError, ValueError), match="DLPack"):
            ladder(device) @ unfit


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_work_is_ordered_on_the_callers_streams(device, library):
    """Each stream is kept busy before it writes the operand, so a call on another is early."""
    make = maker(library, device)
    if device == "cpu":
        pytest.skip("the host has no streams")
    xp, matrix = pytest.importorskip(library), ladder(device)
    x, values, busy = make(X), make(VALUES), make(np.ones((2048, 2048)))
    to_numpy(matrix @ x + (busy @ busy)[0, 0])
    for k in range(2, 6):
        with xp.cuda.Stream() if library == "torch" else xp.cuda.Stream(non_blocking=True):
            matrix.set_values(values * (busy @ busy @ busy)[0, 0] * (k / 2048**2))
        with xp.cuda.Stream() if library == "torch" else xp.cuda.Stream(non_blocking=True):
            assert_array_equal(to_numpy(matrix @ x), k * Y)
            late = x * (busy @ busy @ busy)[0, 0] * (k / 2048**2)
            assert_array_equal(to_numpy(matrix @ late), k * k * Y)


class Lender:
    """Speaks nothing but DLPack, and reaches its first element through `byte_offset`."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **request):
        capsule = self.array.__dlpack__()
        fields = (ctypes.c_uint64 * 6).from_address(_dlpack._pointer_in(capsule, b"dltensor"))
        fields[0] -= 64
        fields[5] += 64
        return capsule


def test_any_dlpack_array_is_read_and_then_let_go(device):
    x = X.copy()
    alive = weakref.ref(x)
    assert_array_equal(ladder(device) @ Lender(x), Y)
    with pytest.raises(ValueError, match="expected"):
        ladder(device) @ Lender(x.T)
    del x
    gc.collect()
    assert alive() is None


def test_an_export_keeps_its_owner_until_the_capsule_dies():
    owner = np.zeros(6)
    alive, address = weakref.ref(owner), owner.ctypes.data
    capsule = _dlpack.Export(owner, address, 3, owner.dtype, (2, 3)).__dlpack__(stream=1)
    del owner
    assert _dlpack.read(capsule) == (address, 3, np.float64, (2, 3), (3, 1))
    assert alive() is not None
    del capsule
    assert alive() is None
