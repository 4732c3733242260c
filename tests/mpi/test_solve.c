/* Distributed solves against serial LU and the serial Krylov methods. */
#include "mpi/ranks.h"
#include <math.h>
#include <stdlib.h>

typedef struct trial {
    mps_solver_options options;
    mps_mpi_schwarz schwarz;
    mps_solve_options how;
    int64_t columns, members; /* of x */
} trial;

/* Returns the iterations of member 0. */
static int check_solver(const shared_system *system, mps_mpi_solver *solver, trial run,
                        mps_solver_options reference) {
    const mps_crs_info info = mps_crs_get_info(system->whole);
    mps_vector b = random_vector(info.dtype, info.rows, run.columns, run.members, 1);
    mps_vector x = random_vector(info.dtype, info.rows, run.columns, run.members, 2);
    mps_vector own_b = part_of(&b, system->rows), own_x = part_of(&x, system->rows);
    mps_solver *serial = NULL;
    mps_solve_report expected, report;
    OK(mps_solver_create(system->whole, &reference, &serial));
    OK(mps_solver_solve(serial, &b, &x, &run.how, &expected));
    OK(mps_mpi_solver_solve(solver, &own_b, &own_x, &run.how, &report));
    CHECK(equals_part(&own_x, &x, system->rows, is_double_type(info.dtype) ? 1e-6 : 1e-2));
    const int64_t systems = run.columns * run.members;
    CHECK(is_same_on_all_ranks(report.residual, (size_t)systems * sizeof(double)));
    for (int64_t k = 0; reference.method != MPS_METHOD_LU && k < systems; k++)
        CHECK(abs(report.iterations[k] - expected.iterations[k]) <= 2);
    mps_solver_destroy(serial);
    mps_vector *vectors[] = {&b, &x, &own_b, &own_x};
    for (int k = 0; k < COUNT_OF(vectors); k++)
        mps_vector_destroy(vectors[k]);
    return report.iterations[0];
}

static const mps_solver_options by_lu = {.method = MPS_METHOD_LU};

static int check_solve(system_spec spec, trial run, mps_solver_options reference) {
    shared_system system = open_system(spec);
    mps_mpi_solver *solver = NULL;
    OK(mps_mpi_solver_create(system.matrix, &run.options, &run.schwarz, &solver));
    const int iterations = check_solver(&system, solver, run, reference);
    close_system(&system);
    mps_mpi_solver_destroy(solver);
    return iterations;
}

/* Types, sharings, ops, members and columns go round at different paces. */
static system_spec vary(int index, mps_method method, trial *run) {
    static const int64_t members[] = {3, 1, 19, 2, 1};
    const system_spec spec = {method == MPS_METHOD_CG ? DIFFUSION : DRIFT,
                              .rows = 42,
                              .columns = 6,
                              .members = members[index % 5],
                              .dtype = scalar_types[index % 4],
                              .how = (sharing)((index + index / 3) % SHARINGS)};
    *run = (trial){.options.method = method,
                   .how = {.op = (mps_op)(index / 2 % 3), .has_guess = index % 7 == 3},
                   .columns = index % 8 == 4 ? 2 : 1,
                   .members = index % 5 == 4 ? 3 : spec.members};
    describe_case("trial %d on rank %d", index, rank);
    return spec;
}

static void pointwise_solves_take_the_serial_steps(void) {
    use_one_thread();
    static const mps_precond preconds[] = {MPS_PRECOND_NONE, MPS_PRECOND_JACOBI,
                                           MPS_PRECOND_CHEBYSHEV};
    for (int index = 0; index < 9; index++) {
        trial run;
        const system_spec spec = vary(index, (mps_method)(MPS_METHOD_CG + index % 3), &run);
        run.options.precond = preconds[index / 3];
        check_solve(spec, run, run.options);
    }
}

static void schwarz_solves_equal_serial_lu(void) {
    use_one_thread();
    static const mps_precond preconds[] = {MPS_PRECOND_AUTO, MPS_PRECOND_ILU0, MPS_PRECOND_AMG,
                                           MPS_PRECOND_JACOBI, MPS_PRECOND_BLOCK_JACOBI};
    for (int index = 0; index < 3 * COUNT_OF(preconds); index++) {
        trial run;
        const system_spec spec = vary(index, (mps_method)(MPS_METHOD_CG + index / 2 % 3), &run);
        run.options.precond = preconds[index / 3];
        run.schwarz =
            (mps_mpi_schwarz){index < 3, (mps_mpi_coarse)(MPS_COARSE_NONE + index % 3), 0};
        check_solve(spec, run, by_lu);
    }
}

