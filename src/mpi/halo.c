/* The halo: its plan, made once, and its exchange, with one message a neighbour. */
#include "mpi/graph.h"
#include <mpsparse/blas.h>

static mps_end other_end(mps_end end) {
    return end == MPS_EXPORTS ? MPS_GHOSTS : MPS_EXPORTS;
}

/* What planning needs for a while. `counts` is [end][rank]. */
typedef struct survey {
    int *counts;
    int32_t *wanted; /* each ghost's column, from its holder's first */
} survey;

static mps_status find_holders(const mps_mpi_graph *graph, const int64_t *firsts, survey *found) {
    const mps_link *link = &graph->link;
    const mps_mpi_graph_info *info = &graph->info;
    MPS_TRY(MPS_ALLOCATE(link->context, "halo", MPS_SPACE_HOST, (int64_t)MPS_ENDS * link->size,
                         &found->counts));
    MPS_TRY(MPS_ALLOCATE(link->context, "halo", MPS_SPACE_HOST, info->ghosts, &found->wanted));
    for (int64_t rank = 0, ghost = 0; rank < link->size; rank++) {
        const int64_t first = ghost;
        for (; ghost < info->ghosts && info->ghost_columns[ghost] < firsts[rank + 1]; ghost++)
            found->wanted[ghost] = (int32_t)(info->ghost_columns[ghost] - firsts[rank]);
        found->counts[link->size + rank] = (int)(ghost - first);
    }
    return MPS_SUCCESS;
}

static mps_status list_neighbours(mps_mpi_graph *graph, const int *counts) {
    mps_context *context = graph->link.context;
    mps_halo *halo = &graph->halo;
    const int ranks = graph->link.size;
    int64_t neighbours = 0;
    for (int rank = 0; rank < ranks; rank++)
        neighbours += counts[rank] || counts[ranks + rank];
    MPS_TRY(MPS_ALLOCATE(context, "halo", MPS_SPACE_HOST, neighbours, &halo->list));
    MPS_TRY(mps_memory_allocate(context, "halo", MPS_SPACE_HOST, 2 * neighbours,
                                sizeof(MPI_Request), (void **)&halo->requests));
    for (int rank = 0; rank < ranks; rank++) {
        if (!counts[rank] && !counts[ranks + rank])
            continue;
        mps_neighbour *neighbour = &halo->list[halo->neighbours++];
        neighbour->rank = rank;
        for (int end = 0; end < MPS_ENDS; end++) {
            const int count = counts[end * ranks + rank];
            neighbour->runs[end] = (mps_mpi_run){halo->rows[end], count};
            halo->rows[end] += count;
            halo->longest_run = mps_max(halo->longest_run, count);
        }
    }
    return MPS_ALLOCATE(context, "halo", MPS_SPACE_HOST, halo->rows[MPS_EXPORTS], &halo->exports);
}

static mps_status send_wishes(mps_mpi_graph *graph, int32_t *wanted) {
    mps_halo *halo = &graph->halo;
    MPS_TRY(mps_halo_post(graph, MPS_GHOSTS, (void *[]){halo->exports, wanted}, sizeof *wanted));
    MPS_TRY(mps_link_finish(&graph->link, halo->neighbours, halo->requests));
    graph->link.traffic = (mps_mpi_traffic){0};
    return mps_row_map_create(graph->link.context, graph->info.columns, halo->rows[MPS_EXPORTS],
                              halo->exports, &halo->export_map);
}

static mps_status plan(mps_mpi_graph *graph, const int64_t *firsts, survey *found) {
    mps_link *link = &graph->link;
    MPS_TRY(mps_agree(link->context, link->comm, find_holders(graph, firsts, found), NULL));
    MPS_TRY_MPI(link->context, MPI_Alltoall(found->counts + link->size, 1, MPI_INT, found->counts,
                                            1, MPI_INT, link->comm));
    const mps_status status = list_neighbours(graph, found->counts);
    MPS_TRY(mps_link_open(link, status, NULL, graph->halo.longest_run, sizeof *found->wanted));
    return mps_link_close(link, send_wishes(graph, found->wanted));
}

mps_status mps_halo_plan(mps_mpi_graph *graph, const int64_t *first_columns) {
    survey found = {0};
    const mps_status status = plan(graph, first_columns, &found);
    mps_memory_free(graph->link.context, found.counts);
    mps_memory_free(graph->link.context, found.wanted);
    return status;
}

void mps_halo_destroy(mps_context *context, mps_halo *halo) {
    mps_memory_free(context, halo->list);
    mps_memory_free(context, halo->requests);
    mps_memory_free(context, halo->exports);
    mps_row_map_destroy(halo->export_map);
    for (int end = 0; end < MPS_ENDS; end++) {
        mps_memory_free(context, halo->packed[end].data);
        mps_memory_free(context, halo->pinned[end].data);
    }
}

