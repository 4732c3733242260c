/* Published matrices from the folder MPS_TEST_MATRICES, with KLU's backward errors as the measure.
 */
#include "solve/lu_trials.h"
#include <klu.h>
#include <math.h>
#include <stdlib.h>

/* The square files whose 1-norm condition number is under 1e14, and how near x must be to 1. */
static const struct {
    const char *name;
    double error;
} files[] = {
    {"1138_bus", 1e-6},      {"A_asymmetric01", 1e-6},   {"A_asymmetric02", 1e-6},
    {"adder_dcop_05", 1e-3}, {"ani4", INFINITY},         {"array_hermitian", 1e-6},
    {"b1_ss", 1e-6},         {"bcsstk13", INFINITY},     {"fs_183_1", 1e-3},
    {"west0479", INFINITY},  {"west0067_jumbled", 1e-6}, {"young1c", 1e-6},
};

typedef struct path {
    char text[4096];
} path;

static bool has_files(void) {
    if (!getenv("MPS_TEST_MATRICES"))
        skip_case("MPS_TEST_MATRICES is not set");
    return getenv("MPS_TEST_MATRICES");
}

static path path_of(const char *name) {
    path found;
    snprintf(found.text, sizeof found.text, "%s/%s.mtx", getenv("MPS_TEST_MATRICES"), name);
    return found;
}

static ensemble read_model(const char *const *paths, int64_t count) {
    mps_crs *matrix = NULL;
    OK(mps_crs_read(context, paths, count, NULL, &matrix));
    const mps_crs_info info = mps_crs_get_info(matrix);
    const mps_csr csr = mps_graph_get_csr(info.graph, MPS_SPACE_HOST);
    triplets pattern = {.rows = csr.rows, .columns = csr.columns};
    for (int64_t row = 0; row < csr.rows; row++)
        for (int64_t entry = csr.row_offsets[row]; entry < csr.row_offsets[row + 1]; entry++)
            add_triplet(&pattern, row, csr.column_indices[entry]);
    const ensemble model = ensemble_of(pattern, info.dtype, count, read_values(matrix));
    mps_crs_destroy(matrix);
    return model;
}

static ensemble read_one(const char *name) {
    const path file = path_of(name);
    return read_model((const char *[]){file.text}, 1);
}

/* A 1, for one member. */
static mps_complex128 *row_sums(const ensemble *model) {
    mps_complex128 *b = calloc((size_t)model->pattern.rows, sizeof *b);
    for (int64_t k = 0; k < model->pattern.count; k++) {
        b[model->pattern.at[k].row].re += model->values[k].re;
        b[model->pattern.at[k].row].im += model->values[k].im;
    }
    return b;
}

static double backward_error_of_klu(const ensemble *model) {
    const int n = (int)model->pattern.rows;
    int *offsets = calloc((size_t)n + 2, sizeof *offsets);
    int *rows = calloc((size_t)model->pattern.count, sizeof *rows);
    mps_complex128 *values = calloc((size_t)model->pattern.count, sizeof *values);
    for (int64_t k = 0; k < model->pattern.count; k++)
        offsets[model->pattern.at[k].column + 2]++;
    for (int column = 0; column < n; column++)
        offsets[column + 2] += offsets[column + 1];
    for (int64_t k = 0; k < model->pattern.count; k++) {
        const int at = offsets[model->pattern.at[k].column + 1]++;
        rows[at] = model->pattern.at[k].row;
        values[at] = model->values[k];
    }
    klu_common common;
    klu_defaults(&common);
    klu_symbolic *symbolic = klu_analyze(n, offsets, rows, &common);
    klu_numeric *numeric = klu_z_factor(offsets, rows, &values->re, symbolic, &common);
    answer got = {.columns = 1, .b = row_sums(model), .x = row_sums(model)};
    CHECK(klu_z_solve(symbolic, numeric, n, 1, &got.x->re, &common));
    const double error = backward_error(model, &got, 0, 0);
    free_answer(&got);
    klu_z_free_numeric(&numeric, &common);
    klu_free_symbolic(&symbolic, &common);
    free(offsets);
    free(rows);
    free(values);
    return error;
}

