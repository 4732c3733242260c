/* MP vectors in kernels: broadcasts, masks, statistics, atomics, printing and each kind of fault.
 */
#include "support/families.h"
#include "support/matrices.h"
#include <stdlib.h>
#include <unistd.h>

typedef struct scalar_args {
    mps_vector x, y, out;
    int choice;
} scalar_args;

/* x and y have one row, and `out` has `results`. */
static scalar_args open_args(const double *x, int x_members, const double *y, int y_members,
                             int results, int members) {
    scalar_args args;
    args.choice = 0;
    args.x = vector_of_reals(MPS_FLOAT64, x, 1, x_members);
    args.y = vector_of_reals(MPS_FLOAT64, y, 1, y_members);
    OK(mps_vector_create(context, "out", MPS_FLOAT64, results, 1, members, &args.out));
    return args;
}

static void close_args(scalar_args *args) {
    mps_vector_destroy(&args->x);
    mps_vector_destroy(&args->y);
    mps_vector_destroy(&args->out);
}

static mps_status launch(const mps_mp_kernel *kernel, int items, int members,
                         const scalar_args *args) {
    mps_member_policy policy = mps_members(0, items, members);
    policy.scratch = sizeof(double) + 2;
    return mps_parallel_for_members(context, NULL, policy, kernel, args);
}

#define AT(vector, row) mps_mp_at(share, &args->vector, row, 0)

static const double counting[] = {1, 2, 3, 4};

MPS_MP_KERNEL(max_and_sum, scalar_args, args, i, share) {
    mps_mp_max(AT(out, 0), AT(x, 0), AT(y, 0));
    mps_mp_add(AT(out, 1), AT(x, 0), AT(y, 0));
}

static void max_goes_member_by_member(void) {
    const double x[] = {1, 4}, y[] = {3, 2}, expected[] = {3, 4, 4, 6};
    scalar_args args = open_args(x, 2, y, 2, 2, 2);
    OK(launch(&max_and_sum, 1, 2, &args));
    CHECK(vector_equals(&args.out, expected));
    close_args(&args);
}

static void one_member_broadcasts(void) {
    const double y[] = {2.5}, expected[] = {2.5, 2.5, 3, 4, 3.5, 4.5, 5.5, 6.5};
    scalar_args args = open_args(counting, 4, y, 1, 2, 4);
    OK(launch(&max_and_sum, 1, 4, &args));
    CHECK(vector_equals(&args.out, expected));
    close_args(&args);
}

static void four_members_and_two_are_an_error_and_give_nan(void) {
    const double y[] = {10, 20};
    scalar_args args = open_args(counting, 4, y, 2, 2, 4);
    FAILS(launch(&max_and_sum, 1, 4, &args), MPS_ERROR_SHAPE, "has 2 members, but the share has 4");
    mps_complex128 *out = read_view(&args.out.view);
    for (int k = 0; k < 8; k++)
        CHECK(isnan(out[k].re));
    free(out);
    close_args(&args);
}

enum {
    SUMMARIES = 14
};

/* Each result fills a row, which shows that every lane got it. */
OUT_OF_LINE void summarise(mps_share share, const scalar_args *args, int64_t i, mps_mp x,
                           mps_mask p, mps_mask q) {
    double results[SUMMARIES];
    mps_mp_copy(x, AT(x, 0));
    results[0] = mps_mp_sum(x);
    results[1] = mps_mp_mean(x);
    results[2] = mps_mp_variance(x);
    results[3] = mps_mp_smallest(x);
    results[4] = mps_mp_largest(x);
    results[5] = mps_mp_member(x, share.members - 1);
    results[6] = mps_mask_any(mps_mp_is_nan(p, x));
    results[7] = mps_mask_any(mps_mp_equal(p, x, mps_mp_of(1)));
    results[8] = mps_mask_all(p);
    mps_mp_less_equal(q, x, mps_mp_of(2));
    results[9] = (double)mps_mask_count(mps_mask_and(q, q, mps_mask_not(p, p)));
    results[10] = mps_mask_all(mps_mask_or(q, q, p));
    results[11] = mps_mp_sum(mps_mp_copy_where(x, p, mps_mp_of(-1)));

    MPS_FIXED(mps_mp, one, share, 1);
    mps_mp_set(one, 0, 7);
    results[12] = mps_mp_sum(mps_mp_copy(x, mps_mp_add(one, one, one))) + mps_mp_sum(one);
    MPS_EACH_MEMBER (s, share) {
        mps_mp_set(x, s, mps_mp_get(x, s) * (double)s);
    }
    results[13] = mps_mp_sum(x);
    for (int k = 0; k < SUMMARIES; k++)
        mps_mp_fill(AT(out, i * SUMMARIES + k), results[k]);
}

