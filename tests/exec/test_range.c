/* parallel_for over ranges of rank 1 to 3, atomics, thread ids, printing, and refused policies. */
#include "exec/fixtures.h"
#include <unistd.h>

#ifdef __cplusplus
extern "C"
#else
extern
#endif
    const mps_kernel *const host_only_kernel;

enum {
    OFFSET = 13
};

typedef struct {
    mps_view values, errors;
} range_args;

MPS_KERNEL(write_index, range_args, args, i) {
    MPS_AT(int64_t, args->values, i) = i;
}

MPS_KERNEL(check_index, range_args, args, i) {
    if (MPS_AT(int64_t, args->values, i) != i)
        mps_atomic_add(&MPS_AT(int64_t, args->errors, 0), 1);
}

MPS_KERNEL(double_it, range_args, args, i) {
    MPS_AT(int64_t, args->values, i) *= 2;
}

MPS_KERNEL(write_offset, range_args, args, i) {
    MPS_AT(int64_t, args->values, i - OFFSET) = i;
}

MPS_KERNEL(check_offset, range_args, args, i) {
    const unsigned index = (unsigned)i;
    if (MPS_AT(int64_t, args->values, index - OFFSET) != index)
        mps_atomic_add(&MPS_AT(int64_t, args->errors, 0), 1);
}

static void run_range_steps(int64_t n, int variant, const char *label) {
    mps_view_spec spec = {"values",          MPS_INT64,        1,   {n},
                          MPS_SPACE_DEFAULT, MPS_LAYOUT_RIGHT, {0}, true};
    range_args args;
    OK(mps_view_create(context, &spec, &args.values));
    args.errors = new_view("errors", MPS_INT64, 1, 1);
    const mps_policy plain = variant_of(mps_range(0, n), variant);
    const mps_policy shifted = variant_of(mps_range(OFFSET, n + OFFSET), variant);
    OK(mps_parallel_for(context, label, plain, &write_index, &args));
    OK(mps_parallel_for(context, label, plain, &check_index, &args));
    CHECK(holds_sequence(&args.values, 0, 1));
    OK(mps_parallel_for(context, label, plain, &double_it, &args));
    CHECK(holds_sequence(&args.values, 0, 2));
    OK(mps_parallel_for(context, label, shifted, &write_offset, &args));
    OK(mps_parallel_for(context, label, shifted, &check_offset, &args));
    CHECK(holds_sequence(&args.values, OFFSET, 1));
    CHECK(integer_at(&args.errors, 0) == 0);
    mps_view_destroy(&args.values);
    mps_view_destroy(&args.errors);
}

static void a_range_visits_each_index_once(void) {
    const int64_t sizes[] = {0, 2, 3, 1000, 1001};
    for (int k = 0; k < COUNT_OF(sizes); k++)
        for (int variant = 0; variant < VARIANTS; variant++) {
            describe_case("N = %d, variant %d", (int)sizes[k], variant);
            run_range_steps(sizes[k], variant, NULL);
            run_range_steps(sizes[k], variant, "labelled %s%n");
        }
    run_range_steps(300001, 0, "more indices than a GPU has threads");
}

/* Each visit adds its place in C order, plus 1, to that place. */
typedef struct {
    mps_view visits;
    int64_t begin[3], extent[3];
} box_args;

MPS_INLINE void visit_box(const box_args *args, int64_t i, int64_t j, int64_t k) {
    const int64_t row = (i - args->begin[0]) * args->extent[1] + (j - args->begin[1]);
    const int64_t place = row * args->extent[2] + (k - args->begin[2]);
    mps_atomic_add(&MPS_AT(int64_t, args->visits, place), place + 1);
}

MPS_KERNEL(visit_1d, box_args, args, i) {
    visit_box(args, i, args->begin[1], args->begin[2]);
}

MPS_KERNEL_2D(visit_2d, box_args, args, i, j) {
    visit_box(args, i, j, args->begin[2]);
}

MPS_KERNEL_3D(visit_3d, box_args, args, i, j, k) {
    visit_box(args, i, j, k);
}

