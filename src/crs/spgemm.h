/* The inside of a sparse product's plan, and its two phases without the checks. */
#ifndef MPS_CRS_SPGEMM_H
#define MPS_CRS_SPGEMM_H

#include "crs/crs.h"
#include "exec/launch.h"
#include <mpsparse/spgemm.h>

/* The result is left middle right, where a product of two has no middle. */
struct mps_spgemm {
    mps_context *context;
    mps_graph *left; /* NULL for the transpose of `right` */
    mps_graph *middle, *right;
    mps_graph *partial; /* left middle */
    mps_graph *result;
};

/* A product's pattern, made in two passes. The first has no `columns` yet, and leaves each row's
 * length at offsets[row + 1]. The second lists the columns. */
typedef struct mps_csr_draft {
    int64_t *offsets;
    int32_t *columns;
} mps_csr_draft;

/* Runs both passes of a job that holds a zeroed `draft`. `csr` comes with its shape, and its arrays
 * are the caller's to free even after a failure. */
mps_status mps_csr_count_and_list(mps_context *context, int parts, mps_host_body *body,
                                  const void *job, mps_csr_draft *draft, mps_csr *csr);

/* The pattern of A B, for host patterns. It is MPS_ERROR_LIMIT, found in a single pass over A, if
 * the product takes more than `most_steps` multiplications. */
mps_status mps_csr_multiply(mps_context *context, const mps_csr *a, const mps_csr *b,
                            int64_t most_steps, mps_graph **product);

/* Plans a product of which neither half takes more than `most_steps` multiplications. */
mps_status mps_spgemm_plan(mps_graph *left, mps_graph *middle, mps_graph *right, int64_t most_steps,
                           mps_spgemm **plan);

/* Writes the values of `result`, and leaves its version alone. Matrices are NULL where the plan's
 * graphs are. */
mps_status mps_spgemm_run(const mps_spgemm *plan, const mps_crs *left, const mps_crs *middle,
                          const mps_crs *right, const mps_crs *result);

/* Whether the form alone makes a matrix Hermitian. */
static inline bool mps_crs_is_self_adjoint(const mps_crs *matrix) {
    return mps_form_is_halved(matrix->form) &&
           (matrix->values.is_hermitian || !mps_is_complex(matrix->dtype));
}

#endif