static void groups_and_masks_of_members_are_alike_on_all_ranks(void) {
    use_one_thread();
    uint8_t active[40];
    for (int member = 0; member < COUNT_OF(active); member++)
        active[member] = member > 8 && member % 5;
    const trial run = {
        {.workspace_bytes = 60000}, {.factors_blocks = true}, {.active = active}, 1, 40};
    check_solve((system_spec){DIFFUSION, 42, 6, 40, .form = MPS_FORM_SYMMETRIC, .how = UNEVEN}, run,
                by_lu);
}

/* A strip that grows with the ranks. Without the correction, news crosses one rank an iteration. */
static void the_coarse_correction_saves_iterations(void) {
    use_one_thread();
    const system_spec spec = {DIFFUSION, (int64_t)ranks * 512, 64, 1};
    trial run = {{MPS_METHOD_CG, MPS_PRECOND_ILU0}, {.coarse = MPS_COARSE_NONE}, {0}, 1, 1};
    const int one_level = check_solve(spec, run, by_lu);
    run.schwarz.coarse = MPS_COARSE_BALANCED;
    CHECK(check_solve(spec, run, by_lu) < one_level);
}

/* A constant is in the span of Z, so the balanced correction finds it at once. And on a Hermitian
 * matrix the adjoint solve, which swaps the roles of A Z and Z^T A, takes the same steps. */
static void the_coarse_correction_is_a_projection_for_every_op(void) {
    use_one_thread();
    trial run = {
        {MPS_METHOD_GMRES, MPS_PRECOND_JACOBI}, {.coarse = MPS_COARSE_BALANCED}, {0}, 1, 2};
    system_spec spec = {DRIFT, 240, 12, 2, MPS_COMPLEX128, .how = UNEVEN};
    shared_system system = open_system(spec);
    mps_vector b = random_vector(spec.dtype, system.rows.count, 1, 2, 1);
    mps_mpi_solver *solver = NULL;
    mps_solve_report report;
    OK(mps_mpi_solver_create(system.matrix, &run.options, &run.schwarz, &solver));
    for (mps_op op = MPS_OP_NONE; op <= MPS_OP_ADJOINT; op++) {
        OK(mps_vector_fill(context, mps_real(1), &b));
        OK(mps_mpi_crs_apply(system.matrix, op, mps_real(1), &b, mps_real(0), &b));
        OK(mps_mpi_solver_solve(solver, &b, &b, &(mps_solve_options){.op = op}, &report));
        CHECK(report.iterations[0] == 1 && report.iterations[1] == 1);
    }
    mps_vector_destroy(&b);
    mps_mpi_solver_destroy(solver);
    close_system(&system);

    spec.kind = DIFFUSION;
    run.options.method = MPS_METHOD_CG;
    const int plain = check_solve(spec, run, by_lu);
    run.how.op = MPS_OP_ADJOINT;
    CHECK(check_solve(spec, run, by_lu) == plain);
}

static void new_values_are_noticed_and_repeats_allocate_nothing(void) {
    use_one_thread();
    shared_system system = open_system((system_spec){DIFFUSION, 48, 6, 3});
    const trial run = {
        {MPS_METHOD_CG, MPS_PRECOND_ILU0}, {.coarse = MPS_COARSE_BALANCED}, {0}, 1, 3};
    mps_mpi_solver *solver = NULL;
    OK(mps_mpi_solver_create(system.matrix, &run.options, &run.schwarz, &solver));
    const int before = check_solver(&system, solver, run, by_lu);
    const mps_mpi_blocks blocks = mps_mpi_crs_get_blocks(system.matrix);
    mps_crs *all[] = {blocks.own, blocks.border, system.whole};
    for (int k = 0; k < COUNT_OF(all); k++)
        OK(mps_crs_scale(all[k], mps_real(4)));
    CHECK(check_solver(&system, solver, run, by_lu) == before);
    mps_vector b = random_vector(MPS_FLOAT64, system.rows.count, 1, 3, 1);
    OK(mps_mpi_solver_solve(solver, &b, &b, NULL, NULL));
    fail_allocation(0);
    OK(mps_mpi_solver_solve(solver, &b, &b, NULL, NULL));
    CHECK(!fail_allocation(-1));
    mps_vector_destroy(&b);
    mps_mpi_solver_destroy(solver);
    close_system(&system);
}

static mps_status solve_random(const shared_system *system, mps_solver_options options,
                               mps_mpi_solver **solver, mps_solve_report *report) {
    const int64_t members = mps_crs_get_info(system->whole).members;
    mps_vector b = random_vector(MPS_FLOAT64, system->rows.count, 1, members, 1);
    OK(mps_mpi_solver_create(system->matrix, &options, NULL, solver));
    const mps_status status = mps_mpi_solver_solve(*solver, &b, &b, NULL, report);
    mps_vector_destroy(&b);
    return status;
}

