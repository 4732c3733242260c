/* Reads many entries of one pack of members, finding its place in the matrix only once. */
#ifndef MPS_SOLVE_DIRECT_KERNELS_READER_H
#define MPS_SOLVE_DIRECT_KERNELS_READER_H

#include "crs/accessor.h"

typedef struct reader {
    const mps_values *values;
    int64_t member;
    int count;
    const scalar *plain; /* entry 0, if the pack's values are stored as they are */
    int64_t stride;
} reader;

KERNEL_INLINE reader reader_open(const mps_values *values, int64_t member, int count) {
    const mps_lane lane = mps_values_lane(values, member);
    const bool is_plain =
        !values->slot_of && !values->terms && !values->is_narrow && count <= lane.count;
    const reader opened = {values, member, count,
                           is_plain ? (const scalar *)values->data + lane.offset : NULL,
                           lane.stride};
    return opened;
}

KERNEL_OUTLINE pack read_any_form(const mps_values *values, int64_t entry, int64_t member,
                                  int count) {
    return entry_load(values, entry, member, count);
}

/* `is_plain` says whether from->plain is set, as a constant that picks the loop. */
KERNEL_INLINE pack reader_get(const reader *from, bool is_plain, int64_t entry) {
    return is_plain ? pack_load(from->plain + entry * from->stride, from->count)
                    : read_any_form(from->values, entry, from->member, from->count);
}

#endif
