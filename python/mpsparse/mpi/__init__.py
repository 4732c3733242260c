"""Ensembles over the ranks of an mpi4py communicator: rows, members, or both on a grid.

Calls are collective unless they say otherwise, and an error on any rank is raised on all of them.
"""

from ._matrix import CrsMatrix, Operator, affine
from ._members import Grid, device, grid, moments, share
from ._solver import Solver, solve

__all__ = [
    "CrsMatrix",
    "Grid",
    "Operator",
    "Solver",
    "affine",
    "device",
    "grid",
    "moments",
    "share",
    "solve",
]
