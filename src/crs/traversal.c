/* Builds the traversals of a graph: by rows, by columns, and through symmetric storage. */
#include "crs/traversal.h"
#include "crs/halves.h"
#include <string.h>

enum {
    /* The longest run. A host thread wants few cuts, and a GPU thread a short chain of loads. */
    HOST_RUN = 8192,
    GPU_RUN = 128,
    /* A GPU sorts uneven runs by length, so that the threads of a block finish together. Those up
     * to SHORT_RUN move only within a window, which keeps neighbouring rows in the cache together;
     * longer ones go first, so that none is left to finish alone. */
    SHORT_RUN = 32,
    SORT_WINDOW = 4096,
    /* Runs count as uneven if groups of this many, each as slow as its longest, idle a third. */
    RUNS_IN_STEP = 16,
    /* Enough to tell a share of the entries to a few percent. */
    SCATTER_SAMPLES = 251
};

void mps_traversal_destroy(mps_context *context, mps_traversal *traversal) {
    if (!traversal)
        return;
    if (traversal->owns_pattern) {
        mps_memory_free(context, (void *)traversal->runs.offsets);
        mps_memory_free(context, (void *)traversal->runs.columns);
        mps_memory_free(context, (void *)traversal->runs.slots);
    }
    mps_memory_free(context, (void *)traversal->runs.list);
    mps_memory_free(context, (void *)traversal->joins);
    mps_memory_free(context, traversal);
}

/* A growing list of runs. While `list` is NULL it only counts them. */
typedef struct {
    mps_run *list;
    int64_t count;
} run_list;

static void append(run_list *runs, mps_run run) {
    if (runs->list)
        runs->list[runs->count] = run;
    runs->count++;
}

/* Appends `whole` in pieces of at most `longest` items. If there are several, they go to new
 * partial sums, and the run that is returned adds those; otherwise it has length 0. */
static mps_run append_in_pieces(run_list *runs, mps_run whole, int64_t longest, int64_t *partials) {
    if (whole.length <= longest) {
        append(runs, whole);
        return (mps_run){0};
    }
    const int64_t pieces = mps_ceil_div(whole.length, longest);
    const mps_run join = {*partials, (int32_t)pieces, whole.target};
    for (int64_t piece = 0; piece < pieces; piece++) {
        const int64_t begin = mps_part_begin(whole.length, pieces, piece);
        const int64_t end = mps_part_begin(whole.length, pieces, piece + 1);
        append(runs,
               (mps_run){whole.begin + begin, (int32_t)(end - begin), ~(int32_t)(*partials)++});
    }
    return join;
}

/* Cuts the rows into runs[0], and their joins into runs[1 + level]. Returns the partial sums. */
static int64_t cut_rows(const mps_runs *rows, const int32_t *targets, int64_t longest,
                        run_list runs[1 + MPS_JOIN_LEVELS]) {
    int64_t partials = 0;
    for (int64_t k = 0; k < rows->count; k++) {
        mps_run row = mps_runs_get(rows, k);
        row.target = targets ? targets[k] : row.target;
        mps_run join = append_in_pieces(&runs[0], row, longest, &partials);
        for (int level = 0; join.length > 0; level++)
            join = append_in_pieces(&runs[1 + level], join, MPS_JOIN_WIDTH, &partials);
    }
    return partials;
}

static bool are_uneven(const mps_runs *rows) {
    int64_t in_step = 0;
    for (int64_t first = 0; first < rows->count; first += RUNS_IN_STEP) {
        const int64_t end = mps_min(first + RUNS_IN_STEP, rows->count);
        int64_t longest = 0;
        for (int64_t k = first; k < end; k++)
            longest = mps_max(longest, mps_runs_get(rows, k).length);
        in_step += longest * (end - first);
    }
    return 2 * in_step > 3 * rows->offsets[rows->count];
}

/* Samples entries, and looks for a column next to each one's in the row before. */
static bool scatters(const mps_csr *csr) {
    const int64_t samples = mps_min(csr->entries, SCATTER_SAMPLES);
    int64_t near = 0;
    for (int64_t sample = 0; sample < samples; sample++) {
        const int64_t entry = mps_part_begin(csr->entries, samples, sample);
        const int64_t row = mps_csr_row_of(csr, entry) - 1;
        const int64_t column = csr->column_indices[entry];
        near += mps_csr_find(csr, row, column - 1) >= 0 || mps_csr_find(csr, row, column) >= 0;
    }
    return 2 * near < samples;
}

