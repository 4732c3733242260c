/* The hierarchy's vectors, as kernels of the matrix's precision see them. */
#ifndef MPS_SOLVE_AMG_KERNELS_INNER_H
#define MPS_SOLVE_AMG_KERNELS_INNER_H

#include "mpvector/operand.h"

KERNEL_INLINE pack inner_load(const void *data, int64_t offset, bool is_narrow, int count) {
    return SCALAR_IS_DOUBLE && is_narrow ? pack_load_narrow((const narrow *)data + offset, count)
                                         : pack_load((const scalar *)data + offset, count);
}

/* Their members are contiguous, or one that broadcasts. */
KERNEL_INLINE pack inner_read(const mps_operand *v, bool is_narrow, step_at at) {
    const int64_t offset = operand_offset(v, at.row, 0, at.member);
    if (PACK_LANES > 1 && v->member_stride == 0)
        return pack_splat(pack_get(inner_load(v->data, offset, is_narrow, 1), 0));
    return inner_load(v->data, offset, is_narrow, at.count);
}

KERNEL_INLINE void inner_write(const mps_operand *v, bool is_narrow, step_at at, pack value) {
    const int64_t offset = operand_offset(v, at.row, 0, at.member);
    if (SCALAR_IS_DOUBLE && is_narrow)
        pack_store_narrow((narrow *)v->data + offset, value, at.count);
    else
        pack_store((scalar *)v->data + offset, value, at.count);
}

/* A real size, or 1 in its place if it cannot be divided by. */
KERNEL_INLINE pack usable_size(pack size) {
    return pack_select(mask_and(pack_less(pack_real(REAL_MIN), size), pack_is_finite(size)), size,
                       pack_real(1));
}

#endif
