/* The Krylov methods under the host's resident schedule: one thread takes a pack of members through
 * every round and judgement, with their matrix and vectors as arrays of packs in its cache. */
#ifndef MPS_SOLVE_KRYLOV_KERNELS_PACK_SCHEDULE_H
#define MPS_SOLVE_KRYLOV_KERNELS_PACK_SCHEDULE_H

#include "solve/kernels/verdict.h"
#include "solve/krylov/kernels/method.h"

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

/* Short rows make the loop's own cost count: it walks pointers, and takes four entries a turn. */
static __attribute__((noinline)) bool multiply(schedule *s, int from, int to) {
    const pack *x = s->slots[from], *a = s->values;
    const int32_t *column = s->columns;
    const int64_t *offset = s->offsets;
    for (pack *y = s->slots[to], *const end = y + s->rows; y < end; y++, offset++) {
        pack even = pack_zero(), odd = pack_zero();
        int64_t left = offset[1] - offset[0];
        for (; left >= 4; left -= 4, a += 4, column += 4) {
            __asm__("" : "+r"(a), "+r"(column)); /* or gcc works out where each loop will end */
            even = pack_madd(a[2], x[column[2]], pack_madd(a[0], x[column[0]], even));
            odd = pack_madd(a[3], x[column[3]], pack_madd(a[1], x[column[1]], odd));
        }
        if (left & 2) {
            even = pack_madd(*a++, x[*column++], even);
            odd = pack_madd(*a++, x[*column++], odd);
        }
        if (left & 1)
            even = pack_madd(*a++, x[*column++], even);
        *y = pack_add(even, odd);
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

#include "solve/krylov/methods.h"

/* Judges x, and leaves its residual in R. */
static void judge(const schedule *s, const mps_round *round, int count, const pack *b,
                  const pack *x) {
    pack x_size = pack_zero(), totals[VERDICT_SUMS] = {0};
    for (int64_t row = 0; row < s->rows; row++)
        x_size = pack_max(x_size, pack_magnitude(x[row]));
    for (int lane = 0; lane < count; lane++)
        round->tally.x_size[lane] = lane_of(x_size, lane);
    const pack b_unit = inverse_of_size(doubles_load(round->tally.b_size, count));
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
    for (int64_t row = 0; row < s->rows; row++) {
        s->slots[R][row] = pack_select(running, pack_mul_real(r[row], unit), pack_zero());
        s->slots[D][row] = pack_zero();
    }
    open_lanes(&s->k, round, true, 0, count);
    iterate(s, round->method);
    for (int64_t row = 0; row < s->rows; row++)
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
