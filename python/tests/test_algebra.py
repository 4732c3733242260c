"""Multiples, sums, chosen members and statistics, against the same on dense copies."""

import operator
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

import mpsparse as mps
from ensembles import DTYPES, OPS, assert_close, dense_of, ladder, random_array, recipes

ops = st.sampled_from(sorted(OPS))


def build(recipe, op, device):
    matrix, dense = recipe.build(device)
    return OPS[op][0](matrix), OPS[op][1](dense)


@given(recipe=recipes(), op=ops, kind=st.sampled_from((-3, 0.5, 2 - 1j, *DTYPES)))
def test_a_multiple_is_a_new_matrix_of_the_promoted_type(device, recipe, op, kind):
    matrix, dense = build(recipe, op, device)
    c = per_member = kind
    if isinstance(kind, str):
        c = 2 + random_array(np.random.default_rng(0), max(len(dense), 2), kind)
        per_member = c[:, None, None]
    results = (c * matrix, per_member * dense), (matrix / c, dense / per_member), (-matrix, -dense)
    for actual, expected in (*results, (matrix, dense)):
        assert actual.dtype == expected.dtype
        assert_close(dense_of(actual), expected, recipe.precision)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_quotient_is_right_where_the_reciprocal_is_out_of_range(device, dtype):
    limits = np.finfo(dtype)
    sizes = np.array([limits.smallest_subnormal * 4, 3, limits.max / 1.5], limits.dtype)
    divisors = (sizes * (1 + 1j if dtype.startswith("complex") else -1)).astype(dtype)
    expected = np.tile([1, 0, -0.5], (3, 1))
    matrix = mps.CrsMatrix(
        divisors[:, None] * expected.astype(dtype), [0, 1, 1], [0, 2, 3], device=device
    )
    quotient = matrix / divisors
    matrix /= divisors
    for each in quotient, matrix:
        np.testing.assert_allclose(each.get_values(), expected, rtol=4 * limits.eps)


@given(a=recipes(square=True), b=recipes(square=True), op=ops, broadcasts=st.booleans())
def test_sums_unite_patterns_forms_and_types(device, a, b, op, broadcasts):
    b = replace(b, rows=a.rows, columns=a.rows, members=1 if broadcasts else a.members)
    (first, dense_first), (second, dense_second) = a.build(device), build(b, op, device)
    precision = min(a.precision, b.precision)
    for combine in (operator.add, operator.sub):
        result, expected = combine(second, first), combine(dense_second, dense_first)
        assert result.dtype == expected.dtype
        assert_close(dense_of(result), expected, precision)


def test_scipy_matrices_and_the_builtin_sum_add(device):
    matrix, other = ladder(device), sparse.csr_array([[0, 0], [1j, 1]])
    dense = dense_of(matrix)
    assert_array_equal(dense_of(matrix + other), dense + other.toarray())
    assert_array_equal(dense_of(other - matrix), other.toarray() - dense)
    assert_array_equal(dense_of(sum([matrix, matrix.T])), dense + dense.transpose(0, 2, 1))


def test_forms_last_where_they_can(device):
    symmetric = mps.stack([[[1, 2], [2, 3]]], device, symmetric=True)
    hermitian = mps.stack([[[1, 2j], [-2j, 3]]], device, hermitian=True)
    affine = mps.affine(symmetric, [[1], [2]])
    results = [1j * symmetric, symmetric + symmetric, 2 * hermitian, 1j * hermitian, 2 * affine]
    assert [a.form for a in results] == ["symmetric", "symmetric", "hermitian", "general", "affine"]
    assert (affine[[1, 0]].form, hermitian.T.copy().form) == ("affine", "hermitian")


def test_operators_in_place_change_the_matrix_and_its_views(device):
    matrix = same = ladder(device)
    dense, view = dense_of(matrix), matrix[1:].T
    matrix *= [2, 4, 8]
    matrix /= 2
    matrix += ladder(device, members=1)
    matrix -= sparse.csr_array(np.eye(2))
    expected = np.reshape([1, 2, 4], (3, 1, 1)) * dense + dense[0] - np.eye(2)
    assert matrix is same
    assert_array_equal(dense_of(view.T), expected[1:])


def test_the_order_of_values_on_derived_matrices(device):
    matrix = mps.CrsMatrix([[1, 2], [3, 4]], [1, 0], [0, 2], (1, 2), device)
    for inheriting in (2 * matrix, matrix[[1]], matrix[::-1], matrix.mean()):
        inheriting.set_values([5, 6])
        assert_array_equal(inheriting[0].toarray(), [[6, 5]])
    for canonical in (matrix + matrix, matrix.conj().copy(), mps.affine(matrix, [1, 1]).mean()):
        canonical.set_values([5, 6])
        assert_array_equal(canonical[0].toarray(), [[5, 6]])


