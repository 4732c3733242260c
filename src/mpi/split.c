/* Splits a rank's rows into the block in its own columns and the block on its border. */
#include "mpi/graph.h"
#include <stdlib.h>
#include <string.h>

/* The inputs as triplets: first those of the own block, then the border's, each in given order. */
typedef struct split {
    mps_mpi_graph *graph;
    const mps_pattern *pattern;
    int64_t counts[MPS_BLOCKS];
    int32_t *inputs, *rows, *columns;
    int64_t *sorted; /* scratch, one for each input on the border */
} split;

static int64_t index_in(const mps_pattern *pattern, const void *array, mps_index_width width,
                        int64_t k) {
    const int64_t index =
        width == MPS_INDEX_64 ? ((const int64_t *)array)[k] : ((const int32_t *)array)[k];
    return mps_max(index, INT64_MIN + 1) - pattern->base;
}

static int64_t column_of(const mps_pattern *pattern, int64_t input) {
    return index_in(pattern, pattern->column_indices, pattern->column_width, input);
}

static int block_of(const mps_mpi_graph_info *info, int64_t column) {
    return column >= info->first_column && column - info->first_column < info->columns ? MPS_OWN
                                                                                       : MPS_BORDER;
}

/* The core checks everything but the columns, which it is given as all the same one. */
static mps_status check_rows(const split *job) {
    mps_pattern rows = *job->pattern;
    mps_graph *checked = NULL;
    for (int64_t input = 0; input < rows.inputs; input++)
        job->columns[input] = rows.base;
    rows.columns = 1;
    rows.column_indices = rows.column_indices ? job->columns : NULL;
    rows.column_width = rows.column_width == MPS_INDEX_64 ? MPS_INDEX_32 : rows.column_width;
    const mps_status status = mps_graph_create(job->graph->link.context, &rows, &checked);
    mps_graph_destroy(checked);
    return status;
}

static mps_status count_inputs(split *job) {
    const mps_mpi_graph_info *info = &job->graph->info;
    const mps_pattern *pattern = job->pattern;
    for (int64_t input = 0; input < pattern->inputs; input++) {
        const int64_t column = column_of(pattern, input);
        if (column < 0 || column >= info->global_columns)
            return MPS_FAIL(job->graph->link.context, MPS_ERROR_ARGUMENT,
                            "column_indices[%" PRId64 "] is %" PRId64
                            ", but the ranks hold %" PRId64 " columns, from %d on",
                            input, column + pattern->base, info->global_columns, pattern->base);
        job->counts[block_of(info, column)]++;
    }
    return MPS_SUCCESS;
}

static void deal_inputs(const split *job) {
    const mps_mpi_graph_info *info = &job->graph->info;
    const mps_pattern *pattern = job->pattern;
    int64_t next[MPS_BLOCKS] = {0, job->counts[MPS_OWN]};
    for (int64_t input = 0, row = 0; input < pattern->inputs; input++) {
        if (pattern->row_indices)
            row = index_in(pattern, pattern->row_indices, pattern->row_width, input);
        else
            while (index_in(pattern, pattern->row_offsets, pattern->row_width, row + 1) <= input)
                row++;
        const int64_t column = column_of(pattern, input);
        const int block = block_of(info, column);
        const int64_t place = next[block]++;
        job->inputs[place] = (int32_t)input;
        job->rows[place] = (int32_t)row;
        job->columns[place] = block == MPS_OWN ? (int32_t)(column - info->first_column) : 0;
    }
}

static int compare_indices(const void *a, const void *b) {
    const int64_t i = *(const int64_t *)a, j = *(const int64_t *)b;
    return (i > j) - (i < j);
}

static int64_t key_of(const split *job, bool is_row, int64_t place) {
    return is_row ? job->rows[place] : column_of(job->pattern, job->inputs[place]);
}

/* Sorts the border's distinct rows or columns, numbers its triplets by them, and counts them. */
static int64_t renumber(const split *job, bool is_row) {
    const int64_t first = job->counts[MPS_OWN], count = job->counts[MPS_BORDER];
    int64_t *sorted = job->sorted, distinct = 0;
    for (int64_t k = 0; k < count; k++)
        sorted[k] = key_of(job, is_row, first + k);
    qsort(sorted, (size_t)count, sizeof *sorted, compare_indices);
    for (int64_t k = 0; k < count; k++)
        if (k == 0 || sorted[k] != sorted[distinct - 1])
            sorted[distinct++] = sorted[k];
    for (int64_t place = first; place < first + count; place++) {
        const int64_t key = key_of(job, is_row, place);
        const int64_t *found = bsearch(&key, sorted, (size_t)distinct, sizeof key, compare_indices);
        (is_row ? job->rows : job->columns)[place] = (int32_t)(found - sorted);
    }
    return distinct;
}

static mps_status find_border(split *job) {
    mps_context *context = job->graph->link.context;
    mps_mpi_graph_info *info = &job->graph->info;
    MPS_TRY(MPS_ALLOCATE(context, "border", MPS_SPACE_HOST, job->counts[MPS_BORDER], &job->sorted));
    info->ghosts = renumber(job, false);
    MPS_TRY(MPS_ALLOCATE(context, "ghosts", MPS_SPACE_HOST, info->ghosts, &info->ghost_columns));
    memcpy((void *)info->ghost_columns, job->sorted, (size_t)info->ghosts * sizeof *job->sorted);
    info->border_rows = renumber(job, true);
    int32_t *list = NULL;
    MPS_TRY(MPS_ALLOCATE(context, "border", MPS_SPACE_HOST, info->border_rows, &list));
    info->border_list = list;
    for (int64_t k = 0; k < info->border_rows; k++)
        list[k] = (int32_t)job->sorted[k];
    return mps_row_map_create(context, info->rows, info->border_rows, list,
                              &job->graph->border_map);
}

static mps_status make_blocks(split *job) {
    mps_mpi_graph *graph = job->graph;
    mps_context *context = graph->link.context;
    MPS_TRY(MPS_ALLOCATE(context, "triplets", MPS_SPACE_HOST, 3 * graph->inputs, &job->inputs));
    job->rows = job->inputs + graph->inputs;
    job->columns = job->rows + graph->inputs;
    MPS_TRY(check_rows(job));
    MPS_TRY(count_inputs(job));
    deal_inputs(job);
    MPS_TRY(find_border(job));
    for (int block = 0; block < MPS_BLOCKS; block++) {
        const bool is_own = block == MPS_OWN;
        const int64_t first = is_own ? 0 : job->counts[MPS_OWN];
        const mps_pattern triplets = {.rows = is_own ? graph->info.rows : graph->info.border_rows,
                                      .columns = is_own ? graph->info.columns : graph->info.ghosts,
                                      .inputs = job->counts[block],
                                      .row_indices = job->rows + first,
                                      .column_indices = job->columns + first};
        MPS_TRY(mps_graph_create_part(context, &triplets, job->inputs + first, graph->inputs,
                                      &graph->blocks[block]));
    }
    return MPS_SUCCESS;
}

mps_status mps_graph_split(mps_mpi_graph *graph, const mps_pattern *pattern) {
    split job = {.graph = graph, .pattern = pattern};
    const mps_status status = make_blocks(&job);
    mps_memory_free(graph->link.context, job.inputs);
    mps_memory_free(graph->link.context, job.sorted);
    return status;
}
