/* The order of rows that both resident layouts start from. */
#ifndef MPS_SOLVE_KRYLOV_PLACES_H
#define MPS_SOLVE_KRYLOV_PLACES_H

#include "crs/graph.h"

static inline int32_t mps_row_length(const mps_csr *csr, int64_t row) {
    return (int32_t)(csr->row_offsets[row + 1] - csr->row_offsets[row]);
}

/* Each row's place in the order of falling length, in the workspace. */
mps_status mps_place_by_length(mps_context *context, const mps_csr *csr, int32_t **place_of);

#endif
