/* Builds the sliced layout of a square pattern. */
#include "solve/krylov/sliced.h"
#include "solve/krylov/jagged.h"

enum {
    MOST_LANES = 16,
    /* A slice takes diagonals up to this many times its longest row. More save gathers, and cost
     * room in the cache. */
    MOST_FILL = 3
};

typedef struct slicer {
    const mps_rows *rows;
    int64_t count;
    int lanes;
    const int32_t *order, *place_of; /* NULL for the natural order */
    mps_sliced *made;                /* NULL while only counting */
    int64_t items, columns, cost;
} slicer;

/* What is left of each row of a slice. */
typedef struct cursors {
    int64_t at[MOST_LANES], end[MOST_LANES];
    int64_t longest;
} cursors;

static int32_t row_at(const slicer *job, int64_t place) {
    return place >= job->count ? -1 : job->order ? job->order[place] : (int32_t)place;
}

static cursors open_slice(const slicer *job, int64_t slice) {
    cursors left = {0};
    for (int lane = 0; lane < job->lanes; lane++) {
        const int32_t row = row_at(job, slice * job->lanes + lane);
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
static int64_t merge_diagonals(const slicer *job, cursors left, mps_sliced *made) {
    const int32_t *columns = job->rows->columns;
    for (int64_t item = 0; item <= MOST_FILL * left.longest; item++) {
        int32_t heads[MOST_LANES], first = INT32_MAX;
        for (int lane = 0; lane < job->lanes; lane++) {
            heads[lane] =
                left.at[lane] < left.end[lane] ? columns[left.at[lane]] - lane : INT32_MAX;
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
        if (made)
            made->columns[job->columns + item] = first;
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
            *place++ = job->place_of ? job->place_of[column] : column;
        }
}

/* A gather costs about half a load of a whole pack for each lane. */
static void cut_slices(slicer *job) {
    mps_sliced *made = job->made;
    job->items = job->columns = job->cost = 0;
    for (int64_t slice = 0; slice * job->lanes < job->count; slice++) {
        const cursors left = open_slice(job, slice);
        const int64_t diagonals = job->order ? -1 : merge_diagonals(job, left, NULL);
        const bool gathers = diagonals < 0;
        if (made && gathers)
            list_gathers(job, &left);
        else if (made)
            merge_diagonals(job, left, made);
        job->items += gathers ? left.longest : diagonals;
        job->columns += gathers ? left.longest * job->lanes : diagonals;
        job->cost += gathers ? left.longest * (1 + job->lanes / 2) : diagonals;
        if (made) {
            made->gathers[slice] = gathers;
            made->offsets[slice + 1] = job->items;
        }
    }
}

static mps_status prefer_sorted(mps_context *context, slicer *job) {
    const mps_csr csr = {.rows = job->count, .row_offsets = job->rows->offsets};
    int32_t *place_of = NULL, *order = NULL;
    MPS_TRY(mps_place_by_length(context, &csr, &place_of));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, job->count, &order));
    for (int32_t row = 0; row < job->count; row++)
        order[place_of[row]] = row;
    slicer sorted = *job;
    sorted.order = order;
    sorted.place_of = place_of;
    cut_slices(&sorted);
    if (sorted.cost < job->cost)
        *job = sorted;
    return MPS_SUCCESS;
}

static mps_status lay_out(mps_context *context, slicer job, mps_sliced **layout) {
    cut_slices(&job);
    if (job.cost > job.items)
        MPS_TRY(prefer_sorted(context, &job));
    const int64_t slices = mps_ceil_div(job.count, job.lanes), places = slices * job.lanes;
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
        made->order[place] = row_at(&job, place);
    cut_slices(&job);
    return MPS_SUCCESS;
}

mps_status mps_sliced_create(mps_context *context, const mps_rows *rows, int64_t count, int lanes,
                             mps_sliced **layout) {
    const slicer job = {.rows = rows, .count = count, .lanes = lanes};
    return MPS_IN_WORKSPACE(context, lay_out(context, job, layout));
}
