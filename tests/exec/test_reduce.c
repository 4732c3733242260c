/* Reductions and scans: their results, their order, the dynamic schedule and the serial switch. */
#include "exec/fixtures.h"
#include <mpsparse/reduce.h>
#include <stdlib.h>

typedef struct {
    mps_view a, b;
    int64_t n;
    FILE *host_resource; /* carried to the device, and not used there */
} job_args;

static job_args args_of(int64_t n, mps_dtype dtype) {
    const job_args args = {new_view("a", dtype, n, 1), new_view("b", dtype, n, 1), n, stdout};
    return args;
}

static void destroy(job_args *args) {
    mps_view_destroy(&args->a);
    mps_view_destroy(&args->b);
}

#define REDUCE(policy, kernel, args, result)                                                       \
    OK(mps_parallel_reduce(context, NULL, policy, &(kernel), args, result, MPS_SPACE_HOST))
#define SCAN(policy, kernel, args, total)                                                          \
    OK(mps_parallel_scan(context, NULL, policy, &(kernel), args, total, MPS_SPACE_HOST))

MPS_REDUCE_KERNEL(sum_from, int64_t, mps_sum_i64, first, i, sum) {
    *sum += i - *first;
}

static void sums_overwrite_their_result_on_either_side(void) {
    const int64_t sizes[] = {0, 2, 3, 1000, 1001, 1200001};
    const int64_t zero = 0;
    const int64_t twelve = 12;
    mps_view left = new_view("result", MPS_INT64, 1, 1);
    for (int k = 0; k < COUNT_OF(sizes) * VARIANTS; k++) {
        const int64_t n = sizes[k / VARIANTS];
        describe_case("N = %d, variant %d", (int)n, k % VARIANTS);
        int64_t sum = -1;
        REDUCE(variant_of(mps_range(0, n), k), sum_from, &zero, &sum);
        CHECK(sum == n * (n - 1) / 2);
        OK(mps_view_fill(context, &left, &twelve));
        OK(mps_parallel_reduce(context, "offset", variant_of(mps_range(13, n + 13), k), &sum_from,
                               &twelve, left.data, left.space));
        CHECK(integer_at(&left, 0) == n * (n + 1) / 2);
    }
    mps_view_destroy(&left);
    FAILS(mps_parallel_for(context, NULL, mps_range(0, 1), &sum_from, &zero), MPS_ERROR_ARGUMENT,
          "is for mps_parallel_reduce");
}

MPS_REDUCE_KERNEL(sum_halves, job_args, mps_sum_f64, args, i, sum) {
    *sum += (double)(i + 1) / 2;
}

static void dynamic_sums_of_halves_are_exact(void) {
    job_args args = args_of(0, MPS_INT64);
    for (int n = 0; n < 100; n++) {
        double sum = -1;
        REDUCE(variant_of(mps_range(0, n), 1), sum_halves, &args, &sum);
        CHECK(sum == n * (n + 1) / 4.0);
    }
    destroy(&args);
}

MPS_REDUCE_KERNEL(count, int, mps_sum_i64, unused, i, sum) {
    *sum += 1;
}

static void a_count_passes_32_bits(void) {
    const int none = 0;
    int64_t total = 0;
    REDUCE(mps_range(0, (INT64_C(1) << 31) + 1), count, &none, &total);
    CHECK(total == INT64_C(2147483649));
}

/* A reducer of one's own, which holds one of each built-in kind. */
typedef struct {
    int64_t sum;
    mps_complex128 product;
    int32_t least;
    float most;
    mps_located_f64 lowest, highest;
} summary_value;

MPS_INLINE void summary_identity(summary_value *value) {
    mps_sum_i64_identity(&value->sum);
    mps_product_c128_identity(&value->product);
    mps_min_i32_identity(&value->least);
    mps_max_f32_identity(&value->most);
    mps_minloc_f64_identity(&value->lowest);
    mps_maxloc_f64_identity(&value->highest);
}

