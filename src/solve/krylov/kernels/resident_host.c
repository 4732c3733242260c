/* Chooses what fills the lanes under the host's resident schedule, and deals members to threads. */
#include "exec/launch.h"
#include "solve/krylov/kernels/by_members.h"
#include "solve/krylov/kernels/by_rows.h"

enum {
    /* A member may take this many times a core's L2. The next level still serves much of that. */
    RESIDENT_CACHES = 24,
    /* The copies that a thread makes at once may take this many. More share more cache lines. */
    COPIED_CACHES = 32,
    /* Below this many bytes a member, the wide schedule's calls cost more than idle threads do. */
    SMALL_BYTES = 512 << 10,
    /* What a method's steps cost for each product, in items of the matrix: for each line, besides
     * one for each vector of a basis, and for their sums and scalars. */
    LINE_COST = 8,
    STEP_COST = 60,
    /* In tenths: the cost of memory past the L2 cache, and of lanes that wait for the slowest. */
    UNCACHED_TENTHS = 20,
    WAITING_TENTHS = 12
};

static schedule open_schedule(const resident_job *job, int part) {
    const mps_round *round = job->round;
    const mps_sliced *sliced = job->sliced;
    pack *const table =
        job->scratch + part * scratch_packs(round, job->lines, job->items, job->copies);
    schedule s = {.k = {.max_iterations = (real)round->max_iterations,
                        .restart = round->restart,
                        .table = (scalar *)table,
                        .pitch = PACK_LANES,
                        .count = PACK_LANES},
                  .a = {job->lines, job->a->rows.offsets, job->a->rows.columns, NULL, NULL},
                  .pitch = pitch_of(job->lines),
                  .vectors = table + mps_round_table(round) + 1,
                  .watch = job->watch,
                  .is_caller = part == 0};
    if (sliced)
        s.a = (pack_matrix){job->lines, sliced->offsets, sliced->columns, sliced->gathers, NULL};
    for (int slot = 0; slot < MPS_KRYLOV_SLOTS; slot++)
        s.slots[slot] = s.vectors + slot * s.pitch;
    return s;
}

static void clear_overhangs(pack *vector, int64_t lines) {
    vector[-1] = vector[lines] = pack_zero();
}

/* A lane's result depends on neither the thread nor the pack that takes it, so threads can claim as
 * they go. */
static void solve_part(const void *opaque, int part, int parts STEP_UNUSED) {
    const resident_job *job = opaque;
    const mps_round *round = job->round;
    schedule s = open_schedule(job, part);
    const int64_t vectors = MPS_KRYLOV_SLOTS + mps_round_basis(round, false);
    pack *const copies = s.vectors + vectors * s.pitch;
    for (int64_t vector = 0; vector < vectors; vector++)
        clear_overhangs(s.vectors + vector * s.pitch, job->lines);
    for (int copy = 0; copy < job->copies; copy++)
        clear_overhangs(part_of(&s, copies + copy * copy_packs(job->lines, job->items), COPY_X),
                        job->lines);
    mps_watch_enter(job->watch);
    for (bool sorts = false; !mps_watch_has_cancelled(job->watch);) {
        const int64_t first = __atomic_fetch_add(job->claimed, job->claim, __ATOMIC_RELAXED);
        if (first >= round->lanes)
            break;
        const int count = (int)mps_min(job->claim, round->lanes - first);
        if (job->sliced) {
            solve_by_rows(&s, job, first, count, copies);
        } else {
            solve_by_members(&s, job, first, count, sorts, copies);
            sorts = is_uneven(round->tally.iterations + first, count);
        }
    }
    mps_watch_leave(job->watch, s.is_caller);
}

/* The time of `turns` solves, in no particular unit. `items` are stored, and cost `cost`. */
static int64_t time_of(const mps_context *context, const mps_round *round, int64_t turns,
                       int64_t lines, int64_t items, int64_t cost) {
    const int64_t basis = mps_round_basis(round, false);
    const int64_t touched = items + (MPS_KRYLOV_SLOTS + basis / 2) * lines;
    const int64_t moved = items + (LINE_COST + basis) * lines;
    const int64_t tenths = touched * SIMD_BYTES > context->cache_bytes ? UNCACHED_TENTHS : 10;
    return turns * (moved * tenths / 10 + cost - items + STEP_COST);
}

