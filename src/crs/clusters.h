/* An order of the rows in which neighbours in the pattern come close together. */
#ifndef MPS_CRS_CLUSTERS_H
#define MPS_CRS_CLUSTERS_H

#include "crs/graph.h"

/* Allocates and fills a permutation of the rows of a symmetric host pattern. */
mps_status mps_cluster_rows(mps_context *context, const mps_csr *csr, int32_t **order);

#endif
