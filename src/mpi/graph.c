/* A distributed graph's life, and the place of each rank's rows and columns among all. */
#include "mpi/graph.h"
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#include <string.h>

static bool is_cuda_aware(void) {
    int is_aware = 0;
#if defined(MPIX_CUDA_AWARE_SUPPORT)
    is_aware = MPIX_Query_cuda_support();
#elif defined(MPIX_GPU_SUPPORT_CUDA)
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &is_aware);
#endif
    return is_aware;
}

static mps_status open_graph(mps_link link, const mps_pattern *pattern, mps_mpi_transport transport,
                             mps_mpi_graph **graph) {
    mps_context *context = link.context;
    MPS_REQUIRE(context, pattern);
    if ((unsigned)transport > MPS_TRANSPORT_DIRECT)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not a transport", (int)transport);
    const int64_t least = mps_min(mps_min(pattern->rows, pattern->columns), pattern->inputs);
    const int64_t most = mps_max(mps_max(pattern->rows, pattern->columns), pattern->inputs);
    if (least < 0 || most > MPS_MAX_COUNT)
        return MPS_FAIL(context, least < 0 ? MPS_ERROR_ARGUMENT : MPS_ERROR_LIMIT,
                        "the pattern has %" PRId64 " rows, %" PRId64 " columns and %" PRId64
                        " inputs; a rank can have from 0 to %d of each",
                        pattern->rows, pattern->columns, pattern->inputs, MPS_MAX_COUNT);
    if (transport == MPS_TRANSPORT_AUTO)
        transport =
            !mps_has_gpu(context) || is_cuda_aware() ? MPS_TRANSPORT_DIRECT : MPS_TRANSPORT_STAGED;
    MPS_TRY(MPS_ALLOCATE(context, "distributed graph", MPS_SPACE_HOST, 1, graph));
    **graph = (mps_mpi_graph){
        .link = link,
        .references = 1,
        .info = {.rows = pattern->rows, .columns = pattern->columns, .transport = transport},
        .inputs = pattern->inputs,
        .halo.is_staged = transport == MPS_TRANSPORT_STAGED};
    return MPS_SUCCESS;
}

/* `firsts` has room for two numbers a rank, and gets their first columns and then the total. */
static mps_status place_ranks(mps_mpi_graph *graph, int64_t *firsts) {
    const mps_link *link = &graph->link;
    mps_mpi_graph_info *info = &graph->info;
    const int64_t share[2] = {info->rows, info->columns};
    MPS_TRY_MPI(link->context,
                MPI_Allgather(share, 2, MPI_INT64_T, firsts, 2, MPI_INT64_T, link->comm));
    graph->is_square = true;
    for (int64_t rank = 0; rank < link->size; rank++) {
        const int64_t rows = firsts[2 * rank], columns = firsts[2 * rank + 1];
        if (rank == link->rank)
            info->first_row = info->global_rows;
        firsts[rank] = info->global_columns;
        info->global_rows += rows;
        info->global_columns += columns;
        graph->most_rows = mps_max(graph->most_rows, rows);
        graph->is_square &= rows == columns;
    }
    firsts[link->size] = info->global_columns;
    info->first_column = firsts[link->rank];
    return MPS_SUCCESS;
}

static mps_status build(mps_mpi_graph *graph, MPI_Comm comm, const mps_pattern *pattern,
                        int64_t *firsts) {
    mps_link *link = &graph->link;
    MPS_TRY_MPI(link->context, MPI_Comm_dup(comm, &link->comm));
    MPS_TRY(place_ranks(graph, firsts));
    MPS_TRY(mps_agree(link->context, link->comm, mps_graph_split(graph, pattern), NULL));
    return mps_halo_plan(graph, firsts);
}

/* Each rank works out the same scalars by itself, so all must round alike to stop together. */
static bool fuses(const mps_context *context) {
    return mps_has_gpu(context) || strcmp(mps_context_get_info(context).isa, "baseline") != 0;
}

mps_status mps_mpi_graph_create(mps_context *context, MPI_Comm comm, const mps_pattern *pattern,
                                mps_mpi_transport transport, mps_mpi_graph **graph) {
    if (graph)
        *graph = NULL;
    MPS_TRY(mps_comm_check(context, comm));
    mps_link link = {.context = context, .comm = MPI_COMM_NULL};
    MPI_Comm_rank(comm, &link.rank);
    MPI_Comm_size(comm, &link.size);
    mps_mpi_graph *made = NULL;
    int64_t *firsts = NULL;
    mps_status status = context ? open_graph(link, pattern, transport, &made) : MPS_ERROR_ARGUMENT;
    if (status == MPS_SUCCESS && !graph)
        status = MPS_FAIL(context, MPS_ERROR_ARGUMENT, "graph is NULL");
    if (status == MPS_SUCCESS)
        status = MPS_ALLOCATE(context, "ranks", MPS_SPACE_HOST, 2 * (int64_t)link.size, &firsts);
    const mps_terms terms = {
        {{"the kind of device", context && mps_has_gpu(context)},
         {"fused multiply-adds; set MPS_ISA=baseline on all of them", context && fuses(context)}}};
    status = mps_agree(context, comm, status, &terms);
    if (status == MPS_SUCCESS)
        status = build(made, comm, pattern, firsts);
    if (firsts)
        mps_memory_free(context, firsts);
    if (status == MPS_SUCCESS)
        *graph = made;
    else
        mps_mpi_graph_destroy(made);
    return status;
}

void mps_mpi_graph_destroy(mps_mpi_graph *graph) {
    if (!graph || __atomic_sub_fetch(&graph->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    mps_context *context = graph->link.context;
    for (int block = 0; block < MPS_BLOCKS; block++)
        mps_graph_destroy(graph->blocks[block]);
    mps_row_map_destroy(graph->border_map);
    mps_halo_destroy(context, &graph->halo);
    mps_link_destroy(&graph->link);
    mps_memory_free(context, (void *)graph->info.ghost_columns);
    mps_memory_free(context, (void *)graph->info.border_list);
    mps_memory_free(context, graph->border_rows.data);
    mps_memory_free(context, graph);
}

mps_mpi_graph_info mps_mpi_graph_get_info(const mps_mpi_graph *graph) {
    if (!graph)
        return (mps_mpi_graph_info){0};
    mps_mpi_graph_info info = graph->info;
    info.neighbours = graph->halo.neighbours;
    info.traffic = graph->link.traffic;
    return info;
}
