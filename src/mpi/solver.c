/* The core's solver on a distributed matrix: its callbacks, and what the ranks agree on. */
#include "mpi/schwarz.h"
#include <string.h>

struct mps_mpi_solver {
    mps_mpi_crs *matrix;
    mps_link *link;
    mps_solver *krylov;
    mps_monitor monitor; /* this rank's */
    double monitored_at;

    /* The rest is for a preconditioner that the core does not apply by itself. */
    mps_schwarz schwarz;
    mps_precond precond;
    bool is_refreshed, has_broken_down;
    uint64_t version; /* of the values in the coarse matrix */
};

static mps_status multiply(void *state, mps_op op, int64_t first, const mps_vector *x,
                           const mps_vector *y) {
    const mps_mpi_product product = {.op = op, .first = first, .alpha = mps_real(1)};
    return mps_mpi_product_run(state, product, x, y);
}

static mps_status sum_moduli(void *state, mps_op op, int64_t first, const mps_vector *x,
                             const mps_vector *y) {
    const mps_mpi_product product = {.op = op, .first = first, .takes_moduli = true};
    return mps_mpi_product_run(state, product, x, y);
}

static mps_status find_largest(void *state, mps_op op, int64_t first, const mps_vector *x,
                               const mps_vector *y) {
    const mps_mpi_product product = {
        .op = op, .first = first, .takes_moduli = true, .join = MPS_JOIN_MAX};
    return mps_mpi_product_run(state, product, x, y);
}

/* Ranks' clocks differ, so the core calls this at every look, and each rank keeps its own interval.
 */
static bool poll_monitors(void *state, const mps_progress *progress) {
    mps_mpi_solver *solver = state;
    const mps_monitor own = solver->monitor;
    float cancels = 0;
    if (own.proceed && MPI_Wtime() - solver->monitored_at >= own.interval) {
        cancels = own.proceed(own.state, progress) ? 0 : 1;
        solver->monitored_at = MPI_Wtime();
    }
    return mps_link_all_reduce_host(solver->link, MPS_FLOAT32, &cancels, 0, 1) == MPS_SUCCESS &&
           cancels == 0;
}

static mps_status check_schwarz(const mps_mpi_crs *matrix, const mps_solver_options *options,
                                mps_mpi_schwarz schwarz) {
    mps_context *context = matrix->graph->link.context;
    if (!matrix->graph->is_square)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "a solver needs as many rows as columns on every rank");
    if ((unsigned)schwarz.coarse > MPS_COARSE_BALANCED)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not a coarse correction",
                        (int)schwarz.coarse);
    if (schwarz.aggregates < 0)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "aggregates is %d; it must be positive, or 0 for the default",
                        schwarz.aggregates);
    if (options->method == MPS_METHOD_LU)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "\"lu\" does not run across ranks, but can solve each rank's block for a "
                        "Krylov method");
    if (schwarz.factors_blocks &&
        (options->precond != MPS_PRECOND_AUTO || options->preconditioner.apply))
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "factors_blocks is the preconditioner, so precond must be \"auto\"");
    return MPS_SUCCESS;
}

/* Those that reach no further than a few entries: a coarse correction would cost far more. */
static bool is_pointwise(mps_precond precond) {
    return precond == MPS_PRECOND_AUTO || precond == MPS_PRECOND_NONE ||
           precond == MPS_PRECOND_JACOBI || precond == MPS_PRECOND_BLOCK_JACOBI ||
           precond == MPS_PRECOND_CHEBYSHEV || precond == MPS_PRECOND_CALLBACK;
}

/* Takes the preconditioner out of the options, unless the core can apply it to the block. */
static mps_status create_block(mps_mpi_solver *solver, mps_mpi_schwarz schwarz,
                               mps_solver_options *options) {
    solver->schwarz.correction = schwarz.coarse;
    if (schwarz.coarse == MPS_COARSE_AUTO)
        solver->schwarz.correction =
            solver->link->size > 1 && (schwarz.factors_blocks || !is_pointwise(options->precond))
                ? MPS_COARSE_BALANCED
                : MPS_COARSE_NONE;
    if (solver->schwarz.correction == MPS_COARSE_NONE && !schwarz.factors_blocks)
        return MPS_SUCCESS;
    mps_solver_options own = *options;
    own.method = MPS_METHOD_GMRES;
    if (own.precond == MPS_PRECOND_AUTO)
        own.precond = own.preconditioner.apply ? MPS_PRECOND_CALLBACK : MPS_PRECOND_JACOBI;
    solver->precond = schwarz.factors_blocks ? MPS_PRECOND_CALLBACK : own.precond;
    options->precond = MPS_PRECOND_CALLBACK;
    options->preconditioner = (mps_linear_map){mps_schwarz_apply, &solver->schwarz};
    return mps_inverse_create(solver->matrix->blocks[MPS_OWN], schwarz.factors_blocks ? NULL : &own,
                              &solver->schwarz.block);
}

