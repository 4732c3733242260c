/* The pattern of the smoothed prolongator, and the place in it that each entry of A adds to. */
#include "crs/pattern.h"
#include "crs/spgemm.h"
#include "exec/launch.h"
#include "solve/amg/coarsening.h"

typedef struct {
    const mps_couplings *couplings;
    const mps_aggregates *aggregates;
    const mps_interpolation *interpolation;
    mps_csr_draft draft;
} placing;

static int32_t aggregate_of(const placing *job, int32_t row) {
    const int size = job->couplings->block_size;
    return job->aggregates->of_node[size > 1 ? row / size : row];
}

/* The aggregate that an entry adds to, or a negative number. Lumping weak entries keeps P as sparse
 * as the strong graph. It preserves one vector on single rows, but not several. */
static int32_t target_of(const placing *job, int64_t row, int32_t own, int64_t entry) {
    const mps_couplings *couplings = job->couplings;
    const int32_t target = aggregate_of(job, couplings->csr.column_indices[entry]);
    if (!job->interpolation->is_smoothed)
        return own;
    const bool lumps = job->interpolation->vectors == 1 && couplings->block_size == 1;
    return lumps && own >= 0 && target >= 0 &&
                   couplings->weights[entry] < couplings->strength * job->aggregates->strongest[row]
               ? own
               : target;
}

/* Where an aggregate is in a list, or else its length. */
static int find(const int64_t *list, int length, int32_t aggregate) {
    int place = 0;
    while (place < length && list[place] != aggregate)
        place++;
    return place;
}

static void place_row(const placing *job, int64_t row) {
    const int64_t *span = &job->couplings->csr.row_offsets[row];
    const int vectors = job->interpolation->vectors;
    const int32_t own = aggregate_of(job, (int32_t)row);
    int64_t list[MPS_NO_PLACE];
    int length = own >= 0;
    list[0] = own;
    for (int64_t entry = span[0]; entry < span[1] && length < MPS_NO_PLACE; entry++) {
        const int32_t target = target_of(job, row, own, entry);
        if (target >= 0 && find(list, length, target) == length)
            list[length++] = target;
    }
    if (!job->draft.columns) {
        job->draft.offsets[row + 1] = (int64_t)length * vectors;
        return;
    }
    mps_sort_keys(list, length);
    for (int k = 0; k < length * vectors; k++)
        job->draft.columns[job->draft.offsets[row] + k] =
            (int32_t)(list[k / vectors] * vectors + k % vectors);
    for (int64_t entry = span[0]; entry < span[1]; entry++) {
        const int place = find(list, length, target_of(job, row, own, entry));
        job->interpolation->places[entry] = (uint8_t)(place < length ? place : MPS_NO_PLACE);
    }
}

static void place_rows(const void *args, int part, int parts) {
    const placing *job = args;
    const int64_t rows = job->couplings->csr.rows;
    const int64_t end = mps_part_begin(rows, parts, part + 1);
    for (int64_t row = mps_part_begin(rows, parts, part); row < end; row++)
        place_row(job, row);
}

mps_status mps_interpolation_place(mps_context *context, const mps_couplings *couplings,
                                   const mps_aggregates *aggregates,
                                   mps_interpolation *interpolation, mps_graph **graph) {
    const int64_t entries = couplings->csr.entries;
    MPS_TRY(
        MPS_ALLOCATE(context, "multigrid places", MPS_SPACE_HOST, entries, &interpolation->places));
    placing job = {
        .couplings = couplings, .aggregates = aggregates, .interpolation = interpolation};
    mps_csr csr = {.rows = couplings->csr.rows,
                   .columns = aggregates->count * interpolation->vectors};
    const int parts = mps_host_parts(context, entries * (int64_t)sizeof(int64_t));
    mps_status status = mps_csr_count_and_list(context, parts, place_rows, &job, &job.draft, &csr);
    if (status == MPS_SUCCESS)
        status = MPS_MOVE(context, "multigrid places", entries, &interpolation->places);
    if (status == MPS_SUCCESS)
        return mps_graph_adopt(context, csr, graph);
    mps_csr_free(context, &csr);
    return status;
}
