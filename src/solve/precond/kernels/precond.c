/* The kernels of Jacobi, block Jacobi and Chebyshev. */
#include "solve/precond/kernels/precond.h"
#include "solve/kernels/lane.h"

KERNEL_OUTLINE pack read_entry(const mps_precond_job *job, int64_t entry, int64_t member,
                               int count) {
    return entry < 0 ? pack_zero() : entry_load(&job->values, entry, member, count);
}

/* 1 / pivot. A member that cannot have it is marked; the rows that do so all write the same. */
KERNEL_INLINE pack invert_pivot(const mps_precond_job *job, pack pivot, int64_t member, int count) {
    const pack inverse = pack_reciprocal(pivot);
    const pack_mask fails = mask_or(is_zero(inverse), mask_not(pack_is_finite(inverse)));
    for (int lane = 0; mask_any(fails) && lane < count; lane++)
        if (mask_get(fails, lane))
            job->faults[member + lane] = MPS_MEMBER_BREAKDOWN;
    return inverse;
}

KERNEL_INLINE void invert_diagonal_body(const mps_precond_job *job, int64_t row, int64_t member,
                                        int count) {
    pack pivot = read_entry(job, mps_csr_find(&job->csr, row, row), member, count);
    if (job->mends && mask_any(mask_and(is_zero(pivot), mask_first(count)))) {
        pack largest = pack_zero();
        for (int64_t at = job->csr.row_offsets[row]; at < job->csr.row_offsets[row + 1]; at++)
            largest = larger_of(largest, pack_magnitude(read_entry(job, at, member, count)));
        pivot = pack_select(is_zero(pivot), pack_select(is_zero(largest), pack_real(1), largest),
                            pivot);
    }
    operand_store(&job->inverse, row, 0, member, invert_pivot(job, pivot, member, count), count);
}
MPS_LANES_KERNEL(invert_diagonal, mps_precond_job)

/* A diagonal block beside what becomes its inverse: [B | I], of size x 2 size. */
typedef struct tableau {
    const mps_precond_job *job;
    int64_t first, member;
    int size, count;
} tableau;

KERNEL_INLINE scalar *tableau_at(const tableau *t, int i, int j) {
    return j < t->size ? operand_at(&t->job->scratch, t->first + i, j, t->member)
                       : operand_at(&t->job->inverse, t->first + i, j - t->size, t->member);
}

KERNEL_INLINE pack tableau_get(const tableau *t, int i, int j) {
    return pack_load(tableau_at(t, i, j), t->count);
}

KERNEL_INLINE void tableau_set(const tableau *t, int i, int j, pack value) {
    pack_store(tableau_at(t, i, j), value, t->count);
}

/* Brings each lane's largest candidate for pivot k to row k. */
KERNEL_INLINE void raise_pivot(const tableau *t, int k) {
    for (int i = k + 1; i < t->size; i++) {
        const pack_mask swaps =
            pack_less(pack_magnitude(tableau_get(t, k, k)), pack_magnitude(tableau_get(t, i, k)));
        for (int j = k; mask_any(swaps) && j < 2 * t->size; j++) {
            const pack upper = tableau_get(t, k, j), lower = tableau_get(t, i, j);
            tableau_set(t, k, j, pack_select(swaps, lower, upper));
            tableau_set(t, i, j, pack_select(swaps, upper, lower));
        }
    }
}

/* Gauss-Jordan elimination with partial pivoting. */
KERNEL_OUTLINE void invert_tableau(const tableau *t) {
    for (int k = 0; k < t->size; k++) {
        raise_pivot(t, k);
        const pack inverse = invert_pivot(t->job, tableau_get(t, k, k), t->member, t->count);
        for (int j = k + 1; j < 2 * t->size; j++) {
            const pack scaled = pack_mul(tableau_get(t, k, j), inverse);
            for (int i = 0; i < t->size; i++)
                tableau_set(t, i, j,
                            i == k ? scaled
                                   : pack_madd(pack_neg(tableau_get(t, i, k)), scaled,
                                               tableau_get(t, i, j)));
        }
    }
}

