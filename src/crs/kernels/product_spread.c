/* The host's transposed product on a large, mostly banded matrix: y_j += a_ij x_i, row by row.
 *
 * Summing down the columns reads the values in pieces too short for the memory to keep its speed.
 * This reads them in order instead. Each thread owns a stretch of y and visits the rows that reach
 * it, so there are no races, and each sum keeps its order whatever the number of threads. */
#include "crs/kernels/product_host.h"

/* The most members for which a lone thread spreads any pattern. See spreading_pays. */
enum {
    FEW_LANES = 3
};

typedef struct {
    const mps_product *product;
    fetch_cache cache;
} shared_spread;

/* y += a x for `count` neighbouring members. */
KERNEL_INLINE void add_to(const char *a, bool is_narrow, bool conjugate, const scalar *x, scalar *y,
                          int count) {
    const pack value = load_lanes(a, is_narrow, 0, count, SIMD_BYTES);
    pack_store(y, pack_madd_conj(value, conjugate, pack_load(x, count), pack_load(y, count)),
               count);
}

/* Spreads items [begin, end) of one row. `lanes` is the tile's, a constant where it is 1. */
KERNEL_INLINE void spread_row(const mps_product *job, const product_tile *tile, int64_t row,
                              int column, int64_t begin, int64_t end, bool is_narrow, int lanes) {
    const int64_t size = is_narrow ? sizeof(narrow) : sizeof(scalar);
    const scalar *x = operand_at(&job->x, row, column, tile->member);
    scalar *const y_origin = operand_at(&job->y, 0, column, tile->member);
    for (int64_t item = begin; item < end; item++) {
        const char *a =
            (const char *)job->values.data + (tile->lane.offset + item * tile->lane.stride) * size;
        scalar *y = y_origin + job->runs.columns[item] * job->y.row_stride;
        if (job->runs.scatters)
            __builtin_prefetch(
                y_origin + job->runs.columns[mps_min(item + ITEMS_AHEAD / 4, job->runs.items - 1)] *
                               job->y.row_stride);
        if (lanes < PACK_LANES)
            fetch_bytes(a + STREAM_AHEAD, 1, tile->cache);
        int lane = 0;
        for (; lane + PACK_LANES <= lanes; lane += PACK_LANES) {
            fetch_bytes(a + lane * size + STREAM_AHEAD, 1, tile->cache);
            add_to(a + lane * size, is_narrow, job->conjugates, x + lane, y + lane, PACK_LANES);
        }
        /* One at a time: a load cannot take its value straight from a masked store. */
        for (; lane < lanes; lane++)
            add_to(a + lane * size, is_narrow, job->conjugates, x + lane, y + lane, 1);
    }
}

static void zero_rows(const mps_product *job, const product_tile *tile, int64_t begin,
                      int64_t end) {
    for (int64_t row = begin; row < end; row++)
        for (int column = 0; column < job->columns; column++)
            memset(operand_at(&job->y, row, column, tile->member), 0,
                   (size_t)tile->lane.count * sizeof(scalar));
}

/* Rows [low, high) of y for one tile. They are zeroed just before use, which keeps them in cache.
 */
KERNEL_INLINE void spread_tile(const mps_product *shared, const product_tile *tile, int64_t low,
                               int64_t high, bool is_narrow, int lanes) {
    const mps_product job = *shared; /* a copy, which no store can alias */
    const mps_runs *runs = &job.runs;
    int64_t zeroed = low;
    for (int64_t row = mps_max(0, low - runs->above); row < mps_min(job.x_rows, high + runs->below);
         row++) {
        int64_t begin = runs->offsets[row];
        int64_t end = runs->offsets[row + 1];
        while (begin < end && runs->columns[begin] < low)
            begin++;
        while (begin < end && runs->columns[end - 1] >= high)
            end--;
        if (begin < end && runs->columns[end - 1] >= zeroed) {
            const int64_t next = mps_min(runs->columns[end - 1] + 1 + RUNS_AHEAD, high);
            zero_rows(shared, tile, zeroed, next);
            zeroed = next;
        }
        for (int column = 0; column < job.columns; column++)
            spread_row(&job, tile, row, column, begin, end, is_narrow, lanes);
    }
    zero_rows(shared, tile, zeroed, high);
}

static void spread_part(const void *args, int part, int parts) {
    const shared_spread *shared = args;
    const mps_product *job = shared->product;
    const int64_t low = mps_part_begin(job->y_rows, parts, part);
    const int64_t high = mps_part_begin(job->y_rows, parts, part + 1);
    for (product_tile tile = {.cache = shared->cache}; tile.member < job->values.members;
         tile.member += tile.lane.count) {
        tile.lane = mps_values_lane(&job->values, tile.member);
        if (SCALAR_IS_DOUBLE && job->values.is_narrow)
            spread_tile(job, &tile, low, high, true, tile.lane.count);
        else if (tile.lane.count == 1)
            spread_tile(job, &tile, low, high, false, 1);
        else
            spread_tile(job, &tile, low, high, false, tile.lane.count);
    }
}

/* Whether this way is the faster. A tile that fits the cache is as well summed down its columns,
 * and one of a few members is short of whole packs. With fewer still, a lone thread does better to
 * spread any pattern: it then jumps about in y alone, and not in both the values and x. */
static bool spreading_pays(const mps_context *context, const mps_product *job, int parts) {
    const mps_runs *runs = &job->runs;
    const int64_t lanes = tile_lanes(job);
    const bool is_banded =
        !runs->scatters &&
        (parts == 1 || ((int64_t)runs->below + runs->above) * parts <= job->y_rows);
    const bool is_thin = parts == 1 && lanes <= FEW_LANES;
    return (is_thin || (is_banded && (lanes == 1 || lanes >= PACK_LANES))) &&
           tile_outgrows_cache(context, job);
}

bool spread_rows(mps_context *context, const mps_product *job) {
    const int parts = product_parts(context, job);
    if (job->scales || job->y.member_stride != 1 || job->values.terms ||
        !spreading_pays(context, job, parts))
        return false;
    const shared_spread shared = {job, cache_for_fetches()};
    mps_host_launch(context, "transposed product", parts, spread_part, &shared);
    return true;
}
