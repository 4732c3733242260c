/* The life of a graph, and operations on bare host patterns. */
#include "crs/graph.h"
#include "crs/halves.h"
#include "crs/traversal.h"

mps_status mps_csr_allocate(mps_context *context, mps_csr *csr, int64_t **offsets,
                            int32_t **columns) {
    *columns = NULL;
    mps_status status =
        MPS_ALLOCATE_ZEROED(context, "row offsets", MPS_SPACE_HOST, csr->rows + 1, offsets);
    if (status == MPS_SUCCESS)
        status = MPS_ALLOCATE(context, "column indices", MPS_SPACE_HOST, csr->entries, columns);
    csr->row_offsets = *offsets;
    csr->column_indices = *columns;
    if (status != MPS_SUCCESS)
        mps_csr_free(context, csr);
    return status;
}

void mps_csr_free(mps_context *context, mps_csr *csr) {
    mps_memory_free(context, (void *)csr->row_offsets);
    mps_memory_free(context, (void *)csr->column_indices);
    csr->row_offsets = NULL;
    csr->column_indices = NULL;
}

mps_status mps_csr_transpose(mps_context *context, const mps_csr *csr, mps_csr *transpose,
                             int32_t **origin) {
    *transpose = (mps_csr){.rows = csr->columns, .columns = csr->rows, .entries = csr->entries};
    int64_t *offsets = NULL;
    int32_t *rows = NULL;
    *origin = NULL;
    MPS_TRY(mps_csr_allocate(context, transpose, &offsets, &rows));
    const mps_status status =
        MPS_ALLOCATE(context, "transposed entries", MPS_SPACE_HOST, csr->entries, origin);
    if (status != MPS_SUCCESS) {
        mps_csr_free(context, transpose);
        return status;
    }
    /* A counting sort that fills each column from its end, which leaves the offsets at the starts.
     */
    for (int64_t entry = 0; entry < csr->entries; entry++)
        offsets[csr->column_indices[entry]]++;
    for (int64_t column = 0; column < csr->columns; column++)
        offsets[column + 1] += offsets[column];
    for (int64_t row = csr->rows - 1; row >= 0; row--)
        for (int64_t entry = csr->row_offsets[row]; entry < csr->row_offsets[row + 1]; entry++) {
            const int64_t place = --offsets[csr->column_indices[entry]];
            rows[place] = (int32_t)row;
            (*origin)[place] = (int32_t)entry;
        }
    return MPS_SUCCESS;
}

int64_t mps_csr_row_of(const mps_csr *csr, int64_t entry) {
    int64_t low = 0;
    for (int64_t high = csr->rows - 1; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (csr->row_offsets[middle + 1] <= entry)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static mps_status upload(mps_graph *graph) {
    mps_context *context = graph->context;
    const mps_csr *host = &graph->host;
    graph->device = *host;
    if (!mps_on_gpu(context))
        return MPS_SUCCESS;
    graph->device.column_indices = NULL;
    MPS_TRY(MPS_UPLOAD(context, "row offsets", host->rows + 1, host->row_offsets,
                       &graph->device.row_offsets));
    return MPS_UPLOAD(context, "column indices", host->entries, host->column_indices,
                      &graph->device.column_indices);
}

mps_status mps_graph_adopt(mps_context *context, mps_csr csr, mps_graph **graph) {
    mps_status status = MPS_ALLOCATE(context, "graph", MPS_SPACE_HOST, 1, graph);
    if (status != MPS_SUCCESS) {
        mps_csr_free(context, &csr);
        return status;
    }
    **graph = (mps_graph){.context = context, .references = 1, .host = csr, .inputs = csr.entries};
    status = upload(*graph);
    if (status != MPS_SUCCESS) {
        mps_graph_destroy(*graph);
        *graph = NULL;
    }
    return status;
}

mps_graph *mps_graph_retain(mps_graph *graph) {
    if (graph)
        __atomic_add_fetch(&graph->references, 1, __ATOMIC_RELAXED);
    return graph;
}

void mps_graph_destroy(mps_graph *graph) {
    if (!graph || __atomic_sub_fetch(&graph->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    mps_context *context = graph->context;
    for (int walk = 0; walk < MPS_WALKS; walk++)
        mps_traversal_destroy(context, graph->traversals[walk]);
    mps_halves_destroy(context, graph->halves);
    mps_memory_free(context, graph->diagonal);
    mps_memory_free(context, (void *)graph->sources.offsets);
    mps_memory_free(context, (void *)graph->sources.list);
    if (mps_on_gpu(context))
        mps_csr_free(context, &graph->device);
    mps_csr_free(context, &graph->host);
    mps_memory_free(context, graph);
}

mps_csr mps_graph_get_csr(const mps_graph *graph, mps_space space) {
    if (!graph)
        return (mps_csr){0};
    return space == MPS_SPACE_HOST ? graph->host : graph->device;
}

int64_t mps_graph_inputs(const mps_graph *graph) {
    return graph ? graph->inputs : 0;
}
