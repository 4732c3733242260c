"""While a solve runs: other threads, Ctrl-C and the progress bar. And solves in forked workers."""

import multiprocessing
import os
import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import mpsparse as mps
from systems import diffusion


def endless(device, n=3000):
    """Restarted GMRES makes no headway on a cyclic shift, so only a signal ends these solves."""
    shift = sparse.eye(n, k=1) + sparse.eye(n, k=1 - n)
    return mps.stack([shift], device), np.eye(1, n)[0]


@pytest.fixture
def press_ctrl_c():
    """From a thread, which gets to run only if the solve has released the GIL."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.35, os.kill, (os.getpid(), signal.SIGINT))
    yield timer.start
    timer.cancel()
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("precond", ["none", lambda r, *_: r])
def test_ctrl_c_stops_a_solve_and_leaves_the_solver_usable(device, press_ctrl_c, precond):
    matrix, b = endless(device)
    solver = mps.Solver(matrix, "gmres", precond, maxiter=10**7, restart=200, schedule="wide")
    press_ctrl_c()
    with pytest.raises(KeyboardInterrupt):
        solver.solve(b)
    assert_allclose(solver.solve(np.ones_like(b)).x, 1)


def test_ctrl_c_stops_the_default_schedule_on_the_host(press_ctrl_c):
    matrix, b = endless("cpu")
    press_ctrl_c()
    with pytest.raises(KeyboardInterrupt):
        mps.solve(matrix, b, "gmres", "none", maxiter=10**7)


def test_the_bar_shows_a_long_solve(device, press_ctrl_c, capsys):
    pytest.importorskip("tqdm")
    matrix, b = endless(device)
    solver = mps.Solver(matrix, "gmres", "none", maxiter=10**7, schedule="wide", progress=True)
    press_ctrl_c()
    with pytest.raises(KeyboardInterrupt):
        solver.solve([b, np.ones_like(b), 0 * b])
    shown = capsys.readouterr().err
    assert "/3 " in shown
    assert "iteration" in shown
    assert shown.endswith("\n")


def solution(matrix):
    return mps.solve(matrix, matrix @ np.ones(matrix.shape[1])).x


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_solve_pickled_matrices_after_a_parallel_solve():
    matrix = np.arange(1.0, 33) * mps.stack([diffusion(40)])
    assert_allclose(solution(matrix), 1, rtol=1e-5)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        parts = pool.map_async(solution, [matrix[:16], matrix[16:]]).get(60)
    assert_allclose(np.concatenate(parts), 1, rtol=1e-5)


def chains(device, members=640, n=400):
    matrix = sparse.diags([-1.0, 4, -2], [-1, 0, 1], shape=(n, n))
    return mps.affine([matrix], 1 + np.arange(members)[:, None], device)


@pytest.mark.parametrize("rows", [None, [0, 1]])
def test_lu_reports_its_progress_and_can_be_cancelled(device, rows):
    matrix, seen, least = chains(device), [], 320
    b = matrix @ np.ones(400)

    def watch(now):
        seen.append(now)
        return now.unfinished > least

    solver = mps.Solver(matrix, "lu", progress=watch, workspace_bytes=1 << 19)
    result = solver.solve(b, rows=rows, check=False)
    assert {now.systems for now in seen} == {640}
    assert [now.unfinished for now in seen] == sorted(
        (now.unfinished for now in seen), reverse=True
    )
    assert result.cancelled
    assert 0 < seen[-1].unfinished == np.sum(result.status == mps.Status.ITERATION_LIMIT)
    assert_allclose(result.x[result.converged], 1)
    least = 0
    assert_allclose(solver.solve(b, rows=rows).x, 1)


def test_an_interrupt_of_lu_reaches_the_caller_of_slogdet(device):
    def interrupt(now):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mps.Solver(chains(device), "lu", progress=interrupt).slogdet()
    with pytest.raises(RuntimeError, match="cancelled"):
        mps.Solver(chains(device), "lu", progress=lambda now: False).slogdet()
    solver = mps.Solver(chains(device), "lu", progress=lambda now: solver.slogdet())
    with pytest.raises(RuntimeError, match="its own callback"):
        solver.solve(np.ones(400))
