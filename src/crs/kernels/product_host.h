/* The host product's unit of work: some runs, for the members of one tile. */
#ifndef MPS_CRS_KERNELS_PRODUCT_HOST_H
#define MPS_CRS_KERNELS_PRODUCT_HOST_H

#include "crs/kernels/product_result.h"
#include "exec/simd_short.h"

enum {
    /* Packs in a block: enough independent sums to hide the latency of a multiply-add. */
    MAX_BLOCK_PACKS = 4,
    BLOCK_LANES = MAX_BLOCK_PACKS * PACK_LANES,
    /* How far ahead of the sums memory is fetched: enough to cover its latency, and little enough
     * to stay in the L1 cache. A block of several packs divides the items by their number. */
    ITEMS_AHEAD = 96,
    RUNS_AHEAD = 4,
    STREAM_AHEAD = 4096, /* bytes, for values that are read in order */
    /* A run costs about as much as this many of its items. */
    RUN_COST = 4,
    /* A thread's data counts as large from this many of its L2 caches on. */
    LARGE_CACHES = 4
};

/* Where streamed values are fetched to. Intel's cores keep more misses in flight to their L2 cache
 * than to their L1, which is worth a fifth of the bandwidth; others do best with the L1. */
typedef enum fetch_cache {
    FETCH_TO_L1,
    FETCH_TO_L2
} fetch_cache;

static inline fetch_cache cache_for_fetches(void) {
#ifdef __x86_64__
    if (__builtin_cpu_is("intel"))
        return FETCH_TO_L2;
#endif
    return FETCH_TO_L1;
}

typedef struct product_tile {
    int64_t run, run_end;
    int64_t member;
    mps_lane lane;
    mps_operand x; /* from the tile's first member on */
    bool is_large; /* too large for the cache, so that fetching ahead pays */
    fetch_cache cache;
} product_tile;

/* The compile-time shape of a loop over stored values. */
typedef struct storage {
    bool is_mapped; /* whether items reach their slots through a map */
    bool is_narrow;
} storage;

/* Calls function(job, tile, kind) with the job's storage as a constant. */
#define FOR_STORAGE_OF(job, function, tile)                                                        \
    (SCALAR_IS_DOUBLE && (job)->values.is_narrow                                                   \
         ? (job)->runs.slots ? function(job, tile, (storage){true, true})                          \
                             : function(job, tile, (storage){false, true})                         \
     : (job)->runs.slots ? function(job, tile, (storage){true, false})                             \
                         : function(job, tile, (storage){false, false}))

#define deliver_scaled MPS_VARIANT(mps_deliver_scaled)
#define spread_rows MPS_VARIANT(mps_spread_rows)
#define folding_pays MPS_VARIANT(mps_folding_pays)
#define fold_halves MPS_VARIANT(mps_fold_halves)
#define multiply_few MPS_VARIANT(mps_multiply_few)
#define multiply_stored MPS_VARIANT(mps_multiply_stored)
#define multiply_affine MPS_VARIANT(mps_multiply_affine)

bool spread_rows(mps_context *context, const mps_product *job);
bool folding_pays(const mps_context *context, const mps_product *job, int parts);
mps_status fold_halves(mps_context *context, const mps_product *job, int parts);
void multiply_few(const mps_product *job, const product_tile *tile);
void multiply_stored(const mps_product *job, const product_tile *tile);
void multiply_affine(const mps_product *job, const product_tile *tile);

/* Any delivery but a plain store. It is out of line, so that it does not swell the loops. */
void deliver_scaled(const mps_product *job, int32_t target, int column, int64_t member,
                    const pack *sums, int lanes);

/* Pack `index` from `from` on, of floats or of scalars, whose `count` lanes fit in `bytes`. */
KERNEL_INLINE pack load_lanes(const void *from, bool is_narrow, int index, int count, int bytes) {
    return is_narrow ? pack_load_narrow((const narrow *)from + index * PACK_LANES, count)
                     : pack_load_short((const scalar *)from + index * PACK_LANES, count, bytes);
}

/* Whether a narrower load, of this many bytes, holds the tile's lanes. */
KERNEL_INLINE bool fits_in(const product_tile *tile, int bytes) {
    return SIMD_BYTES == 64 && tile->lane.count * (int)sizeof(scalar) <= bytes;
}

/* Lanes in pack `index` of a block of `packs`, whose last pack has `last`. */
KERNEL_INLINE int lanes_in(int index, int packs, int last) {
    return index + 1 < packs ? PACK_LANES : last;
}

/* Delivers the sums of a block of packs, whose last has `last` lanes. `job` is the caller's own
 * copy of `shared`, whose address must not escape if it is to stay in registers. */
KERNEL_INLINE void deliver(const mps_product *shared, const mps_product *job, int32_t target,
                           int column, int64_t member, const pack *sums, int packs, int last) {
    if (target >= 0 && !job->scales && job->y.member_stride == 1) {
        scalar *y = (scalar *)job->y.data + target * job->y.row_stride +
                    column * job->y.column_stride + member;
        for (int p = 0; p < packs; p++)
            pack_store(y + p * PACK_LANES, sums[p], lanes_in(p, packs, last));
        return;
    }
    pack spilled[MAX_BLOCK_PACKS];
    for (int p = 0; p < packs; p++)
        spilled[p] = sums[p];
    deliver_scaled(shared, target, column, member, spilled, (packs - 1) * PACK_LANES + last);
}

KERNEL_INLINE void fetch_bytes(const void *from, int bytes, fetch_cache cache) {
    if (cache == FETCH_TO_L2)
        for (int at = 0; at < bytes; at += MPS_CACHE_LINE)
            __builtin_prefetch((const char *)from + at, 0, 2);
    else
        for (int at = 0; at < bytes; at += MPS_CACHE_LINE)
            __builtin_prefetch((const char *)from + at);
}

/* About how many bytes pass through the sums. */
static inline double product_bytes(const mps_product *job) {
    return (double)(job->runs.items + RUN_COST * job->runs.count) * job->columns *
           (job->values.members + 1.0) * sizeof(scalar);
}

static inline int product_parts(const mps_context *context, const mps_product *job) {
    return mps_host_parts(context, (int64_t)fmin(product_bytes(job), INT32_MAX));
}

static inline bool product_is_large(const mps_context *context, const mps_product *job, int parts) {
    const double x_bytes =
        (double)job->x_rows * job->columns * job->values.members * sizeof(scalar);
    return (job->values.terms ? x_bytes : product_bytes(job)) >
           (double)(LARGE_CACHES * context->cache_bytes * parts);
}

/* The members of the widest tile. */
static inline int64_t tile_lanes(const mps_product *job) {
    return mps_min(job->values.members, job->values.width);
}

static inline bool tile_outgrows_cache(const mps_context *context, const mps_product *job) {
    return (double)job->runs.items * (double)tile_lanes(job) * sizeof(scalar) >
           (double)(LARGE_CACHES * context->cache_bytes);
}

/* Starts fetching the row of y that a later run will write. */
KERNEL_INLINE void fetch_target(const mps_product *job, const product_tile *tile, int64_t index) {
    const int32_t target =
        mps_runs_get(&job->runs, mps_min(index + RUNS_AHEAD, tile->run_end - 1)).target;
    if (target < 0 || job->y.member_stride != 1)
        return;
    for (int column = 0; column < job->columns; column++)
        for (int lane = 0; lane < tile->lane.count; lane += MPS_CACHE_LINE / (int)sizeof(scalar))
            __builtin_prefetch(operand_at(&job->y, target, column, tile->member + lane), 1);
}

#endif
