/* The ILU(0) preconditioner: LU's programs in the natural order, with no fill and no pivoting. */
#include "solve/direct/lu.h"

mps_status mps_lu_precondition(const mps_lu_factors *factors, const mps_application *application) {
    const mps_lu_systems systems = {.op = application->op,
                                    .first = application->first,
                                    .b = &application->r,
                                    .x = &application->z};
    return mps_lu_substitute_for(factors, &systems);
}

static mps_status analyse(mps_solver *solver, void **state) {
    mps_lu_factors *factors = NULL;
    MPS_TRY(MPS_ALLOCATE_ZEROED(solver->context, "ILU(0)", MPS_SPACE_HOST, 1, &factors));
    *state = factors;
    MPS_TRY(mps_lu_plan_incomplete(solver->matrix->graph, &factors->plan));
    return mps_lu_factors_create(factors->plan, solver->dtype, solver->members, factors);
}

static mps_status refresh(mps_solver *solver, void *state) {
    const mps_lu_factors *factors = state;
    MPS_TRY(mps_lu_factor(factors, solver->matrix));
    const mps_lu_pivot_job job = {.factors = *factors,
                                  .rows = solver->rows,
                                  .slots = factors->plan->slots,
                                  .faults = solver->faults};
    return mps_lu_member_kernels_for(solver->context, solver->dtype)
        ->find_bad_pivots(solver->context, (mps_lanes){solver->rows, solver->members, 0}, &job);
}

static void destroy(mps_context *context, void *state) {
    mps_lu_factors *factors = state;
    mps_lu_plan_destroy(factors->plan);
    mps_memory_free(context, factors->data);
    mps_memory_free(context, factors);
}

static mps_status apply(mps_solver *solver, void *state, const mps_application *application) {
    (void)solver;
    return mps_lu_precondition(state, application);
}

const mps_plugin mps_ilu0 = {.name = "ilu0",
                             .needs_matrix = true,
                             .analyse = analyse,
                             .refresh = refresh,
                             .destroy = destroy,
                             .apply = apply};
