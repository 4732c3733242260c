/* LU's work on members one at a time. See members.h. */
#include "solve/direct/kernels/members.h"
#include "mpvector/operand.h"
#include "solve/direct/kernels/reader.h"

KERNEL_INLINE void lu_triage_body(const mps_lu_triage *job, int64_t column, int64_t member,
                                  int count) {
    const mps_tally *tally = &job->tally;
    for (int64_t at = column * tally->pitch + member; count > 0; at++, count--) {
        const double error = tally->backward_error[at];
        const int32_t verdict = tally->status[at];
        const bool is_solved =
            verdict == MPS_MEMBER_CONVERGED || verdict == MPS_MEMBER_ROUNDING_LIMIT;
        if (job->before[at] != MPS_RUNNING || (is_solved && error <= job->good))
            continue;
        if (verdict != MPS_MEMBER_NOT_FINITE && error > REAL_EPSILON && error <= job->curable) {
            tally->status[at] = MPS_RUNNING;
            tally->iterations[at]++;
        } else if (job->otherwise != MPS_RUNNING) {
            tally->status[at] = job->otherwise;
        }
    }
}
MPS_LANES_KERNEL(lu_triage, mps_lu_triage)

/* 1 / u_kk of one member, in the first lane. */
KERNEL_INLINE pack inverse_pivot(const mps_lu_pivot_job *job, int64_t k, int64_t member) {
    const uint32_t width = (uint32_t)job->factors.width, lane = (uint32_t)member % width;
    return pack_load(
        (const scalar *)job->factors.data + (member - lane) * job->slots + k * width + lane, 1);
}

KERNEL_INLINE void lu_determinants_body(const mps_lu_pivot_job *job, int64_t row, int64_t member,
                                        int count) {
    for (; count > 0; member++, count--) {
        mps_log_determinant product = {{(double)job->sign, 0}, 0};
        for (int64_t k = row; k < job->rows; k++) {
            const scalar inverse = pack_get(inverse_pivot(job, k, member), 0);
            const double re = scalar_re(inverse), im = -scalar_im(inverse);
            const double modulus = SCALAR_IS_COMPLEX ? hypot(re, im) : fabs(re);
            const mps_complex128 sign = product.sign;
            product.sign.re = sign.re * (re / modulus) - sign.im * (im / modulus);
            product.sign.im = sign.re * (im / modulus) + sign.im * (re / modulus);
            product.log_modulus -= log(modulus);
        }
        job->determinants[member] = product;
    }
}
MPS_LANES_KERNEL(lu_determinants, mps_lu_pivot_job)

/* Threads that find a fault in the same member all write the same status. */
KERNEL_INLINE void lu_find_bad_pivots_body(const mps_lu_pivot_job *job, int64_t row, int64_t member,
                                           int count) {
    for (; count > 0; member++, count--)
        if (!mask_get(pack_is_finite(inverse_pivot(job, row, member)), 0))
            job->faults[member] = MPS_MEMBER_BREAKDOWN;
}
MPS_LANES_KERNEL(lu_find_bad_pivots, mps_lu_pivot_job)

KERNEL_INLINE double *packed_at(const mps_lu_move *job, int64_t item, int64_t listed) {
    return job->packed + (listed * job->items + item) * (1 + SCALAR_IS_COMPLEX);
}

KERNEL_INLINE void put_packed(const mps_lu_move *job, int64_t item, int64_t listed, scalar value) {
    double *parts = packed_at(job, item, listed);
    parts[SCALAR_IS_COMPLEX] = scalar_im(value);
    parts[0] = scalar_re(value);
}

KERNEL_INLINE void lu_pack_values_body(const mps_lu_move *job, int64_t entry, int64_t listed,
                                       int count) {
    for (; count > 0; listed++, count--)
        put_packed(job, entry, listed,
                   pack_get(read_any_form(&job->values, entry, job->list[listed], 1), 0));
}
MPS_LANES_KERNEL(lu_pack_values, mps_lu_move)

KERNEL_INLINE scalar *vector_item(const mps_lu_move *job, int64_t item, int64_t listed) {
    return operand_at(&job->vector, item % job->rows, item / job->rows,
                      job->origin + job->list[listed]);
}

KERNEL_INLINE void lu_pack_vector_body(const mps_lu_move *job, int64_t item, int64_t listed,
                                       int count) {
    for (; count > 0; listed++, count--)
        put_packed(job, item, listed, *vector_item(job, item, listed));
}
MPS_LANES_KERNEL(lu_pack_vector, mps_lu_move)

KERNEL_INLINE void lu_unpack_vector_body(const mps_lu_move *job, int64_t item, int64_t listed,
                                         int count) {
    const int32_t *status = job->tally.status + item / job->rows * job->tally.pitch;
    for (; count > 0; listed++, count--) {
        if (status[job->origin + job->list[listed]] != MPS_RUNNING)
            continue;
        const double *parts = packed_at(job, item, listed);
        scalar *x = vector_item(job, item, listed);
        const scalar old = job->adds ? *x : scalar_make(0, 0);
        *x = scalar_make(scalar_re(old) + parts[0], scalar_im(old) + parts[SCALAR_IS_COMPLEX]);
    }
}
MPS_LANES_KERNEL(lu_unpack_vector, mps_lu_move)

MPS_KERNEL_TABLE(mps_lu_member_kernels) = {lu_triage,      lu_determinants, lu_find_bad_pivots,
                                           lu_pack_values, lu_pack_vector,  lu_unpack_vector};
