"""Making matrices, reading them back and replacing their values."""

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_array_equal
from scipy import sparse

import mpsparse as mps
from ensembles import LAYOUTS, assert_close, dense_of, ladder, recipes


@given(recipe=recipes())
def test_members_and_arrays_read_back(device, recipe):
    matrix, dense = recipe.build(device)
    assert (matrix.dtype, matrix.form, len(matrix)) == (recipe.dtype, recipe.form, recipe.members)
    assert matrix.device.startswith(device)
    assert isinstance(matrix[-1], sparse.csr_array)
    assert_close(matrix[-1].toarray(), dense[-1])
    assert_close(matrix.H[0].toarray(), dense[0].T.conj())
    rows = np.repeat(np.arange(recipe.rows), np.diff(matrix.indptr))
    assert_close(matrix.get_values(), dense[:, rows, matrix.indices])


def test_unsorted_duplicates_are_summed_and_keep_their_order(device):
    values, indices = np.array([1.0, 1, 2, 4]), np.array([1, 0, 0, 1])
    matrix = mps.CrsMatrix(values, indices, [0, 3, 4], device=device)
    assert_array_equal(matrix[0].toarray(), [[3, 1], [0, 4]])
    assert_array_equal([values, indices], [[1, 1, 2, 4], [1, 0, 0, 1]])
    assert (list(matrix.indptr), list(matrix.indices), matrix.nnz) == ([0, 2, 3], [0, 1, 1], 3)
    for same_order in (matrix, matrix.copy(), matrix.astype(complex), matrix[:1]):
        same_order.set_values([10, 20, 30, 40])
        assert_array_equal(same_order[0].toarray(), [[50, 10], [0, 40]])
    matrix.set_values([7, 8, 9], canonical=True)
    assert_array_equal(matrix[0].toarray(), [[7, 8], [0, 9]])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["int8", "int32", "uint32", "int64", "uint64"])
def test_indices_of_any_integer_type_and_layout(device, layout, dtype):
    indices, indptr = (LAYOUTS[layout](np.array(a, dtype)) for a in ([0, 1, 1], [0, 2, 3]))
    matrix = mps.CrsMatrix([1, 2, 3], indices, indptr, device=device)
    assert_array_equal(matrix[0].toarray(), [[1, 2], [0, 3]])


def test_nothing_aliases_the_matrix(device):
    values = np.ones((1, 1))
    matrix = mps.CrsMatrix(values, [0], [0, 1], device=device)
    member = matrix[0]
    values[:] = member.data[:] = matrix.get_values()[:] = member.indices[:] = 5
    assert_array_equal(matrix[0].toarray(), [[1]])
    with pytest.raises(ValueError, match="read-only"):
        matrix.indices[0] = 9


def test_values_of_one_member_broadcast_and_reach_transposes(device):
    matrix = ladder(device)
    transposed = matrix.T
    matrix.set_values([4, 5, 6])
    assert_array_equal(dense_of(transposed), [[[4, 0], [5, 6]]] * 3)
    assert transposed.T is matrix


