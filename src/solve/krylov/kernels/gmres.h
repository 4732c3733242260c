/* One cycle of flexible, right-preconditioned GMRES with modified Gram-Schmidt, in the vocabulary
 * of method.h. R is the vector being orthogonalised; P and V are bound to vectors of the basis.
 * Under a general preconditioner, the preconditioned basis follows the plain one.
 *
 * A lane's table holds the weights y, the rotated right-hand side g, the rotations' cosines and
 * sines, and then the triangle by columns. rho is the last element of g: the residual's norm. */

enum {
    GMRES_WEIGHTS,
    GMRES_RIGHT,
    GMRES_COSINES,
    GMRES_SINES,
    GMRES_TRIANGLE
};

KERNEL_INLINE int gmres_at(const lanes *k, int array, int i) {
    return array * k->restart + i;
}

KERNEL_INLINE int gmres_triangle(const lanes *k, int i, int j) {
    return gmres_at(k, GMRES_TRIANGLE, j * (j + 1) / 2 + i);
}

KERNEL_INLINE void gmres_start_row(const lanes *k STEP_UNUSED, pack *v, pack *terms) {
    terms[0] = pack_abs2(v[R]);
}

KERNEL_INLINE void gmres_start_end(lanes *k, const pack *totals) {
    k->rho = pack_sqrt(totals[0]);
    k->beta = pack_div_real(pack_real(1), k->rho);
    aim_lanes(k, totals[0]);
}
KRYLOV_STEP(gmres_start, READS(R), 1, gmres_start_end)

KERNEL_INLINE void gmres_extend_row(const lanes *k, pack *v, pack *terms STEP_UNUSED) {
    v[P] = pack_mul_real(v[R], k->beta);
    v[Y] = pack_mul(v[W], v[P]);
}
KRYLOV_STEP(gmres_extend, READS(R) | READS(W) | WRITES(P) | WRITES(Y), 0, no_end)

/* Takes off the last projection, of length alpha along V, and finds the next along P. */
KERNEL_INLINE void gmres_project_row(const lanes *k, pack *v, pack *terms) {
    v[R] = pack_minus_product(v[R], k->alpha, v[V]);
    terms[0] = dot_term(v[P], v[R]);
}

KERNEL_INLINE void gmres_project_end(lanes *k, const pack *totals) {
    k->alpha = totals[0];
    table_store(k, gmres_triangle(k, k->index, k->iteration), totals[0]);
}
KRYLOV_STEP(gmres_project, READS(V) | READS(P) | UPDATES(R), 1, gmres_project_end)

/* Applies the old rotations [conj(c) s; -s c] to the new column, and returns its last element. */
KERNEL_INLINE pack gmres_rotate(const lanes *k) {
    pack upper = table_load(k, gmres_triangle(k, 0, k->iteration));
    for (int i = 0; i < k->iteration; i++) {
        const pack c = table_load(k, gmres_at(k, GMRES_COSINES, i));
        const pack s = table_load(k, gmres_at(k, GMRES_SINES, i));
        const pack lower = table_load(k, gmres_triangle(k, i + 1, k->iteration));
        table_store(k, gmres_triangle(k, i, k->iteration),
                    pack_madd_conj(c, true, upper, pack_mul_real(lower, s)));
        upper = pack_sub(pack_mul(c, lower), pack_mul_real(upper, s));
    }
    return upper;
}

/* Back substitution for the lanes that stop here, over their first omega columns. */
KERNEL_INLINE void gmres_find_weights(const lanes *k, pack_mask stops) {
    for (int i = k->iteration; i >= 0; i--) {
        pack sum = table_load(k, gmres_at(k, GMRES_RIGHT, i));
        for (int j = i + 1; j <= k->iteration; j++)
            sum = factor_madd(pack_neg(table_load(k, gmres_at(k, GMRES_WEIGHTS, j))),
                              table_load(k, gmres_triangle(k, i, j)), sum);
        const pack weight =
            pack_select(pack_less(pack_real((real)i), k->omega),
                        pack_div_real(sum, table_load(k, gmres_triangle(k, i, i))), pack_zero());
        const int at = gmres_at(k, GMRES_WEIGHTS, i);
        table_store(k, at, pack_select(stops, weight, table_load(k, at)));
    }
}

KERNEL_INLINE void gmres_close_row(const lanes *k, pack *v, pack *terms) {
    v[R] = pack_minus_product(v[R], k->alpha, v[V]);
    terms[0] = pack_abs2(v[R]);
}

/* A pivot of zero means that op(A) M^-1 maps a vector of the basis into the span of the others'
 * images: one of the two is singular. */
KERNEL_INLINE void gmres_close_end(lanes *k, const pack *totals) {
    const int j = k->iteration;
    const pack_mask was_running = is_running(k->status);
    const pack upper = gmres_rotate(k), lower = pack_sqrt(totals[0]);
    const pack pivot = pack_sqrt(pack_add(pack_abs2(upper), totals[0]));
    const pack c = pack_div_real(upper, pivot), s = pack_div_real(lower, pivot);
    table_store(k, gmres_triangle(k, j, j), pivot);
    table_store(k, gmres_at(k, GMRES_COSINES, j), c);
    table_store(k, gmres_at(k, GMRES_SINES, j), s);
    table_store(k, gmres_at(k, GMRES_RIGHT, j), pack_mul_real(pack_conj(c), k->rho));
    k->rho = pack_neg(pack_mul_real(k->rho, s));
    k->alpha = pack_zero();
    k->beta = pack_div_real(pack_real(1), lower);

    stop_lanes(k, is_unusable(pivot), MPS_MEMBER_BREAKDOWN);
    k->omega = pack_add(k->omega, flag_of(is_running(k->status)));
    count_iteration(k, every_lane());
    pause_lanes(k,
                j + 1 == k->restart ? every_lane() : pack_less_equal(pack_abs2(k->rho), k->target));
    const pack_mask stops = mask_and(was_running, mask_not(is_running(k->status)));
    if (mask_any(stops))
        gmres_find_weights(k, stops);
}
KRYLOV_STEP(gmres_close, READS_TABLE | READS(V) | UPDATES(R), 1, gmres_close_end)

KERNEL_INLINE void gmres_combine_row(const lanes *k, pack *v, pack *terms STEP_UNUSED) {
    v[D] = factor_madd(k->alpha, pack_mul(v[W], v[P]), v[D]);
}
KRYLOV_STEP(gmres_combine, FINISHES | READS(P) | READS(W) | UPDATES(D), 0, no_end)

KRYLOV_DRIVER bool gmres_iterate(schedule *s) {
    const int j = iteration_of(s);
    bind(s, P, j);
    if (is_general(s))
        bind(s, Y, restart_of(s) + j);
    if (!(gmres_extend(s) && precondition(s, P) && multiply(s, Y, R)))
        return false;
    for (int i = 0; i <= j; i++) {
        bind(s, V, i > 0 ? i - 1 : 0); /* alpha is 0 at first */
        bind(s, P, i);
        set_index(s, i);
        if (!gmres_project(s))
            return false;
    }
    bind(s, V, j);
    return gmres_close(s) && j + 1 < restart_of(s);
}

KRYLOV_DRIVER bool gmres_finish(schedule *s) {
    for (int i = 0; i < iteration_of(s); i++) {
        bind(s, P, is_general(s) ? restart_of(s) + i : i);
        set_index(s, i);
        if (!gmres_combine(s))
            return false;
    }
    return true;
}
