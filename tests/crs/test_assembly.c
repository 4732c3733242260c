/* Assembly from kernels with results known by hand, and its errors. */
#include "support/matrices.h"
#include <stdlib.h>

enum {
    SIZE = 10,
    MEMBERS = 16
};

typedef struct diagonal_args {
    mps_assembly assembly;
    mps_assembly_mode mode;
    int64_t row, column;
} diagonal_args;

static mps_crs *zero_diagonal(mps_form form) {
    triplets pattern = {SIZE, SIZE, 0, 0, NULL};
    for (int i = 0; i < SIZE; i++)
        add_triplet(&pattern, i, i);
    mps_graph *graph = graph_of(&pattern);
    const mps_crs_options options = {MPS_FLOAT64, form, false, NULL};
    mps_crs *matrix = NULL;
    OK(mps_crs_create(graph, MEMBERS, &options, &matrix));
    mps_graph_destroy(graph);
    free_triplets(&pattern);
    return matrix;
}

/* Whether, in every member, entry 0 is `first` and each other entry i is i `step`. */
static bool diagonal_is(const mps_crs *matrix, double first, double step) {
    double expected[SIZE][MEMBERS];
    for (int i = 0; i < SIZE; i++)
        for (int s = 0; s < MEMBERS; s++)
            expected[i][s] = i == 0 ? first : i * step;
    return values_equal(matrix, expected[0]);
}

MPS_INLINE void put_index(mps_share share, const diagonal_args *args, int64_t i, mps_mp value) {
    const int64_t at = args->mode == MPS_ATOMIC_ADD ? 0 : i;
    mps_mp_assemble(share, &args->assembly, args->mode, at, at, mps_mp_fill(value, (double)i));
}

MPS_MP_KERNEL(put_fixed, diagonal_args, args, i, share) {
    MPS_FIXED(mps_mp, value, share, MEMBERS);
    put_index(share, args, i, value);
}

MPS_MP_KERNEL(put_dynamic, diagonal_args, args, i, share) {
    put_index(share, args, i, mps_mp_temporary(&share));
}

static mps_status launch(const mps_mp_kernel *kernel, int members, const diagonal_args *args) {
    mps_member_policy policy = mps_members(0, SIZE, members);
    policy.scratch = sizeof(double);
    return mps_parallel_for_members(context, NULL, policy, kernel, args);
}

/* The second pass tells adding from replacing, and must allocate nothing. */
static void check_mode(const mps_mp_kernel *kernel, mps_assembly_mode mode) {
    mps_crs *matrix = zero_diagonal(MPS_FORM_GENERAL);
    diagonal_args args;
    args.mode = mode;
    for (int pass = 1; pass <= 2; pass++) {
        const int64_t before = mps_memory_get_usage(context, MPS_SPACE_DEFAULT).allocations;
        const uint64_t version = mps_crs_get_info(matrix).version;
        OK(mps_assembly_begin(matrix, &args.assembly));
        OK(launch(kernel, MEMBERS, &args));
        OK(mps_assembly_end(&args.assembly));
        CHECK(pass == 1 || mps_memory_get_usage(context, MPS_SPACE_DEFAULT).allocations == before);
        CHECK(mps_crs_get_info(matrix).version > version);
        CHECK(mode == MPS_ATOMIC_ADD ? diagonal_is(matrix, 45 * pass, 0)
                                     : diagonal_is(matrix, 0, mode == MPS_ADD ? pass : 1));
    }
    mps_crs_destroy(matrix);
}

static void replace_with_fixed_length(void) {
    check_mode(&put_fixed, MPS_REPLACE);
}

static void replace_with_dynamic_length(void) {
    check_mode(&put_dynamic, MPS_REPLACE);
}

static void add_with_fixed_length(void) {
    check_mode(&put_fixed, MPS_ADD);
}

static void add_with_dynamic_length(void) {
    check_mode(&put_dynamic, MPS_ADD);
}

static void atomic_add_with_fixed_length(void) {
    check_mode(&put_fixed, MPS_ATOMIC_ADD);
}

static void atomic_add_with_dynamic_length(void) {
    check_mode(&put_dynamic, MPS_ATOMIC_ADD);
}

static void contended_atomic_adds_lose_nothing(void) {
    mps_crs *matrix = zero_diagonal(MPS_FORM_GENERAL);
    diagonal_args args;
    args.mode = MPS_ATOMIC_ADD;
    OK(mps_assembly_begin(matrix, &args.assembly));
    OK(mps_parallel_for_members(context, NULL, mps_members(0, 50000, MEMBERS), &put_fixed, &args));
    OK(mps_assembly_end(&args.assembly));
    CHECK(diagonal_is(matrix, 25000.0 * 49999, 0));
    mps_crs_destroy(matrix);
}