static mps_status create_parts(mps_mpi_crs *matrix, mps_solver_options options,
                               mps_mpi_schwarz schwarz, bool is_watched, mps_mpi_solver **made) {
    mps_mpi_graph *graph = matrix->graph;
    mps_context *context = graph->link.context;
    MPS_TRY(check_schwarz(matrix, &options, schwarz));
    MPS_TRY(MPS_ALLOCATE(context, "distributed solver", MPS_SPACE_HOST, 1, made));
    mps_mpi_solver *solver = *made;
    *solver = (mps_mpi_solver){.matrix = matrix, .link = &graph->link, .monitor = options.monitor};
    __atomic_add_fetch(&matrix->references, 1, __ATOMIC_RELAXED);
    MPS_TRY(create_block(solver, schwarz, &options));
    if (!options.max_iterations)
        options.max_iterations = mps_default_iterations(graph->info.global_rows);
    if (is_watched)
        options.monitor = (mps_monitor){.proceed = poll_monitors, .state = solver};
    const mps_operator whole = {.dtype = matrix->dtype,
                                .rows = graph->info.rows,
                                .members = matrix->members,
                                .product = {multiply, matrix},
                                .approximation = matrix->blocks[MPS_OWN]};
    const mps_distribution distribution = {.all_reduce = mps_link_all_reduce,
                                           .state = solver->link,
                                           .moduli = {{sum_moduli, matrix}, {find_largest, matrix}},
                                           .most_rows = graph->most_rows};
    MPS_TRY(mps_solver_create_for_operator(context, &whole, &options, &solver->krylov));
    return mps_solver_distribute(solver->krylov, &distribution);
}

static int64_t bits_of(double number) {
    int64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

mps_status mps_mpi_solver_create(mps_mpi_crs *matrix, const mps_solver_options *options,
                                 const mps_mpi_schwarz *schwarz, mps_mpi_solver **solver) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    const mps_link *link = &matrix->graph->link;
    const mps_solver_options given = options ? *options : (mps_solver_options){0};
    const mps_mpi_schwarz parts = schwarz ? *schwarz : (mps_mpi_schwarz){0};
    if (solver)
        *solver = NULL;
    MPS_TRY(mps_link_check(link));
    int is_watched = given.monitor.proceed != NULL;
    MPS_TRY_MPI(link->context,
                MPI_Allreduce(MPI_IN_PLACE, &is_watched, 1, MPI_INT, MPI_MAX, link->comm));
    const mps_terms terms = {{{"method", given.method},
                              {"precond", given.precond},
                              {"having a preconditioner callback", !given.preconditioner.apply},
                              {"rtol", bits_of(given.rtol)},
                              {"atol", bits_of(given.atol)},
                              {"max_iterations", given.max_iterations},
                              {"restart", given.restart},
                              {"degree", given.degree},
                              {"workspace_bytes", given.workspace_bytes},
                              {"factors_blocks", parts.factors_blocks},
                              {"coarse", parts.coarse}}};
    mps_mpi_solver *made = NULL;
    mps_status status = solver ? create_parts(matrix, given, parts, is_watched, &made)
                               : MPS_FAIL(link->context, MPS_ERROR_ARGUMENT, "solver is NULL");
    status = mps_agree(link->context, link->comm, status, &terms);
    if (status == MPS_SUCCESS && made->schwarz.correction != MPS_COARSE_NONE)
        status = mps_coarse_create(matrix, parts.aggregates, &made->schwarz.coarse);
    if (status == MPS_SUCCESS)
        *solver = made;
    else
        mps_mpi_solver_destroy(made);
    return status;
}

