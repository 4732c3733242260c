/* Distributed products. The own block is multiplied while the halo is on its way. */
#include "mpi/graph.h"

static bool is_turned(mps_op op) {
    return op == MPS_OP_TRANSPOSE || op == MPS_OP_ADJOINT;
}

static mps_status multiply_block(const mps_mpi_crs *matrix, int block, mps_mpi_product product,
                                 const mps_vector *x, const mps_vector *y) {
    const mps_crs *values = matrix->blocks[block];
    if (product.takes_moduli)
        return mps_crs_multiply_moduli(values, product.op, product.first, product.join, x, y);
    return mps_crs_apply_members(values, product.op, product.first, product.alpha, x,
                                 block == MPS_OWN ? product.beta : mps_real(0), y);
}

static mps_status take_border(mps_mpi_graph *graph, const mps_vector *like, mps_vector *border) {
    return mps_buffer_vector(graph->link.context, mps_space_of(graph->link.context),
                             like->view.dtype, graph->info.border_rows, like->view.extent,
                             &graph->border_rows, border);
}

/* Rows of x come to the ranks that need them. */
static mps_status run_forward(const mps_mpi_crs *matrix, mps_mpi_product product,
                              const mps_vector *x, const mps_vector *y) {
    mps_mpi_graph *graph = matrix->graph;
    mps_vector ends[MPS_ENDS], border;
    MPS_TRY(mps_halo_take(graph, x, ends));
    MPS_TRY(take_border(graph, y, &border));
    MPS_TRY(mps_row_map_gather(graph->halo.export_map, x, &ends[MPS_EXPORTS]));
    MPS_TRY(mps_halo_start(graph, MPS_EXPORTS, ends));
    MPS_TRY(
        mps_halo_finish(graph, MPS_EXPORTS, ends, multiply_block(matrix, MPS_OWN, product, x, y)));
    MPS_TRY(multiply_block(matrix, MPS_BORDER, product, &ends[MPS_GHOSTS], &border));
    return mps_row_map_scatter(graph->border_map, product.join, &border, y);
}

/* Terms of y go to the ranks that hold them, which add them in the order of the senders. */
static mps_status run_backward(const mps_mpi_crs *matrix, mps_mpi_product product,
                               const mps_vector *x, const mps_vector *y) {
    mps_mpi_graph *graph = matrix->graph;
    mps_vector ends[MPS_ENDS], border;
    MPS_TRY(mps_halo_take(graph, y, ends));
    MPS_TRY(take_border(graph, x, &border));
    MPS_TRY(mps_row_map_gather(graph->border_map, x, &border));
    MPS_TRY(multiply_block(matrix, MPS_BORDER, product, &border, &ends[MPS_GHOSTS]));
    MPS_TRY(mps_halo_start(graph, MPS_GHOSTS, ends));
    MPS_TRY(
        mps_halo_finish(graph, MPS_GHOSTS, ends, multiply_block(matrix, MPS_OWN, product, x, y)));
    return mps_row_map_scatter(graph->halo.export_map, product.join, &ends[MPS_EXPORTS], y);
}

mps_status mps_mpi_product_run(const mps_mpi_crs *matrix, mps_mpi_product product,
                               const mps_vector *x, const mps_vector *y) {
    if (matrix->graph->halo.neighbours == 0)
        return multiply_block(matrix, MPS_OWN, product, x, y);
    return (is_turned(product.op) ? run_backward : run_forward)(matrix, product, x, y);
}

static mps_status check_product(const mps_mpi_crs *matrix, mps_op op, const mps_vector *x,
                                const mps_vector *y) {
    mps_context *context = matrix->graph->link.context;
    const mps_mpi_graph_info *info = &matrix->graph->info;
    const bool turned = is_turned(op);
    if ((unsigned)op > MPS_OP_CONJUGATE)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not an op", (int)op);
    MPS_TRY(mps_check_part(context, "x", x, matrix->dtype, turned ? info->rows : info->columns));
    MPS_TRY(mps_check_part(context, "y", y, matrix->dtype, turned ? info->columns : info->rows));
    return mps_check_systems(context, x, y, matrix->members);
}

mps_status mps_mpi_crs_apply(const mps_mpi_crs *matrix, mps_op op, mps_coefficient alpha,
                             const mps_vector *x, mps_coefficient beta, const mps_vector *y) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    mps_mpi_graph *graph = matrix->graph;
    const mps_status status = check_product(matrix, op, x, y);
    const mps_vector in = status == MPS_SUCCESS ? *x : (mps_vector){0};
    const mps_vector out = status == MPS_SUCCESS ? *y : (mps_vector){0};
    const mps_terms terms = {{{"op", op},
                              {"the matrix's type", matrix->dtype},
                              {"the columns of y", out.view.extent[MPS_COLUMNS]},
                              {"the members of y", out.view.extent[MPS_MEMBERS]},
                              {"the members of x", in.view.extent[MPS_MEMBERS]}}};
    MPS_TRY(mps_link_open(&graph->link, status, &terms, graph->halo.longest_run,
                          mps_systems_in(&out) * (int64_t)mps_dtype_size(matrix->dtype)));
    const mps_mpi_product product = {.op = op, .alpha = alpha, .beta = beta};
    return mps_link_close(&graph->link, mps_mpi_product_run(matrix, product, &in, &out));
}

mps_status mps_mpi_crs_multiply(const mps_mpi_crs *matrix, const mps_vector *x,
                                const mps_vector *y) {
    return mps_mpi_crs_apply(matrix, MPS_OP_NONE, mps_real(1), x, mps_real(0), y);
}
