"""The C matrix behind a CrsMatrix: its life, its description, and its values in and out."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _abi as abi
from ._arrays import SCALAR_CODES, SCALAR_TYPES, Array, DType, broadcast
from ._context import Context, Handle
from ._graph import Pattern, read_csr
from ._library import lib
from ._operands import Operands, call_with
from ._routines import Routines

FORMS = {
    "general": abi.MPS_FORM_GENERAL,
    "symmetric": abi.MPS_FORM_SYMMETRIC,
    "hermitian": abi.MPS_FORM_HERMITIAN,
    "affine": abi.MPS_FORM_AFFINE,
}


def form_of(symmetric: bool, hermitian: bool) -> int:
    if symmetric and hermitian:
        raise ValueError("symmetric and hermitian cannot both be set")
    return FORMS["symmetric" if symmetric else "hermitian" if hermitian else "general"]


def crs_options(dtype: DType, form: int, storage: DTypeLike | None) -> abi.mps_crs_options:
    """Only the precision of `storage` counts, so "float32" serves complex matrices too."""
    stored: DType = dtype if storage is None else np.dtype(storage)
    if stored not in SCALAR_CODES:
        raise ValueError(f"storage is {stored}; expected 'float32' or 'float64'")
    bits, full = np.finfo(stored).bits, np.finfo(dtype).bits
    if bits > full:
        raise ValueError(f"storage is {stored}, which is wider than the matrix's {dtype}")
    return abi.mps_crs_options(SCALAR_CODES[dtype], form, bits < full)


class Crs(Handle):
    """The matrix that `create(*arguments, &matrix)` makes. `order` is that of its `set_values`."""

    def __init__(
        self,
        context: Context,
        create: Callable[..., int],
        *arguments: object,
        order: int = abi.MPS_ORDER_ENTRIES,
    ) -> None:
        super().__init__(context, lib.mps_crs_destroy)
        context.call(create, *arguments, self)
        info = self.info()
        self.shape: tuple[int, int, int] = info.members, info.rows, info.columns
        self.entries: int = info.entries
        self.dtype = SCALAR_TYPES[info.dtype]
        self.form: int = info.form
        self.float_storage: bool = info.float_storage
        self.is_halved = info.form in (abi.MPS_FORM_SYMMETRIC, abi.MPS_FORM_HERMITIAN)
        self.order = order
        self.origin = object(), 0  # whose values these are, and from which member on
        self.products = Routines(context, "mps_crs_apply")
        self._csr: tuple[Array, Array] | None = None
        self._widened: dict[DType, tuple[int, Crs]] = {}

    def info(self) -> abi.mps_crs_info:
        with self.context.lock:
            info: abi.mps_crs_info = lib.mps_crs_get_info(self)
        if not info.graph:
            raise ReferenceError("the matrix has been garbage-collected")
        return info

    @property
    def csr(self) -> tuple[Array, Array]:
        """`indptr` and `indices`."""
        if self._csr is None:
            self._csr = read_csr(self.info().graph)
        return self._csr

    def derive(self, create: Callable[..., int], *arguments: object) -> "Crs":
        """The matrix that `create(self, *arguments, &matrix)` makes from this one alone."""
        return Crs(self.context, create, self, *arguments, order=self.order)

    def range(self, first: int, count: int) -> "Crs":
        """Members that share this matrix's values."""
        part = self.derive(lib.mps_crs_range, first, count)
        part.origin = self.origin[0], self.origin[1] + first
        return part

    def gather(self, chosen: Array) -> "Crs":
        """A copy of the members in a contiguous array of int64."""
        return self.derive(lib.mps_crs_gather, len(chosen), chosen.ctypes.data)

    def convert(self, dtype: DType, form: int | None = None) -> "Crs":
        """A copy with the same storage."""
        form = self.form if form is None else form
        options = abi.mps_crs_options(SCALAR_CODES[dtype], form, self.float_storage)
        return self.derive(lib.mps_crs_convert, options)

    def widened(self, dtype: DType) -> "Crs":
        """This matrix in a type at least as wide, for reading. A copy lasts until values change."""
        if dtype == self.dtype:
            return self
        with self.context.lock:
            version = self.info().version
            self._widened = {key: kept for key, kept in self._widened.items() if kept[0] == version}
            if dtype not in self._widened:
                self._widened[dtype] = version, self.convert(dtype)
            return self._widened[dtype][1]

    def get_members(self, first: int, count: int, like: object = None) -> Any:
        return self._get((count, self.entries), like, lib.mps_crs_get_members, first)

    def get_coefficients(self, like: object = None) -> Any:
        return self._get((self.shape[0], self.info().terms), like, lib.mps_crs_get_coefficients)

    def _get(
        self, shape: tuple[int, int], like: object, get: Callable[..., int], *arguments: object
    ) -> Any:
        """What `get(self, *arguments, view)` writes, as an array of the kind of `like`."""
        operands = Operands(self.context, like)
        self.context.call(get, self, *arguments, operands.write_values(shape, self.dtype))
        return operands.finish()

    def set_values(self, values: Array, order: int) -> None:
        members = self.shape[0]
        if len(values) not in (1, members):
            raise ValueError(f"values has {len(values)} members, but the matrix has {members}")
        if len(values) != members:
            values = broadcast(values, (members, values.shape[1]))
        self.pass_array("values", values, lib.mps_crs_set_members, self, 0, order)

    def pass_array(
        self, name: str, array: Array, function: Callable[..., int], *arguments: object
    ) -> None:
        """Calls `function(*arguments, view)` with an array whose members come first."""
        call_with(self.context, name, array, partial(self.context.call, function, *arguments))


def create_crs(
    context: Context, pattern: Pattern, values: Array, options: abi.mps_crs_options
) -> Crs:
    """A matrix with `values`, (S, inputs), in the order of the pattern's inputs."""
    pattern.check_values(values)
    graph = pattern.create_graph(context)
    crs = Crs(context, lib.mps_crs_create, graph, len(values), options, order=abi.MPS_ORDER_INPUTS)
    crs.set_values(values, crs.order)
    return crs
