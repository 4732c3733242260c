"""Products and solves for ensembles: S sparse matrices that share one pattern, on CPU and CUDA.

Members come first in a shape, as in `numpy.linalg`. Results have their members innermost.
"""

from ._amg import AmgOptions, AmgSummary
from ._archive import load, save
from ._callbacks import Progress
from ._context import free_workspace, get_num_threads, set_num_threads
from ._io import mmread, mmwrite
from ._matrix import CrsMatrix
from ._matrix_free import MatrixFree
from ._operator import Operator
from ._plan import AssemblyPlan
from ._result import Pivots, SolveError, SolveResult, Status
from ._solver import Solver, solve
from ._spgemm import ProductPlan, triple_product
from ._stack import affine, stack

__all__ = [
    "AmgOptions",
    "AmgSummary",
    "AssemblyPlan",
    "CrsMatrix",
    "MatrixFree",
    "Operator",
    "Pivots",
    "ProductPlan",
    "Progress",
    "SolveError",
    "SolveResult",
    "Solver",
    "Status",
    "affine",
    "free_workspace",
    "get_num_threads",
    "load",
    "mmread",
    "mmwrite",
    "save",
    "set_num_threads",
    "solve",
    "stack",
    "triple_product",
]
