"""Turns the caller's arguments into arrays that C can read, and describes them as views."""

import operator
import struct
from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _abi as abi
from ._borrowed import Borrowed, borrow
from ._dlpack import MEMORY
from ._kinds import kind_of

Array = NDArray[Any]
DType = np.dtype[Any]

SCALAR_CODES: dict[DType, int] = {
    np.dtype(np.float64): abi.MPS_FLOAT64,
    np.dtype(np.float32): abi.MPS_FLOAT32,
    np.dtype(np.complex128): abi.MPS_COMPLEX128,
    np.dtype(np.complex64): abi.MPS_COMPLEX64,
}
SCALAR_TYPES = {code: dtype for dtype, code in SCALAR_CODES.items()}


def contents_of(array: Array) -> str:
    """For an error: its type, or that of the one object which NumPy could not take apart."""
    is_opaque = array.dtype == object and array.ndim == 0
    return f"a {type(array.item()).__name__}" if is_opaque else str(array.dtype)


def _as_numpy(name: str, data: object) -> Array:
    try:
        return np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from error


def _computed_type(name: str, array: Array) -> DType:
    """The type that the library computes in for such data."""
    dtype = array.dtype
    if dtype.kind in "biu":
        return np.dtype(np.float64)
    if dtype.char not in "efdFD":
        raise TypeError(
            f"{name} is {contents_of(array)}; "
            "expected numbers of at most double precision, in a dense array"
        )
    return np.promote_types(dtype, np.float32)


def as_scalar_type(dtype: DTypeLike) -> DType:
    """A type that the caller asks for."""
    if np.dtype(dtype) not in SCALAR_CODES:
        names = ", ".join(map(str, SCALAR_CODES))
        raise TypeError(f"dtype is {np.dtype(dtype)}; expected one of {names}")
    return np.dtype(dtype)


def converted(array: Array, dtype: DType) -> Array:
    """An aligned copy with the first axis innermost. Broadcast axes stay broadcast."""
    if 0 not in array.strides:
        return array.astype(dtype, order="F")
    distinct = array[tuple(slice(None if stride else 1) for stride in array.strides)]
    return np.broadcast_to(distinct.astype(dtype, order="F"), array.shape)


def broadcast(array: Array, shape: tuple[int, ...]) -> Array:
    if isinstance(array, Borrowed):
        return cast(Array, array.broadcast(shape))
    return np.broadcast_to(array, shape)


def on_host(data: object, name: str = "an array") -> Array:
    """Indices, masks and the like, which C reads on the host, from any kind of array."""
    kind = kind_of(data)
    return _as_numpy(name, data if kind is None else kind.to_host(name, data))


def as_scalars(name: str, data: Any, beside: DType | None = None) -> Array:
    """`data` as an array of a scalar type, copied only if a view cannot describe it.

    Another library's array stays where it is, and comes back as a `Borrowed`. As in NumPy, a Python
    number takes the precision of the type that it stands `beside`.
    """
    if beside is not None and type(data) in (int, float, complex):
        lowest = np.complex64 if isinstance(data, complex) else np.float32
        return np.asarray(data, np.promote_types(np.finfo(beside).dtype, lowest))
    if type(data) is not np.ndarray and (kind := kind_of(data)):
        return cast(Array, borrow(name, kind, data))
    array = _as_numpy(name, data)
    if array.dtype not in SCALAR_CODES:
        return converted(array, _computed_type(name, array))
    flags = array.flags
    if flags.aligned and (flags.forc or not any(step % array.itemsize for step in array.strides)):
        return array
    return converted(array, array.dtype)


def _may_overlap(array: Array) -> bool:
    """As C judges it: each axis must step past all that the finer ones reach."""
    steps = array.steps if isinstance(array, Borrowed) else array.strides
    reach = 0
    for step, extent in sorted(zip(map(abs, steps), array.shape, strict=True)):
        if extent > 1 and step <= reach:
            return array.size > 0
        reach += step * (extent - 1)
    return False


def as_output(out: Any, shape: tuple[int, ...], dtype: DType) -> Array:
    """The caller's array for a result, which is never converted or broadcast."""
    kind = kind_of(out)
    if not (kind.is_mutable if kind else isinstance(out, np.ndarray)):
        raise TypeError(f"out is a {type(out).__name__}; expected a NumPy, CuPy or torch array")
    array = as_scalars("out", out)
    is_in_place = (array.source if isinstance(array, Borrowed) else array) is out
    if array.dtype != dtype or (not is_in_place and out.dtype != dtype):
        raise TypeError(f"out is {out.dtype}; expected {dtype}")
    if array.shape != shape:
        raise ValueError(f"out has shape {array.shape}; expected {shape}")
    if not (kind or (out.flags.writeable and (is_in_place or np.may_share_memory(array, out)))):
        raise ValueError("out is read-only or not aligned; expected an array that can be written")
    if _may_overlap(array):
        raise ValueError(
            "out has strides that let elements overlap, as after an expand or a broadcast; "
            "expected each element to have its own memory"
        )
    if kind:
        kind.note_change(out)
    return array


