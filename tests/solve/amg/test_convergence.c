/* How fast multigrid converges: on refined meshes, in every type and form, and on hard members. */
#include "models.h"
#include <math.h>
#include <stdlib.h>

static const mps_crs_options doubles = {0};
static const mps_solver_options defaults = {0};

/* CG with Jacobi takes hundreds on any of these grids. */
enum {
    FEW = 18
};

static void check_at_most(int iterations, int most) {
    if (!CHECK(iterations <= most))
        printf("%d iterations, against at most %d\n", iterations, most);
}

static void iterations_stay_flat_as_the_mesh_is_refined(void) {
    static const int sides[2][3] = {{40, 100, 250}, {12, 22, 40}};
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        int counts[3];
        for (int k = 0; k < 3; k++) {
            model m = grid_model(sides[dimensions - 2][k], dimensions, 3, rolling_field);
            counts[k] = iterations_of(&m, doubles, defaults);
            free_model(&m);
        }
        describe_case("%d-D: %d, %d and %d iterations", dimensions, counts[0], counts[1],
                      counts[2]);
        CHECK(counts[2] <= FEW && counts[1] <= counts[0] + 3 && counts[2] <= counts[1] + 2);
    }
}

/* Couplings along x gain a factor of 1 + drift one way and 1 - drift or, mirrored, the same the
 * other. */
static void add_drift(model *m, double complex drift, bool is_mirrored) {
    for (int64_t k = 0; k < m->pattern.count; k++) {
        const int step = m->pattern.at[k].column - m->pattern.at[k].row;
        for (int64_t s = 0; s < m->members && abs(step) == 1; s++)
            m->values[k * m->members + s] *= 1 + (is_mirrored ? 1 : step) * drift;
    }
}

static void solve_one_kind(mps_crs_options storage, int64_t members, mps_op op) {
    model m = grid_model(20, 2, members, rolling_field);
    const bool is_complex = is_complex_type(storage.dtype);
    if (storage.form == MPS_FORM_GENERAL)
        add_drift(&m, is_complex ? 0.02 + 0.02 * I : 0.05, false);
    else if (is_complex)
        add_drift(&m, 0.02 * I, storage.form == MPS_FORM_SYMMETRIC);
    const bool is_hermitian =
        storage.form == MPS_FORM_HERMITIAN || (storage.form == MPS_FORM_SYMMETRIC && !is_complex);
    const mps_solver_options options = {.method = is_hermitian ? MPS_METHOD_CG : MPS_METHOD_GMRES,
                                        .precond = MPS_PRECOND_AMG,
                                        .workspace_bytes = 1,
                                        .amg.coarse_rows = 20};
    mps_crs *matrix = matrix_from(&m, storage);
    mps_solver *solver = NULL;
    OK(mps_solver_create(matrix, &options, &solver));
    const outcome result = solve_model(solver, &m, storage.dtype, op, members > 3 ? 1 : 3);
    OK(result.status);
    check_at_most(result.iterations, FEW);
    CHECK(mps_solver_get_amg_summary(solver).levels == 3);
    mps_solver_destroy(solver);
    mps_crs_destroy(matrix);
    free_model(&m);
}

static void every_type_form_and_op_converges_fast(void) {
    static const int64_t member_counts[] = {1, 3, 12, 33, 70};
    for (int isa = 0; next_isa(&isa);)
        for (int k = 0; k < 36; k++) {
            const mps_crs_options storage = {.dtype = scalar_types[k % 4],
                                             .form = (mps_form)(k / 4 % 3)};
            describe_case("instruction set %d, case %d", isa, k);
            solve_one_kind(storage, member_counts[k % 5], (mps_op)(k / 12));
        }
}

static void every_method_depth_and_precision_converges(void) {
    model m = grid_model(40, 2, 5, rolling_field);
    const int usual = iterations_of(&m, doubles, defaults);
    const mps_solver_options others[] = {{.amg.full_precision = true},
                                         {.method = MPS_METHOD_BICGSTAB},
                                         {.method = MPS_METHOD_GMRES},
                                         {.amg.max_levels = 2}};
    for (int k = 0; k < COUNT_OF(others); k++)
        check_at_most(iterations_of(&m, doubles, others[k]), usual + 1);
    check_at_most(iterations_of(&m, doubles, (mps_solver_options){.amg.max_levels = 1}), 2);
    free_model(&m);
}

static double of_any_size(int64_t member, int axis, const double point[3]) {
    static const double sizes[] = {1, 1e-150, 1e150, -1};
    return sizes[member] * rolling_field(0, axis, point);
}

static void a_members_size_and_sign_do_not_matter(void) {
    model one = grid_model(40, 2, 1, of_any_size);
    model all = grid_model(40, 2, 4, of_any_size);
    CHECK(iterations_of(&all, doubles, defaults) <= iterations_of(&one, doubles, defaults) + 1);
    free_model(&one);
    free_model(&all);
}

static double along_x(int64_t member, int axis, const double point[3]) {
    return (axis == 0 ? 1 : 1e-4) * rolling_field(member, axis, point);
}

