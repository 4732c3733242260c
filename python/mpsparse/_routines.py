"""Repeats a call at once for arrays that lie as an earlier call's did, but at other addresses.

Checking and describing its arrays takes Python longer than a small product takes C. All of that
follows from their layouts, so a loop pays for it once.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _abi as abi
from ._arrays import SCALAR_TYPES, DType, address_of
from ._context import Context, Handle
from ._dlpack import Axes
from ._kinds import Kind, kind_of

_MOST_ROUTINES = 16  # for one matrix or solver


class _NumPy(Kind):
    is_mutable = True

    def locate(self, array: Any) -> tuple[int, Hashable]:
        return address_of(array), (array.shape, array.strides, array.dtype, array.flags.num)

    def empty(self, shape: Axes, dtype: DType, like: Any) -> tuple[Any, int]:
        array = np.empty(shape, dtype, "F")
        return array, address_of(array)


@dataclass(slots=True)
class _Routine:
    arguments: tuple[Any, ...]
    operand: abi.mps_view  # these two are among the arguments
    result: abi.mps_view
    shape: Axes
    dtype: DType


class Routines:
    """An object's recent calls of one C function, which reads one vector and writes another.

    A call's `variant` stands for everything else that its arguments depend on.
    """

    def __init__(
        self, context: Context, function: Callable[..., int], allowed: tuple[int, ...] = ()
    ) -> None:
        self._context, self._function, self._allowed = context, function, allowed
        self._kinds: dict[type, Kind] = {}
        self._known: dict[object, _Routine] = {}

    def learn(
        self, variant: Hashable, operand: Any, out: Any, result: Any, arguments: tuple[Any, ...]
    ) -> None:
        """Keeps a call that has just succeeded, if C used the caller's arrays where they lay."""
        kind = _NumPy(np) if type(operand) is np.ndarray else kind_of(operand)
        if not (kind and kind.is_mutable and (out is None or type(out) is type(operand))):
            return
        views = [each for each in arguments if type(each) is abi.mps_view]
        (address, layout), (target, out_layout) = kind.locate(operand), kind.locate(result)
        if not (address and target and [view.data for view in views] == [address, target]):
            return
        if len(self._known) >= _MOST_ROUTINES:
            self._known.clear()
        self._kinds[type(operand)] = kind
        key = variant, kind.__class__, layout, None if out is None else out_layout
        dtype = SCALAR_TYPES[views[1].dtype]
        self._known[key] = _Routine(arguments, views[0], views[1], tuple(result.shape), dtype)

    def repeat(
        self, handle: Handle, variant: Hashable, operand: Any, out: Any = None
    ) -> tuple[Any, int, Any] | None:
        """The result, the status and the last argument, or None if no such call is known."""
        kind = self._kinds.get(type(operand))
        if kind is None or not (out is None or type(out) is type(operand)):
            return None
        address, layout = kind.locate(operand)
        target, out_layout = (0, None) if out is None else kind.locate(out)
        key = variant, kind.__class__, layout, out_layout
        # While it is out of the table, no other thread or signal handler can redirect its views.
        routine = self._known.pop(key, None)
        if routine is None:
            return None
        if out is None:
            out, target = kind.empty(routine.shape, routine.dtype, operand)
        else:
            kind.note_change(out)
        routine.operand.data, routine.result.data = address, target
        context = self._context
        stream = None if context.gpu is None else kind.stream(context.gpu)
        status = context.call_on(
            stream, self._function, (handle, *routine.arguments), self._allowed
        )
        self._known[key] = routine
        return out, status, routine.arguments[-1]
