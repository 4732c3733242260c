/* The launch of a member kernel, as teams whose threads take items and whose lanes take members. */
#include "mpvector/share.h"
#include <mpsparse/members.h>

enum {
    /* GPU threads in a team. More would limit the registers that a body can have. */
    TEAM_THREADS = 128,
    /* A GPU runs fewer items at once rather than take more scratch than this. */
    GPU_SCRATCH_BYTES = 1 << 30
};

mps_member_policy mps_members(int64_t begin, int64_t end, int64_t members) {
    return (mps_member_policy){.range = mps_range(begin, end), .members = members};
}

static mps_status describe(mps_context *context, const char *label, const mps_member_policy *policy,
                           mps_member_launch *launch) {
    const mps_policy *range = &policy->range;
    *launch = (mps_member_launch){.begin = range->begin[0]};
    if (range->domain != MPS_DOMAIN_RANGE || range->end[0] < range->begin[0])
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "\"%s\": a member kernel needs a range of rank 1 that is not reversed",
                        label);
    if (__builtin_sub_overflow(range->end[0], range->begin[0], &launch->items) ||
        launch->items >= MPS_MAX_INDICES)
        return MPS_FAIL(context, MPS_ERROR_LIMIT, "\"%s\": the range has 2^62 items or more",
                        label);
    if (policy->scratch < 0 || policy->scratch > INT32_MAX)
        return MPS_FAIL(context, policy->scratch < 0 ? MPS_ERROR_ARGUMENT : MPS_ERROR_LIMIT,
                        "\"%s\": scratch is %" PRId64 " bytes a member; expected 0 to %d", label,
                        policy->scratch, INT32_MAX);
    MPS_TRY(mps_share_describe(context, policy->members, &launch->share));
    launch->share.scratch_size = (int32_t)policy->scratch;
    launch->scratch_pitch =
        mps_round_up(policy->scratch * policy->members, mps_on_gpu(context) ? 16 : MPS_CACHE_LINE);
    return MPS_SUCCESS;
}

static mps_policy choose_teams(const mps_context *context, const mps_policy *range,
                               const mps_member_launch *launch) {
    mps_policy teams = mps_teams(launch->items, 1, 1);
    if (mps_on_gpu(context)) {
        const int lanes = (int)mps_min(mps_power_of_two(launch->share.members), MPS_MAX_LANES);
        const int size = TEAM_THREADS / lanes;
        int64_t league = mps_ceil_div(launch->items, size);
        const int64_t affordable = GPU_SCRATCH_BYTES / mps_max(launch->scratch_pitch, 1) / size;
        if (affordable * TEAM_THREADS < mps_context_concurrency(context))
            league = mps_min(league, mps_max(affordable, 1));
        teams = mps_teams(league, size, lanes);
    }
    teams.schedule = range->schedule;
    teams.chunk = range->chunk;
    teams.occupancy = range->occupancy;
    return teams;
}

static mps_status run(mps_context *context, const char *label, mps_policy teams,
                      mps_member_launch launch, const mps_mp_kernel *kernel, const void *args) {
    mps_mp_fault *fault = NULL;
    char *all = NULL;
    MPS_TRY(MPS_TAKE(context, context->space, 1, &fault));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, (int64_t)kernel->size, &all));
    const int64_t running = mps_min(teams.end[0] * teams.team_size,
                                    mps_context_concurrency(context) / teams.vector_length);
    if (launch.scratch_pitch > 0 && running > 0)
        MPS_TRY(mps_workspace_take(context, context->space, running, (size_t)launch.scratch_pitch,
                                   (void **)&launch.share.scratch));
    launch.share.place.fault = fault;
    memcpy(all, &launch, sizeof launch);
    memcpy(all + kernel->args_offset, args, kernel->args_size);

    const mps_mp_fault none = {0};
    MPS_TRY(mps_memory_copy(context, fault, context->space, &none, MPS_SPACE_HOST, sizeof none));
    MPS_TRY(mps_parallel_for(context, label, teams, kernel->teams, all));
    const mps_status status = mps_mp_fault_fetch(context, fault);
    if (status == MPS_SUCCESS)
        return status;
    const mps_message cause = context->error;
    return MPS_FAIL(context, status, "\"%s\": %s", label, cause.text);
}

mps_status mps_parallel_for_members(mps_context *context, const char *label,
                                    mps_member_policy policy, const mps_mp_kernel *kernel,
                                    const void *args) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, kernel);
    MPS_REQUIRE(context, args);
    label = label ? label : kernel->name;
    mps_member_launch launch;
    MPS_TRY(describe(context, label, &policy, &launch));
    const mps_policy teams = choose_teams(context, &policy.range, &launch);
    const mps_mark mark = mps_workspace_mark(context);
    const mps_status status = run(context, label, teams, launch, kernel, args);
    mps_workspace_rewind(context, mark);
    return status;
}
