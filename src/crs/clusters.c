/* Orders the rows for the symmetric product. */
#include "crs/clusters.h"

mps_status mps_cluster_rows(mps_context *context, const mps_csr *csr, int32_t **order) {
    MPS_TRY(MPS_ALLOCATE(context, "row order", MPS_SPACE_HOST, csr->rows, order));
    for (int32_t row = 0; row < csr->rows; row++)
        (*order)[row] = row;
    return MPS_SUCCESS;
}
