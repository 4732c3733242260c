"""Pictures of an ensemble, a solve and its solutions. Each draws on `ax`, or on a new figure."""

from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ._arrays import on_host
from ._operator import Operator
from ._product import TRANSPOSING_OPS
from ._result import SolveResult, Status
from ._state import rows_of_entries

__all__ = ["convergence", "pattern", "spread"]

# A larger pattern is binned. More cells show finer structure, but fall between a figure's pixels.
_CELLS = 250
_SHADES = LinearSegmentedColormap.from_list("entries", ["#7fb0d8", "#08306b"])


def _axes(ax: Axes | None) -> Axes:
    return pyplot.subplots(layout="constrained")[1] if ax is None else ax


def _count_on(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_locator(
            MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
        )


def pattern(A: Operator, ax: Axes | None = None) -> Axes:
    """The entries that the members share. In a large pattern, darker cells hold more of them."""
    if not isinstance(A, Operator):
        raise TypeError(f"A must be an ensemble, not {type(A).__name__}")
    members, n, m = A.shape
    rows, columns = rows_of_entries(A._crs), A._crs.csr[1]
    if A._op in TRANSPOSING_OPS:
        rows, columns = columns, rows
    height, width = max(n, 1), max(m, 1)
    down, across = -(-height // _CELLS), -(-width // _CELLS)
    grid = -(-height // down), -(-width // across)
    counts = np.bincount(rows // down * grid[1] + columns // across, minlength=grid[0] * grid[1])
    ax = _axes(ax)
    ax.imshow(
        np.ma.masked_equal(counts.reshape(grid), 0),
        cmap=_SHADES,
        vmin=0,
        vmax=max(counts.max(), 1),
        interpolation="nearest",
        extent=(-0.5, grid[1] * across - 0.5, grid[0] * down - 0.5, -0.5),
        aspect="equal" if 0.2 < height / width < 5 else "auto",
    )
    ax.set(xlabel="column", ylabel="row", xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    ax.set_title(f"{members:,} x ({n:,} x {m:,}), {A.nnz:,} entries")
    _count_on(ax.xaxis, ax.yaxis)
    return ax


def convergence(result: SolveResult, ax: Axes | None = None, show: str = "iterations") -> Axes:
    """Each member's "iterations" or final "residual", marked by how its solve ended."""
    if not isinstance(result, SolveResult):
        raise TypeError(f"result must be a SolveResult, not {type(result).__name__}")
    if show not in ("iterations", "residual"):
        raise ValueError(f"show is {show!r}; expected 'iterations' or 'residual'")
    heights = getattr(result, show)
    ax = _axes(ax)
    for status in map(Status, np.unique(result.status)):
        chosen = result.status == status
        members, y = np.nonzero(chosen)[0], heights[chosen]
        marker = (
            "." if status <= Status.ROUNDING_LIMIT else "_" if status == Status.SKIPPED else "x"
        )
        style: dict[str, Any] = {"marker": marker, "linestyle": "", "color": f"C{status.value}"}
        label = f"{status.name.lower().replace('_', ' ')} ({len(y):,})"
        # What a logarithmic axis cannot place sits on its edge: zeros below, and NaN above.
        fits = np.isfinite(y) & ((y > 0) | (show == "iterations"))
        ax.plot(members[fits], y[fits], label=label, **style)
        edges = np.where(y[~fits] == 0, 0.02, 0.98)
        ax.plot(members[~fits], edges, transform=ax.get_xaxis_transform(), **style)
    if show == "iterations":
        top = max(heights.max(initial=0), 1)
        ax.set(ylabel="iterations", ylim=(-0.04 * top, 1.06 * top))
        _count_on(ax.yaxis)
    else:
        ax.set(ylabel="|b - A x| / |b|", ymargin=0.1)
        if (np.isfinite(heights) & (heights > 0)).any():
            ax.set_yscale("log")
    margin = max(0.5, 0.02 * len(heights))
    ax.set(xlabel="member", xlim=(-margin, len(heights) - 1 + margin))
    ax.set_title(result.method + ("" if result.precond == "none" else f" with {result.precond}"))
    _count_on(ax.xaxis)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def spread(x: ArrayLike, ax: Axes | None = None, positions: ArrayLike | None = None) -> Axes:
    """The mean over members of x, (S, n), with bands for half and for 90% of the members.

    Members that are not finite, as failed ones are, are left out. Complex values show as moduli.
    """
    given = on_host(x)
    if given.ndim != 2:
        raise ValueError(f"x has shape {given.shape}; expected (S, n)")
    kept = given[np.isfinite(given).all(axis=1)]
    if len(kept) == 0:
        raise ValueError("x has no finite member")
    places = np.arange(given.shape[1]) if positions is None else on_host(positions)
    if places.shape != given.shape[1:]:
        raise ValueError(f"positions has shape {places.shape}; expected {given.shape[1:]}")
    is_complex = kept.dtype.kind == "c"
    kept = np.abs(kept) if is_complex else kept
    ax = _axes(ax)
    (line,) = ax.plot(places, kept.mean(axis=0), label="mean")
    for low, high, alpha in (25, 75, 0.35), (5, 95, 0.15):
        band = np.percentile(kept, [low, high], axis=0)
        label = f"{low}% to {high}%"
        ax.fill_between(places, *band, color=line.get_color(), alpha=alpha, lw=0, label=label)
    counted = f"{len(kept):,}" + (f" of {len(given):,}" if len(kept) < len(given) else "")
    ax.set(xlabel="row" if positions is None else "position", ylabel="|x|" if is_complex else "x")
    ax.set_title(f"{counted} members")
    if positions is None:
        _count_on(ax.xaxis)
    ax.legend(frameon=False)
    return ax
