/* The manual's kernels, each with a scene around it and a check of what it gives. */
#include "support/matrices.h"
#include <math.h>
#include <mpsparse.h>
#include <mpsparse/reduce.h>
#include <stdlib.h>

enum {
    ROWS = 3,
    MEMBERS = 32
};

/* Member s of row i is first + i + s. */
static mps_vector ramp(double first) {
    double values[ROWS][MEMBERS];
    for (int i = 0; i < ROWS; i++)
        for (int s = 0; s < MEMBERS; s++)
            values[i][s] = first + i + s;
    return vector_of_reals(MPS_FLOAT64, values[0], ROWS, MEMBERS);
}

typedef struct {
    mps_view x, y;
    double a;
} pair_args;

MPS_KERNEL(axpy, pair_args, args, i) {
    MPS_AT(double, args->y, i) += args->a * MPS_AT(double, args->x, i);
}

MPS_REDUCE_KERNEL(dot, pair_args, mps_sum_f64, args, i, sum) {
    *sum += MPS_AT(double, args->x, i) * MPS_AT(double, args->y, i);
}

static void a_first_kernel(void) {
    const int64_t n = ROWS;
    mps_vector both = ramp(1);
    mps_view column, x, y;
    OK(mps_view_select(context, &both.view, MPS_COLUMNS, 0, &column));
    OK(mps_view_select(context, &column, 1, 0, &x));
    OK(mps_view_select(context, &column, 1, 1, &y));

    const pair_args args = {x, y, 2.0};
    double result;
    mps_parallel_for(context, "axpy", mps_range(0, n), &axpy, &args);
    mps_parallel_reduce(context, "dot", mps_range(0, n), &dot, &args, &result, MPS_SPACE_HOST);

    CHECK(result == 1 * 4 + 2 * 7 + 3 * 10);
    mps_vector_destroy(&both);
}

typedef struct {
    mps_vector xi;
    mps_assembly matrix;
} spring_args;

MPS_MP_KERNEL(springs, spring_args, args, i, share) {
    MPS_FIXED(mps_mp, k, share, 32);
    mps_mp_exp(k, mps_mp_scale(k, 0.5, mps_mp_at(share, &args->xi, i, 0)));
    mps_mp_assemble(share, &args->matrix, MPS_ATOMIC_ADD, i, i, k);
    mps_mp_assemble(share, &args->matrix, MPS_ATOMIC_ADD, i + 1, i + 1, k);
    mps_mp_neg(k, k);
    mps_mp_assemble(share, &args->matrix, MPS_ADD, i, i + 1, k);
    mps_mp_assemble(share, &args->matrix, MPS_ADD, i + 1, i, k);
}

static void a_chain_of_springs(void) {
    const int64_t n = ROWS;
    triplets pattern = full_triplets(n, n);
    mps_graph *graph = graph_of(&pattern);
    mps_crs *matrix = NULL;
    OK(mps_crs_create(graph, MEMBERS, NULL, &matrix));
    mps_vector xi = ramp(-16);

    spring_args args;
    args.xi = xi;
    mps_assembly_begin(matrix, &args.matrix);
    mps_parallel_for_members(context, "springs", mps_members(0, n - 1, 32), &springs, &args);
    mps_assembly_end(&args.matrix);

    mps_complex128 *got = read_values(matrix);
    for (int s = 0; s < MEMBERS; s++) {
        const double a = exp(0.5 * (s - 16)), b = exp(0.5 * (s - 15));
        const double expected[] = {a, -a, 0, -a, a + b, -b, 0, -b, b};
        for (int entry = 0; entry < ROWS * ROWS; entry++)
            CHECK(fabs(got[entry * MEMBERS + s].re - expected[entry]) <= 1e-14 * b);
    }
    free(got);
    mps_vector_destroy(&xi);
    mps_crs_destroy(matrix);
    mps_graph_destroy(graph);
    free_triplets(&pattern);
}

MPS_MP_KERNEL(clip, mps_vector, densities, i, share) {
    const mps_mp density = mps_mp_at(share, densities, i, 0);

    MPS_FIXED(mps_mask, negative, share, 32);
    if (mps_mask_any(mps_mp_less(negative, density, mps_mp_of(0))))
        mps_mp_copy_where(density, negative, mps_mp_of(0));
}

static void a_mask_clips_some_members(void) {
    mps_vector densities = ramp(-2);
    OK(mps_parallel_for_members(context, NULL, mps_members(0, ROWS, MEMBERS), &clip, &densities));
    double expected[ROWS][MEMBERS];
    for (int i = 0; i < ROWS; i++)
        for (int s = 0; s < MEMBERS; s++)
            expected[i][s] = i + s < 2 ? 0 : i + s - 2;
    CHECK(vector_equals(&densities, expected[0]));
    mps_vector_destroy(&densities);
}

typedef struct {
    mps_vector x, partials;
    int64_t n, parts;
} sum_args;

MPS_MP_KERNEL(sum_squares, sum_args, args, part, share) {
    const mps_mp sum = mps_mp_fill(mps_mp_at(share, &args->partials, part, 0), 0);
    for (int64_t i = part; i < args->n; i += args->parts) {
        const mps_mp x = mps_mp_at(share, &args->x, i, 0);
        mps_mp_madd(sum, x, x, sum);
    }
}

static void a_sum_over_rows_for_each_member(void) {
    const double two_ones[] = {1, 1};
    mps_vector ones = vector_of_reals(MPS_FLOAT64, two_ones, 2, 1), partials, total;
    OK(mps_vector_create(context, "partials", MPS_FLOAT64, 2, 1, MEMBERS, &partials));
    OK(mps_vector_create(context, "total", MPS_FLOAT64, 1, 1, MEMBERS, &total));
    sum_args args = {ramp(-1), partials, ROWS, 2};

    mps_parallel_for_members(context, NULL, mps_members(0, args.parts, 32), &sum_squares, &args);
    mps_vector_dot(context, &ones, &args.partials, &total);

    double expected[MEMBERS];
    for (int s = 0; s < MEMBERS; s++)
        expected[s] = 3 * s * s + 2;
    CHECK(vector_equals(&total, expected));
    mps_vector_destroy(&args.x);
    mps_vector_destroy(&partials);
    mps_vector_destroy(&ones);
    mps_vector_destroy(&total);
}

const test_case test_cases[] = {
    TEST_CASE(a_first_kernel),
    TEST_CASE(a_chain_of_springs),
    TEST_CASE(a_mask_clips_some_members),
    TEST_CASE(a_sum_over_rows_for_each_member),
    TEST_END,
};
