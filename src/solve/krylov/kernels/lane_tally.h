/* The tally of one pack of systems, which a resident schedule keeps at hand while it solves them.
 */
#ifndef MPS_SOLVE_KRYLOV_KERNELS_LANE_TALLY_H
#define MPS_SOLVE_KRYLOV_KERNELS_LANE_TALLY_H

#include "exec/pack.h"
#include "solve/task.h"

typedef struct lane_tally {
    int32_t status[PACK_LANES], iterations[PACK_LANES];
    double residual[PACK_LANES], b_size[PACK_LANES], x_size[PACK_LANES], r_size[PACK_LANES];
    double reduction[PACK_LANES], backward_error[PACK_LANES];
} lane_tally;

KERNEL_INLINE mps_tally tally_in(lane_tally *own) {
    const mps_tally tally = {.pitch = 0,
                             .status = own->status,
                             .iterations = own->iterations,
                             .residual = own->residual,
                             .b_size = own->b_size,
                             .x_size = own->x_size,
                             .r_size = own->r_size,
                             .reduction = own->reduction,
                             .backward_error = own->backward_error};
    return tally;
}

KERNEL_INLINE void copy_system(const mps_tally *to, int64_t i, const mps_tally *from, int64_t j) {
#ifdef __CUDACC__
    to->status[i] = from->status[j];
#else
    __atomic_store_n(&to->status[i], from->status[j], __ATOMIC_RELAXED); /* a monitor counts them */
#endif
    to->iterations[i] = from->iterations[j];
    to->residual[i] = from->residual[j];
    to->b_size[i] = from->b_size[j];
    to->x_size[i] = from->x_size[j];
    to->r_size[i] = from->r_size[j];
    to->reduction[i] = from->reduction[j];
    to->backward_error[i] = from->backward_error[j];
}

#endif
