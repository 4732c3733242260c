/* A solver's life: its options, the parts that it installs, and their refresh. */
#include "exec/backend.h"
#include "solve/amg/amg.h"
#include "solve/krylov/jagged.h"
#include "solve/records.h"
#include <math.h>

enum {
    /* Kernels count iterations in the scalar type, and floats count no further. */
    MOST_ITERATIONS = 1 << 24,
    MOST_RESTART = 1 << 12,
    MOST_BLOCK_SIZE = 32,
    MOST_DEGREE = 1 << 10
};

mps_status mps_check_option(mps_context *context, const char *name, int64_t count, int64_t most) {
    if (count > most)
        return MPS_FAIL(context, MPS_ERROR_LIMIT, "%s is %" PRId64 "; the limit is %" PRId64, name,
                        count, most);
    if (count < 0)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "%s is %" PRId64 "; it must be from 1 to %" PRId64 ", or 0 for the default",
                        name, count, most);
    return MPS_SUCCESS;
}

int64_t mps_default_iterations(int64_t rows) {
    return 10 * mps_max(10, mps_min(rows, 2000));
}

static mps_status check_tolerance(mps_context *context, const char *name, double tolerance) {
    if (!isfinite(tolerance) || tolerance < 0)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s is %g; it must be finite and not negative",
                        name, tolerance);
    return MPS_SUCCESS;
}

static mps_status check_parts(const mps_solver *solver) {
    mps_context *context = solver->context;
    const mps_solver_options *options = &solver->options;
    if (!mps_method_name(options->method))
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not a method", (int)options->method);
    if (!mps_precond_name(options->precond))
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not a preconditioner",
                        (int)options->precond);
    if ((unsigned)options->schedule > MPS_SCHEDULE_RESIDENT)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not a schedule",
                        (int)options->schedule);
    if ((options->precond == MPS_PRECOND_CALLBACK) != (options->preconditioner.apply != NULL))
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "precond is \"%s\", but the callback is %s",
                        mps_precond_name(options->precond),
                        options->preconditioner.apply ? "set" : "NULL");
    const mps_plugin *method = mps_method_plugin(options->method);
    const mps_plugin *precond = mps_precond_plugin(options->precond);
    if (method && method->needs_matrix && solver->product.apply)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "\"%s\" needs a matrix, not an operator",
                        method->name);
    if (precond && precond->needs_matrix && !solver->matrix)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "\"%s\" needs a matrix: give the operator an approximation", precond->name);
    if (method && method->is_direct && precond && options->precond != MPS_PRECOND_NONE)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "\"%s\" takes no preconditioner, not \"%s\"",
                        method->name, precond->name);
    return MPS_SUCCESS;
}

static mps_status complete_options(mps_solver *solver) {
    mps_context *context = solver->context;
    mps_solver_options *options = &solver->options;
    if (options->preconditioner.apply && options->precond == MPS_PRECOND_AUTO)
        options->precond = MPS_PRECOND_CALLBACK;
    MPS_TRY(check_parts(solver));
    MPS_TRY(check_tolerance(context, "rtol", options->rtol));
    MPS_TRY(check_tolerance(context, "atol", options->atol));
    MPS_TRY(mps_check_option(context, "max_iterations", options->max_iterations, INT64_MAX));
    MPS_TRY(mps_check_option(context, "restart", options->restart, MOST_RESTART));
    MPS_TRY(mps_check_option(context, "block_size", options->block_size, MOST_BLOCK_SIZE));
    MPS_TRY(mps_check_option(context, "degree", options->degree, MOST_DEGREE));
    MPS_TRY(mps_check_option(context, "workspace_bytes", options->workspace_bytes, INT64_MAX));
    MPS_TRY(mps_check_option(context, "factor_bytes", options->factor_bytes, INT64_MAX));
    if (options->rtol == 0 && options->atol == 0)
        options->rtol = mps_default_rtol(mps_is_double(solver->dtype));
    if (!options->max_iterations)
        options->max_iterations = mps_default_iterations(solver->rows);
    options->max_iterations = mps_min(options->max_iterations, MOST_ITERATIONS);
    options->restart = options->restart ? options->restart : 30;
    options->block_size = options->block_size ? options->block_size : 4;
    options->degree = options->degree ? options->degree : 4;
    if (!options->workspace_bytes)
        options->workspace_bytes = (int64_t)4 << 30;
    return MPS_SUCCESS;
}

static mps_status create(mps_solver draft, mps_crs *matrix, const mps_solver_options *options,
                         mps_solver **solver) {
    mps_context *context = draft.context;
    if (options)
        draft.options = *options;
    draft.matrix = matrix;
    MPS_TRY(complete_options(&draft));
    mps_solver *made = NULL;
    MPS_TRY(MPS_ALLOCATE(context, "solver", MPS_SPACE_HOST, 1, &made));
    *made = draft;
    made->matrix = NULL;
    mps_status status =
        MPS_ALLOCATE_ZEROED(context, "solver", MPS_SPACE_DEFAULT, draft.members, &made->faults);
    if (status == MPS_SUCCESS)
        status = mps_amg_adopt_options(made);
    if (status == MPS_SUCCESS && matrix)
        status = mps_crs_range(matrix, 0, draft.members, &made->matrix);
    if (status == MPS_SUCCESS)
        *solver = made;
    else
        mps_solver_destroy(made);
    return status;
}

