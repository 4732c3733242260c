/* The Krylov methods under the wide schedule: each step becomes a fused step of exec/step.h. */
#include "solve/krylov/wide.h"
#include "solve/krylov/kernels/method.h"

typedef mps_wide schedule;

#define KRYLOV_DRIVER static

enum {
    FACTOR_LIVE,
    FACTOR_ALPHA,
    FACTOR_BETA,
    FACTOR_OMEGA,
    WIDE_FACTORS
};

KERNEL_INLINE scalar *slot_at(const mps_wide_job *job, int slot, step_at at) {
    return (scalar *)job->slots[slot] + at.row * job->round.lanes + at.member;
}

KERNEL_INLINE scalar *scalar_at(const mps_wide_job *job, int index, step_at at) {
    return (scalar *)job->scalars + index * job->round.lanes + at.member;
}

KERNEL_INLINE lanes read_lanes(const mps_wide_job *job, step_at at) {
    const mps_round *round = &job->round;
    const lanes k = {.alpha = pack_load(scalar_at(job, 0, at), at.count),
                     .beta = pack_load(scalar_at(job, 1, at), at.count),
                     .omega = pack_load(scalar_at(job, 2, at), at.count),
                     .rho = pack_load(scalar_at(job, 3, at), at.count),
                     .target = pack_load(scalar_at(job, 4, at), at.count),
                     .start = pack_load(scalar_at(job, 5, at), at.count),
                     .status = integers_load(round->tally.status + at.member, at.count),
                     .iterations = pack_zero(),
                     .max_iterations = (real)round->max_iterations,
                     .iteration = job->iteration,
                     .restart = round->restart,
                     .index = job->index,
                     .table = scalar_at(job, MPS_KRYLOV_SCALARS, at),
                     .pitch = round->lanes,
                     .count = at.count};
    return k;
}

KERNEL_INLINE void write_scalars(const mps_wide_job *job, step_at at, const lanes *k) {
    const pack all[MPS_KRYLOV_SCALARS] = {k->alpha, k->beta, k->omega, k->rho, k->target, k->start};
    KERNEL_UNROLL
    for (int index = 0; index < MPS_KRYLOV_SCALARS; index++)
        pack_store(scalar_at(job, index, at), all[index], at.count);
}

KERNEL_OUTLINE bool wide_begin(const mps_wide_job *job, unsigned flags, step_at at, pack *factors) {
    const lanes k = read_lanes(job, at);
    const pack_mask live = live_lanes(flags, k.status);
    factors[FACTOR_LIVE] = flag_of(live);
    factors[FACTOR_ALPHA] = flags & FINISHES ? weight_of(&k) : k.alpha;
    factors[FACTOR_BETA] = k.beta;
    factors[FACTOR_OMEGA] = k.omega;
    return mask_any(live);
}

KERNEL_INLINE void wide_load(const mps_wide_job *job, unsigned flags, step_at at, pack *v) {
    KERNEL_UNROLL
    for (int slot = 0; slot < MPS_KRYLOV_SLOTS; slot++)
        v[slot] = flags & READS(slot) && (slot != W || job->round.diagonal.data)
                      ? pack_load(slot_at(job, slot, at), at.count)
                      : pack_real(1);
}

KERNEL_INLINE void wide_enter(const pack *factors, const pack *loaded, lanes *k, pack *v) {
    k->alpha = factors[FACTOR_ALPHA];
    k->beta = factors[FACTOR_BETA];
    k->omega = factors[FACTOR_OMEGA];
    KERNEL_UNROLL
    for (int slot = 0; slot < MPS_KRYLOV_SLOTS; slot++)
        v[slot] = loaded[slot];
}

KERNEL_INLINE void wide_leave(const mps_wide_job *job, unsigned flags, step_at at,
                              const pack *factors, const pack *loaded, const pack *v) {
    const pack_mask live = PACK_LANES > 1 ? is_flagged(factors[FACTOR_LIVE]) : every_lane();
    KERNEL_UNROLL
    for (int slot = 0; slot < MPS_KRYLOV_SLOTS; slot++)
        if (flags & WRITES(slot) && (slot != Y || !job->is_general))
            pack_store(slot_at(job, slot, at), pack_select(live, v[slot], loaded[slot]), at.count);
}

KERNEL_OUTLINE void before_end(const mps_wide_job *job, step_at at, lanes *k) {
    *k = read_lanes(job, at);
    k->iterations = integers_load(job->round.tally.iterations + at.member, at.count);
}

KERNEL_OUTLINE void after_end(const mps_wide_job *job, step_at at, const lanes *k) {
    write_scalars(job, at, k);
    integers_store(job->round.tally.status + at.member, k->status, at.count);
    integers_store(job->round.tally.iterations + at.member, k->iterations, at.count);
}

typedef mps_status wide_kernel(mps_context *, mps_step, const mps_wide_job *);

static bool launch(schedule *s, wide_kernel *kernel, bool is_flat) {
    s->shape.is_flat = is_flat;
    s->status = kernel(s->context, s->shape, &s->job);
    return s->status == MPS_SUCCESS;
}