static void describe_pattern(const mps_csr *csr, int64_t longest, mps_runs *runs) {
    runs->items = csr->entries;
    runs->scatters = scatters(csr);
    for (int64_t row = 0; row < csr->rows; row++) {
        const int64_t begin = csr->row_offsets[row];
        const int64_t end = csr->row_offsets[row + 1];
        if (begin == end)
            continue;
        runs->longest = (int32_t)mps_max(runs->longest, mps_min(longest, end - begin));
        runs->below = (int32_t)mps_max(runs->below, row - csr->column_indices[begin]);
        runs->above = (int32_t)mps_max(runs->above, csr->column_indices[end - 1] - row);
    }
}

/* Appends the runs with lengths in [shortest, longest] to `to`, longest first: a counting sort. */
static mps_run *sort_by_length(const mps_run *from, int64_t count, int shortest, int longest,
                               mps_run *to) {
    int64_t place[GPU_RUN + 2] = {0};
    for (int64_t k = 0; k < count; k++)
        if (from[k].length >= shortest && from[k].length <= longest)
            place[longest - from[k].length + 1]++;
    for (int rank = 0; rank <= longest - shortest; rank++)
        place[rank + 1] += place[rank];
    for (int64_t k = 0; k < count; k++)
        if (from[k].length >= shortest && from[k].length <= longest)
            to[place[longest - from[k].length]++] = from[k];
    return to + place[longest - shortest];
}

static mps_status sort_runs(mps_context *context, mps_runs *runs) {
    mps_run *sorted = NULL;
    MPS_TRY(MPS_ALLOCATE(context, "product runs", MPS_SPACE_HOST, runs->count, &sorted));
    mps_run *next = sort_by_length(runs->list, runs->count, SHORT_RUN + 1, GPU_RUN, sorted);
    for (int64_t first = 0; first < runs->count; first += SORT_WINDOW)
        next = sort_by_length(runs->list + first, mps_min(SORT_WINDOW, runs->count - first), 0,
                              SHORT_RUN, next);
    mps_memory_free(context, (void *)runs->list);
    runs->list = sorted;
    runs->are_uneven = true;
    return MPS_SUCCESS;
}

/* Lists the runs, unless they are simply the rows. Row k of `csr` sums into targets[k], or k. */
static mps_status plan_runs(mps_context *context, const mps_csr *csr, const int32_t *targets,
                            mps_traversal *made) {
    const mps_runs rows = {.count = csr->rows, .offsets = csr->row_offsets};
    const int64_t longest = mps_on_gpu(context) ? GPU_RUN : HOST_RUN;
    const bool sorts = mps_on_gpu(context) && are_uneven(&rows);
    run_list runs[1 + MPS_JOIN_LEVELS] = {0};
    made->partials = cut_rows(&rows, targets, longest, runs);
    made->runs.count = runs[0].count;
    describe_pattern(csr, longest, &made->runs);
    if (!made->partials && !targets && !sorts)
        return MPS_SUCCESS;

    for (; made->levels < MPS_JOIN_LEVELS && runs[1 + made->levels].count > 0; made->levels++)
        made->level_begin[made->levels + 1] =
            made->level_begin[made->levels] + runs[1 + made->levels].count;
    const int64_t joins = made->level_begin[made->levels];
    MPS_TRY(MPS_ALLOCATE(context, "product runs", MPS_SPACE_HOST, runs[0].count, &made->runs.list));
    MPS_TRY(MPS_ALLOCATE(context, "product joins", MPS_SPACE_HOST, joins, &made->joins));
    runs[0] = (run_list){(mps_run *)made->runs.list, 0};
    for (int level = 0; level < made->levels; level++)
        runs[1 + level] = (run_list){(mps_run *)made->joins + made->level_begin[level], 0};
    cut_rows(&rows, targets, longest, runs);
    if (sorts)
        MPS_TRY(sort_runs(context, &made->runs));
    MPS_TRY(MPS_MOVE(context, "product runs", made->runs.count, &made->runs.list));
    return MPS_MOVE(context, "product joins", joins, &made->joins);
}

