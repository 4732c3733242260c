"""Pickles, .npz files and the SciPy view."""

import copy
import os
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.linalg import gmres

import mpsparse as mps
from ensembles import OPS, dense_of, ladder

K = np.array([[4.0, 1, 0], [1, 5, 2], [0, 2, 6]])
JUMBLED = [1, 0, 0, 1], [0, 3, 4]
MATRICES = {
    "general": ladder,
    "range": lambda device: ladder(device, members=40)[17:35],
    "jumbled": lambda device: mps.CrsMatrix([[1, 1, 2, 4], [1, 2, 3, 4]], *JUMBLED, device=device),
    "empty": lambda device: mps.CrsMatrix(np.ones((2, 0)), [], [0, 0], (1, 5), device),
    "triangle": lambda device: mps.CrsMatrix.from_triplets(
        [[1j, 2, 3]], [0, 1, 0], [1, 1, 0], (2, 2), device, hermitian=True
    ),
    "not finite": lambda device: mps.CrsMatrix(
        [[1, np.nan, 2], [1, np.inf, 2]], [0, 1, 1], [0, 2, 3], device=device, symmetric=True
    ),
    "float storage": lambda device: mps.stack([K / 3], device, symmetric=True, storage="float32"),
    "complex64": lambda device: ladder(device).astype(np.complex64),
    "affine": lambda device: mps.affine([K, np.eye(3)], [[1, 2j], [3, 4], [5, 6]], device)[1:],
}
INPUTS = {"jumbled": [5, 6, 7, 8], "triangle": [2j, 7, 9], "not finite": [4, 5, 6]}


@pytest.mark.parametrize("way", ["pickle", "file"])
@pytest.mark.parametrize("name", MATRICES)
def test_a_round_trip_keeps_everything(device, tmp_path, name, way):
    matrix = MATRICES[name](device)
    if way == "file":
        mps.save(tmp_path / "a", matrix)
        assert os.listdir(tmp_path) == ["a"]
    again = (
        mps.load(tmp_path / "a", device) if way == "file" else pickle.loads(pickle.dumps(matrix))
    )
    assert (repr(again), again.value_bytes) == (repr(matrix), matrix.value_bytes)
    assert_array_equal(again.indices, matrix.indices)
    assert_array_equal(again.get_values(), matrix.get_values(), strict=True)
    if name in INPUTS:
        matrix.set_values(INPUTS[name])
        again.set_values(INPUTS[name])
        assert_array_equal(again.get_values(), matrix.get_values())


@pytest.mark.parametrize("view", OPS)
@pytest.mark.parametrize("name", ["general", "empty", "triangle", "float storage", "skew affine"])
def test_a_view_is_saved_as_the_matrix_that_it_shows(device, tmp_path, name, view):
    skew = mps.affine([K[:2] * 1j, K[1:]], [[1, 2j], [3, 4]], device)
    matrix = MATRICES[name](device) if name in MATRICES else skew
    mps.save(tmp_path / "a", OPS[view][0](matrix))
    again = mps.load(tmp_path / "a", device)
    assert (again.form, again.storage) == (matrix.form, matrix.storage)
    assert_array_equal(dense_of(again), OPS[view][1](dense_of(matrix)), strict=True)


def test_a_pickled_view_still_follows_its_matrix(device):
    matrix = ladder(device, members=1)
    plain, transposed = pickle.loads(pickle.dumps((matrix, matrix.T)))
    plain *= 2
    assert_array_equal(transposed @ [1, 1], [[2, 10]])


def test_an_affine_matrix_gives_its_parts(device):
    matrix = MATRICES["affine"](device)
    assert_array_equal(matrix.get_coefficients(), [[3, 4], [5, 6]])
    assert_array_equal(matrix.get_terms()[0].toarray(), K, strict=True)
    for get in ladder(device).get_terms, ladder(device).get_coefficients:
        with pytest.raises(ValueError, match="only an affine"):
            get()


def test_a_damaged_file_is_refused_or_read_rightly(tmp_path):
    path, matrix = tmp_path / "a.npz", MATRICES["jumbled"]("cpu")
    mps.save(path, matrix)
    whole = path.read_bytes()
    for place in range(0, len(whole), 7):
        path.write_bytes(whole[:place])
        with pytest.raises(ValueError, match=r"a\.npz: it is truncated"):
            mps.load(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            again = mps.load(path)
        except ValueError:
            continue
        assert pickle.dumps(again) == pickle.dumps(matrix)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mpsparse_format": 2}, "version is 2"),
        ({"values": np.array([print], object)}, "values"),
        ({"values": np.ones((3, 2))}, "2 values a member"),
        ({"indices": [0, 1, 9]}, "out of range"),
        ({"indices": [1, 0, 1]}, "sorted"),
        ({"form": "affine"}, "no array 'coefficients'"),
    ],
)
def test_an_inconsistent_file_is_refused(tmp_path, change, message):
    path = tmp_path / "a.npz"
    mps.save(path, ladder("cpu"))
    with np.load(path) as archive:
        arrays = dict(archive) | change
    np.savez(path, **arrays)
    with pytest.raises(ValueError, match=message):
        mps.load(path)


def test_a_foreign_file_is_refused(tmp_path):
    sparse.save_npz(tmp_path / "a.npz", sparse.csr_array(K))
    with pytest.raises(ValueError, match="not written by mpsparse"):
        mps.load(tmp_path / "a.npz")
    with pytest.raises(FileNotFoundError):
        mps.load(tmp_path / "b.npz")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_disk(descriptor):
        raise OSError(28, "No space left on device")

    mps.save(tmp_path / "a.npz", ladder("cpu"))
    monkeypatch.setattr(os, "fsync", fill_disk)
    with pytest.raises(OSError, match=r"No space.*a\.npz"):
        mps.save(tmp_path / "a.npz", ladder("cpu", members=5))
    assert os.listdir(tmp_path) == ["a.npz"]
    assert len(mps.load(tmp_path / "a.npz")) == 3


def test_the_linear_operator_is_the_block_diagonal_matrix(device):
    members = [K[:2] * (1 + 2j), K[1:]]
    view, dense = (
        mps.stack(members, device).as_linear_operator(),
        sparse.block_diag([sparse.coo_array(each) for each in members]),
    )
    x = np.arange(12.0).reshape(6, 2)
    assert_allclose(view @ x, dense @ x)
    assert_allclose(view.T @ x[:4], dense.T @ x[:4])
    assert_allclose(view.rmatvec(x[:4, 0]), dense.conj().T @ x[:4, 0])
    last = mps.stack([K, 2 * K], device).as_linear_operator(-1)
    assert_allclose(gmres(last, 2 * K @ [1, 2, 3], atol=1e-12)[0], [1, 2, 3])


@pytest.mark.parametrize("clone", [copy.copy, lambda solver: pickle.loads(pickle.dumps(solver))])
def test_a_solver_is_cloned_with_its_options(device, clone):
    matrix = mps.stack([[[2, 1], [0, 3]]], device)
    result = clone(mps.Solver(matrix, "gmres", "none", schedule="wide")).solve([3, 3])
    assert (result.method, result.precond, result.schedule) == ("gmres", "none", "wide")
    np.testing.assert_allclose(result.x, 1)
