"""Systems to solve, and the contracts that every result keeps, checked in extended precision."""

import numpy as np
from scipy import sparse

import mpsparse as mps
from mpsparse import Status

KRYLOV = ("cg", "bicgstab", "gmres")


def ensemble(members, device, **options):
    """Small dense members, with every entry stored."""
    members = np.asarray(members)
    count, n, _ = members.shape
    indices, indptr = np.tile(np.arange(n), n), np.arange(n + 1) * n
    return mps.CrsMatrix(members.reshape(count, -1), indices, indptr, device=device, **options)


def diffusion(side, kappa=1.0):
    """The 5-point operator on a square grid, with one coefficient for each node."""
    step = sparse.diags([1.0, -1.0], [0, -1], shape=(side + 1, side))
    same = sparse.identity(side)
    gradient = sparse.vstack([sparse.kron(step, same), sparse.kron(same, step)]).tocsr()
    nodes = np.broadcast_to(kappa, side * side)
    edges = (abs(gradient) @ nodes) / (abs(gradient) @ np.ones_like(nodes))
    return sparse.csr_array(gradient.T @ sparse.diags(edges) @ gradient)


def random_diffusions(rng, side, count):
    return [diffusion(side, rng.lognormal(0, 0.5, side * side)) for _ in range(count)]


def assert_contracts(dense, b, result, rtol):
    """For members (S, n, n) and b (S, n): solved means solved, and failures are marked."""
    dense, b, x = (np.asarray(array, np.clongdouble) for array in (dense, b, result.x))
    eps = np.finfo(result.x.dtype).eps
    norm = np.linalg.norm
    for s, status in enumerate(result.status):
        if status == Status.ITERATION_LIMIT:
            continue
        if not result.converged[s]:
            assert np.isnan(x[s]).all()
            continue
        assert np.isfinite(dense[s]).all()
        assert np.isfinite(x[s]).all()
        r = b[s] - dense[s] @ x[s]
        # The solver's own residual, in working precision, is uncertain by this much.
        noise = eps * (abs(dense[s]) @ abs(x[s]) + abs(b[s]))
        assert abs(result.residual[s] * norm(b[s]) - norm(r)) <= 4 * norm(noise) + 1e-4 * norm(r)
        if status == Status.ROUNDING_LIMIT:
            assert norm(r) <= min(16 * norm(noise), np.sqrt(rtol) * norm(b[s]) + 4 * norm(noise))
            continue
        assert norm(r) <= rtol * norm(b[s]) + 4 * norm(noise)
        largest = abs(dense[s]).max(axis=1, initial=0)
        rows = 1 / np.where(largest > 0, largest, 1)
        assert norm(rows * r) <= 100 * rtol * norm(rows * b[s]) + 4 * norm(rows * noise)
