/* Opens, judges and closes a solve, and surveys the matrix for "auto". */
#include "solve/kernels/judge.h"
#include "solve/kernels/verdict.h"

KERNEL_INLINE int64_t system_at(const mps_judge_job *job, step_at at) {
    return at.column * job->tally.pitch + at.member;
}

KERNEL_INLINE pack read_status(const mps_judge_job *job, step_at at) {
    return integers_load(job->tally.status + system_at(job, at), at.count);
}

KERNEL_INLINE bool read_active(const mps_judge_job *job, step_at at, pack *factors) {
    factors[0] = pack_real(1);
    for (int lane = 0; job->active && lane < at.count; lane++)
        factors[0] = pack_set(factors[0], lane, scalar_make(job->active[at.member + lane], 0));
    return true;
}

KERNEL_INLINE void read_b(const mps_judge_job *job, step_at at, pack *loaded) {
    loaded[0] = operand_read(&job->b, at);
}

KERNEL_INLINE void open_body(const mps_judge_job *job, step_at at, const pack *factors,
                             const pack *loaded, pack *terms) {
    terms[0] = pack_magnitude(loaded[0]);
    if (job->has_guess)
        return;
    const pack old = job->active ? operand_read(&job->x, at) : pack_zero();
    operand_write(&job->x, at, pack_select(is_flagged(factors[0]), pack_zero(), old));
}

/* A zero b needs no method, but is judged like any other, since its matrix may hold NaN. */
KERNEL_INLINE int32_t first_status(const mps_judge_job *job, int64_t member, double b_size) {
    const int32_t fault = job->faults[job->a.is_shared ? 0 : member];
    if (job->active && !job->active[member])
        return MPS_MEMBER_SKIPPED;
    if (!isfinite(b_size))
        return MPS_MEMBER_NOT_FINITE;
    if (fault)
        return fault | MPS_UNJUDGED;
    return b_size == 0 ? MPS_MEMBER_BREAKDOWN | MPS_UNJUDGED : MPS_RUNNING;
}

KERNEL_INLINE void open_end(const mps_judge_job *job, step_at at, const pack *totals) {
    const mps_tally *tally = &job->tally;
    for (int lane = 0; lane < at.count; lane++) {
        const int64_t system = system_at(job, at) + lane;
        const double size = lane_of(totals[0], lane);
        const int32_t status = first_status(job, at.member + lane, size);
        tally->status[system] = status;
        tally->iterations[system] = 0;
        tally->residual[system] = awaits_verdict(status) ? INFINITY : NAN;
        tally->backward_error[system] = NAN;
        tally->b_size[system] = tally->r_size[system] = size;
        tally->x_size[system] = 0;
        tally->reduction[system] = job->tolerance.rtol;
    }
}
MPS_STEP_KERNEL(open_solve, mps_judge_job, read_active, read_b, open_body, open_end, .factors = 1,
                .loads = 1, .sums = 0, .maxima = 1)

KERNEL_INLINE pack_mask find_awaiting(const mps_judge_job *job, step_at at) {
    return pack_less_equal(pack_real(MPS_RUNNING), read_status(job, at));
}

KERNEL_INLINE bool any_awaits(const mps_judge_job *job, step_at at, pack *factors STEP_UNUSED) {
    return mask_any(find_awaiting(job, at));
}

KERNEL_INLINE void read_x(const mps_judge_job *job, step_at at, pack *loaded) {
    loaded[0] = operand_read(&job->x, at);
}

KERNEL_INLINE void measure_body(const mps_judge_job *job STEP_UNUSED, step_at at STEP_UNUSED,
                                const pack *factors STEP_UNUSED, const pack *loaded, pack *terms) {
    terms[0] = pack_magnitude(loaded[0]);
}

KERNEL_INLINE void measure_end(const mps_judge_job *job, step_at at, const pack *totals) {
    for (int lane = 0; lane < at.count; lane++)
        job->tally.x_size[system_at(job, at) + lane] = lane_of(totals[0], lane);
}
MPS_STEP_KERNEL(measure_x, mps_judge_job, any_awaits, read_x, measure_body, measure_end,
                .factors = 0, .loads = 1, .sums = 0, .maxima = 1)

enum {
    /* Counts for a step whose body walks a row of the matrix: it has enough to load as it is, so a
     * GPU thread takes one row at a time. */
    WALKING_LOADS = STEP_MAX_PACKS,
    /* Entries whose loads are in flight together. */
    JUDGE_BATCH = 4,
    /* The host asks for values so many entries ahead: a pack walks a tile in strides. */
    JUDGE_AHEAD = 32
};