KEYS = (slice(1, None), slice(-2, 999), slice(None, None, -2), [2, -1, 0, 0], "mask")


@given(recipe=recipes(), op=ops, key=st.sampled_from(KEYS))
def test_members_are_chosen_as_numpy_does(device, recipe, op, key):
    matrix, dense = build(replace(recipe, members=recipe.members + 2), op, device)
    key = np.arange(len(dense)) % 3 != 1 if key == "mask" else key
    assert_close(dense_of(matrix[key]), dense[key])


def test_only_a_plain_slice_shares_values(device):
    matrix = ladder(device)
    shared, copies = matrix[1:], [matrix[::2], matrix[[1, 2]], matrix[np.ones(3, bool)]]
    for each in copies:
        each.set_values([7, 7, 7])
    shared[1:].set_values([0, 0, 0])
    assert_array_equal(matrix.get_values(), [[1, 2, 3], [2, 4, 6], [0, 0, 0]])


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize(
    "key", [1, slice(1, 3), slice(None, None, -1), [2, 0], [True, False, True]]
)
def test_chosen_members_are_updated_and_replaced(device, symmetric, key):
    dense = np.arange(1.0, 4)[:, None, None] * [[1, 2], [2, 3]]
    matrix = mps.stack(dense, device, symmetric=symmetric)
    matrix[key] *= 2
    dense[key] *= 2
    assert_array_equal(dense_of(matrix), dense)
    matrix[::-1] = matrix
    matrix[key] = sparse.csr_array(np.eye(2))
    dense = dense[::-1]
    dense[key] = np.eye(2)
    assert_array_equal(dense_of(matrix), dense)


def test_a_slice_of_an_affine_matrix_scales_in_place(device):
    matrix = mps.affine([[[1]]], [[1], [2], [3]], device)
    matrix[1:] *= 10
    assert_array_equal(matrix.get_values(), [[1], [20], [30]])


@given(recipe=recipes(), op=ops)
def test_mean_variance_and_diagonal(device, recipe, op):
    matrix, dense = build(recipe, op, device)
    ddof = min(1, len(dense) - 1)
    assert_close(dense_of(matrix.mean()), dense.mean(axis=0, keepdims=True))
    assert_close(dense_of(matrix.var(ddof)), dense.var(axis=0, ddof=ddof, keepdims=True))
    assert_close(matrix.diagonal(), dense.diagonal(axis1=1, axis2=2))


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda a: a[3], IndexError, "member 3 is out of range"),
        (lambda a: a[[0, -4]], IndexError, "member -4 is out of range"),
        (lambda a: a[[2**32]], IndexError, "out of range"),
        (lambda a: a[[True, False]], IndexError, "mask"),
        (lambda a: a[2:1], ValueError, "no member"),
        (lambda a: a[[False] * 3], ValueError, "no member"),
        (lambda a: a[0, 1], TypeError, r"A\[s\]\[i, j\]"),
        (lambda a: a[True], TypeError, "chosen by"),
        (lambda a: a[[0.5]], TypeError, "integers"),
        (lambda a: np.ones(2) * a, ValueError, r"expected a number or \(3,\)"),
        (lambda a: np.ones((3, 1)) * a, ValueError, "factor has shape"),
        (lambda a: a * a, TypeError, "not a dense array"),
        (lambda a: a + 1, TypeError, "unsupported"),
        (lambda a: np.eye(2) + a, TypeError, "."),
        (lambda a: a + a[1:], ValueError, "2 members"),
        (lambda a: a + sparse.csr_array((3, 2)), ValueError, "3 x 2"),
        (lambda a: a.var(3), ValueError, "ddof"),
        (lambda a: a.var(2**32), ValueError, "ddof"),
        (lambda a: operator.imul(a, 1j), TypeError, "imaginary"),
        (lambda a: operator.iadd(a, 1j * a), TypeError, "imaginary"),
        (lambda a: operator.iadd(a, a.T), ValueError, "row 1, column 0"),
        (lambda a: operator.setitem(a, [0, 2], a.T[:2]), ValueError, "row 1, column 0"),
        (lambda a: operator.setitem(a, [0, 2], a), ValueError, "3 members were given"),
        (lambda a: operator.setitem(a, 0, [1, 2, 3]), TypeError, "expected an ensemble"),
    ],
)
def test_a_refused_call_names_its_cause_and_changes_nothing(device, call, error, cause):
    matrix = ladder(device)
    with pytest.raises(error, match=cause):
        call(matrix)
    assert_array_equal(matrix.get_values(), ladder(device).get_values())


def test_a_sum_needs_one_device(device):
    if device == "cpu":
        pytest.skip("this needs a second device")
    with pytest.raises(ValueError, match="on cuda:0, and the other on cpu"):
        ladder(device) + ladder("cpu")
