/* Assembly plans: the triplets sorted as a graph's inputs are, and the slot that each sum goes to.
 */
#include "crs/kernels/transfer.h"
#include "crs/pattern.h"
#include "crs/union.h"
#include <mpsparse/plan.h>
#include <string.h>

struct mps_plan {
    mps_graph *graph;
    bool is_halved;
    int64_t inputs;
    mps_scatter scatter; /* owns its arrays */
};

void mps_plan_destroy(mps_plan *plan) {
    if (!plan)
        return;
    mps_context *context = plan->graph->context;
    mps_memory_free(context, (void *)plan->scatter.sources.offsets);
    mps_memory_free(context, (void *)plan->scatter.sources.list);
    mps_memory_free(context, (void *)plan->scatter.pairs);
    mps_memory_free(context, (void *)plan->scatter.targets);
    mps_graph_destroy(plan->graph);
    mps_memory_free(context, plan);
}

/* Hands a host array to the plan where the context computes. */
static mps_status keep(mps_context *context, const void *array, int64_t count, size_t size,
                       void *kept) {
    if (!array)
        return MPS_SUCCESS;
    return mps_memory_clone(context, "assembly plan", context->space, (size_t)count * size, array,
                            MPS_SPACE_HOST, kept);
}

static bool has_lower_entries(const mps_csr *csr) {
    for (int64_t row = 0; row < csr->rows; row++)
        if (csr->row_offsets[row] < csr->row_offsets[row + 1] &&
            csr->column_indices[csr->row_offsets[row]] < row)
            return true;
    return false;
}

static mps_status keep_sources(mps_context *context, mps_sources sources, int64_t inputs,
                               mps_scatter *scatter) {
    MPS_TRY(keep(context, sources.offsets, scatter->count + 1, sizeof(int32_t),
                 &scatter->sources.offsets));
    return keep(context, sources.list, inputs, sizeof(int32_t), &scatter->sources.list);
}

/* The given entries of one triangle in each slot, from the matrix's entry `places[e]` of each. */
static mps_status fold(const mps_crs *matrix, const mps_csr *given, const int32_t *places,
                       mps_pair **found) {
    mps_context *context = matrix->context;
    const int64_t entries = matrix->graph->host.entries;
    int32_t *slot_of = NULL;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, entries, &slot_of));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, matrix->values.slots, found));
    MPS_TRY(mps_memory_copy(context, slot_of, MPS_SPACE_HOST, matrix->values.slot_of,
                            context->space, (size_t)entries * sizeof *slot_of));
    memset(*found, -1, (size_t)matrix->values.slots * sizeof **found);
    const bool takes_lower = has_lower_entries(given);
    for (int64_t row = 0; row < given->rows; row++)
        for (int32_t entry = (int32_t)given->row_offsets[row]; entry < given->row_offsets[row + 1];
             entry++) {
            const int32_t column = given->column_indices[entry];
            if (column > row && takes_lower)
                break;
            (*found)[mps_slot_in(slot_of[places[entry]])] =
                (mps_pair){column <= row ? entry : -1, column >= row ? entry : -1};
        }
    return MPS_SUCCESS;
}

/* Numbers the sums as their slots are, and lists only their sources, so that assembly runs straight
 * through its map and the matrix. Overwrites `pairs`, and fills `targets`. */
