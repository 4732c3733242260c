/* Users' kernels on the host. Items are cut into chunks, which crews of threads take in turn or as
 * they come free. A crew is one thread, unless the kernel asks for larger teams. Each chunk has
 * partial values of its own, joined in index order, so no schedule changes a result's bits. */
#include "exec/launch.h"
#include "exec/parallel.h"
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

enum {
    /* More chunks even out the load, and fewer contend less for the counter. */
    DYNAMIC_CHUNKS_PER_CREW = 64,
    /* Bounds the memory and the serial work that go into partial values. */
    MAX_PARTIALS = 1 << 16,
    /* Fewer light-weight indices than this take less time than waking a thread. */
    LIGHT_INDICES_PER_THREAD = 4096,
    MAX_SCRATCH_BYTES = 64 << 20,
    /* How long a thread spins at a barrier before it offers its core to one that is late. */
    SPINS_BEFORE_YIELD = 256
};

/* Where a crew's threads wait for each other. */
struct mps_meeting {
    alignas(MPS_CACHE_LINE) atomic_int arrived;
    atomic_uint round;
    const void **offers; /* one a thread */
};

typedef struct {
    const mps_job *job;
    int crews, crew_size;
    int64_t chunk_items, chunks;
    int64_t first, last; /* this pass runs chunks [first, last) */
    int64_t with_prefix; /* a scan knows the prefixes of chunks below this */
    _Atomic int64_t *next;
    char *partials; /* [chunk][thread of the crew] */
    char *scratch;
    int64_t scratch_stride;
    struct mps_meeting *meetings;
} host_plan;

/* The launch that this thread is working for. */
static _Thread_local struct running {
    mps_context *context;
    int thread;
} running;

int mps_host_thread_id(void) {
    return running.thread;
}

void *mps_host_fault(const mps_fault *fault) {
    static _Thread_local alignas(MPS_CACHE_LINE) char spare[sizeof(mps_complex128)];
    mps_fault_raise(running.context ? running.context : fault->view.context, fault);
    return spare;
}

const void *const *mps_host_team_meet(const mps_team *team, const void *mine) {
    struct mps_meeting *meeting = team->meeting;
    if (mine)
        meeting->offers[team->rank] = mine;
    const unsigned round = atomic_load(&meeting->round);
    if (atomic_fetch_add(&meeting->arrived, 1) == team->size - 1) {
        atomic_store(&meeting->arrived, 0);
        atomic_store(&meeting->round, round + 1);
    }
    for (unsigned spins = 0; atomic_load(&meeting->round) == round; spins++)
        if (spins >= SPINS_BEFORE_YIELD)
            sched_yield();
    return meeting->offers;
}

mps_team_limits mps_host_team_limits(const mps_context *context) {
    return (mps_team_limits){context->threads, MAX_SCRATCH_BYTES};
}

/* The crew's next chunk. Its first thread draws for all. */
static int64_t next_chunk(const host_plan *plan, const mps_team *team, int64_t current) {
    if (plan->job->policy.schedule == MPS_SCHEDULE_STATIC)
        return current + plan->crews;
    const int64_t drawn = team->rank == 0 ? atomic_fetch_add(plan->next, 1) : 0;
    if (team->size == 1)
        return drawn;
    const int64_t shared = *(const int64_t *)mps_host_team_meet(team, &drawn)[0];
    mps_team_barrier(team);
    return shared;
}

static void *partial_of(const host_plan *plan, int64_t slot) {
    return plan->partials + slot * (int64_t)plan->job->kernel->value_size;
}

static void run_thread(const void *args, int thread, int threads) {
    (void)threads;
    const host_plan *plan = args;
    const mps_job *job = plan->job;
    const int crew = thread / plan->crew_size;
    mps_chunk chunk = {
        .team = {.league_size = job->work.items,
                 .rank = thread % plan->crew_size,
                 .size = plan->crew_size,
                 .scratch = plan->scratch ? plan->scratch + crew * plan->scratch_stride : NULL,
                 .meeting = plan->meetings ? &plan->meetings[crew] : NULL}};
    const struct running outer = running;
    running = (struct running){job->context, thread};
    for (int64_t index = plan->first + crew; index < plan->last;
         index = next_chunk(plan, &chunk.team, index)) {
        chunk.begin = index * plan->chunk_items;
        chunk.end = mps_min(chunk.begin + plan->chunk_items, job->work.items);
        chunk.outputs = index < plan->with_prefix;
        if (plan->partials)
            chunk.partial = partial_of(plan, index * plan->crew_size + chunk.team.rank);
        job->kernel->run_chunk(&job->work, job->args, &chunk);
    }
    running = outer;
}

static mps_status run_pass(host_plan plan, int64_t first, int64_t last) {
    if (first >= last)
        return MPS_SUCCESS;
    const mps_job *job = plan.job;
    plan.crews = (int)mps_min(plan.crews, last - first);
    plan.first = first;
    plan.last = last;
    alignas(MPS_CACHE_LINE) _Atomic int64_t next = first + plan.crews;
    plan.next = &next;
    const int threads = plan.crews * plan.crew_size;
    if (!mps_host_run(job->context, threads, plan.crew_size, run_thread, &plan))
        return MPS_FAIL(job->context, MPS_ERROR_LIMIT,
                        "\"%s\": a team of %d threads is past the limit that OpenMP grants here",
                        job->label, plan.crew_size);
    return MPS_SUCCESS;
}

