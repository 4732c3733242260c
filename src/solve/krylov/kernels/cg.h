/* Preconditioned conjugate gradients, in the vocabulary of method.h. P is the direction and V its
 * product. Besides the product, an iteration passes over 13 vectors. */

/* rho is r^H y. Until the next direction is made, alpha holds the rho before it. */
KERNEL_INLINE void cg_weigh_end(lanes *k, const pack *totals) {
    k->rho = pack_re(totals[0]);
    k->beta = pack_div_real(k->rho, k->alpha);
}

KERNEL_INLINE void cg_start_row(const lanes *k STEP_UNUSED, pack *v, pack *terms) {
    v[Y] = pack_mul(v[W], v[R]);
    v[P] = pack_zero();
    terms[0] = dot_term(v[R], v[Y]);
    terms[1] = pack_abs2(v[R]);
}

KERNEL_INLINE void cg_start_end(lanes *k, const pack *totals) {
    k->alpha = pack_real(1);
    cg_weigh_end(k, totals);
    aim_lanes(k, totals[1]);
}
KRYLOV_STEP(cg_start, READS(R) | READS(W) | WRITES(Y) | WRITES(P), 2, cg_start_end)

KERNEL_INLINE void cg_weigh_row(const lanes *k STEP_UNUSED, pack *v, pack *terms) {
    terms[0] = dot_term(v[R], v[Y]);
}
KRYLOV_STEP(cg_weigh, READS(R) | READS(Y), 1, cg_weigh_end)

KERNEL_INLINE void cg_direct_row(const lanes *k, pack *v, pack *terms STEP_UNUSED) {
    v[P] = pack_add(v[Y], pack_mul_real(v[P], k->beta));
}
KRYLOV_STEP(cg_direct, READS(Y) | UPDATES(P), 0, no_end)

KERNEL_INLINE void cg_curve_row(const lanes *k STEP_UNUSED, pack *v, pack *terms) {
    terms[0] = dot_term(v[P], v[V]);
}

/* omega is the sign of the last curvature p^H A p. A definite matrix never changes it. */
KERNEL_INLINE void cg_curve_end(lanes *k, const pack *totals) {
    const pack curvature = pack_re(totals[0]);
    const pack_mask has_turned = pack_less(pack_mul_real(curvature, k->omega), pack_zero());
    k->omega = pack_select(pack_less(curvature, pack_zero()), pack_real(-1), pack_real(1));
    k->alpha = pack_div_real(k->rho, curvature);
    stop_lanes(k, mask_or(has_turned, is_unusable(k->alpha)), MPS_MEMBER_BREAKDOWN);
}
KRYLOV_STEP(cg_curve, READS(P) | READS(V), 1, cg_curve_end)

KERNEL_INLINE void cg_advance_row(const lanes *k, pack *v, pack *terms) {
    v[D] = pack_add(v[D], pack_mul_real(v[P], k->alpha));
    v[R] = pack_sub(v[R], pack_mul_real(v[V], k->alpha));
    v[Y] = pack_mul(v[W], v[R]);
    terms[0] = dot_term(v[R], v[Y]);
    terms[1] = pack_abs2(v[R]);
}

KERNEL_INLINE void cg_advance_end(lanes *k, const pack *totals) {
    k->alpha = k->rho;
    cg_weigh_end(k, totals);
    count_iteration(k, every_lane());
    pause_lanes(k, pack_less_equal(totals[1], k->target));
}
KRYLOV_STEP(cg_advance, READS(P) | READS(V) | READS(W) | UPDATES(D) | UPDATES(R) | WRITES(Y), 2,
            cg_advance_end)

KRYLOV_DRIVER bool cg_iterate(schedule *s) {
    if (is_general(s) && !(precondition(s, R) && cg_weigh(s)))
        return false;
    return cg_direct(s) && multiply(s, P, V) && cg_curve(s) && cg_advance(s);
}

KRYLOV_DRIVER bool cg_finish(schedule *s STEP_UNUSED) {
    return true;
}
