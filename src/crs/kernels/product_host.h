/* The host product's unit of work: some runs, for the members of one tile. */
#ifndef MPS_CRS_KERNELS_PRODUCT_HOST_H
#define MPS_CRS_KERNELS_PRODUCT_HOST_H

#include "crs/kernels/product_result.h"

enum {
    MAX_BLOCK_PACKS = 4
};

typedef struct product_tile {
    int64_t run, run_end;
    int64_t member;
    mps_lane lane;
    mps_operand x; /* from the tile's first member on */
} product_tile;

#define deliver_scaled MPS_VARIANT(mps_deliver_scaled)
#define multiply_stored MPS_VARIANT(mps_multiply_stored)
#define multiply_affine MPS_VARIANT(mps_multiply_affine)

void multiply_stored(const mps_product *job, const product_tile *tile);
void multiply_affine(const mps_product *job, const product_tile *tile);

/* Any delivery but a plain store. It is out of line, so that it does not swell the loops. */
void deliver_scaled(const mps_product *job, int32_t target, int column, int64_t member, const pack *sums, int lanes);

/* Lanes in pack `index` of a block of `packs`, whose last pack has `last`. */
KERNEL_INLINE int lanes_in(int index, int packs, int last) {
    return index + 1 < packs ? PACK_LANES : last;
}

/* Delivers the sums of a block of packs, whose last has `last` lanes. */
KERNEL_INLINE void deliver(const mps_product *job, int32_t target, int column, int64_t member,
                           const pack *sums, int packs, int last) {
    if (target >= 0 && !job->scales && job->y.member_stride == 1) {
        scalar *y = (scalar *)job->y.data + target * job->y.row_stride + column * job->y.column_stride + member;
        for (int p = 0; p < packs; p++)
            pack_store(y + p * PACK_LANES, sums[p], lanes_in(p, packs, last));
        return;
    }
    pack spilled[MAX_BLOCK_PACKS];
    for (int p = 0; p < packs; p++)
        spilled[p] = sums[p];
    deliver_scaled(job, target, column, member, spilled, (packs - 1) * PACK_LANES + last);
}

#endif
