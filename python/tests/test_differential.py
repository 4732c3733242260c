"""Products and solves against SciPy, over random patterns, types, forms, layouts, methods and
member counts. A case is a function of its number, so one that fails can be run alone.

MPS_TEST_CASES=100000 runs that many in place of the quick slice, and 70:71 runs only case 70.
"""

import os
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import solve as scipy_solve

import mpsparse as mps
from ensembles import DTYPES, FORMS, LAYOUTS, OPS, random_array
from mpsparse import Status
from systems import KRYLOV, assert_contracts

ROWS = (1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 25, 33, 70)
MEMBERS = (1, 1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 33, 49, 100)
PRECONDS = ("auto", "none", "jacobi", "block_jacobi", "chebyshev", "ilu0", "amg")
# What a member is like. An easy one is Hermitian definite if the ensemble is, and dominant.
KINDS = ("easy",) * 6 + ("wild", "weak", "hollow", "uneven", "tiny", "huge", "singular", "nan")


def pick(rng, choices):
    return list(choices)[rng.integers(len(choices))]


def laid_out(rng, array):
    return LAYOUTS[pick(rng, LAYOUTS)](array)


def random_mask(rng, rows, columns):
    i, j = np.ogrid[:rows, :columns]
    scattered = rng.random((rows, columns)) < pick(rng, (0, 1.5 / rows, 0.1, 0.4, 1))
    band = abs(i - j) <= rng.integers(1, 4)
    grid = (abs(i - j) == 1) | (abs(i - j) == int(rows**0.5))
    arrow = (i == rng.integers(rows)) | (j == rng.integers(columns))
    blocks = i // 3 == j // 3
    return pick(rng, (scattered, scattered, band, grid, arrow, blocks, scattered & (i > j)))