static void cg_joins_all_members_twice_an_iteration(void) {
    use_one_thread();
    int64_t all_reduces[2];
    for (int k = 0; k < 2; k++) {
        shared_system system = open_system((system_spec){DIFFUSION, 144, 12, 32});
        mps_mpi_solver *solver = NULL;
        const mps_solver_options options = {MPS_METHOD_CG, .max_iterations = 6 + 6 * k};
        FAILS(solve_random(&system, options, &solver, NULL), MPS_ERROR_UNSOLVED, "iteration_limit");
        all_reduces[k] = mps_mpi_graph_get_info(system.graph).traffic.all_reduces;
        mps_mpi_solver_destroy(solver);
        close_system(&system);
    }
    CHECK(all_reduces[1] - all_reduces[0] == 12);
}

/* The last rank's last row of member 1 gets NaN, and member 2 a zero on that row's diagonal. */
static void a_member_that_is_bad_on_one_rank_fails_alone_on_all(void) {
    use_one_thread();
    shared_system system = open_system((system_spec){DIFFUSION, 48, 6, 4});
    system.values[4 * system.offsets[47] + 1].re = NAN;
    system.values[4 * system.offsets[47] + 2].re = 0;
    OK(mps_mpi_crs_set_values(system.matrix, &system.own_values));
    for (int is_strict = 0; is_strict < 2; is_strict++) {
        const mps_solver_options options = {.precond =
                                                is_strict ? MPS_PRECOND_JACOBI : MPS_PRECOND_AUTO};
        mps_mpi_solver *solver = NULL;
        mps_solve_report report;
        FAILS(solve_random(&system, options, &solver, &report), MPS_ERROR_UNSOLVED, "member 1");
        CHECK(report.status[0] == MPS_MEMBER_CONVERGED && report.status[3] == MPS_MEMBER_CONVERGED);
        CHECK(report.status[1] == MPS_MEMBER_NOT_FINITE);
        CHECK(report.status[2] == (is_strict ? MPS_MEMBER_BREAKDOWN : MPS_MEMBER_CONVERGED));
        mps_mpi_solver_destroy(solver);
    }
    close_system(&system);
}

/* With a penalty on the first row, one step meets the plain test and is far from the answer. */
static void rows_are_judged_by_their_own_scale(void) {
    use_one_thread();
    shared_system system = open_system((system_spec){DIFFUSION, 48, 6, 1});
    mps_complex128 rhs[48] = {{1e20, 0}};
    system.values[0].re = 1e20;
    OK(mps_mpi_crs_set_values(system.matrix, &system.own_values));
    mps_vector x = vector_of(MPS_FLOAT64, system.rows.count, 1, 1, rhs + system.rows.first);
    mps_vector b = vector_of(MPS_FLOAT64, system.rows.count, 1, 1, rhs + system.rows.first);
    mps_mpi_solver *solver = NULL;
    OK(mps_mpi_solver_create(system.matrix, &(mps_solver_options){.method = MPS_METHOD_CG}, NULL,
                             &solver));
    OK(mps_mpi_solver_solve(solver, &b, &x, NULL, NULL));
    OK(mps_mpi_crs_multiply(system.matrix, &x, &b));
    mps_complex128 *got = read_view(&b.view);
    for (int64_t row = rank == 0; row < system.rows.count; row++)
        CHECK(fabs(got[row].re) < 1e-5);
    free(got);
    mps_vector_destroy(&x);
    mps_vector_destroy(&b);
    mps_mpi_solver_destroy(solver);
    close_system(&system);
}

static bool stop_early(void *state, const mps_progress *progress) {
    (void)state;
    return progress->iterations < 2;
}

static void one_rank_can_cancel_for_all(void) {
    use_one_thread();
    shared_system system = open_system((system_spec){DIFFUSION, 144, 12, 2});
    mps_solver_options options = {.monitor.proceed = rank == ranks - 1 ? stop_early : NULL};
    mps_mpi_solver *solver = NULL;
    FAILS(solve_random(&system, options, &solver, NULL), MPS_ERROR_CANCELLED, "cancelled");
    mps_mpi_solver_destroy(solver);
    options.monitor.interval = 1e6;
    OK(solve_random(&system, options, &solver, NULL));
    mps_mpi_solver_destroy(solver);
    close_system(&system);
}

const test_case test_cases[] = {TEST_CASE(pointwise_solves_take_the_serial_steps),
                                TEST_CASE(schwarz_solves_equal_serial_lu),
                                TEST_CASE(groups_and_masks_of_members_are_alike_on_all_ranks),
                                TEST_CASE(the_coarse_correction_saves_iterations),
                                TEST_CASE(the_coarse_correction_is_a_projection_for_every_op),
                                TEST_CASE(new_values_are_noticed_and_repeats_allocate_nothing),
                                TEST_CASE(cg_joins_all_members_twice_an_iteration),
                                TEST_CASE(a_member_that_is_bad_on_one_rank_fails_alone_on_all),
                                TEST_CASE(rows_are_judged_by_their_own_scale),
                                TEST_CASE(one_rank_can_cancel_for_all),
                                TEST_END};
