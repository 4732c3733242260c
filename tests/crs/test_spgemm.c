/* Sparse products and the explicit transpose, against dense products of the models. */
#include "support/ensembles.h"
#include <math.h>
#include <stdlib.h>

typedef struct {
    int64_t rows, columns;
    mps_complex128 *at;
} dense;

static dense dense_of(const ensemble *model, int64_t member, mps_op op) {
    const int64_t rows = model->pattern.rows;
    const int64_t columns = model->pattern.columns;
    const bool turns = op_transposes(op);
    mps_complex128 *plain = dense_member(model, model->members == 1 ? 0 : member);
    dense made = {turns ? columns : rows, turns ? rows : columns,
                  calloc((size_t)(rows * columns) + 1, sizeof *plain)};
    for (int64_t k = 0; k < rows * columns; k++) {
        plain[k].im *= op == MPS_OP_ADJOINT || op == MPS_OP_CONJUGATE ? -1 : 1;
        made.at[turns ? k % columns * rows + k / columns : k] = plain[k];
    }
    free(plain);
    return made;
}

/* Frees its factors. */
static dense dense_product(dense a, dense b) {
    dense c = {a.rows, b.columns, calloc((size_t)(a.rows * b.columns) + 1, sizeof *a.at)};
    for (int64_t k = 0; k < a.rows * a.columns; k++)
        for (int64_t j = 0; j < b.columns && magnitude_of(a.at[k]) != 0; j++) {
            const mps_complex128 x = a.at[k];
            const mps_complex128 y = b.at[k % a.columns * b.columns + j];
            c.at[k / a.columns * b.columns + j].re += x.re * y.re - x.im * y.im;
            c.at[k / a.columns * b.columns + j].im += x.re * y.im + x.im * y.re;
        }
    free(a.at);
    free(b.at);
    return c;
}

/* Frees `expected`. */
static void check_member(const mps_crs *matrix, const mps_complex128 *values, int64_t member,
                         dense expected) {
    const mps_crs_info info = mps_crs_get_info(matrix);
    const mps_csr csr = mps_graph_get_csr(info.graph, MPS_SPACE_HOST);
    REQUIRE(info.rows == expected.rows && info.columns == expected.columns);
    mps_complex128 *got = calloc((size_t)(info.rows * info.columns) + 1, sizeof *got);
    double largest = 1;
    for (int64_t k = 0; k < info.rows * info.columns; k++) {
        const int64_t entry = mps_csr_find(&csr, k / info.columns, k % info.columns);
        if (entry >= 0)
            got[k] = values[entry * info.members + member];
        largest = fmax(largest, magnitude_of(expected.at[k]));
    }
    CHECK(all_close(got, expected.at, info.rows * info.columns,
                    16 * largest * epsilon_of(info.dtype)));
    free(got);
    free(expected.at);
}

/* Checks and destroys R A P, where a NULL P is I, and otherwise a NULL R is P^H. */
static void check_product(mps_crs *c, const ensemble *r, const ensemble *a, const ensemble *p) {
    mps_complex128 *values = read_values(c);
    for (int64_t s = 0; s < mps_crs_get_info(c).members; s++) {
        const dense left = dense_of(r ? r : p, s, r ? MPS_OP_NONE : MPS_OP_ADJOINT);
        const dense partial = dense_product(left, dense_of(a, s, MPS_OP_NONE));
        check_member(c, values, s,
                     p ? dense_product(partial, dense_of(p, s, MPS_OP_NONE)) : partial);
    }
    free(values);
    mps_crs_destroy(c);
}

/* A matrix of any form that fits its shape, which may have one member instead of `members`. */
static ensemble draw(random_stream *stream, mps_dtype dtype, int64_t rows, int64_t columns,
                     int64_t members) {
    const variant *kind = NULL;
    do
        kind = &variants[random_integer(stream, 0, VARIANTS - 1)];
    while (rows != columns && is_mirrored_form(kind->form));
    triplets pattern =
        random_triplets(stream, rows, columns, random_integer(stream, 0, rows * columns));
    const ensemble model = random_ensemble(
        stream, &pattern,
        (recipe){kind, dtype, random_integer(stream, 0, 5) ? members : 1, .terms = 2});
    free_triplets(&pattern);
    return model;
}

