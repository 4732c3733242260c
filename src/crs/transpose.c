/* The explicit transpose: a new pattern, and values gathered through a map. */
#include "crs/edit.h"
#include <mpsparse/spgemm.h>

/* The transposed graph, and the entry behind each of its own where the context computes. */
static mps_status turn_graph(const mps_graph *graph, mps_graph **turned, int32_t **origin) {
    mps_csr csr;
    MPS_TRY(mps_csr_transpose(graph->context, &graph->host, &csr, origin));
    MPS_TRY(mps_graph_adopt(graph->context, csr, turned));
    return MPS_MOVE(graph->context, "transposed entries", graph->host.entries, origin);
}

static mps_status gather(const mps_crs *matrix, mps_graph *graph, const int32_t *origin,
                         bool conjugates, mps_crs **made) {
    const mps_crs_options options = {.dtype = matrix->dtype,
                                     .form = mps_form_is_halved(matrix->form) ? matrix->form
                                                                              : MPS_FORM_GENERAL,
                                     .float_storage = matrix->values.is_narrow};
    MPS_TRY(mps_crs_create_blank(graph, matrix->values.members, &options, made));
    mps_edit job = mps_edit_of(*made);
    job.x = matrix->values;
    job.map = origin;
    job.alpha.re = 1;
    job.conjugates = conjugates;
    return mps_edit_kernels_of(matrix)->add(matrix->context,
                                            mps_crs_lanes(*made, (*made)->values.slots), &job);
}

mps_status mps_crs_transpose(const mps_crs *matrix, mps_op op, mps_crs **transpose) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(matrix->context, transpose);
    *transpose = NULL;
    if ((unsigned)op > MPS_OP_CONJUGATE)
        return MPS_FAIL(matrix->context, MPS_ERROR_ARGUMENT, "%d is not an op", (int)op);
    const bool turns = op == MPS_OP_TRANSPOSE || op == MPS_OP_ADJOINT;
    const bool conjugates = op == MPS_OP_ADJOINT || op == MPS_OP_CONJUGATE;
    mps_graph *turned = NULL;
    int32_t *origin = NULL;
    mps_crs *made = NULL;
    mps_status status = turns && !mps_form_is_halved(matrix->form)
                            ? turn_graph(matrix->graph, &turned, &origin)
                            : MPS_SUCCESS;
    if (status == MPS_SUCCESS)
        status = gather(matrix, turned ? turned : matrix->graph, origin,
                        conjugates != (turns && matrix->values.is_hermitian), &made);
    mps_graph_destroy(turned);
    mps_memory_free(matrix->context, origin);
    return mps_crs_finish(status, made, transpose);
}
