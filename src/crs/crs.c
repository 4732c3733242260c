/* The life of a matrix: its storage in each form, its ranges and its description. */
#include "crs/crs.h"
#include "crs/halves.h"

/* Tiles are about equally wide, so that the last does not leave most of its lanes idle, and start
 * on whole cache lines or sectors. A few members over are not worth a second pass over the indices.
 */
static int32_t choose_width(const mps_crs *matrix, int64_t members) {
    const int64_t full = MPS_TILE_BYTES / (int64_t)mps_dtype_size(matrix->dtype);
    if (members <= full + full / 2)
        return (int32_t)members;
    const int64_t unit = mps_on_gpu(matrix->context) ? full / 8 : full / 4;
    return (int32_t)mps_round_up(mps_ceil_div(members, mps_ceil_div(members, full)), unit);
}

mps_dtype mps_crs_stored_type(const mps_crs *matrix) {
    const mps_values *values = &matrix->values;
    return mps_scalar_type(mps_is_complex(matrix->dtype) && !values->has_real_terms,
                           mps_is_double(matrix->dtype) && !values->is_narrow);
}

mps_status mps_crs_check_size_and_type(mps_context *context, int64_t members, mps_dtype dtype) {
    if (members < 1 || members > MPS_MAX_COUNT)
        return MPS_FAIL(context, members < 1 ? MPS_ERROR_ARGUMENT : MPS_ERROR_LIMIT,
                        "the matrix would have %" PRId64 " members; expected 1 to %d", members,
                        MPS_MAX_COUNT);
    if (!mps_is_scalar_type(dtype))
        return MPS_FAIL(context, MPS_ERROR_TYPE, "a matrix holds floating-point scalars, not %s",
                        mps_dtype_name(dtype));
    return MPS_SUCCESS;
}

/* A general matrix of one tile, without its values yet. */
static mps_status begin(mps_graph *graph, int64_t members, mps_dtype dtype, mps_crs **matrix) {
    mps_context *context = graph->context;
    MPS_TRY(mps_crs_check_size_and_type(context, members, dtype));
    MPS_TRY(MPS_ALLOCATE(context, "matrix", MPS_SPACE_HOST, 1, matrix));
    **matrix = (mps_crs){
        .context = context,
        .graph = mps_graph_retain(graph),
        .input_graph = mps_graph_retain(graph),
        .dtype = dtype,
        .values = {.slots = graph->host.entries,
                   .width = (int32_t)members,
                   .stored_members = (int32_t)members,
                   .members = (int32_t)members},
    };
    MPS_TRY(MPS_ALLOCATE(context, "matrix", MPS_SPACE_HOST, 1, &(*matrix)->storage));
    *(*matrix)->storage = (mps_storage){.references = 1};
    return MPS_SUCCESS;
}

mps_status mps_crs_finish(mps_status status, mps_crs *made, mps_crs **matrix) {
    if (status != MPS_SUCCESS)
        mps_crs_destroy(made);
    *matrix = status == MPS_SUCCESS ? made : NULL;
    return status;
}

static mps_status store_one_half(mps_crs *matrix) {
    const mps_halves *halves = NULL;
    MPS_TRY(mps_graph_halves(matrix->input_graph, &halves));
    if (halves->full) {
        mps_graph_destroy(matrix->graph);
        matrix->graph = mps_graph_retain(halves->full);
        halves = halves->full->halves;
    }
    matrix->values.slots = halves->slots;
    matrix->values.slot_of = halves->slot_of;
    matrix->values.is_hermitian =
        matrix->form == MPS_FORM_HERMITIAN && mps_is_complex(matrix->dtype);
    return MPS_SUCCESS;
}

