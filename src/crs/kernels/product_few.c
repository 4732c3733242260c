/* The host product on a tile of at most one pack.
 *
 * With so few members the instructions for each item set the pace, not its bytes. So the loads are
 * as narrow as the tile, a lone real member takes plain arithmetic, and a run's items alternate
 * between two sums, which halves the chain of dependent multiply-adds. */
#include "crs/kernels/product_host.h"

enum {
    /* Items pass quickly here, so the fetches run further ahead than for wider tiles. */
    FEW_ITEMS_AHEAD = 256
};

typedef struct {
    const char *values, *x;
    int64_t slot_bytes, x_bytes;
    int count;
} operands;

typedef struct {
    const char *a, *b;
    int32_t code;
} item_place;

KERNEL_INLINE item_place place_of(const mps_runs *runs, const operands *at, storage kind,
                                  int64_t item) {
    const int32_t code = kind.is_mapped ? runs->slots[item] : 0;
    const item_place place = {at->values +
                                  (kind.is_mapped ? mps_slot_in(code) : item) * at->slot_bytes,
                              at->x + runs->columns[item] * at->x_bytes, code};
    return place;
}

/* Fetches what a later item will need, where the processor cannot foresee it. A masked load is very
 * slow if any line under its whole width is absent, so an uneven count fetches both ends. */
KERNEL_INLINE void fetch_ahead(const mps_runs *runs, const operands *at, storage kind, int bytes,
                               int64_t item) {
    const item_place later =
        place_of(runs, at, kind, mps_min(item + FEW_ITEMS_AHEAD, runs->items - 1));
    __builtin_prefetch(later.b);
    __builtin_prefetch(later.a);
    if (at->count & (at->count - 1)) {
        __builtin_prefetch(later.b + bytes - 1);
        __builtin_prefetch(later.a + bytes - 1);
    }
}

KERNEL_INLINE pack add_item(const mps_product *job, const operands *at, storage kind, int bytes,
                            int64_t item, pack sum) {
    const item_place place = place_of(&job->runs, at, kind, item);
    const pack a = load_lanes(place.a, kind.is_narrow, 0, at->count, bytes);
    return pack_madd_conj(a, product_conjugates(job, place.code),
                          pack_load_short((const scalar *)place.b, at->count, bytes), sum);
}

KERNEL_INLINE real lone_product(const mps_product *job, const operands *at, storage kind,
                                int64_t item) {
    const item_place place = place_of(&job->runs, at, kind, item);
    return (kind.is_narrow ? *(const float *)place.a : *(const real *)place.a) *
           *(const real *)place.b;
}

KERNEL_INLINE pack sum_run(const mps_product *job, const operands *at, mps_run run, storage kind,
                           int bytes, bool fetches) {
    const bool is_lone = bytes == sizeof(real);
    const int64_t end = run.begin + run.length;
    pack even = pack_zero(), odd = even;
    real lone_even = 0, lone_odd = 0;
    int64_t item = run.begin;
    for (; item + 1 < end; item += 2) {
        if (fetches) {
            fetch_ahead(&job->runs, at, kind, bytes, item);
            fetch_ahead(&job->runs, at, kind, bytes, item + 1);
        } else if (!kind.is_mapped) {
            __builtin_prefetch(at->values + item * at->slot_bytes + STREAM_AHEAD);
            if (bytes == MPS_CACHE_LINE)
                __builtin_prefetch(at->values + (item + 1) * at->slot_bytes + STREAM_AHEAD);
        }
        if (is_lone) {
            lone_even += lone_product(job, at, kind, item);
            lone_odd += lone_product(job, at, kind, item + 1);
        } else {
            even = add_item(job, at, kind, bytes, item, even);
            odd = add_item(job, at, kind, bytes, item + 1, odd);
        }
    }
    if (item < end && fetches)
        fetch_ahead(&job->runs, at, kind, bytes, item);
    if (is_lone)
        return (pack){lone_odd +
                      (item < end ? lone_even + lone_product(job, at, kind, item) : lone_even)};
    return pack_add(odd, item < end ? add_item(job, at, kind, bytes, item, even) : even);
}

KERNEL_INLINE void sum_tile(const mps_product *shared, const product_tile *tile, storage kind,
                            int bytes) {
    const mps_product job = *shared; /* a copy, which no store can alias */
    const int64_t size = kind.is_narrow ? sizeof(narrow) : sizeof(scalar);
    operands at = {.values = (const char *)job.values.data + tile->lane.offset * size,
                   .slot_bytes = tile->lane.stride * size,
                   .x_bytes = tile->x.row_stride * (int64_t)sizeof(scalar),
                   .count = bytes == sizeof(scalar) ? 1 : tile->lane.count};
    /* A lone member's x, and its mirrored values, are small enough to be found in the cache. */
    const bool is_lone = bytes == sizeof(real);
    const bool fetches = tile->is_large && (kind.is_mapped ? !(is_lone && job.values.slot_of)
                                                           : job.runs.scatters && !is_lone);
    const char *const x = tile->x.data;
    const int64_t column_bytes = tile->x.column_stride * (int64_t)sizeof(scalar);
    const int64_t member = tile->member;
    for (int64_t index = tile->run, end = tile->run_end; index < end; index++) {
        const mps_run run = mps_runs_get(&job.runs, index);
        at.x = x;
        for (int column = 0; column < job.columns; column++, at.x += column_bytes) {
            const pack sum = sum_run(&job, &at, run, kind, bytes, fetches);
            deliver(shared, &job, run.target, column, member, &sum, 1, at.count);
        }
    }
}

KERNEL_INLINE void sum_tile_of_kind(const mps_product *job, const product_tile *tile,
                                    storage kind) {
    if (!SCALAR_IS_COMPLEX && tile->lane.count == 1)
        sum_tile(job, tile, kind, sizeof(real));
    else if (fits_in(tile, 16))
        sum_tile(job, tile, kind, 16);
    else if (fits_in(tile, 32))
        sum_tile(job, tile, kind, 32);
    else
        sum_tile(job, tile, kind, SIMD_BYTES);
}

void multiply_few(const mps_product *job, const product_tile *tile) {
    FOR_STORAGE_OF(job, sum_tile_of_kind, tile);
}
