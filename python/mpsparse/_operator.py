"""What a matrix and its transposes have in common: a shape, a type, a device and a product."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from . import _abi as abi
from ._arrays import Array, DType, as_member
from ._crs import Crs
from ._members import is_one_member, select_members
from ._product import TRANSPOSING_OPS, multiply

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from ._matrix import CrsMatrix

_CONJUGATING_OPS = (abi.MPS_OP_ADJOINT, abi.MPS_OP_CONJUGATE)
_SUFFIXES = {abi.MPS_OP_TRANSPOSE: ".T", abi.MPS_OP_ADJOINT: ".H", abi.MPS_OP_CONJUGATE: ".conj()"}


class Operator:
    """A matrix as `A.T`, `A.H` or `A.conj()` shows it: no copy, so it follows A's values."""

    # NumPy then leaves `array * A` and `array @ A` to this class.
    __array_ufunc__ = None

    def __init__(self, matrix: "CrsMatrix", op: int) -> None:
        self._matrix = matrix
        self._crs: Crs = matrix._crs
        self._op = op

    def _plain(self) -> "CrsMatrix":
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
    def T(self) -> "Operator":
        """Each member's transpose."""
        return self._turned(transpose=True, conjugate=False)

    @property
    def H(self) -> "Operator":
        """Each member's conjugate transpose."""
        return self._turned(transpose=True, conjugate=True)

    def conj(self) -> "Operator":
        """Each member's complex conjugate."""
        return self._turned(transpose=False, conjugate=True)

    def _turned(self, transpose: bool, conjugate: bool) -> "Operator":
        transpose ^= self._op in TRANSPOSING_OPS
        conjugate ^= self._op in _CONJUGATING_OPS
        if transpose:
            op = abi.MPS_OP_ADJOINT if conjugate else abi.MPS_OP_TRANSPOSE
        else:
            op = abi.MPS_OP_CONJUGATE if conjugate else abi.MPS_OP_NONE
        return self._plain() if op == abi.MPS_OP_NONE else Operator(self._plain(), op)

    def _like(self, matrix: "CrsMatrix") -> "Operator":
        """Another matrix, transposed and conjugated as this one is."""
        return matrix if self._op == abi.MPS_OP_NONE else Operator(matrix, self._op)

    def __matmul__(self, x: ArrayLike) -> Array:
        """Each member times its x, which is (m,), (S, m) or (S, m, k). One member broadcasts."""
        return multiply(self._crs, self._op, x)

    def __rmatmul__(self, x: object) -> NoReturn:
        raise TypeError("an ensemble multiplies from the left only; for x @ A, write A.T @ x")

    def __len__(self) -> int:
        return self._crs.shape[0]

    def __iter__(self) -> Iterator["csr_array"]:
        return map(self._member, range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        """One member as a `scipy.sparse.csr_array`, or several as a smaller ensemble.

        A slice with step 1 shares this matrix's values. Every other key copies them.
        """
        if is_one_member(key):
            return self._member(key)
        return self._like(self._plain()._of(select_members(self._crs, key)))

    def _member(self, index: int) -> "csr_array":
        from scipy.sparse import csr_array

        crs = self._crs
        values = crs.get_members(as_member(index, len(self)), 1)[0]
        indptr, indices = map(np.copy, crs.csr)
        member = csr_array((values, indices, indptr), shape=crs.shape[1:])
        member = member.conj() if self._op in _CONJUGATING_OPS else member
        return member.T.tocsr() if self._op in TRANSPOSING_OPS else member

    def __repr__(self) -> str:
        return f"{self._plain()!r}{_SUFFIXES[self._op]}"

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError("an ensemble is not a dense array; A[s].toarray() gives one member")

    def __copy__(self) -> "Operator":
        return self._like(self._plain().copy())

    def __deepcopy__(self, memo: object) -> "Operator":
        return self.__copy__()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "an ensemble cannot be pickled; send A.get_values(), A.indices and A.indptr instead"
        )
