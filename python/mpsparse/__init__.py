"""Products for ensembles: S sparse matrices that share one pattern, on the CPU and on CUDA.

Members come first in a shape, as in `numpy.linalg`. Results have their members innermost.
"""

from ._context import free_workspace, get_num_threads, set_num_threads
from ._io import mmread, mmwrite
from ._matrix import CrsMatrix
from ._operator import Operator
from ._plan import AssemblyPlan
from ._spgemm import ProductPlan, triple_product
from ._stack import affine, stack

__all__ = [
    "AssemblyPlan",
    "CrsMatrix",
    "Operator",
    "ProductPlan",
    "affine",
    "free_workspace",
    "get_num_threads",
    "mmread",
    "mmwrite",
    "set_num_threads",
    "stack",
    "triple_product",
]
