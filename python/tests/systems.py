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


def assert_contracts(dense, b, result, rtol, sizes=None):
    """For members (S, n, n) and b (S, n) or (S, n, k): solved means solved; failures are marked.

    `sizes` replaces |A| where the values are sums, which round as their terms do.
    """
    members, n, _ = np.shape(dense)
    status, residual, solved = (
        field.reshape(members, -1) for field in (result.status, result.residual, result.converged)
    )
    shape = (members, n, status.shape[1])
    dense = np.asarray(dense, np.clongdouble)
    b, x = (np.asarray(array, np.clongdouble).reshape(shape) for array in (b, result.x))
    assert np.isnan(x).all(axis=1)[~solved & (status != Status.ITERATION_LIMIT)].all()
    assert np.isfinite(dense[solved.any(axis=1)]).all()
    assert np.isfinite(x).all(axis=1)[solved].all()

    with np.errstate(all="ignore"):  # in the systems that failed
        magnitudes = abs(dense)
        r = b - dense @ x
        # The solver's own residual, in working precision, is uncertain by this much.
        eps = np.finfo(result.x.dtype).eps
        noise = eps * ((magnitudes if sizes is None else sizes) @ abs(x) + abs(b))
        largest = magnitudes.max(axis=2, initial=0, keepdims=True)
        vectors = abs(np.array([r, b, noise]))
        r_norm, b_norm, noise_norm = np.linalg.norm(vectors, axis=2)
        scaled = np.linalg.norm(vectors / np.where(largest > 0, largest, 1), axis=2)
        is_reported = abs(residual * b_norm - r_norm) <= 4 * noise_norm + 1e-4 * r_norm
    assert is_reported[solved].all()
    limit = np.minimum(16 * noise_norm, np.sqrt(rtol) * b_norm + 4 * noise_norm)
    assert (r_norm <= limit)[status == Status.ROUNDING_LIMIT].all()
    assert (r_norm <= rtol * b_norm + 4 * noise_norm)[status == Status.CONVERGED].all()
    assert (scaled[0] <= 100 * rtol * scaled[1] + 4 * scaled[2])[status == Status.CONVERGED].all()
