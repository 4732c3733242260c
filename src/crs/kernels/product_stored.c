/* The host product on values stored in tiles: general, symmetric or Hermitian, and float storage.
 *
 * A run is summed for a block of packs at once, with the sums in registers. Further blocks and
 * columns find the run's values and indices in the L1 cache, so memory is read once. */
#include "crs/kernels/product_host.h"

/* Where a block's values and x start, and their steps in bytes. */
typedef struct {
    const char *values, *x;
    int64_t slot_bytes, x_bytes;
    fetch_cache cache;
} block;

/* Fetches `bytes` from anywhere in a line: a masked load is very slow if any line under it is
 * absent. */
KERNEL_INLINE void fetch_span(const char *from, int bytes, bool is_masked, fetch_cache cache) {
    fetch_bytes(from, bytes, cache);
    if (is_masked)
        fetch_bytes(from + bytes - 1, 1, cache);
}

KERNEL_INLINE void fetch_ahead(const mps_runs *runs, const block *at, storage kind, int packs,
                               bool is_masked, int64_t item) {
    const int64_t later = mps_min(item + ITEMS_AHEAD / packs, runs->items - 1);
    const char *a =
        at->values + (kind.is_mapped ? mps_slot_in(runs->slots[later]) : later) * at->slot_bytes;
    fetch_span(a, packs * PACK_LANES * (int)(kind.is_narrow ? sizeof(narrow) : sizeof(scalar)),
               is_masked && kind.is_mapped, at->cache);
    /* Among reads through a map, the hardware loses track of x even where it is banded. */
    if (runs->scatters || kind.is_mapped)
        fetch_span(at->x + runs->columns[later] * at->x_bytes, packs * SIMD_BYTES, is_masked,
                   FETCH_TO_L1);
}

/* Sums a run for `packs` packs, the last of which has `last` lanes. */
KERNEL_INLINE void sum_block(const mps_product *job, const block *at, mps_run run, storage kind,
                             bool fetches, int packs, int last, pack *sums) {
    for (int p = 0; p < packs; p++)
        sums[p] = pack_zero();
    for (int64_t item = run.begin; item < run.begin + run.length; item++) {
        if (fetches)
            fetch_ahead(&job->runs, at, kind, packs, last < PACK_LANES, item);
        const int32_t code = kind.is_mapped ? job->runs.slots[item] : 0;
        const char *a = at->values + (kind.is_mapped ? mps_slot_in(code) : item) * at->slot_bytes;
        const scalar *b = (const scalar *)(at->x + job->runs.columns[item] * at->x_bytes);
        const bool conjugate = product_conjugates(job, code);
        for (int p = 0; p < packs; p++) {
            const int count = lanes_in(p, packs, last);
            sums[p] = pack_madd_conj(load_lanes(a, kind.is_narrow, p, count, SIMD_BYTES), conjugate,
                                     pack_load(b + p * PACK_LANES, count), sums[p]);
        }
    }
}

/* Starts fetching the rows of x at the ends and the middle of a later run. In a band, those are the
 * ones that the runs before it have not used lately. */
KERNEL_INLINE void fetch_band(const mps_product *job, const product_tile *tile, int64_t index) {
    const mps_run later =
        mps_runs_get(&job->runs, mps_min(index + 2 * RUNS_AHEAD, tile->run_end - 1));
    for (int third = 1; third <= 3 && later.length >= 3; third++) {
        const int32_t row = job->runs.columns[later.begin + later.length * third / 3 - 1];
        fetch_bytes(operand_at(&tile->x, row, 0, 0), tile->lane.count * (int)sizeof(scalar),
                    FETCH_TO_L1);
    }
}

/* The tile's lanes make whole blocks, and then one of `rest_packs`. */
KERNEL_INLINE void sum_tile(const mps_product *shared, const product_tile *shared_tile,
                            storage kind, int rest_packs) {
    const mps_product job = *shared; /* copies, which no store can alias */
    const product_tile tile = *shared_tile;
    const int64_t size = kind.is_narrow ? sizeof(narrow) : sizeof(scalar);
    const int whole = tile.lane.count / BLOCK_LANES * BLOCK_LANES;
    const int last = tile.lane.count - whole - (rest_packs - 1) * PACK_LANES;
    for (int64_t index = tile.run; index < tile.run_end; index++) {
        const mps_run run = mps_runs_get(&job.runs, index);
        if (tile.is_large)
            fetch_target(&job, &tile, index);
        if (tile.is_large && !kind.is_mapped && !job.runs.scatters)
            fetch_band(&job, &tile, index);
        for (int column = 0; column < job.columns; column++)
            for (int offset = 0; offset < tile.lane.count; offset += BLOCK_LANES) {
                const block at = {(const char *)job.values.data +
                                      (tile.lane.offset + offset) * size,
                                  (const char *)((const scalar *)tile.x.data +
                                                 column * tile.x.column_stride + offset),
                                  tile.lane.stride * size,
                                  tile.x.row_stride * (int64_t)sizeof(scalar), tile.cache};
                pack sums[MAX_BLOCK_PACKS];
                if (rest_packs == 0 || offset < whole) {
                    sum_block(&job, &at, run, kind, tile.is_large, MAX_BLOCK_PACKS, PACK_LANES,
                              sums);
                    deliver(shared, &job, run.target, column, tile.member + offset, sums,
                            MAX_BLOCK_PACKS, PACK_LANES);
                } else {
                    sum_block(&job, &at, run, kind, tile.is_large, rest_packs, last, sums);
                    deliver(shared, &job, run.target, column, tile.member + offset, sums,
                            rest_packs, last);
                }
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
        sum_tile(job, tile, kind, MAX_BLOCK_PACKS);
    }
}

void multiply_stored(const mps_product *job, const product_tile *tile) {
    FOR_STORAGE_OF(job, sum_tile_of_kind, tile);
}
