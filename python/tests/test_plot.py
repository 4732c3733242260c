"""The pictures hold the numbers that they are meant to show."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import mpsparse as mps

pytest.importorskip("matplotlib").use("agg")
from mpsparse import plot  # noqa: E402


@pytest.fixture(autouse=True)
def draw_and_close():
    yield
    for number in plot.pyplot.get_fignums():
        plot.pyplot.figure(number).canvas.draw()
    plot.pyplot.close("all")


def test_the_pattern_shows_each_entry():
    dense = np.array([[1, 0, 1], [0, 0, 1]])
    assert_array_equal(plot.pattern(mps.stack([dense]).T).images[0].get_array().filled(0), dense.T)
    large = plot.pattern(mps.stack([sparse.identity(100_003)])).images[0].get_array()
    assert (large.shape, large.sum(), large.trace()) == ((250, 250), 100_003, 100_003)
    assert plot.pattern(mps.CrsMatrix([], [], [0])).images[0].get_array().count() == 0


@pytest.mark.parametrize("show", ["iterations", "residual"])
def test_convergence_marks_every_member_by_its_status(show):
    matrix = mps.CrsMatrix([[1, 2], [np.nan, 1], [3, 7]], [0, 1], [0, 1, 2])
    ax = plot.convergence(mps.solve(matrix, [1, 1], "cg", check=False), show=show)
    assert [text.get_text() for text in ax.get_legend().texts] == [
        "converged (2)",
        "not finite (1)",
    ]
    assert sorted(np.concatenate([line.get_xdata() for line in ax.lines])) == [0, 1, 2]


def test_the_spread_leaves_failed_members_out():
    ax = plot.spread([[1, 2], [np.nan, 0], [3, 6j]])
    assert_allclose(ax.lines[0].get_ydata(), [2, 4])
    assert ax.get_title() == "2 of 3 members"
    with pytest.raises(ValueError, match=r"expected \(S, n\)"):
        plot.spread([1, 2])