#define SUMMARISE_FIXED(length)                                                                    \
    if (args->choice && share.members == (length)) {                                               \
        MPS_FIXED(mps_mp, x, share, length);                                                       \
        MPS_FIXED_ARRAY(mps_mask, masks, share, length, 2);                                        \
        summarise(share, args, i, x, mps_mask_item(masks, 0), mps_mask_item(masks, 1));            \
        return;                                                                                    \
    }

MPS_MP_KERNEL(summaries, scalar_args, args, i, share) {
    /* clang-format off */
    SUMMARISE_FIXED(1) SUMMARISE_FIXED(3) SUMMARISE_FIXED(4) SUMMARISE_FIXED(17) SUMMARISE_FIXED(33)
        /* clang-format on */
        const mps_mp x = mps_mp_temporary(&share);
    const mps_mask_array masks = mps_mask_temporaries(&share, 2);
    summarise(share, args, i, x, mps_mask_item(masks, 0), mps_mask_item(masks, 1));
}

/* Members 1, ..., n, in enough items that several share a warp. */
static void check_summaries(int members, bool fixed) {
    enum {
        ITEMS = 37
    };
    const double n = members;
    const double expected[SUMMARIES] = {n * (n + 1) / 2,
                                        (n + 1) / 2,
                                        (n * n - 1) / 12,
                                        1,
                                        n,
                                        n,
                                        0,
                                        1,
                                        n == 1 ? 1.0 : 0.0,
                                        n > 1 ? 1.0 : 0.0,
                                        0,
                                        2 - n,
                                        14 * n + 14,
                                        7 * n * (n - 1)};
    double *x = (double *)calloc((size_t)members, sizeof *x);
    for (int s = 0; s < members; s++)
        x[s] = s + 1;
    scalar_args args = open_args(x, members, x, 1, ITEMS * SUMMARIES, members);
    args.choice = fixed;
    OK(launch(&summaries, ITEMS, members, &args));
    mps_complex128 *out = read_view(&args.out.view);
    int wrong = 0;
    for (int k = 0; k < ITEMS * SUMMARIES * members; k++)
        wrong += !(fabs(out[k].re - expected[k / members % SUMMARIES]) <= 1e-13 * n * n);
    CHECK(wrong == 0);
    free(out);
    free(x);
    close_args(&args);
}

static void masks_and_statistics_cover_all_members(void) {
    static const int lengths[] = {1, 3, 4, 17, 33, 1000};
    for (int k = 0; k < 2 * COUNT_OF(lengths); k++) {
        describe_case("%d members, %s", lengths[k / 2], k % 2 ? "fixed" : "dynamic");
        check_summaries(lengths[k / 2], k % 2);
    }
}

static void a_nan_shows_in_any_and_in_the_statistics(void) {
    const double x[] = {1, NAN};
    scalar_args args = open_args(x, 2, x, 1, SUMMARIES, 2);
    OK(launch(&summaries, 1, 2, &args));
    mps_complex128 *out = read_view(&args.out.view);
    for (int k = 0; k < 2 * 6; k++)
        CHECK(isnan(out[k].re));
    CHECK(out[2 * 6].re == 1 && out[2 * 6 + 1].re == 1);
    free(out);
    close_args(&args);
}