static mps_status create_tiled(mps_graph *graph, int64_t members, const mps_crs_options *options,
                               bool zeroed, mps_crs **made) {
    mps_context *context = graph->context;
    if (options->form == MPS_FORM_AFFINE)
        return MPS_FAIL(context, MPS_ERROR_FORM,
                        "an affine matrix is made from its terms, by mps_crs_create_affine");
    if ((unsigned)options->form > MPS_FORM_AFFINE)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not a form", (int)options->form);
    MPS_TRY(begin(graph, members, options->dtype, made));
    mps_crs *matrix = *made;
    mps_values *values = &matrix->values;
    matrix->form = options->form;
    values->is_narrow = options->float_storage && mps_is_double(options->dtype);
    if (mps_form_is_halved(options->form))
        MPS_TRY(store_one_half(matrix));
    values->width = choose_width(matrix, members);
    return (zeroed ? mps_memory_allocate_zeroed : mps_memory_allocate)(
        context, options->label ? options->label : "matrix values", context->space,
        values->slots * members, mps_dtype_size(mps_crs_stored_type(matrix)), &values->data);
}

mps_status mps_crs_create(mps_graph *graph, int64_t members, const mps_crs_options *options,
                          mps_crs **matrix) {
    static const mps_crs_options defaults = {0};
    if (!graph)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(graph->context, matrix);
    mps_crs *made = NULL;
    const mps_status status =
        create_tiled(graph, members, options ? options : &defaults, true, &made);
    return mps_crs_finish(status, made, matrix);
}

mps_status mps_crs_create_blank(mps_graph *graph, int64_t members, const mps_crs_options *options,
                                mps_crs **matrix) {
    mps_crs *made = NULL;
    const mps_status status = create_tiled(graph, members, options, false, &made);
    return mps_crs_finish(status, made, matrix);
}

static mps_status allocate_terms(mps_crs *matrix, int64_t terms, bool has_real_terms) {
    mps_context *context = matrix->context;
    mps_values *values = &matrix->values;
    matrix->form = MPS_FORM_AFFINE;
    values->terms = (int32_t)terms;
    values->has_real_terms = has_real_terms;
    MPS_TRY(mps_memory_allocate(context, "affine terms", context->space, values->slots * terms,
                                mps_dtype_size(mps_crs_stored_type(matrix)), &values->data));
    return mps_memory_allocate(context, "affine coefficients", context->space,
                               terms * values->members, mps_dtype_size(matrix->dtype),
                               &values->coefficients);
}

mps_status mps_crs_create_blank_affine(mps_graph *graph, int64_t members, mps_dtype dtype,
                                       int64_t terms, bool has_real_terms, mps_crs **matrix) {
    mps_crs *made = NULL;
    mps_status status = begin(graph, members, dtype, &made);
    if (status == MPS_SUCCESS)
        status = allocate_terms(made, terms, has_real_terms);
    return mps_crs_finish(status, made, matrix);
}

static mps_status check_lent(const mps_graph *graph, const mps_view *values) {
    mps_context *context = graph->context;
    MPS_TRY(mps_view_check(context, "values", values));
    if (graph->sources.list)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "values can be borrowed only for sorted indices without duplicates; "
                        "copy them in with mps_crs_set_values");
    if (mps_on_gpu(context) && values->space != MPS_SPACE_DEVICE)
        return MPS_FAIL(context, MPS_ERROR_SPACE,
                        "values is on the host, but the graph is on GPU %d", context->gpu.ordinal);
    if (values->rank < 1 || values->rank > 2 || values->extent[0] != graph->inputs)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "values has rank %d and %" PRId64 " rows; expected (%" PRId64 ", members)",
                        values->rank, values->extent[0], graph->inputs);
    const int64_t members = values->rank == 2 ? values->extent[1] : 1;
    if ((graph->inputs > 1 && values->stride[0] != members) ||
        (graph->inputs > 0 && members > 1 && values->stride[1] != 1))
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "borrowed values must be contiguous with members innermost; "
                        "copy them in with mps_crs_set_values");
    return MPS_SUCCESS;
}

mps_status mps_crs_borrow(mps_graph *graph, const mps_view *values, mps_crs **matrix) {
    if (!graph)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(graph->context, matrix);
    mps_crs *made = NULL;
    mps_status status = check_lent(graph, values);
    if (status == MPS_SUCCESS)
        status = begin(graph, values->rank == 2 ? values->extent[1] : 1, values->dtype, &made);
    if (status == MPS_SUCCESS) {
        made->storage->is_borrowed = true;
        made->values.data = values->data;
    }
    return mps_crs_finish(status, made, matrix);
}