static void tiled_ranges_visit_each_index_once_from_any_begin(void) {
    const mps_kernel *const kernels[] = {&visit_1d, &visit_2d, &visit_3d};
    const int64_t begins[] = {0, -9, INT64_C(1) << 40, INT64_MIN, INT64_MAX - 40};
    random_stream stream = {3};
    for (int trial = 0; trial < 120; trial++) {
        describe_case("trial %d", trial);
        const int rank = 1 + trial % 3;
        box_args args;
        mps_policy policy = variant_of(mps_range(0, 0), trial % VARIANTS);
        policy.domain = kernels[rank - 1]->domain;
        for (int axis = 0; axis < 3; axis++) {
            policy.begin[axis] = args.begin[axis] = begins[random_integer(&stream, 0, 4)];
            args.extent[axis] = axis < rank ? random_integer(&stream, 0, 40) : 1;
            policy.end[axis] = args.begin[axis] + args.extent[axis];
            policy.tile[axis] = trial % 5 ? random_integer(&stream, 0, 12) : 0;
        }
        args.visits =
            new_view("visits", MPS_INT64, args.extent[0] * args.extent[1] * args.extent[2], 1);
        OK(mps_parallel_for(context, NULL, policy, kernels[rank - 1], &args));
        CHECK(holds_sequence(&args.visits, 1, 1));
        mps_view_destroy(&args.visits);
    }
}

typedef struct {
    double f64[3];
    float f32[3];
    int32_t i32[3];
    int64_t i64[3];
    mps_complex128 c128;
    mps_complex64 c64;
    int64_t swapped, taken, claimed, winners;
} tallies;

typedef struct {
    tallies *to;
} tally_args;

#define TALLY(three, value)                                                                        \
    mps_atomic_add(&(three)[0], value);                                                            \
    mps_atomic_min(&(three)[1], -(value));                                                         \
    mps_atomic_max(&(three)[2], value)

MPS_KERNEL(tally, tally_args, args, i) {
    tallies *to = args->to;
    TALLY(to->f64, (double)i);
    TALLY(to->f32, (float)i);
    TALLY(to->i32, (int32_t)i);
    TALLY(to->i64, i << 32);
    mps_atomic_add(&to->c128, mps_c128_of(1, -2));
    mps_atomic_add(&to->c64, mps_c64_of(3, 4));
    mps_atomic_add(&to->taken, mps_atomic_exchange(&to->swapped, i));
    if (mps_atomic_compare_exchange(&to->claimed, 0, i) == 0 && mps_atomic_load(&to->claimed) == i)
        mps_atomic_add(&to->winners, 1);
}

static void atomics_lose_no_update(void) {
    mps_view room = new_view("tallies", MPS_UINT8, sizeof(tallies), 1);
    const tally_args args = {(tallies *)room.data};
    OK(mps_parallel_for(context, NULL, mps_range(1, 2001), &tally, &args));
    tallies got;
    OK(mps_memory_copy(context, &got, MPS_SPACE_HOST, room.data, room.space, sizeof got));
    const int64_t expected[] = {2001000, -2000, 2000};
    for (int k = 0; k < 3; k++) {
        CHECK(got.f64[k] == (double)expected[k] && got.f32[k] == (float)expected[k]);
        CHECK(got.i32[k] == expected[k] && got.i64[k] == expected[k] * (INT64_C(1) << 32));
    }
    CHECK(got.c128.re == 2000 && got.c128.im == -4000 && got.c64.re == 6000 && got.c64.im == 8000);
    CHECK(got.taken + got.swapped == expected[0] && got.winners == 1);
    mps_view_destroy(&room);
}

/* Not atomic: no two threads share an id. */
MPS_KERNEL(count_by_thread, range_args, args, i) {
    if (mps_thread_id() < args->values.extent[0])
        MPS_AT(int64_t, args->values, mps_thread_id()) += 1;
}

static void thread_ids_are_distinct_and_below_the_concurrency(void) {
    const int concurrency = mps_context_concurrency(context);
    CHECK(on_gpu() ? concurrency >= 1024 : concurrency == test_options().threads);
    range_args args;
    args.errors = args.values = new_view("counts", MPS_INT64, concurrency, 1);
    OK(mps_parallel_for(context, NULL, mps_range(0, 3 * concurrency), &count_by_thread, &args));
    mps_view counts = fetch(&args.values);
    int64_t total = 0;
    for (int thread = 0; thread < concurrency; thread++)
        total += MPS_AT(int64_t, counts, thread);
    CHECK(total == 3 * concurrency && MPS_AT(int64_t, counts, 1) > 0);
    mps_view_destroy(&counts);
    mps_view_destroy(&args.values);
}

