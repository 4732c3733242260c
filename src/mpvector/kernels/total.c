/* The BLAS kernels that reduce over rows. */
#include "exec/lanes.h"
#include "mpvector/kernels/blas.h"

KERNEL_INLINE void write_total(const mps_blas_job *job, step_at at, const pack *totals) {
    operand_write(&job->each, at, totals[0]);
}

KERNEL_INLINE void dot_body(const mps_blas_job *job STEP_UNUSED, step_at at STEP_UNUSED,
                            const pack *factors STEP_UNUSED, const pack *loaded, pack *terms) {
    terms[0] = pack_mul(pack_conj(loaded[0]), loaded[1]);
}
MPS_STEP_KERNEL(dot, mps_blas_job, step_no_begin, read_x_and_y, dot_body, write_total, .factors = 0,
                .loads = 2, .sums = 1)

KERNEL_INLINE void dot_columns_body(const mps_blas_job *job STEP_UNUSED, step_at at STEP_UNUSED,
                                    const pack *factors STEP_UNUSED, const pack *loaded,
                                    pack *terms) {
    KERNEL_UNROLL
    for (int k = 0; k < MPS_BASIS_GROUP; k++)
        terms[k] = pack_mul(pack_conj(loaded[k]), loaded[MPS_BASIS_GROUP]);
}

KERNEL_INLINE void write_group(const mps_blas_job *job, step_at at, const pack *totals) {
    scalar *first = operand_at(&job->each, 0, at.column, at.member);
    KERNEL_UNROLL
    for (int k = 0; k < MPS_BASIS_GROUP; k++)
        if (k < job->group)
            store_members(first + k * job->each_step, job->each.member_stride, totals[k], at.count);
}
MPS_STEP_KERNEL(dot_columns, mps_blas_job, step_no_begin, read_basis_and_y, dot_columns_body,
                write_group, .factors = 0, .loads = MPS_BASIS_GROUP + 1, .sums = MPS_BASIS_GROUP)

KERNEL_INLINE void write_quotient(const mps_blas_job *job, step_at at, const pack *totals) {
    operand_write(&job->each, at, pack_div_real(totals[0], pack_real((real)job->divisor)));
}

KERNEL_INLINE void sum_body(const mps_blas_job *job STEP_UNUSED, step_at at STEP_UNUSED,
                            const pack *factors STEP_UNUSED, const pack *loaded, pack *terms) {
    terms[0] = loaded[0];
}
MPS_STEP_KERNEL(sum, mps_blas_job, step_no_begin, read_x, sum_body, write_quotient, .factors = 0,
                .loads = 1, .sums = 1)

KERNEL_INLINE void spread_body(const mps_blas_job *job STEP_UNUSED, step_at at STEP_UNUSED,
                               const pack *factors, const pack *loaded, pack *terms) {
    terms[0] = pack_abs2(pack_sub(loaded[0], factors[0]));
}
MPS_STEP_KERNEL(spread, mps_blas_job, read_alpha, read_x, spread_body, write_quotient, .factors = 1,
                .loads = 1, .sums = 1)

/* The sum over a row's members of x, or of |x - mean|^2, in every lane. */
KERNEL_INLINE pack row_total(const scalar *x, int members, const pack *mean) {
    pack sums = pack_zero(), total = pack_zero();
    for (int member = 0; member < members; member += PACK_LANES) {
        const int count = (int)mps_min(PACK_LANES, members - member);
        pack_prefetch(x, member + OPERAND_AHEAD * 2L / (int64_t)sizeof(scalar));
        const pack term = pack_load(x + member, count);
        sums = pack_add(sums, mean ? pack_select(mask_first(count),
                                                 pack_abs2(pack_sub(term, *mean)), pack_zero())
                                   : term);
    }
    KERNEL_UNROLL
    for (int lane = 0; lane < PACK_LANES; lane++)
        total = pack_add(total, pack_splat(pack_get(sums, lane)));
    return total;
}

