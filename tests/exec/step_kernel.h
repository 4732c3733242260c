/* A step that uses every hook, on gapless doubles: x *= factor, with the sum and the largest |x|.
 */
#ifndef MPS_TESTS_STEP_KERNEL_H
#define MPS_TESTS_STEP_KERNEL_H

#include "exec/step.h"

typedef struct probe {
    int64_t rows, members;
    double *x;       /* [column][row][member] */
    double *factors; /* [column][member]; 0 marks a finished member, and `end` sets it */
    double *totals;  /* [column][2][member] */
} probe;

MPS_BEGIN_C
mps_status run_probe_host(mps_context *context, mps_step shape, const probe *args);
mps_status run_probe_cuda(mps_context *context, mps_step shape, const probe *args);
MPS_END_C

#endif
