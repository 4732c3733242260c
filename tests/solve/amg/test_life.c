/* A multigrid solver over time: refreshes, rebuilds, memory, "auto", and unsuitable input. */
#include "models.h"
#include <math.h>
#include <stdlib.h>

static const mps_solver_options multigrid = {.method = MPS_METHOD_CG, .precond = MPS_PRECOND_AMG};

typedef struct scene {
    model m;
    mps_crs *matrix;
    mps_solver *solver;
} scene;

static scene open_scene(model m, mps_solver_options options) {
    scene made = {.m = m, .matrix = matrix_from(&m, (mps_crs_options){0})};
    OK(mps_solver_create(made.matrix, &options, &made.solver));
    return made;
}

static void close_scene(scene *on) {
    mps_solver_destroy(on->solver);
    mps_crs_destroy(on->matrix);
    free_model(&on->m);
}

static outcome solve(const scene *on) {
    return solve_model(on->solver, &on->m, MPS_FLOAT64, MPS_OP_NONE, 1);
}

static int solve_all(const scene *on) {
    const outcome result = solve(on);
    OK(result.status);
    return result.iterations;
}

static void change_values(scene *on, model m) {
    free_model(&on->m);
    on->m = m;
    set_from(on->matrix, &m);
}

static mps_amg_summary summary_of(const scene *on) {
    return mps_solver_get_amg_summary(on->solver);
}

static double other_field(int64_t member, int axis, const double point[3]) {
    return 1e9 * rolling_field(member + 100, axis, point);
}

static void new_values_keep_the_shape_and_allocate_nothing(void) {
    scene on = open_scene(grid_model(40, 2, 12, rolling_field), multigrid);
    CHECK(summary_of(&on).levels == 0);
    const int first = solve_all(&on);
    change_values(&on, grid_model(40, 2, 12, other_field));
    CHECK(solve_all(&on) <= first + 2);
    mps_vector x;
    OK(mps_vector_create(context, "x", MPS_FLOAT64, on.m.pattern.rows, 1, 12, &x));
    for (int turn = 0; turn < 2; turn++) {
        OK(mps_vector_fill(context, mps_real(1), &x));
        OK(mps_crs_scale(on.matrix, mps_real(2)));
        fail_allocation(turn ? 0 : -1);
        OK(mps_solver_solve(on.solver, &x, &x, NULL, NULL));
    }
    CHECK(!fail_allocation(-1));
    CHECK(summary_of(&on).builds == 1 && summary_of(&on).refreshes == 4);
    mps_solver_rebuild_amg(on.solver);
    OK(mps_solver_solve(on.solver, &x, &x, NULL, NULL));
    CHECK(summary_of(&on).builds == 2);
    mps_vector_destroy(&x);
    close_scene(&on);
}

static double along_x(int64_t member, int axis, const double point[3]) {
    return (axis == 0 ? 1 : 1e-4) * rolling_field(member, axis, point);
}

static double along_y(int64_t member, int axis, const double point[3]) {
    return along_x(member, 1 - axis, point);
}

static void a_stale_shape_is_rebuilt(void) {
    for (int has_limit = 0; has_limit < 2; has_limit++) {
        mps_solver_options options = multigrid;
        options.max_iterations = has_limit ? 30 : 0;
        scene on = open_scene(grid_model(48, 2, 2, along_x), options);
        const int first = solve_all(&on);
        change_values(&on, grid_model(48, 2, 2, along_y));
        /* A solve that would fail is run again on the new shape; a slow one is only the last. */
        CHECK((solve_all(&on) > 2 * first) == !has_limit);
        CHECK(summary_of(&on).builds == 1 + has_limit);
        CHECK(solve_all(&on) <= first + 3 && summary_of(&on).builds == 2);
        close_scene(&on);
    }
}

static int64_t bytes_held(void) {
    mps_memory_trim(context);
    return mps_memory_get_usage(context, MPS_SPACE_DEFAULT).bytes;
}