/* Item 7 strays, to write in one mode and to read in the other. */
MPS_MP_KERNEL(stray, diagonal_args, args, i, share) {
    const mps_mp value = mps_mp_temporary(&share);
    if (i == 7 && args->mode == MPS_ATOMIC_ADD)
        mps_mp_assemble(share, &args->assembly, args->mode, args->row, args->column, mps_mp_of(1));
    if (i == 7 && args->mode == MPS_REPLACE)
        mps_mp_get_entry(value, &args->assembly, args->row, args->column);
    mps_mp_assemble(share, &args->assembly, MPS_REPLACE, i, i, mps_mp_of((double)i));
}

static void an_entry_outside_the_pattern_is_reported_with_its_place(void) {
    static const int64_t places[][2] = {{7, 2}, {2, 7}, {-1, 0}, {SIZE, 3}, {3, 3 + (1LL << 32)}};
    for (int k = 0; k < 4 * COUNT_OF(places); k++) {
        mps_crs *matrix = zero_diagonal(k % 2 ? MPS_FORM_SYMMETRIC : MPS_FORM_GENERAL);
        diagonal_args args;
        args.mode = k / 2 % 2 ? MPS_ATOMIC_ADD : MPS_REPLACE;
        args.row = places[k / 4][0];
        args.column = places[k / 4][1];
        char words[64];
        snprintf(words, sizeof words, "row %lld, column %lld is outside", (long long)args.row,
                 (long long)args.column);
        OK(mps_assembly_begin(matrix, &args.assembly));
        OK(launch(&stray, MEMBERS, &args));
        FAILS(mps_assembly_end(&args.assembly), MPS_ERROR_PATTERN, words);
        CHECK(diagonal_is(matrix, 0, 1));
        OK(mps_assembly_begin(matrix, &args.assembly));
        OK(mps_assembly_end(&args.assembly));
        mps_crs_destroy(matrix);
    }
}

MPS_MP_KERNEL(put_floats, diagonal_args, args, i, share) {
    mps_mpf_assemble(share, &args->assembly, MPS_ADD, i, i, mps_mpf_of(1));
}

static void a_misused_handle_is_named_and_writes_nothing(void) {
    mps_crs *matrix = zero_diagonal(MPS_FORM_GENERAL);
    diagonal_args args;
    memset(&args, 0, sizeof args);
    FAILS(launch(&put_fixed, MEMBERS, &args), MPS_ERROR_ARGUMENT, "before mps_assembly_begin");
    OK(mps_assembly_begin(matrix, &args.assembly));
    FAILS(mps_assembly_begin(matrix, &args.assembly), MPS_ERROR_ARGUMENT, "assembled already");
    OK(launch(&put_floats, MEMBERS, &args));
    FAILS(mps_assembly_end(&args.assembly), MPS_ERROR_TYPE, "is float64, but was used as float32");
    FAILS(mps_assembly_end(&args.assembly), MPS_ERROR_ARGUMENT, "ended already");
    FAILS(launch(&put_fixed, MEMBERS, &args), MPS_ERROR_ARGUMENT, "after mps_assembly_end");
    OK(mps_assembly_begin(matrix, &args.assembly));
    OK(launch(&put_dynamic, 5, &args));
    FAILS(mps_assembly_end(&args.assembly), MPS_ERROR_SHAPE, "has 16 members, but the share has 5");
    CHECK(diagonal_is(matrix, 0, 0));
    mps_crs_destroy(matrix);
}

static void a_begin_that_runs_out_of_memory_can_be_repeated(void) {
    for (int nth = 0; nth < 2; nth++) {
        mps_crs *matrix = zero_diagonal(MPS_FORM_GENERAL);
        mps_assembly assembly;
        fail_allocation(nth);
        const mps_status status = mps_assembly_begin(matrix, &assembly);
        CHECK(status == (fail_allocation(-1) ? MPS_ERROR_MEMORY : MPS_SUCCESS));
        if (status != MPS_SUCCESS)
            OK(mps_assembly_begin(matrix, &assembly));
        OK(mps_assembly_end(&assembly));
        mps_crs_destroy(matrix);
    }
}

const test_case test_cases[] = {
    TEST_CASE(replace_with_fixed_length),
    TEST_CASE(replace_with_dynamic_length),
    TEST_CASE(add_with_fixed_length),
    TEST_CASE(add_with_dynamic_length),
    TEST_CASE(atomic_add_with_fixed_length),
    TEST_CASE(atomic_add_with_dynamic_length),
    TEST_CASE(contended_atomic_adds_lose_nothing),
    TEST_CASE(an_entry_outside_the_pattern_is_reported_with_its_place),
    TEST_CASE(a_misused_handle_is_named_and_writes_nothing),
    TEST_CASE(a_begin_that_runs_out_of_memory_can_be_repeated),
    TEST_END,
};
