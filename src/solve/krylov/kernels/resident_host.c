/* The Krylov methods under the host's resident schedule. A thread copies a pack of members next to
 * its vectors, and takes them through every round and judgement while all of that stays in cache.
 */
#include "exec/launch.h"
#include "solve/kernels/verdict.h"
#include "solve/krylov/kernels/method.h"

enum {
    /* A pack may take this many times a core's L2. Past it, the next level still serves, and the
     * wide schedule would need four times the room. */
    RESIDENT_CACHES = 24,
    /* Below this many bytes a pack, the wide schedule's calls cost more than idle lanes do. */
    SMALL_PACK_BYTES = 128 << 10,
    /* Threads claim runs of lanes that span whole slots of a tile. */
    CLAIM_PACKS = MPS_TILE_BYTES / SIMD_BYTES
};

typedef struct schedule {
    lanes k;
    int64_t rows, pitch;
    const int64_t *offsets;
    const int32_t *columns;
    pack *values;
    pack *vectors; /* the slots' own, then the basis */
    pack *slots[MPS_KRYLOV_SLOTS];
} schedule;

#define KRYLOV_DRIVER static

typedef void row_body(const lanes *, pack *, pack *);

KERNEL_INLINE void sweep(schedule *s, unsigned flags, int sums, row_body *body, pack *totals) {
    lanes k = s->k;
    const pack_mask live = live_lanes(flags, k.status);
    const int64_t rows = s->rows;
    pack *slots[MPS_KRYLOV_SLOTS];
    memcpy(slots, s->slots, sizeof slots);
    if (flags & FINISHES)
        k.alpha = weight_of(&k);
    for (int64_t row = 0; row < rows; row++) {
        pack v[MPS_KRYLOV_SLOTS], terms[STEP_MAX_TERMS];
        KERNEL_UNROLL
        for (int slot = 0; slot < MPS_KRYLOV_SLOTS; slot++)
            v[slot] = flags & READS(slot) ? slots[slot][row] : pack_zero();
        body(&k, v, terms);
        KERNEL_UNROLL
        for (int slot = 0; slot < MPS_KRYLOV_SLOTS; slot++)
            if (flags & WRITES(slot))
                slots[slot][row] =
                    flags & READS(slot) ? pack_select(live, v[slot], slots[slot][row]) : v[slot];
        KERNEL_UNROLL
        for (int term = 0; term < sums; term++)
            totals[term] = pack_add(totals[term], terms[term]);
    }
}

