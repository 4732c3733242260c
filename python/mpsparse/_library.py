"""Loads libmpsparse and declares the calls that the package makes."""

import ctypes
import os
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import Any

from . import _abi as abi

_status = c_int
_handle = c_void_p
_out = POINTER(c_void_p)
_view = POINTER(abi.mps_view)
_options = POINTER(abi.mps_crs_options)
_solver_options = POINTER(abi.mps_solver_options)
_coefficient = abi.mps_coefficient

# The result's type, then the arguments'.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "mps_context_create": (
        _status,
        POINTER(abi.mps_context_options),
        _out,
        POINTER(abi.mps_message),
    ),
    "mps_gpu_count": (c_int,),
    "mps_context_error": (c_char_p, _handle),
    "mps_context_get_info": (abi.mps_context_info, _handle),
    "mps_context_set_threads": (_status, _handle, c_int),
    "mps_context_set_stream": (_status, _handle, c_void_p),
    "mps_context_fence": (_status, _handle),
    "mps_memory_allocate": (_status, _handle, c_char_p, c_int, c_int64, c_size_t, _out),
    "mps_memory_free": (None, _handle, c_void_p),
    "mps_memory_get_usage": (abi.mps_memory_usage, _handle, c_int),
    "mps_memory_trim": (None, _handle),
    "mps_view_copy": (_status, _handle, _view, _view),
    "mps_graph_create": (_status, _handle, POINTER(abi.mps_pattern), _out),
    "mps_graph_destroy": (None, _handle),
    "mps_graph_get_csr": (abi.mps_csr, _handle, c_int),
    "mps_crs_create": (_status, _handle, c_int64, _options, _out),
    "mps_crs_create_affine": (_status, _handle, _view, _out),
    "mps_crs_convert": (_status, _handle, _options, _out),
    "mps_crs_range": (_status, _handle, c_int64, c_int64, _out),
    "mps_crs_destroy": (None, _handle),
    "mps_crs_get_info": (abi.mps_crs_info, _handle),
    "mps_crs_set_members": (_status, _handle, c_int64, c_int, _view),
    "mps_crs_get_members": (_status, _handle, c_int64, _view),
    "mps_crs_set_coefficients": (_status, _handle, _view),
    "mps_crs_apply": (_status, _handle, c_int, _coefficient, _view, _coefficient, _view, c_void_p),
    "mps_crs_gather": (_status, _handle, c_int64, c_void_p, _out),
    "mps_crs_get_terms": (_status, _handle, _out),
    "mps_crs_get_coefficients": (_status, _handle, _view),
    "mps_crs_get_inputs": (_status, _handle, c_void_p, c_void_p),
    "mps_crs_mean": (_status, _handle, _out),
    "mps_crs_variance": (_status, _handle, c_int, _out),
    "mps_crs_scale": (_status, _handle, _coefficient),
    "mps_crs_add": (_status, _coefficient, _handle, _coefficient, _handle),
    "mps_crs_sum": (_status, _coefficient, _handle, _coefficient, _handle, _out),
    "mps_crs_get_diagonal": (_status, _handle, _view),
    "mps_crs_set_diagonal": (_status, _handle, _view),
    "mps_crs_add_diagonal": (_status, _handle, _view),
    "mps_crs_scale_sides": (_status, _handle, _view, _view),
    "mps_crs_apply_dirichlet": (_status, _handle, POINTER(abi.mps_dirichlet), _view),
    "mps_crs_transpose": (_status, _handle, c_int, _out),
    "mps_crs_matmul": (_status, _handle, _handle, _out),
    "mps_crs_triple_product": (_status, _handle, _handle, _handle, _out),
    "mps_spgemm_create": (_status, _handle, _handle, _out),
    "mps_spgemm_create_triple": (_status, _handle, _handle, _handle, _out),
    "mps_spgemm_destroy": (None, _handle),
    "mps_spgemm_graph": (_handle, _handle),
    "mps_spgemm_compute": (_status, _handle, _handle, _handle, _handle),
    "mps_spgemm_compute_triple": (_status, _handle, _handle, _handle, _handle, _handle),
    "mps_plan_create": (_status, _handle, POINTER(abi.mps_pattern), _out),
    "mps_plan_destroy": (None, _handle),
    "mps_plan_assemble": (_status, _handle, c_int, _view, _handle),
    "mps_crs_stack": (_status, _handle, POINTER(abi.mps_host_matrix), c_int64, _options, _out),
    "mps_crs_read": (
        _status,
        _handle,
        POINTER(c_char_p),
        c_int64,
        POINTER(abi.mps_read_options),
        _out,
    ),
    "mps_crs_write": (_status, _handle, c_int64, c_char_p, POINTER(abi.mps_write_options)),
    "mps_solver_create": (_status, _handle, _solver_options, _out),
    "mps_solver_create_for_operator": (
        _status,
        _handle,
        POINTER(abi.mps_operator),
        _solver_options,
        _out,
    ),
    "mps_solver_get_amg_summary": (abi.mps_amg_summary, _handle),
    "mps_solver_rebuild_amg": (None, _handle),
    "mps_solver_destroy": (None, _handle),
    "mps_solver_log_determinant": (_status, _handle, c_void_p, c_void_p),
    "mps_solver_solve": (
        _status,
        _handle,
        _view,
        _view,
        POINTER(abi.mps_solve_options),
        POINTER(abi.mps_solve_report),
    ),
    "mps_method_name": (c_char_p, c_int),
    "mps_precond_name": (c_char_p, c_int),
}

# These run from garbage collection, outside the context's lock. They keep the GIL, so that no other
# thread can fork while one of them holds the mutex of the library's allocator.
_FINALISERS = "_destroy", "_free"


def load(path: str, signatures: dict[str, tuple[Any, ...]]) -> ctypes.CDLL:
    library, keeping_gil = ctypes.CDLL(path, use_errno=True), ctypes.PyDLL(path)
    for name, (result, *arguments) in signatures.items():
        function = (keeping_gil if name.endswith(_FINALISERS) else library)[name]
        function.restype, function.argtypes = result, arguments
        setattr(library, name, function)
    return library


PATH = os.path.abspath(
    os.environ.get("MPS_LIBRARY") or os.path.join(os.path.dirname(__file__), "libmpsparse.so")
)
try:
    lib = load(PATH, SIGNATURES)
except (OSError, AttributeError) as error:
    raise ImportError(
        f"cannot load libmpsparse: {error}. Install the package with `pip install .`, "
        "or set MPS_LIBRARY to the libmpsparse.so of a build of the same source."
    ) from error
