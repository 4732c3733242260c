/* The GPU's side of a stamped kernel: its loops, which stride by the grid so that any launch shape
 * covers the work, and the calls into the program's own CUDA runtime. Not an interface. */
#ifndef MPSPARSE_DETAIL_LAUNCH_CUH
#define MPSPARSE_DETAIL_LAUNCH_CUH

#include <cuda_runtime.h>

static inline const char *mps_runtime_text(cudaError_t error) {
    if (error == cudaSuccess)
        return NULL;
    cudaGetLastError(); /* reported here, so not again to the program */
    return cudaGetErrorString(error);
}

/* NULL means the legacy stream, even in a program compiled for per-thread default streams. */
static inline cudaStream_t mps_runtime_stream(void *stream) {
    return stream ? (cudaStream_t)stream : cudaStreamLegacy;
}

static inline const char *mps_runtime_launch(const void *function, const mps_launch_shape *shape,
                                             void *stream, void **parameters) {
    return mps_runtime_text(cudaLaunchKernel(
        function, dim3((unsigned)shape->blocks), dim3(shape->threads[0], shape->threads[1]),
        parameters, (size_t)shape->shared_bytes, mps_runtime_stream(stream)));
}

static inline const char *mps_runtime_count_resident(const void *function, int threads,
                                                     int shared_bytes, int *blocks) {
    return mps_runtime_text(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads,
                                                                          (size_t)shared_bytes));
}

static inline const char *mps_runtime_open_limits(const void *function, int block_bytes,
                                                  int *threads, int *bytes) {
    cudaFuncAttributes attributes;
    cudaError_t error = cudaFuncGetAttributes(&attributes, function);
    if (error != cudaSuccess)
        return mps_runtime_text(error);
    *threads = attributes.maxThreadsPerBlock;
    *bytes = block_bytes - (int)attributes.sharedSizeBytes;
    if (attributes.maxDynamicSharedSizeBytes < *bytes)
        error = cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, *bytes);
    return mps_runtime_text(error);
}

#ifdef MPS_CHECK_BOUNDS
static inline const char *mps_runtime_take_fault(void *stream, mps_fault *fault) {
    const cudaStream_t queue = mps_runtime_stream(stream);
    void *record = NULL;
    cudaError_t error = cudaGetSymbolAddress(&record, mps_device_fault);
    if (error == cudaSuccess)
        error = cudaMemcpyAsync(fault, record, sizeof *fault, cudaMemcpyDeviceToHost, queue);
    if (error == cudaSuccess)
        error = cudaMemsetAsync(record, 0, sizeof *fault, queue);
    return mps_runtime_text(error == cudaSuccess ? cudaStreamSynchronize(queue) : error);
}
#else
#define mps_runtime_take_fault NULL
#endif

MPS_UNUSED_ static const mps_runtime_calls mps_runtime = {
    mps_runtime_launch, mps_runtime_count_resident, mps_runtime_open_limits,
    mps_runtime_take_fault};

static __device__ __forceinline__ mps_team mps_device_team(const mps_work &work) {
    extern __shared__ __align__(16) unsigned char mps_scratch[];
    return {blockIdx.x,       work.items,      (int)threadIdx.y, (int)blockDim.y,
            (int)threadIdx.x, (int)blockDim.x, mps_scratch,      NULL};
}

/* `unroll` indices of a range are in flight in each thread. */
template <mps_domain domain, mps_visit visit, int unroll>
static __device__ __forceinline__ void mps_device_walk(const mps_work &work, const void *args,
                                                       void *partial) {
    if constexpr (domain == MPS_DOMAIN_RANGE) {
        const int64_t stride = (int64_t)gridDim.x * blockDim.x;
        int64_t item = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
        if constexpr (unroll > 1)
            for (; item + (unroll - 1) * stride < work.items; item += unroll * stride)
#pragma unroll
                for (int k = 0; k < unroll; k++)
                    visit(args, {{0, 0, work.begin[2] + item + k * stride}, NULL}, partial);
#pragma unroll 1
        for (; item < work.items; item += stride)
            visit(args, {{0, 0, work.begin[2] + item}, NULL}, partial);
    } else if constexpr (domain == MPS_DOMAIN_TEAMS) {
        for (mps_team team = mps_device_team(work); team.league_rank < work.items;
             team.league_rank += gridDim.x) {
            visit(args, {{0, 0, 0}, &team}, partial);
            __syncthreads(); /* the next team reuses the scratch */
        }
    } else {
        for (int64_t item = blockIdx.x; item < work.items; item += gridDim.x) {
            int64_t first[3];
            int64_t extent[3];
            mps_find_tile(&work, item, first, extent);
            const unsigned rows = (unsigned)extent[1];
            const unsigned columns = (unsigned)extent[2];
            for (unsigned k = threadIdx.x; k < extent[0] * rows * columns; k += blockDim.x) {
                const unsigned row = k / columns;
                visit(
                    args,
                    {{first[0] + row / rows, first[1] + row % rows, first[2] + k % columns}, NULL},
                    partial);
            }
        }
    }
}

/* A team's size is chosen at run time, so its kernel has no bound (0). */
#define MPS_DEVICE_ENTRY_(name, args_type, threads)                                                \
    static __global__ void __launch_bounds__(threads) name##_device(                               \
        const __grid_constant__ mps_work work_, const __grid_constant__ args_type args_)
#define MPS_THREAD_BOUND_(domain) (domain == MPS_DOMAIN_TEAMS ? 0 : (int)MPS_BLOCK_THREADS)

#define MPS_DEVICE_FOR_(name, args_type, domain)                                                   \
    MPS_DEVICE_ENTRY_(name, args_type, MPS_THREAD_BOUND_(domain)) {                                \
        mps_device_walk<domain, name##_visit, 1>(work_, &args_, NULL);                             \
    }
#define MPS_DEVICE_CODE_(function, finish, threads, scan_tile)                                     \
    { &mps_runtime, (const void *)(function), (const void *)(finish), threads, scan_tile }

#endif