static void check_transpose(const ensemble *a, mps_op op) {
    mps_crs *turned = NULL;
    OK(mps_crs_transpose(a->matrix, op, &turned));
    mps_complex128 *values = read_values(turned);
    for (int64_t s = 0; s < a->members; s++)
        check_member(turned, values, s, dense_of(a, s, op));
    CHECK(mps_crs_get_info(turned).value_bytes == mps_crs_get_info(a->matrix).value_bytes ||
          a->terms);
    free(values);
    mps_crs_destroy(turned);
}

static void random_products_equal_dense_ones(void) {
    static const int64_t member_counts[] = {1, 3, 12, 32, 33, 70, 130};
    for (int isa = 0; next_isa(&isa);)
        for (int trial = 0; trial < 140; trial++) {
            describe_case("instruction set %d, trial %d", isa, trial);
            random_stream stream = {(uint64_t)trial + 1};
            const mps_dtype dtype = scalar_types[trial % 4];
            const int64_t members = member_counts[trial % COUNT_OF(member_counts)];
            const int64_t n = random_integer(&stream, 1, members < 12 ? 50 : 9);
            const int64_t m = trial % 3 ? random_integer(&stream, 1, 12) : n;
            ensemble r = draw(&stream, dtype, m, n, members);
            ensemble a = draw(&stream, dtype, n, n, members);
            ensemble p = draw(&stream, dtype, n, m, members);
            mps_crs *c = NULL;
            OK(mps_crs_matmul(r.matrix, a.matrix, &c));
            check_product(c, &r, &a, NULL);
            OK(mps_crs_triple_product(r.matrix, a.matrix, p.matrix, &c));
            check_product(c, &r, &a, &p);
            OK(mps_crs_triple_product(NULL, a.matrix, p.matrix, &c));
            check_product(c, NULL, &a, &p);
            check_transpose(&r, (mps_op)(trial / 4 % 4));
            free_ensemble(&r);
            free_ensemble(&a);
            free_ensemble(&p);
        }
}

static ensemble on_cube(int side, int64_t members, uint64_t seed) {
    random_stream stream = {seed};
    triplets pattern = cube_triplets(side);
    const ensemble model =
        random_ensemble(&stream, &pattern, (recipe){variants, MPS_FLOAT64, .members = members});
    free_triplets(&pattern);
    return model;
}

static mps_graph *graph_in(const mps_crs *matrix) {
    return mps_crs_get_info(matrix).graph;
}

/* R A is too large to be held whole, on either device. The sums are the same, in the same order. */
static void a_triple_product_in_pieces_equals_two_products(void) {
    ensemble a = on_cube(on_gpu() ? 15 : 7, 40, 1);
    mps_crs *square = NULL;
    mps_crs *cubes[2] = {NULL};
    OK(mps_context_set_threads(context, 1));
    OK(mps_crs_matmul(a.matrix, a.matrix, &square));
    OK(mps_crs_matmul(square, a.matrix, &cubes[0]));
    OK(mps_context_set_threads(context, 3));
    OK(mps_crs_triple_product(a.matrix, a.matrix, a.matrix, &cubes[1]));
    mps_complex128 *values[2] = {read_values(cubes[0]), read_values(cubes[1])};
    CHECK(all_close(values[1], values[0], mps_crs_get_info(cubes[0]).entries * a.members, 0));
    for (int k = 0; k < 2; k++) {
        free(values[k]);
        mps_crs_destroy(cubes[k]);
    }
    mps_crs_destroy(square);
    free_ensemble(&a);
}

static void a_plan_takes_new_values_and_allocates_nothing(void) {
    ensemble old = on_cube(3, 70, 1);
    ensemble new = on_cube(3, 70, 2);
    mps_spgemm *plan = NULL;
    mps_crs *c = NULL;
    OK(mps_spgemm_create_triple(NULL, graph_in(old.matrix), graph_in(old.matrix), &plan));
    OK(mps_crs_create(mps_spgemm_graph(plan), 70, NULL, &c));
    OK(mps_spgemm_compute_triple(plan, NULL, new.matrix, old.matrix, c));
    const uint64_t version = mps_crs_get_info(c).version;
    fail_allocation(0);
    OK(mps_spgemm_compute_triple(plan, NULL, new.matrix, old.matrix, c));
    CHECK(!fail_allocation(-1) && mps_crs_get_info(c).version > version);
    OK(mps_spgemm_compute_triple(plan, NULL, old.matrix, new.matrix, c));
    check_product(c, NULL, &old, &new);
    mps_spgemm_destroy(plan);
    free_ensemble(&old);
    free_ensemble(&new);
}

