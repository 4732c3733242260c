/* The BLAS kernels that write a vector. */
#include "mpvector/kernels/blas.h"

KERNEL_INLINE void write_fill(const mps_blas_job *job, step_at at, pack value) {
    if (PACK_LANES > 1 && job->streams && job->z.member_stride == 1)
        pack_stream(operand_at(&job->z, at.row, at.column, at.member), value, at.count);
    else
        operand_write(&job->z, at, value);
}

KERNEL_INLINE void fill_body(const mps_blas_job *job, step_at at, const pack *factors,
                             const pack *loaded STEP_UNUSED, pack *terms STEP_UNUSED) {
    write_fill(job, at, factors[0]);
}
MPS_STEP_KERNEL(fill, mps_blas_job, read_alpha, step_no_load, fill_body, step_no_end, .factors = 1)

/* The output function of Steele, Lea and Flood's SplitMix64. */
KERNEL_INLINE uint64_t mix_bits(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* The top bits as a number in [-1, 1). Nothing is rounded, so every target agrees. */
KERNEL_INLINE real uniform_from(uint64_t bits) {
    return SCALAR_IS_DOUBLE ? (real)((int64_t)bits >> 11) * (real)0x1p-52
                            : (real)(int32_t)((int64_t)bits >> 40) * (real)0x1p-23;
}

/* Real number n of the vector, in C order, is output n of the generator. */
KERNEL_INLINE void fill_random_body(const mps_blas_job *job, step_at at,
                                    const pack *factors STEP_UNUSED, const pack *loaded STEP_UNUSED,
                                    pack *terms STEP_UNUSED) {
    const uint64_t golden = 0x9e3779b97f4a7c15U;
    const unsigned parts = 1 + SCALAR_IS_COMPLEX;
    const uint64_t index = (uint64_t)operand_offset(&job->y, at.row, at.column, at.member);
    const uint64_t state = mix_bits(job->seed) + index * parts * golden;
    const uint64_t step = (uint64_t)job->y.member_stride * parts * golden;
    real reals[PACK_LANES * (1 + SCALAR_IS_COMPLEX)];
    KERNEL_SIMD
    for (uint64_t k = 0; k < PACK_LANES * parts; k++)
        reals[k] = uniform_from(mix_bits(state + (k / parts * step + (k % parts + 1) * golden)));
    write_fill(job, at, pack_load((const scalar *)reals, PACK_LANES));
}
MPS_STEP_KERNEL(fill_random, mps_blas_job, step_no_begin, step_no_load, fill_random_body,
                step_no_end, .factors = 0)

KERNEL_INLINE void scale_body(const mps_blas_job *job, step_at at, const pack *factors,
                              const pack *loaded, pack *terms STEP_UNUSED) {
    operand_write(&job->z, at, factor_times(factors[0], loaded[0]));
}
MPS_STEP_KERNEL(scale, mps_blas_job, read_alpha, read_x, scale_body, step_no_end, .factors = 1,
                .loads = 1)

KERNEL_INLINE bool read_alpha_and_beta(const mps_blas_job *job, step_at at, pack *factors) {
    factors[1] = factor_read(&job->beta, at);
    return read_alpha(job, at, factors);
}

KERNEL_INLINE void axpby_body(const mps_blas_job *job, step_at at, const pack *factors,
                              const pack *loaded, pack *terms STEP_UNUSED) {
    operand_write(&job->z, at,
                  factor_madd(factors[0], loaded[0], factor_times(factors[1], loaded[1])));
}
MPS_STEP_KERNEL(axpby, mps_blas_job, read_alpha_and_beta, read_x_and_y, axpby_body, step_no_end,
                .factors = 2, .loads = 2)

KERNEL_INLINE void multiply_body(const mps_blas_job *job, step_at at,
                                 const pack *factors STEP_UNUSED, const pack *loaded,
                                 pack *terms STEP_UNUSED) {
    operand_write(&job->z, at, pack_mul(loaded[0], loaded[1]));
}
MPS_STEP_KERNEL(multiply, mps_blas_job, step_no_begin, read_x_and_y, multiply_body, step_no_end,
                .factors = 0, .loads = 2)

KERNEL_INLINE void reciprocal_body(const mps_blas_job *job, step_at at,
                                   const pack *factors STEP_UNUSED, const pack *loaded,
                                   pack *terms STEP_UNUSED) {
    operand_write(&job->z, at, pack_reciprocal(loaded[0]));
}
MPS_STEP_KERNEL(reciprocal, mps_blas_job, step_no_begin, read_x, reciprocal_body, step_no_end,
                .factors = 0, .loads = 1)

KERNEL_INLINE bool read_weights(const mps_blas_job *job, step_at at, pack *factors) {
    const pack alpha = factor_read(&job->alpha, at);
    KERNEL_UNROLL
    for (int k = 0; k < MPS_BASIS_GROUP; k++)
        factors[k] =
            k < job->group
                ? factor_times(alpha, read_in_group(job, &job->each, job->each_step, k, at))
                : pack_zero();
    factors[MPS_BASIS_GROUP] = factor_read(&job->beta, at);
    return true;
}

KERNEL_INLINE void add_columns_body(const mps_blas_job *job, step_at at, const pack *factors,
                                    const pack *loaded, pack *terms STEP_UNUSED) {
    pack sum = factor_times(factors[MPS_BASIS_GROUP], loaded[MPS_BASIS_GROUP]);
    KERNEL_UNROLL
    for (int k = 0; k < MPS_BASIS_GROUP; k++)
        if (k < job->group)
            sum = factor_madd(factors[k], loaded[k], sum);
    operand_write(&job->z, at, sum);
}
MPS_STEP_KERNEL(add_columns, mps_blas_job, read_weights, read_basis_and_y, add_columns_body,
                step_no_end, .factors = MPS_BASIS_GROUP + 1, .loads = MPS_BASIS_GROUP + 1)

KERNEL_INLINE void read_chosen(const mps_blas_job *job, step_at at, pack *loaded) {
    loaded[0] = pack_gather(operand_at(&job->x, at.row, at.column, 0), job->chosen + at.member,
                            job->x.member_stride, at.count);
}

KERNEL_INLINE void gather_body(const mps_blas_job *job, step_at at, const pack *factors STEP_UNUSED,
                               const pack *loaded, pack *terms STEP_UNUSED) {
    operand_write(&job->z, at, loaded[0]);
}
MPS_STEP_KERNEL(gather, mps_blas_job, step_no_begin, read_chosen, gather_body, step_no_end,
                .factors = 0, .loads = 1)

MPS_KERNEL_TABLE(mps_update_kernels) = {fill,     fill_random, scale,       axpby,
                                        multiply, reciprocal,  add_columns, gather};
