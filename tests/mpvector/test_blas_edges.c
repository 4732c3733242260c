/* The BLAS at its edges: extreme values, aliasing, repeatability, and calls that must fail. */
#include "support/layouts.h"
#include <math.h>
#include <stdlib.h>

static mps_vector range_of(const mps_vector *x, int64_t first, int64_t count) {
    mps_vector range;
    OK(mps_vector_range(context, x, first, count, &range));
    return range;
}

static mps_vector columns_of(const mps_vector *x, int64_t first, int64_t count) {
    mps_vector range;
    OK(mps_vector_column_range(context, x, first, count, &range));
    return range;
}

/* Member s is (3, 0, 4) 2^e for its exponent e; the last two hold NaN and infinity. */
static void check_extreme_norms(mps_dtype dtype) {
    const int exponents[2][6] = {{-149, -49, -48, 45, 46, 125},
                                 {-1074, -482, -481, 478, 479, 1021}};
    const int *exponent = exponents[is_double_type(dtype)];
    mps_complex128 values[3][8] = {{{0}}};
    for (int s = 0; s < 6; s++) {
        values[0][s].re = ldexp(3, exponent[s]);
        *(is_complex_type(dtype) ? &values[2][s].im : &values[2][s].re) = ldexp(-4, exponent[s]);
    }
    values[0][6] = values[0][7] = (mps_complex128){INFINITY, 0};
    values[1][6].re = NAN;
    mps_vector x = vector_of(dtype, 3, 1, 8, values[0]);
    const double expected[] = {[MPS_NORM_2] = 5, [MPS_NORM_1] = 7, [MPS_NORM_MAX] = 4};
    for (int norm = 0; norm < 3; norm++) {
        describe_case("%s, norm %d", mps_dtype_name(dtype), norm);
        double doubles[8];
        float floats[8];
        const mps_view array = is_double_type(dtype) ? mps_view_of_array(MPS_FLOAT64, doubles, 1, 8)
                                                     : mps_view_of_array(MPS_FLOAT32, floats, 1, 8);
        mps_vector result;
        OK(mps_vector_borrow(context, &array, &result));
        OK(mps_vector_norm(context, (mps_norm)norm, &x, &result));
        for (int s = 0; s < 8; s++) {
            const double got = is_double_type(dtype) ? doubles[s] : floats[s];
            CHECK(s == 6 ? isnan(got)
                         : got == (s == 7 ? INFINITY : ldexp(expected[norm], exponent[s])));
        }
    }
    mps_vector_destroy(&x);
}

static void norms_neither_overflow_nor_underflow_nor_lose_nan(void) {
    for (int isa = 0; next_isa(&isa);)
        for (int type = 0; type < COUNT_OF(scalar_types); type++)
            check_extreme_norms(scalar_types[type]);
}

static void a_long_float_sum_keeps_its_accuracy(void) {
    mps_vector x, result;
    OK(mps_vector_create(context, "x", MPS_FLOAT32, 1 << 22, 1, 1, &x));
    OK(mps_vector_create(context, "result", MPS_FLOAT32, 1, 1, 1, &result));
    OK(mps_vector_fill(context, mps_real(0.1), &x));
    OK(mps_vector_norm(context, MPS_NORM_1, &x, &result));
    mps_complex128 *got = read_view(&result.view);
    CHECK(all_close(got, &(mps_complex128){0.1 * (1 << 22), 0}, 1, 1e-5));
    free(got);
    mps_vector_destroy(&x), mps_vector_destroy(&result);
}

