"""The enums and structs of the C headers, under the same names. A test checks each against them."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_uint64,
    c_void_p,
    py_object,
)

MPS_MAX_COUNT = 2**31 - 1
MPS_MAX_RANK = 4
MPS_AMG_MAX_LEVELS = 20

(
    MPS_SUCCESS,
    MPS_ERROR_ARGUMENT,
    MPS_ERROR_SHAPE,
    MPS_ERROR_TYPE,
    MPS_ERROR_SPACE,
    MPS_ERROR_LIMIT,
    MPS_ERROR_MEMORY,
    MPS_ERROR_NO_DEVICE,
    MPS_ERROR_DEVICE,
    MPS_ERROR_FILE,
    MPS_ERROR_FORMAT,
    MPS_ERROR_FORM,
    MPS_ERROR_PATTERN,
    MPS_ERROR_UNSOLVED,
    MPS_ERROR_CANCELLED,
) = range(15)
MPS_FLOAT64, MPS_FLOAT32, MPS_COMPLEX128, MPS_COMPLEX64, MPS_INT32, MPS_INT64, MPS_UINT8 = range(7)
MPS_SPACE_DEFAULT, MPS_SPACE_HOST, MPS_SPACE_DEVICE = range(3)
MPS_DEVICE_CPU, MPS_DEVICE_CUDA = range(2)
MPS_INDEX_32, MPS_INDEX_64 = range(2)
MPS_FORM_GENERAL, MPS_FORM_SYMMETRIC, MPS_FORM_HERMITIAN, MPS_FORM_AFFINE = range(4)
MPS_ORDER_INPUTS, MPS_ORDER_ENTRIES = range(2)
MPS_OP_NONE, MPS_OP_TRANSPOSE, MPS_OP_ADJOINT, MPS_OP_CONJUGATE = range(4)
MPS_SMOOTHER_CHEBYSHEV, MPS_SMOOTHER_JACOBI = range(2)
MPS_PLAN_REPLACE, MPS_PLAN_ADD = range(2)
MPS_FILE_FORMAT_AUTO, MPS_FILE_COORDINATE, MPS_FILE_ARRAY = range(3)
MPS_FILE_FIELD_AUTO, MPS_FILE_REAL, MPS_FILE_COMPLEX, MPS_FILE_INTEGER, MPS_FILE_PATTERN = range(5)
(
    MPS_FILE_SYMMETRY_AUTO,
    MPS_FILE_GENERAL,
    MPS_FILE_SYMMETRIC,
    MPS_FILE_SKEW_SYMMETRIC,
    MPS_FILE_HERMITIAN,
) = range(5)
MPS_SCHEDULE_AUTO, MPS_SCHEDULE_WIDE, MPS_SCHEDULE_RESIDENT = range(3)
MPS_PIVOTS_SHARED, MPS_PIVOTS_GROUP, MPS_PIVOTS_OWN = range(3)
(
    MPS_MEMBER_CONVERGED,
    MPS_MEMBER_ROUNDING_LIMIT,
    MPS_MEMBER_ITERATION_LIMIT,
    MPS_MEMBER_BREAKDOWN,
    MPS_MEMBER_SINGULAR,
    MPS_MEMBER_NOT_FINITE,
    MPS_MEMBER_SKIPPED,
) = range(7)


class mps_allocator(Structure):
    _fields_ = (("allocate", c_void_p), ("release", c_void_p), ("state", c_void_p))


class mps_context_options(Structure):
    _fields_ = (
        ("device", c_int),
        ("gpu", c_int),
        ("stream", c_void_p),
        ("threads", c_int),
        ("isa", c_char_p),
        ("allocator", mps_allocator),
    )


class mps_context_info(Structure):
    _fields_ = (
        ("device", c_int),
        ("gpu", c_int),
        ("stream", c_void_p),
        ("threads", c_int),
        ("isa", c_char_p),
        ("name", c_char_p),
        ("multiprocessors", c_int),
        ("cache_bytes", c_int64),
    )


class mps_message(Structure):
    _fields_ = (("text", c_char * 512),)


class mps_memory_usage(Structure):
    _fields_ = (("bytes", c_int64), ("peak_bytes", c_int64), ("allocations", c_int64))


class mps_view(Structure):
    """With the axes (rows, columns, members) this is also an mps_vector."""

    _fields_ = (
        ("data", c_void_p),
        ("extent", c_int64 * MPS_MAX_RANK),
        ("stride", c_int64 * MPS_MAX_RANK),
        ("rank", c_int),
        ("dtype", c_int),
        ("space", c_int),
        ("owned", c_bool),
        ("context", c_void_p),
        ("label", c_char * 32),
    )


class mps_coefficient(Structure):
    _fields_ = (("re", c_double), ("im", c_double), ("per_member", c_void_p))


class mps_pattern(Structure):
    _fields_ = (
        ("rows", c_int64),
        ("columns", c_int64),
        ("inputs", c_int64),
        ("row_offsets", c_void_p),
        ("row_indices", c_void_p),
        ("column_indices", c_void_p),
        ("row_width", c_int),
        ("column_width", c_int),
        ("base", c_int),
    )


class mps_csr(Structure):
    _fields_ = (
        ("rows", c_int64),
        ("columns", c_int64),
        ("entries", c_int64),
        ("row_offsets", c_void_p),
        ("column_indices", c_void_p),
    )


class mps_crs_options(Structure):
    _fields_ = (("dtype", c_int), ("form", c_int), ("float_storage", c_bool), ("label", c_char_p))


class mps_crs_info(Structure):
    _fields_ = (
        ("context", c_void_p),
        ("graph", c_void_p),
        ("rows", c_int64),
        ("columns", c_int64),
        ("entries", c_int64),
        ("members", c_int64),
        ("inputs", c_int64),
        ("dtype", c_int),
        ("form", c_int),
        ("float_storage", c_bool),
        ("borrowed", c_bool),
        ("terms", c_int64),
        ("value_bytes", c_int64),
        ("index_bytes", c_int64),
        ("version", c_uint64),
    )


class mps_host_matrix(Structure):
    _fields_ = (("pattern", mps_pattern), ("dtype", c_int), ("values", c_void_p))


class mps_dirichlet(Structure):
    _fields_ = (
        ("count", c_int64),
        ("rows", c_void_p),
        ("values", c_void_p),
        ("keep_symmetry", c_bool),
    )


class mps_read_options(Structure):
    _fields_ = (("storage", mps_crs_options), ("any_size", c_bool))


class mps_write_options(Structure):
    _fields_ = (("format", c_int), ("field", c_int), ("symmetry", c_int), ("comment", c_char_p))


class mps_progress(Structure):
    _fields_ = (("iterations", c_int64), ("unfinished", c_int64), ("systems", c_int64))


Apply = CFUNCTYPE(c_int, c_void_p, c_int, c_int64, POINTER(mps_view), POINTER(mps_view))
Proceed = CFUNCTYPE(c_bool, py_object, POINTER(mps_progress))


class mps_linear_map(Structure):
    _fields_ = (("apply", Apply), ("state", c_void_p))


class mps_monitor(Structure):
    _fields_ = (("proceed", Proceed), ("state", py_object), ("interval", c_double))


class mps_amg_options(Structure):
    _fields_ = (
        ("smoother", c_int),
        ("sweeps", c_int),
        ("strength", c_double),
        ("coarse_rows", c_int64),
        ("max_levels", c_int),
        ("block_size", c_int),
        ("near_null_space", c_void_p),
        ("full_precision", c_bool),
    )


class mps_amg_level_info(Structure):
    _fields_ = (("rows", c_int64), ("entries", c_int64), ("prolongator_entries", c_int64))


class mps_amg_summary(Structure):
    _fields_ = (
        ("levels", c_int),
        ("level", mps_amg_level_info * MPS_AMG_MAX_LEVELS),
        ("operator_complexity", c_double),
        ("grid_complexity", c_double),
        ("is_factored", c_bool),
        ("bytes", c_int64),
        ("builds", c_int64),
        ("refreshes", c_int64),
    )


class mps_solver_options(Structure):
    _fields_ = (
        ("method", c_int),
        ("precond", c_int),
        ("schedule", c_int),
        ("rtol", c_double),
        ("atol", c_double),
        ("max_iterations", c_int64),
        ("restart", c_int),
        ("block_size", c_int),
        ("degree", c_int),
        ("workspace_bytes", c_int64),
        ("amg", mps_amg_options),
        ("preconditioner", mps_linear_map),
        ("monitor", mps_monitor),
        ("factor_bytes", c_int64),
        ("discard_factors", c_bool),
    )


class mps_operator(Structure):
    _fields_ = (
        ("dtype", c_int),
        ("rows", c_int64),
        ("members", c_int64),
        ("product", mps_linear_map),
        ("approximation", c_void_p),
    )


class mps_solve_options(Structure):
    _fields_ = (
        ("op", c_int),
        ("has_guess", c_bool),
        ("active", c_void_p),
        ("keep_preconditioner", c_bool),
        ("rows", c_void_p),
        ("row_count", c_int64),
    )


class mps_solve_report(Structure):
    _fields_ = (
        ("columns", c_int64),
        ("members", c_int64),
        ("status", c_void_p),
        ("iterations", c_void_p),
        ("residual", c_void_p),
        ("methods", c_void_p),
        ("failed", c_int64),
        ("retried", c_int64),
        ("method", c_int),
        ("precond", c_int),
        ("schedule", c_int),
        ("pivots", c_void_p),
        ("repivoted", c_int64),
    )