MPS_INLINE void summary_join(summary_value *into, const summary_value *other) {
    mps_sum_i64_join(&into->sum, &other->sum);
    mps_product_c128_join(&into->product, &other->product);
    mps_min_i32_join(&into->least, &other->least);
    mps_max_f32_join(&into->most, &other->most);
    mps_minloc_f64_join(&into->lowest, &other->lowest);
    mps_maxloc_f64_join(&into->highest, &other->highest);
}

MPS_REDUCE_KERNEL_2D(summarise, int64_t, summary, nan_at, i, j, partial) {
    const int64_t index = 101 * i + j;
    const int32_t whole = (int32_t)((index + 7) % 50) - 60;
    const double real = index == *nan_at ? (double)NAN : (double)whole;
    const summary_value term = {index, {0, 1}, whole, (float)real, {real, index}, {real, index}};
    summary_join(partial, &term);
}

static void each_kind_of_reducer_joins_a_tiled_range(void) {
    int64_t nan_at = -1;
    summary_value got;
    for (int variant = 0; variant < VARIANTS; variant++) {
        REDUCE(variant_of(mps_range_2d(0, 99, 0, 101), variant), summarise, &nan_at, &got);
        CHECK(got.sum == 9999 * 9998 / 2 && got.product.re == 0 && got.product.im == -1);
        CHECK(got.least == -60 && got.lowest.value == -60 && got.lowest.index == 43);
        CHECK(got.most == -11 && got.highest.value == -11 && got.highest.index == 42);
    }
    nan_at = 5000;
    REDUCE(mps_range_2d(0, 99, 0, 101), summarise, &nan_at, &got);
    CHECK(isnan(got.most) && got.lowest.index == nan_at && got.highest.index == nan_at);
    REDUCE(mps_range_2d(0, 99, 5, 5), summarise, &nan_at, &got);
    CHECK(got.sum == 0 && got.product.re == 1 && got.least == INT32_MAX && isinf(got.most));
    CHECK(got.lowest.index == INT64_MAX);
}

/* Runs of consecutive indices, whose join does not commute: one out of order spoils the result. */
typedef struct {
    int64_t first, count, breaks;
} run_value;

MPS_INLINE void run_identity(run_value *value) {
    value->first = value->count = value->breaks = 0;
}

MPS_INLINE void run_join(run_value *into, const run_value *other) {
    if (into->count == 0)
        into->first = other->first;
    into->breaks += other->breaks + (other->count && into->first + into->count != other->first);
    into->count += other->count;
}

MPS_SCAN_KERNEL(runs, job_args, run, args, i) {
    const run_value term = {i, 1, 0};
    return term;
}

MPS_SCAN_OUTPUT(runs, args, i, before, through) {
    MPS_AT(int64_t, args->a, i + 5) += before.breaks ? -1 : before.count;
    MPS_AT(int64_t, args->b, i + 5) += through.breaks ? -1 : through.first + through.count;
}

static void scans_join_in_index_order(void) {
    /* The GPU's tiles here hold 1280 terms. The sizes pass a tile, a group, and a row of groups. */
    const int64_t sizes[] = {0, 1, 2, 3, 1000, 1280, 1281, 50001, 1400001};
    for (int k = 0; k < COUNT_OF(sizes); k++)
        for (int variant = 0; variant < (sizes[k] < 100000 ? VARIANTS : 1); variant++) {
            describe_case("N = %d, variant %d", (int)sizes[k], variant);
            job_args args = args_of(sizes[k], MPS_INT64);
            run_value total = {-1, -1, -1};
            SCAN(variant_of(mps_range(-5, args.n - 5), variant), runs, &args, &total);
            CHECK(total.count == args.n && total.breaks == 0);
            CHECK(holds_sequence(&args.a, 0, 1) && holds_sequence(&args.b, -4, 1));
            destroy(&args);
        }
}

