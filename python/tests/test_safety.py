"""Copies, threads, garbage collection, forks and the interpreter's start and exit."""

import copy
import gc
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mpsparse as mps
from ensembles import ladder
from mpsparse._context import context_for


def run_python(script, device="cpu"):
    """The output of a script that starts with a matrix A, large enough to use several threads."""
    prelude = f"""
        import numpy as np, mpsparse as mps
        mps.set_num_threads(2)
        n = 20000
        A = mps.CrsMatrix(np.full((16, n), 2.0), np.arange(n), np.arange(n + 1), device={device!r})
        x = np.ones(n)
    """
    source = textwrap.dedent(prelude) + textwrap.dedent(script)
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", source]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.split()


def test_a_product_does_not_import_scipy():
    assert run_python("import sys; A @ x; print('scipy' in sys.modules)") == ["False"]


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy])
def test_a_copy_has_its_own_values(device, clone):
    matrix = ladder(device, members=1)
    plain, transposed = clone(matrix), clone(matrix.T)
    matrix.set_values([0, 0, 0])
    del matrix
    assert_array_equal(plain @ [1, 1], [[3, 3]])
    assert_array_equal(transposed @ [1, 1], [[1, 5]])


def test_copies_of_a_plan_never_own_it_twice(device):
    matrix = ladder(device, members=1)
    shallow = copy.copy(mps.AssemblyPlan(matrix, [0], [1]))
    shallow.assemble([7])
    assert_array_equal(matrix.get_values(), [[1, 7, 3]])
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(shallow)


def test_dense_conversion_is_refused():
    with pytest.raises(TypeError, match="not a dense array"):
        np.asarray(ladder("cpu"))


def test_parts_outlive_their_matrix_and_nothing_leaks(device):
    def bytes_held():
        gc.collect()
        mps.free_workspace()
        return context_for(device).memory_usage().bytes

    before = bytes_held()
    matrix = ladder(device)
    indices, last, transposed = matrix.indices, matrix[2:], matrix.T
    del matrix
    with pytest.raises(ValueError, match="not symmetric"):
        mps.stack([[[1, 2], [3, 4]]], device, symmetric=True)
    assert_array_equal(last @ [1j, 1j], [[9j, 9j]])
    assert_array_equal((transposed @ [1, 1])[0], [1, 5])
    assert bytes_held() > before
    del last, transposed
    assert bytes_held() == before
    assert_array_equal(indices, [0, 1, 1])


def test_a_matrix_revived_from_garbage_raises():
    revived = []

    class Reviver:
        def __del__(self):
            revived.append(self.matrix)

    owner = Reviver()
    owner.matrix, owner.cycle = ladder("cpu"), owner
    del owner
    gc.collect()
    for use in (lambda a: a @ [1, 1], lambda a: a[0], lambda a: a.indices, lambda a: a.copy()):
        with pytest.raises((ValueError, ReferenceError)):
            use(revived[0])


def test_threads_share_a_matrix_while_others_are_made_and_dropped(device):
    shared = ladder(device, members=33)
    expected = 3 * np.arange(1, 34)[:, None] * [1, 1]

    def work(number):
        x = np.full((33, 2), number * (1j if number % 2 else 1))
        for _ in range(25):
            assert_array_equal(shared @ x, expected * x)
            with pytest.raises(ValueError, match=f"is {number + 1},"):
                mps.CrsMatrix([1], [number + 1], [0, 1], device=device)
            shared.set_values(shared.copy().get_values())
        return ladder(device).T

    with ThreadPoolExecutor(4) as pool:
        assert len(list(pool.map(work, range(8)))) == 8


def test_matrices_work_until_the_interpreter_exits(device):
    script = """
        import atexit, os
        class Last:
            def __del__(self, A=A, x=x, write=os.write):
                write(1, b" %d " % (A @ x)[0, 0])
        last = Last()
        atexit.register(lambda: print(int((A.T @ x)[0, 0])))
    """
    assert run_python(script, device) == ["2", "2"]


def test_a_child_forked_during_products_can_multiply():
    script = """
        import os, threading
        done = threading.Event()
        def multiply():
            while not done.is_set():
                A.copy() @ x
        thread = threading.Thread(target=multiply)
        thread.start()
        for _ in range(5):
            A @ x
            if os.fork() == 0:
                os._exit(int((A @ x).min()))
            print(os.waitstatus_to_exitcode(os.wait()[1]))
        done.set()
    """
    assert run_python(script) == ["2"] * 5


def test_a_forked_child_is_told_that_its_gpu_is_lost(device):
    script = """
        import os
        A @ x
        if os.fork() == 0:
            try:
                print((A @ x).min(), flush=True)
            except RuntimeError as error:
                print("spawn" in str(error), flush=True)
            del A
            os._exit(0)
        print(os.wait()[1], (A @ x).min())
    """
    assert run_python(script, device) == ["2.0" if device == "cpu" else "True", "0", "2.0"]
