/* The judgement of an answer by its true residual: the sums that it takes, and the verdict. */
#ifndef MPS_SOLVE_KERNELS_VERDICT_H
#define MPS_SOLVE_KERNELS_VERDICT_H

#include "solve/kernels/lane.h"

/* Row i of A x, of |A||x|, and its largest |a_ij|. */
typedef struct row_sums {
    pack product, size, largest;
} row_sums;

KERNEL_INLINE void row_sums_add(row_sums *sums, pack a, pack x) {
    sums->product = pack_madd(a, x, sums->product);
    sums->size = pack_add(sums->size, pack_mul_real(pack_magnitude(a), pack_magnitude(x)));
    sums->largest = larger_of(sums->largest, pack_magnitude(a));
}

/* Squared norms of r, b and |A||x| + |b|: plain, then with each row over its largest entry. Last
 * comes the sum of |r_i| over the rows that are not met. */
enum {
    R_SQUARES,
    B_SQUARES,
    SIZE_SQUARES,
    SCALED,
    UNMET = 2 * SCALED,
    VERDICT_SUMS
};

/* "A few roundings" of |A||x| + |b|, and so few that going on would gain nothing. */
#define FEW_ROUNDINGS (4.0 * REAL_EPSILON)
#define HOPELESS_ROUNDINGS (0.0625 * REAL_EPSILON)

/* The units are 1 / max |b_i| and 1 / max |x_i|, which keep the squares in range. In r_i, b_i is
 * subtracted last: it would be lost among the huge terms of a singular system.
 *
 * Returns what a further round is to reduce. That is 0 in a row that is met to a few roundings of
 * its own b_i, since the rounding of a penalty row can drown all the other rows. */
KERNEL_INLINE pack verdict_terms(row_sums sums, pack b, pack b_unit, pack x_unit, pack *terms) {
    const pack row[SCALED] = {pack_sub(b, sums.product), b, pack_add(sums.size, pack_magnitude(b))};
    const pack weight = pack_div_real(flag_of(is_flagged(sums.largest)), safe_size(sums.largest));
    KERNEL_UNROLL
    for (int k = 0; k < SCALED; k++) {
        terms[k] = pack_abs2(pack_mul_real(row[k], b_unit));
        terms[SCALED + k] = pack_abs2(pack_mul_real(pack_mul_real(row[k], weight), x_unit));
    }
    const pack noise = pack_mul_real(pack_magnitude(b), pack_real(FEW_ROUNDINGS));
    const pack_mask is_met = pack_less(pack_magnitude(row[R_SQUARES]), noise);
    const pack unmet = pack_select(is_met, pack_zero(), row[R_SQUARES]);
    terms[UNMET] = pack_magnitude(unmet);
    return unmet;
}

KERNEL_INLINE pack unit_of_x(pack x_size) {
    return pack_select(is_zero(x_size), pack_zero(), inverse_of_size(x_size));
}

/* How much larger than rtol the row-scaled residual may be: at first, and once rounds have stopped
 * reducing it. Complex entries are measured only to within sqrt(2), which comes off the contract's
 * 100. */
#define SCALED_AIM 4.0
#define SCALED_SLACK (SCALAR_IS_COMPLEX ? 70.0 : 100.0)
/* A further round aims at least this far down: a little where it only has to finish, and enough to
 * tell progress from a stall where rounding may be in the way. */
#define LEAST_GAIN 0.9
#define LEAST_GAIN_AT_ROUNDING 0.125

typedef struct verdict_norms {
    double r, b, size;
} verdict_norms;

KERNEL_INLINE verdict_norms verdict_norms_of(const pack *norms, int lane) {
    const verdict_norms of = {lane_of(norms[R_SQUARES], lane), lane_of(norms[B_SQUARES], lane),
                              lane_of(norms[SIZE_SQUARES], lane)};
    return of;
}

/* fmax, for an `a` that is not NaN, without the call to libm. */
KERNEL_INLINE double at_least(double a, double b) {
    return b > a ? b : a;
}

KERNEL_INLINE bool is_near(double rtol, verdict_norms plain, verdict_norms scaled) {
    return plain.r <= sqrt(rtol) * plain.b && scaled.r <= SCALED_SLACK * sqrt(rtol) * scaled.b;
}

