/* Shares the product out among the host's threads: by runs, or by tiles where those are many. */
#include "crs/kernels/product_host.h"

enum {
    /* With this many tiles for each thread, one more or less hardly unbalances them. */
    TILES_PER_THREAD = 16,
    /* A thread's share of a large product is cut up, so that one that is early can help another.
     * More pieces even them out better, and restart the streams more often. */
    PIECES_PER_THREAD = 16,
    /* Rows of x this far apart, in bytes, crowd into a few cache sets and TLB entries. */
    FAR_STRIDE = 1024
};

typedef struct {
    const mps_product *product;
    int64_t width, tiles;
    bool shares_tiles, is_large;
    scalar *packed_x; /* a tile of x for each thread, or NULL */
    int64_t packed_size;
    int *claimed; /* the pieces taken from each thread's share */
} shared_product;

void deliver_scaled(const mps_product *job, int32_t target, int column, int64_t member,
                    const pack *sums, int lanes) {
    for (; lanes >= PACK_LANES; lanes -= PACK_LANES, member += PACK_LANES)
        product_store(job, target, column, member, *sums++, PACK_LANES);
    if (lanes > 0)
        product_store(job, target, column, member, *sums, lanes);
}

/* The first run of a part, when each part gets the same cost. */
static int64_t first_run_of(const mps_runs *runs, int part, int parts) {
    const int64_t cost = mps_part_begin(runs->items + RUN_COST * runs->count, parts, part);
    int64_t low = 0;
    for (int64_t high = runs->count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (mps_runs_get(runs, middle).begin + RUN_COST * middle < cost)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static mps_operand pack_x(const mps_product *job, const product_tile *tile, scalar *packed) {
    const int members = tile->lane.count;
    const int64_t padded = mps_round_up(members, PACK_LANES);
    const mps_operand to = {packed, padded * job->columns, padded, 1};
    for (int64_t row = 0; row < job->x_rows; row++)
        for (int column = 0; column < job->columns; column++) {
            const scalar *from = operand_at(&tile->x, row, column, 0);
            for (int member = 0; member < members; member += PACK_LANES) {
                __builtin_prefetch(from + members + member, 0, 2); /* for the next tile */
                pack_store(operand_at(&to, row, column, member),
                           pack_load(from + member, (int)mps_min(PACK_LANES, members - member)),
                           PACK_LANES);
            }
        }
    return to;
}

static void multiply_piece(const shared_product *shared, int thread, int part, int parts) {
    const mps_product *job = shared->product;
    product_tile tile = {
        .run_end = job->runs.count, .is_large = shared->is_large, .cache = cache_for_fetches()};
    int64_t end = job->values.members;
    if (shared->shares_tiles) {
        tile.member = mps_part_begin(shared->tiles, parts, part) * shared->width;
        end = mps_min(mps_part_begin(shared->tiles, parts, part + 1) * shared->width, end);
    } else if (parts > 1) {
        tile.run = first_run_of(&job->runs, part, parts);
        tile.run_end = first_run_of(&job->runs, part + 1, parts);
    }
    for (; tile.member < end; tile.member += tile.lane.count) {
        tile.lane = mps_values_lane(&job->values, tile.member);
        tile.lane.count =
            (int32_t)mps_min(mps_min(tile.lane.count, shared->width), end - tile.member);
        tile.x = job->x;
        tile.x.data = (scalar *)job->x.data + tile.member;
        if (shared->packed_x)
            tile.x = pack_x(job, &tile, shared->packed_x + thread * shared->packed_size);
        if (job->values.terms)
            multiply_affine(job, &tile);
        else if (tile.lane.count <= PACK_LANES)
            multiply_few(job, &tile);
        else
            multiply_stored(job, &tile);
    }
}

/* A thread starts on its own share, which is likely to be in the memory nearest to it. */
static void multiply_part(const void *args, int part, int parts) {
    const shared_product *shared = args;
    if (parts == 1 || !shared->is_large) {
        multiply_piece(shared, part, part, parts);
        return;
    }
    for (int turn = 0; turn < parts;) {
        const int owner = (part + turn) % parts;
        const int piece = __atomic_fetch_add(&shared->claimed[owner], 1, __ATOMIC_RELAXED);
        if (piece < PIECES_PER_THREAD)
            multiply_piece(shared, part, owner * PIECES_PER_THREAD + piece,
                           parts * PIECES_PER_THREAD);
        else
            turn++;
    }
}

/* Members that are taken together. Lent values are one wide tile, which is best read in long
 * stretches; an affine matrix has no tiles, and is cut so that x stays in the cache. */
static int64_t width_of(const mps_values *values) {
    const int64_t lanes = MPS_TILE_BYTES / (int64_t)sizeof(scalar);
    return mps_min(values->width, values->terms && values->width > 2 * lanes ? lanes : 16 * lanes);
}

static mps_status sum_runs(mps_context *context, const mps_product *job, mps_device_config config) {
    (void)config;
    const int64_t size = (int64_t)sizeof(scalar);
    const int parts = product_parts(context, job);
    if (folding_pays(context, job, parts))
        return fold_halves(context, job, parts);
    shared_product shared = {.product = job, .width = width_of(&job->values)};
    shared.is_large = product_is_large(context, job, parts);
    shared.tiles = mps_ceil_div(job->values.members, shared.width);
    shared.shares_tiles =
        shared.tiles >= mps_min((int64_t)TILES_PER_THREAD * parts, job->runs.count);

    shared.packed_size = job->x_rows * job->columns * mps_round_up(shared.width, PACK_LANES);
    if (shared.tiles > 1 && (shared.shares_tiles || parts == 1) &&
        job->x.row_stride * size >= FAR_STRIDE &&
        shared.packed_size * size <= context->cache_bytes / 2 && job->runs.items > 2 * job->x_rows)
        MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, parts * shared.packed_size, &shared.packed_x));
    int claimed[MPS_MAX_THREADS];
    shared.claimed = memset(claimed, 0, (size_t)parts * sizeof *claimed);
    mps_host_launch(context, "product", parts, multiply_part, &shared);
    return MPS_SUCCESS;
}

MPS_KERNEL_TABLE(mps_product_kernels) = {sum_runs, spread_rows};
