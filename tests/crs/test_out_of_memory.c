/* Each call that allocates is made to fail at its first allocation, then its second, and so on
 * until it succeeds. Every failure must say so, leak nothing and change nothing. */
#include "support/ensembles.h"
#include <stdlib.h>

enum {
    ROWS = 140,  /* one row has them all, which a GPU cuts into pieces */
    MEMBERS = 70 /* three tiles of doubles */
};

/* What the calls work on. Graphs keep caches, so each attempt gets a fresh one. */
typedef struct {
    ensemble model;
    mps_vector x, y;
    mps_crs *made_matrix;
    mps_graph *made_graph;
    mps_graph *triangle;
} scene;

typedef mps_status step(scene *on);

static scene set_scene(const variant *kind, int64_t long_row) {
    random_stream stream = {1};
    triplets pattern = random_triplets(&stream, long_row, long_row, 30);
    triplets triangle = {.rows = long_row, .columns = long_row};
    for (int64_t k = 0; k < long_row; k++) {
        add_triplet(&pattern, 0, k);
        add_triplet(&triangle, k, k / 2);
    }
    if (kind->float_storage) /* sorted inputs take another path in */
        tidy_triplets(&pattern);
    const int64_t members = long_row > ROWS ? 2 : MEMBERS;
    scene made = {.model = random_ensemble(&stream, &pattern,
                                           (recipe){kind, MPS_FLOAT64, members, .terms = 2}),
                  .triangle = graph_of(&triangle)};
    OK(mps_vector_create(context, "x", MPS_FLOAT64, long_row, 1, 1, &made.x));
    mps_complex128 *values = random_scalars(&stream, MPS_FLOAT64, long_row * members);
    made.y = vector_of(MPS_FLOAT64, long_row, 1, members, values);
    free(values);
    free_triplets(&pattern);
    free_triplets(&triangle);
    mps_memory_trim(context);
    return made;
}

static void clear_scene(scene *on) {
    free_ensemble(&on->model);
    mps_vector_destroy(&on->x);
    mps_vector_destroy(&on->y);
    mps_crs_destroy(on->made_matrix);
    mps_graph_destroy(on->made_graph);
    mps_graph_destroy(on->triangle);
    mps_memory_trim(context);
    REQUIRE(live_blocks() == 0);
}

static void check_unchanged(const scene *on, uint64_t version, const mps_complex128 *old_y) {
    const int64_t *extent = on->y.view.extent;
    mps_complex128 *y = read_view(&on->y.view);
    CHECK(all_close(y, old_y, extent[MPS_ROWS] * extent[MPS_MEMBERS], 0));
    free(y);
    CHECK(mps_crs_get_info(on->model.matrix).version == version);
    CHECK(holds_members(on->model.matrix, &on->model, 0, 8 * epsilon_of(MPS_FLOAT64)));
    CHECK(!on->made_matrix && !on->made_graph);
}

/* Returns how many allocations the call makes. */
static int fail_each_allocation(step *call, const variant *kind, int64_t long_row) {
    for (int nth = 0;; nth++) {
        describe_case("%s, allocation %d", kind->name, nth);
        scene on = set_scene(kind, long_row);
        const uint64_t version = mps_crs_get_info(on.model.matrix).version;
        mps_complex128 *old_y = read_view(&on.y.view);
        mps_memory_trim(context);
        fail_allocation(nth);
        mps_status status = call(&on);
        const bool failed = fail_allocation(-1);
        if (failed) {
            FAILS(status, MPS_ERROR_MEMORY, " memory");
            check_unchanged(&on, version, old_y);
            status = call(&on);
        }
        free(old_y);
        OK(status);
        clear_scene(&on);
        if (!failed)
            return nth;
    }
}

/* The general, tidy, mirrored and affine paths. */
static int fail_in_each_form(step *call, mps_form last) {
    int allocations = 0;
    for (const variant *kind = variants; kind < variants + VARIANTS; kind++)
        if (kind->supply == SUPPLY_ALL && kind->form != MPS_FORM_HERMITIAN && kind->form <= last)
            allocations += fail_each_allocation(call, kind, ROWS);
    return allocations;
}

