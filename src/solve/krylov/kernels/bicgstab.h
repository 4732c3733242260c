/* Right-preconditioned BiCGSTAB, in the vocabulary of method.h. H is the shadow residual, P the
 * direction, and V and T the two products. R holds s after the half step.
 *
 * Most breakdowns only end the round: the next has a new shadow residual. */

KERNEL_INLINE void bicgstab_start_row(const lanes *k STEP_UNUSED, pack *v, pack *terms) {
    v[H] = v[R];
    v[P] = v[V] = pack_zero();
    terms[0] = pack_abs2(v[R]);
}

KERNEL_INLINE void bicgstab_start_end(lanes *k, const pack *totals) {
    k->rho = totals[0];
    aim_lanes(k, totals[0]);
}
KRYLOV_STEP(bicgstab_start, READS(R) | WRITES(H) | WRITES(P) | WRITES(V), 1, bicgstab_start_end)

KERNEL_INLINE void bicgstab_direct_row(const lanes *k, pack *v, pack *terms STEP_UNUSED) {
    v[P] = pack_madd(k->beta, pack_minus_product(v[P], k->omega, v[V]), v[R]);
    v[Y] = pack_mul(v[W], v[P]);
}
KRYLOV_STEP(bicgstab_direct, READS(R) | READS(V) | READS(W) | UPDATES(P) | WRITES(Y), 0, no_end)

KERNEL_INLINE void bicgstab_aim_row(const lanes *k STEP_UNUSED, pack *v, pack *terms) {
    terms[0] = dot_term(v[H], v[V]);
}

/* omega is 0 only in a round's first iteration, where a new round would fail in the same way. */
KERNEL_INLINE void bicgstab_aim_end(lanes *k, const pack *totals) {
    k->alpha = pack_div(k->rho, totals[0]);
    const pack_mask has_broken = is_unusable(k->alpha);
    stop_lanes(k, mask_and(has_broken, is_zero(k->omega)), MPS_MEMBER_BREAKDOWN);
    stop_lanes(k, has_broken, MPS_RUNNING);
}
KRYLOV_STEP(bicgstab_aim, READS(H) | READS(V), 1, bicgstab_aim_end)

KERNEL_INLINE void bicgstab_half_row(const lanes *k, pack *v, pack *terms STEP_UNUSED) {
    v[D] = pack_madd(k->alpha, v[Y], v[D]);
    v[R] = pack_minus_product(v[R], k->alpha, v[V]);
    v[Y] = pack_mul(v[W], v[R]);
}
KRYLOV_STEP(bicgstab_half, READS(V) | READS(W) | UPDATES(D) | UPDATES(R) | UPDATES(Y), 0, no_end)

/* |s|^2 is summed here rather than at the half step: that saves a reduction in every iteration, and
 * wastes a product in at most one. */
KERNEL_INLINE void bicgstab_weigh_row(const lanes *k STEP_UNUSED, pack *v, pack *terms) {
    terms[0] = dot_term(v[T], v[R]);
    terms[1] = pack_abs2(v[T]);
    terms[2] = pack_abs2(v[R]);
}

KERNEL_INLINE void bicgstab_weigh_end(lanes *k, const pack *totals) {
    k->omega = pack_div_real(totals[0], totals[1]);
    const pack_mask ends = mask_or(pack_less_equal(totals[2], k->target), is_unusable(k->omega));
    count_iteration(k, ends);
    pause_lanes(k, ends);
}
KRYLOV_STEP(bicgstab_weigh, READS(T) | READS(R), 3, bicgstab_weigh_end)

KERNEL_INLINE void bicgstab_advance_row(const lanes *k, pack *v, pack *terms) {
    v[D] = pack_madd(k->omega, v[Y], v[D]);
    v[R] = pack_minus_product(v[R], k->omega, v[T]);
    terms[0] = dot_term(v[H], v[R]);
    terms[1] = pack_abs2(v[R]);
}

/* A lane has diverged once its residual has outgrown the first by all of the precision, and has
 * lost its way once the residual is orthogonal to the shadow to all of it. */
KERNEL_INLINE void bicgstab_advance_end(lanes *k, const pack *totals) {
    const pack noise = pack_mul_real(totals[1], pack_real(REAL_EPSILON * REAL_EPSILON));
    const pack_mask is_lost = pack_less_equal(pack_abs2(totals[0]), pack_mul_real(noise, k->start));
    k->beta = pack_div(pack_mul(totals[0], k->alpha), pack_mul(k->rho, k->omega));
    k->rho = totals[0];
    count_iteration(k, every_lane());
    stop_lanes(k, mask_not(pack_less(noise, k->start)), MPS_MEMBER_BREAKDOWN);
    pause_lanes(k, mask_or(pack_less_equal(totals[1], k->target), is_lost));
}
KRYLOV_STEP(bicgstab_advance, READS(Y) | READS(T) | READS(H) | UPDATES(D) | UPDATES(R), 2,
            bicgstab_advance_end)

KRYLOV_DRIVER bool bicgstab_iterate(schedule *s) {
    return bicgstab_direct(s) && precondition(s, P) && multiply(s, Y, V) && bicgstab_aim(s) &&
           bicgstab_half(s) && precondition(s, R) && multiply(s, Y, T) && bicgstab_weigh(s) &&
           bicgstab_advance(s);
}

KRYLOV_DRIVER bool bicgstab_finish(schedule *s STEP_UNUSED) {
    return true;
}