mps_status mps_crs_check_members(const mps_crs *matrix, int64_t first, int64_t count) {
    const int64_t members = matrix->values.members;
    if (first >= 0 && count >= 1 && first <= members - count)
        return MPS_SUCCESS;
    return MPS_FAIL(matrix->context, MPS_ERROR_SHAPE,
                    "%" PRId64 " members from member %" PRId64
                    " on were asked for, but the matrix has %" PRId64,
                    count, first, members);
}

mps_status mps_crs_check_not_affine(const mps_crs *matrix, const char *what) {
    if (matrix->form != MPS_FORM_AFFINE)
        return MPS_SUCCESS;
    return MPS_FAIL(matrix->context, MPS_ERROR_FORM,
                    "an affine matrix cannot hold %s; convert it to the general form first", what);
}

mps_status mps_crs_check_shape(const mps_crs *matrix, const char *other, int64_t rows,
                               int64_t columns) {
    const mps_csr *csr = &matrix->graph->host;
    if (csr->rows == rows && csr->columns == columns)
        return MPS_SUCCESS;
    return MPS_FAIL(matrix->context, MPS_ERROR_SHAPE,
                    "the matrix is %" PRId64 " x %" PRId64 ", but %s %" PRId64 " x %" PRId64,
                    csr->rows, csr->columns, other, rows, columns);
}

mps_status mps_crs_range(mps_crs *matrix, int64_t first, int64_t count, mps_crs **range) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(matrix->context, range);
    *range = NULL;
    MPS_TRY(mps_crs_check_members(matrix, first, count));
    MPS_TRY(MPS_ALLOCATE(matrix->context, "matrix", MPS_SPACE_HOST, 1, range));
    **range = mps_crs_part(matrix, first, count);
    mps_graph_retain(matrix->graph);
    mps_graph_retain(matrix->input_graph);
    __atomic_add_fetch(&matrix->storage->references, 1, __ATOMIC_RELAXED);
    return MPS_SUCCESS;
}

void mps_crs_destroy(mps_crs *matrix) {
    if (!matrix)
        return;
    mps_context *context = matrix->context;
    mps_storage *storage = matrix->storage;
    if (storage && __atomic_sub_fetch(&storage->references, 1, __ATOMIC_ACQ_REL) == 0) {
        if (!storage->is_borrowed)
            mps_memory_free(context, matrix->values.data);
        mps_memory_free(context, matrix->values.coefficients);
        mps_memory_free(context, storage->locks);
        mps_memory_free(context, storage);
    }
    mps_memory_free(context, matrix->log);
    mps_graph_destroy(matrix->graph);
    mps_graph_destroy(matrix->input_graph);
    mps_memory_free(context, matrix);
}

mps_crs_info mps_crs_get_info(const mps_crs *matrix) {
    if (!matrix)
        return (mps_crs_info){0};
    const mps_values *values = &matrix->values;
    const mps_csr *csr = &matrix->graph->host;
    const int64_t stored = values->slots * (values->terms ? values->terms : values->members);
    const int64_t coefficients = (int64_t)values->terms * values->members;
    return (mps_crs_info){
        .context = matrix->context,
        .graph = matrix->graph,
        .rows = csr->rows,
        .columns = csr->columns,
        .entries = csr->entries,
        .members = values->members,
        .inputs = matrix->input_graph->inputs,
        .dtype = matrix->dtype,
        .form = matrix->form,
        .float_storage = values->is_narrow,
        .borrowed = matrix->storage->is_borrowed,
        .terms = values->terms,
        .value_bytes = stored * (int64_t)mps_dtype_size(mps_crs_stored_type(matrix)) +
                       coefficients * (int64_t)mps_dtype_size(matrix->dtype),
        .index_bytes = (csr->rows + 1) * (int64_t)sizeof(int64_t) +
                       csr->entries * (values->slot_of ? 2 : 1) * (int64_t)sizeof(int32_t),
        .version = matrix->storage->version,
    };
}
