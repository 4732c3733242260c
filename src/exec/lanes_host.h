/* MPS_LANES_KERNEL on the host: one indirect call a thread, around an inlined loop. */
#ifndef MPS_EXEC_LANES_HOST_H
#define MPS_EXEC_LANES_HOST_H

#include "exec/launch.h"

/* Rows [row, row_end) of members [member, member_end). */
typedef struct lanes_share {
    int64_t row, row_end, member, member_end, panel;
} lanes_share;

/* Threads share out the rows or, where those are the fewer, whole panels or cache lines of members.
 */
static inline lanes_share lanes_share_of(mps_lanes shape, int part, int parts) {
    lanes_share share = {0, shape.rows, 0, shape.members,
                         shape.panel ? shape.panel : shape.members};
    const int64_t unit =
        share.panel < shape.members ? share.panel : MPS_CACHE_LINE / (int64_t)sizeof(scalar);
    const int64_t units = mps_ceil_div(shape.members, unit);
    if (shape.rows >= units) {
        share.row = mps_part_begin(shape.rows, parts, part);
        share.row_end = mps_part_begin(shape.rows, parts, part + 1);
    } else {
        share.member = mps_part_begin(units, parts, part) * unit;
        share.member_end = mps_min(mps_part_begin(units, parts, part + 1) * unit, shape.members);
    }
    return share;
}

#define MPS_LANES_KERNEL(name, args_type)                                                          \
    typedef struct {                                                                               \
        mps_lanes shape;                                                                           \
        const args_type *args;                                                                     \
    } name##_job;                                                                                  \
    static void name##_part(const void *opaque, int part, int parts) {                             \
        const name##_job *job = opaque;                                                            \
        const args_type args = *job->args; /* a copy, which no store can alias */                  \
        const lanes_share share = lanes_share_of(job->shape, part, parts);                         \
        for (int64_t first = share.member; first < share.member_end; first += share.panel) {       \
            const int64_t end = mps_min(first + share.panel, share.member_end);                    \
            for (int64_t row = share.row; row < share.row_end; row++) {                            \
                int64_t member = first;                                                            \
                for (; member + PACK_LANES <= end; member += PACK_LANES)                           \
                    name##_body(&args, row, member, PACK_LANES);                                   \
                if (member + 1 == end) /* needs no mask */                                         \
                    name##_body(&args, row, member, 1);                                            \
                else if (member < end)                                                             \
                    name##_body(&args, row, member, (int)(end - member));                          \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    static mps_status name(mps_context *context, mps_lanes shape, const args_type *args) {         \
        const name##_job job = {shape, args};                                                      \
        const int64_t bytes = shape.rows * shape.members * (int64_t)sizeof(scalar);                \
        if (bytes > 0)                                                                             \
            mps_host_launch(context, #name, mps_host_parts(context, 2 * bytes), name##_part,       \
                            &job);                                                                 \
        return MPS_SUCCESS;                                                                        \
    }

#endif
