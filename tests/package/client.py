"""A user's script: multiplies, and solves back. With --bundled, only on the wheel's libraries."""

import sys
from pathlib import Path

import numpy as np

import mpsparse as mps

A = mps.CrsMatrix([[1, 2, 3], [2, 4, 6]], [0, 1, 1], [0, 2, 3])
y = A @ [1, 1]
np.testing.assert_array_equal(y, [[3, 3], [6, 6]])
for method in "gmres", "lu":
    np.testing.assert_allclose(mps.solve(A, y, method).x, 1)

assert Path(mps.__file__).is_relative_to(sys.prefix)
assert Path(mps.__file__).with_name("py.typed").exists()
if "--bundled" in sys.argv:
    mapped = Path("/proc/self/maps").read_text().splitlines()
    for name in "libmpsparse", "libklu", "libgomp":
        lines = [line for line in mapped if f"/{name}" in line]
        assert lines, name
        assert all(sys.prefix in line for line in lines), lines