static bool is_near_one(const mps_complex128 *x, int64_t count, double error) {
    for (int64_t k = 0; k < count; k++)
        if (!(hypot(x[k].re - 1, x[k].im) <= error))
            return false;
    return true;
}

static void every_well_posed_file_is_solved_as_well_as_by_klu(void) {
    for (int k = 0; k < 2 * COUNT_OF(files) && has_files(); k++) {
        const mps_solver_options options = {.method = k % 2 ? MPS_METHOD_AUTO : MPS_METHOD_LU};
        describe_case("%s by %s", files[k / 2].name, mps_method_name(options.method));
        ensemble model = read_one(files[k / 2].name);
        mps_solver *solver = NULL;
        OK(mps_solver_create(model.matrix, &options, &solver));
        answer got = solve_for(solver, &model, 1, row_sums(&model), (mps_solve_options){0});
        OK(got.status);
        if (options.method == MPS_METHOD_LU)
            CHECK(backward_error(&model, &got, 0, 0) <=
                  fmax(10 * backward_error_of_klu(&model), 1e-15));
        if (options.method == MPS_METHOD_LU || files[k / 2].error == 1e-3)
            CHECK(is_near_one(got.x, model.pattern.rows, files[k / 2].error));
        free_answer(&got);
        mps_solver_destroy(solver);
        free_ensemble(&model);
    }
}

static void singular_files_are_flagged(void) {
    const char *const names[] = {"GD98_a", "bcspwr06", "zenios", "plsk1919"};
    for (int k = 0; k < COUNT_OF(names) && has_files(); k++) {
        describe_case("%s", names[k]);
        ensemble model = read_one(names[k]);
        mps_solver *solver = lu_solver(&model, (mps_solver_options){0});
        answer got =
            solve_at_random(&(random_stream){1}, solver, &model, 1, (mps_solve_options){0});
        CHECK(is_flagged(&model, &got, 0, MPS_MEMBER_SINGULAR));
        free_answer(&got);
        mps_solver_destroy(solver);
        free_ensemble(&model);
    }
}

static void two_steps_of_an_optimal_power_flow_form_one_ensemble(void) {
    if (!has_files())
        return;
    const path paths[] = {path_of("matrix_ACTIVSg200_AC_renumbered_add9_01"),
                          path_of("matrix_ACTIVSg200_AC_renumbered_add9_02"),
                          path_of("rhs_ACTIVSg200_AC_renumbered_add9_ones_01"),
                          path_of("rhs_ACTIVSg200_AC_renumbered_add9_ones_02")};
    ensemble model = read_model((const char *[]){paths[0].text, paths[1].text}, 2);
    mps_vector b;
    OK(mps_vector_read(context, (const char *[]){paths[2].text, paths[3].text}, 2, NULL, &b));
    for (int k = 0; k < 2; k++) {
        const mps_solver_options options = {.method = k ? MPS_METHOD_AUTO : MPS_METHOD_LU};
        mps_solver *solver = NULL;
        OK(mps_solver_create(model.matrix, &options, &solver));
        answer got = solve_for(solver, &model, 1, read_view(&b.view), (mps_solve_options){0});
        OK(got.status);
        CHECK(is_near_one(got.x, 2 * model.pattern.rows, 1e-6));
        free_answer(&got);
        mps_solver_destroy(solver);
    }
    mps_vector_destroy(&b);
    free_ensemble(&model);
}

static int32_t root_of(const int32_t *parent, int32_t bus) {
    while (parent[bus] != bus)
        bus = parent[bus];
    return bus;
}

