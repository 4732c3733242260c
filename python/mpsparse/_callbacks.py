"""The caller's functions as C callbacks. An exception in one ends the solve, which raises it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _abi as abi
from ._arrays import SCALAR_TYPES, Array, as_scalars, check_no_loss, on_host, view_of
from ._context import Context
from ._library import lib


class Progress(NamedTuple):
    """How far a solve has come."""

    iterations: int  # of the group of members that is being worked on
    unfinished: int
    systems: int


LinearMap = Callable[[Array, slice, str], ArrayLike]
Monitor = Callable[[Progress], object]


class Callbacks:
    """What one solver's callbacks share. A struct that it makes keeps its function alive."""

    def __init__(self, context: Context, members: int) -> None:
        self._context = context
        self._members = members
        self.trans = "N"  # as the caller gave it for this solve
        self.conjugates = False  # whether C is solving the conjugate of the caller's system
        self._error: BaseException | None = None

    def raise_any_error(self) -> None:
        if self._error is not None:
            try:
                raise self._error
            finally:
                self._error = None

    def _succeeds(self, work: Callable[[], object]) -> bool:
        """Runs `work`, unless an earlier callback failed. ctypes would swallow its exception."""
        try:
            return self._error is None and work() is not False
        except BaseException as error:
            self._error = error
            return False

    def monitor(self, function: Monitor) -> abi.mps_monitor:
        if not callable(function):
            raise TypeError(f"progress must be a function, not {type(function).__name__}")

        def ask(now: abi.mps_progress) -> bool:
            answer = function(Progress(now.iterations, now.unfinished, now.systems))
            return answer is None or bool(answer)

        def proceed(state: None, progress: Any) -> bool:
            return self._succeeds(lambda: ask(progress[0]))

        return abi.mps_monitor(abi.Proceed(proceed))

    def linear_map(self, name: str, function: LinearMap) -> abi.mps_linear_map:
        def apply(state: None, op: int, first: int, x: Any, y: Any) -> int:
            is_done = self._succeeds(lambda: self._apply(name, function, first, x[0], y[0]))
            return abi.MPS_SUCCESS if is_done else abi.MPS_ERROR_CANCELLED

        return abi.mps_linear_map(abi.Apply(apply))

    def _apply(
        self, name: str, function: LinearMap, first: int, x: abi.mps_view, y: abi.mps_view
    ) -> None:
        """The function gets a copy on the host, which it may keep or change, a column at a time."""
        context = self._context
        rows, columns, count, _ = x.extent
        members = slice(first, first + count) if self._members > 1 else slice(0, 1)
        given = np.empty((count, rows, columns), SCALAR_TYPES[x.dtype], "F")
        results = np.empty_like(given)
        context.call(lib.mps_view_copy, context.pointer, view_of(given.transpose(1, 2, 0)), x)
        for column in range(columns):
            with np.errstate(all="ignore"):  # finished members may hold anything
                result = function(self._conjugated(given[..., column]), members, self.trans)
                results[..., column] = self._conjugated(_as_result(name, result, given))
        context.call(lib.mps_view_copy, context.pointer, y, view_of(results.transpose(1, 2, 0)))

    def _conjugated(self, array: Array) -> Array:
        return array.conj() if self.conjugates else array


def _as_result(name: str, data: ArrayLike, given: Array) -> Array:
    result = as_scalars(f"the result of {name}", on_host(data))
    check_no_loss(f"the result of {name}", result.dtype, given.dtype)
    if result.shape != given.shape[:2]:
        raise ValueError(f"{name} returned shape {result.shape}; expected {given.shape[:2]}")
    return result