#define KRYLOV_STEP(name, flags, sum_count, end)                                                   \
    KERNEL_INLINE bool name##_on_begin(const mps_wide_job *job, step_at at, pack *factors) {       \
        return wide_begin(job, flags, at, factors);                                                \
    }                                                                                              \
    KERNEL_INLINE void name##_on_load(const mps_wide_job *job, step_at at, pack *loaded) {         \
        wide_load(job, flags, at, loaded);                                                         \
    }                                                                                              \
    KERNEL_INLINE void name##_on_body(const mps_wide_job *job, step_at at, const pack *factors,    \
                                      const pack *loaded, pack *terms) {                           \
        lanes k;                                                                                   \
        pack v[MPS_KRYLOV_SLOTS];                                                                  \
        wide_enter(factors, loaded, &k, v);                                                        \
        name##_row(&k, v, terms);                                                                  \
        wide_leave(job, flags, at, factors, loaded, v);                                            \
    }                                                                                              \
    KERNEL_INLINE void name##_on_end(const mps_wide_job *job, step_at at, const pack *totals) {    \
        lanes k;                                                                                   \
        before_end(job, at, &k);                                                                   \
        end(&k, totals);                                                                           \
        after_end(job, at, &k);                                                                    \
    }                                                                                              \
    MPS_STEP_KERNEL(name##_wide, mps_wide_job, name##_on_begin, name##_on_load, name##_on_body,    \
                    name##_on_end, .factors = WIDE_FACTORS,                                        \
                    .loads = __builtin_popcount((flags) & (WRITES(0) - 1)), .sums = sum_count)     \
    static bool name(schedule *s) {                                                                \
        return launch(s, name##_wide, true);                                                       \
    }

static bool is_general(const schedule *s) {
    return s->job.is_general;
}

static bool multiply(schedule *s, int from, int to) {
    return mps_wide_apply(s, true, from, to);
}

static bool precondition(schedule *s, int from) {
    return !is_general(s) || mps_wide_apply(s, false, from, Y);
}

static int iteration_of(const schedule *s) {
    return s->job.iteration;
}

static int restart_of(const schedule *s) {
    return s->job.round.restart;
}

static void bind(schedule *s, int slot, int vector) {
    s->job.slots[slot] = s->vectors + (MPS_KRYLOV_SLOTS + vector) * s->vector_bytes;
}

static void set_index(schedule *s, int index) {
    s->job.index = index;
}

#include "solve/krylov/methods.h"

KERNEL_INLINE bool load_begin(const mps_wide_job *job, step_at at, pack *factors) {
    const mps_round *round = &job->round;
    factors[0] = flag_of(is_running(integers_load(round->tally.status + at.member, at.count)));
    factors[1] = inverse_of_size(round_size(round, at.member, at.count));
    return true;
}

KERNEL_INLINE void load_inputs(const mps_wide_job *job, step_at at, pack *loaded) {
    loaded[0] = operand_read(job->round.starts_from_b ? &job->round.b : &job->round.r, at);
    loaded[1] = round_diagonal(&job->round, at);
}

/* The one term is there only so that `end` runs, even without rows. */
KERNEL_INLINE void load_body(const mps_wide_job *job, step_at at, const pack *factors,
                             const pack *loaded, pack *terms) {
    const pack r = pack_mul_real(loaded[0], factors[1]);
    pack_store(slot_at(job, R, at), pack_select(is_flagged(factors[0]), r, pack_zero()), at.count);
    pack_store(slot_at(job, D, at), pack_zero(), at.count);
    if (job->round.diagonal.data)
        pack_store(slot_at(job, W, at), loaded[1], at.count);
    terms[0] = pack_zero();
}

KERNEL_INLINE void load_end(const mps_wide_job *job, step_at at, const pack *totals STEP_UNUSED) {
    lanes k;
    open_lanes(&k, &job->round, true, at.member, at.count);
    write_scalars(job, at, &k);
}
MPS_STEP_KERNEL(round_load, mps_wide_job, load_begin, load_inputs, load_body, load_end,
                .factors = 2, .loads = 2, .sums = 1)

KERNEL_INLINE bool store_begin(const mps_wide_job *job, step_at at, pack *factors) {
    factors[0] = round_size(&job->round, at.member, at.count);
    return true;
}

KERNEL_INLINE void store_inputs(const mps_wide_job *job, step_at at, pack *loaded) {
    loaded[0] = operand_read(&job->round.x, at);
    loaded[1] = pack_load(slot_at(job, D, at), at.count);
}

KERNEL_INLINE void store_body(const mps_wide_job *job, step_at at, const pack *factors,
                              const pack *loaded, pack *terms STEP_UNUSED) {
    operand_write(&job->round.x, at, corrected(loaded[0], factors[0], loaded[1]));
}
MPS_STEP_KERNEL(round_store, mps_wide_job, store_begin, store_inputs, store_body, step_no_end,
                .factors = 1, .loads = 2)

static bool load(schedule *s) {
    return launch(s, round_load, false);
}

static bool store(schedule *s) {
    return launch(s, round_store, false);
}

static bool drive(schedule *s, mps_wide_phase phase) {
#define ROW(name, constant, has_basis)                                                             \
    if (s->round->method == (constant))                                                            \
        return phase == MPS_WIDE_START     ? name##_start(s)                                       \
               : phase == MPS_WIDE_ITERATE ? name##_iterate(s)                                     \
                                           : name##_finish(s);
    MPS_KRYLOV_METHODS(ROW)
#undef ROW
    return false;
}

MPS_KERNEL_TABLE(mps_wide_kernels) = {load, drive, store};
