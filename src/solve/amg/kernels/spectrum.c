/* Lanczos's recurrence, and the largest eigenvalue of its tridiagonal matrix by bisection. */
#include "solve/amg/kernels/spectrum.h"
#include "mpvector/operand.h"

enum {
    BISECTIONS = 12
};

/* A Ritz value falls short of the spectrum's edge by a few percent. */
#define MARGIN 1.05

KERNEL_INLINE step_at at_row(step_at at, int64_t row) {
    at.row = row;
    return at;
}

/* 1 / a for a real a, or 0 once the recurrence has run out of directions. */
KERNEL_INLINE pack inverse_or_zero(pack a) {
    return pack_select(pack_less(pack_real(REAL_MIN), a), pack_div_real(pack_real(1), a),
                       pack_zero());
}

KERNEL_INLINE void start_body(const mps_lanczos *job, step_at at, const pack *factors STEP_UNUSED,
                              const pack *loaded STEP_UNUSED, pack *terms) {
    const pack random = operand_read(&job->product, at);
    operand_write(&job->u, at, random);
    terms[0] = pack_abs2(random);
}

KERNEL_INLINE void start_end(const mps_lanczos *job, step_at at, const pack *totals) {
    operand_write(&job->beta, at, pack_sqrt(totals[0]));
}
MPS_STEP_KERNEL(lanczos_start, mps_lanczos, step_no_begin, step_no_load, start_body, start_end,
                .factors = 0, .loads = 0, .sums = 1, .maxima = 0)

KERNEL_INLINE void project_load(const mps_lanczos *job, step_at at, pack *loaded) {
    loaded[0] = operand_read(&job->u, at);
    loaded[1] = operand_read(&job->product, at);
}

KERNEL_INLINE void project_body(const mps_lanczos *job STEP_UNUSED, step_at at STEP_UNUSED,
                                const pack *factors STEP_UNUSED, const pack *loaded, pack *terms) {
    terms[0] = pack_mul(pack_conj(loaded[0]), loaded[1]);
}

KERNEL_INLINE void project_end(const mps_lanczos *job, step_at at, const pack *totals) {
    at.row = job->step;
    const pack inverse = inverse_or_zero(operand_read(&job->beta, at));
    operand_write(&job->alpha, at, pack_mul_real(pack_mul_real(totals[0], inverse), inverse));
}
MPS_STEP_KERNEL(lanczos_project, mps_lanczos, step_no_begin, project_load, project_body,
                project_end, .factors = 0, .loads = 2, .sums = 1, .maxima = 0)

KERNEL_INLINE bool advance_begin(const mps_lanczos *job, step_at at, pack *factors) {
    const pack beta = operand_read(&job->beta, at_row(at, job->step));
    const pack earlier = operand_read(&job->beta, at_row(at, mps_max(job->step - 1, 0)));
    factors[0] = inverse_or_zero(beta);
    factors[1] = pack_mul_real(operand_read(&job->alpha, at_row(at, job->step)), factors[0]);
    factors[2] = pack_mul_real(beta, inverse_or_zero(earlier));
    return true;
}

KERNEL_INLINE void advance_load(const mps_lanczos *job, step_at at, pack *loaded) {
    project_load(job, at, loaded);
    loaded[2] = job->step > 0 ? operand_read(&job->other, at) : pack_zero();
}

KERNEL_INLINE void advance_body(const mps_lanczos *job, step_at at, const pack *factors,
                                const pack *loaded, pack *terms) {
    const pack next = pack_sub(pack_mul_real(loaded[1], factors[0]),
                               pack_madd(factors[1], loaded[0], pack_mul(factors[2], loaded[2])));
    operand_write(&job->other, at, next);
    terms[0] = pack_abs2(next);
}

KERNEL_INLINE void advance_end(const mps_lanczos *job, step_at at, const pack *totals) {
    operand_write(&job->beta, at_row(at, job->step + 1), pack_sqrt(totals[0]));
}
MPS_STEP_KERNEL(lanczos_advance, mps_lanczos, advance_begin, advance_load, advance_body,
                advance_end, .factors = 3, .loads = 3, .sums = 1, .maxima = 0)

/* Whether shift I - T is positive definite, by the pivots of its LDL^T. Taking the moduli of T's
 * diagonal serves negative definite members too. */
KERNEL_INLINE pack_mask exceeds_spectrum(const mps_lanczos *job, step_at at, pack shift) {
    pack pivot = pack_sub(shift, pack_modulus(operand_read(&job->alpha, at)));
    pack_mask is_definite = pack_less(pack_zero(), pivot);
    for (at.row = 1; at.row < job->step; at.row++) {
        pivot = pack_sub(pack_sub(shift, pack_modulus(operand_read(&job->alpha, at))),
                         pack_div_real(pack_abs2(operand_read(&job->beta, at)), pivot));
        is_definite = mask_and(is_definite, pack_less(pack_zero(), pivot));
    }
    return is_definite;
}

KERNEL_INLINE void lanczos_conclude_body(const mps_lanczos *job, int64_t row, int64_t member,
                                         int count) {
    const step_at at = {row, 0, member, count};
    pack low = pack_zero();
    pack high = operand_read(&job->bound, at);
    for (int k = 0; k < BISECTIONS; k++) {
        const pack middle = pack_mul(pack_add(low, high), pack_real((real)0.5));
        const pack_mask is_above =
            exceeds_spectrum(job, at, pack_mul(middle, pack_real((real)(1 / MARGIN))));
        high = pack_select(is_above, middle, high);
        low = pack_select(is_above, low, middle);
    }
    operand_write(&job->bound, at, high);
}
MPS_LANES_KERNEL(lanczos_conclude, mps_lanczos)

MPS_KERNEL_TABLE(mps_spectrum_kernels) = {lanczos_start, lanczos_project, lanczos_advance,
                                          lanczos_conclude};
