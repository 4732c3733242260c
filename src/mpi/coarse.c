/* The coarse problem Z^T A Z. Each rank computes its rows, and all ranks gather and factor it. */
#include "mpi/schwarz.h"
#include <limits.h>

enum {
    /* A rank's aggregates by default. More save iterations, but every rank solves for all. */
    AGGREGATES = 32,
    COARSE_ROWS = 2048,
    LEAST_AGGREGATE = 8 /* rows */
};

/* Host arrays of the set-up. The first four hold coarse rows' numbers. */
typedef struct draft {
    int32_t *own, *border, *exports, *ghosts;
    int32_t *identity;
    int32_t *triplets;
} draft;

static mps_status aggregate(const mps_mpi_graph *graph, int count, int64_t first, draft *lists) {
    mps_context *context = graph->link.context;
    const mps_mpi_graph_info *info = &graph->info;
    const int64_t exports = graph->halo.rows[MPS_EXPORTS];
    const int64_t longest = mps_max(info->rows, info->ghosts);
    MPS_TRY(MPS_ALLOCATE(context, "aggregates", MPS_SPACE_HOST,
                         info->rows + info->border_rows + exports + info->ghosts + longest,
                         &lists->own));
    lists->border = lists->own + info->rows;
    lists->exports = lists->border + info->border_rows;
    lists->ghosts = lists->exports + exports;
    lists->identity = lists->ghosts + info->ghosts;
    const mps_csr csr = mps_graph_get_csr(graph->blocks[MPS_OWN], MPS_SPACE_HOST);
    if (count > 0)
        MPS_TRY(mps_aggregate_rows(context, &csr, count, lists->own));
    for (int64_t row = 0; row < info->rows; row++)
        lists->own[row] += (int32_t)first;
    for (int64_t k = 0; k < info->border_rows; k++)
        lists->border[k] = lists->own[info->border_list[k]];
    for (int64_t k = 0; k < exports; k++)
        lists->exports[k] = lists->own[graph->halo.exports[k]];
    for (int32_t k = 0; k < longest; k++)
        lists->identity[k] = k;
    return MPS_SUCCESS;
}

static mps_status learn_ghosts(mps_mpi_graph *graph, const draft *lists) {
    MPS_TRY(mps_halo_post(graph, MPS_EXPORTS, (void *[]){lists->exports, lists->ghosts},
                          sizeof *lists->ghosts));
    return mps_link_finish(&graph->link, graph->halo.neighbours, graph->halo.requests);
}

/* One member, with ones on the pattern. */
static mps_status create_ones(const mps_coarse *coarse, mps_pattern pattern, mps_crs **matrix) {
    static const float one = 1;
    mps_view ones = mps_view_of_array(MPS_FLOAT32, &one, pattern.inputs, 1);
    ones.stride[0] = 0;
    mps_graph *graph = NULL;
    MPS_TRY(mps_graph_create(coarse->fine->graph->link.context, &pattern, &graph));
    const mps_status status =
        mps_crs_create(graph, 1, &(mps_crs_options){.dtype = coarse->fine->dtype}, matrix);
    mps_graph_destroy(graph);
    return status == MPS_SUCCESS ? mps_crs_set_values(*matrix, &ones) : status;
}

typedef struct factors {
    const mps_crs *left, *right;
} factors;

static factors factors_of(const mps_coarse *coarse, int block, int product) {
    const mps_coarse_term *term = &coarse->terms[block];
    const mps_crs *a = coarse->fine->blocks[block];
    if (product == MPS_ZA)
        return (factors){term->restriction, a};
    return (factors){product == MPS_AZ ? a : term->products[MPS_ZA], term->prolongation};
}

static mps_status plan_term(mps_coarse *coarse, int block, const draft *lists) {
    mps_coarse_term *term = &coarse->terms[block];
    const mps_crs_info info = mps_crs_get_info(coarse->fine->blocks[block]);
    const bool is_own = block == MPS_OWN;
    const mps_pattern left = {.rows = coarse->rows,
                              .columns = info.rows,
                              .inputs = info.rows,
                              .row_indices = is_own ? lists->own : lists->border,
                              .column_indices = lists->identity};
    const mps_pattern right = {.rows = info.columns,
                               .columns = coarse->rows,
                               .inputs = info.columns,
                               .row_indices = lists->identity,
                               .column_indices = is_own ? lists->own : lists->ghosts};
    MPS_TRY(create_ones(coarse, left, &term->restriction));
    MPS_TRY(create_ones(coarse, right, &term->prolongation));
    for (int k = 0; k < MPS_COARSE_PRODUCTS; k++) {
        const factors of = factors_of(coarse, block, k);
        MPS_TRY(mps_spgemm_create(mps_crs_get_info(of.left).graph, mps_crs_get_info(of.right).graph,
                                  &term->plans[k]));
        MPS_TRY(mps_crs_create(mps_spgemm_graph(term->plans[k]), info.members,
                               &(mps_crs_options){.dtype = info.dtype}, &term->products[k]));
    }
    return MPS_SUCCESS;
}

