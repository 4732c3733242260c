/* Calls that no correct program makes. Each gets an error that names its cause. */
#include "support/matrices.h"
#include <mpsparse/distribution.h>

#define ARGUMENT MPS_ERROR_ARGUMENT

static const double ones[] = {1, 1, 1, 1, 1, 1};
static place diagonal[] = {{0, 0}, {1, 1}};

static mps_crs *identity(mps_crs_options options, int64_t members) {
    return matrix_of(&TRIPLETS(2, 2, diagonal), options, view_of_reals(ones, 2, members));
}

static void unknown_devices_and_spaces_are_refused(void) {
    mps_context *made = NULL;
    void *block = NULL;
    CHECK(mps_context_create(&(mps_context_options){.device = 7}, &made, NULL) == ARGUMENT);
    CHECK(mps_context_create(&(mps_context_options){.gpu = 1}, &made, NULL) == ARGUMENT);
    CHECK(mps_context_create(NULL, NULL, NULL) == ARGUMENT);
    FAILS(mps_memory_allocate(context, "a", (mps_space)9, 1, 1, &block), ARGUMENT, "memory space");
    CHECK(mps_context_get_info(NULL).threads == 0 && mps_crs_get_info(NULL).members == 0 &&
          mps_graph_get_csr(NULL, MPS_SPACE_HOST).rows == 0);
}

static void malformed_views_are_refused(void) {
    double data[2];
    const struct {
        mps_view_spec spec;
        mps_status status;
        const char *words;
    } cases[] = {{{.dtype = (mps_dtype)99}, MPS_ERROR_TYPE, "element type 99"},
                 {{.rank = 1, .extent = {-1}}, ARGUMENT, "negative extent"},
                 {{.layout = (mps_layout)9}, ARGUMENT, "layout 9"},
                 {{.rank = 1, .extent = {2}, .layout = MPS_LAYOUT_STRIDED, .stride = {INT64_MAX}},
                  MPS_ERROR_LIMIT,
                  "stride"}};
    mps_view view;
    for (int k = 0; k < COUNT_OF(cases); k++)
        FAILS(mps_view_borrow(context, &cases[k].spec, data, &view), cases[k].status,
              cases[k].words);
    const mps_view_spec single = {.rank = 1, .extent = {1}};
    FAILS(mps_view_borrow(context, &single, (char *)data + 1, &view), ARGUMENT, "aligned");
    FAILS(mps_view_create(context, NULL, &view), ARGUMENT, "spec is NULL");
    FAILS(mps_view_create(context, &cases[3].spec, &view), ARGUMENT, "borrowed memory only");
    OK(mps_view_create(context, &single, &view));
    FAILS(mps_view_select(context, &view, 0, 0, NULL), ARGUMENT, "subview is NULL");
    FAILS(mps_view_select(context, &view, 0, 0, &view), ARGUMENT, "lose its memory");
    mps_view_destroy(&view);
}

static void misused_vectors_are_refused(void) {
    mps_vector x = vector_of_reals(MPS_FLOAT64, ones, 2, 3), other = x;
    FAILS(mps_vector_range(context, &x, 0, 1, &x), ARGUMENT, "owns the data");
    FAILS(mps_vector_gather(context, &x, NULL, &x), ARGUMENT, "chosen is NULL");
    FAILS(mps_vector_dot(context, &x, &x, NULL), ARGUMENT, "result is NULL");
    FAILS(mps_vector_write(context, &x, 3, "unwritten.mtx", NULL), MPS_ERROR_SHAPE, "member 3");
    other.view.rank = 4;
    FAILS(mps_vector_dot(context, &other, &x, &x), ARGUMENT, "not a vector");
    FAILS(mps_vector_borrow(context, &other.view, &other), MPS_ERROR_SHAPE, "rank 4");
    mps_vector_destroy(&x);
}

