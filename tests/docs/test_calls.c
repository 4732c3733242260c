/* The manual's calls of the library, each with a scene around it and a check of what it gives. */
#include "io/files.h"
#include "support/matrices.h"
#include <stdlib.h>

enum {
    S = 2
};

static place full[] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}};

/* Member 0 is [2 1; 1 3], and member 1 is twice that. */
static const double symmetric[4][S] = {{2, 4}, {1, 2}, {1, 2}, {3, 6}};

static mps_crs *two_by_two(const double values[4][S]) {
    return matrix_of(&TRIPLETS(2, 2, full), (mps_crs_options){0}, view_of_reals(values[0], 4, S));
}

static mps_vector two_rows(double a, double b, double c, double d) {
    return vector_of_reals(MPS_FLOAT64, (double[]){a, b, c, d}, 2, S);
}

/* Also checks that no call has failed, and destroys the vector. */
static void expect(mps_vector *vector, double a, double b, double c, double d) {
    CHECK(!*mps_context_error(context));
    mps_complex128 *got = read_view(&vector->view);
    CHECK(all_close(got, (mps_complex128[]){{a, 0}, {b, 0}, {c, 0}, {d, 0}}, 4, 1e-12));
    free(got);
    mps_vector_destroy(vector);
}

static void a_first_product(void) {
    const int64_t n = 2, nnz = 4;
    const int32_t offsets[] = {0, 2, 4}, columns[] = {0, 1, 0, 1};
    const double(*values)[S] = symmetric;

    const mps_pattern pattern = {
        .rows = n, .columns = n, .inputs = nnz, .row_offsets = offsets, .column_indices = columns};
    const mps_view given = mps_view_of_array(MPS_FLOAT64, values, nnz, S);
    mps_graph *graph;
    mps_crs *A;
    mps_vector x, y;
    mps_graph_create(context, &pattern, &graph);
    mps_crs_create(graph, S, NULL, &A);
    mps_crs_set_values(A, &given);
    mps_vector_create(context, "x", MPS_FLOAT64, n, 1, S, &x);
    mps_vector_create(context, "y", MPS_FLOAT64, n, 1, S, &y);
    mps_vector_fill(context, mps_real(1), &x);
    mps_crs_multiply(A, &x, &y);

    expect(&y, 3, 6, 4, 8);
    mps_vector_destroy(&x);
    mps_crs_destroy(A);
    mps_graph_destroy(graph);
}

static void files_in_and_out(void) {
    put_text("a0.mtx", COORDINATE "real general\n2 2 1\n1 1 5\n");
    put_text("a1.mtx", COORDINATE "real general\n2 2 1\n2 1 7\n");
    put_text("b0.mtx", ARRAY "real general\n2 1\n1\n3\n");
    put_text("b1.mtx", ARRAY "real general\n2 1\n2\n4\n");

    const char *matrices[] = {"a0.mtx", "a1.mtx"};
    const char *sides[] = {"b0.mtx", "b1.mtx"};
    mps_crs *a;
    mps_vector b;
    if (mps_crs_read(context, matrices, 2, NULL, &a) ||
        mps_vector_read(context, sides, 2, NULL, &b) || mps_crs_write(a, 1, "second.mtx", NULL))
        fprintf(stderr, "%s\n", mps_context_error(context));

    expect(&b, 1, 2, 3, 4);
    mps_crs_destroy(a);
    OK(mps_crs_read(context, (const char *[]){"second.mtx"}, 1, NULL, &a));
    CHECK(member_is(a, 0, 2, 2, (double[]){0, 0, 7, 0}));
    mps_crs_destroy(a);
}

static void orthonormalising(void) {
    mps_vector V = two_rows(1, 0, 0, 1), w = two_rows(3, -5, 4, 2), h, norm;
    OK(mps_vector_create(context, "h", MPS_FLOAT64, 1, 1, S, &h));
    OK(mps_vector_create(context, "norm", MPS_FLOAT64, 1, 1, S, &norm));

    mps_vector_dot_columns(context, &V, &w, &h);
    mps_vector_add_columns(context, mps_real(-1), &V, &h, mps_real(1), &w);
    mps_vector_norm(context, MPS_NORM_2, &w, &norm);
    mps_vector_reciprocal(context, &norm, &norm);
    mps_vector_scale(context, mps_per_member(&norm), &w);

    expect(&w, 0, -1, 1, 0);
    mps_vector_destroy(&V);
    mps_vector_destroy(&h);
    mps_vector_destroy(&norm);
}

