/* The loop under kernel texts: one body, run for every row and every pack of members.
 *
 *     KERNEL_INLINE void scale_body(const scale_args *args, int64_t row, int64_t member, int count)
 *     MPS_LANES_KERNEL(scale, scale_args)
 *
 * stamps `mps_status scale(mps_context *, mps_lanes, const scale_args *)`. The body handles `count`
 * members from `member` on; calls may run in any order. A "row" is whatever the body makes of it.
 */
#ifndef MPS_EXEC_LANES_H
#define MPS_EXEC_LANES_H

#include "exec/context.h"

typedef struct mps_lanes {
    int64_t rows, members;
    /* If nonzero, all rows are done for this many members before the next: a matrix's tile width.
     */
    int64_t panel;
} mps_lanes;

/* What follows is for kernel texts; their callers need only the shape above. */
#ifdef MPS_VARIANT_SUFFIX
#include "exec/pack.h"
#ifdef __CUDACC__
#include "cuda/lanes.cuh"
#else
#include "exec/lanes_host.h"
#endif
#endif

#endif