static void a_zero_factor_drops_nan(void) {
    const mps_complex128 values[] = {{NAN, 0}, {2, 0}}, factors[] = {{0, 0}, {3, 0}};
    mps_vector x = vector_of(MPS_FLOAT64, 1, 1, 2, values),
               y = vector_of(MPS_FLOAT64, 1, 1, 2, values);
    mps_vector each = vector_of(MPS_FLOAT64, 1, 1, 2, factors);
    OK(mps_vector_axpby(context, mps_per_member(&each), &x, mps_per_member(&each), &y));
    OK(mps_vector_add_columns(context, mps_real(1), &x, &each, mps_real(1), &y));
    OK(mps_vector_axpby(context, mps_real(0), &x, mps_real(1), &y));
    mps_complex128 *got = read_view(&y.view);
    CHECK(all_close(got, (mps_complex128[]){{0, 0}, {18, 0}}, 2, 0));
    free(got);
    mps_vector_destroy(&x), mps_vector_destroy(&y), mps_vector_destroy(&each);
}

static void no_rows_give_zero_totals(void) {
    random_stream stream = {1};
    test_vector x = random_vector(&stream, MPS_FLOAT64, MEMBERS_INNERMOST, 0, 2, 3);
    const mps_vector y = columns_of(&x.vector, 0, 1);
    for (int call = 0; call < 3; call++) {
        test_vector result = random_vector(&stream, MPS_FLOAT64, PADDED, 1, 2, 3);
        OK(mps_vector_scale(context, mps_per_member(&result.vector), &x.vector));
        OK(call == 0   ? mps_vector_dot(context, &x.vector, &x.vector, &result.vector)
           : call == 1 ? mps_vector_norm(context, MPS_NORM_2, &x.vector, &result.vector)
                       : mps_vector_dot_columns(context, &x.vector, &y, &result.vector));
        for (int k = 0; k < 6; k++)
            result.values[k].re = 0;
        CHECK(holds_its_values(&result, 0));
        destroy_vector(&result);
    }
    destroy_vector(&x);
}

/* y += x for random ranges of members and columns of one vector, which may meet in any way. */
static void overlapping_inputs_are_read_first(void) {
    random_stream stream = {2};
    for (int trial = 0; trial < 200; trial++) {
        describe_case("trial %d", trial);
        test_vector v = random_vector(&stream, MPS_FLOAT64, trial % VECTOR_LAYOUTS, 9, 4, 21);
        const int64_t columns = random_integer(&stream, 1, 4),
                      members = random_integer(&stream, 1, 21);
        const int64_t x_members = trial % 3 ? members : 1;
        int64_t column[2], member[2];
        mps_vector parts[2];
        for (int k = 0; k < 2; k++) {
            column[k] = random_integer(&stream, 0, 4 - columns);
            member[k] = random_integer(&stream, 0, 21 - members);
            parts[k] = range_of(&v.vector, member[k], k ? members : x_members);
            parts[k] = columns_of(&parts[k], column[k], columns);
        }
        test_vector old = v;
        old.values = read_view(&v.vector.view);
        OK(mps_vector_axpby(context, mps_real(1), &parts[0], mps_real(1), &parts[1]));
        for (int64_t k = 0; k < 9 * columns * members; k++) {
            const int64_t row = k / members / columns, c = k / members % columns, s = k % members;
            value_at(&v, row, column[1] + c, member[1] + s)->re +=
                value_at(&old, row, column[0] + c, member[0] + s % x_members)->re;
        }
        CHECK(holds_its_values(&v, 0));
        free(old.values);
        destroy_vector(&v);
    }
}

