/* Packs on the GPU: one scalar, since a warp's threads are the lanes. exec/pack_host.h describes
 * each operation. For real types the imaginary terms below are dropped at compile time. */
#ifndef MPS_CUDA_PACK_CUH
#define MPS_CUDA_PACK_CUH

#include "exec/scalar.h"

enum {
    PACK_LANES = 1
};

typedef scalar pack;
typedef bool pack_mask;

KERNEL_INLINE pack pack_of(real re, real im) {
    return scalar_make(re, im);
}

KERNEL_INLINE pack pack_splat(scalar value) {
    return value;
}

KERNEL_INLINE scalar pack_get(pack a, int) {
    return a;
}

KERNEL_INLINE pack pack_set(pack, int, scalar value) {
    return value;
}

KERNEL_INLINE pack pack_load(const scalar *from, int) {
    return *from;
}

KERNEL_INLINE void pack_store(scalar *to, pack a, int) {
    *to = a;
}

KERNEL_INLINE void pack_stream(scalar *to, pack a, int) {
    *to = a;
}

/* Other warps hide the latency. */
KERNEL_INLINE void pack_prefetch(const scalar *, int64_t) {}

KERNEL_INLINE pack pack_load_narrow(const narrow *from, int) {
    const float *parts = (const float *)from;
    return pack_of(parts[0], parts[SCALAR_IS_COMPLEX]);
}

KERNEL_INLINE void pack_store_narrow(narrow *to, pack a, int) {
    float *parts = (float *)to;
    parts[0] = (float)scalar_re(a);
    if (SCALAR_IS_COMPLEX)
        parts[1] = (float)scalar_im(a);
}

KERNEL_INLINE pack pack_load_strided(const scalar *from, int64_t, int) {
    return *from;
}

KERNEL_INLINE pack pack_gather(const scalar *from, const int32_t *indices, int64_t stride, int) {
    return from[*indices * stride];
}

KERNEL_INLINE void pack_store_strided(scalar *to, int64_t, pack a, int) {
    *to = a;
}

KERNEL_INLINE pack pack_add(pack a, pack b) {
    return pack_of(scalar_re(a) + scalar_re(b), scalar_im(a) + scalar_im(b));
}

KERNEL_INLINE pack pack_sub(pack a, pack b) {
    return pack_of(scalar_re(a) - scalar_re(b), scalar_im(a) - scalar_im(b));
}

KERNEL_INLINE pack pack_neg(pack a) {
    return pack_of(-scalar_re(a), -scalar_im(a));
}

KERNEL_INLINE pack pack_conj(pack a) {
    return pack_of(scalar_re(a), -scalar_im(a));
}

KERNEL_INLINE pack pack_madd_real(real a, pack b, pack c) {
    return pack_of(a * scalar_re(b) + scalar_re(c), a * scalar_im(b) + scalar_im(c));
}

/* i a */
KERNEL_INLINE pack quarter_turn(pack a) {
    return pack_of(-scalar_im(a), scalar_re(a));
}

KERNEL_INLINE pack pack_madd_conj(pack a, bool conjugate, pack b, pack c) {
    const pack sum = pack_madd_real(scalar_re(a), b, c);
    const real im = conjugate ? -scalar_im(a) : scalar_im(a);
    return SCALAR_IS_COMPLEX ? pack_madd_real(im, quarter_turn(b), sum) : sum;
}

KERNEL_INLINE pack pack_mul_real(pack a, pack b) {
    return pack_of(scalar_re(a) * scalar_re(b), scalar_im(a) * scalar_re(b));
}

KERNEL_INLINE pack pack_mul(pack a, pack b) {
    const pack product = pack_mul_real(b, a);
    return SCALAR_IS_COMPLEX ? pack_madd_real(scalar_im(a), quarter_turn(b), product) : product;
}

KERNEL_INLINE pack pack_div_real(pack a, pack b) {
    return pack_of(scalar_re(a) / scalar_re(b), scalar_im(a) / scalar_re(b));
}

KERNEL_INLINE pack pack_re(pack a) {
    return pack_of(scalar_re(a), 0);
}

KERNEL_INLINE pack pack_im(pack a) {
    return pack_of(scalar_im(a), 0);
}

KERNEL_INLINE pack pack_abs_parts(pack a) {
    return pack_of(fabs(scalar_re(a)), fabs(scalar_im(a)));
}

KERNEL_INLINE pack pack_sqrt(pack a) {
    return pack_of(sqrt(scalar_re(a)), 0);
}

KERNEL_INLINE pack_mask pack_less(pack a, pack b) {
    return scalar_re(a) < scalar_re(b);
}

KERNEL_INLINE pack_mask pack_less_equal(pack a, pack b) {
    return scalar_re(a) <= scalar_re(b);
}

KERNEL_INLINE pack_mask pack_equal(pack a, pack b) {
    return scalar_re(a) == scalar_re(b) && scalar_im(a) == scalar_im(b);
}

KERNEL_INLINE pack_mask pack_is_nan(pack a) {
    return !pack_equal(a, a);
}

KERNEL_INLINE pack_mask pack_is_finite(pack a) {
    return isfinite(scalar_re(a)) && isfinite(scalar_im(a));
}

KERNEL_INLINE pack pack_select(pack_mask mask, pack yes, pack no) {
    return mask ? yes : no;
}

KERNEL_INLINE pack pack_max(pack a, pack b) {
    return pack_less(b, a) || pack_is_nan(a) ? a : b;
}

KERNEL_INLINE pack_mask mask_first(int count) {
    return count > 0;
}

KERNEL_INLINE pack_mask mask_and(pack_mask a, pack_mask b) {
    return a && b;
}

KERNEL_INLINE pack_mask mask_or(pack_mask a, pack_mask b) {
    return a || b;
}

KERNEL_INLINE pack_mask mask_not(pack_mask a) {
    return !a;
}

KERNEL_INLINE bool mask_any(pack_mask mask) {
    return mask;
}

KERNEL_INLINE bool mask_get(pack_mask mask, int) {
    return mask;
}

KERNEL_INLINE void atomic_lower(int64_t *value, int64_t bound) {
    atomicMin((long long *)value, (long long)bound);
}

#endif
