/* The vocabulary in which a Krylov method is written, once, for every schedule.
 *
 * A method is a few steps and three drivers: name_start, name_iterate and name_finish. It has a row
 * in ../methods.h. A step is
 *
 *     void name_row(const lanes *k, pack *v, pack *terms);   one row, v indexed by slot
 *     void name_end(lanes *k, const pack *totals);           the terms summed over all rows
 *     KRYLOV_STEP(name, flags, sums, name_end)
 *
 * The schedule owns the loads, stores and sums, and keeps the vectors of stopped lanes as they are.
 * It defines KRYLOV_STEP, which stamps `bool name(schedule *)`, and these, each a KRYLOV_DRIVER:
 *
 *     multiply(s, from, to)        v[to] = op(A) v[from]
 *     is_general(s)                whether the preconditioner is more than the diagonal v[W]
 *     precondition(s, from)        if so, v[Y] = M^-1 v[from], in place of what the steps put there
 *     iteration_of(s), restart_of(s), bind(s, slot, vector), set_index(s, index)   for GMRES
 *
 * Steps and drivers return whether to go on. A round starts with v[R] = r and v[D] = 0. */
#ifndef MPS_SOLVE_KRYLOV_KERNELS_METHOD_H
#define MPS_SOLVE_KRYLOV_KERNELS_METHOD_H

#include "solve/kernels/lane.h"
#include "solve/krylov/krylov.h"

/* The slots, the busiest first. Only D, R, W and Y mean the same in every method. */
enum {
    Y, /* a preconditioned vector */
    R, /* the residual */
    P,
    V,
    W, /* the inverse of a diagonal preconditioner, or 1 */
    D, /* the correction to x */
    T,
    H
};

#define READS(slot) (1U << (slot))
#define WRITES(slot) (1U << (MPS_KRYLOV_SLOTS + (slot)))
#define UPDATES(slot) (READS(slot) | WRITES(slot))
/* Such a step runs on the lanes that have stopped in this round, with alpha from weight_of. */
#define FINISHES (1U << (2 * MPS_KRYLOV_SLOTS))

/* Its end reads the table, so only one of the threads that share a lane may run it. */
#define READS_TABLE (2 * FINISHES)

/* The state of a pack of systems. A row may read only alpha, beta and omega. */
typedef struct lanes {
    pack alpha, beta, omega, rho;
    pack target; /* for |r|^2 */
    pack start;  /* |r|^2 when the round began */
    pack status, iterations;
    real max_iterations;
    int iteration, restart, index;
    /* GMRES's small arrays. Those of `count` lanes lie side by side, every `pitch` scalars. A
     * thread with a count of 0 stores nothing. */
    scalar *table;
    int64_t pitch;
    int count;
} lanes;

KERNEL_INLINE pack table_load(const lanes *k, int index) {
    return pack_load(k->table + index * k->pitch, k->count);
}

KERNEL_INLINE void table_store(const lanes *k, int index, pack value) {
    if (k->count > 0)
        pack_store(k->table + index * k->pitch, value, k->count);
}

/* A lane that stops leaves omega weights at the head of its table. */
KERNEL_INLINE pack weight_of(const lanes *k) {
    return pack_select(pack_less(pack_real((real)k->index), k->omega), table_load(k, k->index),
                       pack_zero());
}

KERNEL_INLINE pack_mask live_lanes(unsigned flags, pack status) {
    return flags & FINISHES ? is_unjudged(status) : is_running(status);
}

KERNEL_INLINE pack dot_term(pack a, pack b) {
    return pack_mul(pack_conj(a), b);
}

/* Stops running lanes, which are to be judged, and get `status` if x is no answer. */
KERNEL_INLINE void stop_lanes(lanes *k, pack_mask which, int32_t status) {
    k->status = pack_select(mask_and(which, is_running(k->status)),
                            pack_real((real)(status | MPS_UNJUDGED)), k->status);
}

/* Ends the round for lanes that can go on in another, if they need to and may. */
KERNEL_INLINE void pause_lanes(lanes *k, pack_mask which) {
    stop_lanes(k, pack_less_equal(pack_real(k->max_iterations), k->iterations),
               MPS_MEMBER_ITERATION_LIMIT);
    stop_lanes(k, which, MPS_RUNNING);
}

KERNEL_INLINE void count_iteration(lanes *k, pack_mask which) {
    k->iterations = pack_add(k->iterations, flag_of(mask_and(which, is_running(k->status))));
}

KERNEL_INLINE pack_mask every_lane(void) {
    return mask_first(PACK_LANES);
}

KERNEL_INLINE pack_mask is_unusable(pack factor) {
    return mask_or(is_zero(factor), mask_not(pack_is_finite(factor)));
}

/* Sets the scalars for a round's first step, which passes |r|^2 to aim_lanes. Until then `target`
 * is relative, and `start` holds the target that atol sets. One round never aims past rounding. */
KERNEL_INLINE void open_lanes(lanes *k, const mps_round *round, bool is_first, int64_t lane,
                              int count) {
    const pack unit = inverse_of_size(doubles_load(round->tally.r_size + lane, count));
    const pack reduction = doubles_load(round->tally.reduction + lane, count);
    const real atol = is_first && round->starts_from_b ? (real)round->tolerance.atol : 0;
    k->alpha = k->beta = k->omega = k->rho = pack_zero();
    k->target = pack_abs2(larger_of(reduction, pack_real(REAL_EPSILON)));
    k->start = pack_abs2(pack_mul_real(pack_real(atol), unit));
}

KERNEL_INLINE void aim_lanes(lanes *k, pack squares) {
    k->target = larger_of(pack_mul_real(k->target, squares), k->start);
    k->start = squares;
    pause_lanes(k, pack_less(squares, k->target));
}

/* What a round reads and writes. `size` is safe_size of the tally's r_size. */

KERNEL_INLINE pack round_size(const mps_round *round, int64_t lane, int count) {
    return safe_size(doubles_load(round->tally.r_size + lane, count));
}

KERNEL_INLINE pack round_diagonal(const mps_round *round, step_at at) {
    if (!round->diagonal.data)
        return pack_real(1);
    return pack_conj_if(operand_read(&round->diagonal, at), round->conjugates);
}

/* x + size d. Lanes that took no part have d = 0, and keep x whatever their size. */
KERNEL_INLINE pack corrected(pack x, pack size, pack d) {
    return pack_select(is_zero(d), x, pack_add(x, pack_mul_real(d, size)));
}

#define no_end(k, totals) ((void)(k), (void)(totals))

/* A whole round, for a schedule that holds its lanes as s->k. */
#define RUN_DRIVERS(name, s)                                                                       \
    do {                                                                                           \
        (s)->k.iteration = 0;                                                                      \
        for (bool goes_on = name##_start(s); goes_on; (s)->k.iteration++)                          \
            goes_on = name##_iterate(s);                                                           \
        name##_finish(s);                                                                          \
    } while (0)

#endif
