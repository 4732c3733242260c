/* Deals packs of members to the host's threads for the resident schedule, and copies them in and
 * out.
 */
#include "exec/launch.h"
#include "solve/krylov/kernels/pack_schedule.h"

enum {
    /* A pack may take this many times a core's L2. Past it, the next level still serves, and the
     * wide schedule would need four times the room. */
    RESIDENT_CACHES = 24,
    /* Below this many bytes a pack, the wide schedule's calls cost more than idle lanes do. */
    SMALL_PACK_BYTES = 128 << 10,
    /* Threads claim up to a tile of lanes at a time. */
    MOST_CLAIM = MPS_TILE_BYTES / sizeof(scalar),
    /* Picking a pack's members out of a tile costs about this many iterations, and saves about half
     * of those that packs of neighbours would spend idle. */
    SORTING_ITERATIONS = 2,
    SAMPLED_ROWS = 16, /* for a guess at difficulty: more guess better, and cost more */
    ROWS_AHEAD = 16    /* that copies fetch: about the latency of memory */
};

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

/* The lanes of a pack, counted from `first`. */
typedef struct selection {
    int64_t first;
    const int32_t *lanes;
    int count;
    bool is_run; /* they are 0, 1, ... */
} selection;

/* Rows of an operand lie far apart, where the processor's own prefetching does not follow. */
KERNEL_INLINE void fetch_ahead(const scalar *from, int64_t stride, selection chosen) {
    const int lines = chosen.is_run ? 1 : MPS_TILE_BYTES / MPS_CACHE_LINE;
    for (int line = 0; line < lines; line++)
        pack_prefetch(from,
                      ROWS_AHEAD * stride + line * (int64_t)(MPS_CACHE_LINE / sizeof(scalar)));
}

static void copy_rows_in(const mps_operand *v, int64_t rows, selection chosen, pack *to) {
    const int64_t stride = v->row_stride, member_stride = v->member_stride;
    const scalar *from = operand_at(v, 0, 0, chosen.first);
    int32_t picked[PACK_LANES] = {0};
    memcpy(picked, chosen.lanes, (size_t)chosen.count * sizeof *picked);
    for (int64_t row = 0; row < rows; row++, from += stride) {
        fetch_ahead(from, stride, chosen);
        to[row] = chosen.is_run ? load_members(from, member_stride, chosen.count)
                                : pack_gather(from, picked, 1, PACK_LANES);
    }
}

static void copy_matrix_in(const resident_job *job, selection chosen, pack *values) {
    const mps_entries *a = job->a;
    const plain_values plain = plain_values_of(a, chosen.first, chosen.count);
    if (plain.first && !a->rows.entries) {
        const mps_operand entries = {(void *)plain.first, plain.stride, 0, 1};
        chosen.first = 0;
        copy_rows_in(&entries, job->entries, chosen, values);
        return;
    }
    for (int64_t item = 0; item < job->entries; item++) {
        const int64_t entry = entry_of_item(&a->rows, item);
        values[item] = chosen.is_run ? operator_entry(a, entry, chosen.first, chosen.count)
                                     : pack_gather(plain.first + entry * plain.stride, chosen.lanes,
                                                   1, PACK_LANES);
    }
}

static void copy_in(schedule *s, const resident_job *job, selection chosen, pack *b, pack *x) {
    const mps_round *round = job->round;
    pack *const diagonal = s->slots[W];
    copy_rows_in(&round->b, s->rows, chosen, b);
    copy_rows_in(&round->x, s->rows, chosen, x);
    if (round->diagonal.data)
        copy_rows_in(&round->diagonal, s->rows, chosen, diagonal);
    for (int64_t row = 0; row < s->rows; row++)
        diagonal[row] =
            round->diagonal.data ? pack_conj_if(diagonal[row], round->conjugates) : pack_real(1);
    copy_matrix_in(job, chosen, s->values);
}

static void copy_out(const mps_round *round, selection chosen, const pack *x) {
    for (int64_t row = 0; row < round->rows; row++) {
        scalar *to = operand_at(&round->x, row, 0, chosen.first);
        if (chosen.is_run)
            pack_store(to, x[row], chosen.count);
        for (int lane = 0; !chosen.is_run && lane < PACK_LANES; lane++)
            to[chosen.lanes[lane]] = ((const scalar *)&x[row])[lane];
    }
}

static void copy_system(const mps_tally *to, int64_t i, const mps_tally *from, int64_t j) {
    to->status[i] = from->status[j];
    to->iterations[i] = from->iterations[j];
    to->residual[i] = from->residual[j];
    to->b_size[i] = from->b_size[j];
    to->r_size[i] = from->r_size[j];
    to->reduction[i] = from->reduction[j];
    to->backward_error[i] = from->backward_error[j];
}

