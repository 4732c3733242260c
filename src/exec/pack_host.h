/* Packs on the host: native vectors, with complex parts interleaved. See pack.h. */
#ifndef MPS_EXEC_PACK_HOST_H
#define MPS_EXEC_PACK_HOST_H

#include "exec/simd.h"

enum {
    SCALAR_REALS = 1 + SCALAR_IS_COMPLEX,
    PACK_LANES = SIMD_REALS / SCALAR_REALS
};

typedef simd pack;
typedef simd_bits pack_mask; /* the same in both parts of a complex lane */

/* All ones in the imaginary parts. */
KERNEL_INLINE simd_bits imaginary_parts(void) {
#define IS_IMAGINARY(i) (-((i) % SCALAR_REALS))
    return (simd_bits){SIMD_EACH(IS_IMAGINARY)};
}

KERNEL_INLINE simd_bits sign_bits(void) {
    return (simd_bits)simd_splat(-(real)0);
}

/* The real part of each lane, in both of its parts. */
KERNEL_INLINE simd spread_re(pack a) {
    return SCALAR_IS_COMPLEX ? SIMD_SHUFFLE(a, SIMD_EVEN) : a;
}

KERNEL_INLINE pack pack_splat(scalar value) {
    return simd_select(imaginary_parts(), simd_splat(scalar_im(value)),
                       simd_splat(scalar_re(value)));
}

KERNEL_INLINE scalar pack_get(pack a, int lane) {
    const int re = lane * SCALAR_REALS;
    return scalar_make(a[re], a[re + SCALAR_IS_COMPLEX]);
}

KERNEL_INLINE pack_mask mask_lane(int lane) {
    return simd_first((lane + 1) * SCALAR_REALS) & ~simd_first(lane * SCALAR_REALS);
}

KERNEL_INLINE pack pack_set(pack a, int lane, scalar value) {
    return simd_select(mask_lane(lane), pack_splat(value), a);
}

KERNEL_INLINE pack pack_load(const scalar *from, int count) {
    return simd_load((const real *)from, count * SCALAR_REALS);
}

KERNEL_INLINE void pack_store(scalar *to, pack a, int count) {
    simd_store((real *)to, a, count * SCALAR_REALS);
}

/* As pack_store, but past the cache where it can, so the old values are not fetched. Other threads
 * see it after simd_end_streaming. */
KERNEL_INLINE void pack_stream(scalar *to, pack a, int count) {
    if (count == PACK_LANES && (uintptr_t)to % SIMD_BYTES == 0)
        simd_stream((real *)to, a);
    else
        pack_store(to, a, count);
}

/* Starts fetching base[offset], which may lie outside the array. */
KERNEL_INLINE void pack_prefetch(const scalar *base, int64_t offset) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array */
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)offset * sizeof *base));
}

KERNEL_INLINE pack pack_load_narrow(const narrow *from, int count) {
    return simd_load_floats((const float *)from, count * SCALAR_REALS);
}

KERNEL_INLINE void pack_store_narrow(narrow *to, pack a, int count) {
    simd_store_floats((float *)to, a, count * SCALAR_REALS);
}

/* Lane i comes from from[i * stride]. A stride of 0 fills every lane. */
KERNEL_INLINE pack pack_load_strided(const scalar *from, int64_t stride, int count) {
    if (stride == 1)
        return pack_load(from, count);
    if (stride == 0)
        return pack_splat(*from);
#define LOAD_PART(i)                                                                               \
    ((i) / SCALAR_REALS < count                                                                    \
         ? ((const real *)(from + (i) / SCALAR_REALS * stride))[(i) % SCALAR_REALS]                \
         : 0)
    return (pack){SIMD_EACH(LOAD_PART)};
}

/* Lane i comes from from[indices[i] * stride]. */
KERNEL_INLINE pack pack_gather(const scalar *from, const int32_t *indices, int64_t stride,
                               int count) {
#define GATHER_PART(i)                                                                             \
    ((i) / SCALAR_REALS < count                                                                    \
         ? ((const real *)(from + indices[(i) / SCALAR_REALS] * stride))[(i) % SCALAR_REALS]       \
         : 0)
    return (pack){SIMD_EACH(GATHER_PART)};
}

KERNEL_INLINE void pack_store_strided(scalar *to, int64_t stride, pack a, int count) {
    if (stride == 1)
        pack_store(to, a, count);
    else
        for (int lane = 0; lane < count; lane++)
            to[lane * stride] = pack_get(a, lane);
}

KERNEL_INLINE pack pack_add(pack a, pack b) {
    return a + b;
}

KERNEL_INLINE pack pack_sub(pack a, pack b) {
    return a - b;
}

