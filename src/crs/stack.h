/* Stacking, for the layers that know more about their members than the public call does. */
#ifndef MPS_CRS_STACK_H
#define MPS_CRS_STACK_H

#include "exec/base.h"
#include <mpsparse/stack.h>

MPS_BEGIN_C

/* As mps_crs_stack, but a triangle is a triangular matrix, never half of a symmetric one. */
mps_status mps_crs_stack_whole(mps_context *context, const mps_host_matrix *members, int64_t count,
                               const mps_crs_options *options, mps_crs **matrix);

MPS_END_C

#endif