static mps_csr pattern_of(const mps_coarse *coarse, int block) {
    return mps_graph_get_csr(mps_spgemm_graph(coarse->terms[block].plans[MPS_ZAZ]), MPS_SPACE_HOST);
}

static mps_status plan_terms(mps_coarse *coarse, const draft *lists) {
    const mps_link *link = &coarse->fine->graph->link;
    MPS_TRY(plan_term(coarse, MPS_OWN, lists));
    MPS_TRY(plan_term(coarse, MPS_BORDER, lists));
    return MPS_ALLOCATE(link->context, "coarse matrix", MPS_SPACE_HOST, 2 * (int64_t)link->size,
                        &coarse->counts);
}

/* Lists the rows and then the columns of all ranks' entries, with only this rank's filled in. */
static mps_status list_entries(mps_coarse *coarse, draft *lists) {
    const mps_link *link = &coarse->fine->graph->link;
    const int64_t size = coarse->fine->members * (int64_t)mps_dtype_size(coarse->fine->dtype);
    coarse->firsts = coarse->counts + link->size;
    for (int rank = 0; rank < link->size; rank++) {
        coarse->firsts[rank] = (int)coarse->inputs;
        coarse->inputs += coarse->counts[rank];
    }
    if (coarse->inputs > INT_MAX || size > INT_MAX)
        return MPS_FAIL(link->context, MPS_ERROR_LIMIT, "the coarse matrix is too large to gather");
    MPS_TRY(
        mps_buffer_reserve(link->context, MPS_SPACE_HOST, coarse->inputs, size, &coarse->values));
    MPS_TRY(MPS_ALLOCATE(link->context, "coarse matrix", MPS_SPACE_HOST, 2 * coarse->inputs,
                         &lists->triplets));
    int32_t *next = lists->triplets + coarse->firsts[link->rank];
    for (int block = 0; block < MPS_BLOCKS; block++) {
        const mps_csr csr = pattern_of(coarse, block);
        for (int32_t row = 0; row < csr.rows; row++)
            for (int64_t at = csr.row_offsets[row]; at < csr.row_offsets[row + 1]; at++, next++) {
                next[0] = row;
                next[coarse->inputs] = csr.column_indices[at];
            }
    }
    return MPS_SUCCESS;
}

/* Completes an array with `bytes` for each entry. */
static mps_status gather_entries(const mps_coarse *coarse, void *array, int64_t bytes) {
    const mps_link *link = &coarse->fine->graph->link;
    MPI_Datatype entry = MPI_DATATYPE_NULL;
    MPS_TRY_MPI(link->context, MPI_Type_contiguous((int)bytes, MPI_BYTE, &entry));
    MPI_Type_commit(&entry);
    const int code = MPI_Allgatherv(MPI_IN_PLACE, 0, entry, array, coarse->counts, coarse->firsts,
                                    entry, link->comm);
    MPI_Type_free(&entry);
    return mps_mpi_status(link->context, code);
}

static mps_status create_matrix(mps_coarse *coarse, const draft *lists) {
    const mps_mpi_crs *fine = coarse->fine;
    const mps_pattern pattern = {.rows = coarse->rows,
                                 .columns = coarse->rows,
                                 .inputs = coarse->inputs,
                                 .row_indices = lists->triplets,
                                 .column_indices = lists->triplets + coarse->inputs};
    mps_graph *graph = NULL;
    MPS_TRY(mps_graph_create(fine->graph->link.context, &pattern, &graph));
    const mps_status status = mps_crs_create(
        graph, fine->members, &(mps_crs_options){.dtype = fine->dtype}, &coarse->matrix);
    mps_graph_destroy(graph);
    MPS_TRY(status);
    MPS_TRY(mps_inverse_create(coarse->matrix, NULL, &coarse->inverse));
    coarse->inverse.is_optional = true;
    return MPS_SUCCESS;
}

