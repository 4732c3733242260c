"""Another library's array, on the host or a GPU, described in place."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _dlpack as dlpack
from ._kinds import Kind


@dataclass(slots=True, eq=False, repr=False)
class Borrowed:
    """It has the part of an ndarray's interface that the package uses, and goes wherever one does.

    `steps` are the strides in elements. The capsule keeps the memory alive.
    """

    data: int
    gpu: int | None
    dtype: np.dtype[Any]
    shape: dlpack.Axes
    steps: dlpack.Axes
    kind: Kind
    source: Any
    capsule: object

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def device(self) -> str:
        return "cpu" if self.gpu is None else f"cuda:{self.gpu}"

    @property
    def T(self) -> Borrowed:
        return self._with(self.shape[::-1], self.steps[::-1])

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: object) -> Borrowed:
        """`[None]` adds a first axis, and `[..., None]` a last one."""
        if key is None:
            return self._with((1, *self.shape), (0, *self.steps))
        if key == (..., None):
            return self._with((*self.shape, 1), (*self.steps, 0))
        raise NotImplementedError(key)

    def broadcast(self, shape: dlpack.Axes) -> Borrowed:
        """To a shape that the caller has checked."""
        steps = (0 if n == 1 else step for n, step in zip(self.shape, self.steps, strict=True))
        return self._with(shape, (0,) * (len(shape) - self.ndim) + tuple(steps))

    def conj(self) -> Borrowed:
        """Of the whole source, with any first axis that was added."""
        result = borrow("an operand", self.kind, self.source.conj())
        return result[None] if result.ndim < self.ndim else result

    def __array__(self, dtype: object = None, copy: object = None) -> Any:
        """Likewise the source's values on the host, for a check that has to read them."""
        return np.broadcast_to(self.kind.to_host("an operand", self.source), self.shape)

    def _with(self, shape: dlpack.Axes, steps: dlpack.Axes) -> Borrowed:
        return Borrowed(
            self.data, self.gpu, self.dtype, shape, steps, self.kind, self.source, self.capsule
        )


def borrow(name: str, kind: Kind, array: Any) -> Borrowed:
    """`array` itself if it has a scalar type, and otherwise a converted copy on its device."""
    for _ in range(2):
        try:
            capsule = kind.export(name, array)
        except (BufferError, RuntimeError) as error:
            raise TypeError(f"{name} is not a dense array that DLPack can lend: {error}") from error
        data, gpu, dtype, shape, steps = dlpack.read(capsule)
        if dtype is not None:
            return Borrowed(data, gpu, dtype, shape, steps, kind, array, capsule)
        array = kind.to_floating(array)
    raise TypeError(f"{name} is {array.dtype}; expected numbers of at most double precision")
