/* The numeric phase of a sparse product. A triple product runs as (R A) P, on so few rows and
 * members at a time that R A stays in the cache. */
#include "crs/kernels/spgemm.h"
#include "crs/spgemm.h"
#include "crs/traversal.h"

MPS_KERNEL_FAMILY(mps_spgemm_kernels)

enum {
    /* The room for R A. More saves launches; less keeps it in the cache. */
    GPU_PARTIAL_BYTES = 64 << 20,
    THREAD_PARTIAL_BYTES = 1 << 20
};

static mps_lines rows_of(const mps_graph *graph, mps_values values) {
    return (mps_lines){.offsets = graph->device.row_offsets,
                       .indices = graph->device.column_indices,
                       .values = values};
}

static mps_status lines_of(const mps_crs *matrix, bool by_columns, mps_lines *lines) {
    *lines = rows_of(matrix->graph, matrix->values);
    if (!by_columns)
        return MPS_SUCCESS;
    if (mps_form_is_halved(matrix->form)) {
        lines->conjugates = matrix->values.is_hermitian;
        return MPS_SUCCESS;
    }
    const mps_traversal *turned = NULL;
    MPS_TRY(mps_graph_traversal(matrix->graph, MPS_WALK_COLUMNS, &turned));
    lines->offsets = turned->runs.offsets;
    lines->indices = turned->runs.columns;
    lines->entries = turned->runs.slots;
    return MPS_SUCCESS;
}

/* Runs a job for some rows of its result, whose pattern on the host is `csr`. */
static mps_status run_rows(const mps_crs *like, mps_spgemm_job job, const mps_csr *csr, int64_t row,
                           int64_t row_end) {
    job.row = row;
    job.row_end = row_end;
    job.item = csr->row_offsets[row];
    job.item_end = csr->row_offsets[row_end];
    job.columns = csr->columns;
    if (job.item == job.item_end)
        return MPS_SUCCESS;
    return MPS_IN_WORKSPACE(
        like->context,
        mps_spgemm_kernels_for(like->context, like->dtype)->multiply(like->context, &job));
}

static void keep_members(mps_lines *lines, int64_t first, int64_t count) {
    if (lines->values.members == 1)
        return;
    lines->values.first += (int32_t)first;
    lines->values.members = (int32_t)count;
}

/* Runs both halves for the members that `partial` holds, on as many rows at a time as fit in it. */
static mps_status run_panel(const mps_spgemm *plan, const mps_crs *result, mps_spgemm_job first,
                            mps_spgemm_job second, mps_values partial) {
    const mps_csr *csr = &plan->partial->host;
    first.result = rows_of(plan->partial, partial);
    for (int64_t row = 0, end = 0; row < csr->rows; row = end) {
        first.result.first_entry = csr->row_offsets[row];
        second.left = first.result;
        while (end < csr->rows &&
               csr->row_offsets[end + 1] - csr->row_offsets[row] <= partial.slots)
            end++;
        MPS_TRY(run_rows(result, first, csr, row, end));
        MPS_TRY(run_rows(result, second, &plan->result->host, row, end));
    }
    return MPS_SUCCESS;
}

static mps_status run_triple(const mps_spgemm *plan, const mps_crs *result, mps_spgemm_job first,
                             mps_spgemm_job second) {
    mps_context *context = plan->context;
    const mps_csr *csr = &plan->partial->host;
    const int64_t size = (int64_t)mps_dtype_size(result->dtype);
    const int64_t members = result->values.members;
    const int64_t room = (mps_on_gpu(context) ? GPU_PARTIAL_BYTES
                                              : (int64_t)THREAD_PARTIAL_BYTES * context->threads) /
                         size;
    const int64_t tile = mps_min(result->values.width, 2 * MPS_TILE_BYTES / size);
    const int64_t panel = mps_min(members, mps_max(1, room / tile / (csr->entries + 1)) * tile);
    mps_values partial = {.slots = mps_min(room / panel, csr->entries)};
    for (int64_t row = 0; row < csr->rows; row++)
        partial.slots = mps_max(partial.slots, csr->row_offsets[row + 1] - csr->row_offsets[row]);
    MPS_TRY(mps_workspace_take(context, context->space, partial.slots * panel, (size_t)size,
                               &partial.data));
    for (int64_t member = 0; member < members; member += panel) {
        const int32_t count = (int32_t)mps_min(panel, members - member);
        partial.members = partial.stored_members = count;
        partial.width = (int32_t)mps_min(tile, count);
        mps_spgemm_job jobs[2] = {first, second};
        keep_members(&jobs[0].left, member, count);
        keep_members(&jobs[0].right, member, count);
        keep_members(&jobs[1].right, member, count);
        keep_members(&jobs[1].result, member, count);
        MPS_TRY(run_panel(plan, result, jobs[0], jobs[1], partial));
    }
    return MPS_SUCCESS;
}

mps_status mps_spgemm_run(const mps_spgemm *plan, const mps_crs *left, const mps_crs *middle,
                          const mps_crs *right, const mps_crs *result) {
    const bool by_columns = mps_spgemm_kernels_for(plan->context, result->dtype)->takes_columns;
    const mps_csr *csr = &plan->result->host;
    mps_spgemm_job first = {0};
    mps_spgemm_job second = {.result = rows_of(plan->result, result->values)};
    MPS_TRY(lines_of(left ? left : right, !left, &first.left));
    first.left.conjugates ^= !left;
    MPS_TRY(lines_of(right, by_columns, &second.right));
    if (!middle) {
        second.left = first.left;
        return run_rows(result, second, csr, 0, csr->rows);
    }
    MPS_TRY(lines_of(middle, by_columns, &first.right));
    return MPS_IN_WORKSPACE(plan->context, run_triple(plan, result, first, second));
}
