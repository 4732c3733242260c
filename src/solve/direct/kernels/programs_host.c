/* LU programs on the host: a thread takes one pack of members through all of the job's levels. */
#include "exec/launch.h"

#include "solve/direct/kernels/levels.h"

enum {
    /* Arrays up to this size stay in some cache between being swept and being used. */
    SWEPT_BYTES = 8 << 20,
    /* Smaller arrays are done before memory answers, so hints ask for what lies this far on. */
    HINTED_BYTES = 4 << 10,
    /* A task can hide the fetching of so many entries. */
    SUM_FETCHES = 3,
    PATCH_FETCHES = 16
};

/* Reads an array into the cache in order, which memory serves several times faster than the jumps
 * of a program. A burst of prefetch hints would mostly be dropped. */
KERNEL_INLINE void sweep(const scalar *array, int64_t scalars) {
    const int64_t size = sizeof(scalar), bytes = scalars * size;
    if (bytes < HINTED_BYTES)
        for (int64_t at = 0; at < scalars; at += MPS_CACHE_LINE / size)
            pack_prefetch(array, at + HINTED_BYTES / size);
    else if (bytes <= SWEPT_BYTES)
        for (int64_t at = 0; at < bytes; at += MPS_CACHE_LINE)
            (void)((const volatile char *)array)[at];
}

KERNEL_INLINE void look_to_next_pack(const mps_lu_job *job, worker *me) {
    const int64_t member = me->member + PACK_LANES;
    const mps_lu_level counts = job->program.levels[job->program.level_count];
    const int64_t tasks = counts.patch ? counts.patch : counts.sum;
    if (me->count < PACK_LANES || member >= job->values.members || !tasks)
        return;
    const plain_values next = plain_values_of(&job->values, member, 1);
    const int64_t most = !next.first ? 0 : counts.patch ? PATCH_FETCHES : SUM_FETCHES;
    me->fetches = (int)mps_min(mps_max(job->entries / tasks, 1), most);
    me->next = next.first;
    me->next_stride = next.stride;
}

/* A lone worker waits for no one, so it takes the sums between the copies as one list. */
KERNEL_INLINE void run_levels(const mps_lu_job *job, bool eliminates, const worker *me) {
    const mps_lu_program *program = &job->program;
    if (job->first_level == 0)
        copy_level(job, me, eliminates ? COPY_MATRIX : COPY_B);
    if (eliminates && program->patches)
        for (int32_t level = job->first_level; level < job->end_level; level++) {
            run_patches(program, level, me);
            run_sums(program, level, level + 1, me, me->factors);
        }
    else
        run_sums(program, job->first_level, job->end_level, me,
                 eliminates ? me->factors : me->unknowns);
    if (!eliminates && job->end_level == program->level_count)
        copy_level(job, me, COPY_X);
}

KERNEL_INLINE void run_units(const mps_lu_job *shared, int part, int parts, bool eliminates,
                             int width, bool is_shared) {
    const mps_lu_job job = *shared; /* a copy, which no store can alias */
    const int64_t pieces = job.units * job.shares, end = mps_part_begin(pieces, parts, part + 1);
    const bool is_alone = job.first_level == 0 && job.shares == 1;
    for (int64_t piece = mps_part_begin(pieces, parts, part); piece < end; piece++) {
        const int64_t unit = job.shares == 1 ? piece : piece / job.shares;
        worker me = worker_on(&job, unit, 0, width, is_shared, (int)(piece - unit * job.shares),
                              job.shares);
        if (me.member >= 0 && is_alone && !job.is_cached && !is_shared)
            sweep(me.factors.data, job.slots * width);
        if (eliminates)
            look_to_next_pack(&job, &me);
        if (me.member >= 0)
            run_levels(&job, eliminates, &me);
    }
}

static void eliminate_packs(const void *job, int part, int parts) {
    run_units(job, part, parts, true, PACK_LANES, false);
}

static void eliminate_singles(const void *job, int part, int parts) {
    run_units(job, part, parts, true, 1, false);
}

static void substitute_packs(const void *job, int part, int parts) {
    run_units(job, part, parts, false, PACK_LANES, false);
}

static void substitute_singles(const void *job, int part, int parts) {
    run_units(job, part, parts, false, 1, false);
}

static void substitute_shared(const void *job, int part, int parts) {
    run_units(job, part, parts, false, PACK_LANES, true);
}

static mps_status launch(mps_context *context, const char *label, mps_host_body *body,
                         const mps_lu_job *job) {
    const int64_t bytes = job->units * job->program.products * SIMD_BYTES;
    const int64_t parts = mps_min(job->units * job->shares, mps_host_parts(context, bytes));
    mps_host_launch(context, label, (int)parts, body, job);
    return MPS_SUCCESS;
}

static mps_status eliminate(mps_context *context, const mps_lu_job *job) {
    return launch(context, "lu_eliminate", job->width > 1 ? eliminate_packs : eliminate_singles,
                  job);
}

static mps_status substitute(mps_context *context, const mps_lu_job *job) {
    mps_host_body *in_packs = job->is_shared ? substitute_shared : substitute_packs;
    return launch(context, "lu_substitute", job->width > 1 ? in_packs : substitute_singles, job);
}

MPS_KERNEL_TABLE(mps_lu_kernels) = {PACK_LANES, eliminate, substitute};
