/* Builds the sliced layout of a square pattern. */
#include "solve/krylov/sliced.h"
#include "solve/krylov/places.h"

enum {
    MOST_LANES = 16,
    /* A slice takes diagonals up to this many times its longest row. More save gathers, and cost
     * room in the cache. */
    MOST_FILL = 3,
    /* As MPS_ALIGNED_COST: an item whose load crosses cache lines, and each lane of a gather more.
     */
    UNALIGNED_COST = 16,
    GATHERED_COST = 5
};

/* In a dealt order each lane has a stretch of rows of its own. A stencil's neighbours are then in
 * the same lanes of other slices, so most of its loads are aligned. */
typedef enum ordering {
    NATURAL,
    DEALT,
    BY_LENGTH
} ordering;

typedef struct slicer {
    const mps_rows *rows;
    int64_t count, slices;
    int lanes;
    ordering ordering;
    int32_t *order, *place_of; /* by length */
    mps_sliced *made;          /* NULL while only counting */
    int64_t items, columns, cost;
} slicer;

/* What is left of each row of a slice. */
typedef struct cursors {
    int64_t at[MOST_LANES], end[MOST_LANES];
    int64_t longest;
} cursors;

static int32_t row_at(const slicer *job, int64_t slice, int lane) {
    const int64_t at =
        job->ordering == DEALT ? lane * job->slices + slice : slice * job->lanes + lane;
    return at >= job->count ? -1 : job->ordering == BY_LENGTH ? job->order[at] : (int32_t)at;
}

/* A diagonal may ask this of a row before the first. */
static int32_t place_of(const slicer *job, int64_t row) {
    if (job->ordering != DEALT)
        return job->ordering == BY_LENGTH ? job->place_of[row] : (int32_t)row;
    const int64_t lane = row < 0 ? -mps_ceil_div(-row, job->slices) : row / job->slices;
    return (int32_t)((row - lane * job->slices) * job->lanes + lane);
}

static cursors open_slice(const slicer *job, int64_t slice) {
    cursors left = {0};
    for (int lane = 0; lane < job->lanes; lane++) {
        const int32_t row = row_at(job, slice, lane);
        left.at[lane] = row < 0 ? 0 : job->rows->offsets[row];
        left.end[lane] = row < 0 ? 0 : job->rows->offsets[row + 1];
        left.longest = mps_max(left.longest, left.end[lane] - left.at[lane]);
    }
    return left;
}

static int32_t entry_of(const slicer *job, int64_t at) {
    return job->rows->entries ? job->rows->entries[at] : (int32_t)at;
}

/* Merges the rows by diagonal and returns how many there are, or -1 if too many. With `made` it
 * lists them too. */
static int64_t merge_diagonals(const slicer *job, cursors left, mps_sliced *made, int64_t *cost) {
    const int32_t *columns = job->rows->columns;
    const int32_t apart = job->ordering == DEALT ? (int32_t)job->slices : 1;
    *cost = 0;
    for (int64_t item = 0; item <= MOST_FILL * left.longest; item++) {
        int32_t heads[MOST_LANES], first = INT32_MAX;
        for (int lane = 0; lane < job->lanes; lane++) {
            heads[lane] =
                left.at[lane] < left.end[lane] ? columns[left.at[lane]] - lane * apart : INT32_MAX;
            first = heads[lane] < first ? heads[lane] : first;
        }
        if (first == INT32_MAX)
            return item;
        for (int lane = 0; lane < job->lanes; lane++) {
            if (made)
                made->entries[(job->items + item) * job->lanes + lane] =
                    heads[lane] == first ? entry_of(job, left.at[lane]) : -1;
            left.at[lane] += heads[lane] == first;
        }
        const int32_t place = place_of(job, first);
        *cost += place & (job->lanes - 1) ? UNALIGNED_COST : MPS_ALIGNED_COST;
        if (made)
            made->columns[job->columns + item] = place;
    }
    return -1;
}