static void mismatched_operands_are_refused(void) {
    const mps_coefficient one = mps_real(1);
    mps_crs *a = identity((mps_crs_options){0}, 2), *made = NULL;
    mps_crs *three = identity((mps_crs_options){0}, 3);
    mps_crs *single = identity((mps_crs_options){.dtype = MPS_FLOAT32}, 2);
    mps_crs *symmetric = identity((mps_crs_options){.form = MPS_FORM_SYMMETRIC}, 2);
    mps_crs *wide =
        matrix_of(&TRIPLETS(2, 3, diagonal), (mps_crs_options){0}, view_of_reals(ones, 2, 2));
    FAILS(mps_crs_add(one, three, one, a), MPS_ERROR_SHAPE, "3 members");
    FAILS(mps_crs_add(one, single, one, a), MPS_ERROR_TYPE, "float32");
    FAILS(mps_crs_add(one, wide, one, a), MPS_ERROR_SHAPE, "2 x 3");
    FAILS(mps_crs_add(one, a, one, symmetric), MPS_ERROR_FORM, "one triangle");
    mps_vector v = vector_of_reals(MPS_FLOAT64, ones, 2, 3);
    FAILS(mps_crs_get_diagonal(a, &v), MPS_ERROR_SHAPE, "3 members");
    FAILS(mps_crs_apply_dirichlet(a, &(mps_dirichlet){.count = -1}, NULL), ARGUMENT, "count is -1");
    FAILS(mps_crs_create_affine(a, &v.view, &made), MPS_ERROR_SHAPE, "rank 3");
    const mps_view coefficients = view_of_reals(ones, 2, 3);
    OK(mps_crs_create_affine(a, &coefficients, &made));
    FAILS(mps_crs_scale_sides(made, &v, NULL), MPS_ERROR_FORM, "differs between members");
    CHECK(values_equal(a, ones));
    mps_vector_destroy(&v);
    mps_crs *all[] = {a, made, three, single, symmetric, wide};
    for (int k = 0; k < COUNT_OF(all); k++)
        mps_crs_destroy(all[k]);
}

static void matrices_of_another_context_are_refused(void) {
    mps_context *other = NULL;
    mps_crs *a = identity((mps_crs_options){0}, 1), *foreign = NULL, *made = NULL;
    OK(mps_context_create(NULL, &other, NULL));
    const mps_host_matrix empty = {.pattern = {.rows = 2, .columns = 2}};
    OK(mps_crs_stack(other, &empty, 1, NULL, &foreign));
    FAILS(mps_crs_add(mps_real(1), foreign, mps_real(1), a), MPS_ERROR_SPACE, "another context");
    FAILS(mps_crs_matmul(a, foreign, &made), MPS_ERROR_SPACE, "context");
    mps_graph *graph = mps_crs_get_info(a).graph;
    mps_spgemm *plan = NULL;
    OK(mps_spgemm_create_triple(NULL, graph, graph, &plan));
    OK(mps_crs_create(mps_spgemm_graph(plan), 1, NULL, &made));
    FAILS(mps_spgemm_compute_triple(plan, NULL, a, foreign, made), MPS_ERROR_SPACE, "another");
    FAILS(mps_spgemm_compute_triple(plan, a, a, a, made), ARGUMENT, "made without it");
    mps_spgemm_destroy(plan);
    mps_crs_destroy(made);
    mps_crs_destroy(foreign);
    mps_crs_destroy(a);
    mps_context_destroy(other);
}

static void results_on_top_of_lent_values_are_refused(void) {
    mps_graph *graph = graph_of(&TRIPLETS(2, 2, diagonal));
    mps_vector v = vector_of_reals(MPS_FLOAT64, ones, 2, 1);
    mps_view values;
    mps_crs *a = NULL;
    mps_plan *plan = NULL;
    mps_solver *solver = NULL;
    OK(mps_view_select(context, &v.view, MPS_COLUMNS, 0, &values));
    OK(mps_crs_borrow(graph, &values, &a));
    const int32_t both[] = {1, 0};
    OK(mps_plan_create(a, &(mps_pattern){2, 2, 2, .row_indices = both, .column_indices = both},
                       &plan));
    OK(mps_solver_create(a, NULL, &solver));
    FAILS(mps_crs_get_diagonal(a, &v), ARGUMENT, "overlaps");
    FAILS(mps_plan_assemble(plan, MPS_PLAN_ADD, &values, a), ARGUMENT, "overlaps");
    FAILS(mps_plan_assemble(plan, (mps_plan_mode)9, &values, a), ARGUMENT, "not a mode");
    FAILS(mps_solver_solve(solver, &v, &v, NULL, NULL), ARGUMENT, "overlaps");
    CHECK(vector_equals(&v, ones));
    mps_solver_destroy(solver);
    mps_plan_destroy(plan);
    mps_crs_destroy(a);
    mps_vector_destroy(&v);
    mps_graph_destroy(graph);
}

