/* The host product on values stored in tiles: general, symmetric or Hermitian, and float storage.
 *
 * A run is summed for a block of packs at once, with the sums in registers. Further blocks and
 * columns find the run's values and indices in the L1 cache, so memory is read once. */
#include "crs/kernels/product_host.h"

enum {
    /* Packs in a block: enough independent sums to hide the latency of a multiply-add. */
    BLOCK_PACKS = MAX_BLOCK_PACKS,
    BLOCK_LANES = BLOCK_PACKS * PACK_LANES,
    /* How far ahead of the sums the values are fetched, in bytes. */
    PREFETCH_DISTANCE = 4096
};

/* The compile-time shape of a loop. */
typedef struct {
    bool is_mapped; /* whether items reach their slots through a map */
    bool is_narrow;
} storage;

KERNEL_INLINE pack load_values(const char *from, storage kind, int index, int count) {
    return kind.is_narrow ? pack_load_narrow((const narrow *)from + index * PACK_LANES, count)
                          : pack_load((const scalar *)from + index * PACK_LANES, count);
}

/* Sums a run for `packs` packs, starting `offset` lanes into the tile. */
KERNEL_INLINE void sum_block(const mps_product *job, const product_tile *tile, mps_run run,
                             int column, int offset, storage kind, int packs, int last) {
    const int64_t size = kind.is_narrow ? sizeof(narrow) : sizeof(scalar);
    const char *values = (const char *)job->values.data + (tile->lane.offset + offset) * size;
    const int64_t slot_bytes = tile->lane.stride * size;
    const scalar *x = (const scalar *)tile->x.data + column * tile->x.column_stride + offset;
    pack sums[BLOCK_PACKS];
    for (int p = 0; p < packs; p++)
        sums[p] = pack_zero();
    for (int64_t item = run.begin; item < run.begin + run.length; item++) {
        const int32_t code = kind.is_mapped ? job->runs.slots[item] : 0;
        const char *a = values + (kind.is_mapped ? mps_slot_in(code) : item) * slot_bytes;
        const scalar *b = x + job->runs.columns[item] * tile->x.row_stride;
        const bool conjugate = product_conjugates(job, code);
        for (int p = 0; p < packs; p++) {
            const int count = lanes_in(p, packs, last);
            if (!kind.is_mapped && p * PACK_LANES * size % MPS_CACHE_LINE == 0)
                __builtin_prefetch(a + p * PACK_LANES * size + PREFETCH_DISTANCE);
            sums[p] = pack_madd_conj(load_values(a, kind, p, count), conjugate,
                                     pack_load(b + p * PACK_LANES, count), sums[p]);
        }
    }
    deliver(job, run.target, column, tile->member + offset, sums, packs, last);
}

/* The tile's lanes make whole blocks, and then one of `rest_packs`. */
KERNEL_INLINE void sum_tile(const mps_product *shared, const product_tile *shared_tile,
                            storage kind, int rest_packs) {
    const mps_product job = *shared; /* copies, which no store can alias */
    const product_tile tile = *shared_tile;
    const int whole = tile.lane.count / BLOCK_LANES * BLOCK_LANES;
    const int last = tile.lane.count - whole - (rest_packs - 1) * PACK_LANES;
    for (int64_t index = tile.run; index < tile.run_end; index++) {
        const mps_run run = mps_runs_get(&job.runs, index);
        for (int column = 0; column < job.columns; column++) {
            for (int offset = 0; offset < whole; offset += BLOCK_LANES)
                sum_block(&job, &tile, run, column, offset, kind, BLOCK_PACKS, PACK_LANES);
            if (rest_packs)
                sum_block(&job, &tile, run, column, whole, kind, rest_packs, last);
        }
    }
}

KERNEL_INLINE void sum_tile_of_kind(const mps_product *job, const product_tile *tile,
                                    storage kind) {
    switch (mps_ceil_div(tile->lane.count % BLOCK_LANES, PACK_LANES)) {
    case 0:
        sum_tile(job, tile, kind, 0);
        break;
    case 1:
        sum_tile(job, tile, kind, 1);
        break;
    case 2:
        sum_tile(job, tile, kind, 2);
        break;
    case 3:
        sum_tile(job, tile, kind, 3);
        break;
    default:
        sum_tile(job, tile, kind, BLOCK_PACKS);
    }
}

void multiply_stored(const mps_product *job, const product_tile *tile) {
    const bool is_narrow = SCALAR_IS_DOUBLE && job->values.is_narrow;
    if (job->runs.slots && is_narrow)
        sum_tile_of_kind(job, tile, (storage){true, true});
    else if (job->runs.slots)
        sum_tile_of_kind(job, tile, (storage){true, false});
    else if (is_narrow)
        sum_tile_of_kind(job, tile, (storage){false, true});
    else
        sum_tile_of_kind(job, tile, (storage){false, false});
}
