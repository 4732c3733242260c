"""CrsMatrix, the ensemble matrix."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike, DTypeLike

from . import _abi as abi
from ._algebra import add_into
from ._arrays import Array, as_choice, as_members, as_scalar_type
from ._crs import FORMS, Crs, create_crs, crs_options, form_of
from ._diagonal import apply_dirichlet, change_diagonal, scale_sides
from ._graph import Pattern
from ._library import lib
from ._members import replace_members
from ._operands import placed
from ._operator import Operator
from ._state import arrays_of, crs_from

Form = Literal["general", "symmetric", "hermitian", "affine"]
_FORM_NAMES = {code: name for name, code in FORMS.items()}


class CrsMatrix(Operator):
    """S sparse matrices that share one pattern, given as zero-based CSR arrays. All are copied.

    Args:
        values: (S, nnz), or (nnz,) for one member. Integers become float64.
        indices: the column of each value, in any order within a row. Duplicates are summed.
        indptr: where each row starts in `indices`, and where the last one ends.
        shape: (rows, columns); square by default.
        device: "cpu", "cuda" or "cuda:N". None follows the values.
        symmetric: store one triangle. Give either triangle, or the full matrix, which is checked.
        hermitian: likewise, with the other triangle conjugated.
        storage: "float32" rounds the stored values, while arithmetic and vectors stay in double.
    """

    _op = abi.MPS_OP_NONE

    def __init__(
        self,
        values: ArrayLike,
        indices: ArrayLike,
        indptr: ArrayLike,
        shape: Sequence[int] | None = None,
        device: str | None = None,
        *,
        symmetric: bool = False,
        hermitian: bool = False,
        storage: DTypeLike | None = None,
    ) -> None:
        pattern = Pattern.from_csr(indices, indptr, shape)
        self._crs = _create(values, pattern, device, form_of(symmetric, hermitian), storage)

    @classmethod
    def from_triplets(
        cls,
        values: ArrayLike,
        rows: ArrayLike,
        columns: ArrayLike,
        shape: Sequence[int],
        device: str | None = None,
        *,
        symmetric: bool = False,
        hermitian: bool = False,
        storage: DTypeLike | None = None,
    ) -> "CrsMatrix":
        """A matrix with `values[:, k]` summed into (rows[k], columns[k]), in any order.

        The places are found once, so `set_values` reassembles it with no search.
        """
        pattern = Pattern.from_triplets(rows, columns, shape)
        return cls._of(_create(values, pattern, device, form_of(symmetric, hermitian), storage))

    @classmethod
    def _of(cls, crs: Crs) -> "CrsMatrix":
        matrix = cls.__new__(cls)
        matrix._crs = crs
        return matrix

    def _plain(self) -> "CrsMatrix":
        return self

    @property
    def indptr(self) -> Array:
        """Where each row starts in `indices`. Read-only."""
        return self._crs.csr[0].view()

    @property
    def indices(self) -> Array:
        """The column of each entry: sorted in each row, and without duplicates. Read-only."""
        return self._crs.csr[1].view()

    @property
    def form(self) -> str:
        """What is stored: "general", "symmetric", "hermitian" or "affine"."""
        return _FORM_NAMES[self._crs.form]

    @property
    def storage(self) -> str:
        """The precision of the stored values: "float32" or "float64"."""
        return "float32" if self._crs.float_storage or self.dtype.char in "fF" else "float64"

    @property
    def terms(self) -> int:
        """The number of terms of an affine matrix, and 0 for other forms."""
        return int(self._crs.info().terms)

    @property
    def value_bytes(self) -> int:
        """The bytes of the stored values, or of the terms and coefficients."""
        return int(self._crs.info().value_bytes)

    @property
    def nbytes(self) -> int:
        """`value_bytes` plus the bytes of the pattern."""
        return self.value_bytes + int(self._crs.info().index_bytes)

    def get_values(self, *, like: object = None) -> Any:
        """A copy of all values, (S, nnz), in the order of `indices`.

        It is a NumPy array, or of the kind and on the device of the array `like`.
        """
        return self._crs.get_members(0, len(self), like)

    def get_coefficients(self, *, like: object = None) -> Any:
        """Likewise a copy of an affine matrix's coefficients, (S, terms)."""
        return self._crs.get_coefficients(like)

    def get_terms(self) -> "CrsMatrix":
        """A copy of an affine matrix's terms, as the members of an ensemble."""
        return self._of(Crs(self._crs.context, lib.mps_crs_get_terms, self._crs))

    def set_values(self, values: ArrayLike, *, canonical: bool = False) -> None:
        """Replaces all values. One member's broadcast. After an error the matrix is unchanged.

        They come in the order of the constructor's `values`, which a copy, a conversion or a
        selection of members inherits. They come in the order of `indices` if the matrix had no
        such constructor, or with `canonical`.
        """
        order = abi.MPS_ORDER_ENTRIES if canonical else self._crs.order
        self._crs.set_values(as_members("values", values, "nnz"), order)

    def set_coefficients(self, coefficients: ArrayLike) -> None:
        """Replaces an affine matrix's coefficients, (S, terms). One member's broadcast."""
        array = as_members("coefficients", coefficients, "terms")
        self._crs.pass_array("coefficients", array, lib.mps_crs_set_coefficients, self._crs)

    def __setitem__(self, key: Any, other: object) -> None:
        """Replaces members by an ensemble's or a SciPy matrix, whose pattern lies within ours."""
        replace_members(self._crs, key, self._required_partner(other))

    def __iadd__(self, other: object) -> "CrsMatrix":
        """Adds in place, so the other's pattern must lie within ours."""
        add_into(self._crs, self._required_partner(other), 1, 1)
        return self

    def __isub__(self, other: object) -> "CrsMatrix":
        add_into(self._crs, self._required_partner(other), -1, 1)
        return self

    def set_diagonal(self, diagonal: ArrayLike) -> None:
        """Takes a number, (n,), (S, 1) or (S, n). The pattern must hold the whole diagonal."""
        change_diagonal(self._crs, lib.mps_crs_set_diagonal, diagonal)

    def add_diagonal(self, diagonal: ArrayLike) -> None:
        """Likewise adds to the diagonal. A number or (S, 1) adds a multiple of I."""
        change_diagonal(self._crs, lib.mps_crs_add_diagonal, diagonal)

    def scale(self, left: ArrayLike | None = None, right: ArrayLike | None = None) -> None:
        """A = diag(left) A diag(right). A symmetric or Hermitian matrix needs equal sides."""
        scale_sides(self._crs, left, right)

    def apply_dirichlet(
        self,
        rows: ArrayLike,
        values: ArrayLike | None = None,
        rhs: ArrayLike | None = None,
        *,
        keep_symmetry: bool | None = None,
    ) -> Any:
        """Imposes x[rows] = values by turning those rows into the identity's.

        Args:
            rows: a list of rows or a mask.
            values: a number, (count,), (S, count) or (S, count, k); zero by default.
            rhs: the right-hand side, which is left as it is.
            keep_symmetry: also clear those columns, and move them to the right-hand side. It is
                the default for the symmetric and Hermitian forms, which need it.

        Returns:
            The new right-hand side, if one was given.
        """
        keep = self._crs.is_halved if keep_symmetry is None else bool(keep_symmetry)
        return apply_dirichlet(self._crs, rows, values, rhs, keep)

    def convert(
        self,
        form: Form | None = None,
        *,
        dtype: DTypeLike | None = None,
        storage: DTypeLike | None = None,
    ) -> "CrsMatrix":
        """A copy in another form, type or storage. What is not given stays as it is."""
        crs = self._crs
        options = crs_options(
            crs.dtype if dtype is None else as_scalar_type(dtype),
            crs.form if form is None else as_choice("form", form, FORMS),
            "float32" if storage is None and crs.float_storage else storage,
        )
        return self._of(crs.derive(lib.mps_crs_convert, options))

    def astype(self, dtype: DTypeLike) -> "CrsMatrix":
        """A copy in another type. A complex matrix does not convert to a real type."""
        return self.convert(dtype=dtype)

    def copy(self) -> "CrsMatrix":
        """A matrix with its own values."""
        return self.convert()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (arrays_of(self._crs), self.device)

    def __repr__(self) -> str:
        members, n, m = self.shape
        stored = ", stored as float32" if self._crs.float_storage else ""
        return (
            f"<CrsMatrix: {members} x ({n} x {m}), {self.nnz} entries, "
            f"{self.form} {self.dtype}{stored}, on {self.device}>"
        )


def _unpickle(arrays: Mapping[str, Array], device: str) -> CrsMatrix:
    return CrsMatrix._of(crs_from(arrays, device))


def crs_of(matrix: object) -> Crs:
    if not isinstance(matrix, CrsMatrix):
        raise TypeError(f"matrix must be a CrsMatrix, not {type(matrix).__name__}")
    return matrix._crs


def _create(
    values: ArrayLike, pattern: Pattern, device: str | None, form: int, storage: DTypeLike | None
) -> Crs:
    context, array = placed(as_members("values", values, "nnz"), device)
    return create_crs(context, pattern, array, crs_options(array.dtype, form, storage))