static void bad_parts_and_row_maps_are_refused(void) {
    const int32_t list[] = {1, 0};
    const mps_pattern pattern = {2, 2, 2, .row_indices = list, .column_indices = list};
    mps_graph *graph = NULL;
    mps_row_map *map = NULL;
    FAILS(mps_graph_create_part(context, &pattern, list, 1, &graph), ARGUMENT, "2 out of 1");
    FAILS(mps_graph_create_part(context, &pattern, list, 3, &graph), ARGUMENT, "must increase");
    FAILS(mps_row_map_create(context, 2, -1, list, &map), ARGUMENT, "cannot list -1");
    FAILS(mps_row_map_create(context, 1, 2, list, &map), ARGUMENT, "list[0] is 1");
    OK(mps_row_map_create(context, 2, 2, list, &map));
    mps_vector v = vector_of_reals(MPS_FLOAT64, ones, 2, 1), whole = v;
    whole.view.dtype = MPS_INT64;
    FAILS(mps_row_map_gather(map, &v, &v), ARGUMENT, "overlaps");
    FAILS(mps_row_map_gather(map, &v, &whole), MPS_ERROR_TYPE, "int64");
    FAILS(mps_row_map_scatter(map, (mps_join)9, &v, &v), ARGUMENT, "not a join");
    mps_vector_destroy(&v);
    mps_row_map_destroy(map);
}

static void impossible_files_and_stacks_are_refused(void) {
    mps_crs *a = NULL;
    const char *paths[] = {"unread.mtx", NULL};
    FAILS(mps_crs_read(context, paths, 2, NULL, &a), ARGUMENT, "paths[1] is NULL");
    FAILS(mps_crs_read(context, paths, 1, &(mps_read_options){.storage.dtype = MPS_INT32}, &a),
          MPS_ERROR_TYPE, "int32");
    mps_host_matrix wide = {.pattern = {.rows = 2, .columns = MPS_MAX_COUNT}, .dtype = MPS_INT32};
    FAILS(mps_crs_stack(context, &wide, 1, NULL, &a), MPS_ERROR_TYPE, "int32");
    wide.dtype = MPS_FLOAT64;
    OK(mps_crs_stack(context, &wide, 1, NULL, &a));
    FAILS(mps_crs_write(a, 0, paths[0], &(mps_write_options){.format = MPS_FILE_ARRAY}),
          MPS_ERROR_LIMIT, "entries");
    FAILS(mps_crs_write(a, 0, paths[0], &(mps_write_options){.symmetry = MPS_FILE_SYMMETRIC}),
          ARGUMENT, "square");
    mps_crs_destroy(a);
}

static mps_status copy_x(void *state, mps_op op, int64_t first, const mps_vector *x,
                         const mps_vector *y) {
    (void)op;
    (void)first;
    return mps_vector_copy(state, x, y);
}

static void misused_solvers_are_refused(void) {
    mps_crs *a = identity((mps_crs_options){0}, 1);
    mps_solver *solver = NULL;
    mps_operator map = {.rows = -1, .members = 2, .product = {copy_x, context}};
    FAILS(mps_solver_create_for_operator(context, &map, NULL, &solver), ARGUMENT, "-1 rows");
    map.rows = 2;
    map.approximation = a;
    FAILS(mps_solver_create_for_operator(context, &map, NULL, &solver), ARGUMENT, "and members");
    OK(mps_solver_create(a, &(mps_solver_options){.method = MPS_METHOD_CG}, &solver));
    mps_vector v = vector_of_reals(MPS_FLOAT64, ones, 2, 1);
    const mps_solve_options how = {.has_guess = true, .rows = (int64_t[]){0, 1}, .row_count = 2};
    FAILS(mps_solver_solve(solver, &v, &v, &how, NULL), ARGUMENT, "first guess");
    FAILS(mps_solver_log_determinant(solver, &(mps_complex128){0, 0}, &(double){0}), ARGUMENT,
          "need the method \"lu\"");
    mps_vector_destroy(&v);
    mps_solver_destroy(solver);
    mps_crs_destroy(a);
}

const test_case test_cases[] = {
    TEST_CASE(unknown_devices_and_spaces_are_refused),
    TEST_CASE(malformed_views_are_refused),
    TEST_CASE(misused_vectors_are_refused),
    TEST_CASE(mismatched_operands_are_refused),
    TEST_CASE(matrices_of_another_context_are_refused),
    TEST_CASE(results_on_top_of_lent_values_are_refused),
    TEST_CASE(bad_parts_and_row_maps_are_refused),
    TEST_CASE(impossible_files_and_stacks_are_refused),
    TEST_CASE(misused_solvers_are_refused),
    TEST_END,
};