MPS_MP_KERNEL(accumulate, scalar_args, args, i, share) {
    mps_mp_atomic_add(AT(out, 0), AT(x, 0));
    mps_mp_atomic_add(AT(y, 0), mps_mp_of(1));
}

static void atomic_adds_count_each_item_once(void) {
    const double zero[] = {0}, items[] = {20000}, expected[] = {20000, 40000, 60000};
    scalar_args args = open_args(counting, 3, zero, 1, 1, 3);
    OK(launch(&accumulate, 20000, 3, &args));
    CHECK(vector_equals(&args.out, expected));
    CHECK(vector_equals(&args.y, items));
    close_args(&args);
}

MPS_MP_KERNEL(misuse, scalar_args, args, i, share) {
    MPS_FIXED_ARRAY(mps_mp, pair, share, 4, 2);
    const mps_mp first = mps_mp_fill(mps_mp_item(pair, 0), 1);
    if (args->choice == 0)
        mps_mp_copy(AT(y, 0), first);
    if (args->choice == 1)
        mps_mp_fill(AT(out, 5), 1);
    if (args->choice == 2)
        mps_mpf_fill(mps_mpf_at(share, &args->out, 0, 0), 1);
    if (args->choice == 3)
        mps_mp_fill(mps_mp_temporaries(&share, 2).first, 1);
    if (args->choice == 4)
        mps_mp_exp(mps_mp_of(0), first);
    if (args->choice == 5)
        mps_mp_fill(mps_mp_item(pair, 2), 1);
    if (args->choice == 6)
        mps_mp_set(first, 4, 1);
    if (args->choice == 7)
        mps_mp_fill(AT(x, 0), mps_mp_get(first, 2));
}

static void each_misuse_is_named(void) {
    static const struct {
        mps_status status;
        const char *words;
    } faults[] = {
        {MPS_ERROR_SHAPE, "\"misuse\": an operand has 4 members, but its destination has 1"},
        {MPS_ERROR_ARGUMENT, "index 5 into \"out\" is outside its extent of 1"},
        {MPS_ERROR_TYPE, "\"out\" is float64, but was used as float32"},
        {MPS_ERROR_LIMIT, "need at least 16 bytes of scratch a member, but the launch has 10"},
        {MPS_ERROR_ARGUMENT, "is a constant"},
        {MPS_ERROR_ARGUMENT, "index 2 into an MP vector"},
        {MPS_ERROR_ARGUMENT, "index 4 into an MP vector"},
    };
    const double zeros[] = {0, 0, 0, 0};
    scalar_args args = open_args(counting, 4, counting, 1, 1, 4);
    for (args.choice = 0; args.choice < COUNT_OF(faults); args.choice++)
        FAILS(launch(&misuse, 1, 4, &args), faults[args.choice].status, faults[args.choice].words);
    CHECK(vector_equals(&args.out, zeros));
    if (on_gpu())
        FAILS(launch(&misuse, 1, 4, &args), MPS_ERROR_ARGUMENT, "another lane holds");
    args.choice = -1;
    FAILS(launch(&misuse, 1, 3, &args), MPS_ERROR_SHAPE, "has 4 members, but the share has 3");
    FAILS(launch(&misuse, 1, 0, &args), MPS_ERROR_ARGUMENT, "members is 0");
    FAILS(launch(&misuse, -1, 4, &args), MPS_ERROR_ARGUMENT, "reversed");
    OK(launch(&misuse, 0, 3, &args));
    OK(launch(&misuse, 1, 4, &args));
    close_args(&args);
}

MPS_MP_KERNEL(show, scalar_args, args, i, share) {
    MPS_FIXED(mps_mpz, z, share, 3);
    mps_mp_print("x%s", AT(x, 0));
    mps_mpz_print(NULL, mps_mpz_from_parts(z, AT(x, 0), mps_mp_of(-0.5)));
}