static void choose_chunks(host_plan *plan) {
    const mps_job *job = plan->job;
    const mps_policy *policy = &job->policy;
    const int64_t items = mps_max(job->work.items, 1);
    int64_t crews = job->context->serial ? 1 : job->context->threads / plan->crew_size;
    if (policy->light_weight && policy->domain != MPS_DOMAIN_TEAMS)
        crews = mps_min(crews, job->indices / LIGHT_INDICES_PER_THREAD);
    plan->crews = (int)mps_max(1, crews);

    /* A scan's first and last chunks take one pass each, so it has one chunk more than crews. */
    int64_t chunks = plan->crews + (job->kernel->pattern == MPS_PARALLEL_SCAN);
    if (policy->schedule == MPS_SCHEDULE_DYNAMIC)
        chunks *= DYNAMIC_CHUNKS_PER_CREW;
    int64_t length = policy->chunk ? mps_min(policy->chunk, items) : mps_ceil_div(items, chunks);
    if (job->kernel->value_size)
        length = mps_max(length, mps_ceil_div(items, MAX_PARTIALS));
    plan->chunk_items = plan->crews == 1 ? items : length;
    plan->chunks = mps_ceil_div(job->work.items, plan->chunk_items);
}

static mps_status equip_teams(host_plan *plan) {
    mps_context *context = plan->job->context;
    plan->scratch_stride = mps_round_up(plan->job->policy.scratch_bytes, MPS_CACHE_LINE);
    if (plan->scratch_stride > 0)
        MPS_TRY(
            MPS_TAKE(context, MPS_SPACE_HOST, plan->crews * plan->scratch_stride, &plan->scratch));
    if (plan->crew_size == 1)
        return MPS_SUCCESS;
    const void **offers = NULL;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, context->threads, &offers));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, plan->crews, &plan->meetings));
    for (int64_t crew = 0; crew < plan->crews; crew++)
        plan->meetings[crew] = (struct mps_meeting){0, 0, offers + crew * plan->crew_size};
    return MPS_SUCCESS;
}

static mps_status reduce(const host_plan *plan) {
    const mps_kernel *kernel = plan->job->kernel;
    MPS_TRY(run_pass(*plan, 0, plan->chunks));
    kernel->identity(plan->job->result);
    for (int64_t slot = 0; slot < plan->chunks * plan->crew_size; slot++)
        kernel->join(plan->job->result, partial_of(plan, slot));
    return MPS_SUCCESS;
}

/* The first pass finishes chunk 0 and sums the others but the last. The second starts each of the
 * others from the sum of those before it. */
static mps_status scan(host_plan *plan) {
    const mps_kernel *kernel = plan->job->kernel;
    const size_t size = kernel->value_size;
    void *spare = partial_of(plan, plan->chunks);
    plan->with_prefix = 1;
    MPS_TRY(run_pass(*plan, 0, plan->chunks == 1 ? 1 : plan->chunks - 1));
    for (int64_t index = 1; index < plan->chunks - 1; index++) {
        memcpy(spare, partial_of(plan, index - 1), size);
        kernel->join(spare, partial_of(plan, index));
        memcpy(partial_of(plan, index), spare, size);
    }
    if (plan->chunks > 1)
        memmove(partial_of(plan, 1), partial_of(plan, 0), (size_t)(plan->chunks - 1) * size);
    plan->with_prefix = plan->chunks;
    MPS_TRY(run_pass(*plan, 1, plan->chunks));
    memcpy(plan->job->result, partial_of(plan, mps_max(plan->chunks - 1, 0)), size);
    return MPS_SUCCESS;
}

mps_status mps_job_run_on_host(const mps_job *job) {
    const mps_kernel *kernel = job->kernel;
    const bool teams = kernel->domain == MPS_DOMAIN_TEAMS;
    host_plan plan = {job, .crew_size = teams ? (int)mps_max(job->policy.team_size, 1) : 1};
    if (teams)
        MPS_TRY(mps_job_check_team(job, plan.crew_size, mps_host_team_limits(job->context)));
    choose_chunks(&plan);
    if (teams)
        MPS_TRY(equip_teams(&plan));
    if (kernel->pattern == MPS_PARALLEL_FOR)
        return run_pass(plan, 0, plan.chunks);

    const int64_t slots = plan.chunks * plan.crew_size + 1;
    MPS_TRY(mps_workspace_take(job->context, MPS_SPACE_HOST, slots, kernel->value_size,
                               (void **)&plan.partials));
    for (int64_t slot = 0; slot < slots; slot++)
        kernel->identity(partial_of(&plan, slot));
    return kernel->pattern == MPS_PARALLEL_REDUCE ? reduce(&plan) : scan(&plan);
}