KERNEL_INLINE void invert_blocks_body(const mps_precond_job *job, int64_t block, int64_t member,
                                      int count) {
    const int64_t first = block * job->block_size;
    const tableau t = {job, first, member, (int)mps_min(job->block_size, job->csr.rows - first),
                       count};
    for (int i = 0; i < t.size; i++)
        for (int j = 0; j < t.size; j++) {
            const int64_t entry = mps_csr_find(&job->csr, first + i, first + j);
            tableau_set(&t, i, j, read_entry(job, entry, member, count));
            tableau_set(&t, i, t.size + j, pack_real(i == j));
        }
    invert_tableau(&t);
}
MPS_LANES_KERNEL(invert_blocks, mps_precond_job)

KERNEL_INLINE void apply_blocks_body(const mps_precond_job *job, int64_t row, int64_t member,
                                     int count) {
    const int64_t first = (uint32_t)row / (uint32_t)job->block_size * (int64_t)job->block_size;
    const int size = (int)mps_min(job->block_size, job->csr.rows - first);
    pack sum = pack_zero();
    for (int j = 0; j < size; j++) {
        const step_at at = {first + j, 0, member, count};
        const step_at plain = {row, j, member, count},
                      turned = {at.row, row - first, member, count};
        sum = pack_madd_conj(operand_read(&job->inverse, job->op == MPS_OP_NONE ? plain : turned),
                             job->op == MPS_OP_ADJOINT, operand_read(&job->r, at), sum);
    }
    const step_at at = {row, 0, member, count};
    operand_write(&job->z, at, sum);
}
MPS_LANES_KERNEL(apply_blocks, mps_precond_job)

KERNEL_INLINE void smooth_body(const mps_precond_job *job, int64_t row, int64_t member, int count) {
    const step_at at = {row, 0, member, count};
    const pack weight = pack_conj_if(operand_read(&job->inverse, at), job->op == MPS_OP_ADJOINT);
    pack r = operand_read(&job->r, at), z = pack_zero(), change = pack_zero();
    if (job->product.data) {
        r = pack_sub(r, operand_read(&job->product, at));
        z = operand_read(&job->z, at);
        change = pack_mul_real(operand_read(&job->change, at), pack_real((real)job->keep));
    }
    change = pack_madd_real((real)job->gain, pack_mul(weight, r), change);
    operand_write(&job->change, at, change);
    operand_write(&job->z, at, pack_add(z, change));
}
MPS_LANES_KERNEL(smooth, mps_precond_job)

KERNEL_INLINE void bound_body(const mps_precond_job *job, step_at at,
                              const pack *factors STEP_UNUSED, const pack *loaded STEP_UNUSED,
                              pack *terms) {
    const int64_t *offsets = job->csr.row_offsets + at.row;
    pack sum = job->product.data ? operand_read(&job->product, at) : pack_zero();
    for (int64_t entry = offsets[0]; !job->product.data && entry < offsets[1]; entry++)
        sum = pack_add(sum, pack_modulus(read_entry(job, entry, at.member, at.count)));
    terms[0] = pack_mul_real(sum, pack_modulus(operand_read(&job->inverse, at)));
}

KERNEL_INLINE void bound_end(const mps_precond_job *job, step_at at, const pack *totals) {
    operand_write(&job->z, at, inverse_of_size(totals[0]));
}
MPS_STEP_KERNEL(bound_spectrum, mps_precond_job, step_no_begin, step_no_load, bound_body, bound_end,
                .factors = 0, .loads = STEP_MAX_PACKS, .sums = 0, .maxima = 1)

MPS_KERNEL_TABLE(mps_precond_kernels) = {invert_diagonal, invert_blocks, apply_blocks, smooth,
                                         bound_spectrum};
