/* Pairs each entry with its mirror image and numbers the pairs.
 *
 * Slots are numbered as the product first touches them. It then streams through the values once,
 * and finds each in the cache when the mirrored entry's turn comes. */
#include "crs/halves.h"
#include "crs/clusters.h"
#include "crs/union.h"
#include "crs/values.h"
#include <string.h>

void mps_halves_destroy(mps_context *context, mps_halves *halves) {
    if (!halves)
        return;
    mps_graph_destroy(halves->full);
    mps_memory_free(context, halves->pairs);
    mps_memory_free(context, halves->slot_of);
    mps_memory_free(context, halves->order);
    mps_memory_free(context, halves);
}

/* mirror[e] is the entry at the transposed place of entry e. */
static mps_status number_slots(mps_context *context, const mps_csr *csr, const int32_t *mirror,
                               mps_halves *halves) {
    int64_t diagonal = 0;
    for (int64_t entry = 0; entry < csr->entries; entry++)
        diagonal += mirror[entry] == entry;
    halves->slots = (csr->entries + diagonal) / 2;
    MPS_TRY(mps_cluster_rows(context, csr, &halves->order));
    MPS_TRY(MPS_ALLOCATE(context, "slot pairs", MPS_SPACE_HOST, halves->slots, &halves->pairs));
    MPS_TRY(MPS_ALLOCATE(context, "slot map", MPS_SPACE_HOST, csr->entries, &halves->slot_of));
    const int32_t unnumbered = INT32_MAX;
    for (int64_t entry = 0; entry < csr->entries; entry++)
        halves->slot_of[entry] = unnumbered;

    int32_t slot = 0;
    for (int64_t k = 0; k < csr->rows; k++) {
        const int32_t row = halves->order[k];
        for (int64_t entry = csr->row_offsets[row]; entry < csr->row_offsets[row + 1]; entry++) {
            if (halves->slot_of[entry] != unnumbered)
                continue;
            /* Of two mirrored entries, the lower comes later in CSR. */
            const mps_pair pair = {(int32_t)mps_max(entry, mirror[entry]),
                                   (int32_t)mps_min(entry, mirror[entry])};
            halves->slot_of[pair.upper] = ~slot;
            halves->slot_of[pair.lower] = slot;
            halves->pairs[slot++] = pair;
        }
    }
    return MPS_MOVE(context, "slot map", csr->entries, &halves->slot_of);
}

/* Takes the slots of the full pattern, and finds which of the given entries belong to each. */
static mps_status fold_into_full(mps_context *context, const mps_csr *given,
                                 const mps_csr *transpose, mps_halves *halves) {
    const mps_halves *of_full = NULL;
    MPS_TRY(mps_csr_unite(context, (mps_csr[]){*given, *transpose}, 2, &halves->full));
    MPS_TRY(mps_graph_halves(halves->full, &of_full));
    halves->slots = of_full->slots;
    MPS_TRY(MPS_ALLOCATE(context, "slot pairs", MPS_SPACE_HOST, halves->slots, &halves->pairs));
    memset(halves->pairs, -1, (size_t)halves->slots * sizeof *halves->pairs);

    const mps_csr *full = &halves->full->host;
    int32_t *slot_of = NULL;
    MPS_TRY(MPS_DOWNLOAD(context, "slot map", full->entries, of_full->slot_of, &slot_of));
    bool has_lower = false;
    bool has_upper = false;
    for (int64_t row = 0; row < given->rows; row++)
        for (int64_t entry = given->row_offsets[row]; entry < given->row_offsets[row + 1];
             entry++) {
            const int32_t column = given->column_indices[entry];
            const int32_t code = slot_of[mps_csr_find(full, row, column)];
            mps_pair *pair = &halves->pairs[mps_slot_in(code)];
            pair->lower = column <= row ? (int32_t)entry : pair->lower;
            pair->upper = column >= row ? (int32_t)entry : pair->upper;
            has_lower |= column < row;
            has_upper |= column > row;
        }
    halves->is_triangle = has_lower != has_upper;
    mps_memory_free(context, slot_of);
    return MPS_SUCCESS;
}

static mps_status build(mps_context *context, const mps_csr *csr, mps_halves *halves) {
    mps_csr transpose;
    int32_t *origin = NULL;
    MPS_TRY(mps_csr_transpose(context, csr, &transpose, &origin));
    const bool symmetric = mps_csr_equal(csr, &transpose);
    const mps_status status = symmetric ? number_slots(context, csr, origin, halves)
                                        : fold_into_full(context, csr, &transpose, halves);
    mps_csr_free(context, &transpose);
    mps_memory_free(context, origin);
    MPS_TRY(status);
    return MPS_MOVE(context, "slot pairs", halves->slots, &halves->pairs);
}

mps_status mps_graph_halves(mps_graph *graph, const mps_halves **halves) {
    mps_context *context = graph->context;
    const mps_csr *csr = &graph->host;
    if (csr->rows != csr->columns)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "a symmetric or Hermitian matrix is square, not %" PRId64 " x %" PRId64,
                        csr->rows, csr->columns);
    if (!graph->halves) {
        mps_halves *made = NULL;
        MPS_TRY(MPS_ALLOCATE_ZEROED(context, "halves", MPS_SPACE_HOST, 1, &made));
        const mps_status status = build(context, csr, made);
        if (status != MPS_SUCCESS) {
            mps_halves_destroy(context, made);
            return status;
        }
        graph->halves = made;
    }
    *halves = graph->halves;
    return MPS_SUCCESS;
}
