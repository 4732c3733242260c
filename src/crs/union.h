/* The union of sorted host patterns of one shape. */
#ifndef MPS_CRS_UNION_H
#define MPS_CRS_UNION_H

#include "crs/graph.h"

MPS_BEGIN_C

/* Makes the graph of every entry that is in any of `count` >= 1 patterns. */
mps_status mps_csr_unite(mps_context *context, const mps_csr *parts, int64_t count,
                         mps_graph **graph);

/* Entry e of `part` is entry places[e] of `whole`, or -1 if that lacks it. */
void mps_csr_locate(const mps_csr *whole, const mps_csr *part, int32_t *places);

/* Likewise, where an entry that `whole` lacks is an error. */
mps_status mps_csr_locate_checked(mps_context *context, const mps_csr *whole, const mps_csr *part,
                                  int32_t *places);

/* Reports an entry outside a matrix's pattern. */
mps_status mps_fail_outside(mps_context *context, int64_t row, int64_t column);

/* Whether two patterns of one shape have the same entries. */
bool mps_csr_equal(const mps_csr *a, const mps_csr *b);

MPS_END_C

#endif
