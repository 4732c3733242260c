/* Chosen members of a matrix, and statistics over its members. */
#include "crs/edit.h"
#include "crs/kernels/transfer.h"
#include "exec/copy.h"
#include <mpsparse/ensemble.h>

/* Statistics take this much of a matrix at a time: more saves launches, less stays in the cache. */
enum {
    HOST_STAGE_BYTES = 512 << 10, /* for each thread */
    GPU_STAGE_BYTES = 32 << 20
};

static mps_status gather_affine(const mps_crs *matrix, int64_t count, const int64_t *chosen,
                                mps_crs **made) {
    mps_context *context = matrix->context;
    MPS_TRY(mps_crs_create_blank_affine(matrix->graph, count, matrix->dtype, matrix->values.terms,
                                        matrix->values.has_real_terms, made));
    const mps_view terms[] = {mps_crs_terms(matrix), mps_crs_terms(*made)};
    const mps_view theta[] = {mps_crs_coefficients(matrix), mps_crs_coefficients(*made)};
    mps_vector from;
    mps_vector to;
    MPS_TRY(mps_vector_borrow(context, &theta[0], &from));
    MPS_TRY(mps_vector_borrow(context, &theta[1], &to));
    MPS_TRY(mps_vector_gather(context, &from, chosen, &to));
    return mps_view_copy_trusted(context, &terms[1], &terms[0]);
}

static mps_status gather(const mps_crs *matrix, int64_t count, const int64_t *chosen,
                         mps_crs **made) {
    mps_context *context = matrix->context;
    MPS_TRY(mps_crs_check_size_and_type(context, count, matrix->dtype));
    if (matrix->form == MPS_FORM_AFFINE)
        return gather_affine(matrix, count, chosen, made);
    const int32_t *list = NULL;
    MPS_TRY(mps_send_chosen(context, chosen, count, matrix->values.members, &list));
    const mps_crs_options options = {
        .dtype = matrix->dtype, .form = matrix->form, .float_storage = matrix->values.is_narrow};
    MPS_TRY(mps_crs_create_blank(matrix->input_graph, count, &options, made));
    const mps_edit job = {.a = (*made)->values, .x = matrix->values, .map = list};
    return mps_edit_kernels_for(context, mps_crs_stored_type(matrix))
        ->gather(context, mps_crs_lanes(*made, matrix->values.slots), &job);
}

mps_status mps_crs_gather(const mps_crs *matrix, int64_t count, const int64_t *chosen,
                          mps_crs **gathered) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(matrix->context, gathered);
    mps_crs *made = NULL;
    const mps_status status = MPS_ON_MATRIX(matrix, gather(matrix, count, chosen, &made));
    return mps_crs_finish(status, made, gathered);
}

static mps_status moment_of(const mps_vector *slots, bool is_variance, int ddof,
                            const mps_vector *result) {
    mps_context *context = slots->view.context;
    return is_variance ? mps_vector_variance(context, slots, ddof, result)
                       : mps_vector_mean(context, slots, result);
}

/* Works on the stored values where one tile holds all members, and else on copies of some slots. */
static mps_status find_moment(const mps_crs *matrix, bool is_variance, int ddof, mps_crs **made) {
    mps_context *context = matrix->context;
    const int64_t slots = matrix->values.slots;
    const int64_t members = matrix->values.members;
    MPS_TRY(mps_check_ddof(context, ddof, members));
    const mps_crs_options options = {.dtype = matrix->dtype,
                                     .form = mps_form_is_halved(matrix->form) ? matrix->form
                                                                              : MPS_FORM_GENERAL};
    MPS_TRY(mps_crs_create_blank(matrix->input_graph, 1, &options, made));
    const mps_view results = mps_crs_tiles(*made, 0);

    const mps_vector tile = {matrix->form == MPS_FORM_AFFINE ? (mps_view){0}
                                                             : mps_crs_tiles(matrix, 0)};
    if (tile.view.extent[MPS_MEMBERS] == members && tile.view.dtype == matrix->dtype)
        return moment_of(&tile, is_variance, ddof, &(mps_vector){results});

    const int64_t bytes =
        mps_on_gpu(context) ? GPU_STAGE_BYTES : (int64_t)HOST_STAGE_BYTES * context->threads;
    const int64_t rows = 1 + bytes / (int64_t)mps_dtype_size(matrix->dtype) / mps_max(members, 1);
    mps_vector stage;
    MPS_TRY(mps_vector_take(context, matrix->dtype, mps_min(rows, slots), 1, members, &stage));
    for (int64_t first = 0; first < slots; first += rows) {
        const int64_t count = mps_min(rows, slots - first);
        const mps_vector part = {mps_view_part(&stage.view, MPS_ROWS, 0, count)};
        const mps_vector result = {mps_view_part(&results, MPS_ROWS, first, count)};
        MPS_TRY(mps_crs_read_slots(matrix, first, &part));
        MPS_TRY(moment_of(&part, is_variance, ddof, &result));
    }
    return MPS_SUCCESS;
}

static mps_status create_moment(const mps_crs *matrix, bool is_variance, int ddof,
                                mps_crs **result) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(matrix->context, result);
    mps_crs *made = NULL;
    const mps_status status = MPS_ON_MATRIX(matrix, find_moment(matrix, is_variance, ddof, &made));
    return mps_crs_finish(status, made, result);
}

mps_status mps_crs_mean(const mps_crs *matrix, mps_crs **mean) {
    return create_moment(matrix, false, 0, mean);
}

mps_status mps_crs_variance(const mps_crs *matrix, int ddof, mps_crs **variance) {
    return create_moment(matrix, true, ddof, variance);
}
