"""Draws the README's chart: the speed-up of each charted target over its best peer."""

from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from bars import TARGETS
from figures import Figures

TITLES = {"cuda": "GPU", "host": "One CPU core"}
OWN_RUN, QUOTED = "#1f6fb2", "#9dc3e3"


def speed_ups(backend: str, cases: dict[str, Figures]) -> list[tuple[str, str, float]]:
    """The label, the peer and the speed-up of each charted target that was run."""
    rows = []
    for target in TARGETS[backend]:
        measured = cases.get(target.case)
        if target.is_charted and measured and (peer := target.peer(measured)):
            rows.append((target.label, peer[0], peer[1] / measured["time"]))
    return rows


def draw(measured: dict[str, dict[str, Figures]], path: Path) -> None:
    panels = {name: rows for name, cases in measured.items() if (rows := speed_ups(name, cases))}
    if not panels:
        return
    heights = [len(rows) for rows in panels.values()]
    figure = Figure(figsize=(8, 0.25 * sum(heights) + 1.3), layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False, sharex=True, height_ratios=heights)
    for axes, (backend, rows) in zip(grid[:, 0], panels.items(), strict=True):
        labels, peers, gains = zip(*rows, strict=True)
        colours = [QUOTED if peer.endswith("†") else OWN_RUN for peer in peers]
        drawn = axes.barh(labels, [gain - 1 for gain in gains], left=1, color=colours)
        notes = [f"{gain:.1f}x {peer}" for _, peer, gain in rows]
        axes.bar_label(drawn, notes, padding=3, fontsize=9)
        axes.set(xscale="log", xlim=(1, 1000), ylim=(len(rows) - 0.4, -0.6))
        axes.set_title(TITLES[backend], loc="left", fontweight="bold")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda gain, _: f"{gain:g}x"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("Speed-up over the peer. † Timed on an H100 in a separate run.", fontsize=10)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "mpsparse"}):
        figure.savefig(path, metadata={"Date": None})
