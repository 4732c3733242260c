"""An ensemble that is known only by its products."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import as_count, as_scalar_type
from ._callbacks import LinearMap
from ._context import context_for
from ._matrix import CrsMatrix, crs_of


class MatrixFree:
    """S square operators for `solve` and `Solver`, given by a function.

    Args:
        product: `product(x, members, trans)` returns op(A[members]) x, for x of shape (count, n),
            a slice of the members and "N", "T" or "H". Its arrays are on the host.
        shape: (S, n, n).
        dtype: the operators' type. A wider right-hand side brings wider vectors.
        device: where the solver computes. None follows `approximation`, or else is the CPU.
        approximation: a matrix of that shape, from which preconditioners are built.
    """

    def __init__(
        self,
        product: LinearMap,
        shape: Sequence[int],
        dtype: DTypeLike = np.float64,
        device: str | None = None,
        *,
        approximation: CrsMatrix | None = None,
    ) -> None:
        if not callable(product):
            raise TypeError(f"product must be a function, not {type(product).__name__}")
        if len(shape) != 3 or shape[1] != shape[2]:
            raise ValueError(f"shape is {tuple(shape)}; expected (S, n, n)")
        rows = as_count("n", shape[1])
        self.product = product
        self.shape = as_count("S", shape[0], 1), rows, rows
        self.dtype = as_scalar_type(dtype)
        self.approximation = approximation
        if approximation is not None:
            crs = crs_of(approximation)
            self.dtype = np.promote_types(self.dtype, crs.dtype)
            device = crs.context.name if device is None else device
        self.device = context_for(device).name

    def __repr__(self) -> str:
        members, n, _ = self.shape
        return f"<MatrixFree: {members} x ({n} x {n}), {self.dtype}, on {self.device}>"
