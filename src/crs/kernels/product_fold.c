/* The host product on a banded symmetric or Hermitian matrix whose rows are in the caller's order.
 *
 * Its slots are then the upper triangle, row by row, and each is read once and used twice: row i
 * sums a_ij x_j, and leaves a_ji x_i for row j in a ring of pending sums as long as the band. A
 * thread owns a stretch of rows, and first visits the earlier rows that reach into it. So there are
 * no races, and each sum keeps its order whatever the number of threads. */
#include "crs/clusters.h"
#include "crs/kernels/product_host.h"

typedef struct {
    const mps_product *product;
    pack *rings;
    int64_t ring_packs; /* for each thread */
} shared_fold;

/* A row's items [begin, end) above the diagonal, for one block of lanes and one column of x. */
typedef struct {
    int64_t row, begin, end;
    bool has_diagonal;  /* in the slot before the first */
    const char *values; /* of item `begin` */
    const scalar *x;
    pack *ring;
    int64_t place, length, pitch; /* in the ring: this row's, in rows; its rows; packs a row */
} fold_row;

/* Sums the row for `packs` packs, the last of which has `last` lanes within `bytes`. */
KERNEL_INLINE void fold_block(const mps_product *job, const product_tile *tile, fold_row at,
                              bool is_narrow, int packs, int last, int bytes, pack *sums) {
    const int64_t size = is_narrow ? sizeof(narrow) : sizeof(scalar);
    const int64_t slot_bytes = tile->lane.stride * size, x_stride = job->x.row_stride;
    const bool conjugates_lower = product_conjugates(job, 0);
    const bool conjugates_upper = product_conjugates(job, -1);
    pack own[MAX_BLOCK_PACKS];
    for (int p = 0; p < packs; p++) {
        const int count = lanes_in(p, packs, last);
        pack *pending = at.ring + at.place * at.pitch + p;
        own[p] = load_lanes(at.x + at.row * x_stride, false, p, count, bytes);
        sums[p] = *pending;
        *pending = pack_zero();
        if (at.has_diagonal)
            sums[p] = pack_madd_conj(load_lanes(at.values - slot_bytes, is_narrow, p, count, bytes),
                                     conjugates_lower, own[p], sums[p]);
    }
    for (int64_t item = at.begin; item < at.end; item++, at.values += slot_bytes) {
        const int64_t column = job->runs.columns[item], ahead = at.place + column - at.row;
        pack *pending = at.ring + (ahead < at.length ? ahead : ahead - at.length) * at.pitch;
        fetch_bytes(at.values + STREAM_AHEAD, packs * PACK_LANES * (int)size, tile->cache);
        for (int p = 0; p < packs; p++) {
            const int count = lanes_in(p, packs, last);
            const pack a = load_lanes(at.values, is_narrow, p, count, bytes);
            const pack x = load_lanes(at.x + column * x_stride, false, p, count, bytes);
            sums[p] = pack_madd_conj(a, conjugates_upper, x, sums[p]);
            pending[p] = pack_madd_conj(a, conjugates_lower, own[p], pending[p]);
        }
    }
}

/* The first item of a row whose column is at least `column`. It is likely `count` from the end. */
KERNEL_INLINE int64_t first_from(const mps_runs *runs, int64_t row, int64_t column, int64_t count) {
    const int64_t begin = runs->offsets[row], end = runs->offsets[row + 1];
    int64_t item = mps_max(begin, end - count);
    while (item > begin && runs->columns[item - 1] >= column)
        item--;
    while (item < end && runs->columns[item] < column)
        item++;
    return item;
}

