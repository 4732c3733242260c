/* Makes a graph from a caller's pattern, with the map from the caller's values to its entries. */
#include "crs/pattern.h"
#include <mpsparse/distribution.h>

/* Frees `sorted` or hands it to the graph. Its list names `listed` out of `inputs` values. */
static mps_status adopt_sorted(mps_context *context, mps_sorted sorted, int64_t listed,
                               int64_t inputs, mps_graph **graph) {
    mps_status status = MPS_MOVE(context, "input map", listed, &sorted.sources.list);
    if (status == MPS_SUCCESS)
        status = MPS_MOVE(context, "input map", sorted.csr.entries + 1, &sorted.sources.offsets);
    if (status == MPS_SUCCESS) {
        status = mps_graph_adopt(context, sorted.csr, graph);
        sorted.csr = (mps_csr){0};
    }
    if (status != MPS_SUCCESS) {
        mps_sorted_free(context, &sorted);
        return status;
    }
    (*graph)->inputs = inputs;
    (*graph)->sources = sorted.sources;
    return MPS_SUCCESS;
}

static mps_status sort_for_graph(mps_context *context, const mps_pattern *pattern,
                                 mps_graph **graph, mps_sorted *sorted) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, graph);
    *graph = NULL;
    MPS_REQUIRE(context, pattern);
    return mps_pattern_sort(context, pattern, sorted);
}

mps_status mps_graph_create(mps_context *context, const mps_pattern *pattern, mps_graph **graph) {
    mps_sorted sorted;
    MPS_TRY(sort_for_graph(context, pattern, graph, &sorted));
    return adopt_sorted(context, sorted, pattern->inputs, pattern->inputs, graph);
}

static mps_status redirect_sources(mps_context *context, int64_t listed, const int32_t *places,
                                   int64_t inputs, mps_sources *sources) {
    if (inputs < listed || inputs > MPS_MAX_COUNT)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "a graph cannot take %" PRId64 " out of %" PRId64 " values", listed,
                        inputs);
    if (listed > 0)
        MPS_REQUIRE(context, places);
    for (int64_t k = 0; k < listed; k++)
        if (places[k] <= (k > 0 ? places[k - 1] : -1) || places[k] >= inputs)
            return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                            "places[%" PRId64
                            "] is %d; they must increase from 0 to below %" PRId64,
                            k, places[k], inputs);
    if (listed == inputs)
        return MPS_SUCCESS;
    int32_t *list = NULL;
    MPS_TRY(MPS_ALLOCATE(context, "input map", MPS_SPACE_HOST, listed, &list));
    for (int64_t k = 0; k < listed; k++)
        list[k] = places[sources->list ? sources->list[k] : k];
    mps_memory_free(context, (void *)sources->list);
    sources->list = list;
    return MPS_SUCCESS;
}

mps_status mps_graph_create_part(mps_context *context, const mps_pattern *pattern,
                                 const int32_t *places, int64_t inputs, mps_graph **graph) {
    mps_sorted sorted;
    MPS_TRY(sort_for_graph(context, pattern, graph, &sorted));
    const mps_status status =
        redirect_sources(context, pattern->inputs, places, inputs, &sorted.sources);
    if (status == MPS_SUCCESS)
        return adopt_sorted(context, sorted, pattern->inputs, inputs, graph);
    mps_sorted_free(context, &sorted);
    return status;
}
