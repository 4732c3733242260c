/* Reads back what a matrix was made from, so that it can be stored and made again. */
#include "crs/edit.h"
#include "exec/copy.h"
#include <mpsparse/ensemble.h>

static mps_status check_affine(const mps_crs *matrix, const char *parts) {
    if (matrix->form == MPS_FORM_AFFINE)
        return MPS_SUCCESS;
    return MPS_FAIL(matrix->context, MPS_ERROR_FORM, "only an affine matrix has %s", parts);
}

static mps_status copy_terms(const mps_crs *matrix, mps_crs **made) {
    MPS_TRY(check_affine(matrix, "terms"));
    const mps_view stored = mps_crs_terms(matrix);
    const mps_crs_options options = {.dtype = stored.dtype};
    MPS_TRY(mps_crs_create_blank(matrix->graph, matrix->values.terms, &options, made));
    return mps_crs_set_members(*made, 0, MPS_ORDER_ENTRIES, &stored);
}

mps_status mps_crs_get_terms(const mps_crs *matrix, mps_crs **terms) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(matrix->context, terms);
    mps_crs *made = NULL;
    const mps_status status = copy_terms(matrix, &made);
    return mps_crs_finish(status, made, terms);
}

mps_status mps_crs_get_coefficients(const mps_crs *matrix, const mps_view *coefficients) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    MPS_TRY(check_affine(matrix, "coefficients"));
    const mps_view stored = mps_crs_coefficients(matrix);
    return mps_view_copy(matrix->context, coefficients, &stored);
}

/* Points `*list`, unless it is NULL, at a copy on the host. */
static mps_status fetch(mps_context *context, int64_t count, const int32_t **list) {
    if (!*list || !mps_on_gpu(context))
        return MPS_SUCCESS;
    void *copy = NULL;
    MPS_TRY(mps_workspace_take(context, MPS_SPACE_HOST, count, sizeof **list, &copy));
    MPS_TRY(mps_memory_copy(context, copy, MPS_SPACE_HOST, *list, context->space,
                            (size_t)count * sizeof **list));
    *list = copy;
    return MPS_SUCCESS;
}

static mps_status list_inputs(const mps_graph *graph, int32_t *rows, int32_t *columns) {
    const mps_csr *csr = &graph->host;
    mps_sources sources = graph->sources;
    if (graph->inputs == 0)
        return MPS_SUCCESS;
    MPS_REQUIRE(graph->context, rows);
    MPS_REQUIRE(graph->context, columns);
    MPS_TRY(fetch(graph->context, csr->entries + 1, &sources.offsets));
    const int64_t listed = sources.offsets ? sources.offsets[csr->entries] : csr->entries;
    MPS_TRY(fetch(graph->context, listed, &sources.list));
    for (int64_t input = 0; listed < graph->inputs && input < graph->inputs; input++)
        rows[input] = columns[input] = -1;
    int64_t k = 0;
    for (int32_t row = 0; row < csr->rows; row++)
        for (int64_t entry = csr->row_offsets[row]; entry < csr->row_offsets[row + 1]; entry++)
            for (; k < (sources.offsets ? sources.offsets[entry + 1] : entry + 1); k++) {
                const int64_t input = sources.list ? sources.list[k] : k;
                rows[input] = row;
                columns[input] = csr->column_indices[entry];
            }
    return MPS_SUCCESS;
}

mps_status mps_crs_get_inputs(const mps_crs *matrix, int32_t *rows, int32_t *columns) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    return MPS_IN_WORKSPACE(matrix->context, list_inputs(matrix->input_graph, rows, columns));
}
