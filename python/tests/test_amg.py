"""Multigrid on finite-element problems, beside PyAMG where that is installed."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import meshes
import mpsparse as mps


def fields(mesh, members=3):
    """A log-normal coefficient for each member, in each cell."""
    waves = np.random.default_rng(1).normal(0, 3, (members, 4, mesh.points.shape[1]))
    return np.exp(np.cos(waves @ mesh.centres.T).sum(axis=1) / 2)


def rhs_for(member):
    return np.random.default_rng(2).uniform(-1, 1, member.shape[0])


def iterations(members, device, method="cg", b=None, **options):
    """The most that any member takes, each checked by SciPy."""
    b = rhs_for(members[0]) if b is None else b
    matrix = mps.stack(members, device=device)
    result = mps.solve(matrix, b, method, "amg", amg=mps.AmgOptions(**options))
    for member, x, status in zip(members, result.x, result.status, strict=True):
        rounding = 1e-15 * np.linalg.norm(abs(member) @ abs(x))
        allowed = 1.01e-8 * np.linalg.norm(b) + rounding * (status != mps.Status.CONVERGED)
        assert np.linalg.norm(b - member @ x) <= allowed
    return result.iterations.max()


def pyamg_iterations(members, **options):
    """Its default cycle, with symmetric Gauss-Seidel, passes over A five times to our four."""
    pyamg = pytest.importorskip("pyamg")
    most = 0
    for member in members:
        a, history = sparse.csr_matrix(member), []
        a.indices, a.indptr = a.indices.astype(np.int32), a.indptr.astype(np.int32)
        if "B" in options:
            a = a.tobsr((2, 2) if options["B"].shape[1] == 3 else (3, 3))
        solver = pyamg.smoothed_aggregation_solver(a, **options)
        solver.solve(rhs_for(member), tol=1e-8, accel="cg", maxiter=500, residuals=history)
        most = max(most, len(history) - 1)
    return most


@pytest.mark.parametrize(("axes", "sides"), [(2, (30, 60, 120)), (3, (9, 14, 22))])
def test_iterations_stay_flat_and_near_pyamgs_on_unstructured_meshes(device, axes, sides):
    grids = [meshes.unstructured(side, axes) for side in sides]
    problems = [[meshes.diffusion(mesh, k) for k in fields(mesh, 2)] for mesh in grids]
    counts = [iterations(members, device) for members in problems]
    assert max(counts) <= min(25, counts[0] + 7)
    for count, members in zip(counts, problems, strict=True):
        assert count <= 1.5 * pyamg_iterations(members)


@pytest.mark.parametrize(("axes", "side"), [(2, 50), (3, 12)])
def test_elasticity_converges_with_its_rigid_motions(device, axes, side):
    mesh = meshes.unstructured(side, axes)
    members = [meshes.elasticity(mesh, k) for k in fields(mesh, 2)]
    motions = meshes.rigid_motions(mesh)
    count = iterations(members, device, block_size=axes, near_null_space=motions)
    assert count <= min(40, 0.7 * iterations(members, device))
    assert count <= 1.5 * pyamg_iterations(members, B=motions)


def test_members_may_differ_in_their_direction_of_anisotropy(device):
    mesh = meshes.unstructured(60)
    directions = [np.array([np.cos(angle), np.sin(angle)]) for angle in (0, 0.5, 1.57, 2.4)]
    members = [meshes.diffusion(mesh, np.outer(d, d) + 0.01 * np.eye(2)) for d in directions]
    count = iterations(members, device)
    assert count <= 120
    assert count <= 1.5 * pyamg_iterations(members)


def test_members_may_have_contrasts_of_a_million_in_different_places(device):
    mesh = meshes.unstructured(60)
    members = [meshes.diffusion(mesh, np.where(k > np.median(k), 1e6, 1)) for k in fields(mesh, 4)]
    count = iterations(members, device)
    assert count <= 60
    assert iterations(members, device, full_precision=True) >= 0.8 * count


def test_an_anisotropic_matrix_from_the_collection(device):
    if not (folder := os.environ.get("MPS_TEST_MATRICES")):
        pytest.skip("MPS_TEST_MATRICES is not set")
    a = mps.mmread(Path(folder) / "ani4.mtx")[0]
    members = [a, 1e-9 * a, a + 0.01 * sparse.diags_array(a.diagonal())]
    count = iterations(members, device)
    assert max(count, iterations(members, device, "gmres")) <= 40
    assert count <= 1.5 * pyamg_iterations([a])


def test_a_consistent_singular_system_is_solved(device):
    mesh = meshes.unstructured(50)
    members = [meshes.diffusion(mesh, k, fixed=False) for k in fields(mesh)]
    b = rhs_for(members[0])
    assert iterations(members, device, b=b - b.mean()) <= 25


@pytest.fixture(scope="module")
def stiffness():
    mesh = meshes.unstructured(105)
    return [meshes.diffusion(mesh, k) for k in fields(mesh, 2)]


def test_auto_picks_it_for_an_affine_ensemble_and_follows_new_coefficients(device, stiffness):
    matrix = mps.affine(stiffness, [[1, 0], [1, 1], [0.1, 3]], device)
    solver, b = mps.Solver(matrix), rhs_for(stiffness[0])
    assert solver.amg_summary() is None
    assert solver.solve(b).precond == "amg"
    matrix.set_coefficients([[0, 1], [2, 1], [5, 5]])
    assert solver.solve(b).iterations.max() <= 25
    assert (solver.amg_summary().builds, solver.amg_summary().refreshes) == (1, 2)
    solver.rebuild_amg()
    solver.solve(b)
    assert solver.amg_summary().builds == 2


def test_the_summary_describes_the_levels(device, stiffness):
    matrix = mps.stack(stiffness, device=device)
    solver = mps.Solver(matrix, precond="amg", amg=mps.AmgOptions(coarse_rows=300))
    solver.solve(rhs_for(stiffness[0]))
    summary = solver.amg_summary()
    rows, entries, _ = zip(*summary.levels, strict=True)
    assert (rows[0], entries[0]) == (matrix.shape[1], matrix.nnz)
    assert rows[-1] <= 300 < rows[-2]
    assert summary.operator_complexity == pytest.approx(sum(entries) / matrix.nnz)
    assert str(summary).splitlines()[-2].split()[1:] == [
        str(rows[-1]),
        str(entries[-1]),
        "factored",
    ]


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        (mps.AmgOptions(smoother="sor"), ValueError, "smoother"),
        (mps.AmgOptions(sweeps=0), ValueError, "sweeps"),
        (mps.AmgOptions(strength=0), ValueError, "strength"),
        (mps.AmgOptions(block_size=3), ValueError, "does not divide"),
        (mps.AmgOptions(near_null_space=np.ones((1, 4))), ValueError, "expected 4 rows"),
        (mps.AmgOptions(near_null_space=np.ones((4, 1, 1))), ValueError, "shape"),
        (mps.AmgOptions(near_null_space=np.full(4, 1j)), TypeError, "near_null_space"),
        ({"sweeps": 1}, TypeError, "AmgOptions"),
    ],
)
def test_a_bad_option_is_named(device, options, error, cause):
    with pytest.raises(error, match=cause):
        mps.Solver(mps.stack([sparse.eye_array(4)], device=device), precond="amg", amg=options)