/* Puts rows in the lanes where that is likely to be faster. The layout is only made once even a
 * perfect one would be. */
static mps_status choose_lanes(const mps_task *task, resident_job *job) {
    mps_context *context = task->solver->context;
    const mps_round *round = job->round;
    const int64_t turns = mps_ceil_div(round->lanes, context->threads);
    const int64_t slices = mps_ceil_div(job->lines, PACK_LANES);
    const int64_t fewest = mps_ceil_div(job->items, PACK_LANES);
    const int64_t by_members = time_of(context, round, mps_ceil_div(turns, PACK_LANES), job->lines,
                                       job->items, job->items) *
                               WAITING_TENTHS / 10;
    if (PACK_LANES == 1 || time_of(context, round, turns, slices, fewest,
                                   fewest * MPS_ALIGNED_COST / 10) >= by_members)
        return MPS_SUCCESS;
    mps_sliced **kept = &task->solver->sliced[task->op != MPS_OP_NONE];
    if (!*kept)
        MPS_TRY(mps_sliced_create(context, &job->a->rows, round->rows, PACK_LANES, kept));
    const int64_t items = (*kept)->offsets[slices];
    const int64_t cost = (*kept)->cost / 10;
    if (time_of(context, round, turns, slices, items, cost) < by_members) {
        job->sliced = *kept;
        job->lines = slices;
        job->items = items;
    }
    return MPS_SUCCESS;
}

/* Claims are powers of two, to keep within cache lines, and leave each thread a few if they can. */
static void choose_claim(const mps_context *context, int parts, resident_job *job) {
    const mps_entries *a = job->a;
    const int64_t share = parts == 1 ? job->round->lanes : job->round->lanes / (4 * (int64_t)parts);
    if (job->sliced) {
        const int64_t room = COPIED_CACHES * context->cache_bytes / SIMD_BYTES;
        const int64_t most = mps_min(2 * share, room / copy_packs(job->lines, job->items));
        while (job->copies < PACK_LANES && 2 * (int64_t)job->copies <= most)
            job->copies *= 2;
        job->claim = job->copies;
    } else if (parts == 1 || share >= MOST_CLAIM) {
        job->claim = a->is_shared ? MOST_CLAIM
                                  : mps_round_up(mps_min(a->values.width, MOST_CLAIM), PACK_LANES);
    }
}

static mps_status run(const mps_task *task, const mps_round *round, const mps_entries *a) {
    mps_context *context = task->solver->context;
    int64_t claimed = 0;
    mps_watch watch = {.task = task};
    resident_job job = {.round = round,
                        .a = a,
                        .lines = round->rows,
                        .items = task->solver->matrix->graph->host.entries,
                        .copies = 1,
                        .claim = PACK_LANES,
                        .claimed = &claimed,
                        .watch = &watch};
    MPS_TRY(choose_lanes(task, &job));
    const int64_t turns = job.sliced ? round->lanes : mps_ceil_div(round->lanes, PACK_LANES);
    /* A solve passes over its scratch some tens of times. */
    const int64_t bytes = 16 * turns * scratch_packs(round, job.lines, job.items, 1) * SIMD_BYTES;
    const int parts = (int)mps_min(turns, mps_host_parts(context, bytes));
    choose_claim(context, parts, &job);
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST,
                     parts * scratch_packs(round, job.lines, job.items, job.copies), &job.scratch));
    mps_host_launch(context, "resident", parts, solve_part, &job);
    return MPS_SUCCESS;
}

static int64_t lane_scalars(const mps_context *context STEP_UNUSED,
                            const mps_round *round STEP_UNUSED, int64_t entries STEP_UNUSED) {
    return 0;
}

/* The wide schedule keeps all threads busy however few the members are. */
static bool pays(const mps_context *context, const mps_round *round, int64_t entries) {
    const int64_t bytes = scratch_packs(round, round->rows, entries, 1) * (int64_t)sizeof(scalar);
    if (bytes > RESIDENT_CACHES * context->cache_bytes)
        return false;
    return bytes <= SMALL_BYTES || 2 * round->lanes >= context->threads;
}

MPS_KERNEL_TABLE(mps_resident_kernels) = {lane_scalars, pays, run};
