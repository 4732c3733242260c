/* The sparse product on the host, row by row: each item of the left row adds a multiple of a right
 * row into the result's. A map from columns to slots serves a block of packs at a time. */
#include "crs/kernels/input.h"
#include "crs/kernels/spgemm.h"
#include "exec/launch.h"

enum {
    /* Packs in a block. More read the indices less often; fewer keep a long row in the L1 cache. */
    BLOCK_PACKS = 4,
    BLOCK_LANES = BLOCK_PACKS * PACK_LANES,
    /* Right rows are fetched this far ahead, up to so many of their items. */
    ROWS_AHEAD = 2,
    MOST_FETCHED = 32,
    /* The sums behind a result move about this many times its own bytes. */
    WORK_PER_RESULT = 16
};

typedef struct {
    const mps_spgemm_job *job;
    int32_t *maps; /* one for each thread */
} shared_job;

/* How a block reaches a factor's values. */
typedef enum {
    READ_SCALARS,
    READ_NARROW,
    READ_ANY
} reading;

/* Members that lie together in the tiles of all three matrices. */
typedef struct {
    int64_t member;
    int count;
    mps_lane left, right, result;
} block;

KERNEL_INLINE reading reading_of(const mps_values *values, int64_t members) {
    if (values->terms || values->members != members)
        return READ_ANY;
    return SCALAR_IS_DOUBLE && values->is_narrow ? READ_NARROW : READ_SCALARS;
}

/* Narrows a block to a factor's tile. */
static mps_lane fit_block(const mps_values *values, int64_t members, block *at) {
    if (reading_of(values, members) == READ_ANY)
        return (mps_lane){0};
    const mps_lane lane = mps_values_lane(values, at->member);
    at->count = (int)mps_min(at->count, lane.count);
    return lane;
}

/* The packs of an item, still to be conjugated if that is what comes back. */
KERNEL_INLINE bool load_item(const mps_lines *lines, int64_t item, reading how, mps_lane lane,
                             int64_t member, int count, pack *packs) {
    const int32_t code = how == READ_ANY ? 0 : mps_lines_code(lines, item);
    const int64_t offset = lane.offset + (int64_t)mps_slot_in(code) * lane.stride;
    KERNEL_UNROLL
    for (int p = 0; p < BLOCK_PACKS; p++) {
        const int first = p * PACK_LANES;
        const int lanes = (int)mps_min(PACK_LANES, count - first);
        if (lanes <= 0)
            packs[p] = pack_zero();
        else if (how == READ_SCALARS)
            packs[p] = pack_load((const scalar *)lines->values.data + offset + first, lanes);
        else if (how == READ_NARROW)
            packs[p] = pack_load_narrow((const narrow *)lines->values.data + offset + first, lanes);
        else
            packs[p] =
                input_entry(&lines->values, mps_lines_entry(lines, item), member + first, lanes);
    }
    return mps_lines_conjugate(lines, code);
}

KERNEL_INLINE void fetch_item(const mps_lines *lines, int64_t item, reading how, mps_lane lane,
                              int count) {
    if (how == READ_ANY)
        return;
    const int64_t size = how == READ_NARROW ? sizeof(narrow) : sizeof(scalar);
    const int64_t slot = mps_slot_in(mps_lines_code(lines, item));
    const char *from = (const char *)lines->values.data + (lane.offset + slot * lane.stride) * size;
    for (int64_t done = 0; done < count * size; done += MPS_CACHE_LINE)
        __builtin_prefetch(from + done);
}

/* Zeroes a row of the result and maps its columns. Returns the last column that it stores. */
KERNEL_INLINE int32_t open_row(const mps_lines *result, int64_t row, mps_lane lane, int count,
                               int32_t *map) {
    int32_t last = -1;
    for (int64_t item = result->offsets[row]; item < result->offsets[row + 1]; item++) {
        const int32_t slot = mps_lines_code(result, item);
        if (slot < 0)
            break;
        last = result->indices[item];
        map[last] = slot;
        scalar *sums = (scalar *)result->values.data + lane.offset + (int64_t)slot * lane.stride;
        for (int first = 0; first < count; first += PACK_LANES)
            pack_store(sums + first, pack_zero(), (int)mps_min(PACK_LANES, count - first));
    }
    return last;
}