/* Gram-Schmidt inside one vector, with every scalar left on the device. */
static void a_column_is_orthonormalised_without_a_copy_of_the_basis(void) {
    mps_vector v, dots;
    OK(mps_vector_create(context, "v", MPS_COMPLEX128, 5000, 4, 3, &v));
    OK(mps_vector_create(context, "dots", MPS_COMPLEX128, 1, 4, 3, &dots));
    OK(mps_vector_fill_random(context, 1, &v));
    const int64_t held = mps_memory_get_usage(context, MPS_SPACE_DEFAULT).bytes;
    for (int k = 0; k < 4; k++) {
        const mps_vector basis = columns_of(&v, 0, k), w = columns_of(&v, k, 1);
        const mps_vector h = columns_of(&dots, 0, k), norm = columns_of(&dots, k, 1);
        OK(mps_vector_dot_columns(context, &basis, &w, &h));
        OK(mps_vector_add_columns(context, mps_real(-1), &basis, &h, mps_real(1), &w));
        OK(mps_vector_norm(context, MPS_NORM_2, &w, &norm));
        OK(mps_vector_reciprocal(context, &norm, &norm));
        OK(mps_vector_scale(context, mps_per_member(&norm), &w));
    }
    CHECK(mps_memory_get_usage(context, MPS_SPACE_DEFAULT).bytes - held < 5000 * 3 * 16);
    const mps_vector last = columns_of(&v, 3, 1);
    OK(mps_vector_dot_columns(context, &v, &last, &dots));
    const int64_t allocations = mps_memory_get_usage(context, MPS_SPACE_DEFAULT).allocations;
    OK(mps_vector_dot_columns(context, &v, &last, &dots));
    CHECK(mps_memory_get_usage(context, MPS_SPACE_DEFAULT).allocations == allocations);
    mps_complex128 *got = read_view(&dots.view);
    CHECK(all_close(got, (mps_complex128[12]){[9] = {1, 0}, {1, 0}, {1, 0}}, 12, 1e-14));
    free(got);
    mps_vector_destroy(&v), mps_vector_destroy(&dots);
}

/* The generator run in sequence. From the state 0, its first output is 0xe220a8397b1dcdaf. */
static double next_uniform(uint64_t *state, mps_dtype dtype) {
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    const int bits = is_double_type(dtype) ? 53 : 24;
    return ldexp((double)((int64_t)(z ^ z >> 31) >> (64 - bits)), 1 - bits);
}

static void random_numbers_are_splitmix64_in_every_layout(void) {
    random_stream stream = {3};
    for (int isa = 0; next_isa(&isa);)
        for (int k = 0; k < 4 * VECTOR_LAYOUTS; k++) {
            const mps_dtype dtype = scalar_types[k % 4];
            test_vector v =
                random_vector(&stream, dtype, k / 4, k % 3 ? 6001 : 7, 2, 3 + k % 2 * 16);
            uint64_t state = 0;
            for (int64_t n = 0; n < v.count; n++) {
                v.values[n].re = next_uniform(&state, dtype);
                v.values[n].im = is_complex_type(dtype) ? next_uniform(&state, dtype) : 0;
            }
            OK(mps_vector_fill_random(context, 0, &v.vector));
            CHECK(holds_its_values(&v, 0));
            OK(mps_vector_fill_random(context, 1, &v.vector));
            mps_complex128 *other = read_view(&v.vector.view);
            CHECK(other[0].re != v.values[0].re && other[0].re != v.values[1].re);
            free(other);
            destroy_vector(&v);
        }
}

static void chosen_members_and_moments_match_plain_loops(void) {
    random_stream stream = {4};
    const int64_t counts[] = {1, 3, 17, 33, 700};
    for (int isa = 0; next_isa(&isa);)
        for (int k = 0; k < 20 * VECTOR_LAYOUTS; k++) {
            const mps_dtype dtype = scalar_types[k % 4];
            const int64_t members = counts[k / 4 % 5], rows = k % 3 ? 19 : 1;
            const int ddof = members > 1 && k % 2;
            describe_case("case %d", k);
            test_vector x = random_vector(&stream, dtype, k / 20, rows, 2, members);
            test_vector mean = random_vector(&stream, dtype, k % VECTOR_LAYOUTS, rows, 2, 1);
            test_vector variance = random_vector(&stream, dtype, k / 20, rows, 2, 1);
            test_vector y = random_vector(&stream, dtype, k % VECTOR_LAYOUTS, rows, 2, 19);
            int64_t chosen[19];
            for (int s = 0; s < 19; s++)
                chosen[s] = random_integer(&stream, 0, members - 1);
            OK(mps_vector_gather(context, &x.vector, chosen, &y.vector));
            OK(mps_vector_mean(context, &x.vector, &mean.vector));
            OK(mps_vector_variance(context, &x.vector, ddof, &variance.vector));
            for (int64_t line = 0; line < 2 * rows; line++) {
                const mps_complex128 *all = &x.values[line * members];
                for (int s = 0; s < 19; s++)
                    y.values[line * 19 + s] = all[chosen[s]];
                find_moments(all, members, ddof, &mean.values[line], &variance.values[line]);
            }
            CHECK(holds_its_values(&y, 0));
            CHECK(holds_its_values(&mean, 4) && holds_its_values(&variance, 16));
            destroy_vector(&x), destroy_vector(&y), destroy_vector(&mean),
                destroy_vector(&variance);
        }
}

