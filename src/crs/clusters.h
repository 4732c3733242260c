/* An order of the rows in which neighbours in the pattern come close together. */
#ifndef MPS_CRS_CLUSTERS_H
#define MPS_CRS_CLUSTERS_H

#include "crs/graph.h"

/* Whether the host's threads can share a symmetric matrix of this band by stretches of rows, and so
 * read each value once in the caller's order. With a wider band, too many rows are visited twice.
 */
static inline bool mps_band_folds(int64_t band, int64_t rows, int threads) {
    return band * mps_max(threads, 4) <= rows;
}

/* Allocates and fills a permutation of the rows of a symmetric host pattern. */
mps_status mps_cluster_rows(mps_context *context, const mps_csr *csr, int32_t **order);

#endif
