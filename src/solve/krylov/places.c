/* Sorts rows by length, by counting. It is stable, so a stencil's neighbours stay side by side. */
#include "solve/krylov/places.h"
#include <string.h>

mps_status mps_place_by_length(mps_context *context, const mps_csr *csr, int32_t **place_of) {
    int32_t *next = NULL;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, csr->rows, place_of));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, csr->rows + 2, &next));
    memset(next, 0, (size_t)(csr->rows + 2) * sizeof *next);
    for (int64_t row = 0; row < csr->rows; row++)
        next[csr->rows - mps_row_length(csr, row) + 1]++;
    for (int64_t missing = 0; missing < csr->rows; missing++)
        next[missing + 1] += next[missing];
    for (int64_t row = 0; row < csr->rows; row++)
        (*place_of)[row] = next[csr->rows - mps_row_length(csr, row)]++;
    return MPS_SUCCESS;
}