KERNEL_INLINE bool read_units(const mps_judge_job *job, step_at at, pack *factors) {
    factors[0] = inverse_of_size(doubles_load(job->tally.b_size + system_at(job, at), at.count));
    factors[1] = unit_of_x(doubles_load(job->tally.x_size + system_at(job, at), at.count));
    return mask_any(find_awaiting(job, at));
}

KERNEL_INLINE row_sums walk_row(const mps_judge_job *job, step_at at) {
    const mps_rows *rows = &job->a.rows;
    const plain_values plain = plain_entries_of(&job->a, at.member, at.count);
    const scalar *x = operand_at(&job->x, 0, at.column, at.member);
    const int64_t end = rows->offsets[at.row + 1];
    row_sums sums = {pack_zero(), pack_zero(), pack_zero()};
    int64_t item = rows->offsets[at.row];
    for (; plain.first && item + JUDGE_BATCH <= end; item += JUDGE_BATCH) {
        pack a[JUDGE_BATCH], x_j[JUDGE_BATCH];
        KERNEL_UNROLL
        for (int k = 0; k < JUDGE_BATCH; k++) {
            pack_prefetch(plain.first, (item + k + JUDGE_AHEAD) * plain.stride);
            a[k] = pack_load(plain.first + entry_of_item(rows, item + k) * plain.stride, at.count);
            x_j[k] = pack_load(x + rows->columns[item + k] * job->x.row_stride, at.count);
        }
        KERNEL_UNROLL
        for (int k = 0; k < JUDGE_BATCH; k++)
            row_sums_add(&sums, a[k], x_j[k]);
    }
    for (; item < end; item++) {
        const int64_t entry = entry_of_item(rows, item);
        if (plain.first)
            pack_prefetch(plain.first, (item + JUDGE_AHEAD) * plain.stride);
        else if (!job->a.is_shared)
            entry_prefetch(&job->a.values, job->a.count, item + JUDGE_AHEAD, at.member);
        row_sums_add(&sums,
                     plain.first ? pack_load(plain.first + entry * plain.stride, at.count)
                                 : operator_entry(&job->a, entry, at.member, at.count),
                     pack_load(x + rows->columns[item] * job->x.row_stride, at.count));
    }
    return sums;
}

KERNEL_INLINE void judge_body(const mps_judge_job *job, step_at at, const pack *factors,
                              const pack *loaded, pack *terms) {
    row_sums sums;
    if (job->a.rows.offsets) {
        sums = walk_row(job, at);
    } else {
        sums.product = operand_read(&job->r, at);
        sums.size = job->sizes.data ? operand_read(&job->sizes, at) : pack_magnitude(sums.product);
        sums.largest = larger_of(pack_magnitude(operand_read(&job->scales[0], at)),
                                 pack_magnitude(operand_read(&job->scales[1], at)));
    }
    const pack r = verdict_terms(sums, loaded[0], factors[0], factors[1], terms);
    if (job->r.data)
        operand_write(&job->r, at, r);
}

KERNEL_INLINE void judge_end(const mps_judge_job *job, step_at at, const pack *totals) {
    give_verdicts(&job->tally, system_at(job, at), at.count, job->tolerance, totals,
                  job->otherwise);
}
MPS_STEP_KERNEL(judge, mps_judge_job, read_units, read_b, judge_body, judge_end, .factors = 2,
                .loads = WALKING_LOADS, .sums = VERDICT_SUMS)

KERNEL_INLINE bool find_unsettled(const mps_judge_job *job, step_at at, pack *factors) {
    const pack status = read_status(job, at);
    const pack_mask has_failed = mask_and(pack_less(pack_real(MPS_MEMBER_ITERATION_LIMIT), status),
                                          pack_less(status, pack_real(MPS_MEMBER_SKIPPED)));
    const pack_mask is_trivial =
        mask_and(is_unjudged(status),
                 is_zero(doubles_load(job->tally.b_size + system_at(job, at), at.count)));
    factors[0] = flag_of(mask_or(has_failed, is_trivial));
    factors[1] = pack_select(has_failed, pack_splat(scalar_make(NAN, NAN)), pack_zero());
    return mask_any(is_flagged(factors[0]));
}