enum {
    MEMBERS = 32
};

/* The storage of a fixed-length MP vector. */
typedef struct {
    double member[MEMBERS];
} ensemble_value;

MPS_INLINE void ensemble_identity(ensemble_value *value) {
    for (int s = 0; s < MEMBERS; s++)
        value->member[s] = 0;
}

MPS_INLINE void ensemble_join(ensemble_value *into, const ensemble_value *other) {
    for (int s = 0; s < MEMBERS; s++)
        into->member[s] += other->member[s];
}

MPS_SCAN_KERNEL(member_scan, job_args, ensemble, args, i) {
    ensemble_value term;
    for (int s = 0; s < MEMBERS; s++)
        term.member[s] = s;
    return term;
}

MPS_SCAN_OUTPUT(member_scan, args, i, before, through) {
    MPS_AT(int64_t, args->a, i) = (int64_t)before.member[MEMBERS - 1];
}

MPS_REDUCE_KERNEL_3D(member_sum, job_args, ensemble, args, i, j, k, sum) {
    const ensemble_value term = member_scan_term(args, i);
    ensemble_join(sum, &term);
}

static void an_mp_vector_reduces_and_scans_by_member(void) {
    job_args args = args_of(3000, MPS_INT64);
    ensemble_value sum;
    ensemble_value total;
    REDUCE(mps_range_3d(0, 10, 5, 25, -15, 0), member_sum, &args, &sum);
    SCAN(mps_range(0, args.n), member_scan, &args, &total);
    for (int s = 0; s < MEMBERS; s++)
        CHECK(sum.member[s] == 3000 * s && total.member[s] == 3000 * s);
    CHECK(holds_sequence(&args.a, 0, MEMBERS - 1));
    destroy(&args);
}

MPS_SCAN_KERNEL(in_place, job_args, mps_sum_f64, args, i) {
    return MPS_AT(double, args->a, i);
}

MPS_SCAN_OUTPUT(in_place, args, i, before, through) {
    MPS_AT(double, args->a, i) = through;
}

MPS_REDUCE_KERNEL(sum_a, job_args, mps_sum_f64, args, i, sum) {
    *sum += MPS_AT(double, args->a, i);
}

static void rounded_results_repeat_bit_for_bit(void) {
    job_args args = args_of(200000, MPS_FLOAT64);
    const double tenth = 0.1;
    double sums[6];
    for (int round = 0; round < COUNT_OF(sums); round++) {
        const mps_policy policy = variant_of(mps_range(0, args.n), 1);
        OK(mps_view_fill(context, &args.a, &tenth));
        SCAN(policy, in_place, &args, NULL);
        REDUCE(policy, sum_a, &args, &sums[round]);
        CHECK(sums[round] == sums[0] && fabs(sums[0] / 2000010000.0 - 1) < 1e-10);
    }
    destroy(&args);
}

/* One unit of work in the first half and 10,000 in the second, counted by thread in b. */
MPS_INLINE int64_t work_unevenly(const job_args *args, int64_t i) {
    for (int unit = 0; unit < (i < args->n / 2 ? 1 : 10000); unit++)
        mps_atomic_add(&MPS_AT(int64_t, args->a, i), 1);
    mps_atomic_add(&MPS_AT(int64_t, args->b, mps_thread_id()), 1);
    return MPS_AT(int64_t, args->a, i);
}

MPS_KERNEL(uneven_for, job_args, args, i) {
    work_unevenly(args, i);
}

MPS_REDUCE_KERNEL(uneven_sum, job_args, mps_sum_i64, args, i, sum) {
    *sum += work_unevenly(args, i);
}

/* Index 0 holds its thread until the others are done, or a minute or so has passed. */
MPS_KERNEL(hold_first, job_args, args, i) {
    int64_t *done = &MPS_AT(int64_t, args->a, 0);
    for (int64_t spins = 0; i == 0 && spins < INT64_C(1) << 36; spins++)
        if (mps_atomic_load(done) == args->n - 1)
            break;
    mps_atomic_add(done, 1);
    MPS_AT(int64_t, args->b, mps_thread_id()) += 1;
}

