/* Turns the shape of a factorisation into a plan. */
#include "solve/direct/plan.h"
#include "solve/direct/draft.h"

int mps_permutation_sign(int32_t *permutation, int64_t count) {
    int sign = 1;
    /* Each cycle is marked by complements as it is followed. */
    for (int64_t start = 0; start < count; start++)
        for (int64_t k = start; permutation[k] >= 0;) {
            const int32_t next = permutation[k];
            permutation[k] = ~next;
            sign = next == start ? sign : -sign;
            k = next;
        }
    for (int64_t k = 0; k < count; k++)
        permutation[k] = ~permutation[k];
    return sign;
}

static int64_t slot_at(const mps_lu_shape *shape, int64_t row, int64_t column) {
    if (row > column)
        return mps_lu_lower_slot(shape) + mps_csr_find(&shape->lower, row, column);
    return row == column ? row
                         : mps_lu_upper_slot(shape) + mps_csr_find(&shape->upper, column, row);
}

/* `scratch` is zeroed, with room for each column's pivot and then a flag for each slot. */
static void list_targets(const mps_csr *pattern, int32_t *scratch, mps_lu_plan *plan) {
    const mps_lu_shape *shape = &plan->shape;
    int32_t *pivot_of = scratch, *is_loaded = scratch + shape->rows;
    for (int32_t k = 0; k < shape->rows; k++)
        pivot_of[shape->column_of[k]] = k;
    for (int64_t k = 0; k < shape->rows; k++) {
        const int64_t *offsets = pattern->row_offsets + shape->row_of[k];
        for (int64_t entry = offsets[0]; entry < offsets[1]; entry++) {
            const int64_t slot = slot_at(shape, k, pivot_of[pattern->column_indices[entry]]);
            plan->targets[entry] = (int32_t)slot;
            is_loaded[slot] = true;
        }
    }
    int64_t listed = pattern->entries;
    for (int32_t slot = 0; slot < plan->slots; slot++)
        if (!is_loaded[slot])
            plan->targets[listed++] = slot;
}

mps_status mps_lu_plan_prepare(mps_lu_plan *plan, bool transposed) {
    mps_lu_program *program = &plan->substitution[transposed];
    return program->levels
               ? MPS_SUCCESS
               : mps_lu_write_substitution(plan->context, &plan->shape, transposed, program);
}

static mps_status complete(const mps_csr *pattern, mps_lu_plan *plan) {
    mps_context *context = plan->context;
    const mps_lu_shape *shape = &plan->shape;
    plan->slots = mps_lu_slots(shape);
    plan->entries = pattern->entries;
    plan->sign = mps_permutation_sign(shape->row_of, shape->rows) *
                 mps_permutation_sign(shape->column_of, shape->rows);
    MPS_TRY(MPS_UPLOAD(context, "LU order", 2 * shape->rows, shape->row_of, &plan->order));
    MPS_TRY(MPS_ALLOCATE(context, "LU slots", MPS_SPACE_HOST, plan->slots, &plan->targets));
    int32_t *scratch = NULL;
    MPS_TRY(MPS_ALLOCATE_ZEROED(context, "LU slots", MPS_SPACE_HOST, shape->rows + plan->slots,
                                &scratch));
    list_targets(pattern, scratch, plan);
    mps_memory_free(context, scratch);
    MPS_TRY(MPS_MOVE(context, "LU slots", plan->slots, &plan->targets));
    MPS_TRY(mps_lu_write_elimination(context, shape, &plan->elimination));
    return mps_lu_plan_prepare(plan, false);
}

mps_status mps_lu_plan_create(mps_context *context, const mps_csr *pattern, mps_lu_shape *shape,
                              mps_lu_plan **plan) {
    mps_status status = MPS_ALLOCATE(context, "LU plan", MPS_SPACE_HOST, 1, plan);
    if (status != MPS_SUCCESS) {
        mps_lu_shape_free(context, shape);
        return status;
    }
    **plan = (mps_lu_plan){.context = context, .shape = *shape};
    *shape = (mps_lu_shape){0};
    status = complete(pattern, *plan);
    if (status != MPS_SUCCESS) {
        mps_lu_plan_destroy(*plan);
        *plan = NULL;
    }
    return status;
}

mps_status mps_lu_plan_incomplete(const mps_graph *graph, mps_lu_plan **plan) {
    mps_lu_shape shape;
    *plan = NULL;
    MPS_TRY(mps_lu_shape_start(graph->context, graph->host.rows, &shape));
    const mps_status status = mps_lu_shape_fill(graph->context, &graph->host, false, &shape);
    if (status == MPS_SUCCESS)
        return mps_lu_plan_create(graph->context, &graph->host, &shape, plan);
    mps_lu_shape_free(graph->context, &shape);
    return status;
}

void mps_lu_plan_destroy(mps_lu_plan *plan) {
    if (!plan)
        return;
    mps_context *context = plan->context;
    mps_lu_shape_free(context, &plan->shape);
    mps_memory_free(context, plan->order);
    mps_memory_free(context, plan->targets);
    mps_lu_program_free(context, &plan->elimination);
    mps_lu_program_free(context, &plan->substitution[0]);
    mps_lu_program_free(context, &plan->substitution[1]);
    mps_memory_free(context, plan);
}
