"""Repeats a call at once for arrays that lie as an earlier call's did, but at other addresses.

Checking and describing its arrays takes Python longer than a small product takes C. All of that
follows from their layouts, so a loop pays for it once.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from . import _abi as abi
from ._arrays import SCALAR_TYPES, DType, address_of
from ._context import Context, Handle
from ._dlpack import Axes
from ._kinds import Kind, Maker, kind_of
from ._library import SIGNATURES, lib

_MOST_ROUTINES = 16  # for one matrix or solver
# A C function with no declared types, so that it converts nothing again.
_undeclared = cache(lib.__getitem__)


class _NumPy(Kind):
    is_mutable = True

    def locate(self, array: Any) -> tuple[int, Hashable]:
        return address_of(array), (array.shape, array.strides, array.dtype, array.flags.num)

    def maker(self, shape: Axes, dtype: DType, like: Any) -> Maker:
        return lambda: (array := np.empty(shape, dtype, "F"), address_of(array))


@dataclass(slots=True)
class _Routine:
    arguments: list[Any]  # as ctypes passes them
    operand: abi.mps_view  # these three are among them
    result: abi.mps_view
    last: Any
    make_result: Maker


class Routines:
    """An object's recent calls of one C function on a handle, which reads a vector and writes one.

    A call's `variant` stands for everything else that its arguments depend on.
    """

    def __init__(self, context: Context, name: str, allowed: tuple[int, ...] = ()) -> None:
        self._context, self._allowed = context, allowed
        self._types = SIGNATURES[name][2:]
        self._function = _undeclared(name)
        # By the arrays' type, and then by variant and layouts. A routine leaves its list while it
        # runs, so that no other thread or signal handler can redirect its views.
        self._known: dict[type, tuple[Kind, dict[object, list[_Routine]]]] = {}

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
        _, routines = self._known.setdefault(type(operand), (kind, {}))
        if len(routines) >= _MOST_ROUTINES:
            routines.clear()
        make = kind.maker(tuple(result.shape), SCALAR_TYPES[views[1].dtype], operand)
        passed = [
            each.from_param(given) for each, given in zip(self._types, arguments, strict=True)
        ]
        key = variant, layout, None if out is None else out_layout
        routines[key] = [_Routine(passed, views[0], views[1], arguments[-1], make)]

    def repeat(
        self, handle: Handle, variant: Hashable, operand: Any, out: Any = None
    ) -> tuple[Any, int, Any] | None:
        """The result, the status and the last argument, or None if no such call is known."""
        try:
            kind, routines = self._known[type(operand)]
            if out is not None and type(out) is not type(operand):
                return None
            address, layout = kind.locate(operand)
            target, out_layout = (0, None) if out is None else kind.locate(out)
            idle = routines[variant, layout, out_layout]
            routine = idle.pop()
        except LookupError:
            return None
        if out is None:
            out, target = routine.make_result()
        else:
            kind.note_change(out)
        routine.operand.data, routine.result.data = address, target
        context = self._context
        stream = None if context.gpu is None else kind.stream(context.gpu)
        status = context.call_on(
            stream, self._function, (handle, *routine.arguments), self._allowed
        )
        idle.append(routine)
        return out, status, routine.last