KERNEL_INLINE void settle_body(const mps_judge_job *job, step_at at, const pack *factors,
                               const pack *loaded, pack *terms STEP_UNUSED) {
    operand_write(&job->x, at, pack_select(is_flagged(factors[0]), factors[1], loaded[0]));
}
MPS_STEP_KERNEL(settle, mps_judge_job, find_unsettled, read_x, settle_body, step_no_end,
                .factors = 2, .loads = 1)

KERNEL_INLINE void scatter_body(const mps_judge_job *job, step_at at,
                                const pack *factors STEP_UNUSED, const pack *loaded STEP_UNUSED,
                                pack *terms STEP_UNUSED) {
    for (int lane = 0; lane < at.count; lane++) {
        const int32_t target = job->targets[system_at(job, at) + lane];
        if (target >= 0)
            *operand_at(&job->x, at.row, at.column, target) =
                *operand_at(&job->r, at.row, at.column, at.member + lane);
    }
}
MPS_STEP_KERNEL(scatter_answers, mps_judge_job, step_no_begin, step_no_load, scatter_body,
                step_no_end, .factors = 0, .loads = WALKING_LOADS)

KERNEL_INLINE void pick_rows_body(const mps_pick_job *job, int64_t k, int64_t member, int count) {
    for (; count > 0; member++, count--)
        for (int64_t column = 0; column < job->columns; column++)
            if (job->tally.status[column * job->tally.pitch + member] != MPS_MEMBER_SKIPPED)
                *operand_at(&job->chosen, k, column, member) =
                    *operand_at(&job->whole, job->rows[k], column, member);
}
MPS_LANES_KERNEL(pick_rows, mps_pick_job)

/* Mirrored entries may differ by this many roundings of themselves and their row's diagonal. */
#define MIRROR_ROUNDINGS (64 * REAL_EPSILON)

KERNEL_OUTLINE pack entry_at(const mps_entries *a, int64_t row, int64_t column, step_at at) {
    const mps_csr csr = {row + 1, column + 1, 0, a->rows.offsets, a->rows.columns};
    const int64_t entry = mps_csr_find(&csr, row, column);
    return entry < 0 ? pack_zero() : entry_load(&a->values, entry, at.member, at.count);
}

/* The terms are the traits' bits in order. NaN raises none of them. */
KERNEL_INLINE void survey_body(const mps_judge_job *job, step_at at,
                               const pack *factors STEP_UNUSED, const pack *loaded STEP_UNUSED,
                               pack *terms) {
    const mps_entries *a = &job->a;
    const pack diagonal = entry_at(a, at.row, at.row, at);
    const bool is_mirrored = a->values.slot_of && (a->values.is_hermitian || !SCALAR_IS_COMPLEX);
    const int64_t *offsets = a->rows.offsets + at.row;
    terms[0] = pack_zero();
    for (int64_t entry = offsets[0]; !is_mirrored && entry < offsets[1]; entry++) {
        const pack value = entry_load(&a->values, entry, at.member, at.count);
        const pack mirror = entry_at(a, a->rows.columns[entry], at.row, at);
        const pack size = pack_add(pack_magnitude(value), pack_magnitude(diagonal));
        const pack gap = pack_magnitude(pack_sub(value, pack_conj(mirror)));
        terms[0] = larger_of(
            terms[0], flag_of(pack_less(pack_mul_real(size, pack_real(MIRROR_ROUNDINGS)), gap)));
    }
    terms[1] = flag_of(pack_less(pack_zero(), diagonal));
    terms[2] = flag_of(pack_less(diagonal, pack_zero()));
    terms[3] = flag_of(is_zero(diagonal));
}

KERNEL_INLINE void survey_end(const mps_judge_job *job, step_at at, const pack *totals) {
    pack bits = pack_zero();
    KERNEL_UNROLL
    for (int trait = 0; trait < MPS_TRAITS; trait++)
        bits = pack_madd_real((real)(1 << trait), totals[trait], bits);
    integers_store(job->tally.status + at.member, bits, at.count);
}
MPS_STEP_KERNEL(survey, mps_judge_job, step_no_begin, step_no_load, survey_body, survey_end,
                .factors = 0, .loads = WALKING_LOADS, .sums = 0, .maxima = MPS_TRAITS)

MPS_KERNEL_TABLE(mps_judge_kernels) = {open_solve,      measure_x, judge,    settle,
                                       scatter_answers, survey,    pick_rows};