static void bad_operands_are_refused(void) {
    mps_vector x, wide, single, result;
    OK(mps_vector_create(context, "x", MPS_FLOAT64, 4, 1, 3, &x));
    OK(mps_vector_create(context, "wide", MPS_FLOAT64, 4, 2, 2, &wide));
    OK(mps_vector_create(context, "single", MPS_FLOAT32, 4, 1, 3, &single));
    const mps_vector two = columns_of(&wide, 0, 1), one = range_of(&x, 0, 1);
    const mps_coefficient unit = mps_real(1);
    CHECK(mps_vector_fill(NULL, unit, &x) == MPS_ERROR_ARGUMENT);
    FAILS(mps_vector_fill(context, unit, NULL), MPS_ERROR_ARGUMENT, "y is NULL");
    FAILS(mps_vector_scale(context, mps_complex(0, 1), &x), MPS_ERROR_TYPE, "imaginary");
    FAILS(mps_vector_axpby(context, unit, &two, unit, &x), MPS_ERROR_SHAPE, "x has 2 members");
    FAILS(mps_vector_axpby(context, unit, &x, unit, &one), MPS_ERROR_SHAPE, "x has 3 members");
    FAILS(mps_vector_copy(context, &two, &wide), MPS_ERROR_SHAPE, "x has 1 columns");
    FAILS(mps_vector_multiply(context, &x, &single, &x), MPS_ERROR_TYPE, "y is float32");
    FAILS(mps_vector_dot(context, &x, &two, &x), MPS_ERROR_SHAPE, "y has 2 members");
    FAILS(mps_vector_dot(context, &x, &x, &x), MPS_ERROR_SHAPE, "1 x 1 x 3");
    FAILS(mps_vector_dot_columns(context, &wide, &wide, &x), MPS_ERROR_SHAPE, "y has 2 columns");
    FAILS(mps_vector_add_columns(context, unit, &wide, &wide, unit, &two), MPS_ERROR_SHAPE,
          "weights has 4 rows");
    FAILS(mps_vector_norm(context, (mps_norm)3, &x, &x), MPS_ERROR_ARGUMENT, "not a norm");
    FAILS(mps_vector_mean(context, &x, &single), MPS_ERROR_TYPE, "result is float32");
    FAILS(mps_vector_variance(context, &x, 3, &one), MPS_ERROR_ARGUMENT, "ddof is 3");
    FAILS(mps_vector_range(context, &x, 2, 2, &result), MPS_ERROR_SHAPE, "x has 3");
    FAILS(mps_vector_column_range(context, &x, -1, 1, &result), MPS_ERROR_SHAPE, "column -1");
    FAILS(mps_vector_gather(context, &x, (int64_t[]){0, 3}, &two), MPS_ERROR_ARGUMENT,
          "chosen[1] is 3");
    result = range_of(&x, 0, 3);
    result.view.stride[MPS_MEMBERS] = 0;
    FAILS(mps_vector_fill_random(context, 0, &result), MPS_ERROR_ARGUMENT, "overlap");
    mps_vector_destroy(&x), mps_vector_destroy(&wide), mps_vector_destroy(&single);
}

