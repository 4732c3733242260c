/* How the library's own kernels are launched on a context's GPU and stream. */
#ifndef MPS_CUDA_LAUNCH_CUH
#define MPS_CUDA_LAUNCH_CUH

#include "exec/context.h"
#include <cuda_runtime.h>

enum {
    MPS_WARP = 32,
    MPS_MAX_GRID_X = INT32_MAX,
    MPS_MAX_GRID_Y = 65535
};

typedef struct mps_cuda_shape {
    dim3 grid, block;
    size_t shared_bytes;
    /* The kernel strides by its grid and needs no team, so the serial switch may run it as one
     * block of one thread. */
    bool any_shape;
} mps_cuda_shape;

MPS_BEGIN_C

/* Turns a CUDA result into a status, with `what` in the error's text. */
mps_status mps_cuda_check(mps_context *context, const char *what, cudaError_t error);

/* Queues a `__global__` function that takes one argument: the struct at `args`, by value. */
mps_status mps_cuda_launch(mps_context *context, const char *label, const void *kernel,
                           mps_cuda_shape shape, const void *args);

mps_status mps_cuda_copy_strided(mps_context *context, const struct mps_copy *copy);

MPS_END_C

#endif