mps_status mps_halo_post(mps_mpi_graph *graph, mps_end from, void *const ends[MPS_ENDS],
                         int64_t row_bytes) {
    const mps_halo *halo = &graph->halo;
    mps_link *link = &graph->link;
    const mps_end to = other_end(from);
    link->traffic.exchanges++;
    for (int64_t k = 0; k < halo->neighbours; k++) {
        const mps_mpi_run *runs = halo->list[k].runs;
        const mps_swap swap = {.rank = halo->list[k].rank,
                               .sent = (char *)ends[from] + runs[from].first * row_bytes,
                               .received = (char *)ends[to] + runs[to].first * row_bytes,
                               .sent_bytes = (int)(runs[from].count * row_bytes),
                               .received_bytes = (int)(runs[to].count * row_bytes)};
        MPS_TRY(mps_link_start(link, swap, &halo->requests[2 * k]));
        link->traffic.messages++;
        link->traffic.bytes += swap.sent_bytes;
    }
    return MPS_SUCCESS;
}

static int64_t row_bytes_of(const mps_vector *vector) {
    return mps_systems_in(vector) * (int64_t)mps_dtype_size(vector->view.dtype);
}

mps_status mps_halo_take(mps_mpi_graph *graph, const mps_vector *like, mps_vector ends[MPS_ENDS]) {
    mps_context *context = graph->link.context;
    mps_halo *halo = &graph->halo;
    for (int end = 0; end < MPS_ENDS; end++) {
        MPS_TRY(mps_buffer_vector(context, mps_space_of(context), like->view.dtype, halo->rows[end],
                                  like->view.extent, &halo->packed[end], &ends[end]));
        if (halo->is_staged)
            MPS_TRY(mps_buffer_reserve(context, MPS_SPACE_PINNED, halo->rows[end],
                                       row_bytes_of(like), &halo->pinned[end]));
    }
    return MPS_SUCCESS;
}

static mps_status copy_end(mps_mpi_graph *graph, const mps_vector *end, const mps_buffer *to,
                           const mps_buffer *from) {
    return mps_memory_copy(graph->link.context, to->data, to->space, from->data, from->space,
                           (size_t)(end->view.extent[MPS_ROWS] * row_bytes_of(end)));
}

/* MPI knows nothing of the stream, so what it reads and overwrites must be finished with. */
mps_status mps_halo_start(mps_mpi_graph *graph, mps_end from, const mps_vector ends[MPS_ENDS]) {
    mps_halo *halo = &graph->halo;
    const mps_buffer *buffers = halo->is_staged ? halo->pinned : halo->packed;
    if (halo->is_staged)
        MPS_TRY(copy_end(graph, &ends[from], &halo->pinned[from], &halo->packed[from]));
    else if (halo->neighbours > 0)
        MPS_TRY(mps_context_fence(graph->link.context));
    return mps_halo_post(graph, from, (void *[]){buffers[0].data, buffers[1].data},
                         row_bytes_of(&ends[from]));
}

mps_status mps_halo_finish(mps_mpi_graph *graph, mps_end from, const mps_vector ends[MPS_ENDS],
                           mps_status status) {
    mps_halo *halo = &graph->halo;
    const mps_end to = other_end(from);
    if (status != MPS_SUCCESS) { /* this rank's own failure counts, whatever the answers are */
        MPI_Waitall(2 * halo->neighbours, halo->requests, MPI_STATUSES_IGNORE);
        return status;
    }
    MPS_TRY(mps_link_finish(&graph->link, halo->neighbours, halo->requests));
    return halo->is_staged ? copy_end(graph, &ends[to], &halo->packed[to], &halo->pinned[to])
                           : MPS_SUCCESS;
}

static mps_status fetch(mps_mpi_graph *graph, const mps_vector *x, const mps_vector *ghosts) {
    mps_vector ends[MPS_ENDS];
    MPS_TRY(mps_halo_take(graph, x, ends));
    MPS_TRY(mps_row_map_gather(graph->halo.export_map, x, &ends[MPS_EXPORTS]));
    MPS_TRY(mps_halo_start(graph, MPS_EXPORTS, ends));
    MPS_TRY(mps_halo_finish(graph, MPS_EXPORTS, ends, MPS_SUCCESS));
    return mps_vector_copy(graph->link.context, &ends[MPS_GHOSTS], ghosts);
}

static mps_status check_fetch(const mps_mpi_graph *graph, const mps_vector *x,
                              const mps_vector *ghosts) {
    mps_context *context = graph->link.context;
    MPS_REQUIRE(context, x);
    MPS_TRY(mps_check_part(context, "x", x, x->view.dtype, graph->info.columns));
    MPS_TRY(mps_check_part(context, "ghosts", ghosts, x->view.dtype, graph->info.ghosts));
    return mps_check_systems(context, x, ghosts, 1);
}

mps_status mps_mpi_graph_fetch_ghosts(mps_mpi_graph *graph, const mps_vector *x,
                                      const mps_vector *ghosts) {
    if (!graph)
        return MPS_ERROR_ARGUMENT;
    const mps_status status = check_fetch(graph, x, ghosts);
    const mps_vector seen = status == MPS_SUCCESS ? *x : (mps_vector){0};
    const mps_terms terms = {{{"the type of x", seen.view.dtype},
                              {"the columns of x", seen.view.extent[MPS_COLUMNS]},
                              {"the members of x", seen.view.extent[MPS_MEMBERS]}}};
    MPS_TRY(
        mps_link_open(&graph->link, status, &terms, graph->halo.longest_run, row_bytes_of(&seen)));
    return mps_link_close(&graph->link, fetch(graph, &seen, ghosts));
}
