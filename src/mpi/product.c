/* Distributed products. The own block is multiplied while the halo is on its way. */
#include "mpi/graph.h"

static bool is_turned(mps_op op) {
    return op == MPS_OP_TRANSPOSE || op == MPS_OP_ADJOINT;
}

/* The rows of a vector that the border block reads or writes. */
typedef enum side {
    BORDER_ROWS, /* some of this rank's */
    GHOSTS,      /* other ranks' */
    ALL_ROWS     /* of a coarse vector */
} side;

typedef struct job {
    const mps_mpi_crs *matrix;
    mps_mpi_product product;
    const mps_vector *x, *y;
    mps_vector ends[MPS_ENDS];
} job;

static mps_status multiply_block(const job *work, int block, mps_coefficient beta,
                                 const mps_vector *x, const mps_vector *y) {
    const mps_crs *values = work->matrix->blocks[block];
    const mps_mpi_product *how = &work->product;
    if (how->takes_moduli)
        return mps_crs_multiply_moduli(values, how->op, how->first, how->join, x, y);
    return mps_crs_apply_members(values, how->op, how->first, how->alpha, x, beta, y);
}

static mps_status multiply_own(const job *work) {
    return multiply_block(work, MPS_OWN, work->product.beta, work->x, work->y);
}

static mps_status multiply_own_in_exchange(const job *work, mps_end from) {
    mps_mpi_graph *graph = work->matrix->graph;
    MPS_TRY(mps_halo_start(graph, from, work->ends));
    return mps_halo_finish(graph, from, work->ends, multiply_own(work));
}

/* Room for those rows of x or y. */
static mps_status take_side(job *work, side rows, const mps_vector *whole, mps_vector *part) {
    mps_mpi_graph *graph = work->matrix->graph;
    *part = *whole;
    if (rows == BORDER_ROWS)
        return mps_buffer_vector(graph->link.context, mps_space_of(graph->link.context),
                                 whole->view.dtype, graph->info.border_rows, whole->view.extent,
                                 &graph->border_rows, part);
    if (rows == GHOSTS) {
        MPS_TRY(mps_halo_take(graph, whole, work->ends));
        *part = work->ends[MPS_GHOSTS];
    }
    return MPS_SUCCESS;
}

/* Either rows of x come to the ranks that need them, or terms of y go to the ranks that hold them,
 * which add them in the order of the senders. */
static mps_status run(job *work, side from, side to) {
    mps_mpi_graph *graph = work->matrix->graph;
    mps_vector in, out, *exports = &work->ends[MPS_EXPORTS];
    MPS_TRY(take_side(work, from, work->x, &in));
    MPS_TRY(take_side(work, to, work->y, &out));
    if (from == BORDER_ROWS)
        MPS_TRY(mps_row_map_gather(graph->border_map, work->x, &in));
    if (from == GHOSTS) {
        MPS_TRY(mps_row_map_gather(graph->halo.export_map, work->x, exports));
        MPS_TRY(multiply_own_in_exchange(work, MPS_EXPORTS));
    } else if (to != GHOSTS) {
        MPS_TRY(multiply_own(work));
    }
    MPS_TRY(multiply_block(work, MPS_BORDER, mps_real(to == ALL_ROWS), &in, &out));
    if (to == GHOSTS) {
        MPS_TRY(multiply_own_in_exchange(work, MPS_GHOSTS));
        return mps_row_map_scatter(graph->halo.export_map, work->product.join, exports, work->y);
    }
    return to == BORDER_ROWS
               ? mps_row_map_scatter(graph->border_map, work->product.join, &out, work->y)
               : MPS_SUCCESS;
}

mps_status mps_mpi_product_run(const mps_mpi_crs *matrix, mps_mpi_product product,
                               const mps_vector *x, const mps_vector *y) {
    job work = {.matrix = matrix, .product = product, .x = x, .y = y};
    if (matrix->graph->halo.neighbours == 0)
        return multiply_own(&work);
    const side rows = matrix->has_coarse_rows ? ALL_ROWS : BORDER_ROWS;
    const side columns = matrix->has_coarse_columns ? ALL_ROWS : GHOSTS;
    return is_turned(product.op) ? run(&work, rows, columns) : run(&work, columns, rows);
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
