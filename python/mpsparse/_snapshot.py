"""For mpsparse.torch: what a matrix held in a forward pass, and whether it holds that now."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary, WeakValueDictionary

import torch
from torch import Tensor

from ._matrix import CrsMatrix


class _Clock:
    """The version of values that ranges of members share, less the changes that were undone."""

    def __init__(self) -> None:
        self._version = self._time = -1

    def read(self, matrix: CrsMatrix) -> int:
        if (version := matrix._crs.info().version) != self._version:
            self._version = self._time = version
        return self._time

    def turn_back(self, matrix: CrsMatrix, time: int) -> None:
        self._version, self._time = matrix._crs.info().version, time


@dataclass(frozen=True, eq=False)
class _Write:
    """Parameters that were written. They are a copy, as torch does not see every change."""

    copy: Tensor
    traits: tuple[object, ...]
    time: int
    clock: _Clock  # kept alive, since `time` is its own


# By whose values they are, and by matrix. An entry is used under its context's lock.
_clocks: WeakValueDictionary[object, _Clock] = WeakValueDictionary()
_last_writes: WeakKeyDictionary[CrsMatrix, _Write] = WeakKeyDictionary()


def _traits(name: str, tensor: Tensor) -> tuple[object, ...]:
    """What must agree before contents are compared. A copy is ready only on its own stream."""
    stream = torch.cuda.current_stream(tensor.device).cuda_stream if tensor.is_cuda else None
    return name, tensor.shape, tensor.dtype, tensor.layout, tensor.device, stream


class Snapshot:
    """A matrix as a forward pass sees it, once it holds any "values" or "coefficients" given."""

    def __init__(self, matrix: CrsMatrix, name: str, parameters: Tensor | None) -> None:
        self.matrix = matrix
        self._set = matrix.set_values if name == "values" else matrix.set_coefficients
        with matrix._crs.context.lock:
            self._clock = _clocks.setdefault(matrix._crs.origin[0], _Clock())
            self._write = None if parameters is None else self._written(name, parameters.detach())
            self._time = self._clock.read(matrix)

    @cached_property
    def terms(self) -> CrsMatrix:
        return self.matrix.get_terms()

    def _held(self, parameters: Tensor, traits: tuple[object, ...]) -> _Write | None:
        """The matrix's last change, if that wrote these very parameters."""
        last = _last_writes.get(self.matrix)
        if last is None or (last.time, last.traits) != (self._clock.read(self.matrix), traits):
            return None
        return last if torch.equal(parameters, last.copy) else None

    def _written(self, name: str, parameters: Tensor) -> _Write:
        """A needless write would have solvers factor again."""
        traits = _traits(name, parameters)
        if held := self._held(parameters, traits):
            return held
        _last_writes.pop(self.matrix, None)  # freed before the next is allocated
        copy = parameters.clone()
        self._set(copy)
        write = _Write(copy, traits, self._clock.read(self.matrix), self._clock)
        _last_writes[self.matrix] = write
        return write

    @contextmanager
    def restored(self) -> Iterator[None]:
        """Puts the parameters back for the length of the block, if the matrix has moved on."""
        matrix, write = self.matrix, self._write
        with matrix._crs.context.lock:
            now = self._clock.read(matrix)
            if now == self._time or (write and self._held(write.copy, write.traits)):
                yield
                return
            if write is None:
                raise RuntimeError(
                    "the matrix has changed since the forward pass, which got no values or "
                    "coefficients to restore it from"
                )
            get = matrix.get_coefficients if matrix.terms else matrix.get_values
            later = get(like=write.copy)
            self._set(write.copy)
            try:
                yield
            finally:
                if matrix.terms:
                    matrix.set_coefficients(later)
                else:
                    matrix.set_values(later, canonical=True)
                self._clock.turn_back(matrix, now)
