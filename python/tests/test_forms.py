"""Symmetric, Hermitian, affine and float-stored matrices, and conversions between them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import mpsparse as mps
from ensembles import assert_close, dense_of, ladder, recipes

FULL = {"indices": [0, 1, 0, 1], "indptr": [0, 2, 4]}


@given(recipe=recipes(), storage=st.sampled_from(("float32", "float64")))
def test_every_form_expands_and_converts_back(device, recipe, storage):
    matrix, dense = recipe.build(device)
    general = matrix.convert("general", dtype="complex128", storage=storage)
    assert (general.form, general.dtype, general.storage) == ("general", "complex128", storage)
    precision = "float32" if "float32" in (storage, matrix.storage) else "float64"
    assert_close(dense_of(general), dense, precision)
    if recipe.form != "affine":
        assert_close(dense_of(general.convert(recipe.form)), dense, precision)


def test_memory_falls_as_each_form_promises(device):
    members = [np.ones((10, 10))] * 20
    general = mps.stack(members, device)
    assert general.value_bytes == 20 * 100 * 8
    assert general.nbytes == general.value_bytes + 100 * 4 + 11 * 8
    assert mps.stack(members, device, symmetric=True).value_bytes == 20 * 55 * 8
    assert mps.stack(members, device, storage="float32").value_bytes == 20 * 100 * 4
    affine = mps.affine(members[:2], np.ones((20, 2), complex), device)
    assert (affine.terms, affine.value_bytes) == (2, 2 * 100 * 8 + 20 * 2 * 16)


def test_float_storage_rounds_values_but_not_arithmetic(device):
    matrix = mps.CrsMatrix([0.1], [0], [0, 1], device=device, storage="float32")
    assert matrix @ [1 + 1e-12] == float(np.float32(0.1)) * (1 + 1e-12)
    assert (matrix.dtype, matrix.copy().storage) == ("float64", "float32")


def test_a_triangle_stands_for_the_full_matrix(device):
    matrix = mps.CrsMatrix([1, 2j, 3], [0, 0, 1], [0, 1, 3], device=device, hermitian=True)
    assert_array_equal(matrix.get_values(), [[1, -2j, 2j, 3]])
    matrix.set_values([4, 5j, 6])
    assert_array_equal(matrix[0].toarray(), [[4, -5j], [5j, 6]])
    general = matrix.convert("general")
    general.set_values([1, 2, 3, 4])
    assert_array_equal(general[0].toarray(), [[1, 2], [3, 4]])


def test_asymmetry_is_named_by_member_and_entry(device):
    good, bad = [[1, 2, 2, 3]] * 2, [[1, 5, 5, 3], [1, 2, 4, 3]]
    cause = r"member 1 is not symmetric: entry \(1, 0\)"
    with pytest.raises(ValueError, match=cause):
        mps.CrsMatrix(bad, **FULL, device=device, symmetric=True)
    with pytest.raises(ValueError, match=cause):
        mps.CrsMatrix(bad, **FULL, device=device).convert("symmetric")
    matrix = mps.CrsMatrix(good, **FULL, device=device, symmetric=True)
    with pytest.raises(ValueError, match=cause):
        matrix.set_values(bad)
    assert_array_equal(matrix.get_values(), good)


def test_new_coefficients_reach_every_product(device):
    stiffness, mass = np.array([[2.0, -1], [-1, 2]]), np.eye(2)
    matrix = mps.affine([stiffness, mass], np.ones((3, 2)), device)
    assert_array_equal(matrix @ [1j, 0], [[3j, -1j]] * 3)
    matrix.set_coefficients([[1, 0], [1, -1], [0, 4]])
    assert_array_equal(matrix @ [1j, 0], [[2j, -1j], [1j, -1j], [4j, 0]])
    matrix[1:].set_coefficients([0, 1])
    assert_array_equal(dense_of(matrix), [stiffness, mass, mass])


def test_an_ensemble_serves_as_affine_terms(device):
    for terms in (ladder(device), ladder("cpu")):
        matrix = mps.affine(terms, [1, 1, 1], device)
        assert matrix.device.startswith(device)
        assert_array_equal(matrix.get_values(), [[6, 12, 18]])


def affine(device):
    return mps.affine([np.eye(2), np.ones((2, 2))], np.ones((3, 2)), device)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda d: affine(d).set_values(np.ones(4)), ValueError, "convert"),
        (lambda d: affine(d).set_coefficients([1j, 1]), TypeError, "imaginary"),
        (lambda d: affine(d).set_coefficients(np.ones((2, 3))), ValueError, "2 terms"),
        (lambda d: affine(d).set_coefficients(np.ones((2, 2))), ValueError, "2 members"),
        (lambda d: affine(d).convert(storage="float32"), ValueError, "affine"),
        (lambda d: mps.affine([np.eye(2)], [1, 2], d), ValueError, "1 terms"),
        (lambda d: ladder(d).set_coefficients([1]), ValueError, "only an affine"),
        (lambda d: ladder(d).convert("affine"), ValueError, "affine"),
        (lambda d: ladder(d).convert("banded"), ValueError, "expected one of"),
        (lambda d: ladder(d).convert(storage="int32"), ValueError, "storage is int32"),
        (lambda d: ladder(d).convert(dtype="f4", storage="f8"), ValueError, "wider"),
        (lambda d: ladder(d).astype(int), TypeError, "int"),
        (lambda d: ladder(d, dtype=complex).astype(float), TypeError, "imaginary"),
        (lambda d: mps.stack([np.ones((1, 2))], d, symmetric=True), ValueError, "square"),
        (lambda d: mps.stack([[[1j]]], d, hermitian=True), ValueError, "not real"),
        (lambda d: mps.stack([[[1]]], d, symmetric=True, hermitian=True), ValueError, "both"),
    ],
)
def test_what_a_form_cannot_hold_is_refused(device, call, error, cause):
    with pytest.raises(error, match=cause):
        call(device)