static mps_status list_by_slots(const mps_crs *matrix, mps_sources all, mps_pair *pairs,
                                int32_t *targets, mps_plan *plan) {
    mps_context *context = matrix->context;
    int32_t *offsets = NULL;
    int32_t *list = NULL;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, matrix->values.slots + 1, &offsets));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, plan->inputs, &list));
    int32_t sum = 0;
    int32_t listed = offsets[0] = 0;
    for (int32_t slot = 0; slot < matrix->values.slots; slot++) {
        const mps_pair pair = pairs[slot];
        const int32_t entry = pair.lower < 0 ? pair.upper : pair.lower;
        if (entry < 0)
            continue;
        const int32_t end = all.offsets ? all.offsets[entry + 1] : entry + 1;
        for (int32_t k = all.offsets ? all.offsets[entry] : entry; k < end; k++)
            list[listed++] = all.list ? all.list[k] : k;
        pairs[sum] = (mps_pair){pair.lower < 0 ? -1 : sum, pair.upper < 0 ? -1 : sum};
        targets[sum] = slot;
        offsets[++sum] = listed;
    }
    plan->scatter.count = sum;
    MPS_TRY(keep(context, pairs, sum, sizeof *pairs, &plan->scatter.pairs));
    return keep_sources(context, (mps_sources){listed > sum ? offsets : NULL, list}, listed,
                        &plan->scatter);
}

static mps_status fill_plan(const mps_crs *matrix, const mps_sorted *sorted, mps_plan *plan) {
    mps_context *context = matrix->context;
    const mps_csr *given = &sorted->csr;
    mps_scatter *scatter = &plan->scatter;
    int32_t *targets = NULL;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, given->entries, &targets));
    MPS_TRY(mps_csr_locate_checked(context, &matrix->graph->host, given, targets));
    if (plan->is_halved) {
        mps_pair *pairs = NULL;
        MPS_TRY(fold(matrix, given, targets, &pairs));
        MPS_TRY(list_by_slots(matrix, sorted->sources, pairs, targets, plan));
    } else {
        scatter->count = given->entries;
        MPS_TRY(keep_sources(context, sorted->sources, plan->inputs, scatter));
    }
    if (scatter->count == matrix->values.slots)
        return MPS_SUCCESS;
    return keep(context, targets, scatter->count, sizeof *targets, &scatter->targets);
}

mps_status mps_plan_create(const mps_crs *matrix, const mps_pattern *triplets, mps_plan **plan) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    mps_context *context = matrix->context;
    MPS_REQUIRE(context, plan);
    *plan = NULL;
    MPS_REQUIRE(context, triplets);
    MPS_TRY(mps_crs_check_not_affine(matrix, "assembled values"));
    MPS_TRY(mps_crs_check_shape(matrix, "the triplets are", triplets->rows, triplets->columns));
    mps_sorted sorted;
    int64_t place[2];
    if (mps_pattern_find_stray(triplets, place))
        return mps_fail_outside(context, place[0], place[1]);
    MPS_TRY(mps_pattern_sort(context, triplets, &sorted));
    mps_plan *made = NULL;
    mps_status status = MPS_ALLOCATE(context, "assembly plan", MPS_SPACE_HOST, 1, &made);
    if (status == MPS_SUCCESS) {
        *made = (mps_plan){.graph = mps_graph_retain(matrix->graph),
                           .is_halved = mps_form_is_halved(matrix->form),
                           .inputs = triplets->inputs};
        status = MPS_IN_WORKSPACE(context, fill_plan(matrix, &sorted, made));
    }
    mps_sorted_free(context, &sorted);
    if (status == MPS_SUCCESS)
        *plan = made;
    else
        mps_plan_destroy(made);
    return status;
}

mps_status mps_plan_assemble(const mps_plan *plan, mps_plan_mode mode, const mps_view *values,
                             mps_crs *matrix) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    mps_context *context = matrix->context;
    MPS_REQUIRE(context, plan);
    if ((unsigned)mode > MPS_PLAN_ADD)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not a mode of assembly", (int)mode);
    MPS_TRY(mps_crs_check_not_affine(matrix, "assembled values"));
    if (plan->graph != matrix->graph || plan->is_halved != mps_form_is_halved(matrix->form))
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "the plan was made for another %s",
                        plan->graph != matrix->graph ? "graph" : "form");
    mps_scatter scatter = plan->scatter;
    if (!matrix->values.is_hermitian) /* the pairs only say which sums to conjugate */
        scatter.pairs = NULL;
    scatter.adds = mode == MPS_PLAN_ADD;
    return mps_crs_scatter(matrix, &scatter, plan->inputs, values);
}
