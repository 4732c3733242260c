/* A failure on one rank is the same failure on all. A deadlock shows as the test's timeout. */
#include "mpi/ranks.h"
#include <stdio.h>
#include <string.h>

static bool is_culprit(void) {
    return rank == ranks / 2;
}

static void check_common(mps_status status, mps_status expected, const char *words) {
    mps_message message = {""};
    snprintf(message.text, sizeof message.text, "%s", mps_context_error(context));
    CHECK(is_same_on_all_ranks(&message, sizeof message));
    FAILS(status, expected, words);
}

static void ranks_that_would_round_differently_are_refused(void) {
    const mps_context_options options = {.isa = is_culprit() ? "baseline" : NULL};
    mps_context *own = NULL;
    mps_context_create(&options, &own, NULL);
    int can_differ = own && ranks > 1 &&
                     (is_culprit() || strcmp(mps_context_get_info(own).isa, "baseline") != 0);
    MPI_Allreduce(MPI_IN_PLACE, &can_differ, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (can_differ) {
        const int32_t offsets[] = {0, 1}, column = rank;
        const mps_pattern pattern = {1, 1, 1, offsets, .column_indices = &column};
        mps_mpi_graph *graph = NULL;
        CHECK(mps_mpi_graph_create(own, MPI_COMM_WORLD, &pattern, 0, &graph) == MPS_ERROR_ARGUMENT);
        CHECK(strstr(mps_context_error(own), "MPS_ISA"));
    } else {
        skip_case("it needs several ranks, with AVX2");
    }
    mps_context_destroy(own);
}

static void a_bad_pattern_fails_everywhere(void) {
    use_one_thread();
    const int32_t offsets[] = {0, 1}, falling[] = {0, -1}, outside = ranks, inside = 0;
    const mps_pattern good = {1, 1, 1, offsets, .column_indices = &inside};
    mps_pattern bad[] = {good, good, good, good};
    bad[0].column_indices = &outside;
    bad[1].row_offsets = falling;
    bad[2].rows = -1;
    bad[3].column_indices = NULL;
    static const char *const words[] = {"column_indices[0]", "row_offsets", "-1 rows",
                                        "column_indices"};
    mps_mpi_graph *graph = NULL;
    for (int k = 0; k < COUNT_OF(bad); k++)
        check_common(mps_mpi_graph_create(context, MPI_COMM_WORLD, is_culprit() ? &bad[k] : &good,
                                          0, &graph),
                     MPS_ERROR_ARGUMENT, words[k]);
    FAILS(mps_mpi_graph_create(context, MPI_COMM_NULL, &good, 0, &graph), MPS_ERROR_ARGUMENT,
          "MPI_COMM_NULL");
    CHECK(!graph);
}

static void bad_operands_fail_everywhere_and_change_nothing(void) {
    use_one_thread();
    shared_system system = open_system((system_spec){DIFFUSION, 48, 6, 3});
    const mps_mpi_run all = {0, system.rows.count};
    mps_vector x = random_vector(MPS_FLOAT64, all.count, 1, 3, 1), y = part_of(&x, all);
    mps_vector wrong = random_vector(MPS_FLOAT64, all.count + is_culprit(), 1, 3, 1);
    mps_mpi_solver *solver = NULL;
    check_common(mps_mpi_crs_multiply(system.matrix, &wrong, &y), MPS_ERROR_SHAPE, "x has");
    check_common(mps_mpi_crs_multiply(system.matrix, is_culprit() ? NULL : &x, &y),
                 MPS_ERROR_ARGUMENT, "x is NULL");
    mps_view values = system.own_values;
    values.extent[0] -= is_culprit();
    check_common(mps_mpi_crs_set_values(system.matrix, &values), MPS_ERROR_SHAPE, "inputs");
    check_common(mps_mpi_solver_create(system.matrix, &(mps_solver_options){.rtol = -is_culprit()},
                                       NULL, &solver),
                 MPS_ERROR_ARGUMENT, "rtol is -1");
    OK(mps_mpi_solver_create(system.matrix, NULL, NULL, &solver));
    check_common(mps_mpi_solver_solve(solver, &wrong, &y, NULL, NULL), MPS_ERROR_SHAPE, "b has");
    if (ranks > 1) {
        mps_mpi_crs *other = NULL;
        const uint8_t active[] = {1, !is_culprit(), 1};
        check_common(mps_mpi_crs_create(system.graph, 1 + is_culprit(), NULL, &other),
                     MPS_ERROR_ARGUMENT, "differ in the matrix's members");
        check_common(mps_mpi_crs_apply(system.matrix, (mps_op)is_culprit(), mps_real(1), &x,
                                       mps_real(0), &y),
                     MPS_ERROR_ARGUMENT, "differ in op");
        check_common(
            mps_mpi_solver_solve(solver, &x, &y, &(mps_solve_options){.active = active}, NULL),
            MPS_ERROR_ARGUMENT, "differ in active");
    }
    CHECK(equals_part(&y, &x, all, 0));
    OK(mps_mpi_solver_solve(solver, &x, &y, NULL, NULL));
    mps_mpi_solver_destroy(solver);
    mps_vector_destroy(&x);
    mps_vector_destroy(&y);
    mps_vector_destroy(&wrong);
    close_system(&system);
}

static mps_status fail_in_time(void *state, mps_op op, int64_t first, const mps_vector *r,
                               const mps_vector *z) {
    (void)op, (void)first;
    int *calls_left = state;
    return (*calls_left)-- == 0 ? MPS_ERROR_CANCELLED : mps_vector_copy(context, r, z);
}

static mps_status multiply_within(void *matrix, mps_op op, int64_t first, const mps_vector *r,
                                  const mps_vector *z) {
    (void)op, (void)first;
    return is_culprit() ? mps_mpi_crs_multiply(matrix, r, z) : mps_vector_copy(context, r, z);
}

static void a_failure_in_mid_iteration_ends_the_solve_everywhere(void) {
    use_one_thread();
    shared_system system = open_system((system_spec){DRIFT, 48, 6, 3});
    mps_vector b = random_vector(MPS_FLOAT64, system.rows.count, 1, 3, 1);
    mps_vector x = random_vector(MPS_FLOAT64, system.rows.count, 1, 3, 1);
    int calls_left = 0;
    const mps_solver_options options = {.preconditioner = {fail_in_time, &calls_left}};
    mps_mpi_solver *solver = NULL;
    OK(mps_mpi_solver_create(system.matrix, &options, NULL, &solver));
    for (int culprit = 0; culprit < ranks; culprit++) {
        calls_left = rank == culprit ? 3 + culprit : -1;
        check_common(mps_mpi_solver_solve(solver, &b, &x, NULL, NULL), MPS_ERROR_CANCELLED,
                     "callback failed");
    }
    OK(mps_mpi_solver_solve(solver, &b, &x, NULL, NULL));
    mps_mpi_solver_destroy(solver);
    const mps_solver_options nested = {.preconditioner = {multiply_within, system.matrix}};
    OK(mps_mpi_solver_create(system.matrix, &nested, NULL, &solver));
    check_common(mps_mpi_solver_solve(solver, &b, &x, NULL, NULL), MPS_ERROR_ARGUMENT,
                 "cannot come from a callback");
    mps_mpi_solver_destroy(solver);
    mps_vector_destroy(&b);
    mps_vector_destroy(&x);
    close_system(&system);
}

/* Fails each of the culprit's allocations in a call in turn, until the call gets through. */
#define UNTIL_IT_FITS(call) for (int64_t nth = 0; arm(nth), has_run_out(call); nth++)

static void arm(int64_t nth) {
    fail_allocation(is_culprit() ? nth : -1);
}

static bool has_any_failed(void) {
    int has_failed = fail_allocation(-1);
    MPI_Allreduce(MPI_IN_PLACE, &has_failed, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return has_failed;
}

static bool has_run_out(mps_status status) {
    const bool has_failed = has_any_failed();
    if (has_failed)
        check_common(status, MPS_ERROR_MEMORY, "rank ");
    else
        OK(status);
    return has_failed;
}

/* LU makes do with less memory where it can, so a solve may get through after all. */
static void solve_short_of_memory(mps_mpi_crs *matrix, const mps_vector *b,
                                  const mps_vector *expected) {
    const mps_mpi_run all = {0, b->view.extent[MPS_ROWS]};
    const mps_solver_options options = {.precond = MPS_PRECOND_ILU0};
    const mps_solve_options how = {.op = MPS_OP_TRANSPOSE};
    mps_mpi_solver *solver = NULL;
    UNTIL_IT_FITS(mps_mpi_solver_create(matrix, &options, NULL, &solver))
    CHECK(!solver);
    bool was_short = true;
    for (int64_t nth = 0; was_short; nth++) {
        mps_vector x = part_of(b, all);
        mps_mpi_solver_destroy(solver);
        OK(mps_mpi_solver_create(matrix, &options, NULL, &solver));
        mps_memory_trim(context);
        arm(nth);
        const mps_status status = mps_mpi_solver_solve(solver, b, &x, &how, NULL);
        was_short = has_any_failed();
        CHECK(is_same_on_all_ranks(&status, sizeof status));
        if (status != MPS_SUCCESS) {
            check_common(status, MPS_ERROR_MEMORY, "rank ");
            OK(mps_mpi_solver_solve(solver, b, &x, &how, NULL));
        }
        CHECK(equals_part(&x, expected, all, 1e-6));
        mps_vector_destroy(&x);
    }
    mps_mpi_solver_destroy(solver);
}

static void any_failed_allocation_fails_everywhere_and_leaves_all_usable(void) {
    use_one_thread();
    shared_system system = open_system((system_spec){DRIFT, 36, 3, 2});
    mps_vector x = random_vector(MPS_FLOAT64, system.rows.count, 1, 2, 1);
    mps_vector b = random_vector(MPS_FLOAT64, system.rows.count, 1, 2, 2);
    mps_mpi_graph *graph = NULL;
    mps_mpi_crs *matrix = NULL;
    UNTIL_IT_FITS(mps_mpi_graph_create(context, MPI_COMM_WORLD, &system.own_pattern,
                                       MPS_TRANSPORT_STAGED, &graph))
    CHECK(!graph);
    UNTIL_IT_FITS(mps_mpi_crs_create(graph, 2, NULL, &matrix))
    CHECK(!matrix);
    UNTIL_IT_FITS(mps_mpi_crs_set_values(matrix, &system.own_values))
    mps_memory_trim(context);
    UNTIL_IT_FITS(mps_mpi_crs_apply(matrix, MPS_OP_TRANSPOSE, mps_real(1), &x, mps_real(0), &b))
    mps_memory_trim(context);
    solve_short_of_memory(matrix, &b, &x);
    mps_mpi_graph_destroy(graph);
    mps_mpi_crs_destroy(matrix);
    mps_vector_destroy(&x);
    mps_vector_destroy(&b);
    close_system(&system);
}

const test_case test_cases[] = {
    TEST_CASE(ranks_that_would_round_differently_are_refused),
    TEST_CASE(a_bad_pattern_fails_everywhere),
    TEST_CASE(bad_operands_fail_everywhere_and_change_nothing),
    TEST_CASE(a_failure_in_mid_iteration_ends_the_solve_everywhere),
    TEST_CASE(any_failed_allocation_fails_everywhere_and_leaves_all_usable),
    TEST_END};