/* The status of a system whose residual is rounding error, and yet too large to count as solved.
 * Its x is worth keeping if a strict tolerance, or the scale of its rows, is to blame. */
KERNEL_INLINE int32_t verdict_at_floor(double rtol, verdict_norms plain, verdict_norms scaled) {
    const double usual = at_least(rtol, mps_default_rtol(SCALAR_IS_DOUBLE));
    return is_near(usual, plain, scaled) || scaled.r < usual * scaled.b ? MPS_MEMBER_ITERATION_LIMIT
                                                                        : MPS_MEMBER_SINGULAR;
}

/* The status of one system, given what it becomes if x is no answer. Sets its tally too. */
KERNEL_INLINE int32_t verdict_on(const mps_tally *tally, int64_t at, mps_tolerance tolerance,
                                 verdict_norms plain, verdict_norms scaled, double unmet,
                                 int32_t otherwise) {
    const double unit = at_least(REAL_MIN, tally->b_size[at]);
    const double before = tally->residual[at], now = plain.r == 0 ? 0 : plain.r / plain.b;
    const double error_before = tally->backward_error[at];
    const double plain_error = plain.r == 0 ? 0 : plain.r / plain.size;
    const double error = scaled.r > 0 ? at_least(plain_error, scaled.r / scaled.size) : plain_error;
    tally->residual[at] = now;
    tally->backward_error[at] = error;
    if (!isfinite(plain.r) || !isfinite(tally->x_size[at]))
        return MPS_MEMBER_NOT_FINITE;

    const double rtol = tolerance.rtol;
    const double bound = at_least(rtol * plain.b, tolerance.atol > 0 ? tolerance.atol / unit : 0);
    const bool is_over = otherwise != MPS_RUNNING || unmet == 0;
    const bool scaled_at_rounding = scaled.r <= FEW_ROUNDINGS * scaled.size;
    const double slack =
        is_over || scaled_at_rounding || error >= error_before ? SCALED_SLACK : SCALED_AIM;
    const bool scaled_holds =
        bound > rtol * plain.b || (isfinite(scaled.r) && scaled.r <= slack * rtol * scaled.b);
    if (plain.r <= bound && scaled_holds)
        return MPS_MEMBER_CONVERGED;

    const bool at_rounding =
        plain.r <= FEW_ROUNDINGS * plain.size && (scaled_holds || scaled_at_rounding);
    const bool has_stalled = is_over || now >= before / 2;
    if (at_rounding && is_near(rtol, plain, scaled) &&
        (has_stalled || plain.r <= HOPELESS_ROUNDINGS * plain.size))
        return MPS_MEMBER_ROUNDING_LIMIT;
    if (at_rounding && has_stalled)
        return verdict_at_floor(rtol, plain, scaled);

    const double needed = plain.r <= bound ? rtol * scaled.b / scaled.r : bound / plain.r;
    tally->r_size[at] = plain.r > 0 ? fmin(plain.r * unit, unmet) : unmet;
    tally->reduction[at] = fmin(needed, at_rounding ? LEAST_GAIN_AT_ROUNDING : LEAST_GAIN);
    return otherwise;
}

KERNEL_INLINE bool awaits_verdict(int32_t status) {
    return status >= MPS_RUNNING;
}

/* Judges those of `count` systems from `first` on that await it. See mps_task_judge. */
KERNEL_OUTLINE void give_verdicts(const mps_tally *tally, int64_t first, int count,
                                  mps_tolerance tolerance, const pack *totals, int32_t otherwise) {
    pack norms[UNMET];
    KERNEL_UNROLL
    for (int k = 0; k < UNMET; k++)
        norms[k] = pack_sqrt(totals[k]);
    for (int lane = 0; lane < count; lane++) {
        int32_t *status = &tally->status[first + lane];
        const int32_t own = *status & ~MPS_UNJUDGED;
        if (awaits_verdict(*status))
            *status =
                verdict_on(tally, first + lane, tolerance, verdict_norms_of(norms, lane),
                           verdict_norms_of(norms + SCALED, lane), lane_of(totals[UNMET], lane),
                           own == MPS_RUNNING ? otherwise : own);
    }
}

#endif