/* Plans over a host pattern of the traversal's own, whose slots it already holds, and takes it
 * over. */
static mps_status adopt_pattern(mps_context *context, const mps_csr *csr, const int32_t *targets,
                                mps_traversal *made) {
    made->runs.offsets = csr->row_offsets;
    made->runs.columns = csr->column_indices;
    MPS_TRY(plan_runs(context, csr, targets, made));
    MPS_TRY(MPS_MOVE(context, "product offsets", csr->rows + 1, &made->runs.offsets));
    MPS_TRY(MPS_MOVE(context, "product columns", csr->entries, &made->runs.columns));
    return MPS_MOVE(context, "product slots", csr->entries, &made->runs.slots);
}

static mps_status walk_columns(const mps_graph *graph, mps_traversal *made) {
    mps_csr transpose;
    int32_t *origin = NULL;
    MPS_TRY(mps_csr_transpose(graph->context, &graph->host, &transpose, &origin));
    made->owns_pattern = true;
    made->runs.slots = origin;
    return adopt_pattern(graph->context, &transpose, NULL, made);
}

static mps_status walk_rows(const mps_graph *graph, const int32_t *slots, mps_traversal *made) {
    made->runs.offsets = graph->device.row_offsets;
    made->runs.columns = graph->device.column_indices;
    made->runs.slots = slots;
    return plan_runs(graph->context, &graph->host, NULL, made);
}

/* Copies the rows, with their slots, into the order of the halves. */
static mps_status reorder_rows(const mps_graph *graph, const int32_t *slot_of,
                               mps_traversal *made) {
    mps_context *context = graph->context;
    const mps_csr *csr = &graph->host;
    const int32_t *order = graph->halves->order;
    mps_csr reordered = *csr;
    int64_t *offsets = NULL;
    int32_t *columns = NULL;
    int32_t *slots = NULL;
    made->owns_pattern = true;
    MPS_TRY(MPS_ALLOCATE(context, "product slots", MPS_SPACE_HOST, csr->entries, &slots));
    made->runs.slots = slots;
    MPS_TRY(mps_csr_allocate(context, &reordered, &offsets, &columns));
    for (int64_t k = 0; k < csr->rows; k++) {
        const int64_t begin = csr->row_offsets[order[k]];
        const int64_t length = csr->row_offsets[order[k] + 1] - begin;
        memcpy(columns + offsets[k], csr->column_indices + begin, (size_t)length * sizeof *columns);
        memcpy(slots + offsets[k], slot_of + begin, (size_t)length * sizeof *slots);
        offsets[k + 1] = offsets[k] + length;
    }
    return adopt_pattern(context, &reordered, order, made);
}

static mps_status walk_halves(const mps_graph *graph, mps_traversal *made) {
    const mps_halves *halves = graph->halves;
    int64_t in_place = 0;
    while (in_place < graph->host.rows && halves->order[in_place] == in_place)
        in_place++;
    if (in_place == graph->host.rows)
        return walk_rows(graph, halves->slot_of, made);
    int32_t *slot_of = NULL;
    MPS_TRY(
        MPS_DOWNLOAD(graph->context, "slot map", graph->host.entries, halves->slot_of, &slot_of));
    const mps_status status = reorder_rows(graph, slot_of, made);
    mps_memory_free(graph->context, slot_of);
    return status;
}

mps_status mps_graph_traversal(mps_graph *graph, mps_walk walk, const mps_traversal **traversal) {
    if (!graph->traversals[walk]) {
        mps_traversal *made = NULL;
        MPS_TRY(MPS_ALLOCATE_ZEROED(graph->context, "traversal", MPS_SPACE_HOST, 1, &made));
        const mps_status status = walk == MPS_WALK_ROWS      ? walk_rows(graph, NULL, made)
                                  : walk == MPS_WALK_COLUMNS ? walk_columns(graph, made)
                                                             : walk_halves(graph, made);
        if (status != MPS_SUCCESS) {
            mps_traversal_destroy(graph->context, made);
            return status;
        }
        graph->traversals[walk] = made;
    }
    *traversal = graph->traversals[walk];
    return MPS_SUCCESS;
}
