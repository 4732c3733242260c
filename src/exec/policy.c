/* Making policies, checking them, and cutting them into items of work. */
#include "exec/parallel.h"

enum {
    MAX_VECTOR_LENGTH = 32,
    /* A default tile on the host: enough indices to hide the cost of finding it. */
    HOST_TILE = 4096,
    /* Default tiles for each host thread, at least, where the range allows: these even out. */
    HOST_TILES_PER_THREAD = 16,
    /* The same on the GPU, as indices for each thread of a block. */
    GPU_TILE_DEPTH = 4
};

mps_policy mps_range(int64_t begin, int64_t end) {
    return (mps_policy){MPS_DOMAIN_RANGE, .begin = {begin}, .end = {end}};
}

mps_policy mps_range_2d(int64_t begin0, int64_t end0, int64_t begin1, int64_t end1) {
    return (mps_policy){MPS_DOMAIN_RANGE_2D, .begin = {begin0, begin1}, .end = {end0, end1}};
}

mps_policy mps_range_3d(int64_t begin0, int64_t end0, int64_t begin1, int64_t end1, int64_t begin2,
                        int64_t end2) {
    return (mps_policy){MPS_DOMAIN_RANGE_3D, .begin = {begin0, begin1, begin2},
                        .end = {end0, end1, end2}};
}

mps_policy mps_teams(int64_t league_size, int team_size, int vector_length) {
    return (mps_policy){MPS_DOMAIN_TEAMS, .end = {league_size}, .team_size = team_size,
                        .vector_length = vector_length};
}

static mps_status check_between(const mps_job *job, const char *field, int64_t value,
                                int64_t most) {
    if (value >= 0 && value <= most)
        return MPS_SUCCESS;
    if (most == INT64_MAX)
        return MPS_FAIL(job->context, MPS_ERROR_ARGUMENT,
                        "\"%s\": %s is %" PRId64 "; expected 0 or more", job->label, field, value);
    return MPS_FAIL(job->context, MPS_ERROR_ARGUMENT,
                    "\"%s\": %s is %" PRId64 "; expected 0 to %" PRId64, job->label, field, value,
                    most);
}

static mps_status check_settings(const mps_job *job) {
    const mps_policy *policy = &job->policy;
    MPS_TRY(check_between(job, "the schedule", policy->schedule, MPS_SCHEDULE_DYNAMIC));
    MPS_TRY(check_between(job, "the occupancy", policy->occupancy, 100));
    MPS_TRY(check_between(job, "the chunk size", policy->chunk, INT64_MAX));
    for (int axis = 0; axis < 3; axis++)
        MPS_TRY(check_between(job, "a tile's extent", policy->tile[axis], INT64_MAX));
    if (policy->domain != MPS_DOMAIN_TEAMS)
        return MPS_SUCCESS;
    MPS_TRY(check_between(job, "the league size", policy->end[0], MPS_MAX_INDICES));
    MPS_TRY(check_between(job, "a league's begin", policy->begin[0], 0));
    MPS_TRY(check_between(job, "the team size", policy->team_size, INT64_MAX));
    MPS_TRY(check_between(job, "the scratch size", policy->scratch_bytes, INT64_MAX));
    const int lanes = policy->vector_length;
    if (lanes < 0 || lanes > MAX_VECTOR_LENGTH || (lanes & (lanes - 1)) != 0)
        return MPS_FAIL(job->context, MPS_ERROR_ARGUMENT,
                        "\"%s\": the vector length is %d; expected a power of two up to %d",
                        job->label, lanes, MAX_VECTOR_LENGTH);
    return MPS_SUCCESS;
}

