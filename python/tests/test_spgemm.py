"""Sparse products against SciPy's, member by member."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import mpsparse as mps
from ensembles import OPS, assert_close, dense_of, ladder, recipes


@given(recipes(), st.sampled_from(sorted(OPS)), st.booleans(), st.sampled_from(("float32", None)))
def test_products_equal_scipys(device, recipe, op, broadcasts, other_type):
    a = OPS[op][0](recipe.build(device)[0])
    b, _ = replace(
        recipe,
        form="general",
        dtype=other_type or recipe.dtype,
        members=1 if broadcasts else recipe.members,
        rows=a.shape[2],
        columns=5,
        seed=recipe.seed + 1,
    ).build(device)
    product = a @ b
    assert product.dtype == a.dtype
    for s, member in enumerate(product):
        assert_close(member.toarray(), (a[s] @ b[s % len(b)]).toarray())


@given(recipes(square=True))
def test_galerkin_products_equal_scipys(device, recipe):
    a, _ = recipe.build(device)
    p, _ = replace(recipe, form="general", columns=3, seed=recipe.seed + 1).build(device)
    expected = np.array([(q.conj().T @ m @ q).toarray() for m, q in zip(a, p, strict=True)])
    for r in (None, p.H):
        assert_close(dense_of(mps.triple_product(r, a, p)), expected)


def test_a_real_matrix_times_its_transpose(device, matrix_file):
    a = mps.mmread(matrix_file, device=device)
    expected = a[0] @ a[0].T
    assert abs((a @ a.T)[0] - expected).max() <= 1e-13 * abs(expected).max()


def test_a_plan_takes_new_values(device):
    a, p = ladder(device), sparse.csr_array([[1.0], [2.0]])
    plan = mps.ProductPlan(None, a, p)
    coarse = plan.compute(None, a, p)
    assert dense_of(coarse).ravel().tolist() == [17, 34, 51]
    a *= 2
    assert plan.compute(None, a, p, out=coarse) is coarse
    assert dense_of(coarse).ravel().tolist() == [34, 68, 102]
    assert mps.ProductPlan(a, p).compute(a, p)[0].toarray().tolist() == [[10], [12]]


def test_factors_that_do_not_fit_are_refused(device):
    a = ladder(device)
    with pytest.raises(ValueError, match="A has 2 columns, but B has 3 rows"):
        a @ sparse.eye_array(3)
    with pytest.raises(ValueError, match="B has 2 members"):
        a @ a[:2]
    with pytest.raises(ValueError, match="plan's pattern"):
        mps.ProductPlan(a, a).compute(a.T, a)
    with pytest.raises(TypeError, match="an ensemble or a SciPy matrix"):
        mps.triple_product(a, a, np.eye(2))
    with pytest.raises(TypeError, match="two or three"):
        mps.ProductPlan(a)