static void the_dynamic_schedule_feeds_free_threads(void) {
    if (on_gpu()) {
        skip_case("the schedule is the host's");
        return;
    }
    const int64_t sizes[] = {0, 3, 1001};
    for (int k = 0; k < COUNT_OF(sizes); k++) {
        const int64_t n = sizes[k];
        job_args args = args_of(n, MPS_INT64);
        const mps_policy policy = variant_of(mps_range(0, n), 1);
        int64_t sum = -1;
        OK(mps_parallel_for(context, NULL, policy, &uneven_for, &args));
        REDUCE(policy, uneven_sum, &args, &sum);
        CHECK(sum == 2 * (n / 2 + (n - n / 2) * 10000));
        const int64_t *counts = (const int64_t *)args.b.data;
        CHECK(n == 0 || counts[0] + counts[1] + counts[2] == 2 * n);
        CHECK(n <= 12 || counts[0] != counts[1] || counts[1] != counts[2]);
        destroy(&args);
    }
    job_args args = args_of(100, MPS_INT64);
    mps_policy policy = variant_of(mps_range(0, args.n), 1);
    policy.chunk = 1;
    OK(mps_parallel_for(context, NULL, policy, &hold_first, &args));
    CHECK(integer_at(&args.b, 0) == 1);
    destroy(&args);
}

/* Each notes in `a` when it ran. */
MPS_KERNEL(order_for, job_args, args, i) {
    MPS_AT(int64_t, args->a, i) = mps_atomic_add(&MPS_AT(int64_t, args->b, 0), 1);
}

MPS_REDUCE_KERNEL(order_sum, job_args, mps_sum_i64, args, i, sum) {
    order_for_body(args, i);
    *sum += i;
}

MPS_SCAN_KERNEL(order_scan, job_args, mps_sum_i64, args, i) {
    return i;
}

MPS_SCAN_OUTPUT(order_scan, args, i, before, through) {
    if (through == i * (i + 1) / 2)
        order_for_body(args, i);
}

static void the_serial_switch_runs_one_thread_in_index_order(void) {
    for (int serial = 1; serial >= 0; serial--) {
        OK(mps_context_set_serial(context, serial));
        job_args args = args_of(5000, MPS_INT64);
        const mps_policy policy = mps_range(0, args.n);
        for (int pattern = 0; pattern < 3; pattern++) {
            int64_t sum = 0;
            if (pattern == 0)
                OK(mps_parallel_for(context, NULL, policy, &order_for, &args));
            else if (pattern == 1)
                REDUCE(policy, order_sum, &args, &sum);
            else
                SCAN(policy, order_scan, &args, &sum);
            CHECK((threads_launched() == 1) == serial);
            CHECK(pattern == 0 || sum == 5000 * 4999 / 2);
            CHECK(integer_at(&args.b, 0) == (pattern + 1) * args.n);
            CHECK(!serial || holds_sequence(&args.a, pattern * args.n, 1));
        }
        destroy(&args);
    }
}

const test_case test_cases[] = {
    TEST_CASE(sums_overwrite_their_result_on_either_side),
    TEST_CASE(dynamic_sums_of_halves_are_exact),
    TEST_CASE(a_count_passes_32_bits),
    TEST_CASE(each_kind_of_reducer_joins_a_tiled_range),
    TEST_CASE(scans_join_in_index_order),
    TEST_CASE(an_mp_vector_reduces_and_scans_by_member),
    TEST_CASE(rounded_results_repeat_bit_for_bit),
    TEST_CASE(the_dynamic_schedule_feeds_free_threads),
    TEST_CASE(the_serial_switch_runs_one_thread_in_index_order),
    TEST_END,
};
