/* LU programs on the GPU. A block takes one tile of members through the job's levels: the members
 * run along threadIdx.x, and the workers that share a level's tasks along threadIdx.y and grid y.
 */
#include "cuda/launch.cuh"
#include "solve/direct/kernels/levels.h"

enum {
    LU_THREADS = 512,
    /* Two warps on neighbouring patches share lines in the cache, and wait little for each other.
     */
    LU_LEAST_THREADS = 64
};

enum lu_kind {
    LU_SUMS, /* an elimination without patches */
    LU_PATCHES,
    LU_SUBSTITUTION
};

/* The blocks of LU_THREADS that a multiprocessor's registers hold. */
static __host__ __device__ constexpr int lu_blocks(lu_kind kind) {
    return kind == LU_PATCHES || sizeof(scalar) > 8 ? 1 : 2;
}

/* Without patches a thread needs half of the registers, so the kind is a constant. */
template <lu_kind kind>
KERNEL_INLINE void run_level(const mps_lu_job *job, int32_t level, const worker *me) {
    const bool eliminates = kind != LU_SUBSTITUTION;
    if (level == 0) {
        copy_level(job, me, eliminates ? COPY_MATRIX : COPY_B);
    } else if (!eliminates && level == job->program.level_count - 1) {
        copy_level(job, me, COPY_X);
    } else {
        if (kind == LU_PATCHES)
            run_patches(&job->program, level, me);
        run_sums(&job->program, level, level + 1, me, eliminates ? me->factors : me->unknowns);
    }
}

template <lu_kind kind>
static __global__ void __launch_bounds__(LU_THREADS, lu_blocks(kind))
    lu_kernel(const __grid_constant__ mps_lu_job job) {
    for (int64_t unit = blockIdx.x; unit < job.units; unit += gridDim.x) {
        const worker me =
            worker_on(&job, unit, threadIdx.x, job.width, kind == LU_SUBSTITUTION && job.is_shared,
                      blockIdx.y * blockDim.y + threadIdx.y, gridDim.y * blockDim.y);
        if (!__syncthreads_or(me.member >= 0))
            continue;
        for (int32_t level = job.first_level; level < job.end_level; level++) {
            if (me.member >= 0)
                run_level<kind>(&job, level, &me);
            __syncthreads();
        }
    }
}

/* Workers wait for each other, so a block has only as many as it takes to fill the GPU. */
template <lu_kind kind>
static mps_status launch(mps_context *context, const char *label, const mps_lu_job *job) {
    const int64_t room = (int64_t)context->gpu.multiprocessors * lu_blocks(kind) * LU_THREADS;
    int64_t threads = LU_THREADS;
    while (threads > LU_LEAST_THREADS && threads * job->units > room)
        threads /= 2;
    const mps_cuda_shape shape = {dim3(mps_min(job->units, MPS_MAX_GRID_X), job->shares),
                                  dim3(job->width, threads / job->width), 0, false};
    return mps_cuda_launch(context, label, (const void *)lu_kernel<kind>, shape, job);
}

static mps_status eliminate(mps_context *context, const mps_lu_job *job) {
    return job->program.patches ? launch<LU_PATCHES>(context, "lu_eliminate", job)
                                : launch<LU_SUMS>(context, "lu_eliminate", job);
}

static mps_status substitute(mps_context *context, const mps_lu_job *job) {
    return launch<LU_SUBSTITUTION>(context, "lu_substitute", job);
}

MPS_KERNEL_TABLE(mps_lu_kernels) = {MPS_WARP, eliminate, substitute};
