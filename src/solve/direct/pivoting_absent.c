/* What stands for KLU in a build without SuiteSparse. No ordering can be made, so nothing that
 * takes one is ever called. */
#include "solve/direct/pivoting.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(readability-non-const-parameter, misc-unused-parameters) */

bool mps_pivoting_is_built(void) {
    return false;
}

mps_status mps_pivoting_create(const mps_graph *graph, mps_pivoting **pivoting) {
    *pivoting = NULL;
    return MPS_FAIL(graph->context, MPS_ERROR_ARGUMENT,
                    "LU needs SuiteSparse, and this library was built with -DMPS_SUITESPARSE=OFF");
}

void mps_pivoting_destroy(mps_pivoting *pivoting) {}

mps_lu_forecast mps_pivoting_forecast(const mps_pivoting *pivoting) {
    return (mps_lu_forecast){0};
}

bool mps_pivoting_factor(const mps_pivoting *pivoting, const double *values, double threshold,
                         double *scratch, mps_pivoted *pivoted) {
    return false;
}

void mps_pivoting_solve(const mps_pivoting *pivoting, const mps_pivoted *pivoted, mps_op op,
                        int64_t columns, double *x) {}

mps_log_determinant mps_pivoting_determinant(const mps_pivoting *pivoting,
                                             const mps_pivoted *pivoted, int32_t *scratch) {
    return (mps_log_determinant){0};
}

void mps_pivoting_free(mps_pivoted *pivoted) {}

mps_status mps_pivoting_shape(const mps_pivoting *pivoting, const mps_pivoted *pivoted,
                              mps_lu_shape *shape) {
    return MPS_ERROR_ARGUMENT;
}

/* NOLINTEND(readability-non-const-parameter, misc-unused-parameters) */
