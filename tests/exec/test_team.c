/* Teams with their scratch, barrier and nested loops; occupancy; and the limits of both. */
#include "exec/fixtures.h"
#include <mpsparse/reduce.h>

enum {
    LENGTH = 45
};

typedef struct {
    mps_view out;
} team_args;

/* Reverses a run of numbers through scratch, which needs the barrier. */
MPS_TEAM_KERNEL(reverse, team_args, args, team) {
    int64_t *scratch = (int64_t *)team->scratch;
    MPS_TEAM_FOR (team, i, 0, LENGTH / 5)
        MPS_VECTOR_FOR (team, j, 5 * i, 5 * i + 5)
            scratch[j] = (team->league_rank + 1) * LENGTH - 1 - j;
    mps_team_barrier(team);
    MPS_TEAM_FOR (team, i, 0, LENGTH)
        if (team->lane == 0)
            MPS_AT(int64_t, args->out, team->league_rank, i) = scratch[LENGTH - 1 - i];
}

/* Sums i + j over a square by lanes and then by threads. Every lane checks the sum that it gets. */
MPS_TEAM_REDUCE_KERNEL(nested_sums, team_args, mps_sum_i64, args, team, total) {
    int64_t square = 0;
    MPS_TEAM_FOR (team, i, 0, LENGTH) {
        int64_t row = 0;
        MPS_VECTOR_FOR (team, j, 0, LENGTH)
            row += i + j;
        MPS_VECTOR_REDUCE(team, mps_sum_i64, &row);
        square += row == i * LENGTH + LENGTH * (LENGTH - 1) / 2 ? row : -1;
    }
    MPS_TEAM_REDUCE(team, mps_sum_i64, &square);
    if (square != LENGTH * LENGTH * (LENGTH - 1))
        MPS_AT(int64_t, args->out, 0) = -1;
    if (mps_team_leads(team))
        *total += team->league_rank + team->league_size;
}

static void teams_of_any_shape_share_scratch_and_reduce(void) {
    const int shapes[][2] = {{0, 0}, {1, 1}, {2, 4}, {3, 2}, {3, 32}, {0, 8}, {37, 1}, {21, 4}};
    const int64_t leagues[] = {0, 1, 50};
    for (int k = 0; k < COUNT_OF(shapes) * COUNT_OF(leagues); k++) {
        const int *shape = shapes[k / COUNT_OF(leagues)];
        const int64_t league = leagues[k % COUNT_OF(leagues)];
        if (!on_gpu() && shape[0] > mps_context_concurrency(context))
            continue;
        describe_case("%d teams of %d x %d", (int)league, shape[0], shape[1]);
        mps_policy policy = variant_of(mps_teams(league, shape[0], shape[1]), k);
        policy.scratch_bytes = LENGTH * sizeof(int64_t);
        team_args args = {new_view("out", MPS_INT64, league, LENGTH)};
        int64_t total = -1;
        OK(mps_parallel_for(context, NULL, policy, &reverse, &args));
        OK(mps_parallel_reduce(context, NULL, policy, &nested_sums, &args, &total, MPS_SPACE_HOST));
        CHECK(total == league * (league - 1) / 2 + league * league);
        CHECK(holds_sequence(&args.out, 0, 1));
        mps_view_destroy(&args.out);
    }
}

static void several_teams_run_at_once_or_one_at_a_time(void) {
    OK(mps_context_set_threads(context, 4));
    for (int k = 0; k < 4; k++) {
        const bool serial = k >= 2;
        OK(mps_context_set_serial(context, serial));
        mps_policy policy = variant_of(mps_teams(on_gpu() && !serial ? 5000 : 40, 2, 1), k);
        policy.scratch_bytes = LENGTH * sizeof(int64_t);
        team_args args = {new_view("out", MPS_INT64, policy.end[0], LENGTH)};
        OK(mps_parallel_for(context, NULL, policy, &reverse, &args));
        CHECK((threads_launched() == 2) == serial);
        CHECK(holds_sequence(&args.out, 0, 1));
        mps_view_destroy(&args.out);
    }
}

