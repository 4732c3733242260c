"""A solver's keyword options as the C struct. The library itself lists its methods."""

import numbers
from collections.abc import Callable
from itertools import count, takewhile
from typing import TypedDict

from . import _abi as abi
from ._amg import AmgOptions, amg_options
from ._arrays import DType, as_choice, as_count
from ._callbacks import LinearMap, Monitor
from ._library import lib


def _codes(name_of: Callable[[int], bytes]) -> dict[str, int]:
    return {name.decode(): k for k, name in enumerate(takewhile(bool, map(name_of, count())))}


# Each is in the order of its codes.
METHODS = _codes(lib.mps_method_name)
PRECONDITIONERS = _codes(lib.mps_precond_name)
SCHEDULES = {
    "auto": abi.MPS_SCHEDULE_AUTO,
    "wide": abi.MPS_SCHEDULE_WIDE,
    "resident": abi.MPS_SCHEDULE_RESIDENT,
}
_NAMED_PRECONDITIONERS = {name: k for name, k in PRECONDITIONERS.items() if name != "callback"}


class Tuning(TypedDict, total=False):
    """The options that few solves need. `Solver` describes them."""

    schedule: str
    restart: int | None
    block_size: int | None
    degree: int | None
    amg: AmgOptions | None
    workspace_bytes: int | None
    factor_bytes: int | None
    discard_factors: bool
    progress: Monitor | bool | None


def _as_tolerance(name: str, value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a real number, not {type(value).__name__}")
    return float(value)


def _as_positive(name: str, value: int | None, most: int = abi.MPS_MAX_COUNT) -> int:
    """C takes 0 for the default, which is None here."""
    return 0 if value is None else as_count(name, value, 1, most)


def default_rtol(is_single: bool) -> float:
    return 1e-4 if is_single else 1e-8


def solver_options(
    dtype: DType,
    method: str,
    precond: str | LinearMap,
    rtol: float | None,
    atol: float,
    maxiter: int | None,
    tuning: Tuning,
) -> abi.mps_solver_options:
    """Everything but the callbacks, for solves in `dtype`."""
    if unknown := sorted(tuning.keys() - Tuning.__optional_keys__):
        raise TypeError(f"{unknown[0]!r} is not an option of a solver")
    if rtol is None:
        rtol = default_rtol(dtype.char in "fF")
    options = abi.mps_solver_options(
        method=as_choice("method", method, METHODS),
        schedule=as_choice("schedule", tuning.get("schedule", "auto"), SCHEDULES),
        rtol=_as_tolerance("rtol", rtol),
        atol=_as_tolerance("atol", atol),
        max_iterations=_as_positive("maxiter", maxiter),
        restart=_as_positive("restart", tuning.get("restart")),
        block_size=_as_positive("block_size", tuning.get("block_size")),
        degree=_as_positive("degree", tuning.get("degree")),
        workspace_bytes=_as_positive("workspace_bytes", tuning.get("workspace_bytes"), 2**63 - 1),
        factor_bytes=_as_positive("factor_bytes", tuning.get("factor_bytes"), 2**63 - 1),
        discard_factors=bool(tuning.get("discard_factors")),
    )
    if (amg := tuning.get("amg")) is not None:
        options.amg, options.kept_alive = amg_options(amg)
    if options.rtol == 0 == options.atol:
        raise ValueError("rtol and atol are both 0, which no solve can meet")
    if isinstance(precond, str):
        options.precond = as_choice("precond", precond, _NAMED_PRECONDITIONERS)
    elif not callable(precond):
        raise TypeError(f"precond must be a name or a function, not {type(precond).__name__}")
    return options
