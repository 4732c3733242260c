"""Loads libmpsparse_mpi, and declares its structs and calls under the header's names."""

import os
from ctypes import (
    POINTER,
    Structure,
    byref,
    c_bool,
    c_int,
    c_int64,
    c_uint,
    c_void_p,
    create_string_buffer,
    sizeof,
)
from typing import Any

from mpi4py import MPI

from .. import _abi as abi
from .._library import PATH, load

MPS_TRANSPORT_AUTO, MPS_TRANSPORT_STAGED, MPS_TRANSPORT_DIRECT = range(3)
MPS_COARSE_AUTO, MPS_COARSE_NONE, MPS_COARSE_ADDITIVE, MPS_COARSE_BALANCED = range(4)


class mps_mpi_traffic(Structure):
    _fields_ = tuple((name, c_int64) for name in ("exchanges", "messages", "bytes", "all_reduces"))


class mps_mpi_graph_info(Structure):
    _fields_ = (
        ("global_rows", c_int64),
        ("first_row", c_int64),
        ("rows", c_int64),
        ("global_columns", c_int64),
        ("first_column", c_int64),
        ("columns", c_int64),
        ("ghosts", c_int64),
        ("ghost_columns", POINTER(c_int64)),
        ("border_rows", c_int64),
        ("border_list", c_void_p),
        ("neighbours", c_int),
        ("transport", c_int),
        ("traffic", mps_mpi_traffic),
    )


class mps_mpi_blocks(Structure):
    _fields_ = (("own", c_void_p), ("border", c_void_p))


class mps_mpi_schwarz(Structure):
    _fields_ = (("factors_blocks", c_bool), ("coarse", c_int), ("aggregates", c_int))


class mps_mpi_run(Structure):
    _fields_ = (("first", c_int64), ("count", c_int64))


_comm = c_void_p if MPI._sizeof(MPI.Comm) == sizeof(c_void_p) else c_uint
_object, _made = c_void_p, POINTER(c_void_p)
_array, _storage = POINTER(abi.mps_view), POINTER(abi.mps_crs_options)
_how = POINTER(abi.mps_solve_options), POINTER(abi.mps_solve_report)
_parts = POINTER(abi.mps_solver_options), POINTER(mps_mpi_schwarz)

SIGNATURES: dict[str, tuple[Any, ...]] = {
    "mps_mpi_graph_create": (c_int, _object, _comm, POINTER(abi.mps_pattern), c_int, _made),
    "mps_mpi_graph_destroy": (None, _object),
    "mps_mpi_graph_get_info": (mps_mpi_graph_info, _object),
    "mps_mpi_graph_fetch_ghosts": (c_int, _object, _array, _array),
    "mps_mpi_crs_create": (c_int, _object, c_int64, _storage, _made),
    "mps_mpi_crs_create_affine": (c_int, _object, _array, _made),
    "mps_mpi_crs_convert": (c_int, _object, _storage, _made),
    "mps_mpi_crs_destroy": (None, _object),
    "mps_mpi_crs_get_blocks": (mps_mpi_blocks, _object),
    "mps_mpi_crs_set_values": (c_int, _object, _array),
    "mps_mpi_crs_set_coefficients": (c_int, _object, _array),
    "mps_mpi_crs_apply": (c_int, _object, c_int, *(abi.mps_coefficient, _array) * 2),
    "mps_mpi_solver_create": (c_int, _object, *_parts, _made),
    "mps_mpi_solver_destroy": (None, _object),
    "mps_mpi_solver_solve": (c_int, _object, _array, _array, *_how),
    "mps_mpi_share": (mps_mpi_run, _comm, c_int64),
    "mps_mpi_vector_moments": (c_int, _object, _comm, _array, c_int, _array, _array),
}

try:
    lib = load(os.path.join(os.path.dirname(PATH), "libmpsparse_mpi.so"), SIGNATURES)
except (OSError, AttributeError) as error:
    raise ImportError(
        f"cannot load libmpsparse_mpi: {error}. With MPI installed, install the package with "
        "`CMAKE_ARGS=-DMPS_MPI=ON pip install '.[mpi]'`."
    ) from error


def _check_same_mpi() -> None:
    """One MPI would crash on another's communicators."""
    text = create_string_buffer(8192)  # the longest MPI_MAX_LIBRARY_VERSION_STRING, MPICH's
    lib.MPI_Get_library_version(text, byref(c_int()))
    ours, theirs = (v[:24] for v in (text.value.decode(), MPI.Get_library_version()))
    if ours != theirs:
        raise ImportError(f"libmpsparse_mpi runs on {ours!r}, but mpi4py on {theirs!r}")


_check_same_mpi()