static void a_failed_allocation_changes_nothing(void) {
    random_stream stream = {5};
    test_vector x = random_vector(&stream, MPS_FLOAT64, MEMBERS_INNERMOST, 1, 1, 3);
    const mps_vector first = range_of(&x.vector, 0, 1);
    for (int call = 0; call < 3; call++)
        for (int nth = 0;; nth++) {
            write_view(&x.vector.view, x.values);
            mps_memory_trim(context);
            fail_allocation(nth);
            const mps_status status =
                call == 0 ? mps_vector_axpby(context, mps_per_member(&x.vector), &first,
                                             mps_real(2), &x.vector)
                : call == 1
                    ? mps_vector_dot_total(context, &x.vector, &x.vector, &first)
                    : mps_vector_gather(context, &x.vector, (int64_t[]){2, 1, 0}, &x.vector);
            if (!fail_allocation(-1)) {
                CHECK(status == MPS_SUCCESS && nth > 0);
                break;
            }
            CHECK(status == MPS_ERROR_MEMORY && holds_its_values(&x, 0));
        }
    destroy_vector(&x);
}

/* Rows of 33 members, and a range of them, put whole packs both on and off cache lines. */
static void a_fill_that_bypasses_the_cache_writes_every_element(void) {
    enum {
        ROWS = 70001,
        MEMBERS = 33
    };
    double sums[MEMBERS] = {0};
    const mps_view array = mps_view_of_array(MPS_FLOAT64, sums, 1, MEMBERS);
    mps_vector all;
    mps_vector rest;
    mps_vector result;
    OK(mps_vector_create(context, "x", MPS_FLOAT64, ROWS, 1, MEMBERS, &all));
    OK(mps_vector_range(context, &all, 1, MEMBERS - 1, &rest));
    OK(mps_vector_borrow(context, &array, &result));
    OK(mps_vector_fill(context, mps_real(1), &all));
    OK(mps_vector_fill(context, mps_real(2), &rest));
    OK(mps_vector_norm(context, MPS_NORM_1, &all, &result));
    for (int member = 0; member < MEMBERS; member++)
        CHECK(sums[member] == (member ? 2 * ROWS : ROWS));
    mps_vector_destroy(&all);
}

/* From 16 MiB on, results bypass the cache. Rows of 67 members start at every alignment. */
static void large_results_are_whole_on_every_instruction_set(void) {
    enum {
        ROWS = 32000,
        MEMBERS = 67
    };
    for (int isa = 0; next_isa(&isa);) {
        mps_vector x;
        OK(mps_vector_create(context, "x", MPS_FLOAT64, ROWS, 1, MEMBERS, &x));
        OK(mps_vector_fill(context, mps_real(3), &x));
        mps_complex128 *values = read_view(&x.view);
        int64_t right = 0;
        for (int64_t k = 0; k < (int64_t)ROWS * MEMBERS; k++)
            right += values[k].re == 3;
        CHECK(right == (int64_t)ROWS * MEMBERS);
        free(values);
        mps_vector_destroy(&x);
    }
}

const test_case test_cases[] = {TEST_CASE(large_results_are_whole_on_every_instruction_set),
                                TEST_CASE(norms_neither_overflow_nor_underflow_nor_lose_nan),
                                TEST_CASE(a_long_float_sum_keeps_its_accuracy),
                                TEST_CASE(a_zero_factor_drops_nan),
                                TEST_CASE(a_fill_that_bypasses_the_cache_writes_every_element),
                                TEST_CASE(no_rows_give_zero_totals),
                                TEST_CASE(overlapping_inputs_are_read_first),
                                TEST_CASE(a_column_is_orthonormalised_without_a_copy_of_the_basis),
                                TEST_CASE(random_numbers_are_splitmix64_in_every_layout),
                                TEST_CASE(chosen_members_and_moments_match_plain_loops),
                                TEST_CASE(bad_operands_are_refused),
                                TEST_CASE(a_failed_allocation_changes_nothing),
                                TEST_END};
