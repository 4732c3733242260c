"""Triplets and plans, the diagonal, scaling of rows and columns, and Dirichlet rows."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

import mpsparse as mps
from ensembles import (
    DTYPES,
    LAYOUTS,
    assert_close,
    dense_of,
    ladder,
    layouts,
    random_array,
    recipes,
)

stored = recipes(forms=("general", "symmetric", "hermitian"), square=True).map(
    lambda recipe: replace(recipe, density=1)
)


@given(dtype=st.sampled_from(DTYPES), members=st.sampled_from((1, 3, 33)), layout=layouts)
def test_triplets_and_plans_sum_as_scipy_does(device, dtype, members, layout):
    rng = np.random.default_rng(members)
    rows, columns = rng.integers(0, 4, 40), rng.integers(0, 6, 40)
    first, second = LAYOUTS[layout](random_array(rng, (2, members, 40), dtype))

    def summed(values, part=slice(None)):
        places, native = (rows[part], columns[part]), values[:, part].astype(dtype)
        return np.array([sparse.coo_array((each, places), (4, 6)).toarray() for each in native])

    matrix = mps.CrsMatrix.from_triplets(first, rows, columns, (4, 6), device)
    assert_close(dense_of(matrix), summed(first))
    matrix.set_values(second)
    assert_close(dense_of(matrix), summed(second))

    part = slice(15)
    plan, patch = mps.AssemblyPlan(matrix, rows[part], columns[part]), summed(first, part)
    plan.assemble(first[:, part], add=True)
    assert_close(dense_of(matrix), summed(second) + patch)
    plan.assemble(first[:, part])
    assert_close(dense_of(matrix), np.where(patch != 0, patch, summed(second)))


def test_symmetric_assembly_takes_whole_element_matrices(device):
    rows, columns = [0, 0, 1, 1, 1, 1, 2, 2], [0, 1, 0, 1, 1, 2, 1, 2]
    element = np.array([1, -1, -1, 1] * 2)
    matrix = mps.CrsMatrix.from_triplets(element, rows, columns, (3, 3), device, symmetric=True)
    mps.AssemblyPlan(matrix, rows, columns).assemble(element, add=True)
    assert_array_equal(matrix[0].toarray(), [[2, -2, 0], [-2, 4, -2], [0, -2, 2]])


@given(recipe=stored, shape=st.sampled_from(("", "n", "S1", "Sn")))
def test_the_diagonal_is_set_and_shifted(device, recipe, shape):
    matrix, dense = recipe.build(device)
    sizes = {"S": recipe.members, "n": recipe.rows, "1": 1}
    kind = "float32" if recipe.form == "hermitian" else recipe.dtype
    diagonal = random_array(np.random.default_rng(0), [sizes[axis] for axis in shape], kind)
    places = np.arange(recipe.rows)
    matrix.add_diagonal(diagonal)
    dense[:, places, places] += diagonal
    assert_close(dense_of(matrix), dense, recipe.precision)
    matrix.set_diagonal(diagonal)
    dense[:, places, places] = diagonal
    assert_close(dense_of(matrix), dense, recipe.precision)


@given(recipe=recipes())
def test_rows_and_columns_are_scaled(device, recipe):
    matrix, dense = recipe.build(device)
    rng = np.random.default_rng(0)
    members = 1 if recipe.form == "affine" else recipe.members
    kind = recipe.dtype if recipe.form in ("general", "symmetric") else "float32"
    left, right = (random_array(rng, (members, size), kind) for size in dense.shape[1:])
    if recipe.form in ("symmetric", "hermitian"):
        right = left.copy()
        matrix.scale(left, right)
    else:
        matrix.scale(left)
        matrix.scale(right=right)
    assert_close(dense_of(matrix), left[:, :, None] * dense * right[:, None], recipe.precision)


@given(
    recipe=stored,
    keep_symmetry=st.sampled_from((None, True)),
    dtype=st.sampled_from(DTYPES),
    columns=st.sampled_from(((), (2,))),
    axes=st.sampled_from((1, 2, 3)),
)
def test_dirichlet_rows_impose_their_values(device, recipe, keep_symmetry, dtype, columns, axes):
    matrix, dense = recipe.build(device)
    rng, (members, n, _) = np.random.default_rng(0), dense.shape
    rows = np.arange(n)[::-3]
    rhs = random_array(rng, (members, n, *columns), dtype)
    shapes = {1: (len(rows),), 2: (members, len(rows)), 3: (members, len(rows), *columns)}
    values, before = random_array(rng, shapes[axes], dtype), rhs.copy()

    result = matrix.apply_dirichlet(rows, values, rhs, keep_symmetry=keep_symmetry)

    expected = np.atleast_3d(rhs).astype(np.promote_types(dtype, recipe.dtype))
    imposed = np.zeros_like(expected)
    imposed[:, rows] = values if values.ndim == 3 else values[..., None]
    if keep_symmetry or recipe.form != "general":
        expected -= dense @ imposed
        dense[:, :, rows] = 0
    expected[:, rows], dense[:, rows] = imposed[:, rows], np.eye(n)[rows]
    assert result.dtype == expected.dtype
    assert_close(result, expected.reshape(rhs.shape))
    assert_array_equal(dense_of(matrix), dense)
    assert_array_equal(rhs, before)


def test_dirichlet_rows_by_mask_with_defaults(device):
    matrix = ladder(device, members=2, dtype="float32")
    result = matrix.apply_dirichlet([False, True], 7, np.ones(2, "float32"))
    assert result.dtype == "float32"
    assert_array_equal(result, [[1, 7], [1, 7]])
    assert_array_equal(matrix.apply_dirichlet([-1], rhs=[1, 1]), [[1, 0], [1, 0]])
    assert matrix.apply_dirichlet([0]) is None
    assert_array_equal(dense_of(matrix), [np.eye(2)] * 2)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda a: mps.AssemblyPlan(a, [0, 1], [0, 0]), ValueError, "row 1, column 0"),
        (lambda a: mps.AssemblyPlan(a, [0, 1], [0]), ValueError, "2 row indices"),
        (lambda a: mps.AssemblyPlan(a, [2], [0]), ValueError, "row 2"),
        (lambda a: mps.AssemblyPlan(a.T, [0], [0]), TypeError, "CrsMatrix"),
        (lambda a: mps.AssemblyPlan(a, [0], [0]).assemble([1, 2]), ValueError, "2 values"),
        (lambda a: mps.AssemblyPlan(a, [0], [0]).assemble([1j]), TypeError, "imaginary"),
        (lambda a: a.set_diagonal([1, 2, 3]), ValueError, "diagonal has shape"),
        (lambda a: a.set_diagonal(np.ones((2, 2))), ValueError, "2 members"),
        (lambda a: a.add_diagonal(1j), TypeError, "imaginary"),
        (lambda a: a.scale([2, 2], [1, 1j]), TypeError, "imaginary"),
        (lambda a: a.apply_dirichlet([2]), IndexError, "row 2 is out of range"),
        (lambda a: a.apply_dirichlet([0], 1), ValueError, "rhs was not given"),
        (lambda a: a.apply_dirichlet([0], [1, 2], [0, 0]), ValueError, "values has shape"),
        (lambda a: a.apply_dirichlet([0], np.ones((2, 1)), [0, 0]), ValueError, "2 members"),
        (lambda a: a.apply_dirichlet([0], 1, [0, 0, 0]), ValueError, "rhs has shape"),
    ],
)
def test_a_refused_change_names_its_cause_and_changes_nothing(device, call, error, cause):
    matrix = ladder(device)
    with pytest.raises(error, match=cause):
        call(matrix)
    assert_array_equal(matrix.get_values(), ladder(device).get_values())