#define KRYLOV_STEP(name, flags, sums, end)                                                        \
    static bool name(schedule *s) {                                                                \
        pack totals[STEP_MAX_TERMS] = {0};                                                         \
        sweep(s, flags, sums, name##_row, totals);                                                 \
        end(&s->k, totals);                                                                        \
        return mask_any(live_lanes(flags, s->k.status));                                           \
    }

/* Two sums a row hide half the latency of the multiply-adds. */
static __attribute__((noinline)) bool multiply(schedule *s, int from, int to) {
    const pack *x = s->slots[from], *values = s->values;
    const int32_t *columns = s->columns;
    const int64_t *offsets = s->offsets;
    pack *y = s->slots[to];
    for (int64_t row = 0, rows = s->rows, item = 0; row < rows; row++) {
        const int64_t end = offsets[row + 1];
        pack even = pack_zero(), odd = pack_zero();
        for (; item + 2 <= end; item += 2) {
            even = pack_madd(values[item], x[columns[item]], even);
            odd = pack_madd(values[item + 1], x[columns[item + 1]], odd);
        }
        if (item < end) {
            even = pack_madd(values[item], x[columns[item]], even);
            item++;
        }
        y[row] = pack_add(even, odd);
    }
    return true;
}

static bool is_general(const schedule *s STEP_UNUSED) {
    return false;
}

static bool precondition(schedule *s STEP_UNUSED, int from STEP_UNUSED) {
    return true;
}

static int iteration_of(const schedule *s) {
    return s->k.iteration;
}

static int restart_of(const schedule *s) {
    return s->k.restart;
}

static void bind(schedule *s, int slot, int vector) {
    s->slots[slot] = s->vectors + (MPS_KRYLOV_SLOTS + vector) * s->pitch;
}

static void set_index(schedule *s, int index) {
    s->k.index = index;
}

#include "solve/krylov/kernels/bicgstab.h"
#include "solve/krylov/kernels/cg.h"
#include "solve/krylov/kernels/gmres.h"

typedef struct resident_job {
    const mps_round *round;
    const mps_entries *a;
    int64_t entries;
    int64_t claim, *claimed; /* in lanes */
    pack *scratch;
} resident_job;

/* An odd number of packs, so that the vectors' rows do not meet in one cache set. */
static int64_t pitch_of(const mps_round *round) {
    return (round->rows + 8) | 1;
}

/* The matrix, the vectors and the table, and then b and x. */
static int64_t scratch_packs(const mps_round *round, int64_t entries) {
    return entries + (MPS_KRYLOV_SLOTS + mps_round_basis(round, false) + 2) * pitch_of(round) +
           mps_round_table(round);
}

static void gather_matrix(const resident_job *job, step_at at, pack *values) {
    const mps_entries a = *job->a;
    const plain_values plain = plain_values_of(&a, at.member, at.count);
    if (plain.first && !a.rows.entries && at.count == PACK_LANES)
        for (int64_t item = 0; item < job->entries; item++)
            values[item] = pack_load(plain.first + item * plain.stride, PACK_LANES);
    else
        for (int64_t item = 0; item < job->entries; item++)
            values[item] = operator_entry(&a, entry_of_item(&a.rows, item), at.member, at.count);
}

/* Judges x, and leaves its residual in R. */
static void judge(const schedule *s, const mps_round *round, step_at at, const pack *b,
                  const pack *x) {
    pack x_size = pack_zero(), totals[VERDICT_SUMS] = {0};
    for (int64_t row = 0; row < s->rows; row++)
        x_size = pack_max(x_size, pack_magnitude(x[row]));
    for (int lane = 0; lane < at.count; lane++)
        round->tally.x_size[at.member + lane] = lane_of(x_size, lane);
    const pack b_unit = inverse_of_size(doubles_load(round->tally.b_size + at.member, at.count));
    const pack x_unit = unit_of_x(x_size);
    for (int64_t row = 0; row < s->rows; row++) {
        row_sums sums = {0};
        pack terms[VERDICT_SUMS];
        for (int64_t item = s->offsets[row]; item < s->offsets[row + 1]; item++)
            row_sums_add(&sums, s->values[item], x[s->columns[item]]);
        s->slots[R][row] = verdict_terms(sums, b[row], b_unit, x_unit, terms);
        KERNEL_UNROLL
        for (int term = 0; term < VERDICT_SUMS; term++)
            totals[term] = pack_add(totals[term], terms[term]);
    }
    give_verdicts(&round->tally, at.member, at.count, round->tolerance, totals, MPS_RUNNING);
}

static void iterate(schedule *s, mps_method method) {
    static bool (*const drivers[MPS_KRYLOV_METHODS][2])(schedule *) = {
        {cg_start, cg_iterate}, {bicgstab_start, bicgstab_iterate}, {gmres_start, gmres_iterate}};
    bool goes_on = drivers[method - MPS_METHOD_CG][0](s);
    for (s->k.iteration = 0; goes_on; s->k.iteration++)
        goes_on = drivers[method - MPS_METHOD_CG][1](s);
    if (method == MPS_METHOD_GMRES)
        gmres_finish(s);
}

/* Adds a round's correction to x, for the running lanes, from the residual r. */
static void run_round(schedule *s, const mps_round *round, step_at at, const pack *r, pack *x) {
    const pack size = round_size(round, at.member, at.count), unit = inverse_of_size(size);
    const pack_mask running = is_running(s->k.status);
    for (int64_t row = 0; row < s->rows; row++) {
        s->slots[R][row] = pack_select(running, pack_mul_real(r[row], unit), pack_zero());
        s->slots[D][row] = pack_zero();
    }
    open_lanes(&s->k, round, at.member, at.count);
    iterate(s, round->method);
    for (int64_t row = 0; row < s->rows; row++)
        x[row] = corrected(x[row], size, s->slots[D][row]);
    integers_store(round->tally.status + at.member, s->k.status, at.count);
    integers_store(round->tally.iterations + at.member, s->k.iterations, at.count);
}

static bool any_is_running(schedule *s, const mps_round *round, step_at at) {
    s->k.status = integers_load(round->tally.status + at.member, at.count);
    s->k.iterations = integers_load(round->tally.iterations + at.member, at.count);
    return mask_any(is_running(s->k.status));
}

static void solve_pack(schedule *s, const resident_job *job, step_at at, pack *b, pack *x) {
    mps_round round = *job->round;
    if (!any_is_running(s, &round, at))
        return;
    for (at.row = 0; at.row < s->rows; at.row++) {
        b[at.row] = operand_read(&round.b, at);
        x[at.row] = operand_read(&round.x, at);
        s->slots[W][at.row] = round_diagonal(&round, at);
    }
    gather_matrix(job, at, s->values);
    if (!round.starts_from_b)
        judge(s, &round, at, b, x);
    while (any_is_running(s, &round, at)) {
        run_round(s, &round, at, round.starts_from_b ? b : s->slots[R], x);
        judge(s, &round, at, b, x);
        round.starts_from_b = false;
    }
    for (at.row = 0; at.row < s->rows; at.row++)
        operand_write(&round.x, at, x[at.row]);
}

/* A lane's result does not depend on the thread that takes it, so threads can claim as they go. */
static void solve_part(const void *opaque, int part, int parts STEP_UNUSED) {
    const resident_job *job = opaque;
    const mps_round *round = job->round;
    const int64_t packs = scratch_packs(round, job->entries);
    schedule s = {.k = {.max_iterations = (real)round->max_iterations,
                        .restart = round->restart,
                        .pitch = PACK_LANES,
                        .count = PACK_LANES},
                  .rows = round->rows,
                  .pitch = pitch_of(round),
                  .offsets = job->a->rows.offsets,
                  .columns = job->a->rows.columns,
                  .values = job->scratch + part * packs};
    s.vectors = s.values + job->entries;
    pack *const b = s.values + packs - 2 * s.pitch;
    s.k.table = (scalar *)(b - mps_round_table(round));
    for (int slot = 0; slot < MPS_KRYLOV_SLOTS; slot++)
        s.slots[slot] = s.vectors + slot * s.pitch;
    for (;;) {
        const int64_t first = __atomic_fetch_add(job->claimed, job->claim, __ATOMIC_RELAXED);
        const int64_t end = mps_min(first + job->claim, round->lanes);
        if (first >= end)
            return;
        for (int64_t lane = first; lane < end; lane += PACK_LANES)
            solve_pack(&s, job, (step_at){0, 0, lane, (int)mps_min(PACK_LANES, end - lane)}, b,
                       b + s.pitch);
    }
}

static mps_status run(mps_context *context, const mps_round *round, const mps_entries *a,
                      int64_t entries, const mps_jagged *layout STEP_UNUSED) {
    const int64_t packs = mps_ceil_div(round->lanes, PACK_LANES);
    const int64_t each = scratch_packs(round, entries);
    /* A solve passes over its scratch some tens of times. */
    const int parts = (int)mps_min(packs, mps_host_parts(context, 16 * packs * each * SIMD_BYTES));
    int64_t claimed = 0;
    resident_job job = {round, a, entries, PACK_LANES, &claimed, NULL};
    if (packs >= (int64_t)8 * CLAIM_PACKS * parts)
        job.claim *= CLAIM_PACKS;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, parts * each, &job.scratch));
    mps_host_launch(context, "resident", parts, solve_part, &job);
    return MPS_SUCCESS;
}

static bool fits(const mps_context *context STEP_UNUSED, const mps_round *round STEP_UNUSED,
                 int64_t entries STEP_UNUSED) {
    return true;
}

/* The wide schedule keeps all lanes and threads busy however few the members are. */
static bool pays(const mps_context *context, const mps_round *round, int64_t entries) {
    const int64_t bytes = scratch_packs(round, entries) * SIMD_BYTES;
    if (bytes > RESIDENT_CACHES * context->cache_bytes)
        return false;
    return bytes <= SMALL_PACK_BYTES || 2 * round->lanes > (int64_t)PACK_LANES * context->threads;
}

MPS_KERNEL_TABLE(mps_resident_kernels) = {fits, pays, run, true};