static mps_status create_graph(scene *on) {
    const mps_pattern pattern = {2,        2, 3, NULL, (int32_t[]){1, 0, 1}, (int32_t[]){1, 1, 1},
                                 .base = 0};
    return mps_graph_create(context, &pattern, &on->made_graph);
}

static mps_status create_symmetric(scene *on) {
    return mps_crs_create(on->triangle, 3, &(mps_crs_options){.form = MPS_FORM_SYMMETRIC},
                          &on->made_matrix);
}

static mps_status create_range(scene *on) {
    return mps_crs_range(on->model.matrix, 1, 2, &on->made_matrix);
}

static mps_status create_on_loan(scene *on) {
    mps_view values = on->x.view;
    values.rank = 1;
    return mps_crs_borrow(on->triangle, &values, &on->made_matrix);
}

static const float zeros[MEMBERS * 3 * ROWS];

static mps_status create_affine(scene *on) {
    const mps_view coefficients = mps_view_of_array(MPS_FLOAT32, zeros, MEMBERS, 3);
    return mps_crs_create_affine(on->model.matrix, &coefficients, &on->made_matrix);
}

static void creating_survives_any_failed_allocation(void) {
    step *const calls[] = {create_graph, create_symmetric, create_range, create_on_loan,
                           create_affine};
    for (int k = 0; k < COUNT_OF(calls); k++)
        CHECK(fail_each_allocation(calls[k], variants, ROWS) > 0);
}

static mps_status set_members_from(scene *on, int64_t first) {
    const mps_view values = mps_view_of_array(
        MPS_FLOAT32, zeros, mps_crs_get_info(on->model.matrix).inputs, MEMBERS - first);
    return mps_crs_set_members(on->model.matrix, first, MPS_ORDER_INPUTS, &values);
}

static mps_status set_all_members(scene *on) {
    return set_members_from(on, 0);
}

/* A few lanes of the first tile, and then whole tiles, which need more room on their way. */
static mps_status set_later_members(scene *on) {
    return set_members_from(on, 22);
}

static void setting_values_survives_any_failed_allocation(void) {
    CHECK(fail_in_each_form(set_all_members, MPS_FORM_SYMMETRIC) > 0);
    CHECK(fail_in_each_form(set_later_members, MPS_FORM_SYMMETRIC) > 0);
}

static mps_status convert(scene *on) {
    const mps_crs_options options = {.dtype = MPS_COMPLEX64,
                                     .form = mps_crs_get_info(on->model.matrix).form};
    return mps_crs_convert(on->model.matrix, &options, &on->made_matrix);
}

static void converting_survives_any_failed_allocation(void) {
    CHECK(fail_in_each_form(convert, MPS_FORM_AFFINE) > 0);
}

/* Needs the transposed traversal, and copies of x and of beta. */
static mps_status multiply_transposed(scene *on) {
    mps_vector beta = on->y;
    beta.view.extent[MPS_ROWS] = 1;
    return mps_crs_apply(on->model.matrix, MPS_OP_TRANSPOSE, mps_real(2), &on->y,
                         mps_per_member(&beta), &on->y, NULL);
}

static mps_status multiply(scene *on) {
    return mps_crs_multiply(on->model.matrix, &on->x, &on->y);
}

static void multiplying_survives_any_failed_allocation(void) {
    CHECK(fail_in_each_form(multiply_transposed, MPS_FORM_AFFINE) > 0);
    CHECK(fail_each_allocation(multiply, variants, 8200) > 0);
}

const test_case test_cases[] = {
    TEST_CASE(creating_survives_any_failed_allocation),
    TEST_CASE(setting_values_survives_any_failed_allocation),
    TEST_CASE(converting_survives_any_failed_allocation),
    TEST_CASE(multiplying_survives_any_failed_allocation),
    TEST_END,
};
