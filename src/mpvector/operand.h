/* Reading and writing operands in kernel texts. */
#ifndef MPS_MPVECTOR_OPERAND_H
#define MPS_MPVECTOR_OPERAND_H

#include "exec/step.h"
#include "mpvector/vector.h"

/* Bytes that a step fetches ahead in each operand: about the latency of the host's memory. */
enum {
    OPERAND_AHEAD = 1024
};

KERNEL_INLINE int64_t operand_offset(const mps_operand *v, int64_t row, int64_t column,
                                     int64_t member) {
    return row * v->row_stride + column * v->column_stride + member * v->member_stride;
}

KERNEL_INLINE scalar *operand_at(const mps_operand *v, int64_t row, int64_t column,
                                 int64_t member) {
    return (scalar *)v->data + operand_offset(v, row, column, member);
}

KERNEL_INLINE pack operand_load(const mps_operand *v, int64_t row, int64_t column, int64_t member,
                                int count) {
    return pack_load_strided(operand_at(v, row, column, member), v->member_stride, count);
}

KERNEL_INLINE void operand_store(const mps_operand *v, int64_t row, int64_t column, int64_t member,
                                 pack value, int count) {
    pack_store_strided(operand_at(v, row, column, member), v->member_stride, value, count);
}

KERNEL_OUTLINE pack load_apart(const scalar *from, int64_t stride, int count) {
    return count == PACK_LANES ? pack_load_strided(from, stride, PACK_LANES)
                               : pack_load_strided(from, stride, count);
}

KERNEL_OUTLINE void store_apart(scalar *to, int64_t stride, pack value, int count) {
    if (count == PACK_LANES)
        pack_store_strided(to, stride, value, PACK_LANES);
    else
        pack_store_strided(to, stride, value, count);
}

/* As pack_load_strided, with only the contiguous case inlined. */
KERNEL_INLINE pack load_members(const scalar *from, int64_t stride, int count) {
    return __builtin_expect(stride == 1, true) ? pack_load(from, count)
                                               : load_apart(from, stride, count);
}

KERNEL_INLINE void store_members(scalar *to, int64_t stride, pack value, int count) {
    if (__builtin_expect(stride == 1, true))
        pack_store(to, value, count);
    else
        store_apart(to, stride, value, count);
}

/* Asks for what a step will reach a row later, or further on if rows are short. The processor's own
 * prefetching starts afresh in each row of a panel, and falls behind on many arrays at once. */
KERNEL_INLINE scalar *fetching_ahead(const mps_operand *v, scalar *place) {
    pack_prefetch(place, mps_max(v->row_stride, OPERAND_AHEAD / (int64_t)sizeof(scalar)));
    return place;
}

/* An operand at a step's place. */
KERNEL_INLINE pack operand_read(const mps_operand *v, step_at at) {
    return load_members(fetching_ahead(v, operand_at(v, at.row, at.column, at.member)),
                        v->member_stride, at.count);
}

KERNEL_INLINE void operand_write(const mps_operand *v, step_at at, pack value) {
    store_members(fetching_ahead(v, operand_at(v, at.row, at.column, at.member)), v->member_stride,
                  value, at.count);
}

KERNEL_INLINE pack factor_read(const mps_factor *factor, step_at at) {
    return factor->each.data ? operand_read(&factor->each, at)
                             : pack_splat(scalar_make(factor->re, factor->im));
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

/* factor * term + sum, likewise. */
KERNEL_INLINE pack factor_madd(pack factor, pack term, pack sum) {
    return pack_select(pack_equal(factor, pack_zero()), sum, pack_madd(factor, term, sum));
}

#endif
