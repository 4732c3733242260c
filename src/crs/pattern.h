/* A caller's pattern in sorted form, on the host. */
#ifndef MPS_CRS_PATTERN_H
#define MPS_CRS_PATTERN_H

#include "crs/graph.h"

typedef struct mps_sorted {
    mps_csr csr;
    mps_sources sources;
} mps_sorted;

MPS_BEGIN_C

/* Checks a pattern, sorts it and merges its duplicates. A failure leaves nothing to free. */
mps_status mps_pattern_sort(mps_context *context, const mps_pattern *pattern, mps_sorted *sorted);

/* Finds the row and column of a triplet outside the shape. Other faults are left to the sort. */
bool mps_pattern_find_stray(const mps_pattern *pattern, int64_t place[2]);

void mps_sorted_free(mps_context *context, mps_sorted *sorted);

/* Whether `other` lists the same inputs in the same way as `valid`, which has been checked. */
bool mps_pattern_repeats(const mps_pattern *valid, const mps_pattern *other);

/* Sorts into increasing order; quickly, if the keys are few or in order already. */
void mps_sort_keys(int64_t *keys, int64_t count);

MPS_END_C

#endif