static void mismatched_operands_are_refused(void) {
    ensemble a = on_cube(2, 3, 1);
    ensemble fewer = on_cube(2, 2, 1);
    ensemble larger = on_cube(3, 3, 1);
    mps_crs *c = NULL;
    mps_crs *single = NULL;
    mps_spgemm *plan = NULL;
    OK(mps_crs_convert(a.matrix, &(mps_crs_options){.dtype = MPS_FLOAT32}, &single));
    FAILS(mps_crs_matmul(a.matrix, larger.matrix, &c), MPS_ERROR_SHAPE, "A has 8 columns");
    FAILS(mps_crs_matmul(a.matrix, fewer.matrix, &c), MPS_ERROR_SHAPE, "B has 2 members");
    FAILS(mps_crs_matmul(single, a.matrix, &c), MPS_ERROR_TYPE, "A is float32");
    FAILS(mps_crs_matmul(a.matrix, NULL, &c), MPS_ERROR_ARGUMENT, "b is NULL");
    FAILS(mps_crs_transpose(a.matrix, (mps_op)4, &c), MPS_ERROR_ARGUMENT, "not an op");
    OK(mps_spgemm_create(graph_in(a.matrix), graph_in(a.matrix), &plan));
    OK(mps_crs_create(mps_spgemm_graph(plan), 3, &(mps_crs_options){.form = MPS_FORM_SYMMETRIC},
                      &c));
    FAILS(mps_spgemm_compute(plan, a.matrix, a.matrix, c), MPS_ERROR_FORM, "general form");
    FAILS(mps_spgemm_compute(plan, larger.matrix, a.matrix, c), MPS_ERROR_PATTERN, "A does not");
    FAILS(mps_spgemm_compute(plan, a.matrix, a.matrix, a.matrix), MPS_ERROR_ARGUMENT, "shares");
    FAILS(mps_spgemm_compute_triple(plan, NULL, a.matrix, a.matrix, c), MPS_ERROR_ARGUMENT, "two");
    mps_spgemm_destroy(plan);
    mps_crs_destroy(c);
    mps_crs_destroy(single);
    free_ensemble(&a);
    free_ensemble(&fewer);
    free_ensemble(&larger);
}

static void an_outer_product_past_the_limit_is_refused(void) {
    triplets shapes[2] = {full_triplets(100000, 1), full_triplets(1, 100000)};
    mps_graph *graphs[2] = {graph_of(&shapes[0]), graph_of(&shapes[1])};
    mps_spgemm *plan = NULL;
    FAILS(mps_spgemm_create(graphs[0], graphs[1], &plan), MPS_ERROR_LIMIT, "entries");
    for (int k = 0; k < 2; k++) {
        mps_graph_destroy(graphs[k]);
        free_triplets(&shapes[k]);
    }
}

static void failed_allocations_leak_nothing(void) {
    for (int call = 0; call < 2; call++)
        for (int nth = 0, failed = true; failed; nth++) {
            ensemble a = on_cube(2, 3, 1);
            mps_crs *c = NULL;
            fail_allocation(nth);
            const mps_status status = call ? mps_crs_triple_product(NULL, a.matrix, a.matrix, &c)
                                           : mps_crs_transpose(a.matrix, MPS_OP_TRANSPOSE, &c);
            failed = fail_allocation(-1);
            CHECK(status == (failed ? MPS_ERROR_MEMORY : MPS_SUCCESS) && failed == !c);
            mps_crs_destroy(c);
            free_ensemble(&a);
            mps_memory_trim(context);
            REQUIRE(live_blocks() == 0);
        }
}

const test_case test_cases[] = {TEST_CASE(random_products_equal_dense_ones),
                                TEST_CASE(a_triple_product_in_pieces_equals_two_products),
                                TEST_CASE(a_plan_takes_new_values_and_allocates_nothing),
                                TEST_CASE(mismatched_operands_are_refused),
                                TEST_CASE(an_outer_product_past_the_limit_is_refused),
                                TEST_CASE(failed_allocations_leak_nothing),
                                TEST_END};
