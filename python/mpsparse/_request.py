"""The arguments of one solve, checked and in the form that C takes."""

import numpy as np
from numpy.typing import ArrayLike

from . import _abi as abi
from ._arrays import Array, DType, as_chosen, contents_of, on_host
from ._product import as_operand

OPS = {"N": abi.MPS_OP_NONE, "T": abi.MPS_OP_TRANSPOSE, "H": abi.MPS_OP_ADJOINT}
# Failures after which x and the report are complete.
REPORTED = (abi.MPS_ERROR_UNSOLVED, abi.MPS_ERROR_CANCELLED)
# The right-hand side, what x holds at first, its members, and all options but the op.
Request = tuple[Array, Array | None, int, abi.mps_solve_options]


def _as_mask(active: ArrayLike, members: int) -> Array:
    mask = on_host(active, "active").copy()
    if mask.dtype != bool:
        raise TypeError(f"active is {contents_of(mask)}; expected a mask of booleans")
    if mask.shape != (members,):
        raise ValueError(f"active has shape {mask.shape}, but there are {members} members")
    return mask


def solve_request(
    shape: tuple[int, int, int],
    b: ArrayLike,
    x0: ArrayLike | None,
    active: ArrayLike | None,
    refresh: bool,
    rows: ArrayLike | None,
) -> Request:
    rhs = as_operand("b", b, shape[0], shape[1])
    members, guess = max(shape[0], len(rhs)), None
    options = abi.mps_solve_options()
    options.keep_preconditioner = not refresh
    if x0 is not None:
        options.has_guess = True
        guess = as_operand("x0", x0, members, shape[1])
        if guess.shape[2:] != rhs.shape[2:]:
            raise ValueError(f"x0 has shape {np.shape(x0)}, but b has shape {np.shape(b)}")
        members = max(members, len(guess))
    if active is not None:
        options.kept_mask = _as_mask(active, members)
        options.active = options.kept_mask.ctypes.data
        if guess is None:
            guess = np.zeros((1,) * rhs.ndim, np.float32)
    if rows is not None:
        if x0 is not None:
            raise ValueError("x0 cannot be given with rows, since x would hold only those")
        options.kept_rows = as_chosen("row", rows, shape[1])
        options.rows, options.row_count = options.kept_rows.ctypes.data, len(options.kept_rows)
    return rhs, guess, members, options


def solved_type(matrix: DType, b: Array, guess: Array | None) -> DType:
    dtype = np.promote_types(matrix, b.dtype)
    return dtype if guess is None else np.promote_types(dtype, guess.dtype)
