"""DLPack capsules through ctypes: reading another library's, and lending memory of ours.

No capsule is ever consumed or made here, so every destructor that runs is its producer's C code.
"""

import ctypes
import struct
from collections.abc import Callable
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13  # DLDeviceType
LEGACY_STREAM, NO_ORDERING = 1, -1  # what `__dlpack__` takes beside a stream's address

# DLDataType as one little-endian word: the code, the bits and one lane.
_TYPES = {
    code | dtype.itemsize << 11 | 1 << 16: dtype
    for code, letters in ((2, "fd"), (5, "FD"))
    for dtype in map(np.dtype, letters)
}
_TENSOR = struct.Struct("PiiiIPPQ")  # data, device type and id, ndim, dtype, shape, strides, offset
_DEVICE = struct.Struct("ii")
_VERSIONED_HEADER = 32  # the bytes before the tensor in a DLManagedTensorVersioned
_AXES = [struct.Struct(f"{ndim}q").unpack_from for ndim in range(65)]
# Addresses as offsets into one buffer, which `struct` reads several times faster than ctypes does.
MEMORY = memoryview((ctypes.c_char * (2**63 - 1)).from_address(0))

_pointer_in: Callable[[object, bytes], int] = ctypes.PYFUNCTYPE(
    ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p
)(("PyCapsule_GetPointer", ctypes.pythonapi))

Axes = tuple[int, ...]


def read(capsule: object) -> tuple[int, int | None, np.dtype[Any] | None, Axes, Axes]:
    """The address, GPU, scalar type, shape and strides in elements, valid while `capsule` lives.

    The GPU is None on the host, and the type is None unless the library computes in it.
    """
    try:
        tensor = _pointer_in(capsule, b"dltensor")
    except ValueError:
        tensor = _pointer_in(capsule, b"dltensor_versioned") + _VERSIONED_HEADER
    data, device, gpu, ndim, word, extents, steps, offset = _TENSOR.unpack_from(MEMORY, tensor)
    if device != CUDA:
        gpu = gpu_of(device, gpu)
    unpack = _AXES[ndim]
    shape = unpack(MEMORY, extents)
    strides = unpack(MEMORY, steps) if steps else packed_strides(shape[::-1])[::-1]
    dtype = _TYPES.get(word)
    if gpu is not None and dtype is not None and ndim and max(strides) >> 59 > 0:
        # CuPy divides a negative stride in bytes as if it were unsigned.
        strides = tuple(ctypes.c_int64(s * dtype.itemsize).value // dtype.itemsize for s in strides)
    return data + offset, gpu, dtype, shape, strides


def gpu_of(device_type: int, number: int) -> int | None:
    if device_type in (CPU, CUDA_HOST):
        return None
    if device_type in (CUDA, CUDA_MANAGED):
        return number
    raise ValueError(f"an array is on DLPack's device type {device_type}; expected the CPU or CUDA")


@lru_cache(maxsize=64)
def packed_strides(shape: Axes) -> Axes:
    """With the first axis innermost."""
    strides, step = [], 1
    for extent in shape:
        strides.append(step)
        step *= extent or 1
    return tuple(strides)


class Export:
    """Finished, C-ordered memory on a GPU, for a `from_dlpack` that then keeps `owner` alive."""

    def __init__(
        self, owner: object, data: int, gpu: int, dtype: np.dtype[Any], shape: Axes
    ) -> None:
        interface = {"version": 3, "data": (data, False), "typestr": dtype.str, "shape": shape}
        self._memory = SimpleNamespace(__array_interface__=interface, owner=owner)
        self._gpu = gpu

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self._gpu

    def __dlpack__(self, **request: object) -> object:
        # NumPy makes the capsule without reading an element. Only the device needs correcting.
        capsule = np.asarray(self._memory).__dlpack__()
        _DEVICE.pack_into(MEMORY, _pointer_in(capsule, b"dltensor") + 8, CUDA, self._gpu)
        return capsule
