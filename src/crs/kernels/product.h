/* A product as its kernels get it: checked, with x members-innermost and nothing left to broadcast
 * but the coefficients. */
#ifndef MPS_CRS_KERNELS_PRODUCT_H
#define MPS_CRS_KERNELS_PRODUCT_H

#include "crs/traversal.h"
#include "crs/values.h"
#include "exec/lanes.h"
#include "mpvector/vector.h"
#include <mpsparse/product.h>

typedef struct mps_product {
    mps_values values;
    mps_runs runs;
    bool conjugates; /* the matrix's entries */
    bool scales;     /* false if alpha is 1 and beta is 0 */
    int32_t columns;
    int64_t x_rows, y_rows;
    mps_operand x, y;
    mps_operand partials; /* a row for each partial sum */
    mps_factor alpha, beta;
} mps_product;

/* Hand-written for each device. */
typedef struct mps_product_kernels {
    mps_status (*sum_runs)(mps_context *, const mps_product *, mps_device_config);
    /* Optional: the transposed product over the runs of the rows. Returns false, having done
     * nothing, where summing down the columns is the better way. */
    bool (*spread)(mps_context *, const mps_product *);
} mps_product_kernels;

/* One level of joins is a product whose runs are over the partial sums. */
typedef struct mps_join_kernels {
    mps_status (*join_partials)(mps_context *, mps_lanes, const mps_product *);
} mps_join_kernels;

#endif