KERNEL_INLINE void multiply_row(const mps_spgemm_job *job, int64_t row, block at, int count,
                                reading how, int32_t *map) {
    const mps_lines *left = &job->left;
    const mps_lines *right = &job->right;
    const reading how_left = reading_of(&left->values, job->result.values.members);
    const int32_t last = open_row(&job->result, row, at.result, count, map);
    scalar *tile = (scalar *)job->result.values.data + at.result.offset;
    for (int64_t item = left->offsets[row], end = left->offsets[row + 1]; item < end; item++) {
        pack a[BLOCK_PACKS];
        const bool conjugates_a = load_item(left, item, how_left, at.left, at.member, count, a);
        const int64_t *span = &right->offsets[left->indices[item]];
        /* The right rows come in no order that the hardware foresees. */
        const int64_t later = mps_min(item + ROWS_AHEAD, end - 1);
        const int64_t *next = &right->offsets[left->indices[later]];
        fetch_item(left, later, how_left, at.left, count);
        for (int64_t k = next[0], stop = mps_min(next[1], k + MOST_FETCHED); k < stop; k++)
            fetch_item(right, k, how, at.right, count);
        for (int64_t k = span[0], stop = span[1]; k < stop && right->indices[k] <= last; k++) {
            pack b[BLOCK_PACKS];
            const bool conjugates_b = load_item(right, k, how, at.right, at.member, count, b);
            scalar *sums = tile + (int64_t)map[right->indices[k]] * at.result.stride;
            KERNEL_UNROLL
            for (int p = 0; p < BLOCK_PACKS; p++) {
                const int lanes = (int)mps_min(PACK_LANES, count - p * PACK_LANES);
                if (lanes > 0)
                    pack_store(sums + p * PACK_LANES,
                               pack_madd_conj(b[p], conjugates_b, pack_conj_if(a[p], conjugates_a),
                                              pack_load(sums + p * PACK_LANES, lanes)),
                               lanes);
            }
        }
    }
}

/* The first row of a part, when the parts get about as many of the result's items. */
static int64_t first_row_of(const mps_spgemm_job *job, int part, int parts) {
    const int64_t item = job->item + mps_part_begin(job->item_end - job->item, parts, part);
    int64_t low = job->row;
    for (int64_t high = job->row_end; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (job->result.offsets[middle] < item)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void multiply_part(const void *args, int part, int parts) {
    const shared_job *shared = args;
    const mps_spgemm_job job = *shared->job; /* a copy, which no store can alias */
    int32_t *map = shared->maps + part * job.columns;
    const int64_t members = job.result.values.members;
    const reading how = reading_of(&job.right.values, members);
    const int64_t begin = first_row_of(&job, part, parts);
    const int64_t end = first_row_of(&job, part + 1, parts);
    for (block at = {0}; at.member < members; at.member += at.count) {
        at.count = BLOCK_LANES;
        at.left = fit_block(&job.left.values, members, &at);
        at.right = fit_block(&job.right.values, members, &at);
        at.result = fit_block(&job.result.values, members, &at);
        for (int64_t row = begin; row < end; row++)
            if (at.count == BLOCK_LANES && how == READ_SCALARS)
                multiply_row(&job, row, at, BLOCK_LANES, READ_SCALARS, map);
            else if (at.count == BLOCK_LANES && how == READ_NARROW)
                multiply_row(&job, row, at, BLOCK_LANES, READ_NARROW, map);
            else
                multiply_row(&job, row, at, at.count, how, map);
    }
}

static mps_status multiply(mps_context *context, const mps_spgemm_job *job) {
    const int64_t results = (job->item_end - job->item) * job->result.values.members;
    const int parts = mps_host_parts(context, mps_min(results, INT32_MAX) * WORK_PER_RESULT *
                                                  (int64_t)sizeof(scalar));
    shared_job shared = {.job = job};
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, parts * job->columns, &shared.maps));
    mps_host_launch(context, "sparse product", parts, multiply_part, &shared);
    return MPS_SUCCESS;
}

MPS_KERNEL_TABLE(mps_spgemm_kernels) = {multiply, false};
