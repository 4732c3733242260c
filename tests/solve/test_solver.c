/* The solver object: its errors, its refreshes, its memory, its preconditioners and "auto". */
#include "solve/problems.h"
#include <math.h>
#include <stdlib.h>

static problem easy_problem(int64_t rows, int64_t members) {
    random_stream stream = {3};
    problem p =
        dominant_problem(&stream, MPS_FLOAT64, symmetric_triplets(&stream, rows, 4), members, true);
    make_matrix(&p);
    return p;
}

static void bad_options_are_refused(void) {
    static const struct {
        mps_solver_options options;
        mps_status status;
        const char *words;
    } cases[] = {{{.rtol = -1}, MPS_ERROR_ARGUMENT, "rtol is -1"},
                 {{.atol = NAN}, MPS_ERROR_ARGUMENT, "atol"},
                 {{.method = (mps_method)99}, MPS_ERROR_ARGUMENT, "99 is not a method"},
                 {{.precond = (mps_precond)-1}, MPS_ERROR_ARGUMENT, "not a preconditioner"},
                 {{.schedule = (mps_solver_schedule)3}, MPS_ERROR_ARGUMENT, "not a schedule"},
                 {{.precond = MPS_PRECOND_CALLBACK}, MPS_ERROR_ARGUMENT, "callback is NULL"},
                 {{.max_iterations = -1}, MPS_ERROR_ARGUMENT, "max_iterations"},
                 {{.restart = -1}, MPS_ERROR_ARGUMENT, "restart"},
                 {{.block_size = 33}, MPS_ERROR_LIMIT, "block_size is 33"}};
    problem p = easy_problem(5, 2), oblong = blank_problem(MPS_FLOAT64, full_triplets(2, 3), 1);
    mps_solver *solver = NULL;
    for (int k = 0; k < COUNT_OF(cases); k++) {
        FAILS(mps_solver_create(p.matrix, &cases[k].options, &solver), cases[k].status,
              cases[k].words);
        CHECK(!solver);
    }
    make_matrix(&oblong);
    FAILS(mps_solver_create(oblong.matrix, NULL, &solver), MPS_ERROR_SHAPE, "2 x 3");
    free_problem(&oblong);
    free_problem(&p);
}

static void bad_operands_are_refused(void) {
    problem p = easy_problem(5, 2);
    mps_solver *solver = NULL;
    mps_vector x, wrong[4];
    OK(mps_solver_create(p.matrix, NULL, &solver));
    OK(mps_vector_create(context, "x", MPS_FLOAT64, 5, 1, 2, &x));
    for (int k = 0; k < 4; k++) {
        OK(mps_vector_create(context, "wrong", k == 3 ? MPS_FLOAT32 : MPS_FLOAT64, 5 + (k == 0),
                             1 + (k == 1), 2 + (k == 2), &wrong[k]));
        const mps_status status = k == 3 ? MPS_ERROR_TYPE : MPS_ERROR_SHAPE;
        FAILS(mps_solver_solve(solver, &wrong[k], &x, NULL, NULL), status, "b ");
        FAILS(mps_solver_solve(solver, &x, &wrong[k], NULL, NULL), status, "x ");
        mps_vector_destroy(&wrong[k]);
    }
    FAILS(mps_solver_solve(solver, NULL, &x, NULL, NULL), MPS_ERROR_ARGUMENT, "b is NULL");
    FAILS(mps_solver_solve(solver, &x, &x, &(mps_solve_options){.op = MPS_OP_CONJUGATE}, NULL),
          MPS_ERROR_ARGUMENT, "op is 3");
    OK(mps_solver_solve(solver, &x, &x, NULL, NULL));
    mps_vector_destroy(&x);
    mps_solver_destroy(solver);
    free_problem(&p);
}

static void strides_overlap_and_broadcast_give_the_same_x(void) {
    problem p = easy_problem(9, 5);
    for (int64_t at = 0; at < 45; at++)
        p.b[at] = p.b[at / 5 * 5];
    const mps_solver_options options = {.method = MPS_METHOD_CG};
    answer plain = solve_problem(&p, options);
    mps_solver *solver = NULL;
    mps_vector x, first;
    const mps_view_spec spec = {.rank = 3, .extent = {9, 1, 5}, .layout = MPS_LAYOUT_LEFT};
    OK(mps_solver_create(p.matrix, &options, &solver));
    OK(mps_view_create(context, &spec, &x.view));
    OK(mps_vector_range(context, &x, 0, 1, &first));
    for (int broadcasts = 0; broadcasts < 2; broadcasts++) {
        write_view(&x.view, p.b);
        OK(mps_solver_solve(solver, broadcasts ? &first : &x, &x, NULL, NULL));
        mps_complex128 *got = read_view(&x.view);
        CHECK(all_close(got, plain.x, 45, 0));
        free(got);
    }
    mps_vector_destroy(&x);
    mps_solver_destroy(solver);
    free_answer(&plain);
    free_problem(&p);
}

