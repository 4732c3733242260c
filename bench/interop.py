"""Times what Python adds to a call, and a solve from a user's (S, nnz) array from end to end.

    python bench/interop.py host|cuda [LIBRARY ...]

The libraries are numpy, torch, cupy and jax; by default all that are installed and have arrays on
the device. "C" is the same call through ctypes with its arguments made beforehand. On a GPU, the
large solve has 32 copies of its 256 members, as NumPy would take long to generate them all.
"""

import importlib
import importlib.util
import sys
import timeit
from functools import partial

import numpy as np

import figures
import mpsparse as mps
import workloads
from mpsparse import _abi as abi
from mpsparse._arrays import as_scalars, on_host
from mpsparse._library import lib
from mpsparse._operands import Operands


def maker(library, device):
    module = importlib.import_module(library)
    if library == "torch":
        return partial(module.as_tensor, device=device)
    if library == "jax":
        module.config.update("jax_enable_x64", True)
        return partial(module.device_put, device=module.devices(device)[0])
    return module.asarray


def added_microseconds(bare, *calls):
    """The time of `bare`, and what each call takes beyond it. They alternate, to share noise."""
    rounds = [[timeit.timeit(call, number=50) for call in (bare, *calls)] for _ in range(30)]
    least, *others = np.min(rounds, axis=0) * 1e6 / 50
    return least, *(other - least for other in others)


def time_tiny_calls(library, make, device):
    ensemble = workloads.diffusion3d(16, 5)
    A = mps.CrsMatrix(make(ensemble.values.T), ensemble.indices, ensemble.indptr, device=device)
    x = A @ make(np.ones(A.shape[2]))
    y = A @ x
    assert np.allclose(on_host(y)[3], A[3] @ on_host(x)[3])
    operands = Operands(A._crs.context)
    vectors = operands.read("x", as_scalars("x", x), A.dtype), operands.write(y.shape, A.dtype)
    one, zero = abi.mps_coefficient(1), abi.mps_coefficient(0)
    arguments = A._crs, 0, one, vectors[0], zero, vectors[1], None
    calls = [lambda: A @ x] + [lambda: A.matmul(x, out=y)] * (library != "jax")
    bare, added, *in_place = added_microseconds(partial(lib.mps_crs_apply, *arguments), *calls)
    figures.record(f"interop.py {library} product, added to C", added / 1e6)
    line = f"{library:6} product: C {bare:.1f} us, A @ x adds {added:.1f}"
    line += "".join(f", with out= {each:.1f}" for each in in_place)
    solver = mps.Solver(A, "cg", "jacobi", rtol=0.9)
    solve = partial(lib.mps_solver_solve, solver._handle_for(A.dtype), *vectors, None, None)
    bare, added = added_microseconds(solve, lambda: solver.solve(x))
    print(f"{line}; solve: C {bare:.1f} us, adds {added:.1f}")


def time_solves(library, make, name, ensemble, given):
    values, b = make(given), make(np.ones((len(given), len(ensemble.indptr) - 1)))
    A = mps.CrsMatrix(values, ensemble.indices, ensemble.indptr)
    solver = mps.Solver(A, "bicgstab", "jacobi")

    def from_nothing():
        matrix = mps.CrsMatrix(values, ensemble.indices, ensemble.indptr)
        return mps.solve(matrix, b, "bicgstab", "jacobi").x

    def with_new_values():
        A.set_values(values)
        return solver.solve(b).x

    line = f"{library:6} {name} S={len(A)}, BiCGSTAB:"
    for call in from_nothing, with_new_values:
        assert np.allclose(A[-1] @ on_host(call()[-1]), 1, atol=1e-6)
        line += f" {call.__name__} {figures.seconds(call) * 1e3:.2f} ms"  # a solve waits
    print(line)


def main(backend, *libraries):
    device = {"host": "cpu", "cuda": "cuda"}[backend]
    usual = ("numpy" if device == "cpu" else "cupy", "torch", "jax")
    ensemble = workloads.collision(256)
    given = np.tile(np.ascontiguousarray(ensemble.values.T), (1 if device == "cpu" else 32, 1))
    for library in libraries or filter(importlib.util.find_spec, usual):
        make = maker(library, device)
        time_tiny_calls(library, make, device)
        time_solves(library, make, "collision", ensemble, given)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
