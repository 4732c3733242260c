"""What DLPack leaves to each array library: its current stream, and how it makes a result.

A library is only ever looked up in `sys.modules`, once one of its arrays has arrived.
"""

import sys
from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from typing import Any, NoReturn

import numpy as np

from . import _dlpack as dlpack

# A stream's address, and whatever keeps it alive.
Stream = tuple[int, object]
# Gives a new array and its address.
Maker = Callable[[], tuple[Any, int]]


class Kind:
    """Any library with `__dlpack__`, JAX among them.

    It shows no stream, so calls run on CUDA's default one and wait for it. Its arrays may be
    immutable, so a result is written first and handed over afterwards.
    """

    is_mutable = False

    def __init__(self, namespace: Any) -> None:
        self.namespace = namespace

    def namespace_of(self, array: Any) -> Any:
        """Where results come from: NumPy, for an array that names no library."""
        return self.namespace or getattr(array, "__array_namespace__", lambda: np)()

    def export(self, name: str, array: Any) -> object:
        """A capsule whose elements are ready for work on `stream`."""
        on_host = dlpack.gpu_of(*array.__dlpack_device__()) is None
        stream = None if on_host else dlpack.LEGACY_STREAM
        return array.__dlpack__(stream=stream, max_version=(1, 0))

    def stream(self, gpu: int) -> Stream:
        return 0, None

    def to_host(self, name: str, array: Any) -> Any:
        return np.asarray(array) if hasattr(array, "__array__") else np.from_dlpack(array)

    def to_floating(self, array: Any) -> Any:
        """Half precision as single, and integers as double, or the widest that is switched on."""
        xp, name = self.namespace_of(array), str(array.dtype)
        dtype = xp.complex64 if "complex" in name else xp.float32 if "float" in name else float
        return xp.asarray(array, dtype=dtype)

    def maker(self, shape: dlpack.Axes, dtype: np.dtype[Any], like: Any) -> Maker:
        """If mutable: of arrays on the device of `like`, with the first axis innermost."""
        raise NotImplementedError

    def locate(self, array: Any) -> tuple[int, Hashable]:
        """If mutable: the address, and all else that decides how a call treats the array."""
        raise NotImplementedError

    def note_change(self, array: Any) -> None:
        """If mutable: tells the library that `array` is being written."""


class _Tracer(Kind):
    """What stands for an array while JAX transforms a function. It has no memory to lend."""

    def export(self, name: str, array: Any) -> NoReturn:
        raise TypeError(
            f"{name} is a JAX tracer; expected a concrete array, since calls cannot be traced by "
            "jax.jit, jax.grad or jax.vmap"
        )

    to_host = export


class _CuPy(Kind):
    is_mutable = True

    def export(self, name: str, array: Any) -> object:
        return array.__dlpack__(stream=dlpack.NO_ORDERING)

    def stream(self, gpu: int) -> Stream:
        stream = self.namespace.cuda.get_current_stream(gpu)
        return stream.ptr, stream

    def to_host(self, name: str, array: Any) -> Any:
        return array.get()

    def maker(self, shape: dlpack.Axes, dtype: np.dtype[Any], like: Any) -> Maker:
        ndarray, device = self.namespace.ndarray, like.device
        gpu, current_gpu = device.id, self.namespace.cuda.runtime.getDevice

        def make() -> tuple[Any, int]:
            if current_gpu() == gpu:  # entering a device is slow
                array = ndarray(shape, dtype, order="F")
            else:
                with device:
                    array = ndarray(shape, dtype, order="F")
            return array, array.data.ptr

        return make

    def locate(self, array: Any) -> tuple[int, Hashable]:
        data = array.data
        return data.ptr, (array.shape, array.strides, array.dtype, data.device_id)


class _Torch(Kind):
    """Its `__dlpack__` and `cuda.current_stream` take microseconds, so this calls what they do."""

    is_mutable = True

    def __init__(self, torch: Any) -> None:
        super().__init__(torch)
        names = "float32", "float64", "complex64", "complex128"
        self._types = {np.dtype(name): getattr(torch, name) for name in names}
        self._to_dlpack = torch.utils.dlpack.to_dlpack

    def _check_untracked(self, name: str, array: Any) -> None:
        if array.requires_grad and self.namespace.is_grad_enabled():
            raise TypeError(
                f"{name} requires a gradient, which this call would lose; "
                "use mpsparse.torch, or pass its detach()"
            )

    def export(self, name: str, array: Any) -> object:
        self._check_untracked(name, array)
        if array.is_conj() or array.is_neg():  # DLPack has no such flags
            array = array.resolve_conj().resolve_neg()
        return self._to_dlpack(array)

    def stream(self, gpu: int) -> Stream:
        return self.namespace._C._cuda_getCurrentRawStream(gpu), None

    def to_host(self, name: str, array: Any) -> Any:
        self._check_untracked(name, array)
        return array.numpy(force=True)

    def maker(self, shape: dlpack.Axes, dtype: np.dtype[Any], like: Any) -> Maker:
        strides = dlpack.packed_strides(shape)
        empty = partial(
            self.namespace.empty_strided,
            shape,
            strides,
            dtype=self._types[dtype],
            device=like.device,
        )
        return lambda: (array := empty(), array.data_ptr())

    def locate(self, array: Any) -> tuple[int, Hashable]:
        try:
            return array.data_ptr(), (
                array.shape,
                array.stride(),
                array.dtype,
                array.device,
                array.requires_grad and self.namespace.is_grad_enabled(),
                array.is_conj(),
                array.is_neg(),
            )
        except RuntimeError:  # it is sparse, or has no storage
            return 0, ()

    def note_change(self, array: Any) -> None:
        if array.is_conj() or array.is_neg():
            raise ValueError("out is a lazily conjugated or negated view; expected a plain tensor")
        self.namespace.autograd.graph.increment_version(array)


_KNOWN = ("torch", "Tensor", _Torch), ("cupy", "ndarray", _CuPy), ("jax.core", "Tracer", _Tracer)


def kind_of(array: object) -> Kind | None:
    """None for NumPy's arrays, and for whatever only NumPy can make sense of."""
    return _kind_of_type(type(array))  # type: ignore[arg-type]


@lru_cache(maxsize=256)
def _kind_of_type(cls: type) -> Kind | None:
    if issubclass(cls, np.ndarray | np.generic) or not hasattr(cls, "__dlpack__"):
        return None
    for library, base, kind in _KNOWN:
        if issubclass(cls, getattr(sys.modules.get(library), base, ())):
            return kind(sys.modules[library])
    return Kind(None)
