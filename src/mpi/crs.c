/* A distributed matrix's life and its values. */
#include "mpi/graph.h"

static mps_status open_matrix(mps_mpi_graph *graph, mps_mpi_crs **matrix, mps_mpi_crs **made) {
    MPS_REQUIRE(graph->link.context, matrix);
    *matrix = NULL;
    MPS_TRY(MPS_ALLOCATE(graph->link.context, "distributed matrix", MPS_SPACE_HOST, 1, made));
    **made = (mps_mpi_crs){.graph = graph, .references = 1};
    __atomic_add_fetch(&graph->references, 1, __ATOMIC_RELAXED);
    return MPS_SUCCESS;
}

static mps_status finish_matrix(const mps_link *link, mps_status status, mps_mpi_crs *made,
                                mps_mpi_crs **matrix) {
    const mps_crs_info info =
        status == MPS_SUCCESS ? mps_crs_get_info(made->blocks[MPS_OWN]) : (mps_crs_info){0};
    const mps_terms terms = {{{"the matrix's members", info.members},
                              {"the matrix's type", info.dtype},
                              {"the matrix's form", info.form}}};
    const mps_status common = mps_link_agree(link, status, &terms);
    if (status != MPS_SUCCESS || common != MPS_SUCCESS) {
        mps_mpi_crs_destroy(made);
        return common;
    }
    made->dtype = info.dtype;
    made->members = info.members;
    *matrix = made;
    return MPS_SUCCESS;
}

static bool is_halved(mps_form form) {
    return form == MPS_FORM_SYMMETRIC || form == MPS_FORM_HERMITIAN;
}

/* The core would mirror a triangle within the own block, but nothing would mirror the border. */
static mps_status check_full(const mps_mpi_graph *graph, const mps_crs *own) {
    const mps_halo *halo = &graph->halo;
    bool is_full = mps_crs_get_info(own).entries ==
                   mps_graph_get_csr(graph->blocks[MPS_OWN], MPS_SPACE_HOST).entries;
    for (int k = 0; k < halo->neighbours; k++)
        for (int end = 0; end < MPS_ENDS; end++)
            is_full &= halo->list[k].runs[end].count > 0;
    if (!is_full)
        return MPS_FAIL(graph->link.context, MPS_ERROR_PATTERN,
                        "a distributed symmetric matrix needs the full pattern, not a triangle");
    return MPS_SUCCESS;
}

/* Zeros, or else copies of the blocks of `source`. */
static mps_status make_blocks(mps_mpi_crs *made, int64_t members, const mps_mpi_crs *source,
                              mps_crs_options options) {
    mps_mpi_graph *graph = made->graph;
    if (is_halved(options.form) && !graph->is_square)
        return MPS_FAIL(graph->link.context, MPS_ERROR_SHAPE,
                        "a symmetric form needs as many rows as columns on every rank");
    for (int block = 0; block < MPS_BLOCKS; block++) {
        mps_crs **result = &made->blocks[block];
        MPS_TRY(source ? mps_crs_convert(source->blocks[block], &options, result)
                       : mps_crs_create(graph->blocks[block], members, &options, result));
        if (is_halved(options.form)) {
            MPS_TRY(check_full(graph, *result));
            options.form = MPS_FORM_GENERAL;
        }
    }
    return MPS_SUCCESS;
}

static mps_status create(mps_mpi_graph *graph, int64_t members, const mps_mpi_crs *source,
                         const mps_crs_options *options, mps_mpi_crs **matrix) {
    mps_mpi_crs *made = NULL;
    mps_status status = open_matrix(graph, matrix, &made);
    if (status == MPS_SUCCESS && source && !options)
        status = MPS_FAIL(graph->link.context, MPS_ERROR_ARGUMENT, "options is NULL");
    if (status == MPS_SUCCESS)
        status = make_blocks(made, members, source, options ? *options : (mps_crs_options){0});
    return finish_matrix(&graph->link, status, made, matrix);
}

mps_status mps_mpi_crs_create(mps_mpi_graph *graph, int64_t members, const mps_crs_options *options,
                              mps_mpi_crs **matrix) {
    return graph ? create(graph, members, NULL, options, matrix) : MPS_ERROR_ARGUMENT;
}

mps_status mps_mpi_crs_convert(const mps_mpi_crs *matrix, const mps_crs_options *options,
                               mps_mpi_crs **converted) {
    return matrix ? create(matrix->graph, 0, matrix, options, converted) : MPS_ERROR_ARGUMENT;
}

mps_status mps_mpi_crs_create_affine(const mps_mpi_crs *terms, const mps_view *coefficients,
                                     mps_mpi_crs **matrix) {
    if (!terms)
        return MPS_ERROR_ARGUMENT;
    mps_mpi_crs *made = NULL;
    mps_status status = open_matrix(terms->graph, matrix, &made);
    for (int block = 0; block < MPS_BLOCKS && status == MPS_SUCCESS; block++)
        status = mps_crs_create_affine(terms->blocks[block], coefficients, &made->blocks[block]);
    return finish_matrix(&terms->graph->link, status, made, matrix);
}

mps_status mps_mpi_crs_set_coefficients(mps_mpi_crs *matrix, const mps_view *coefficients) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    mps_status status = MPS_SUCCESS;
    for (int block = 0; block < MPS_BLOCKS && status == MPS_SUCCESS; block++)
        status = mps_crs_set_coefficients(matrix->blocks[block], coefficients);
    return mps_link_agree(&matrix->graph->link, status, NULL);
}

void mps_mpi_crs_destroy(mps_mpi_crs *matrix) {
    if (!matrix || __atomic_sub_fetch(&matrix->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    mps_mpi_graph *graph = matrix->graph;
    for (int block = 0; block < MPS_BLOCKS; block++)
        mps_crs_destroy(matrix->blocks[block]);
    mps_memory_free(graph->link.context, matrix);
    mps_mpi_graph_destroy(graph);
}

mps_mpi_blocks mps_mpi_crs_get_blocks(const mps_mpi_crs *matrix) {
    return matrix ? (mps_mpi_blocks){matrix->blocks[MPS_OWN], matrix->blocks[MPS_BORDER]}
                  : (mps_mpi_blocks){0};
}

static mps_status check_values(const mps_mpi_crs *matrix, const mps_view *values) {
    mps_context *context = matrix->graph->link.context;
    mps_vector all;
    MPS_TRY(mps_vector_borrow(context, values, &all));
    const int64_t *extent = all.view.extent;
    if (values->rank > 2 || extent[MPS_ROWS] != matrix->graph->inputs ||
        (extent[MPS_MEMBERS] != 1 && extent[MPS_MEMBERS] != matrix->members))
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "values must have the axes (%" PRId64 " inputs, %" PRId64
                        " members), but begin with (%" PRId64 ", %" PRId64 ")",
                        matrix->graph->inputs, matrix->members, values->extent[0],
                        values->extent[1]);
    if (mps_is_complex(values->dtype) && !mps_is_complex(matrix->dtype))
        return MPS_FAIL(context, MPS_ERROR_TYPE, "the values are complex, but the matrix is real");
    return MPS_SUCCESS;
}

mps_status mps_mpi_crs_set_values(mps_mpi_crs *matrix, const mps_view *values) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    const mps_link *link = &matrix->graph->link;
    MPS_TRY(mps_link_agree(link, check_values(matrix, values), NULL));
    mps_status status = MPS_SUCCESS;
    for (int block = 0; block < MPS_BLOCKS && status == MPS_SUCCESS; block++)
        status = mps_crs_set_values(matrix->blocks[block], values);
    return mps_link_agree(link, status, NULL);
}