static double along_either(int64_t member, int axis, const double point[3]) {
    return (axis == member % 3 ? 1e-2 : 1) * rolling_field(member, axis, point);
}

/* An island that floats in a far weaker medium, somewhere else in each member. */
static double with_island(int64_t member, int axis, const double point[3]) {
    (void)axis;
    const double centre = 0.3 + 0.1 * (double)member;
    return fmax(fabs(point[0] - centre), fabs(point[1] - 0.5)) < 0.2 ? 1e6 : 1;
}

static void anisotropy_and_contrast_converge(void) {
    static const struct {
        conductivity *k;
        int most;
    } cases[] = {{along_x, FEW}, {along_either, 5 * FEW}, {with_island, 2 * FEW}};
    for (int k = 0; k < COUNT_OF(cases); k++) {
        model m = grid_model(90, 2, 4, cases[k].k);
        describe_case("case %d", k);
        check_at_most(iterations_of(&m, doubles, defaults), cases[k].most);
        free_model(&m);
    }
}

/* Members that disagree leave the smoother more than the highest frequencies to damp. */
static void chebyshev_gains_on_jacobi_with_each_sweep(void) {
    model m = grid_model(40, 2, 2, along_either);
    int counts[2][4];
    for (int smoother = 0; smoother < 2; smoother++)
        for (int sweeps = 1; sweeps <= 4; sweeps++)
            counts[smoother][sweeps - 1] = iterations_of(
                &m, doubles,
                (mps_solver_options){.amg = {(mps_smoother)smoother, .sweeps = sweeps}});
    const int *chebyshev = counts[MPS_SMOOTHER_CHEBYSHEV];
    const int *jacobi = counts[MPS_SMOOTHER_JACOBI];
    describe_case("Chebyshev %d to %d, Jacobi %d to %d", chebyshev[0], chebyshev[3], jacobi[0],
                  jacobi[3]);
    CHECK(chebyshev[0] == jacobi[0] && chebyshev[3] < jacobi[3] && jacobi[3] < jacobi[0]);
    free_model(&m);
}

static void penalty_rows_are_left_to_the_smoother(void) {
    model m = grid_model(64, 2, 2, rolling_field);
    for (int64_t row = 0; row < 64; row++) {
        double complex *values = add_value(&m, row, row);
        values[0] = 1e12;
        values[1] = 1e30;
    }
    check_at_most(iterations_of(&m, doubles, defaults), FEW);
    free_model(&m);
}

static void rigid_motions_make_elasticity_converge_fast(void) {
    double *motions = NULL;
    model m = truss_model(160, 16, 3, &motions);
    const mps_view given = view_of_reals(motions, m.pattern.rows, 3);
    const int with_translations =
        iterations_of(&m, doubles, (mps_solver_options){.amg.block_size = 2});
    for (int form = MPS_FORM_GENERAL; form <= MPS_FORM_SYMMETRIC; form++) {
        const int with_rotation = iterations_of(
            &m, (mps_crs_options){.form = (mps_form)form},
            (mps_solver_options){.amg = {.block_size = 2, .near_null_space = &given}});
        check_at_most(with_rotation, 2 * FEW);
        check_at_most(with_rotation, 2 * with_translations / 3);
    }
    free(motions);
    free_model(&m);
}

/* D A D has the smooth vector 1 / D. Given twice, the second copy adds empty coarse rows. */
static void a_given_vector_replaces_the_constant(void) {
    model m = grid_model(40, 2, 2, rolling_field);
    double *vectors = calloc(2 * (size_t)m.pattern.rows, sizeof *vectors);
    for (int64_t row = 0; row < m.pattern.rows; row++)
        vectors[2 * row] = vectors[2 * row + 1] = (row % 3 ? 1 : -1) * (2 + sin((double)row));
    for (int64_t k = 0; k < m.pattern.count * 2; k++) {
        const place at = m.pattern.at[k / 2];
        m.values[k] /= vectors[2 * (int64_t)at.row] * vectors[2 * (int64_t)at.column];
    }
    mps_view given = view_of_reals(vectors, m.pattern.rows, 2);
    for (; given.extent[1] > 0; given.extent[1]--)
        check_at_most(
            iterations_of(&m, doubles, (mps_solver_options){.amg.near_null_space = &given}), FEW);
    free(vectors);
    free_model(&m);
}

const test_case test_cases[] = {TEST_CASE(iterations_stay_flat_as_the_mesh_is_refined),
                                TEST_CASE(every_type_form_and_op_converges_fast),
                                TEST_CASE(every_method_depth_and_precision_converges),
                                TEST_CASE(a_members_size_and_sign_do_not_matter),
                                TEST_CASE(anisotropy_and_contrast_converge),
                                TEST_CASE(chebyshev_gains_on_jacobi_with_each_sweep),
                                TEST_CASE(penalty_rows_are_left_to_the_smoother),
                                TEST_CASE(rigid_motions_make_elasticity_converge_fast),
                                TEST_CASE(a_given_vector_replaces_the_constant),
                                TEST_END};