mps_status mps_solver_create(mps_crs *matrix, const mps_solver_options *options,
                             mps_solver **solver) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(matrix->context, solver);
    *solver = NULL;
    const mps_csr *csr = &matrix->graph->host;
    if (csr->rows != csr->columns)
        return MPS_FAIL(matrix->context, MPS_ERROR_SHAPE,
                        "the matrix is %" PRId64 " x %" PRId64 "; a solver needs a square one",
                        csr->rows, csr->columns);
    const mps_solver draft = {.context = matrix->context,
                              .dtype = matrix->dtype,
                              .rows = csr->rows,
                              .members = matrix->values.members};
    return create(draft, matrix, options, solver);
}

mps_status mps_solver_create_for_operator(mps_context *context, const mps_operator *map,
                                          const mps_solver_options *options, mps_solver **solver) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, solver);
    *solver = NULL;
    MPS_REQUIRE(context, map);
    MPS_REQUIRE(context, map->product.apply);
    MPS_TRY(mps_crs_check_size_and_type(context, map->members, map->dtype));
    if (map->rows < 0 || map->rows > MPS_MAX_COUNT)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "the operator has %" PRId64 " rows; it can have from 0 to %d", map->rows,
                        MPS_MAX_COUNT);
    const mps_crs *matrix = map->approximation;
    if (matrix) {
        MPS_TRY(mps_crs_check_shape(matrix, "the operator is", map->rows, map->rows));
        if (matrix->context != context || matrix->dtype != map->dtype ||
            matrix->values.members != map->members)
            return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                            "the approximation must have the operator's context, type and members");
    }
    const mps_solver draft = {.context = context,
                              .dtype = map->dtype,
                              .rows = map->rows,
                              .members = map->members,
                              .product = map->product};
    return create(draft, map->approximation, options, solver);
}

static void remove_part(mps_context *context, mps_part *part) {
    if (part->state && part->plugin->destroy)
        part->plugin->destroy(context, part->state);
    *part = (mps_part){0};
}

void mps_solver_destroy(mps_solver *solver) {
    if (!solver)
        return;
    mps_context *context = solver->context;
    remove_part(context, &solver->method);
    remove_part(context, &solver->precond);
    mps_records_destroy(context, solver->records);
    mps_memory_free(context, (void *)solver->transposed.offsets);
    mps_memory_free(context, (void *)solver->transposed.columns);
    mps_memory_free(context, (void *)solver->transposed.entries);
    for (int transposes = 0; transposes < 2; transposes++) {
        mps_jagged_destroy(context, solver->jagged[transposes]);
        mps_memory_free(context, solver->sliced[transposes]);
    }
    mps_memory_free(context, solver->joined.data);
    mps_memory_free(context, solver->faults);
    mps_view_destroy(&solver->near_null_space);
    mps_crs_destroy(solver->matrix);
    mps_memory_free(context, solver);
}

static mps_status install_part(mps_solver *solver, const mps_plugin *plugin, mps_part *part) {
    if (part->plugin == plugin)
        return MPS_SUCCESS;
    remove_part(solver->context, part);
    solver->is_refreshed = false;
    part->plugin = plugin;
    if (!plugin->analyse)
        return MPS_SUCCESS;
    const mps_status status =
        MPS_IN_WORKSPACE(solver->context, plugin->analyse(solver, &part->state));
    if (status != MPS_SUCCESS)
        remove_part(solver->context, part);
    return status;
}

mps_status mps_solver_install(mps_solver *solver, mps_choice choice) {
    if (mps_method_plugin(choice.method)->is_direct)
        choice.precond = MPS_PRECOND_NONE;
    solver->choice = choice;
    MPS_TRY(install_part(solver, mps_method_plugin(choice.method), &solver->method));
    return install_part(solver, mps_precond_plugin(choice.precond), &solver->precond);
}

static mps_status refresh_part(mps_solver *solver, mps_part part) {
    if (!part.plugin->refresh)
        return MPS_SUCCESS;
    return MPS_IN_WORKSPACE(solver->context, part.plugin->refresh(solver, part.state));
}

/* The state of a solver's refresh. Joined solvers go by the worst among them. */
enum {
    CURRENT,
    OLD,
    MISSING
};

/* An old preconditioner is of no use to a member that broke it, and may have been mended since. */
static bool is_worth_keeping(const mps_solver *solver) {
    const mps_plugin *precond = solver->precond.plugin;
    return !precond->reads_current_values && !(precond->refresh && solver->has_broken_down);
}

mps_status mps_solver_prepare(mps_solver *solver, bool keeps, bool *is_stale) {
    mps_context *context = solver->context;
    const mps_storage *storage = solver->matrix ? solver->matrix->storage : NULL;
    const bool has_moved = storage && (storage->is_borrowed || storage->version != solver->version);
    int32_t age = solver->is_refreshed ? (has_moved ? OLD : CURRENT) : MISSING;
    MPS_TRY(mps_solver_agree(solver, &age, MPS_SPACE_HOST, 1));
    *is_stale = age == OLD && keeps && is_worth_keeping(solver);
    if (age == CURRENT || *is_stale)
        return MPS_SUCCESS;
    solver->is_refreshed = solver->has_broken_down = false;
    if (!solver->is_chosen)
        MPS_TRY(MPS_IN_WORKSPACE(context, mps_solver_choose(solver)));
    solver->is_chosen = true;
    MPS_TRY(context->backend->zero(context, solver->faults,
                                   (size_t)solver->members * sizeof *solver->faults));
    MPS_TRY(refresh_part(solver, solver->method));
    MPS_TRY(refresh_part(solver, solver->precond));
    MPS_TRY(mps_solver_agree(solver, solver->faults, context->space, solver->members));
    solver->version = storage ? storage->version : 0;
    solver->is_refreshed = true;
    return MPS_SUCCESS;
}