def spoil(rng, member, kind):
    """Changes a dominant member in place, and keeps any symmetry."""
    n, diagonal = len(member), np.diag_indices(len(member))
    decades = 30 if np.finfo(member.dtype).bits == 64 else 6
    if kind == "wild":
        member[diagonal] = rng.uniform(-1, 1, n)
    elif kind == "weak":
        member[diagonal] *= 10.0 ** rng.uniform(-decades / 2, 0, n)
    elif kind == "hollow":
        member[diagonal] *= rng.random(n) < 0.5
    elif kind == "uneven":
        scales = 2.0 ** rng.integers(-decades // 2, decades // 2 + 1, n)
        member *= np.outer(scales, scales)
    elif kind in ("tiny", "huge"):
        member *= 10.0 ** (decades if kind == "huge" else -decades)
    elif kind == "singular":
        k = rng.integers(n)
        member[k] = member[:, k] = 0
    elif kind == "nan":
        member[-1, -1] = np.nan


def random_members(rng, mask, kinds, dtype, symmetry):
    dense = random_array(rng, (len(kinds), *mask.shape), dtype) * mask
    if symmetry != "general":
        dense += OPS["H" if symmetry == "hermitian" else "T"][1](dense).copy()
    if mask.shape[0] == mask.shape[1]:
        sizes, k = abs(dense), np.arange(len(mask))
        dense[:, k, k] = 0.5 + sizes.sum(axis=1) + sizes.sum(axis=2)
        for member, kind in zip(dense, kinds, strict=True):
            spoil(rng, member, kind)
    return dense


@dataclass
class Ensemble:
    matrix: mps.CrsMatrix
    dense: np.ndarray
    sizes: np.ndarray  # what the rounding of each value is relative to
    kinds: np.ndarray
    is_hermitian: bool


def stored_matrix(rng, device, dense, mask, form, storage):
    """From shuffled triplets, from CSR arrays or from SciPy's matrices."""
    options = {"device": device, "storage": storage}
    if form != "general":
        options[form] = True
        mask = pick(rng, (np.tril, np.triu, np.copy))(mask)
    rows, columns = (each.astype(pick(rng, ("int32", "int64"))) for each in np.nonzero(mask))
    values, route = dense[:, mask], rng.integers(3)
    if route == 0 and len(dense) < 6:
        return mps.stack(
            [sparse.coo_array((v, (rows, columns)), mask.shape) for v in values], **options
        )
    if route == 1:
        indptr = np.searchsorted(rows, np.arange(len(mask) + 1))
        return mps.CrsMatrix(laid_out(rng, values), columns, indptr, mask.shape, **options)
    twice = rng.random(len(rows)) < 0.2
    order = rng.permutation(np.repeat(np.arange(len(rows)), 1 + twice))
    values = laid_out(rng, np.where(twice, values / 2, values)[:, order])
    return mps.CrsMatrix.from_triplets(values, rows[order], columns[order], mask.shape, **options)


def random_ensemble(rng, device):
    form, dtype, members = pick(rng, FORMS), pick(rng, DTYPES), pick(rng, MEMBERS)
    rows = pick(rng, ROWS if members < 20 else ROWS[:-3])
    symmetry = pick(rng, FORMS[:3]) if form in ("general", "affine") else form
    columns = pick(rng, ROWS) if symmetry == "general" and rng.random() < 0.2 else rows
    mask = random_mask(rng, rows, columns) | np.eye(rows, columns, dtype=bool)
    mask = mask if symmetry == "general" else mask | mask.T
    is_hermitian = symmetry == "hermitian" or (symmetry == "symmetric" and "float" in dtype)
    if form == "affine":
        kind = pick(rng, (dtype, np.finfo(dtype).dtype))
        terms = random_members(rng, mask, ["easy"] * rng.integers(1, 6), kind, symmetry)
        kinds = rng.choice(("easy", "easy", "wild"), members)
        weights = random_array(rng, (members, len(terms)), dtype)
        weights[kinds == "easy"] = 0.1 + abs(weights[kinds == "easy"])
        matrix = mps.affine(map(sparse.csr_array, terms), laid_out(rng, weights), device)
        dense = np.tensordot(weights.astype(complex), terms, 1)
        return Ensemble(
            matrix, dense, np.tensordot(abs(weights), abs(terms), 1), kinds, is_hermitian
        )
    kinds = rng.choice(KINDS, members) if rng.random() < 0.6 else np.array(["easy"] * members)
    dense = random_members(rng, mask, kinds, dtype, symmetry)
    storage = "float32" if rng.random() < 0.2 and not {"tiny", "huge"} & set(kinds) else None
    matrix = stored_matrix(rng, device, dense, mask, form, storage)
    if storage:
        dense = dense.astype("complex64" if "complex" in dtype else "float32")
    return Ensemble(matrix, dense.astype(complex), abs(dense), kinds, is_hermitian)


def random_operand(rng, members, rows, dtype):
    """As it is passed, and as (S, rows, k)."""
    shape = pick(rng, ((rows,), (1, rows), (members, rows), (members, rows, rng.integers(1, 4))))
    operand = random_array(rng, shape, dtype)
    full = operand if len(shape) == 3 else operand[..., None]
    return laid_out(rng, operand), np.broadcast_to(full, (members, *full.shape[-2:]))


def compare_product(rng, case):
    view, on_dense = OPS[pick(rng, OPS)]
    dense, sizes = on_dense(case.dense), on_dense(case.sizes)
    members, rows, columns = dense.shape
    x, full = random_operand(rng, members, columns, case.matrix.dtype)
    y = (view(case.matrix) @ x).reshape(members, rows, -1)
    s, i, j = np.nonzero(dense)
    blocks = (dense[s, i, j], (s * rows + i, s * columns + j))
    peer = sparse.coo_array(blocks, (members * rows, members * columns))
    expected = (peer @ full.reshape(members * columns, -1)).reshape(y.shape)
    bound = (columns + 8) * np.finfo(y.dtype).eps * (sizes @ abs(full))
    assert y.dtype == case.matrix.dtype
    assert ((abs(y - expected) <= bound) | (np.isnan(y) & np.isnan(expected))).all()


def random_options(rng):
    method = pick(rng, ("auto", "lu", *KRYLOV))
    if method == "lu":
        return {"method": method, "discard_factors": pick(rng, (False, True))}
    precond = pick(rng, PRECONDS if method != "auto" else ("auto",) * 6 + PRECONDS)
    options = {"method": method, "precond": precond, "restart": pick(rng, (3, 30, 30))}
    can_reside = precond in ("none", "jacobi")
    options["schedule"] = pick(rng, ("auto", "wide", "resident")[: 2 + can_reside])
    options["block_size"] = pick(rng, (1, 2, 3, 4, 7))
    if precond == "amg":
        options["amg"] = mps.AmgOptions(coarse_rows=pick(rng, (2, 8)))
    return options


def compare_solve(rng, case, tally):
    options, trans = random_options(rng), pick(rng, "NNTH")
    on_dense = OPS["plain" if trans == "N" else trans][1]
    dense, (members, n, _), dtype = on_dense(case.dense), case.dense.shape, case.matrix.dtype
    rtol = pick(
        rng, (1e-4, 1e-4, 1e-2, 1e-7) if np.finfo(dtype).bits == 32 else (1e-8, 1e-8, 1e-3, 1e-16)
    )
    b, full = random_operand(rng, members, n, dtype)
    x0 = random_array(rng, n, dtype) if b.ndim < 3 and rng.random() < 0.2 else None
    solver = mps.Solver(case.matrix, rtol=rtol, maxiter=300, **options)
    result = solver.solve(b, x0, trans, check=False)
    assert_contracts(dense, full, result, rtol, on_dense(case.sizes))

    solved = result.converged.reshape(members, -1).all(axis=1)
    tally.update(Status(code).name for code in result.status.flat)
    easy = case.kinds == "easy"
    needs_definite = options["method"] == "cg" or options.get("precond") == "chebyshev"
    if case.is_hermitian or not needs_definite:
        slow = (result.status == Status.ITERATION_LIMIT).reshape(members, -1).any(axis=1)
        may_be_slow = options["method"] == "gmres" and options["restart"] == 3
        assert (solved | (slow & may_be_slow))[easy].all(), (options, result.status)
    for s in np.flatnonzero(solved & easy)[-1:]:
        expected = scipy_solve(dense[s], full[s])
        error = np.linalg.norm(result.x[s].reshape(n, -1) - expected)
        slack = 4 * n * (rtol + 16 * np.finfo(dtype).eps)  # dominance bounds the condition by 12 n
        assert error <= 3 * slack * np.linalg.norm(expected)


def test_random_cases_agree_with_scipy(device):
    numbers = range(*map(int, os.environ.get("MPS_TEST_CASES", "600").split(":")))
    tally, failures = Counter(), {}
    for number in numbers:
        rng = np.random.default_rng(number)
        try:
            case = random_ensemble(rng, device)
            compare_product(rng, case)
            if case.dense.shape[1] == case.dense.shape[2]:
                compare_solve(rng, case, tally)
        except Exception as error:
            failures[number] = error
    print(f"{len(numbers)} cases; systems by status: {dict(tally)}")
    for error in failures.values():
        raise AssertionError(f"these cases failed: {list(failures)}") from error
