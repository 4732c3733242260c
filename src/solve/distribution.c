/* A solver as one of several processes': what they must agree on, and its preconditioner alone. */
#include "solve/solver.h"
#include <mpsparse/blas.h>

_Static_assert(MPS_MAX_JOINED >= (int)STEP_MAX_TERMS, "a step's terms are joined at once");

mps_status mps_solver_distribute(mps_solver *solver, const mps_distribution *distribution) {
    if (!solver)
        return MPS_ERROR_ARGUMENT;
    mps_context *context = solver->context;
    MPS_REQUIRE(context, distribution);
    MPS_REQUIRE(context, distribution->all_reduce);
    MPS_REQUIRE(context, distribution->moduli[MPS_JOIN_SUM].apply);
    MPS_REQUIRE(context, distribution->moduli[MPS_JOIN_MAX].apply);
    if (!solver->product.apply || solver->is_chosen)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "only a new solver for an operator can be distributed");
    if (distribution->most_rows < solver->rows || distribution->most_rows > MPS_MAX_COUNT)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "most_rows is %" PRId64 ", but the solver has %" PRId64,
                        distribution->most_rows, solver->rows);
    solver->distribution = *distribution;
    solver->joining = (mps_all_reduce){distribution->all_reduce, distribution->state};
    solver->all_reduce = &solver->joining;
    return MPS_SUCCESS;
}

static mps_status agree(mps_solver *solver, int32_t *values, mps_space space, int64_t count) {
    mps_context *context = solver->context;
    const size_t bytes = (size_t)count * sizeof *values;
    int32_t *integers = NULL;
    float *reals = NULL;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, count, &integers));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, count, &reals));
    MPS_TRY(mps_memory_copy(context, integers, MPS_SPACE_HOST, values, space, bytes));
    for (int64_t k = 0; k < count; k++)
        reals[k] = (float)integers[k];
    float *totals = reals;
    MPS_TRY(MPS_SEND(context, count, &totals));
    MPS_TRY(solver->all_reduce->join(solver->all_reduce->state, context, MPS_FLOAT32, totals, 0,
                                     count));
    if (totals != reals)
        MPS_TRY(mps_memory_copy(context, reals, MPS_SPACE_HOST, totals, context->space, bytes));
    for (int64_t k = 0; k < count; k++)
        integers[k] = (int32_t)reals[k];
    return mps_memory_copy(context, values, space, integers, MPS_SPACE_HOST, bytes);
}

mps_status mps_solver_agree(mps_solver *solver, int32_t *values, mps_space space, int64_t count) {
    if (!solver->all_reduce)
        return MPS_SUCCESS;
    return MPS_IN_WORKSPACE(solver->context, agree(solver, values, space, count));
}

mps_status mps_solver_measure_rows(mps_solver *solver, mps_op op, mps_join join, int64_t first,
                                   const mps_vector *x, const mps_vector *y) {
    mps_context *context = solver->context;
    mps_vector ones;
    const int64_t *extent = y->view.extent;
    if (!x) {
        MPS_TRY(mps_vector_take(context, solver->dtype, extent[0], extent[1], extent[2], &ones));
        MPS_TRY(mps_vector_fill(context, mps_real(1), &ones));
    }
    return mps_linear_map_apply(context, "moduli", solver->distribution.moduli[join], op, first,
                                x ? x : &ones, y);
}

static mps_status check_application(const mps_solver *solver, mps_op op, int64_t first,
                                    const mps_vector *r, const mps_vector *z) {
    mps_context *context = solver->context;
    MPS_TRY(mps_vector_check(context, "r", r, solver->dtype));
    MPS_TRY(mps_vector_check(context, "z", z, solver->dtype));
    MPS_TRY(mps_view_check_writable(context, "z", &z->view));
    const int64_t *extent = r->view.extent, members = extent[MPS_MEMBERS];
    const int lanes = solver->members == 1 ? MPS_COLUMNS : MPS_MEMBERS;
    bool fits = extent[MPS_ROWS] == solver->rows && first >= 0 &&
                first <= solver->members - members &&
                (solver->members == 1 || extent[MPS_COLUMNS] == 1);
    for (int axis = MPS_ROWS; axis <= MPS_MEMBERS; axis++)
        fits &= z->view.extent[axis] == extent[axis];
    if (!fits)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "r and z must both have the solver's rows, members within its own, and one "
                        "column unless it has one member");
    if ((unsigned)op > MPS_OP_ADJOINT || mps_view_overlap(&r->view, &z->view) ||
        (extent[lanes] > 1 && (r->view.stride[lanes] != 1 || z->view.stride[lanes] != 1)))
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "a preconditioner takes an op that a solve takes, and vectors that lie "
                        "apart with their members innermost");
    return MPS_SUCCESS;
}

mps_status mps_solver_precondition(mps_solver *solver, mps_op op, int64_t first,
                                   bool keep_preconditioner, const mps_vector *r,
                                   const mps_vector *z) {
    if (!solver)
        return MPS_ERROR_ARGUMENT;
    mps_context *context = solver->context;
    bool is_stale = false;
    MPS_TRY(check_application(solver, op, first, r, z));
    MPS_TRY(mps_solver_prepare(solver, keep_preconditioner, &is_stale));
    const mps_plugin *plugin = solver->precond.plugin;
    const mps_application application = {.op = op, .first = first, .r = *r, .z = *z};
    if (plugin->apply)
        return MPS_IN_WORKSPACE(context,
                                plugin->apply(solver, solver->precond.state, &application));
    if (!plugin->diagonal)
        return mps_vector_copy(context, r, z);
    mps_vector blocks_of_one = *plugin->diagonal(solver->precond.state);
    return mps_precond_plugin(MPS_PRECOND_BLOCK_JACOBI)
        ->apply(solver, &blocks_of_one, &application);
}
