/* MPS_LANES_KERNEL on the GPU: members run along threadIdx.x, so that a warp's accesses coalesce.
 * The kernel strides by its grid, so any launch shape covers all of the work. */
#ifndef MPS_CUDA_LANES_CUH
#define MPS_CUDA_LANES_CUH

#include "cuda/launch.cuh"

enum {
    LANES_THREADS = 256
};

static inline mps_cuda_shape lanes_launch_shape(mps_lanes shape) {
    const int64_t panel = shape.panel ? mps_min(shape.panel, shape.members) : shape.members;
    const int64_t across = panel <= LANES_THREADS ? panel : LANES_THREADS / 2;
    const int64_t down = LANES_THREADS / across;
    return {dim3(mps_min(mps_ceil_div(shape.rows, down), MPS_MAX_GRID_X),
                 mps_min(mps_ceil_div(shape.members, across), MPS_MAX_GRID_Y)),
            dim3(across, down), 0, true};
}

#define MPS_LANES_KERNEL(name, args_type)                                                          \
    typedef struct {                                                                               \
        mps_lanes shape;                                                                           \
        args_type args;                                                                            \
    } name##_job;                                                                                  \
    static __global__ void __launch_bounds__(LANES_THREADS)                                        \
        name##_kernel(const __grid_constant__ name##_job job) {                                    \
        for (int64_t member = (int64_t)blockIdx.y * blockDim.x + threadIdx.x;                      \
             member < job.shape.members; member += (int64_t)gridDim.y * blockDim.x)                \
            for (int64_t row = (int64_t)blockIdx.x * blockDim.y + threadIdx.y;                     \
                 row < job.shape.rows; row += (int64_t)gridDim.x * blockDim.y)                     \
                name##_body(&job.args, row, member, 1);                                            \
    }                                                                                              \
    static mps_status name(mps_context *context, mps_lanes shape, const args_type *args) {         \
        if (shape.rows == 0 || shape.members == 0)                                                 \
            return MPS_SUCCESS;                                                                    \
        const name##_job job = {shape, *args};                                                     \
        return mps_cuda_launch(context, #name, (const void *)name##_kernel,                        \
                               lanes_launch_shape(shape), &job);                                   \
    }

#endif