static void teams_work_up_to_the_limits_and_name_them_beyond(void) {
    mps_team_limits limits;
    OK(mps_kernel_team_limits(context, &reverse, &limits));
    team_args args = {new_view("out", MPS_INT64, 2, LENGTH)};
    mps_policy policy = mps_teams(2, limits.threads, 1);
    policy.scratch_bytes = limits.scratch_bytes;
    OK(mps_parallel_for(context, NULL, policy, &reverse, &args));
    CHECK(holds_sequence(&args.out, 0, 1));
    char words[64];
    policy.scratch_bytes++;
    snprintf(words, sizeof words, "scratch are past the limit of %d", (int)limits.scratch_bytes);
    FAILS(mps_parallel_for(context, NULL, policy, &reverse, &args), MPS_ERROR_LIMIT, words);
    snprintf(words, sizeof words, "threads is past the limit of %d", limits.threads);
    FAILS(mps_parallel_for(context, NULL, mps_teams(1, limits.threads + 1, 1), &reverse, &args),
          MPS_ERROR_LIMIT, words);
    FAILS(mps_parallel_for(context, NULL, mps_teams(1, 1, 3), &reverse, &args), MPS_ERROR_ARGUMENT,
          "a power of two up to 32");
    FAILS(mps_parallel_for(context, NULL, mps_teams(-1, 1, 1), &reverse, &args), MPS_ERROR_ARGUMENT,
          "the league size is -1");
    mps_view_destroy(&args.out);
}

MPS_KERNEL(count_range, team_args, args, i) {
    MPS_AT(int64_t, args->out, 0) += 1;
}

MPS_KERNEL_2D(count_square, team_args, args, i, j) {
    MPS_AT(int64_t, args->out, 0) += 1;
}

MPS_TEAM_KERNEL(count_team, team_args, args, team) {
    if (mps_team_leads(team))
        MPS_AT(int64_t, args->out, 0) += 1;
}

/* By CUDA's own account, the last launch came within one block of the desired occupancy. */
static void check_occupancy(const mps_kernel *kernel, int desired) {
    const mps_launch_shape shape = mps_context_last_launch(context);
    CHECK((shape.shared_bytes > 0) == (on_gpu() && desired > 0));
#ifdef __CUDACC__
    if (!on_gpu())
        return;
    const int threads = shape.threads[0] * shape.threads[1];
    int blocks = 0;
    REQUIRE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel->device.function, threads,
                                                          shape.shared_bytes) == cudaSuccess);
    const int full =
        mps_context_concurrency(context) / mps_context_get_info(context).multiprocessors;
    const int allowed = desired ? full * desired / 100 / threads : full / threads;
    CHECK(desired ? blocks == (allowed ? allowed : 1) : 2 * blocks > allowed);
#else
    (void)kernel;
#endif
}

static void a_desired_occupancy_limits_resident_blocks(void) {
    const mps_kernel *const kernels[] = {&count_range, &count_team, &count_square};
    mps_policy policies[] = {mps_range(0, 1), mps_teams(1, MPS_AUTO, MPS_AUTO),
                             mps_range_2d(0, 1, 0, 1)};
    const int steps[] = {0, 33, 24, 24, 0};
    team_args args = {new_view("count", MPS_INT64, 1, 1)};
    for (int k = 0; k < COUNT_OF(kernels); k++)
        for (int step = 0; step < COUNT_OF(steps); step++) {
            describe_case("%s, step %d", kernels[k]->name, step);
            policies[k].occupancy = steps[step];
            policies[k].light_weight = step >= 3;
            OK(mps_parallel_for(context, NULL, policies[k], kernels[k], &args));
            check_occupancy(kernels[k], steps[step]);
        }
    CHECK(integer_at(&args.out, 0) == 15);
    mps_view_destroy(&args.out);
}

const test_case test_cases[] = {
    TEST_CASE(teams_of_any_shape_share_scratch_and_reduce),
    TEST_CASE(several_teams_run_at_once_or_one_at_a_time),
    TEST_CASE(teams_work_up_to_the_limits_and_name_them_beyond),
    TEST_CASE(a_desired_occupancy_limits_resident_blocks),
    TEST_END,
};