MPS_KERNEL(greet, int, number, i) {
    mps_printf("index %d of %d\n", (int)i, *number);
}

static void a_kernel_can_print(void) {
    FILE *capture = tmpfile();
    fflush(stdout);
    const int saved = dup(STDOUT_FILENO);
    dup2(fileno(capture), STDOUT_FILENO);
    const int number = 42;
    const mps_status launched = mps_parallel_for(context, NULL, mps_range(7, 8), &greet, &number);
    const mps_status fenced = mps_context_fence(context);
    fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    char line[64] = "";
    rewind(capture);
    CHECK(fgets(line, sizeof line, capture) && strcmp(line, "index 7 of 42\n") == 0);
    CHECK(launched == MPS_SUCCESS && fenced == MPS_SUCCESS);
    fclose(capture);
}

static void a_host_only_kernel_is_refused_by_a_gpu(void) {
    bool ran = false;
    bool *const args = &ran;
    const mps_status status =
        mps_parallel_for(context, NULL, mps_range(0, 1), host_only_kernel, &args);
    FAILS(status, on_gpu() ? MPS_ERROR_SPACE : MPS_SUCCESS, on_gpu() ? "is host-only" : NULL);
    CHECK(ran == !on_gpu());
}

static void bad_policies_are_refused_with_the_limit(void) {
    const int none = 0;
    FAILS(mps_parallel_for(context, "back", mps_range(5, 4), &greet, &none), MPS_ERROR_ARGUMENT,
          "\"back\": the range on axis 0 is reversed: its end 4 is below its begin 5");
    FAILS(mps_parallel_for(context, NULL, mps_range_2d(0, 0, 2, 1), &visit_2d, &none),
          MPS_ERROR_ARGUMENT, "\"visit_2d\": the range on axis 1 is reversed");
    FAILS(mps_parallel_for(context, NULL, mps_range(INT64_MIN, INT64_MAX), &greet, &none),
          MPS_ERROR_LIMIT, "limit of 2^62");
    mps_policy policy = mps_range_2d(0, INT64_C(1) << 32, 0, INT64_C(1) << 32);
    FAILS(mps_parallel_for(context, NULL, policy, &visit_2d, &none), MPS_ERROR_LIMIT, "2^62");
    policy.end[0] = policy.tile[0] = 2;
    policy.tile[1] = INT64_MAX;
    FAILS(mps_parallel_for(context, NULL, policy, &visit_2d, &none), MPS_ERROR_LIMIT, "a tile");
    FAILS(mps_parallel_for(context, NULL, policy, &greet, &none), MPS_ERROR_ARGUMENT,
          "runs over a range, but the policy is a rank-2 range");
    policy = mps_range(0, 1);
    FAILS(mps_parallel_for(context, NULL, policy, NULL, &none), MPS_ERROR_ARGUMENT, "kernel is");
    FAILS(mps_parallel_for(context, NULL, policy, &greet, NULL), MPS_ERROR_ARGUMENT, "args is");
    CHECK(mps_parallel_for(NULL, NULL, policy, &greet, &none) == MPS_ERROR_ARGUMENT);
    for (policy.occupancy = -1; policy.occupancy <= 101; policy.occupancy += 102)
        FAILS(mps_parallel_for(context, NULL, policy, &greet, &none), MPS_ERROR_ARGUMENT,
              "expected 0 to 100");
    policy.occupancy = 0;
    policy.chunk = -1;
    FAILS(mps_parallel_for(context, NULL, policy, &greet, &none), MPS_ERROR_ARGUMENT, "chunk size");
}

const test_case test_cases[] = {
    TEST_CASE(a_range_visits_each_index_once),
    TEST_CASE(tiled_ranges_visit_each_index_once_from_any_begin),
    TEST_CASE(atomics_lose_no_update),
    TEST_CASE(thread_ids_are_distinct_and_below_the_concurrency),
    TEST_CASE(a_kernel_can_print),
    TEST_CASE(a_host_only_kernel_is_refused_by_a_gpu),
    TEST_CASE(bad_policies_are_refused_with_the_limit),
    TEST_END,
};