/* Copies the policy's axes to the last `rank` of the work's. */
static mps_status measure(mps_job *job, int rank) {
    mps_work *work = &job->work;
    *work = (mps_work){.extent = {1, 1, 1}, .tile = {1, 1, 1}, .tiles = {1, 1, 1}};
    bool too_many = false;
    bool empty = false;
    job->indices = 1;
    for (int axis = 0; axis < rank; axis++) {
        const int64_t begin = job->policy.begin[axis];
        const int64_t end = job->policy.end[axis];
        if (end < begin)
            return MPS_FAIL(job->context, MPS_ERROR_ARGUMENT,
                            "\"%s\": the range on axis %d is reversed: its end %" PRId64
                            " is below its begin %" PRId64,
                            job->label, axis, end, begin);
        const int place = 3 - rank + axis;
        work->begin[place] = begin;
        work->tile[place] = job->policy.tile[axis];
        too_many |= __builtin_sub_overflow(end, begin, &work->extent[place]);
        too_many |= __builtin_mul_overflow(job->indices, work->extent[place], &job->indices);
        empty |= end == begin;
    }
    if (!empty && (too_many || job->indices > MPS_MAX_INDICES))
        return MPS_FAIL(job->context, MPS_ERROR_LIMIT,
                        "\"%s\": the range has more indices than the limit of 2^62", job->label);
    work->items = job->indices;
    return MPS_SUCCESS;
}

static int64_t default_tile_volume(const mps_job *job) {
    const int64_t per_thread = job->indices / mps_context_concurrency(job->context);
    if (mps_on_gpu(job->context))
        return MPS_BLOCK_THREADS * mps_max(1, mps_min(per_thread, GPU_TILE_DEPTH));
    return mps_max(1, mps_min(per_thread / HOST_TILES_PER_THREAD, HOST_TILE));
}

/* Extents that the policy leaves open are filled from the fastest axis outward. */
static mps_status cut_into_tiles(mps_job *job) {
    mps_work *work = &job->work;
    const int64_t wanted = default_tile_volume(job);
    int64_t volume = 1;
    work->items = 1;
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t tile = work->tile[axis] ? work->tile[axis] : mps_max(1, wanted / volume);
        work->tile[axis] = mps_min(tile, work->extent[axis]);
        work->tiles[axis] = mps_ceil_div(work->extent[axis], work->tile[axis]);
        work->items *= work->tiles[axis];
        volume *= work->tile[axis];
    }
    if (volume > INT32_MAX)
        return MPS_FAIL(job->context, MPS_ERROR_LIMIT,
                        "\"%s\": a tile has %" PRId64 " indices, past the limit of %d", job->label,
                        volume, INT32_MAX);
    return MPS_SUCCESS;
}

mps_status mps_job_plan(mps_job *job) {
    static const struct {
        const char *name;
        int rank;
    } domains[] = {{"a range", 1}, {"a rank-2 range", 2}, {"a rank-3 range", 3}, {"teams", 1}};
    const mps_domain domain = job->policy.domain;
    MPS_TRY(check_between(job, "the policy's domain", domain, MPS_DOMAIN_TEAMS));
    if (domain != job->kernel->domain)
        return MPS_FAIL(job->context, MPS_ERROR_ARGUMENT,
                        "\"%s\": the kernel runs over %s, but the policy is %s", job->label,
                        domains[job->kernel->domain].name, domains[domain].name);
    MPS_TRY(check_settings(job));
    MPS_TRY(measure(job, domains[domain].rank));
    return domains[domain].rank > 1 && job->indices > 0 ? cut_into_tiles(job) : MPS_SUCCESS;
}

mps_status mps_job_check_team(const mps_job *job, int64_t threads, mps_team_limits limits) {
    if (threads > limits.threads)
        return MPS_FAIL(job->context, MPS_ERROR_LIMIT,
                        "\"%s\": a team of %" PRId64 " threads is past the limit of %d on %s",
                        job->label, threads, limits.threads, job->context->name);
    if (job->policy.scratch_bytes > limits.scratch_bytes)
        return MPS_FAIL(
            job->context, MPS_ERROR_LIMIT,
            "\"%s\": %" PRId64 " bytes of scratch are past the limit of %" PRId64 " on %s",
            job->label, job->policy.scratch_bytes, limits.scratch_bytes, job->context->name);
    return MPS_SUCCESS;
}