def as_members(name: str, data: ArrayLike, length: str) -> Array:
    """`data` with the axes (S, length). One axis is one member."""
    array = as_scalars(name, data)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} has shape {array.shape}; expected ({length},) or (S, {length})")
    return array if array.ndim == 2 else array[None]


def as_indices(name: str, data: ArrayLike) -> Array:
    """A contiguous copy in 32 or 64 bits: no other thread can change it once C has checked it."""
    array = on_host(data, name)
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"{name} is {contents_of(array)}; expected integers of at most 64 bits")
    if array.ndim != 1:
        raise ValueError(f"{name} has shape {array.shape}; expected one axis")
    if array.size > abi.MPS_MAX_COUNT + 1:
        raise ValueError(f"{name} has {array.size} elements; the limit is {abi.MPS_MAX_COUNT}")
    if not np.can_cast(array.dtype, np.int64) and array.size and array.max() >= 2**63:
        raise ValueError(f"{name} holds {array.max()}, which is out of range")
    return array.astype(np.int32 if np.can_cast(array.dtype, np.int32) else np.int64)


def as_integer(name: str, value: int) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None


def as_count(name: str, value: int, least: int = 0, most: int = abi.MPS_MAX_COUNT) -> int:
    """`value` as a size that C takes. ctypes would silently cut a wider one."""
    count = as_integer(name, value)
    if not least <= count <= most:
        bound = f"at least {least}" if count < least else f"at most {most}"
        raise ValueError(f"{name} is {count}; expected {bound}")
    return count


def as_position(name: str, index: int, count: int) -> int:
    """One of `count` members or rows, counted from the end if negative."""
    position = as_integer(name, index)
    if not -count <= position < count:
        raise IndexError(f"{name} {position} is out of range for {count} {name}s")
    return position % count


def as_chosen(name: str, key: ArrayLike, count: int) -> Array:
    """The 64-bit positions that a mask or a list of positions names."""
    array = on_host(key, f"{name}s")
    if array.dtype.kind not in "biu" and array.size:
        raise TypeError(f"{name}s is {contents_of(array)}; expected a list of integers or a mask")
    if array.dtype == bool:
        if array.shape != (count,):
            raise IndexError(f"the mask has shape {array.shape}, but there are {count} {name}s")
        array = np.flatnonzero(array)
    chosen = as_indices(f"the list of {name}s", array).astype(np.int64)
    if chosen.size:
        as_position(name, chosen.min(), count)
        as_position(name, chosen.max(), count)
        chosen %= count
    return chosen


def check_no_loss(name: str, source: DType, target: DType) -> None:
    if source.kind == "c" and target.kind != "c":
        raise TypeError(f"{name} is {source}, and {target} would drop the imaginary part")


def as_choice(name: str, word: object, codes: Mapping[Any, int]) -> int:
    if word not in codes:
        raise ValueError(f"{name} is {word!r}; expected one of {', '.join(map(repr, codes))}")
    return codes[word]


# A view's fields up to its label. Packing them is much faster than setting them.
pack_view = struct.Struct("PqqqqqqqqiiixP").pack_into


_read_pointer = struct.Struct("P").unpack_from


def address_of(array: Array) -> int:
    """NumPy's `PyArray_DATA`, the first field after an object's head. Its Python ways are slow."""
    address: int = _read_pointer(MEMORY, id(array) + object.__basicsize__)[0]
    return address


def view_of(array: Array) -> abi.mps_view:
    """Describes a NumPy array of at most three axes from `as_scalars`, which must outlive it."""
    view = abi.mps_view()
    rank, size = array.ndim, array.itemsize
    a, b, c = array.shape + (1,) * (3 - rank)
    i, j, k = array.strides + (0,) * (3 - rank)
    data, code = address_of(array), SCALAR_CODES[array.dtype]
    i, j, k = i // size, j // size, k // size
    pack_view(view, 0, data, a, b, c, 1, i, j, k, 0, rank, code, abi.MPS_SPACE_HOST, 0)
    return view