@pytest.mark.parametrize(
    ("values", "error", "cause"),
    [
        (np.ones((3, 4)), ValueError, "4 values a member"),
        (np.ones((2, 3)), ValueError, "2 members, but the matrix has 3"),
        (np.ones((3, 3, 1)), ValueError, "shape"),
        (np.full((3, 3), 1j), TypeError, "imaginary"),
    ],
)
def test_refused_values_change_nothing(device, values, error, cause):
    matrix = ladder(device)
    with pytest.raises(error, match=cause):
        matrix.set_values(values)
    assert_array_equal(dense_of(matrix), dense_of(ladder(device)))


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        ({"indptr": [0, 3, 2, 3]}, ValueError, r"indptr\[2\] decreases"),
        ({"indptr": [1, 2, 3]}, ValueError, r"indptr\[0\] is 1"),
        ({"indptr": [0, 2, 10**9]}, ValueError, "there are 3"),
        ({"indptr": []}, ValueError, "indptr is empty"),
        ({"indices": [0, 2, 1]}, ValueError, r"indices\[1\] is 2"),
        ({"indices": [0, -1, 1]}, ValueError, "is -1"),
        ({"indices": [0, 2**32, 1]}, ValueError, "is 4294967296"),
        ({"indices": np.array([0, 2**64 - 1, 1], "u8")}, ValueError, str(2**64 - 1)),
        ({"indices": [0, 2**64, 1]}, TypeError, "at most 64 bits"),
        ({"indices": [0.0, 1.0, 1.0]}, TypeError, "expected integers"),
        ({"indices": [[0, 1, 1]]}, ValueError, "one axis"),
        ({"indices": np.broadcast_to(0, 2**40)}, ValueError, "the limit"),
        ({"values": [1, 2]}, ValueError, "2 values a member"),
        ({"values": np.ones((0, 3))}, ValueError, "0 members"),
        ({"values": np.broadcast_to(1.0, (2**31, 3))}, ValueError, "2147483648 members"),
        ({"shape": (10**6, 2)}, ValueError, "1000000 rows need 1000001"),
        ({"shape": (2, 2**64 + 2)}, ValueError, r"shape\[1\]"),
        ({"shape": (2, -2)}, ValueError, r"shape\[1\]"),
        ({"shape": (2, 2.0)}, TypeError, "integer"),
        ({"shape": (1, 2, 2)}, ValueError, "rows, columns"),
        ({"device": "gpu"}, ValueError, "expected 'cpu'"),
        ({"device": "cuda:4294967296"}, ValueError, "expected 'cpu'"),
        ({"device": "cuda:999"}, RuntimeError, "no GPU"),
        ({"device": 0}, TypeError, "string"),
    ],
)
def test_a_bad_argument_is_named(device, change, error, cause):
    good = {"values": [1, 2, 3], "indices": [0, 1, 1], "indptr": [0, 2, 3], "device": device}
    with pytest.raises(error, match=cause):
        mps.CrsMatrix(**good | change)


@pytest.mark.parametrize("threads", [-1, 10**6, 2**32 + 1])
def test_an_impossible_thread_count_is_refused(threads):
    with pytest.raises(ValueError, match=f"threads is {threads}"):
        mps.set_num_threads(threads)


def test_stack_unites_patterns_formats_and_types(device):
    dense = np.random.default_rng(0).integers(-1, 2, (8, 3, 4))
    formats = ("csr", "csc", "coo", "lil", "dok", "dia", "bsr")
    members = [sparse.csr_matrix(a).asformat(f) for a, f in zip(dense, formats, strict=False)]
    matrix = mps.stack([*members, 1j * dense[7].astype("float32")], device)
    assert matrix.dtype == "complex128"
    assert matrix.nnz == np.count_nonzero(dense.any(axis=0))
    assert_array_equal(dense_of(matrix), [*dense[:7], 1j * dense[7]])


def test_stack_keeps_stored_zeros_and_takes_values_in_index_order(device):
    member = sparse.coo_array(([1.0, 0, 2], ([1, 0, 1], [0, 1, 0])), shape=(2, 2))
    matrix = mps.stack([member, member], device)
    assert_array_equal(matrix.get_values(), [[0, 3], [0, 3]])
    assert member.nnz == 3
    matrix.set_values([5, 6])
    assert_array_equal(matrix[1].toarray(), [[0, 5], [6, 0]])


def test_stack_takes_a_generator_that_reuses_its_matrix(device):
    def members():
        member = sparse.csr_array([[1.0, 0]])
        yield member
        member.data[0], member.indices[0] = 2, 1
        yield member

    assert_array_equal(dense_of(mps.stack(members(), device)), [[[1, 0]], [[0, 2]]])


@pytest.mark.parametrize("fmt", ["csr", "csc"])
@pytest.mark.parametrize(
    ("name", "array"), [("data", [1.0]), ("indices", [0]), ("indices", [0, 7]), ("indptr", [0, 2])]
)
def test_stack_refuses_a_damaged_matrix(device, fmt, name, array):
    member = sparse.eye(2, format=fmt)
    setattr(member, name, np.array(array))
    with pytest.raises(ValueError, match=r"values|indices|indptr"):
        mps.stack([member], device)


@pytest.mark.parametrize(
    ("matrices", "error", "cause"),
    [
        ([], ValueError, "no matrix"),
        ([np.eye(2), np.eye(3)], ValueError, "3 x 3"),
        (np.eye(2), ValueError, "list of matrices"),
        (sparse.eye(2), TypeError, "list of matrices"),
    ],
)
def test_stack_names_a_bad_list(device, matrices, error, cause):
    with pytest.raises(error, match=cause):
        mps.stack(matrices, device)
