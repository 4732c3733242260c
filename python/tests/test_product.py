"""The product: worked cases, promotion, layouts, and random ensembles against dense arithmetic."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

import mpsparse as mps
from ensembles import DTYPES, LAYOUTS, OPS, assert_close, ladder, layouts, random_array, recipes
from mpsparse._context import context_for


@given(
    recipe=recipes(),
    op=st.sampled_from(sorted(OPS)),
    x_dtype=st.sampled_from((None, *DTYPES)),
    layout=layouts,
    x_members=st.sampled_from(("all", "one", "no axis", "broadcast")),
    columns=st.sampled_from(((), (1,), (3,), (0,))),
)
def test_product_matches_dense_arithmetic(device, recipe, op, x_dtype, layout, x_members, columns):
    matrix, dense = recipe.build(device)
    matrix, dense = OPS[op][0](matrix), OPS[op][1](dense)
    members = recipe.members if recipe.members > 1 else 5
    shape = (members if x_members == "all" else 1, dense.shape[2], *columns)
    x = LAYOUTS[layout](random_array(np.random.default_rng(1), shape, x_dtype or recipe.dtype))
    if x_members == "broadcast":
        x = np.broadcast_to(x, (members, *shape[1:]))
    expected = dense @ x if columns else (dense @ x[..., None])[..., 0]

    y = matrix @ (x[0] if x_members == "no axis" and not columns else x)

    assert matrix.shape == dense.shape
    assert y.dtype == expected.dtype
    assert y.flags.f_contiguous
    assert_close(y, expected, recipe.dtype if recipe.form == "affine" else None)


def test_an_empty_row_gives_zero(device):
    matrix = mps.CrsMatrix([2, 1], [0, 1], [0, 2, 2], device=device)
    assert_array_equal(matrix @ [1, 2], [[4, 0]])
    assert_array_equal(matrix.T @ [1, 2], [[2, 1]])


def test_one_row_and_no_rows(device):
    assert_array_equal(mps.CrsMatrix([1, 2], [0, 1], [0, 2], (1, 2), device) @ [1, 1], [[3]])
    assert (mps.CrsMatrix([], [], [0], device=device) @ []).shape == (1, 0)


def test_one_vector_serves_all_members(device):
    assert_array_equal(ladder(device) @ [1, 1], [[3, 3], [6, 6], [9, 9]])


@pytest.mark.parametrize("members", [65535, 65536, 70001])
def test_more_members_than_a_grid_axis_holds(device, members):
    values = np.arange(1.0, members + 1)[:, None]
    assert_array_equal(mps.CrsMatrix(values, [0], [0, 1], device=device) @ [2], 2 * values)


def test_two_axes_are_members_and_rows_even_when_square(device):
    assert_array_equal(ladder(device, members=2) @ [[1, 0], [0, 1]], [[1, 0], [4, 6]])


@pytest.mark.parametrize(
    ("stored", "given", "result"),
    [
        ("float32", "float16", "float32"),
        ("float32", "int8", "float64"),
        ("float32", "bool", "float64"),
        ("complex64", "int64", "complex128"),
        ("complex64", "float64", "complex128"),
        ("float64", "complex64", "complex128"),
        ("int32", "float32", "float64"),
    ],
)
def test_types_promote_and_integers_become_double(device, stored, given, result):
    y = ladder(device, dtype=stored) @ np.ones(2, given)
    assert y.dtype == result
    assert_array_equal(y, [[3, 3], [6, 6], [9, 9]])


def test_a_wider_product_follows_new_values(device):
    matrix = ladder(device)
    assert_array_equal((matrix @ [1j, 1j])[2], [9j, 9j])
    matrix[2:].set_values([1, 1, 1])
    assert_array_equal((matrix @ [1j, 1j])[2], [2j, 1j])


@pytest.mark.parametrize("x_dtype", ["float32", "float64", "complex128"])
def test_a_repeated_product_allocates_nothing(device, x_dtype):
    matrix, usage = ladder(device, members=40), context_for(device).memory_usage
    operands = [np.ones((40, 2, 5), x_dtype), np.ones(2, x_dtype), np.ones((40, 2), x_dtype, "F")]
    counts = []
    for _ in range(3):
        for x in operands:
            matrix @ x
            matrix.T @ x
        counts.append(usage().allocations)
    assert counts[1] == counts[2]


@pytest.mark.parametrize("layout", ["C", "Fortran", "strided", "reversed", "read-only", None])
def test_large_operands_are_not_copied(device, layout):
    n = 20_000
    matrix = mps.CrsMatrix(np.ones((8, 1)), [0], [0, 1], (1, n), device)
    x = LAYOUTS[layout](np.ones((8, n))) if layout else np.broadcast_to(np.ones(n), (8, n))
    tracemalloc.start()
    try:
        matrix @ x
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < n


def test_staging_reuses_and_frees_its_buffers(monkeypatch):
    """The path of a GPU's operands, run on the host so that every machine covers it."""
    context = context_for("cpu")
    monkeypatch.setattr(context, "on_gpu", True)
    matrix = ladder("cpu", dtype="complex128")
    x = np.arange(24, dtype="float32").reshape(3, 2, 4)
    assert_array_equal(matrix @ [1, 1], [[3, 3], [6, 6], [9, 9]])
    matrix @ x
    before = context.memory_usage()
    assert_array_equal(matrix @ x, [member @ each for member, each in zip(matrix, x, strict=True)])
    assert context.memory_usage().allocations == before.allocations
    mps.free_workspace()
    assert context.memory_usage().bytes <= before.bytes - 2 * x.size * 16


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_any_thread_count_gives_the_product(threads):
    rng = np.random.default_rng(0)
    member = sparse.csr_array(rng.random((400, 400)) * (rng.random((400, 400)) < 0.2))
    x = rng.random((16, 400))
    mps.set_num_threads(threads)
    try:
        assert mps.get_num_threads() == threads
        assert_close(mps.stack([member] * 16) @ x, x @ member.T)
    finally:
        mps.set_num_threads(0)


@pytest.mark.parametrize(
    ("x", "error", "cause"),
    [
        (1.0, ValueError, r"shape \(\)"),
        (np.ones(3), ValueError, r"shape \(3,\); expected \(2,\)"),
        (np.ones((2, 5)), ValueError, r"shape \(2, 5\)"),
        (np.ones((3, 2, 1, 1)), ValueError, "shape"),
        (np.ones((2, 2)), ValueError, "2 members, but the matrix has 3"),
        (np.ones((0, 2)), ValueError, "0 members"),
        (np.ones(2, np.longdouble), TypeError, "at most double"),
        (["a", "b"], TypeError, "expected numbers"),
        ([2**70, 1], TypeError, "object"),
        (None, TypeError, "x is a NoneType"),
    ],
)
def test_a_bad_operand_is_named(device, x, error, cause):
    with pytest.raises(error, match=cause):
        ladder(device) @ x


@pytest.mark.parametrize("left", [np.ones(2), np.ones((3, 2)), [1, 1], sparse.eye(2)])
def test_only_an_ensemble_multiplies_an_ensemble_from_the_left(left):
    with pytest.raises(TypeError):
        left @ ladder("cpu")