static void solve_selected(schedule *s, const resident_job *job, selection chosen, pack *b) {
    int32_t integers[2][PACK_LANES];
    double reals[6][PACK_LANES];
    mps_round round = *job->round;
    round.tally = (mps_tally){.status = integers[0],
                              .iterations = integers[1],
                              .residual = reals[0],
                              .b_size = reals[1],
                              .x_size = reals[2],
                              .r_size = reals[3],
                              .reduction = reals[4],
                              .backward_error = reals[5]};
    for (int lane = 0; lane < chosen.count; lane++)
        copy_system(&round.tally, lane, &job->round->tally, chosen.first + chosen.lanes[lane]);
    if (!any_is_running(s, &round, chosen.count))
        return;
    copy_in(s, job, chosen, b, b + s->pitch);
    solve_pack(s, round, chosen.count, b, b + s->pitch);
    copy_out(&round, chosen, b + s->pitch);
    for (int lane = 0; lane < chosen.count; lane++)
        copy_system(&job->round->tally, chosen.first + chosen.lanes[lane], &round.tally, lane);
}

/* A pack iterates until its last member is done, so members of like difficulty belong together.
 * The guess at it is the size of a few rows after preconditioning: the less a diagonal dominates,
 * the more iterations. */
static void sort_by_difficulty(const resident_job *job, int64_t first, int count, int32_t *order) {
    const mps_round *round = job->round;
    const mps_rows *rows = &job->a->rows;
    const int64_t step = mps_ceil_div(round->rows, SAMPLED_ROWS) | 1;
    real keys[MOST_CLAIM];
    for (int lane = 0; lane < count; lane += PACK_LANES) {
        pack key = pack_zero();
        for (step_at at = {step / 2, 0, first + lane, PACK_LANES}; at.row < round->rows;
             at.row += step) {
            const pack weight = pack_magnitude(round_diagonal(round, at));
            for (int64_t item = rows->offsets[at.row]; item < rows->offsets[at.row + 1]; item++) {
                const pack a =
                    operator_entry(job->a, entry_of_item(rows, item), at.member, at.count);
                key = pack_add(key, pack_mul_real(pack_magnitude(a), weight));
            }
        }
        for (int k = 0; k < PACK_LANES; k++)
            keys[lane + k] = lane_of(key, k);
    }
    for (int lane = 0; lane < count; lane++) {
        int place = lane;
        for (; place > 0 && keys[order[place - 1]] > keys[lane]; place--)
            order[place] = order[place - 1];
        order[place] = lane;
    }
}

/* Whether these members, as packs of neighbours, would idle for long enough to be worth sorting. */
static bool is_uneven(const int32_t *iterations, int count) {
    int64_t idle = 0;
    for (int first = 0; first + PACK_LANES <= count; first += PACK_LANES) {
        int64_t most = 0;
        for (int lane = first; lane < first + PACK_LANES; lane++) {
            most = mps_max(most, iterations[lane]);
            idle -= iterations[lane];
        }
        idle += most * PACK_LANES;
    }
    return idle > (int64_t)2 * SORTING_ITERATIONS * count;
}

static void solve_claim(schedule *s, const resident_job *job, int64_t first, int count, bool sorts,
                        pack *b) {
    int32_t order[MOST_CLAIM];
    sorts = sorts && count > PACK_LANES && count % PACK_LANES == 0 &&
            plain_values_of(job->a, first, count).first;
    for (int lane = 0; lane < count; lane++)
        order[lane] = lane;
    if (sorts)
        sort_by_difficulty(job, first, count, order);
    for (int lane = 0; lane < count; lane += PACK_LANES) {
        const selection chosen = {sorts ? first : first + lane, sorts ? order + lane : order,
                                  (int)mps_min(PACK_LANES, count - lane), !sorts};
        solve_selected(s, job, chosen, b);
    }
}

/* A lane's result depends on neither the thread nor the pack that takes it, so threads can claim as
 * they go. */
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
    for (bool sorts = false;;) {
        const int64_t first = __atomic_fetch_add(job->claimed, job->claim, __ATOMIC_RELAXED);
        if (first >= round->lanes)
            return;
        const int count = (int)mps_min(job->claim, round->lanes - first);
        solve_claim(&s, job, first, count, sorts, b);
        sorts = is_uneven(round->tally.iterations + first, count);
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
    if (parts == 1 || round->lanes >= (int64_t)4 * MOST_CLAIM * parts)
        job.claim = a->is_shared ? MOST_CLAIM
                                 : mps_round_up(mps_min(a->values.width, MOST_CLAIM), PACK_LANES);
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, parts * each, &job.scratch));
    mps_host_launch(context, "resident", parts, solve_part, &job);
    return MPS_SUCCESS;
}

static int64_t lane_scalars(const mps_context *context STEP_UNUSED,
                            const mps_round *round STEP_UNUSED, int64_t entries STEP_UNUSED) {
    return 0;
}

/* The wide schedule keeps all lanes and threads busy however few the members are. */
static bool pays(const mps_context *context, const mps_round *round, int64_t entries) {
    const int64_t bytes = scratch_packs(round, entries) * SIMD_BYTES;
    if (bytes > RESIDENT_CACHES * context->cache_bytes)
        return false;
    return bytes <= SMALL_PACK_BYTES || 2 * round->lanes > (int64_t)PACK_LANES * context->threads;
}

MPS_KERNEL_TABLE(mps_resident_kernels) = {lane_scalars, pays, run};
