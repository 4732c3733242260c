"""Linear finite elements on triangles and tetrahedra, for multigrid's tests."""

import itertools
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import Delaunay


class Mesh(NamedTuple):
    points: np.ndarray  # (nodes, axes)
    cells: np.ndarray  # (cells, axes + 1)

    @property
    def centres(self):
        return self.points[self.cells].mean(axis=1)

    def gradients(self):
        """Of each cell's shape functions, (cells, corners, axes), times the root of its size."""
        corners = np.insert(self.points[self.cells], 0, 1, axis=2)
        sizes = np.sqrt(abs(np.linalg.det(corners)))
        return np.linalg.inv(corners)[:, 1:].transpose(0, 2, 1) * sizes[:, None, None]


def unstructured(side, axes=2):
    """The Delaunay mesh of a grid whose inner points have strayed, numbered at random."""
    rng = np.random.default_rng(0)
    grid = np.array(list(itertools.product(np.linspace(0, 1, side), repeat=axes)))
    inside = (grid > 0) & (grid < 1)
    points = rng.permutation(grid + inside * rng.uniform(-0.35, 0.35, grid.shape) / side)
    cells = Delaunay(points).simplices
    volumes = abs(np.linalg.det(np.insert(points[cells], 0, 1, axis=2)))
    return Mesh(points, cells[volumes > 0.02 * volumes.mean()])


def _assemble(local, unknowns, kept):
    rows, columns = np.broadcast_arrays(unknowns[:, :, None], unknowns[:, None, :])
    matrix = sparse.csr_array((local.ravel(), (rows.ravel(), columns.ravel())))
    return matrix[kept][:, kept]


def diffusion(mesh, conductivity, fixed=True):
    """-div(K grad u), with u = 0 at x = 0 if `fixed`. K is (cells,) or (axes, axes)."""
    slopes = mesh.gradients()
    k = np.asarray(conductivity)
    fluxes = slopes * k[:, None, None] if k.ndim == 1 else slopes @ k
    kept = (mesh.points[:, 0] > 0) | (not fixed)
    return _assemble(fluxes @ slopes.transpose(0, 2, 1), mesh.cells, kept)


def elasticity(mesh, stiffness, lame_ratio=1.5):
    """A body that is clamped at x = 0, with a shear modulus for each cell."""
    g = mesh.gradients()
    axes = g.shape[2]
    local = (
        lame_ratio * np.einsum("cai,cbj->caibj", g, g)
        + np.einsum("caj,cbi->caibj", g, g)
        + np.einsum("cak,cbk,ij->caibj", g, g, np.eye(axes))
    )
    unknowns = (axes * mesh.cells[:, :, None] + np.arange(axes)).reshape(len(g), -1)
    kept = np.repeat(mesh.points[:, 0] > 0, axes)
    return _assemble(local * stiffness[:, None, None, None, None], unknowns, kept)


def rigid_motions(mesh):
    """The translations and rotations of the free nodes, as columns."""
    points = mesh.points[mesh.points[:, 0] > 0]
    axes = points.shape[1]
    motions = [np.tile(direction, len(points)) for direction in np.eye(axes)]
    for i, j in itertools.combinations(range(axes), 2):
        turn = np.zeros_like(points)
        turn[:, i], turn[:, j] = -points[:, j], points[:, i]
        motions.append(turn.ravel())
    return np.column_stack(motions)
