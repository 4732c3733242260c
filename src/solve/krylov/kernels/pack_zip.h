/* Moves across the lanes of host packs: for a member whose rows fill them. */
#ifndef MPS_SOLVE_KRYLOV_KERNELS_PACK_ZIP_H
#define MPS_SOLVE_KRYLOV_KERNELS_PACK_ZIP_H

#include "exec/pack.h"

/* The lanes of a and b in turn, from their lower or their upper halves. */
#define ZIP_LOW(i)                                                                                 \
    (((i) / SCALAR_REALS / 2 + (i) / SCALAR_REALS % 2 * PACK_LANES) * SCALAR_REALS +               \
     (i) % SCALAR_REALS)
#define ZIP_HIGH(i) (ZIP_LOW(i) + PACK_LANES / 2 * SCALAR_REALS)

KERNEL_INLINE pack pack_zip_low(pack a, pack b) {
    return __builtin_shufflevector(a, b, SIMD_EACH(ZIP_LOW));
}

KERNEL_INLINE pack pack_zip_high(pack a, pack b) {
    return __builtin_shufflevector(a, b, SIMD_EACH(ZIP_HIGH));
}

/* Lane j of pack i becomes lane i of pack j. A round of zips rotates the bits of (i, j) by one. */
KERNEL_INLINE void transpose_packs(pack *square) {
    KERNEL_UNROLL
    for (int width = PACK_LANES; width > 1; width /= 2) {
        pack zipped[PACK_LANES];
        KERNEL_UNROLL
        for (int i = 0; i < PACK_LANES; i++) {
            const pack a = square[i / 2], b = square[i / 2 + PACK_LANES / 2];
            zipped[i] = i % 2 ? pack_zip_high(a, b) : pack_zip_low(a, b);
        }
        KERNEL_UNROLL
        for (int i = 0; i < PACK_LANES; i++)
            square[i] = zipped[i];
    }
}

/* One member's rows are spread over the lanes, so its sums and maxima are too. These give every
 * lane the whole, with the same bits. */
KERNEL_INLINE pack sum_of_lanes(pack a) {
    KERNEL_UNROLL
    for (int width = PACK_LANES; width > 1; width /= 2)
        a = pack_add(pack_zip_low(a, a), pack_zip_high(a, a));
    return a;
}

KERNEL_INLINE pack largest_of_lanes(pack a) {
    KERNEL_UNROLL
    for (int width = PACK_LANES; width > 1; width /= 2)
        a = pack_max(pack_zip_low(a, a), pack_zip_high(a, a));
    return a;
}

#endif