void mps_mpi_solver_destroy(mps_mpi_solver *solver) {
    if (!solver)
        return;
    mps_mpi_crs *matrix = solver->matrix;
    mps_context *context = solver->link->context;
    mps_solver_destroy(solver->krylov);
    mps_schwarz_destroy(context, &solver->schwarz);
    mps_memory_free(context, solver);
    mps_mpi_crs_destroy(matrix);
}

static mps_status refresh_coarse(mps_mpi_solver *solver) {
    mps_crs *const *blocks = solver->matrix->blocks;
    const uint64_t version =
        mps_crs_get_info(blocks[MPS_OWN]).version + mps_crs_get_info(blocks[MPS_BORDER]).version;
    int is_due = !solver->is_refreshed || (version != solver->version && !solver->schwarz.keeps);
    MPS_TRY_MPI(solver->link->context,
                MPI_Allreduce(MPI_IN_PLACE, &is_due, 1, MPI_INT, MPI_MAX, solver->link->comm));
    if (!is_due)
        return MPS_SUCCESS;
    const mps_status status = mps_coarse_refresh(&solver->schwarz.coarse);
    solver->is_refreshed = status == MPS_SUCCESS;
    solver->version = version;
    return status;
}

static int64_t hash_of_mask(const uint8_t *active, int64_t members) {
    uint64_t hash = 0;
    for (int64_t member = 0; active && member < members; member++)
        hash = hash * 1099511628211U + !active[member];
    return (int64_t)hash;
}

static mps_status check_operands(const mps_mpi_crs *matrix, const mps_vector *b,
                                 const mps_vector *x, mps_solve_options how) {
    mps_context *context = matrix->graph->link.context;
    MPS_TRY(mps_check_part(context, "b", b, matrix->dtype, matrix->graph->info.rows));
    MPS_TRY(mps_check_part(context, "x", x, matrix->dtype,
                           how.rows ? how.row_count : matrix->graph->info.rows));
    return mps_check_systems(context, b, x, matrix->members);
}

static mps_status open_solve(mps_mpi_solver *solver, const mps_vector *b, const mps_vector *x,
                             mps_solve_options how) {
    const mps_mpi_crs *matrix = solver->matrix;
    const mps_status status = check_operands(matrix, b, x, how);
    const mps_vector seen = status == MPS_SUCCESS ? *x : (mps_vector){0};
    const int64_t members = seen.view.extent[MPS_MEMBERS];
    const mps_terms terms = {{{"the transposition", how.op},
                              {"having a first guess", how.has_guess},
                              {"active", hash_of_mask(how.active, members)},
                              {"keeping the preconditioner", how.keep_preconditioner},
                              {"the columns of x", seen.view.extent[MPS_COLUMNS]},
                              {"the members of x", members}}};
    const int64_t rows = mps_max(
        mps_max(matrix->graph->halo.longest_run, solver->schwarz.coarse.rows), MPS_MAX_JOINED);
    const int64_t systems = mps_max(mps_systems_in(&seen), matrix->members);
    return mps_link_open(solver->link, status, &terms, rows,
                         systems * (int64_t)mps_dtype_size(matrix->dtype));
}

mps_status mps_mpi_solver_solve(mps_mpi_solver *solver, const mps_vector *b, const mps_vector *x,
                                const mps_solve_options *options, mps_solve_report *report) {
    if (report)
        *report = (mps_solve_report){0};
    if (!solver)
        return MPS_ERROR_ARGUMENT;
    const mps_solve_options how = options ? *options : (mps_solve_options){0};
    MPS_TRY(open_solve(solver, b, x, how));
    solver->schwarz.keeps = how.keep_preconditioner && !solver->has_broken_down;
    solver->monitored_at = MPI_Wtime();
    mps_solve_report result = {0};
    mps_status status = solver->schwarz.coarse.fine ? refresh_coarse(solver) : MPS_SUCCESS;
    if (status == MPS_SUCCESS)
        status = mps_solver_solve(solver->krylov, b, x, &how, &result);
    /* A solve that ends with a report ends alike on all ranks. */
    MPS_TRY(mps_link_close(solver->link, result.status ? MPS_SUCCESS : status));
    solver->has_broken_down = mps_any_broke_down(&result);
    if (solver->schwarz.block.solver)
        result.precond = solver->precond;
    if (report)
        *report = result;
    return status;
}
