"""What a matrix and its transposes have in common: whatever reads them, and multiples."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NoReturn, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _abi as abi
from ._algebra import as_factor, matrix_product, scale, scaled, weighted_sum
from ._arrays import Array, DType, as_count, as_position
from ._crs import Crs
from ._diagonal import get_diagonal
from ._library import lib
from ._members import is_one_member, select_members
from ._product import TRANSPOSING_OPS, multiply
from ._sparse import is_sparse, stack_crs

if TYPE_CHECKING:
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import LinearOperator
    from typing_extensions import Self

    from ._matrix import CrsMatrix

_CONJUGATING_OPS = (abi.MPS_OP_ADJOINT, abi.MPS_OP_CONJUGATE)
_SUFFIXES = {abi.MPS_OP_TRANSPOSE: ".T", abi.MPS_OP_ADJOINT: ".H", abi.MPS_OP_CONJUGATE: ".conj()"}


class Operator:
    """A matrix as `A.T`, `A.H` or `A.conj()` shows it: no copy, so it follows A's values."""

    # NumPy then leaves `array * A` and `array @ A` to this class.
    __array_ufunc__ = None

    def __init__(self, matrix: CrsMatrix, op: int) -> None:
        self._matrix = matrix
        self._crs: Crs = matrix._crs
        self._op = op

    def _plain(self) -> CrsMatrix:
        """The matrix before it is transposed or conjugated."""
        return self._matrix

    @property
    def shape(self) -> tuple[int, int, int]:
        """(members, rows, columns)."""
        members, n, m = self._crs.shape
        return (members, m, n) if self._op in TRANSPOSING_OPS else (members, n, m)

    @property
    def dtype(self) -> DType:
        """The type of the arithmetic and of results."""
        return self._crs.dtype

    @property
    def device(self) -> str:
        """Where the values live: "cpu" or "cuda:N"."""
        return self._crs.context.name

    @property
    def nnz(self) -> int:
        """The entries in one member: both triangles, and stored zeros too."""
        return self._crs.entries

    @property
    def T(self) -> Operator:
        """Each member's transpose."""
        return self._turned(transpose=True, conjugate=False)

    @property
    def H(self) -> Operator:
        """Each member's conjugate transpose."""
        return self._turned(transpose=True, conjugate=True)

    def conj(self) -> Operator:
        """Each member's complex conjugate."""
        return self._turned(transpose=False, conjugate=True)

    def _turned(self, transpose: bool, conjugate: bool) -> Operator:
        transpose ^= self._op in TRANSPOSING_OPS
        conjugate ^= self._op in _CONJUGATING_OPS
        if transpose:
            op = abi.MPS_OP_ADJOINT if conjugate else abi.MPS_OP_TRANSPOSE
        else:
            op = abi.MPS_OP_CONJUGATE if conjugate else abi.MPS_OP_NONE
        return self._plain() if op == abi.MPS_OP_NONE else Operator(self._plain(), op)

    def _like(self, crs: Crs) -> Self:
        """Another matrix, transposed and conjugated as this one is."""
        matrix = self._plain()._of(crs)
        return cast("Self", matrix if self._op == abi.MPS_OP_NONE else Operator(matrix, self._op))

    def _conjugated(self, array: Array) -> Array:
        return array.conj() if self._op in _CONJUGATING_OPS else array

    def __matmul__(self, x: Any) -> Any:
        """Each member times its x, which is (m,), (S, m) or (S, m, k). One member broadcasts.

        Times an ensemble or a SciPy matrix, it is a new sparse ensemble.
        """
        if isinstance(x, Operator) or is_sparse(x):
            return self._plain()._of(matrix_product(self._own(), self._required_partner(x)))
        return multiply(self._crs, self._op, x)

    def matmul(self, x: ArrayLike, out: Any = None) -> Any:
        """`A @ x` for an array x. `out` has the result's shape and type, and may overlap x."""
        return multiply(self._crs, self._op, x, out)

    def as_linear_operator(self, member: int | None = None) -> LinearOperator:
        """A SciPy view of one member, or of all as one block-diagonal (S n, S m) operator."""
        from ._linear_operator import EnsembleOperator

        if member is None:
            return EnsembleOperator(self)
        first = as_position("member", member, len(self))
        return EnsembleOperator(self[first : first + 1])

    def __rmatmul__(self, x: object) -> NoReturn:
        raise TypeError("an ensemble multiplies from the left only; for x @ A, write A.T @ x")

    def __len__(self) -> int:
        return self._crs.shape[0]

    def __iter__(self) -> Iterator[csr_array]:
        return map(self._member, range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        """One member as a `scipy.sparse.csr_array`, or several as a smaller ensemble.

        A slice with step 1 shares this matrix's values. Every other key copies them.
        """
        if is_one_member(key):
            return self._member(key)
        return self._like(select_members(self._crs, key))

    def _member(self, index: int) -> csr_array:
        from scipy.sparse import csr_array

        crs = self._crs
        values = self._conjugated(crs.get_members(as_position("member", index, len(self)), 1)[0])
        indptr, indices = map(np.copy, crs.csr)
        member = csr_array((values, indices, indptr), shape=crs.shape[1:])
        return member.T.tocsr() if self._op in TRANSPOSING_OPS else member

    def diagonal(self, *, like: object = None) -> Any:
        """A copy of each member's diagonal, (S, min(n, m)), with zeros outside the pattern.

        It is a NumPy array, or of the kind and on the device of the array `like`.
        """
        return self._conjugated(get_diagonal(self._crs, like))

    def mean(self) -> Self:
        """The mean of each entry over the members, as an ensemble of one."""
        return self._like(self._crs.derive(lib.mps_crs_mean))

    def var(self, ddof: int = 0) -> Self:
        """Likewise the sum of |a - mean|^2 over S - ddof. It keeps the matrix's type."""
        return self._like(self._crs.derive(lib.mps_crs_variance, as_count("ddof", ddof)))

    def _factor(self, c: ArrayLike) -> Array:
        return self._conjugated(as_factor(c, self._crs))

    def __mul__(self, c: ArrayLike) -> Self:
        """A new matrix, times a number or one for each member."""
        return self._like(scaled(self._crs, self._factor(c)))

    __rmul__ = __mul__

    def __truediv__(self, c: ArrayLike) -> Self:
        return self._like(scaled(self._crs, self._factor(c), divides=True))

    def __neg__(self) -> Self:
        return self * -1

    def __imul__(self, c: ArrayLike) -> Self:
        scale(self._crs, self._factor(c))
        return self

    def __itruediv__(self, c: ArrayLike) -> Self:
        scale(self._crs, self._factor(c), divides=True)
        return self

    def _own(self) -> Crs:
        return self._crs if self._op == abi.MPS_OP_NONE else self.copy()._crs

    def _partner(self, other: object) -> Crs | None:
        """An ensemble or a SciPy matrix as a C matrix, or None for anything else."""
        if isinstance(other, Operator):
            return other._own()
        return stack_crs(self._crs.context, [other]) if is_sparse(other) else None

    def _required_partner(self, other: object) -> Crs:
        partner = self._partner(other)
        if partner is None:
            raise TypeError(f"expected an ensemble or a SciPy matrix, not {type(other).__name__}")
        return partner

    def _sum(self, alpha: float, beta: float, other: object) -> CrsMatrix:
        partner = self._partner(other)
        if partner is None:
            return cast("CrsMatrix", NotImplemented)
        return self._plain()._of(weighted_sum(alpha, self._own(), beta, partner))

    def __add__(self, other: object) -> CrsMatrix:
        """A new matrix on the union of the patterns. `other` is an ensemble or a SciPy matrix."""
        return self._sum(1, 1, other)

    def __radd__(self, other: object) -> CrsMatrix:
        starts_a_sum = isinstance(other, int) and other == 0
        return self.copy() if starts_a_sum else self._sum(1, 1, other)

    def __sub__(self, other: object) -> CrsMatrix:
        return self._sum(1, -1, other)

    def __rsub__(self, other: object) -> CrsMatrix:
        return self._sum(-1, 1, other)

    def copy(self) -> CrsMatrix:
        """What this view shows as a matrix of its own. Affine ones expand."""
        return self._plain()._of(Crs(self._crs.context, lib.mps_crs_transpose, self._crs, self._op))

    def __repr__(self) -> str:
        return f"{self._plain()!r}{_SUFFIXES[self._op]}"

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError("an ensemble is not a dense array; A[s].toarray() gives one member")

    def __copy__(self) -> Operator:
        return self._like(self._crs.convert(self.dtype))

    def __deepcopy__(self, memo: object) -> Operator:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        return Operator, (self._plain(), self._op)