/* The tile's lanes make whole blocks, and then one of `rest_packs`. */
KERNEL_INLINE void fold_rows(const mps_product *shared, const product_tile *shared_tile, pack *ring,
                             bool is_narrow, int rest_packs, int bytes) {
    const mps_product job = *shared; /* copies, which no store can alias */
    const product_tile tile = *shared_tile;
    const int64_t size = is_narrow ? sizeof(narrow) : sizeof(scalar);
    const int whole = bytes < SIMD_BYTES ? 0 : tile.lane.count / BLOCK_LANES * BLOCK_LANES;
    const int last = tile.lane.count - whole - (rest_packs - 1) * PACK_LANES;
    const int64_t packs = mps_ceil_div(tile.lane.count, PACK_LANES);
    fold_row at = {.length = job.runs.above + 1, .pitch = packs * job.columns};
    memset(ring, 0, (size_t)(at.length * at.pitch) * sizeof *ring);
    int64_t slot = -1;
    for (at.row = mps_max(0, tile.run - job.runs.above); at.row < tile.run_end; at.row++) {
        at.begin = first_from(&job.runs, at.row, mps_max(at.row, tile.run),
                              at.end - at.begin + at.has_diagonal);
        at.end = job.runs.offsets[at.row + 1];
        fetch_bytes((const char *)(job.runs.columns + at.begin) + STREAM_AHEAD / 2,
                    2 * MPS_CACHE_LINE, FETCH_TO_L1);
        if (at.row <= tile.run || slot < 0) /* from there on, a row's slots follow the last row's */
            slot = at.begin < at.end ? mps_slot_in(job.runs.slots[at.begin]) : -1;
        at.has_diagonal = at.begin < at.end && job.runs.columns[at.begin] == at.row;
        at.begin += at.has_diagonal;
        const int64_t first = tile.lane.offset + (slot + at.has_diagonal) * tile.lane.stride;
        for (int column = 0; column < job.columns; column++)
            for (int offset = 0; offset < tile.lane.count; offset += BLOCK_LANES) {
                at.values = (const char *)job.values.data + (first + offset) * size;
                at.x = operand_at(&job.x, 0, column, tile.member + offset);
                at.ring = ring + column * packs + offset / PACK_LANES;
                pack sums[MAX_BLOCK_PACKS];
                const int64_t member = tile.member + offset;
                if (rest_packs == 0 || offset < whole) {
                    fold_block(&job, &tile, at, is_narrow, MAX_BLOCK_PACKS, PACK_LANES, SIMD_BYTES,
                               sums);
                    if (at.row >= tile.run)
                        deliver(shared, &job, (int32_t)at.row, column, member, sums,
                                MAX_BLOCK_PACKS, PACK_LANES);
                } else {
                    fold_block(&job, &tile, at, is_narrow, rest_packs, last, bytes, sums);
                    if (at.row >= tile.run)
                        deliver(shared, &job, (int32_t)at.row, column, member, sums, rest_packs,
                                last);
                }
            }
        slot += at.end - at.begin + at.has_diagonal;
        at.place = at.place + 1 < at.length ? at.place + 1 : 0;
    }
}

KERNEL_INLINE void fold_rows_of_kind(const mps_product *job, const product_tile *tile, pack *ring,
                                     bool is_narrow) {
    const int64_t rest = mps_ceil_div(tile->lane.count % BLOCK_LANES, PACK_LANES);
    if (fits_in(tile, 16))
        fold_rows(job, tile, ring, is_narrow, 1, 16);
    else if (fits_in(tile, 32))
        fold_rows(job, tile, ring, is_narrow, 1, 32);
    else if (rest == 0)
        fold_rows(job, tile, ring, is_narrow, 0, SIMD_BYTES);
    else if (rest == 1)
        fold_rows(job, tile, ring, is_narrow, 1, SIMD_BYTES);
    else if (rest == 2)
        fold_rows(job, tile, ring, is_narrow, 2, SIMD_BYTES);
    else if (rest == 3)
        fold_rows(job, tile, ring, is_narrow, 3, SIMD_BYTES);
    else
        fold_rows(job, tile, ring, is_narrow, MAX_BLOCK_PACKS, SIMD_BYTES);
}

static void fold_part(const void *args, int part, int parts) {
    const shared_fold *shared = args;
    const mps_product *job = shared->product;
    pack *const ring = shared->rings + part * shared->ring_packs;
    product_tile tile = {.run = mps_part_begin(job->y_rows, parts, part),
                         .run_end = mps_part_begin(job->y_rows, parts, part + 1),
                         .cache = cache_for_fetches()};
    for (; tile.member < job->values.members; tile.member += tile.lane.count) {
        tile.lane = mps_values_lane(&job->values, tile.member);
        if (SCALAR_IS_DOUBLE && job->values.is_narrow)
            fold_rows_of_kind(job, &tile, ring, true);
        else
            fold_rows_of_kind(job, &tile, ring, false);
    }
}

/* A matrix that fits the cache, or has one member, is faster summed through its slot map. */
bool folding_pays(const mps_context *context, const mps_product *job, int parts) {
    return job->values.slot_of && !job->runs.list && tile_lanes(job) > 1 &&
           mps_band_folds(job->runs.above, job->y_rows, parts) && tile_outgrows_cache(context, job);
}

mps_status fold_halves(mps_context *context, const mps_product *job, int parts) {
    const int64_t packs = mps_ceil_div(tile_lanes(job), PACK_LANES);
    shared_fold shared = {job, NULL, (job->runs.above + 1L) * packs * job->columns};
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, parts * shared.ring_packs, &shared.rings));
    mps_host_launch(context, "symmetric product", parts, fold_part, &shared);
    return MPS_SUCCESS;
}
