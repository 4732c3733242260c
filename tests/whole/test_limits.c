/* The limits of docs/limits.md, under an allocator that grants only small blocks. A size past a
 * limit is refused before anything large is asked for, and one within it costs what it holds. */
#include "support/matrices.h"

enum {
    CAP = 4 << 20
};
static const int64_t most = MPS_MAX_COUNT, too_many = (int64_t)MPS_MAX_COUNT + 1;
static int refusals;

static void *allocate_capped(void *state, mps_space space, size_t bytes) {
    refusals += bytes > CAP;
    return bytes > CAP ? NULL : test_options().allocator.allocate(state, space, bytes);
}

static void cap_memory(void) {
    mps_context_options options = test_options();
    options.allocator.allocate = allocate_capped;
    reopen_context(&options);
    refusals = 0;
}

static place corner[] = {{0, 0}};

static mps_crs *one_entry(int64_t rows, int64_t columns, int64_t members) {
    const mps_view one = {
        .data = (double[]){1}, .extent = {1, members, 1, 1}, .rank = 2, .space = MPS_SPACE_HOST};
    return matrix_of(&TRIPLETS(rows, columns, corner), (mps_crs_options){0}, one);
}

static void counts_past_the_limit_are_refused_before_any_large_request(void) {
    cap_memory();
    const char *limit = "2147483647";
    mps_crs *a = one_entry(1, 1, 1), *made = NULL;
    mps_graph *graph = NULL;
    mps_plan *plan = NULL;
    mps_vector v;
    const int64_t sizes[] = {too_many, too_many * 2 + 1, INT64_MAX};
    for (int k = 0; k < COUNT_OF(sizes); k++) {
        const int64_t n = sizes[k];
        describe_case("%lld", (long long)n);
        for (int axis = 0; axis < 3; axis++) {
            const int64_t shape[] = {axis == 0 ? n : 1, axis == 1 ? n : 1, axis == 2 ? n : 1};
            const mps_host_matrix member = {
                {shape[0], shape[1], shape[2], .row_indices = corner, .column_indices = corner},
                .values = (double[]){1}};
            FAILS(mps_graph_create(context, &member.pattern, &graph), MPS_ERROR_LIMIT, limit);
            FAILS(mps_crs_stack(context, &member, 1, NULL, &made), MPS_ERROR_LIMIT, limit);
            FAILS(mps_vector_create(context, "v", MPS_FLOAT32, shape[0], shape[1], shape[2], &v),
                  MPS_ERROR_LIMIT, limit);
            if (axis == 2)
                FAILS(mps_plan_create(a, &member.pattern, &plan), MPS_ERROR_LIMIT, limit);
        }
        FAILS(mps_crs_create(mps_crs_get_info(a).graph, n, NULL, &made), MPS_ERROR_LIMIT, limit);
        FAILS(mps_crs_gather(a, n, (int64_t[]){0}, &made), MPS_ERROR_LIMIT, limit);
        FAILS(mps_crs_stack(context, &(mps_host_matrix){0}, n, NULL, &made), MPS_ERROR_LIMIT,
              limit);
        FAILS(mps_crs_read(context, &limit, n, NULL, &made), MPS_ERROR_LIMIT, limit);
        const mps_view coefficients = {
            .data = (double[]){1}, .extent = {1, n, 1, 1}, .rank = 2, .space = MPS_SPACE_HOST};
        FAILS(mps_crs_create_affine(a, &coefficients, &made), MPS_ERROR_LIMIT, NULL);
    }
    FAILS(mps_vector_create(context, "v", MPS_FLOAT32, most, most, most, &v), MPS_ERROR_LIMIT,
          "overflow");
    CHECK(refusals == 0);
    mps_crs_destroy(a);
}

static void too_many_systems_are_refused(void) {
    cap_memory();
    const triplets none = {0};
    mps_crs *a = matrix_of(&none, (mps_crs_options){0}, view_of_reals(NULL, 0, 1));
    mps_solver *solver = NULL;
    mps_vector v;
    OK(mps_solver_create(a, NULL, &solver));
    OK(mps_vector_create(context, "v", MPS_FLOAT64, 0, 1 << 16, 1 << 15, &v));
    FAILS(mps_solver_solve(solver, &v, &v, NULL, NULL), MPS_ERROR_LIMIT, "2147483647 systems");
    CHECK(refusals == 0);
    mps_vector_destroy(&v);
    mps_solver_destroy(solver);
    mps_crs_destroy(a);
}

static void options_past_their_limits_are_refused(void) {
    cap_memory();
    const struct {
        mps_solver_options options;
        const char *words;
    } cases[] = {{{.restart = 4097}, "4096"},
                 {{.block_size = 33}, "32"},
                 {{.degree = 1025}, "1024"},
                 {{.amg.max_levels = 21}, "20"},
                 {{.amg.block_size = 33}, "32"}};
    mps_crs *a = one_entry(1, 1, 1);
    mps_solver *solver = NULL;
    for (int k = 0; k < COUNT_OF(cases); k++)
        FAILS(mps_solver_create(a, &cases[k].options, &solver), MPS_ERROR_LIMIT, cases[k].words);
    mps_crs_destroy(a);
}

static void sizes_past_the_memory_name_the_bytes(void) {
    cap_memory();
    mps_crs *a = one_entry(1, 1, 1), *made = NULL;
    mps_graph *graph = NULL;
    mps_vector v;
    FAILS(mps_graph_create(context, &(mps_pattern){.rows = most, .columns = 1}, &graph),
          MPS_ERROR_MEMORY, "17179869184 bytes");
    FAILS(mps_crs_create(mps_crs_get_info(a).graph, most, NULL, &made), MPS_ERROR_MEMORY,
          "17179869176 bytes");
    FAILS(mps_vector_create(context, "v", MPS_FLOAT32, most, 1, 1000, &v), MPS_ERROR_MEMORY,
          "8589934588000 bytes");
    CHECK(refusals == 3);
    mps_crs_destroy(a);
}

static void empty_columns_cost_nothing(void) {
    cap_memory();
    place far[] = {{1, (int32_t)most - 1}, {0, 0}};
    mps_crs *a = matrix_of(&TRIPLETS(2, most, far), (mps_crs_options){0},
                           view_of_reals((double[]){3, 2}, 2, 1));
    mps_crs *b = one_entry(2, most, 1), *sum = NULL;
    OK(mps_crs_sum(mps_real(1), a, mps_real(1), b, &sum));
    CHECK(values_equal(sum, (double[]){3, 3}));
    mps_vector x = vector_of_reals(MPS_FLOAT64, (double[]){5}, 1, 1), y;
    mps_vector repeated = x;
    repeated.view.extent[MPS_ROWS] = most;
    repeated.view.stride[MPS_ROWS] = 0;
    OK(mps_vector_create(context, "y", MPS_FLOAT64, 2, 1, 1, &y));
    OK(mps_crs_multiply(a, &repeated, &y));
    CHECK(vector_equals(&y, (double[]){10, 15}));
    CHECK(refusals == 0);
    mps_vector_destroy(&x);
    mps_vector_destroy(&y);
    mps_crs_destroy(a);
    mps_crs_destroy(b);
    mps_crs_destroy(sum);
}

const test_case test_cases[] = {
    TEST_CASE(counts_past_the_limit_are_refused_before_any_large_request),
    TEST_CASE(too_many_systems_are_refused),
    TEST_CASE(options_past_their_limits_are_refused),
    TEST_CASE(sizes_past_the_memory_name_the_bytes),
    TEST_CASE(empty_columns_cost_nothing),
    TEST_END,
};