static void assembling_by_plan(void) {
    mps_crs *A = two_by_two(symmetric);
    const int64_t n = 2, count = 5;
    const int32_t rows[] = {1, 0, 1, 0, 1}, columns[] = {1, 1, 0, 0, 1};
    const mps_view values = view_of_reals((double[]){1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, count, S);

    const mps_pattern elements = {
        .rows = n, .columns = n, .inputs = count, .row_indices = rows, .column_indices = columns};
    mps_plan *plan;
    mps_plan_create(A, &elements, &plan);
    mps_plan_assemble(plan, MPS_PLAN_REPLACE, &values, A);
    mps_plan_destroy(plan);

    CHECK(values_equal(A, (double[]){7, 8, 3, 4, 5, 6, 10, 12}));
    mps_crs_destroy(A);
}

static void fixing_rows(void) {
    mps_crs *A = two_by_two(symmetric);
    const int64_t count = 1, rows[] = {1};
    mps_vector g = vector_of_reals(MPS_FLOAT64, (double[]){5, 7}, 1, S), b = two_rows(1, 1, 1, 1);

    const mps_dirichlet fixed = {.count = count, .rows = rows, .values = &g, .keep_symmetry = true};
    mps_crs_apply_dirichlet(A, &fixed, &b);

    expect(&b, -4, -13, 5, 7);
    CHECK(values_equal(A, (double[]){2, 4, 0, 0, 0, 0, 1, 1}));
    mps_vector_destroy(&g);
    mps_crs_destroy(A);
}

static void solving_step_by_step(void) {
    const double identity[4][S] = {{1, 1}, {0, 0}, {0, 0}, {1, 1}};
    const mps_view values[] = {view_of_reals(identity[0], 4, S), view_of_reals(symmetric[0], 4, S)};
    const int steps = COUNT_OF(values);
    mps_crs *matrix = two_by_two(identity);
    mps_vector b = two_rows(6, 6, 8, 8), x = two_rows(0, 0, 0, 0);

    mps_solver *solver;
    mps_solve_report report;
    mps_solver_create(matrix, &(mps_solver_options){.method = MPS_METHOD_CG}, &solver);
    for (int step = 0; step < steps; step++) {
        mps_crs_set_values(matrix, &values[step]);
        if (mps_solver_solve(solver, &b, &x, NULL, &report) == MPS_ERROR_UNSOLVED)
            puts(mps_context_error(context));
    }
    mps_solver_destroy(solver);

    expect(&x, 2, 1, 2, 1);
    mps_vector_destroy(&b);
    mps_crs_destroy(matrix);
}

static void solving_by_lu(void) {
#ifdef HAS_LU
    mps_crs *matrix = two_by_two((const double[4][S]){{0, 1}, {2, 2}, {1, 0}, {3, 3}});
    mps_vector b = two_rows(2, 3, 4, 3), x = two_rows(0, 0, 0, 0);
    mps_vector c = two_rows(2, 1, 8, 8), y = two_rows(0, 0, 0, 0);
    mps_solver *solver;
    mps_solve_report report;

    mps_solver_create(matrix, &(mps_solver_options){.method = MPS_METHOD_LU}, &solver);
    mps_solver_solve(solver, &b, &x, NULL, &report);
    mps_solver_solve(solver, &c, &y, &(mps_solve_options){.op = MPS_OP_ADJOINT}, NULL);

    expect(&x, 1, 1, 1, 1);
    expect(&y, 1, 1, 2, 2);
    mps_vector_destroy(&b);
    mps_vector_destroy(&c);
    mps_solver_destroy(solver);
    mps_crs_destroy(matrix);
#else
    skip_case("the library was built without SuiteSparse");
#endif
}

const test_case test_cases[] = {
    TEST_CASE(a_first_product),  TEST_CASE(files_in_and_out),
    TEST_CASE(orthonormalising), TEST_CASE(assembling_by_plan),
    TEST_CASE(fixing_rows),      TEST_CASE(solving_step_by_step),
    TEST_CASE(solving_by_lu),    TEST_END,
};
