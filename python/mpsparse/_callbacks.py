"""The caller's functions as C callbacks. An exception in one ends the solve, which raises it."""

import inspect
from collections.abc import Callable, Generator
from types import GeneratorType
from typing import Any, NamedTuple, TypeVar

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
T = TypeVar("T")

# Less answers Ctrl-C sooner, but each call may have to wait for the GIL.
_SECONDS_BETWEEN_CALLS = 0.1
_SEND = abi.Proceed(GeneratorType.send)


class Bar:
    """A tqdm bar of finished systems for each solve that lasts long enough to report."""

    def __init__(self) -> None:
        from tqdm.auto import tqdm

        self._open = tqdm
        self._shown: Any = None

    def __call__(self, now: Progress) -> None:
        if self._shown is None:
            self._shown = self._open(total=now.systems, unit="system")
        self._shown.n = self._shown.total - now.unfinished
        self._shown.set_postfix_str(f"iteration {now.iterations}" if now.iterations else "")

    def close(self, is_complete: bool) -> None:
        shown, self._shown = self._shown, None
        if shown is not None:
            shown.n = shown.total if is_complete else shown.n
            shown.close()


class Callbacks:
    """What one solver's callbacks share. A struct that it makes keeps its function alive."""

    def __init__(self, context: Context, members: int) -> None:
        self._context = context
        self._members = members
        self.trans = "N"  # as the caller gave it for this solve
        self.conjugates = False  # whether C is solving the conjugate of the caller's system
        self.bar: Bar | None = None
        self.is_solving = False
        self._error: BaseException | None = None

    def begin(self, trans: str) -> None:
        """Starts a solve. Its caller clears `is_solving`, however it ends."""
        if self.is_solving:
            raise RuntimeError("a solver cannot be used from within its own callback")
        self.is_solving, self.trans, self.conjugates = True, trans, False

    def finish(self, is_complete: bool) -> None:
        """Ends a solve, with the exception of any callback that failed."""
        if self.bar:
            self.bar.close(is_complete)
        if self._error is not None:
            try:
                raise self._error
            finally:
                self._error = None

    def _server(self, work: Callable[[Any], T], failure: T) -> Generator[T, Any, None]:
        """Answers each request with `work`, or with `failure` once a callback has failed.

        ctypes swallows a callback's exception, and a pending Ctrl-C is raised on entering a
        function, ahead of any `try`. A generator, though, resumes inside its `try`.
        """

        def serve() -> Generator[T, Any, None]:
            answer = failure
            while True:
                try:
                    while True:
                        request = yield answer
                        answer = work(request) if self._error is None else failure
                except GeneratorExit:
                    return
                except BaseException as error:
                    self._error, answer = error, failure

        server = serve()
        next(server)
        return server

    def monitor(self, progress: Monitor | bool | None) -> abi.mps_monitor:
        """Even with nothing to report, a long solve calls back, so that Python sees Ctrl-C."""
        if not (callable(progress) or progress is None or isinstance(progress, bool)):
            raise TypeError(f"progress must be a function or True, not {type(progress).__name__}")
        if callable(progress):
            _check_takes("progress", progress, "progress")
        self.bar = Bar() if progress is True else None
        function = progress if callable(progress) else self.bar

        def ask(pointer: Any) -> bool:
            now = pointer[0]
            report = Progress(now.iterations, now.unfinished, now.systems)
            answer = None if function is None else function(report)
            return answer is None or bool(answer)

        interval = 0 if callable(progress) else _SECONDS_BETWEEN_CALLS
        return abi.mps_monitor(_SEND, self._server(ask, False), interval)

    def linear_map(self, name: str, function: LinearMap) -> abi.mps_linear_map:
        _check_takes(name, function, "x", "members", "trans")

        def apply(call: Exception) -> Callable[[], int]:
            _, _, first, x, y = call.args
            self._apply(name, function, first, x[0], y[0])
            return abi.MPS_SUCCESS.__index__

        # `send` takes one argument. An Exception packs the five with no Python code, and goes to
        # the server when ctypes asks for the status as an integer.
        server = self._server(apply, abi.MPS_ERROR_CANCELLED.__index__)
        call = type("Call", (Exception,), {"__index__": property(server.send)})
        return abi.mps_linear_map(abi.Apply(call))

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


def _check_takes(name: str, function: Callable[..., object], *arguments: str) -> None:
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except (TypeError, ValueError):  # a built-in may have none
        return
    try:
        signature.bind(*arguments)
    except TypeError:
        raise TypeError(
            f"{name} is a {type(function).__name__} that takes {signature}; "
            f"expected a function of ({', '.join(arguments)})"
        ) from None


def _as_result(name: str, data: ArrayLike, given: Array) -> Array:
    label = f"the result of {name}"
    result = as_scalars(label, on_host(data, label))
    check_no_loss(label, result.dtype, given.dtype)
    if result.shape != given.shape[:2]:
        raise ValueError(f"{name} returned shape {result.shape}; expected {given.shape[:2]}")
    return result