static mps_status create(mps_coarse *coarse, int aggregates, draft *lists) {
    mps_mpi_graph *graph = coarse->fine->graph;
    mps_link *link = &graph->link;
    mps_context *context = link->context;
    const int64_t most =
        aggregates ? aggregates : mps_max(1, mps_min(AGGREGATES, COARSE_ROWS / link->size));
    const int64_t count = mps_min(most, mps_ceil_div(graph->info.rows, LEAST_AGGREGATE));
    int64_t end = 0;
    MPS_TRY_MPI(context, MPI_Scan(&count, &end, 1, MPI_INT64_T, MPI_SUM, link->comm));
    MPS_TRY_MPI(context, MPI_Allreduce(&count, &coarse->rows, 1, MPI_INT64_T, MPI_SUM, link->comm));
    if (coarse->rows > MPS_MAX_COUNT)
        return MPS_FAIL(context, MPS_ERROR_LIMIT, "the ranks have too many aggregates");
    MPS_TRY(mps_link_open(link, aggregate(graph, (int)count, end - count, lists), NULL,
                          graph->halo.longest_run, sizeof *lists->ghosts));
    MPS_TRY(mps_link_close(link, learn_ghosts(graph, lists)));
    MPS_TRY(mps_agree(context, link->comm, plan_terms(coarse, lists), NULL));

    const int entries = (int)mps_min(
        pattern_of(coarse, MPS_OWN).entries + pattern_of(coarse, MPS_BORDER).entries, INT_MAX);
    MPS_TRY_MPI(context,
                MPI_Allgather(&entries, 1, MPI_INT, coarse->counts, 1, MPI_INT, link->comm));
    MPS_TRY(mps_agree(context, link->comm, list_entries(coarse, lists), NULL));
    MPS_TRY(gather_entries(coarse, lists->triplets, sizeof *lists->triplets));
    MPS_TRY(gather_entries(coarse, lists->triplets + coarse->inputs, sizeof *lists->triplets));
    return mps_agree(context, link->comm, create_matrix(coarse, lists), NULL);
}

mps_status mps_coarse_create(const mps_mpi_crs *fine, int aggregates, mps_coarse *coarse) {
    draft lists = {0};
    *coarse = (mps_coarse){.fine = fine};
    const mps_status status = create(coarse, aggregates, &lists);
    mps_memory_free(fine->graph->link.context, lists.own);
    mps_memory_free(fine->graph->link.context, lists.triplets);
    return status;
}

void mps_coarse_destroy(mps_coarse *coarse) {
    if (!coarse->fine)
        return;
    mps_context *context = coarse->fine->graph->link.context;
    for (mps_coarse_term *term = coarse->terms; term < coarse->terms + MPS_BLOCKS; term++) {
        mps_crs_destroy(term->restriction);
        mps_crs_destroy(term->prolongation);
        for (int k = 0; k < MPS_COARSE_PRODUCTS; k++) {
            mps_crs_destroy(term->products[k]);
            mps_spgemm_destroy(term->plans[k]);
        }
    }
    mps_inverse_destroy(&coarse->inverse);
    mps_crs_destroy(coarse->matrix);
    mps_memory_free(context, coarse->counts);
    mps_memory_free(context, coarse->values.data);
}

static mps_status compute_terms(const mps_coarse *coarse, const mps_view *all) {
    int64_t first = coarse->firsts[coarse->fine->graph->link.rank];
    for (int block = 0; block < MPS_BLOCKS; block++) {
        const mps_coarse_term *term = &coarse->terms[block];
        const mps_view part = mps_view_part(all, 0, first, pattern_of(coarse, block).entries);
        for (int k = 0; k < MPS_COARSE_PRODUCTS; k++) {
            const factors of = factors_of(coarse, block, k);
            MPS_TRY(mps_spgemm_compute(term->plans[k], of.left, of.right, term->products[k]));
        }
        MPS_TRY(mps_crs_get_members(term->products[MPS_ZAZ], 0, &part));
        first += part.extent[0];
    }
    return MPS_SUCCESS;
}

mps_status mps_coarse_refresh(mps_coarse *coarse) {
    const mps_mpi_crs *fine = coarse->fine;
    const mps_link *link = &fine->graph->link;
    const mps_view all =
        mps_view_of_array(fine->dtype, coarse->values.data, coarse->inputs, fine->members);
    MPS_TRY(mps_agree(link->context, link->comm, compute_terms(coarse, &all), NULL));
    MPS_TRY(gather_entries(coarse, all.data, fine->members * (int64_t)mps_dtype_size(fine->dtype)));
    return mps_agree(link->context, link->comm, mps_crs_set_values(coarse->matrix, &all), NULL);
}
