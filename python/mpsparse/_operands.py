"""Brings a call's vectors to where its context computes, and its results back."""

from functools import partial

import numpy as np

from . import _abi as abi
from ._arrays import SCALAR_CODES, Array, DType, check_no_loss, converted, view_of
from ._context import Context, Handle
from ._library import lib


class _Buffer(Handle):
    """Raw memory on the context's device."""

    def __init__(self, context: Context, size: int) -> None:
        super().__init__(context, partial(lib.mps_memory_free, context.pointer))
        self.size = size
        label = b"staged operand"
        context.call(lib.mps_memory_allocate, context.pointer, label, context.space, size, 1, self)


class Operands:
    """The vectors of one C call, each an array with the axes (S,), (S, rows) or (S, rows, columns).

    On the host, C works on the arrays themselves. For a GPU they pass through buffers that the
    context lends until `finish`, so a repeated call allocates nothing there.
    """

    __slots__ = ("_buffers", "_context", "_inputs", "_outputs")

    def __init__(self, context: Context) -> None:
        self._context = context
        self._inputs: list[Array] = []
        self._outputs: list[tuple[Array, abi.mps_view]] = []
        self._buffers: list[_Buffer] = []

    def read(self, name: str, array: Array, dtype: DType) -> abi.mps_view:
        """A vector with the values of `array`."""
        check_no_loss(name, array.dtype, dtype)
        context = self._context
        if not context.on_gpu:
            if array.dtype != dtype:
                array = converted(array, dtype)
            self._inputs.append(array)
            return _vector_of(array)
        given = _vector_of(array)
        staged = self._stage(given, dtype)
        context.call(lib.mps_view_copy, context.pointer, staged, given)
        return staged

    def write(
        self, shape: tuple[int, ...], dtype: DType, start: Array | None = None
    ) -> tuple[Array, abi.mps_view]:
        """A new array, and the vector whose values it gets by `finish`, at first `start`'s."""
        context = self._context
        array = np.empty(shape, dtype, "F")
        vector = _vector_of(array)
        if context.on_gpu:
            vector = self._stage(vector, dtype)
            self._outputs.append((array, vector))
        if start is not None:
            context.call(lib.mps_view_copy, context.pointer, vector, _vector_of(start))
        return array, vector

    def finish(self) -> None:
        context = self._context
        for array, staged in self._outputs:
            context.call(lib.mps_view_copy, context.pointer, _vector_of(array), staged)
        context.idle_buffers += reversed(self._buffers)

    def _stage(self, like: abi.mps_view, dtype: DType) -> abi.mps_view:
        """A vector on the device with the extents of `like`, laid out as results are."""
        context = self._context
        rows, columns, members, _ = like.extent
        buffer = self._take_buffer(rows * columns * members * dtype.itemsize)
        return abi.mps_view(
            data=buffer.value,
            extent=like.extent,
            stride=(members, rows * members, 1),
            rank=3,
            dtype=SCALAR_CODES[dtype],
            space=context.space,
            context=context.pointer,
        )

    def _take_buffer(self, size: int) -> _Buffer:
        """Buffers come back in the order of their last use, so each call finds its own again."""
        context = self._context
        if size >= 2**63:
            raise MemoryError(f"an operand needs {size} bytes")
        with context.lock:
            buffer = context.idle_buffers.pop() if context.idle_buffers else None
        if buffer is None or buffer.size < size:
            del buffer  # freed before the larger one is allocated
            buffer = _Buffer(context, size)
        self._buffers.append(buffer)
        return self._buffers[-1]


def _vector_of(array: Array) -> abi.mps_view:
    if array.ndim == 2:
        return view_of(array.T[:, None])
    return view_of(array.transpose(1, 2, 0) if array.ndim == 3 else array[None, None])
