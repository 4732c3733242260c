/* Applies the blocks' preconditioner M^-1 with the coarse correction Q = Z E^-1 Z^T, E = Z^T A Z.
 */
#include "mpi/schwarz.h"
#include <mpsparse/blas.h>

/* The scratch vectors: three coarse ones, and one of the rank's rows. */
enum {
    COARSE_SIDE,
    CORRECTION,
    SECOND_CORRECTION,
    RESIDUAL,
    VECTORS
};

typedef struct application {
    mps_schwarz *schwarz;
    mps_op op;
    int64_t first;
    mps_vector vectors[VECTORS];
} application;

/* Sums the ranks' terms of the coarse right-hand side, and solves for it. */
static mps_status solve_coarse(const application *job, int result) {
    mps_coarse *coarse = &job->schwarz->coarse;
    mps_link *link = &coarse->fine->graph->link;
    const mps_vector *side = &job->vectors[COARSE_SIDE];
    MPS_TRY(mps_link_all_reduce(link, link->context, side->view.dtype, side->view.data,
                                mps_view_count(&side->view), 0));
    return mps_inverse_apply(&coarse->inverse, job->op, job->first, false, side,
                             &job->vectors[result]);
}

/* y = beta y - op(A) Z x, or else - Z^T op(A) x. Both are stored, with little more than one entry
 * for each row of A, and so cost far less than a product with A. */
static mps_status subtract(const application *job, bool takes_coarse, const mps_vector *x,
                           double beta, const mps_vector *y) {
    const mps_coarse *coarse = &job->schwarz->coarse;
    const int which = takes_coarse == (job->op == MPS_OP_NONE) ? MPS_AZ : MPS_ZA;
    const mps_mpi_crs matrix = {.graph = coarse->fine->graph,
                                .blocks = {coarse->terms[MPS_OWN].products[which],
                                           coarse->terms[MPS_BORDER].products[which]},
                                .has_coarse_rows = which == MPS_ZA,
                                .has_coarse_columns = which == MPS_AZ};
    const mps_mpi_product product = {
        .op = job->op, .first = job->first, .alpha = mps_real(-1), .beta = mps_real(beta)};
    return mps_mpi_product_run(&matrix, product, x, y);
}

/* With c = E^-1 Z^T r, z = M^-1 (r - A Z c), and then c -= E^-1 Z^T A z. That makes z + Z c equal
 * to Q r + (I - Q A) M^-1 (I - A Q) r. */
static mps_status balance(const application *job, const mps_vector *r, const mps_vector *z) {
    mps_schwarz *schwarz = job->schwarz;
    mps_context *context = schwarz->block.context;
    const mps_vector *c = &job->vectors[CORRECTION], *left = &job->vectors[RESIDUAL];
    MPS_TRY(mps_vector_copy(context, r, left));
    MPS_TRY(subtract(job, true, c, 1, left));
    MPS_TRY(mps_inverse_apply(&schwarz->block, job->op, job->first, schwarz->keeps, left, z));
    MPS_TRY(subtract(job, false, z, 0, &job->vectors[COARSE_SIDE]));
    MPS_TRY(solve_coarse(job, SECOND_CORRECTION));
    return mps_vector_axpby(context, mps_real(1), &job->vectors[SECOND_CORRECTION], mps_real(1), c);
}

mps_status mps_schwarz_apply(void *state, mps_op op, int64_t first, const mps_vector *r,
                             const mps_vector *z) {
    mps_schwarz *schwarz = state;
    const bool is_balanced = schwarz->correction == MPS_COARSE_BALANCED;
    if (!is_balanced)
        MPS_TRY(mps_inverse_apply(&schwarz->block, op, first, schwarz->keeps, r, z));
    if (schwarz->correction == MPS_COARSE_NONE)
        return MPS_SUCCESS;
    mps_context *context = schwarz->block.context;
    application job = {.schwarz = schwarz, .op = op, .first = first};
    for (int k = 0; k < (is_balanced ? VECTORS : SECOND_CORRECTION); k++)
        MPS_TRY(mps_buffer_vector(context, mps_space_of(context), r->view.dtype,
                                  k == RESIDUAL ? r->view.extent[MPS_ROWS] : schwarz->coarse.rows,
                                  r->view.extent, &schwarz->scratch[k], &job.vectors[k]));
    const mps_coarse_term *own = &schwarz->coarse.terms[MPS_OWN];
    MPS_TRY(mps_crs_multiply(own->restriction, r, &job.vectors[COARSE_SIDE]));
    MPS_TRY(solve_coarse(&job, CORRECTION));
    if (is_balanced)
        MPS_TRY(balance(&job, r, z));
    return mps_crs_apply(own->prolongation, MPS_OP_NONE, mps_real(1), &job.vectors[CORRECTION],
                         mps_real(1), z, NULL);
}

void mps_schwarz_destroy(mps_context *context, mps_schwarz *schwarz) {
    mps_inverse_destroy(&schwarz->block);
    mps_coarse_destroy(&schwarz->coarse);
    for (int k = 0; k < VECTORS; k++)
        mps_memory_free(context, schwarz->scratch[k].data);
}
