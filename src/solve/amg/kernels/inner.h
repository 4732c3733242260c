/* The hierarchy's vectors, as kernels of the matrix's precision see them. */
#ifndef MPS_SOLVE_AMG_KERNELS_INNER_H
#define MPS_SOLVE_AMG_KERNELS_INNER_H

#include "mpvector/operand.h"

/* Their members are contiguous, or one that broadcasts. */
KERNEL_INLINE pack inner_read(const mps_operand *v, bool is_narrow, step_at at) {
    const int64_t offset = operand_offset(v, at.row, 0, at.member);
    const bool broadcasts = PACK_LANES > 1 && v->member_stride == 0;
    const int count = broadcasts ? 1 : at.count;
    const pack value = SCALAR_IS_DOUBLE && is_narrow
                           ? pack_load_narrow((const narrow *)v->data + offset, count)
                           : pack_load((const scalar *)v->data + offset, count);
    return broadcasts ? pack_splat(pack_get(value, 0)) : value;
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
