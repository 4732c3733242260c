/* What every product kernel does around its sums. */
#ifndef MPS_CRS_KERNELS_PRODUCT_RESULT_H
#define MPS_CRS_KERNELS_PRODUCT_RESULT_H

#include "crs/kernels/product.h"
#include "mpvector/operand.h"

/* Whether the stored value with this slot code enters the product conjugated. */
KERNEL_INLINE bool product_conjugates(const mps_product *job, int32_t code) {
    return job->conjugates != (job->values.is_hermitian && code < 0);
}

/* alpha sum + beta y */
KERNEL_INLINE pack product_scale(const mps_product *job, int32_t row, int column, int64_t member,
                                 pack sum, int count) {
    const pack scaled = factor_times(factor_load(&job->alpha, column, member, count), sum);
    if (mps_factor_equals(&job->beta, 0))
        return scaled;
    return pack_add(scaled, factor_times(factor_load(&job->beta, column, member, count),
                                         operand_load(&job->y, row, column, member, count)));
}

/* Delivers a run's sum to its target. */
KERNEL_INLINE void product_store(const mps_product *job, int32_t target, int column, int64_t member,
                                 pack sum, int count) {
    if (target < 0)
        pack_store(operand_at(&job->partials, ~target, column, member), sum, count);
    else
        operand_store(&job->y, target, column, member,
                      job->scales ? product_scale(job, target, column, member, sum, count) : sum,
                      count);
}

#endif
