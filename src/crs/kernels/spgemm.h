/* The numeric phase of a sparse product, as its kernels get it. */
#ifndef MPS_CRS_KERNELS_SPGEMM_H
#define MPS_CRS_KERNELS_SPGEMM_H

#include "crs/values.h"
#include "exec/context.h"

/* A matrix as sorted lines: its rows, or its columns. */
typedef struct mps_lines {
    const int64_t *offsets;
    const int32_t *indices;
    const int32_t *entries; /* of `values`, for each item; NULL if the items are the entries */
    mps_values values;
    int64_t first_entry; /* what `values` holds first, if it has only some of the rows */
    bool conjugates;
} mps_lines;

/* Rows [row, row_end) of result = left right, which are its items [item, item_end). */
typedef struct mps_spgemm_job {
    mps_lines left, result; /* by rows */
    mps_lines right;        /* by columns if the kernel says so, and otherwise by rows */
    int64_t row, row_end, item, item_end;
    int64_t columns;
} mps_spgemm_job;

/* Hand-written for each device. */
typedef struct mps_spgemm_kernels {
    mps_status (*multiply)(mps_context *, const mps_spgemm_job *);
    bool takes_columns;
} mps_spgemm_kernels;

MPS_INLINE int64_t mps_lines_entry(const mps_lines *lines, int64_t item) {
    return (lines->entries ? lines->entries[item] : item) - lines->first_entry;
}

/* An item's code, as in mps_values.slot_of. */
MPS_INLINE int32_t mps_lines_code(const mps_lines *lines, int64_t item) {
    const int64_t entry = mps_lines_entry(lines, item);
    return lines->values.slot_of ? lines->values.slot_of[entry] : (int32_t)entry;
}

MPS_INLINE bool mps_lines_conjugate(const mps_lines *lines, int32_t code) {
    return lines->conjugates != (lines->values.is_hermitian && code < 0);
}

#endif