/* The admittance to ground of the part of the grid that `bus` is left in without one line. */
static double grounding(const ensemble *grid, int64_t line, int32_t bus) {
    const triplets *pattern = &grid->pattern;
    int32_t *parent = calloc((size_t)pattern->rows, sizeof *parent);
    for (int32_t k = 0; k < pattern->rows; k++)
        parent[k] = k;
    for (int64_t k = 0; k < pattern->count; k++)
        if (pattern->at[k].row > pattern->at[k].column && k != line)
            parent[root_of(parent, pattern->at[k].column)] = root_of(parent, pattern->at[k].row);
    for (int32_t k = (int32_t)pattern->rows - 1; k >= 0; k--)
        parent[k] = root_of(parent, k);
    long double sum = 0;
    for (int64_t k = 0; k < pattern->count; k++)
        sum += parent[pattern->at[k].row] == parent[bus] ? grid->values[k].re : 0;
    free(parent);
    return fabs((double)sum);
}

/* Member s lacks the line at the grid's triplet lines[s]. */
static ensemble outages(const ensemble *grid, const int64_t *lines, int64_t members) {
    triplets pattern = {.rows = grid->pattern.rows, .columns = grid->pattern.rows};
    mps_complex128 *values = calloc((size_t)(grid->pattern.count * members) + 1, sizeof *values);
    for (int64_t k = 0; k < grid->pattern.count; k++) {
        const place at = grid->pattern.at[k];
        add_triplet(&pattern, at.row, at.column);
        for (int64_t s = 0; s < members; s++) {
            const place out = grid->pattern.at[lines[s]];
            values[k * members + s] = grid->values[k];
            if ((at.row == out.row || at.row == out.column) &&
                (at.column == out.row || at.column == out.column))
                values[k * members + s].re +=
                    (at.row == at.column ? 1 : -1) * grid->values[lines[s]].re;
        }
    }
    return ensemble_of(pattern, MPS_FLOAT64, members, values);
}

/* An island with no path to ground is singular. The file's rounding leaves some with a faint one,
 * and those may go either way. */
static void each_line_outage_is_solved_or_flagged_rightly(void) {
    if (!has_files())
        return;
    ensemble grid = read_one("1138_bus");
    int64_t lines[1458], members = 0, islands = 0;
    for (int64_t k = 0; k < grid.pattern.count; k++)
        if (grid.pattern.at[k].row > grid.pattern.at[k].column && members < COUNT_OF(lines))
            lines[members++] = k;
    ensemble model = outages(&grid, lines, members);
    mps_solver *solver = lu_solver(&model, (mps_solver_options){0});
    /* Every bus has a load, so that no island is in balance by chance. */
    mps_complex128 *loads = random_scalars(&(random_stream){1}, MPS_FLOAT64, 1138 * members);
    for (int64_t k = 0; k < 1138 * members; k++)
        loads[k].re += 2;
    answer got = solve_for(solver, &model, 1, loads, (mps_solve_options){0});
    for (int64_t s = 0; s < members; s++) {
        const place out = grid.pattern.at[lines[s]];
        const double ground =
            fmin(grounding(&grid, lines[s], out.row), grounding(&grid, lines[s], out.column));
        describe_case("line %d-%d, grounded by %g", out.row, out.column, ground);
        const bool is_singular = is_flagged(&model, &got, s, MPS_MEMBER_SINGULAR);
        islands += is_singular;
        CHECK(is_singular ? ground < 1e-6 : is_well_solved(&model, &got, s) && ground > 1e-15);
    }
    CHECK(islands > 0 && islands == got.report.failed);
    free_answer(&got);
    mps_solver_destroy(solver);
    free_ensemble(&model);
    free_ensemble(&grid);
}

const test_case test_cases[] = {
    TEST_CASE(every_well_posed_file_is_solved_as_well_as_by_klu),
    TEST_CASE(singular_files_are_flagged),
    TEST_CASE(two_steps_of_an_optimal_power_flow_form_one_ensemble),
    TEST_CASE(each_line_outage_is_solved_or_flagged_rightly),
    TEST_END,
};
