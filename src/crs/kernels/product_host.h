/* The host product's unit of work: some runs, for the members of one tile. */
#ifndef MPS_CRS_KERNELS_PRODUCT_HOST_H
#define MPS_CRS_KERNELS_PRODUCT_HOST_H

#include "crs/kernels/product_result.h"

typedef struct product_tile {
    int64_t run, run_end;
    int64_t member;
    mps_lane lane;
    mps_operand x; /* from the tile's first member on */
} product_tile;

#define multiply_stored MPS_VARIANT(mps_multiply_stored)
#define multiply_affine MPS_VARIANT(mps_multiply_affine)

void multiply_stored(const mps_product *job, const product_tile *tile);
void multiply_affine(const mps_product *job, const product_tile *tile);

/* Lanes in pack `index` of a block of `packs`, whose last pack has `last`. */
KERNEL_INLINE int lanes_in(int index, int packs, int last) {
    return index + 1 < packs ? PACK_LANES : last;
}

#endif
