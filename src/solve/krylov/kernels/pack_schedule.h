/* The Krylov methods under the host's resident schedule: one thread takes a pack of members, or one
 * member in all its lanes, through every round and judgement. The matrix and vectors are arrays of
 * packs in its cache. */
#ifndef MPS_SOLVE_KRYLOV_KERNELS_PACK_SCHEDULE_H
#define MPS_SOLVE_KRYLOV_KERNELS_PACK_SCHEDULE_H

#include "solve/krylov/kernels/method.h"
#include "solve/krylov/kernels/pack_matrix.h"
#include "solve/krylov/kernels/pack_zip.h"

enum {
    /* Products of this many packs pass between looks at the clock: some tens of microseconds. */
    PACKS_BETWEEN_LOOKS = 1 << 16
};

typedef struct schedule {
    lanes k;
    pack_matrix a;
    int64_t pitch;
    pack *vectors; /* the slots' own, then the basis */
    pack *slots[MPS_KRYLOV_SLOTS];
    mps_watch *watch;
    bool is_caller;
    int64_t unwatched; /* packs since the last look */
} schedule;

#define KRYLOV_DRIVER static

typedef void row_body(const lanes *, pack *, pack *);

KERNEL_INLINE void sweep(schedule *s, unsigned flags, int sums, row_body *body, pack *totals) {
    lanes k = s->k;
    const pack_mask live = live_lanes(flags, k.status);
    const int64_t rows = s->a.lines;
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
    KERNEL_UNROLL
    for (int term = 0; term < sums; term++)
        totals[term] = s->a.gathers ? sum_of_lanes(totals[term]) : totals[term];
}

#define KRYLOV_STEP(name, flags, sums, end)                                                        \
    static bool name(schedule *s) {                                                                \
        pack totals[STEP_MAX_TERMS] = {0};                                                         \
        sweep(s, flags, sums, name##_row, totals);                                                 \
        end(&s->k, totals);                                                                        \
        return mask_any(live_lanes(flags, s->k.status));                                           \
    }

/* A cancellation lowers the limit on iterations, so the lanes stop as they would there. */
static void look_up(schedule *s) {
    s->unwatched = 0;
    if (s->is_caller)
        mps_watch_look(s->watch, (int64_t)lane_of(largest_of_lanes(s->k.iterations), 0));
    if (mps_watch_has_cancelled(s->watch))
        s->k.max_iterations = 0;
}

static bool multiply(schedule *s, int from, int to) {
    (s->a.gathers ? multiply_slices : multiply_members)(&s->a, s->slots[from], s->slots[to]);
    s->unwatched += s->a.lines + s->a.offsets[s->a.lines];
    if (s->unwatched > PACKS_BETWEEN_LOOKS)
        look_up(s);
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

#include "solve/krylov/methods.h"

/* Judges x, and leaves its residual in R. */
static void judge(const schedule *s, const mps_round *round, int count, const pack *b,
                  const pack *x) {
    pack x_size = pack_zero(), totals[VERDICT_SUMS] = {0};
    for (int64_t row = 0; row < s->a.lines; row++)
        x_size = pack_max(x_size, pack_magnitude(x[row]));
    x_size = s->a.gathers ? largest_of_lanes(x_size) : x_size;
    for (int lane = 0; lane < count; lane++)
        round->tally.x_size[lane] = lane_of(x_size, lane);
    const pack b_unit = inverse_of_size(doubles_load(round->tally.b_size, count));
    const pack x_unit = unit_of_x(x_size);
    item_cursor at = {s->a.values, s->a.columns};
    for (int64_t row = 0; row < s->a.lines; row++) {
        const row_sums sums = walk_line(&s->a, row, &at, x);
        pack terms[VERDICT_SUMS];
        s->slots[R][row] = verdict_terms(sums, b[row], b_unit, x_unit, terms);
        KERNEL_UNROLL
        for (int term = 0; term < VERDICT_SUMS; term++)
            totals[term] = pack_add(totals[term], terms[term]);
    }
    for (int term = 0; s->a.gathers && term < VERDICT_SUMS; term++)
        totals[term] = sum_of_lanes(totals[term]);
    give_verdicts(&round->tally, 0, count, round->tolerance, totals, MPS_RUNNING);
}

static void iterate(schedule *s, mps_method method) {
#define ROW(name, constant, has_basis)                                                             \
    if (method == (constant))                                                                      \
        RUN_DRIVERS(name, s);
    MPS_KRYLOV_METHODS(ROW)
#undef ROW
}

/* Adds a round's correction to x, for the running lanes, from the residual r. */
static void run_round(schedule *s, const mps_round *round, int count, const pack *r, pack *x) {
    const pack size = round_size(round, 0, count), unit = inverse_of_size(size);
    const pack_mask running = is_running(s->k.status);
    for (int64_t row = 0; row < s->a.lines; row++) {
        s->slots[R][row] = pack_select(running, pack_mul_real(r[row], unit), pack_zero());
        s->slots[D][row] = pack_zero();
    }
    open_lanes(&s->k, round, true, 0, count);
    iterate(s, round->method);
    for (int64_t row = 0; row < s->a.lines; row++)
        x[row] = corrected(x[row], size, s->slots[D][row]);
    integers_store(round->tally.status, s->k.status, count);
    integers_store(round->tally.iterations, s->k.iterations, count);
}

static bool any_is_running(schedule *s, const mps_round *round, int count) {
    s->k.status = integers_load(round->tally.status, count);
    s->k.iterations = integers_load(round->tally.iterations, count);
    return mask_any(is_running(s->k.status));
}

/* Solves for x, which holds the guess. The round's tally starts at the pack's first lane. */
static void solve_pack(schedule *s, mps_round round, int count, const pack *b, pack *x) {
    if (!round.starts_from_b)
        judge(s, &round, count, b, x);
    while (any_is_running(s, &round, count)) {
        run_round(s, &round, count, round.starts_from_b ? b : s->slots[R], x);
        judge(s, &round, count, b, x);
        round.starts_from_b = false;
    }
}

#endif
