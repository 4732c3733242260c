"""Brings a call's arrays to where its context computes, and its result back as the same kind."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from . import _abi as abi
from ._arrays import (
    SCALAR_CODES,
    Array,
    DType,
    address_of,
    as_output,
    as_scalars,
    check_no_loss,
    converted,
    pack_view,
    view_of,
)
from ._borrowed import Borrowed
from ._context import Context, Handle, context_for
from ._dlpack import Axes, Export, packed_strides
from ._kinds import Stream
from ._library import lib

T = TypeVar("T")


class _Buffer(Handle):
    """Raw memory on the context's device."""

    def __init__(self, context: Context, size: int) -> None:
        super().__init__(context, partial(lib.mps_memory_free, context.pointer))
        if size >= 2**63:
            raise MemoryError(f"an operand needs {size} bytes")
        self.size = size
        label = b"staged operand"
        context.call(lib.mps_memory_allocate, context.pointer, label, context.space, size, 1, self)


class Operands:
    """The arrays of one C call. Vectors have the axes (S,), (S, rows) or (S, rows, columns).

    C works in place on arrays that are where the context computes, on their library's stream. Host
    arrays reach a GPU through buffers that the context lends until `finish`, so a repeated call
    allocates nothing there. The result is of the kind of `like`, or else of the first array read.
    """

    __slots__ = (
        "_buffers",
        "_context",
        "_fetch",
        "_held",
        "_like",
        "_result",
        "_streams",
        "_waits",
    )

    def __init__(self, context: Context, like: object = None) -> None:
        self._context = context
        self._like: Any = None if like is None else as_scalars("like", like)
        self._held: list[object] = []
        self._buffers: list[_Buffer] = []
        self._streams: list[Stream] = []
        self._waits = False
        self._result: Any = None
        self._fetch: tuple[abi.mps_view, abi.mps_view] | None = None
        if isinstance(self._like, Borrowed):
            self._admit("like", self._like)

    def view(self, name: str, array: Array | Borrowed) -> abi.mps_view:
        """`array` as it lies, for a call that takes any space and type."""
        if not isinstance(array, Borrowed):
            self._held.append(array)
            return view_of(array)
        self._admit(name, array)
        pad = 4 - array.ndim
        view = abi.mps_view()
        axes = *array.shape, *(1,) * pad, *array.steps, *(0,) * pad
        code, place = SCALAR_CODES[array.dtype], self._place(array.gpu)
        pack_view(view, 0, array.data, *axes, array.ndim, code, *place)
        return view

    def read(self, name: str, array: Array | Borrowed, dtype: DType) -> abi.mps_view:
        """A vector with the values of `array`."""
        context = self._context
        if self._like is None:
            self._like = array
        converts = array.dtype != dtype
        if converts:
            check_no_loss(name, array.dtype, dtype)
            if not context.on_gpu and not isinstance(array, Borrowed):
                array, converts = converted(array, dtype), False
        given = self._vector_of(name, array)
        if not converts and given.space == context.space:
            return given
        staged = self._stage(array.shape, dtype)
        context.call(lib.mps_view_copy, context.pointer, staged, given)
        return staged

    def write(
        self, shape: Axes, dtype: DType, start: Array | None = None, out: object = None
    ) -> abi.mps_view:
        """The vector whose values `finish` returns, in `out` if given. At first it has `start`."""
        context = self._context
        if out is None:
            vector = self._new_result(shape, dtype)
        else:
            self._result, vector = out, self._vector_of("out", as_output(out, shape, dtype))
        if vector.space != context.space:
            self._fetch = vector, self._stage(shape, dtype)
            vector = self._fetch[1]
        if start is not None:
            given = self._vector_of("the first guess", start)
            context.call(lib.mps_view_copy, context.pointer, vector, given)
        return vector

    def write_values(self, shape: tuple[int, int], dtype: DType) -> abi.mps_view:
        """Likewise a view (values, members), for a call that writes to any space."""
        view = self._new_result(shape, dtype)
        view.rank, view.extent[1:3], view.stride[1] = 2, [shape[0], 1], view.stride[2]
        return view

    def finish(self) -> Any:
        """Ends the call, and returns what it wrote."""
        context, like = self._context, self._like
        if self._fetch:
            context.call(lib.mps_view_copy, context.pointer, *self._fetch)
        if self._waits:
            context.call(lib.mps_context_fence, context.pointer)
        for stream in self._streams:  # another array or thread may have moved the context since
            context.follow(stream)
        if self._buffers:
            context.idle_buffers += reversed(self._buffers)
        if type(self._result) is _Unsent:
            return like.kind.namespace_of(like.source).from_dlpack(self._result.array)
        return self._result

    def _new_result(self, shape: Axes, dtype: DType) -> abi.mps_view:
        like = self._like
        if type(like) is not Borrowed:
            self._result = np.empty(shape, dtype, "F")
            return self._vector(address_of(self._result), None, dtype, shape, packed_strides(shape))
        if like.kind.is_mutable:
            self._result, data = like.kind.maker(shape, dtype, like.source)()
            return self._vector(data, like.gpu, dtype, shape, packed_strides(shape))
        # C's order is the one that every importer takes.
        if like.gpu is None:
            self._result = _Unsent(np.empty(shape, dtype))
            return self._vector_of("the result", self._result.array)
        buffer = _Buffer(self._context, math.prod(shape) * dtype.itemsize)
        data = buffer.value or 0
        self._result = _Unsent(Export(buffer, data, like.gpu, dtype, shape))
        return self._vector(data, like.gpu, dtype, shape, packed_strides(shape[::-1])[::-1])

    def _admit(self, name: str, array: Borrowed) -> None:
        """Keeps `array` alive, and orders the call after the work that its library has queued."""
        self._held.append(array)
        context = self._context
        if array.gpu is None:
            return
        if array.gpu != context.gpu:
            raise ValueError(f"{name} is on {array.device}, but the matrix is on {context.name}")
        stream = array.kind.stream(array.gpu)
        context.follow(stream)
        self._streams.append(stream)
        self._waits |= not array.kind.is_mutable

    def _place(self, gpu: int | None) -> tuple[int, int]:
        """A view's space and context."""
        if gpu is None:
            return abi.MPS_SPACE_HOST, 0
        return abi.MPS_SPACE_DEVICE, self._context.pointer.value or 0

    def _vector_of(self, name: str, array: Array | Borrowed) -> abi.mps_view:
        if isinstance(array, Borrowed):
            self._admit(name, array)
            return self._vector(array.data, array.gpu, array.dtype, array.shape, array.steps)
        self._held.append(array)
        data, size = address_of(array), array.itemsize
        steps = [stride // size for stride in array.strides]
        return self._vector(data, None, array.dtype, array.shape, steps)

    def _vector(
        self, data: int, gpu: int | None, dtype: DType, shape: Axes, steps: Axes | list[int]
    ) -> abi.mps_view:
        """Moves the member axis from first to last."""
        members, rows, columns = (*shape, 1, 1)[:3]
        i, j, k = (*steps, 0, 0)[:3]
        space, context = self._place(gpu)
        view, code = abi.mps_view(), SCALAR_CODES[dtype]
        pack_view(view, 0, data, rows, columns, members, 1, j, k, i, 0, 3, code, space, context)
        return view

    def _stage(self, shape: Axes, dtype: DType) -> abi.mps_view:
        """A vector where the context computes, laid out as results are.

        Buffers come back in the order of their last use, so each call finds its own again.
        """
        context = self._context
        size = math.prod(shape) * dtype.itemsize
        with context.lock:
            buffer = context.idle_buffers.pop() if context.idle_buffers else None
        if buffer is None or buffer.size < size:
            del buffer  # freed before the larger one is allocated
            buffer = _Buffer(context, size)
        self._buffers.append(buffer)
        return self._vector(buffer.value or 0, context.gpu, dtype, shape, packed_strides(shape))


class _Unsent:
    """A result that its library gets only once it is written."""

    def __init__(self, array: Any) -> None:
        self.array = array


def placed(array: Array, device: str | None) -> tuple[Context, Array]:
    """A new matrix's context, which by default follows `array`, and that array within its reach."""
    home = array.device if isinstance(array, Borrowed) else "cpu"
    context = context_for(home if device is None else device)
    return context, array if home in ("cpu", context.name) else np.asarray(array)


def call_with(context: Context, name: str, array: Array, call: Callable[[abi.mps_view], T]) -> T:
    """`call(view)`, on a view of `array` with its axes reversed, so that members come last."""
    operands = Operands(context)
    result = call(operands.view(name, array.T))
    operands.finish()
    return result