static void a_kernel_prints_each_member_once(void) {
    scalar_args args = open_args(counting, 3, counting, 1, 1, 3);
    FILE *file = tmpfile();
    fflush(stdout);
    const int terminal = dup(STDOUT_FILENO);
    dup2(fileno(file), STDOUT_FILENO);
    const mps_status status = launch(&show, 1, 3, &args);
    const mps_status fenced = mps_context_fence(context);
    fflush(stdout);
    dup2(terminal, STDOUT_FILENO);
    close(terminal);
    char text[128] = "";
    rewind(file);
    CHECK(status == MPS_SUCCESS && fenced == MPS_SUCCESS);
    CHECK(fread(text, 1, sizeof text - 1, file) > 0);
    CHECK(strcmp(text, "x%s = [1, 2, 3]\n[1-0.5i, 2-0.5i, 3-0.5i]\n") == 0);
    fclose(file);
    close_args(&args);
}

static void host_code_uses_mp_vectors_outside_kernels(void) {
    mps_complex64 values[] = {{1, 2}, {2, 4}, {3, 6}};
    const mps_view view = mps_view_of_array(MPS_COMPLEX64, values, 1, 3);
    mps_mp_fault fault;
    mps_share share;
    OK(mps_share_on_host(context, 3, &fault, &share));
    const mps_mpc z = mps_mpc_in(share, &view, 0);
    CHECK(mps_mpc_mean(z).re == 2 && mps_mpc_sum(z).im == 12 && mps_mpc_member(z, 1).im == 4);
    CHECK(fabs(mps_mpc_variance(z) - 10.0 / 3) < 1e-6);
    CHECK(mps_mpc_get(mps_mpc_atomic_add(z, z), 2).im == 12);
    OK(mps_mp_fault_check(context, &fault));
    mps_mpc_add(z, z, mps_mpc_wrap(share, values, 2, 1));
    FAILS(mps_mp_fault_check(context, &fault), MPS_ERROR_SHAPE, "has 2 members");
    CHECK(isnan(values[2].re));
}

enum {
    TERMS = 100,
    PARTS = 7
};

MPS_MP_KERNEL(sum_squares, scalar_args, args, part, share) {
    const mps_mp sum = mps_mp_fill(AT(out, part), 0);
    for (int64_t i = part; i < TERMS; i += PARTS)
        mps_mp_madd(sum, AT(x, i), AT(x, i), sum);
}

static void partial_sums_and_a_dot_reduce_mp_vectors(void) {
    enum {
        MEMBERS = 33
    };
    static const double ones[PARTS] = {1, 1, 1, 1, 1, 1, 1};
    double x[TERMS * MEMBERS], expected[MEMBERS] = {0};
    for (int k = 0; k < TERMS * MEMBERS; k++) {
        x[k] = k;
        expected[k % MEMBERS] += x[k] * x[k];
    }
    scalar_args args = {vector_of_reals(MPS_FLOAT64, x, TERMS, MEMBERS),
                        vector_of_reals(MPS_FLOAT64, ones, PARTS, 1),
                        vector_of_reals(MPS_FLOAT64, x, PARTS, MEMBERS), 0};
    mps_vector total = vector_of_reals(MPS_FLOAT64, x, 1, MEMBERS);
    OK(launch(&sum_squares, PARTS, MEMBERS, &args));
    OK(mps_vector_dot(context, &args.y, &args.out, &total));
    CHECK(vector_equals(&total, expected));
    mps_vector_destroy(&total);
    close_args(&args);
}

const test_case test_cases[] = {
    TEST_CASE(max_goes_member_by_member),
    TEST_CASE(one_member_broadcasts),
    TEST_CASE(four_members_and_two_are_an_error_and_give_nan),
    TEST_CASE(masks_and_statistics_cover_all_members),
    TEST_CASE(a_nan_shows_in_any_and_in_the_statistics),
    TEST_CASE(atomic_adds_count_each_item_once),
    TEST_CASE(each_misuse_is_named),
    TEST_CASE(a_kernel_prints_each_member_once),
    TEST_CASE(host_code_uses_mp_vectors_outside_kernels),
    TEST_CASE(partial_sums_and_a_dot_reduce_mp_vectors),
    TEST_END,
};
