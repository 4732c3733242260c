"""The options and the summary of `precond="amg"`."""

from ctypes import addressof
from dataclasses import dataclass
from typing import NamedTuple

from numpy.typing import ArrayLike

from . import _abi as abi
from ._arrays import as_choice, as_count, as_scalars, on_host, view_of

_SMOOTHERS = {"chebyshev": abi.MPS_SMOOTHER_CHEBYSHEV, "jacobi": abi.MPS_SMOOTHER_JACOBI}
_COUNTS = ("sweeps", "coarse_rows", "max_levels", "block_size")


@dataclass(frozen=True, kw_only=True, eq=False)
class AmgOptions:
    """How smoothed aggregation builds and applies its hierarchy. None takes the default.

    Attributes:
        smoother: "chebyshev" or "jacobi".
        sweeps: the smoother's degree or steps, before and after each coarse grid; 2.
        strength: a coupling is strong from this share of its nodes' strongest on; 0.3.
        coarse_rows: a level this small is factored; 100.
        max_levels: at most 20, which is the default.
        block_size: the consecutive rows that make a node, such as 3 displacements; 1.
        near_null_space: (n,) or (n, vectors), shared by all members: the errors that smoothing
            hardly reduces, such as rigid motions. By default a constant in each of a node's rows.
        full_precision: hold the hierarchy of a double-precision matrix in double, not in float.
    """

    smoother: str = "chebyshev"
    sweeps: int | None = None
    strength: float | None = None
    coarse_rows: int | None = None
    max_levels: int | None = None
    block_size: int | None = None
    near_null_space: ArrayLike | None = None
    full_precision: bool = False


def amg_options(given: object) -> tuple[abi.mps_amg_options, object]:
    """The C struct, and what must stay alive while it is in use."""
    if not isinstance(given, AmgOptions):
        raise TypeError(f"amg must be an AmgOptions, not {type(given).__name__}")
    options = abi.mps_amg_options(
        smoother=as_choice("smoother", given.smoother, _SMOOTHERS),
        full_precision=bool(given.full_precision),
    )
    for name in _COUNTS:
        if (count := getattr(given, name)) is not None:
            setattr(options, name, as_count(name, count, 1))
    if given.strength is not None:
        if not 0 < given.strength <= 1:
            raise ValueError(f"strength is {given.strength}; it must be above 0 and at most 1")
        options.strength = given.strength
    if given.near_null_space is None:
        return options, None
    vectors = as_scalars("near_null_space", on_host(given.near_null_space))
    if vectors.ndim not in (1, 2):
        raise ValueError(f"near_null_space has shape {vectors.shape}; expected (n, vectors)")
    view = view_of(vectors)
    options.near_null_space = addressof(view)
    return options, (vectors, view)


class AmgLevel(NamedTuple):
    rows: int
    entries: int
    prolongator_entries: int


@dataclass(frozen=True)
class AmgSummary:
    """A hierarchy's shape. It prints as a table.

    Attributes:
        levels: from the matrix itself down.
        operator_complexity: the entries of all levels over those of the first.
        grid_complexity: likewise for rows.
        is_factored: the last level; otherwise it did not coarsen, and is only smoothed.
        nbytes: held on the device for all members, the workspace aside.
        builds: how often the shape has been built.
        refreshes: how often the values have been computed, builds included.
    """

    levels: tuple[AmgLevel, ...]
    operator_complexity: float
    grid_complexity: float
    is_factored: bool
    nbytes: int
    builds: int
    refreshes: int

    def __str__(self) -> str:
        lines = [f"{'level':>5} {'rows':>10} {'entries':>11}"]
        lines += [f"{k:>5} {at.rows:>10} {at.entries:>11}" for k, at in enumerate(self.levels)]
        lines[-1] += "  factored" if self.is_factored else "  smoothed"
        lines.append(
            f"operator complexity {self.operator_complexity:.3f}, "
            f"grid complexity {self.grid_complexity:.3f}, {self.nbytes} bytes"
        )
        return "\n".join(lines)


def summary_of(found: abi.mps_amg_summary) -> AmgSummary | None:
    if not found.levels:
        return None
    levels = found.level[: found.levels]
    return AmgSummary(
        tuple(AmgLevel(at.rows, at.entries, at.prolongator_entries) for at in levels),
        found.operator_complexity,
        found.grid_complexity,
        found.is_factored,
        found.bytes,
        found.builds,
        found.refreshes,
    )