KERNEL_INLINE void moments_body(const mps_blas_job *job, int64_t row, int64_t column, int count) {
    for (int k = 0; k < count; k++) {
        const scalar *x = operand_at(&job->x, row, column + k, 0);
        pack moment = pack_div_real(row_total(x, job->group, NULL), pack_real((real)job->group));
        if (job->divisor != 0)
            moment =
                pack_div_real(row_total(x, job->group, &moment), pack_real((real)job->divisor));
        *operand_at(&job->each, row, column + k, 0) = pack_get(moment, 0);
    }
}
MPS_LANES_KERNEL(moments, mps_blas_job)

static mps_status row_moments(mps_context *context, mps_step shape, const mps_blas_job *job) {
    const mps_lanes rows = {shape.rows, shape.columns, 0};
    return moments(context, rows, job);
}

KERNEL_INLINE void modulus_body(const mps_blas_job *job STEP_UNUSED, step_at at STEP_UNUSED,
                                const pack *factors STEP_UNUSED, const pack *loaded, pack *terms) {
    terms[0] = pack_modulus(loaded[0]);
}
MPS_STEP_KERNEL(norm_1, mps_blas_job, step_no_begin, read_x, modulus_body, write_total,
                .factors = 0, .loads = 1, .sums = 1)
MPS_STEP_KERNEL(norm_max, mps_blas_job, step_no_begin, read_x, modulus_body, write_total,
                .factors = 0, .loads = 1, .sums = 0, .maxima = 1)

/* Blue's 2-norm, in one pass: tiny, middling and huge elements have their own sums of squares, each
 * at its own scale. NaN counts as middling. */
enum {
    TINY_SQUARES,
    MIDDLE_SQUARES,
    HUGE_SQUARES,
    SQUARE_SUMS
};

KERNEL_INLINE void norm_2_body(const mps_blas_job *job STEP_UNUSED, step_at at STEP_UNUSED,
                               const pack *factors STEP_UNUSED, const pack *loaded, pack *terms) {
    const pack x = loaded[0];
    terms[TINY_SQUARES] = terms[HUGE_SQUARES] = pack_zero();
    terms[MIDDLE_SQUARES] = pack_abs2(x);
    if (!pack_needs_scaling(x, terms[MIDDLE_SQUARES]))
        return;
    const pack square = pack_abs2(pack_mul_real(x, pack_safe_scale(x, false)));
    terms[TINY_SQUARES] = pack_select(pack_is_tiny(x), square, pack_zero());
    terms[HUGE_SQUARES] = pack_select(pack_is_huge(x), square, pack_zero());
    terms[MIDDLE_SQUARES] =
        pack_select(mask_or(pack_is_tiny(x), pack_is_huge(x)), pack_zero(), square);
}

/* `larger` plus `smaller`, a sum at the next scale down. */
KERNEL_INLINE pack add_squares(pack larger, pack smaller) {
    const pack down = pack_real(1 / REAL_RESCALE);
    return pack_add(larger, pack_mul_real(pack_mul_real(smaller, down), down));
}

KERNEL_INLINE void write_norm_2(const mps_blas_job *job, step_at at, const pack *totals) {
    const pack_mask no_huge = pack_equal(totals[HUGE_SQUARES], pack_zero());
    const pack_mask only_tiny = mask_and(no_huge, pack_equal(totals[MIDDLE_SQUARES], pack_zero()));
    const pack middle = add_squares(totals[MIDDLE_SQUARES], totals[TINY_SQUARES]);
    const pack squares =
        pack_select(only_tiny, totals[TINY_SQUARES],
                    pack_select(no_huge, middle, add_squares(totals[HUGE_SQUARES], middle)));
    const pack scale = pack_select(only_tiny, pack_real(1 / REAL_RESCALE),
                                   pack_select(no_huge, pack_real(1), pack_real(REAL_RESCALE)));
    operand_write(&job->each, at, pack_mul_real(pack_sqrt(squares), scale));
}
MPS_STEP_KERNEL(norm_2, mps_blas_job, step_no_begin, read_x, norm_2_body, write_norm_2,
                .factors = 0, .loads = 1, .sums = SQUARE_SUMS)

MPS_KERNEL_TABLE(mps_total_kernels) = {
    dot, dot_columns, sum, spread, {norm_2, norm_1, norm_max}, row_moments};