static void the_hierarchy_is_smaller_than_the_matrix(void) {
    triplets cube = cube_triplets(18);
    model m = {.pattern = {.rows = cube.rows, .columns = cube.rows}, .members = 32};
    for (int64_t k = 0; k < cube.count; k++) {
        double complex *values = add_value(&m, cube.at[k].row, cube.at[k].column);
        for (int64_t s = 0; s < m.members; s++)
            values[s] = cube.at[k].row == cube.at[k].column ? 26 : -1;
    }
    for (int form = MPS_FORM_GENERAL; form <= MPS_FORM_SYMMETRIC; form++) {
        scene on = {m, matrix_from(&m, (mps_crs_options){.form = (mps_form)form}), NULL};
        const mps_crs_info info = mps_crs_get_info(on.matrix);
        const int64_t before = bytes_held();
        OK(mps_solver_create(on.matrix, &multigrid, &on.solver));
        solve_all(&on);
        const mps_amg_summary summary = summary_of(&on);
        const int64_t held = bytes_held() - before;
        CHECK(held <= info.value_bytes && fabs((double)summary.bytes / (double)held - 1) < 0.1);
        /* Cubes of 3 x 3 x 3 nodes keep the stencil. */
        CHECK(summary.levels == 3 && summary.is_factored && summary.level[1].rows == 216);
        CHECK(summary.level[1].entries == 4096 && summary.operator_complexity < 1.03);
        mps_solver_destroy(on.solver);
        mps_crs_destroy(on.matrix);
    }
    free_triplets(&cube);
    free_model(&m);
}

static void add_to_diagonal(model *m, double shift) {
    for (int64_t row = 0; row < m->pattern.rows; row++) {
        double complex *values = add_value(m, row, row);
        for (int64_t s = 0; s < m->members; s++)
            values[s] = shift;
    }
}

static void auto_picks_it_for_large_elliptic_systems_only(void) {
    static const struct {
        int side;
        double shift;
        bool picks;
    } cases[] = {{26, 0, true}, {10, 0, false}, {26, 20, false}};
    for (int k = 0; k < COUNT_OF(cases); k++) {
        model m = grid_model(cases[k].side, 3, 2, rolling_field);
        add_to_diagonal(&m, cases[k].shift);
        scene on = open_scene(m, (mps_solver_options){0});
        const outcome result = solve(&on);
        OK(result.status);
        CHECK((result.report.precond == MPS_PRECOND_AMG) == cases[k].picks);
        close_scene(&on);
    }
}

static void a_matrix_that_does_not_coarsen_is_only_smoothed(void) {
    model m = grid_model(30, 2, 3, rolling_field);
    add_to_diagonal(&m, 1000);
    scene on = open_scene(m, multigrid);
    CHECK(solve_all(&on) <= 10);
    CHECK(summary_of(&on).levels == 1 && !summary_of(&on).is_factored);
    close_scene(&on);
}

/* Smoothing the prolongator of a random graph with a hub would make the coarse matrix dense. */
static void a_graph_without_geometry_stays_sparse(void) {
    enum {
        ROWS = 12000
    };
    random_stream stream = {1};
    model m = {.pattern = {.rows = ROWS, .columns = ROWS}, .members = 2};
    for (int64_t row = 1; row < ROWS; row++) {
        add_edge(&m, row, 0, 1e-3);
        for (int k = 0; k < 2; k++)
            add_edge(&m, row, random_integer(&stream, 0, row - 1), 1);
    }
    add_to_diagonal(&m, 1e-3);
    scene on = open_scene(m, (mps_solver_options){.precond = MPS_PRECOND_AMG});
    CHECK(solve_all(&on) <= 40 && summary_of(&on).operator_complexity < 2.5);
    CHECK(summary_of(&on).level[0].prolongator_entries <= ROWS);
    close_scene(&on);
}

static void bad_members_fail_alone(void) {
    model m = grid_model(30, 2, 5, rolling_field);
    add_value(&m, 77, 77)[0] = NAN;
    for (int64_t k = 0; k < m.pattern.count; k++)
        m.values[k * 5 + 2] = 0;
    add_value(&m, 5, 5)[3] = INFINITY;
    scene on = open_scene(m, multigrid);
    const outcome result = solve(&on);
    CHECK(result.status == MPS_ERROR_UNSOLVED && result.report.failed == 3);
    CHECK(mps_member_is_solved(result.report.status[1]) &&
          mps_member_is_solved(result.report.status[4]) && result.iterations <= 18);
    close_scene(&on);
}

