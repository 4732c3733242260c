/* Reading and writing operands in kernel texts. */
#ifndef MPS_MPVECTOR_OPERAND_H
#define MPS_MPVECTOR_OPERAND_H

#include "exec/pack.h"
#include "mpvector/vector.h"

KERNEL_INLINE scalar *operand_at(const mps_operand *v, int64_t row, int64_t column,
                                 int64_t member) {
    return (scalar *)v->data + row * v->row_stride + column * v->column_stride +
           member * v->member_stride;
}

KERNEL_INLINE pack operand_load(const mps_operand *v, int64_t row, int64_t column, int64_t member,
                                int count) {
    return pack_load_strided(operand_at(v, row, column, member), v->member_stride, count);
}

KERNEL_INLINE void operand_store(const mps_operand *v, int64_t row, int64_t column, int64_t member,
                                 pack value, int count) {
    pack_store_strided(operand_at(v, row, column, member), v->member_stride, value, count);
}

KERNEL_INLINE pack factor_load(const mps_factor *factor, int64_t column, int64_t member,
                               int count) {
    return factor->each.data ? operand_load(&factor->each, 0, column, member, count)
                             : pack_splat(scalar_make(factor->re, factor->im));
}

/* factor * term, except that a zero factor drops the term whatever it holds. */
KERNEL_INLINE pack factor_times(pack factor, pack term) {
    return pack_select(pack_equal(factor, pack_zero()), pack_zero(), pack_mul(factor, term));
}

#endif