/* Jacobi solves a diagonal matrix in one iteration, unless it is that of other values. */
static void new_values_are_noticed_unless_the_old_are_kept(void) {
    for (int is_lent = 0; is_lent < 2; is_lent++) {
        problem p = dense_problem(MPS_FLOAT64, 2, 1, (double[]){1, 0, 0, 2}, (double[]){1, 1});
        mps_view lent = {0};
        make_matrix(&p);
        if (is_lent) {
            mps_crs *owner = p.matrix;
            OK(mps_view_create(context, &(mps_view_spec){.rank = 2, .extent = {4, 1}}, &lent));
            OK(mps_crs_borrow(mps_crs_get_info(owner).graph, &lent, &p.matrix));
            mps_crs_destroy(owner);
        }
        const mps_solver_options options = {.method = MPS_METHOD_CG};
        mps_solver *solver = NULL;
        OK(mps_solver_create(p.matrix, &options, &solver));
        for (int step = 0; step < 4; step++) {
            const double values[] = {1, 0, 0, 2 + step};
            const mps_view given = view_of_reals(values, 4, 1);
            OK(is_lent ? mps_view_copy(context, &lent, &given)
                       : mps_crs_set_values(p.matrix, &given));
            const mps_solve_options how = {.keep_preconditioner = step % 2 == 0};
            answer found = solve_with(solver, &p, &options, how, NULL);
            CHECK(x_is(&p, &found, 0, (double[]){1, 1 / values[3]}, 1e-14));
            CHECK(found.report.iterations[0] == (step == 2 ? 2 : 1));
            free_answer(&found);
        }
        free_problem(&p);
        mps_solver_destroy(solver);
        mps_view_destroy(&lent);
    }
}

static void tolerances_and_the_iteration_limit_are_honoured(void) {
    problem p = poisson_problem(MPS_FLOAT64, 12, 2);
    mps_solver_options options = {0};
    for (int krylov = 0; next_krylov(&krylov, &options);) {
        mps_solver_options ways[4] = {options, options, options, options};
        ways[0].max_iterations = 3;
        ways[1].atol = 1e-2;
        ways[2].atol = 13; /* more than |b| */
        ways[3].rtol = 1e-17;
        answer found[4];
        for (int way = 0; way < 4; way++)
            found[way] = solve_problem(&p, ways[way]);
        CHECK(found[0].report.status[1] == MPS_MEMBER_ITERATION_LIMIT);
        CHECK(found[0].report.iterations[1] == 3 && found[0].x[1].re > 0);
        CHECK(found[1].status == MPS_SUCCESS && found[1].report.residual[0] > 1e-6);
        CHECK(found[2].status == MPS_SUCCESS && found[2].report.iterations[0] == 0);
        CHECK(found[3].report.status[0] == MPS_MEMBER_ROUNDING_LIMIT);
        for (int way = 0; way < 4; way++)
            free_answer(&found[way]);
    }
    free_problem(&p);
}

static void stronger_preconditioners_take_fewer_iterations(void) {
    problem p = poisson_problem(MPS_FLOAT64, 24, 3);
    int32_t before = INT32_MAX;
    for (mps_precond precond = MPS_PRECOND_JACOBI; precond <= MPS_PRECOND_CHEBYSHEV; precond++) {
        answer found = solve_problem(
            &p,
            (mps_solver_options){.method = MPS_METHOD_CG, .precond = precond, .block_size = 24});
        CHECK(found.status == MPS_SUCCESS && found.report.iterations[2] < before);
        before = found.report.iterations[2];
        free_answer(&found);
    }
    free_problem(&p);
}

/* One block holds the whole matrix, and needs its pivots chosen member by member. */
static void block_jacobi_inverts_its_blocks(void) {
    random_stream stream = {4};
    problem p = blank_problem(MPS_COMPLEX128, full_triplets(6, 6), 11);
    for (int member = 0; member < 11; member++)
        fill_member(&stream, &p, member, false, member % 2);
    for (int member = 0; member < 11; member += 2)
        p.values[member] = (mps_complex128){0, 0};
    const mps_solver_options options = {
        .method = MPS_METHOD_GMRES, .precond = MPS_PRECOND_BLOCK_JACOBI, .block_size = 8};
    mps_solver *solver = NULL;
    make_matrix(&p);
    OK(mps_solver_create(p.matrix, &options, &solver));
    for (mps_op op = MPS_OP_NONE; op <= MPS_OP_ADJOINT; op++) {
        answer found = solve_with(solver, &p, &options, (mps_solve_options){.op = op}, NULL);
        for (int member = 0; member < 11; member++)
            CHECK(found.report.status[member] == 0 && found.report.iterations[member] == 1);
        free_answer(&found);
    }
    mps_solver_destroy(solver);
    free_problem(&p);
}