/* Whatever comes of them, solve_model checks that no wrong answer is called solved. */
static void random_matrices_get_a_verdict(void) {
    for (int trial = 0; trial < 24; trial++) {
        random_stream stream = {(uint64_t)trial + 1};
        const int64_t rows = trial < 2 ? trial : random_integer(&stream, 2, 200);
        model m = {.pattern = {.rows = rows, .columns = rows}, .members = 2};
        for (int64_t k = 0; k < rows * (trial % 6); k++) {
            const int64_t column = random_integer(&stream, 0, rows - 1);
            double complex *values = add_value(&m, k % rows, column);
            values[0] = random_real(&stream);
            values[1] = -fabs(random_real(&stream));
        }
        if (trial % 4)
            add_to_diagonal(&m, trial % 6 + 0.5);
        scene on = open_scene(m, (mps_solver_options){.method = MPS_METHOD_GMRES,
                                                      .precond = MPS_PRECOND_AMG,
                                                      .max_iterations = 40,
                                                      .amg.coarse_rows = 5});
        describe_case("trial %d", trial);
        const outcome result = solve(&on);
        CHECK(result.status == MPS_SUCCESS ||
              (result.status == MPS_ERROR_UNSOLVED && trial % 4 == 0));
        close_scene(&on);
    }
}

static void bad_options_are_named(void) {
    scene on = open_scene(grid_model(3, 1, 1, rolling_field), multigrid);
    const mps_view too_short = view_of_reals((double[]){1, 1}, 2, 1);
    const mps_view with_nan = view_of_reals((double[]){1, NAN, 1}, 3, 1);
    const mps_view imaginary = view_for(MPS_COMPLEX128, (mps_complex128[3]){{0, 1}}, 3, 1);
    const struct {
        mps_amg_options options;
        mps_status status;
        const char *words;
    } cases[] = {{{.smoother = (mps_smoother)2}, MPS_ERROR_ARGUMENT, "not a smoother"},
                 {{.sweeps = -1}, MPS_ERROR_ARGUMENT, "amg.sweeps"},
                 {{.strength = NAN}, MPS_ERROR_ARGUMENT, "amg.strength"},
                 {{.max_levels = 21}, MPS_ERROR_LIMIT, "amg.max_levels"},
                 {{.block_size = 2}, MPS_ERROR_SHAPE, "does not divide"},
                 {{.near_null_space = &too_short}, MPS_ERROR_SHAPE, "expected 3 rows"},
                 {{.near_null_space = &with_nan}, MPS_ERROR_ARGUMENT, "row 1 of vector 0"},
                 {{.near_null_space = &imaginary}, MPS_ERROR_TYPE, "amg.near_null_space"}};
    for (int k = 0; k < COUNT_OF(cases); k++) {
        mps_solver *solver = NULL;
        FAILS(mps_solver_create(on.matrix, &(mps_solver_options){.amg = cases[k].options}, &solver),
              cases[k].status, cases[k].words);
    }
    close_scene(&on);
}

/* Graphs keep what was built before a failure, so each attempt starts afresh. */
static void a_failed_allocation_leaves_the_solver_usable(void) {
    for (int nth = 0, failed = true; failed; nth += on_gpu() ? 5 : 1) {
        double *motions = NULL;
        model m = truss_model(8, 4, 2, &motions);
        const mps_view given = view_of_reals(motions, m.pattern.rows, 3);
        mps_solver_options options = multigrid;
        options.amg =
            (mps_amg_options){.coarse_rows = 30, .block_size = 2, .near_null_space = &given};
        scene on = open_scene(m, options);
        free(motions);
        mps_vector x;
        OK(mps_vector_create(context, "x", MPS_FLOAT64, m.pattern.rows, 1, 2, &x));
        OK(mps_vector_fill(context, mps_real(1), &x));
        describe_case("allocation %d", nth);
        fail_allocation(nth);
        const mps_status status = mps_solver_solve(on.solver, &x, &x, NULL, NULL);
        failed = fail_allocation(-1);
        CHECK(status == (failed ? MPS_ERROR_MEMORY : MPS_SUCCESS));
        solve_all(&on);
        mps_vector_destroy(&x);
        close_scene(&on);
        mps_memory_trim(context);
        REQUIRE(live_blocks() == 0);
    }
}

const test_case test_cases[] = {TEST_CASE(new_values_keep_the_shape_and_allocate_nothing),
                                TEST_CASE(a_stale_shape_is_rebuilt),
                                TEST_CASE(the_hierarchy_is_smaller_than_the_matrix),
                                TEST_CASE(auto_picks_it_for_large_elliptic_systems_only),
                                TEST_CASE(a_matrix_that_does_not_coarsen_is_only_smoothed),
                                TEST_CASE(a_graph_without_geometry_stays_sparse),
                                TEST_CASE(bad_members_fail_alone),
                                TEST_CASE(random_matrices_get_a_verdict),
                                TEST_CASE(bad_options_are_named),
                                TEST_CASE(a_failed_allocation_leaves_the_solver_usable),
                                TEST_END};