static void list_gathers(const slicer *job, const cursors *left) {
    int32_t *entry = job->made->entries + job->items * job->lanes;
    int32_t *place = job->made->columns + job->columns;
    for (int64_t item = 0; item < left->longest; item++)
        for (int lane = 0; lane < job->lanes; lane++) {
            const int64_t at = left->at[lane] + item;
            const int32_t column = at < left->end[lane] ? job->rows->columns[at] : 0;
            *entry++ = at < left->end[lane] ? entry_of(job, at) : -1;
            *place++ = place_of(job, column);
        }
}

static void cut_slices(slicer *job) {
    mps_sliced *made = job->made;
    job->items = job->columns = job->cost = 0;
    for (int64_t slice = 0; slice < job->slices; slice++) {
        const cursors left = open_slice(job, slice);
        int64_t cost = 0;
        const int64_t diagonals =
            job->ordering == BY_LENGTH ? -1 : merge_diagonals(job, left, NULL, &cost);
        const bool gathers = diagonals < 0;
        if (made && gathers)
            list_gathers(job, &left);
        else if (made)
            merge_diagonals(job, left, made, &cost);
        job->items += gathers ? left.longest : diagonals;
        job->columns += gathers ? left.longest * job->lanes : diagonals;
        job->cost += gathers ? left.longest * (UNALIGNED_COST + GATHERED_COST * job->lanes) : cost;
        if (made) {
            made->gathers[slice] = gathers;
            made->offsets[slice + 1] = job->items;
        }
    }
}

static mps_status sort_rows(mps_context *context, slicer *job) {
    const mps_csr csr = {.rows = job->count, .row_offsets = job->rows->offsets};
    MPS_TRY(mps_place_by_length(context, &csr, &job->place_of));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, job->count, &job->order));
    for (int32_t row = 0; row < job->count; row++)
        job->order[job->place_of[row]] = row;
    return MPS_SUCCESS;
}

/* The cheapest. Sorting can only gain where slices gather. */
static mps_status choose_ordering(mps_context *context, slicer *job) {
    cut_slices(job);
    for (ordering next = DEALT; next <= BY_LENGTH; next++) {
        slicer other = *job;
        other.ordering = next;
        if (next == BY_LENGTH && job->columns == job->items)
            break;
        if (next == BY_LENGTH)
            MPS_TRY(sort_rows(context, &other));
        cut_slices(&other);
        if (other.cost < job->cost)
            *job = other;
    }
    return MPS_SUCCESS;
}

static mps_status lay_out(mps_context *context, slicer job, mps_sliced **layout) {
    MPS_TRY(choose_ordering(context, &job));
    const int64_t slices = job.slices, places = slices * job.lanes;
    const int64_t bytes =
        (int64_t)sizeof **layout + (slices + 1) * (int64_t)sizeof(int64_t) +
        (places + job.items * job.lanes + job.columns) * (int64_t)sizeof(int32_t) +
        slices * (int64_t)sizeof(bool);
    MPS_TRY(
        mps_memory_allocate(context, "sliced layout", MPS_SPACE_HOST, bytes, 1, (void **)layout));
    mps_sliced *made = job.made = *layout;
    *made = (mps_sliced){.slices = slices, .cost = job.cost, .offsets = (int64_t *)(made + 1)};
    made->order = (int32_t *)(made->offsets + slices + 1);
    made->entries = made->order + places;
    made->columns = made->entries + job.items * job.lanes;
    made->gathers = (bool *)(made->columns + job.columns);
    made->offsets[0] = 0;
    for (int64_t place = 0; place < places; place++)
        made->order[place] = row_at(&job, place / job.lanes, (int)(place % job.lanes));
    cut_slices(&job);
    return MPS_SUCCESS;
}

mps_status mps_sliced_create(mps_context *context, const mps_rows *rows, int64_t count, int lanes,
                             mps_sliced **layout) {
    const slicer job = {
        .rows = rows, .count = count, .slices = mps_ceil_div(count, lanes), .lanes = lanes};
    return MPS_IN_WORKSPACE(context, lay_out(context, job, layout));
}
