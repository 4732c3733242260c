"""Solves on the real matrices in MPS_TEST_MATRICES."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse import csgraph, linalg

import mpsparse as mps


@pytest.fixture
def folder():
    if not os.environ.get("MPS_TEST_MATRICES"):
        pytest.skip("MPS_TEST_MATRICES is not set")
    return Path(os.environ["MPS_TEST_MATRICES"])


def condition_of(matrix):
    """An estimate in the 1-norm; infinite for a matrix that is singular or not square."""
    try:
        factors = linalg.splu(matrix.tocsc())
    except (RuntimeError, ValueError):
        return np.inf
    inverse = linalg.LinearOperator(
        matrix.shape, factors.solve, lambda b: factors.solve(b, "H"), dtype=matrix.dtype
    )
    return linalg.norm(matrix, 1) * linalg.onenormest(inverse, t=1)


@pytest.mark.parametrize("method", ["auto", "lu"])
def test_every_well_posed_file_is_solved(device, matrix_file, method):
    matrix = mps.mmread(matrix_file, device=device)
    member = matrix[0]
    if condition_of(member) >= 1e14:
        pytest.skip("the matrix is not square, or is singular to working precision")
    b = member @ np.ones(member.shape[1])
    x = mps.solve(matrix, b, method).x[0]
    assert np.linalg.norm(b - member @ x) <= 1.01e-8 * np.linalg.norm(b)
    if matrix_file.stem in ("fs_183_1", "adder_dcop_05"):
        assert_allclose(x, 1, atol=1e-3)


def test_two_power_grids_are_one_ensemble(device, folder):
    matrix = mps.mmread(*sorted(folder.glob("matrix_ACTIVSg200*.mtx")), device=device)
    b = [mps.mmread(path)[0].toarray()[:, 0] for path in sorted(folder.glob("rhs_ACTIVSg200*.mtx"))]
    assert_allclose(mps.solve(matrix, b).x, np.ones((2, matrix.shape[1])), atol=1e-6)


def test_each_outage_is_solved_unless_it_cuts_off_an_island(device, folder):
    grid = mps.mmread(folder / "1138_bus.mtx")[0]
    n, lines = grid.shape[0], sparse.tril(grid, -1).tocoo()
    laplacian = csgraph.laplacian(abs(lines + lines.T)) + sparse.diags(np.eye(1, n)[0])
    members = []
    for i, j, weight in list(zip(lines.row, lines.col, lines.data, strict=True))[::90]:
        ends = sparse.csr_array(([1.0, -1.0], ([0, 0], [i, j])), shape=(1, n))
        members.append(sparse.csr_array(laplacian - abs(weight) * (ends.T @ ends)))
    is_whole = [csgraph.connected_components(member != 0)[0] == 1 for member in members]
    assert 0 < sum(is_whole) < len(members)
    result = mps.solve(mps.stack(members, device), np.ones(n), check=False)
    assert result.converged.tolist() == is_whole
    for member, x, solved in zip(members, result.x, is_whole, strict=True):
        assert not solved or np.linalg.norm(1 - member @ x) <= 1e-4 * np.sqrt(n)
