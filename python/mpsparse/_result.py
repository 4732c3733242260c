"""What a solve gives back: each system's status, the result, and the error that carries one."""

import math
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from . import _abi as abi
from ._arrays import Array, DType
from ._dlpack import MEMORY
from ._options import METHODS, PRECONDITIONERS, SCHEDULES

_METHOD_NAMES, _PRECOND_NAMES, _SCHEDULE_NAMES = map(list, (METHODS, PRECONDITIONERS, SCHEDULES))
_INT, _DOUBLE = np.dtype(np.int32), np.dtype(np.float64)
# A result holds a report's arrays end to end: each one's type, and the bytes a system before it.
_ARRAYS: dict[str, tuple[DType, int]] = {
    "residual": (_DOUBLE, 0),
    "status": (_INT, 8),
    "iterations": (_INT, 12),
    "pivots": (_INT, 16),
    "methods": (_INT, 20),
}
_join = bytearray().join


class Status(IntEnum):
    """How a system's solve ended. The first two count as solved."""

    CONVERGED = abi.MPS_MEMBER_CONVERGED
    ROUNDING_LIMIT = abi.MPS_MEMBER_ROUNDING_LIMIT
    ITERATION_LIMIT = abi.MPS_MEMBER_ITERATION_LIMIT
    BREAKDOWN = abi.MPS_MEMBER_BREAKDOWN
    SINGULAR = abi.MPS_MEMBER_SINGULAR
    NOT_FINITE = abi.MPS_MEMBER_NOT_FINITE
    SKIPPED = abi.MPS_MEMBER_SKIPPED


class Pivots(IntEnum):
    """Whose pivots LU used for a system. Those of other methods count as shared."""

    SHARED = abi.MPS_PIVOTS_SHARED
    GROUP = abi.MPS_PIVOTS_GROUP
    OWN = abi.MPS_PIVOTS_OWN


class _Layout(NamedTuple):
    """What a report says besides its numbers, and how those lie in one copy."""

    shape: tuple[int, ...]
    method: str
    precond: str
    schedule: str
    retried: int


class SolveResult:
    """The arrays other than `x` have one element for each system: they are (S,) or (S, k).

    Attributes:
        x: the solutions, as the kind of array that b was. A system at the iteration limit keeps its
            last iterate, a skipped one its first guess, and any other that failed holds NaN.
        status: codes of `Status`.
        iterations: those of all the methods tried.
        residual: the true |b - A x| / |b|.
        pivots: codes of `Pivots`, which are not zero where LU had to pivot again.
        method, precond, schedule: what was tried first.
        retried: how many systems went on to a sturdier method.
        cancelled: whether the progress callback stopped the solve.
    """

    def __init__(self, x: Any, numbers: bytearray, layout: _Layout, cancelled: bool) -> None:
        self.x, self._numbers, self.cancelled = x, numbers, cancelled
        self._shape, self.method, self.precond, self.schedule, self.retried = layout

    def _array(self, name: str) -> Array:
        """Made on demand: five arrays take longer than a small solve."""
        dtype, place = _ARRAYS[name]
        offset = place * math.prod(self._shape)
        return np.ndarray(self._shape, dtype, self._numbers, offset, order="F")

    @cached_property
    def status(self) -> Array:
        return self._array("status")

    @cached_property
    def iterations(self) -> Array:
        return self._array("iterations")

    @cached_property
    def residual(self) -> Array:
        return self._array("residual")

    @cached_property
    def pivots(self) -> Array:
        return self._array("pivots")

    @property
    def converged(self) -> Array:
        """True for both of the solved statuses."""
        return self.status <= Status.ROUNDING_LIMIT

    @property
    def methods(self) -> Array:
        """The name of the method that gave each system's result."""
        names: Array = np.array(_METHOD_NAMES)[self._array("methods")]
        return names

    def __repr__(self) -> str:
        codes, counts = np.unique(self.status, return_counts=True)
        tally = [f"{n} {_words(code)}" for code, n in zip(codes, counts, strict=True)]
        return (
            f"<SolveResult: {', '.join(tally) or 'no systems'}; {self.method} with {self.precond}, "
            f"at most {self.iterations.max(initial=0)} iterations>"
        )


class SolveError(np.linalg.LinAlgError):
    """Some systems were not solved. `result` holds everything, the others' solutions too."""

    def __init__(self, result: SolveResult) -> None:
        failed = np.argwhere(~result.converged & (result.status != Status.SKIPPED))
        first = tuple(failed[0])
        place = ", ".join(
            f"{axis} {k}" for axis, k in zip(("member", "column"), first, strict=False)
        )
        super().__init__(
            f"{'the solve was cancelled, and ' if result.cancelled else ''}{len(failed)} of "
            f"{result.status.size} systems were not solved; the first is {place}: "
            f"{_words(result.status[first])} after {result.iterations[first]} iterations"
        )
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return SolveError, (self.result,)


def _words(code: int) -> str:
    return Status(code).name.lower().replace("_", " ")


@lru_cache(maxsize=32)
def _contents(fields: bytes, axes: int) -> tuple[list[memoryview], _Layout]:
    """A report's arrays where they lie, and the rest. A solver's next report is often the same."""
    report = abi.mps_solve_report.from_buffer_copy(fields)
    shape = (report.members, report.columns)[: axes - 1]
    arrays = [
        MEMORY[getattr(report, name) :][: math.prod(shape) * dtype.itemsize]
        for name, (dtype, _) in _ARRAYS.items()
    ]
    method, precond = _METHOD_NAMES[report.method], _PRECOND_NAMES[report.precond]
    return arrays, _Layout(shape, method, precond, _SCHEDULE_NAMES[report.schedule], report.retried)


def result_of(x: Array, report: abi.mps_solve_report, cancelled: bool) -> SolveResult:
    """Copies a report, whose arrays last only until its solver's next solve."""
    arrays, layout = _contents(bytes(report), x.ndim)
    return SolveResult(x, _join(arrays), layout, cancelled)