KERNEL_INLINE pack pack_neg(pack a) {
    return -a;
}

KERNEL_INLINE pack pack_conj(pack a) {
    return (pack)((simd_bits)a ^ (imaginary_parts() & sign_bits()));
}

/* (conjugate ? conj(a) : a) b + c, at the same cost either way. */
KERNEL_INLINE pack pack_madd_conj(pack a, bool conjugate, pack b, pack c) {
    if (!SCALAR_IS_COMPLEX)
        return a * b + c;
    const simd_bits negated = (conjugate ? imaginary_parts() : ~imaginary_parts()) & sign_bits();
    const simd im = (simd)((simd_bits)SIMD_SHUFFLE(a, SIMD_ODD) ^ negated);
    return im * SIMD_SHUFFLE(b, SIMD_OTHER) + (spread_re(a) * b + c);
}

KERNEL_INLINE pack pack_mul(pack a, pack b) {
    if (!SCALAR_IS_COMPLEX)
        return a * b;
    return spread_re(a) * b - pack_conj(SIMD_SHUFFLE(a, SIMD_ODD)) * SIMD_SHUFFLE(b, SIMD_OTHER);
}

/* a b + c, for one real a. */
KERNEL_INLINE pack pack_madd_real(real a, pack b, pack c) {
    return a * b + c;
}

/* a Re(b) */
KERNEL_INLINE pack pack_mul_real(pack a, pack b) {
    return a * spread_re(b);
}

/* a / Re(b) */
KERNEL_INLINE pack pack_div_real(pack a, pack b) {
    return a / spread_re(b);
}

KERNEL_INLINE pack pack_re(pack a) {
    return (pack)((simd_bits)a & ~imaginary_parts());
}

KERNEL_INLINE pack pack_im(pack a) {
    return SCALAR_IS_COMPLEX ? pack_re(SIMD_SHUFFLE(a, SIMD_ODD)) : (pack){0};
}

/* |Re a| + i |Im a| */
KERNEL_INLINE pack pack_abs_parts(pack a) {
    return (pack)((simd_bits)a & ~sign_bits());
}

/* The root of a real quantity. */
KERNEL_INLINE pack pack_sqrt(pack a) {
    return simd_sqrt(pack_re(a));
}

/* True in a lane where `parts` is true in either part. */
KERNEL_INLINE pack_mask either_part(simd_bits parts) {
    return SCALAR_IS_COMPLEX ? parts | SIMD_SHUFFLE(parts, SIMD_OTHER) : parts;
}

KERNEL_INLINE pack_mask pack_less(pack a, pack b) {
    return spread_re(a) < spread_re(b);
}

KERNEL_INLINE pack_mask pack_less_equal(pack a, pack b) {
    return spread_re(a) <= spread_re(b);
}

KERNEL_INLINE pack_mask pack_equal(pack a, pack b) {
    return ~either_part(a != b);
}

KERNEL_INLINE pack_mask pack_is_nan(pack a) {
    return ~pack_equal(a, a);
}

KERNEL_INLINE pack_mask pack_is_finite(pack a) {
    return ~either_part(~(pack_abs_parts(a) <= REAL_MAX));
}

KERNEL_INLINE pack pack_select(pack_mask mask, pack yes, pack no) {
    return simd_select(mask, yes, no);
}

/* The larger of two real quantities, or NaN if either is. */
KERNEL_INLINE pack pack_max(pack a, pack b) {
    return simd_select(~(b < a) & (a == a), b, a); // NOLINT(misc-redundant-expression): NaN differs
}

/* True in the first `count` lanes. */
KERNEL_INLINE pack_mask mask_first(int count) {
    return simd_first(count * SCALAR_REALS);
}

KERNEL_INLINE pack_mask mask_and(pack_mask a, pack_mask b) {
    return a & b;
}

KERNEL_INLINE pack_mask mask_or(pack_mask a, pack_mask b) {
    return a | b;
}

KERNEL_INLINE pack_mask mask_not(pack_mask a) {
    return ~a;
}

KERNEL_INLINE bool mask_any(pack_mask mask) {
    return simd_any(mask);
}

KERNEL_INLINE bool mask_get(pack_mask mask, int lane) {
    return mask[lane * SCALAR_REALS] != 0;
}

/* Lowers a value that other threads may be lowering too. */
KERNEL_INLINE void atomic_lower(int64_t *value, int64_t bound) {
    int64_t seen = __atomic_load_n(value, __ATOMIC_RELAXED);
    while (bound < seen && !__atomic_compare_exchange_n(value, &seen, bound, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        ;
}

#endif
