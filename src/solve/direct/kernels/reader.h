/* Reads many entries of one pack of members, finding its place in the matrix only once. */
#ifndef MPS_SOLVE_DIRECT_KERNELS_READER_H
#define MPS_SOLVE_DIRECT_KERNELS_READER_H

#include "crs/accessor.h"

typedef struct reader {
    const mps_values *values;
    int64_t member;
    int count;
    plain_values plain;
} reader;

KERNEL_INLINE reader reader_open(const mps_values *values, int64_t member, int count) {
    const reader opened = {values, member, count, plain_values_of(values, member, count)};
    return opened;
}

KERNEL_OUTLINE pack read_any_form(const mps_values *values, int64_t entry, int64_t member,
                                  int count) {
    return entry_load(values, entry, member, count);
}

/* `is_plain` says whether from->plain.first is set, as a constant that picks the loop. */
KERNEL_INLINE pack reader_get(const reader *from, bool is_plain, int64_t entry) {
    return is_plain ? pack_load(from->plain.first + entry * from->plain.stride, from->count)
                    : read_any_form(from->values, entry, from->member, from->count);
}

#endif
