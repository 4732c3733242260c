/* Loads of the first few lanes of a pack, by the narrowest instruction that holds them. A masked
 * load of a whole vector pays for every cache line that the vector would touch. */
#ifndef MPS_EXEC_SIMD_SHORT_H
#define MPS_EXEC_SIMD_SHORT_H

#include "exec/pack.h"

/* As pack_load, where `count` lanes fit in the constant number of `bytes`. */
KERNEL_INLINE pack pack_load_short(const scalar *from, int count, int bytes) {
    const real *reals = (const real *)from;
    const int length = count * SCALAR_REALS;
#if SIMD_BYTES == 64
    const __mmask8 mask = (__mmask8)((1U << length) - 1);
    if (bytes == 16 && !SCALAR_IS_DOUBLE)
        return (pack)_mm512_castps128_ps512(_mm_maskz_loadu_ps(mask, reals));
    if (bytes == 16)
        return (pack)_mm512_castpd128_pd512(_mm_maskz_loadu_pd(mask, reals));
    if (bytes == 32 && !SCALAR_IS_DOUBLE)
        return (pack)_mm512_castps256_ps512(_mm256_maskz_loadu_ps(mask, reals));
    if (bytes == 32)
        return (pack)_mm512_castpd256_pd512(_mm256_maskz_loadu_pd(mask, reals));
#endif
    (void)bytes;
    return simd_load(reals, length);
}

#endif
