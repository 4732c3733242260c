/* The vocabulary of kernel texts, for the scalar type and target that this variant is compiled for.
 *
 * A `pack` holds one scalar for each of PACK_LANES neighbouring members: a native SIMD vector on
 * the host, and a single scalar on the GPU. A `pack_mask` holds a truth value for each.
 *
 * Loads and stores take the number of live lanes, from 1 to PACK_LANES. They need no alignment and
 * touch no other lanes, which load as zero. A real quantity such as |a|^2 is held as a scalar with
 * no imaginary part, and ordering comparisons read real parts only.
 *
 * pack_host.h and cuda/pack.cuh hold what differs between the targets; this file builds on them. */
#ifndef MPS_EXEC_PACK_H
#define MPS_EXEC_PACK_H

#include "exec/scalar.h"

#ifdef __CUDACC__
#include "cuda/pack.cuh"
#else
#include "exec/pack_host.h"
#endif

KERNEL_INLINE pack pack_real(real value) {
    return pack_splat(scalar_make(value, 0));
}

KERNEL_INLINE pack pack_zero(void) {
    return pack_real(0);
}

/* a b + c */
KERNEL_INLINE pack pack_madd(pack a, pack b, pack c) {
    return pack_madd_conj(a, false, b, c);
}

/* c - a b */
KERNEL_INLINE pack pack_minus_product(pack c, pack a, pack b) {
    return pack_madd(pack_neg(a), b, c);
}

KERNEL_INLINE pack pack_conj_if(pack a, bool conjugate) {
    return conjugate ? pack_conj(a) : a;
}

/* The smaller of two real quantities, or NaN if either is. */
KERNEL_INLINE pack pack_min(pack a, pack b) {
    return pack_select(mask_or(pack_less(a, b), pack_is_nan(a)), a, b);
}

/* max(|Re a|, |Im a|): within a factor of sqrt(2) of |a|, and never overflowing. */
KERNEL_INLINE pack pack_magnitude(pack a) {
    const pack parts = pack_abs_parts(a);
    return SCALAR_IS_COMPLEX ? pack_max(pack_re(parts), pack_im(parts)) : parts;
}

/* |a|^2 */
KERNEL_INLINE pack pack_abs2(pack a) {
    return pack_re(pack_mul(pack_conj(a), a));
}

/* Sizes from 1 / REAL_SAFE to REAL_SAFE can be squared, and 2^32 such squares summed, with neither
 * overflow nor underflow. The exact factor REAL_RESCALE, or its inverse, brings any other there. */
#define REAL_SAFE ((real)(SCALAR_IS_DOUBLE ? 0x1p480 : 0x1p47))
#define REAL_RESCALE ((real)(SCALAR_IS_DOUBLE ? 0x1p600 : 0x1p94))

KERNEL_INLINE pack_mask pack_is_huge(pack a) {
    return pack_less(pack_real(REAL_SAFE), pack_magnitude(a));
}

KERNEL_INLINE pack_mask pack_is_tiny(pack a) {
    return pack_less(pack_magnitude(a), pack_real(1 / REAL_SAFE));
}

/* The factor that makes `a` safe to square or, with `inverse`, the one that undoes that. */
KERNEL_INLINE pack pack_safe_scale(pack a, bool inverse) {
    const real up = inverse ? 1 / REAL_RESCALE : REAL_RESCALE;
    return pack_select(pack_is_huge(a), pack_real(1 / up),
                       pack_select(pack_is_tiny(a), pack_real(up), pack_real(1)));
}

/* Whether any lane, with `square` = |a|^2, may need that factor. Most packs can skip finding it. */
KERNEL_INLINE bool pack_needs_scaling(pack a, pack square) {
    const pack_mask low = pack_less(square, pack_real(2 / REAL_SAFE / REAL_SAFE));
    const pack_mask high = pack_less(pack_real(REAL_SAFE * REAL_SAFE), square);
    return __builtin_expect(mask_any(mask_or(low, high)), false) &&
           mask_any(mask_and(mask_or(low, high), mask_not(pack_equal(a, pack_zero()))));
}

/* |a|, which overflows only if it must. */
KERNEL_INLINE pack pack_modulus(pack a) {
    if (!SCALAR_IS_COMPLEX)
        return pack_abs_parts(a);
    if (!pack_needs_scaling(a, pack_abs2(a)))
        return pack_sqrt(pack_abs2(a));
    const pack scaled = pack_mul_real(a, pack_safe_scale(a, false));
    return pack_re(pack_mul_real(pack_sqrt(pack_abs2(scaled)), pack_safe_scale(a, true)));
}

/* 1 / a, with one division. */
KERNEL_INLINE pack pack_reciprocal(pack a) {
    if (!SCALAR_IS_COMPLEX)
        return pack_div_real(pack_real(1), a);
    if (!pack_needs_scaling(a, pack_abs2(a)))
        return pack_mul_real(pack_conj(a), pack_div_real(pack_real(1), pack_abs2(a)));
    const pack scale = pack_safe_scale(a, false);
    const pack scaled = pack_mul_real(a, scale);
    const pack inverse = pack_div_real(pack_real(1), pack_abs2(scaled));
    return pack_mul_real(pack_mul_real(pack_conj(scaled), inverse), scale);
}

/* a / b. A complex divisor is scaled first, so that |b|^2 cannot overflow or vanish. */
KERNEL_INLINE pack pack_div(pack a, pack b) {
    if (!SCALAR_IS_COMPLEX)
        return pack_div_real(a, b);
    const pack size = pack_magnitude(b);
    const pack unit = pack_div_real(b, size);
    return pack_div_real(pack_div_real(pack_mul(a, pack_conj(unit)), pack_abs2(unit)), size);
}

#endif
