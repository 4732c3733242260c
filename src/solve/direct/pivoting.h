/* Orderings and partial pivoting, on the host and in double precision. SuiteSparse's KLU does the
 * work; in a build without it, mps_pivoting_create is an error that says so. */
#ifndef MPS_SOLVE_DIRECT_PIVOTING_H
#define MPS_SOLVE_DIRECT_PIVOTING_H

#include "solve/direct/shape.h"
#include <mpsparse/product.h>

/* A pattern in block triangular form, with each block ordered to keep fill low. */
typedef struct mps_pivoting mps_pivoting;

/* One member's factors, under pivots of its own. */
typedef struct mps_pivoted {
    void *numeric; /* NULL if the member is singular */
    bool is_complex;
} mps_pivoted;

/* What the ordering predicts for a member, if the pivots stay on the diagonal. */
typedef struct mps_lu_forecast {
    double entries, products;
    bool is_singular; /* whatever the values */
} mps_lu_forecast;

/* Whether this build can pivot. */
bool mps_pivoting_is_built(void);

/* The graph must be square, and outlive the result. */
mps_status mps_pivoting_create(const mps_graph *graph, mps_pivoting **pivoting);

/* Accepts NULL. */
void mps_pivoting_destroy(mps_pivoting *pivoting);

mps_lu_forecast mps_pivoting_forecast(const mps_pivoting *pivoting);

/* Factors the finite values at `values`, real or complex and in the order of the graph's entries.
 * Rows are scaled, and a pivot stays on the diagonal while it is at least `threshold` times the
 * largest in its column. `scratch` has room for the values. Returns false if memory runs out.
 *
 * This and the next two may run on several threads at once, for different members. */
bool mps_pivoting_factor(const mps_pivoting *pivoting, const double *values, double threshold,
                         double *scratch, mps_pivoted *pivoted);

/* x = op(A)^-1 x, for contiguous columns and any op that a solve takes. */
void mps_pivoting_solve(const mps_pivoting *pivoting, const mps_pivoted *pivoted, mps_op op,
                        int64_t columns, double *x);

/* `scratch` has room for an index a row. */
mps_log_determinant mps_pivoting_determinant(const mps_pivoting *pivoting,
                                             const mps_pivoted *pivoted, int32_t *scratch);

/* Accepts a singular member. */
void mps_pivoting_free(mps_pivoted *pivoted);

/* The shape of a member's factors or, for NULL, that with pivots on the ordering's diagonal. The
 * caller frees the shape, also after a failure. */
mps_status mps_pivoting_shape(const mps_pivoting *pivoting, const mps_pivoted *pivoted,
                              mps_lu_shape *shape);

#endif
