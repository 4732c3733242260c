"""What a solve gives back: each system's status, the result, and the error that carries one."""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np

from . import _abi as abi
from ._arrays import Array, DType
from ._dlpack import MEMORY
from ._options import METHODS, PRECONDITIONERS, SCHEDULES

_METHOD_NAMES, _PRECOND_NAMES, _SCHEDULE_NAMES = map(list, (METHODS, PRECONDITIONERS, SCHEDULES))
_INT, _DOUBLE = np.dtype(np.int32), np.dtype(np.float64)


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


@dataclass(slots=True, eq=False, repr=False)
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

    x: Any
    status: Array
    iterations: Array
    residual: Array
    pivots: Array
    method: str
    precond: str
    schedule: str
    retried: int
    cancelled: bool
    _method_codes: Array

    @property
    def converged(self) -> Array:
        """True for both of the solved statuses."""
        return self.status <= Status.ROUNDING_LIMIT

    @property
    def methods(self) -> Array:
        """The name of the method that gave each system's result."""
        names: Array = np.array(_METHOD_NAMES)[self._method_codes]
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
def _contents(fields: bytes, has_columns: bool) -> tuple[Any, ...]:
    """A report's arrays where they lie, and its names. A solver's next report is often the same."""
    report = abi.mps_solve_report.from_buffer_copy(fields)
    shape = (report.members, report.columns) if has_columns else (report.members,)

    def at(address: int, dtype: DType) -> Array:
        return np.ndarray(shape, dtype, MEMORY[address:], order="F")

    return (
        at(report.status, _INT),
        at(report.iterations, _INT),
        at(report.residual, _DOUBLE),
        at(report.pivots, _INT),
        at(report.methods, _INT),
        _METHOD_NAMES[report.method],
        _PRECOND_NAMES[report.precond],
        _SCHEDULE_NAMES[report.schedule],
    )


def result_of(x: Array, report: abi.mps_solve_report, cancelled: bool) -> SolveResult:
    """Copies a report, whose arrays last only until its solver's next solve."""
    status, iterations, residual, pivots, methods, method, precond, schedule = _contents(
        bytes(report), x.ndim == 3
    )
    return SolveResult(
        x,
        status.copy("F"),
        iterations.copy("F"),
        residual.copy("F"),
        pivots.copy("F"),
        method,
        precond,
        schedule,
        report.retried,
        cancelled,
        methods.copy("F"),
    )