/* Too large for "auto" to prefer a direct method. The middle member is indefinite. */
static problem mostly_definite_problem(void) {
    random_stream stream = {5};
    problem p =
        dominant_problem(&stream, MPS_FLOAT64, symmetric_triplets(&stream, 600, 10), 3, true);
    for (int64_t entry = 0; entry < p.pattern.count; entry++)
        if (p.pattern.at[entry].row == p.pattern.at[entry].column && p.pattern.at[entry].row % 2)
            p.values[entry * 3 + 1].re *= -1;
    make_matrix(&p);
    return p;
}

static void auto_retries_only_the_members_that_failed(void) {
    problem p = mostly_definite_problem();
    answer found = solve_problem(&p, (mps_solver_options){.precond = MPS_PRECOND_NONE});
    CHECK(found.status == MPS_SUCCESS && found.report.method == MPS_METHOD_CG);
    CHECK(found.report.retried == 1 && found.report.methods[1] == MPS_METHOD_GMRES);
    CHECK(found.report.methods[0] == MPS_METHOD_CG && found.report.methods[2] == MPS_METHOD_CG);
    free_answer(&found);
    mps_crs_destroy(p.matrix);
    p.matrix = NULL;
    p.values[3].re += 0.5;
    found = solve_problem(&p, (mps_solver_options){0});
    CHECK(found.status == MPS_SUCCESS && found.report.method == MPS_METHOD_BICGSTAB);
    free_answer(&found);
    free_problem(&p);
}

static int64_t allocations(void) {
    return mps_memory_get_usage(context, MPS_SPACE_HOST).allocations +
           mps_memory_get_usage(context, MPS_SPACE_DEFAULT).allocations +
           mps_memory_get_usage(context, MPS_SPACE_PINNED).allocations;
}

static void later_solves_allocate_nothing(void) {
    problem p = easy_problem(300, 40);
    mps_vector b = vector_of(p.dtype, 300, 1, 40, p.b), x = vector_of(p.dtype, 300, 1, 40, p.b);
    for (mps_precond precond = MPS_PRECOND_NONE; precond <= MPS_PRECOND_CHEBYSHEV; precond++) {
        mps_solver_options options = {.precond = precond};
        for (int krylov = 0; next_krylov(&krylov, &options);) {
            mps_solver *solver = NULL;
            OK(mps_solver_create(p.matrix, &options, &solver));
            if (precond > MPS_PRECOND_JACOBI && options.schedule == MPS_SCHEDULE_RESIDENT) {
                FAILS(mps_solver_solve(solver, &b, &x, NULL, NULL), MPS_ERROR_ARGUMENT, "resident");
            } else {
                OK(mps_solver_solve(solver, &b, &x, NULL, NULL));
                OK(mps_crs_scale(p.matrix, mps_real(2)));
                const int64_t before = allocations();
                OK(mps_solver_solve(solver, &b, &x, NULL, NULL));
                CHECK(allocations() == before);
            }
            mps_solver_destroy(solver);
        }
    }
    mps_vector_destroy(&b);
    mps_vector_destroy(&x);
    free_problem(&p);
}

static void a_failed_allocation_leaves_the_solver_usable(void) {
    problem p = mostly_definite_problem();
    mps_vector b = vector_of(p.dtype, 600, 1, 3, p.b), x = vector_of(p.dtype, 600, 1, 3, p.b);
    const mps_solve_options how = {.op = MPS_OP_TRANSPOSE};
    bool has_failed = true;
    for (int64_t nth = 0; has_failed; nth++) {
        mps_solver *solver = NULL;
        mps_memory_trim(context);
        fail_allocation(nth);
        mps_status status = mps_solver_create(
            p.matrix, &(mps_solver_options){.precond = MPS_PRECOND_JACOBI}, &solver);
        if (status == MPS_SUCCESS)
            status = mps_solver_solve(solver, &b, &x, &how, NULL);
        has_failed = fail_allocation(-1);
        CHECK(status == (has_failed ? MPS_ERROR_MEMORY : MPS_SUCCESS));
        if (solver)
            OK(mps_solver_solve(solver, &b, &x, &how, NULL));
        mps_solver_destroy(solver);
    }
    mps_vector_destroy(&b);
    mps_vector_destroy(&x);
    free_problem(&p);
}

const test_case test_cases[] = {TEST_CASE(bad_options_are_refused),
                                TEST_CASE(bad_operands_are_refused),
                                TEST_CASE(strides_overlap_and_broadcast_give_the_same_x),
                                TEST_CASE(new_values_are_noticed_unless_the_old_are_kept),
                                TEST_CASE(tolerances_and_the_iteration_limit_are_honoured),
                                TEST_CASE(stronger_preconditioners_take_fewer_iterations),
                                TEST_CASE(block_jacobi_inverts_its_blocks),
                                TEST_CASE(auto_retries_only_the_members_that_failed),
                                TEST_CASE(later_solves_allocate_nothing),
                                TEST_CASE(a_failed_allocation_leaves_the_solver_usable),
                                TEST_END};
