/* The CUDA back end: a GPU, a stream, and memory on both sides of the bus. */
#include "exec/backend.h"
#include "exec/profile.h"

#include "cuda/launch.cuh"
#include <mpsparse/distribution.h>

static cudaStream_t stream_of(const mps_context *context) {
    return (cudaStream_t)context->gpu.stream;
}

mps_status mps_cuda_check(mps_context *context, const char *what, cudaError_t error) {
    if (error == cudaSuccess)
        return MPS_SUCCESS;
    cudaGetLastError(); /* reported here, so not again by a later call */
    return MPS_FAIL(
        context, error == cudaErrorMemoryAllocation ? MPS_ERROR_MEMORY : MPS_ERROR_DEVICE,
        "%s failed on GPU %d: %s", what, context->gpu.ordinal, cudaGetErrorString(error));
}

static int cuda_enter(const mps_context *context) {
    int previous = context->gpu.ordinal;
    cudaGetDevice(&previous);
    if (previous != context->gpu.ordinal)
        cudaSetDevice(context->gpu.ordinal);
    return previous;
}

static void cuda_leave(const mps_context *context, int previous) {
    if (previous != context->gpu.ordinal)
        cudaSetDevice(previous);
}

/* Ends a call that began with cuda_enter. */
static mps_status finish(mps_context *context, int previous, const char *what, cudaError_t error) {
    cuda_leave(context, previous);
    return mps_cuda_check(context, what, error);
}

int mps_gpu_count(void) {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

static mps_status cuda_open(mps_context *context, const mps_context_options *options) {
    int count = 0;
    const cudaError_t found = cudaGetDeviceCount(&count);
    if (found == cudaErrorInsufficientDriver)
        return MPS_FAIL(context, MPS_ERROR_NO_DEVICE,
                        "no GPU: the NVIDIA driver is missing, or older than CUDA %d.%d",
                        CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    if (found != cudaSuccess)
        return MPS_FAIL(context, MPS_ERROR_NO_DEVICE, "no GPU: %s", cudaGetErrorString(found));
    if (options->gpu < 0 || options->gpu >= count)
        return MPS_FAIL(context, MPS_ERROR_NO_DEVICE, "no GPU %d: this machine has %d",
                        options->gpu, count);

    context->space = MPS_SPACE_DEVICE;
    context->target = MPS_TARGET_CUDA;
    context->gpu.ordinal = options->gpu;
    context->gpu.stream = options->stream;
    cudaDeviceProp device;
    MPS_TRY(mps_cuda_check(context, "reading the device's properties",
                           cudaGetDeviceProperties(&device, options->gpu)));
    snprintf(context->name, sizeof context->name, "%.63s", device.name);
    context->cache_bytes = device.l2CacheSize;
    context->gpu.multiprocessors = device.multiProcessorCount;
    context->gpu.resident_threads = device.maxThreadsPerMultiProcessor;
    context->gpu.shared_bytes = (int)device.sharedMemPerBlockOptin;

    const int previous = cuda_enter(context);
    cudaEvent_t event = NULL;
    const cudaError_t error = cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    context->gpu.event = event;
    return finish(context, previous, "opening the device", error);
}

static void cuda_close(mps_context *context) {
    cudaEventDestroy((cudaEvent_t)context->gpu.event);
}

static mps_status cuda_fence(mps_context *context) {
    const int previous = cuda_enter(context);
    return finish(context, previous, "queued work", cudaStreamSynchronize(stream_of(context)));
}

static mps_status cuda_set_stream(mps_context *context, void *stream) {
    if (stream == context->gpu.stream)
        return MPS_SUCCESS;
    const cudaEvent_t event = (cudaEvent_t)context->gpu.event;
    const int previous = cuda_enter(context);
    cudaError_t error = cudaEventRecord(event, stream_of(context));
    if (error == cudaSuccess)
        error = cudaStreamWaitEvent((cudaStream_t)stream, event);
    if (error == cudaSuccess)
        context->gpu.stream = stream;
    return finish(context, previous, "changing the stream", error);
}

static void *cuda_allocate(mps_space space, size_t bytes) {
    void *block = NULL;
    const cudaError_t error =
        space == MPS_SPACE_DEVICE ? cudaMalloc(&block, bytes) : cudaMallocHost(&block, bytes);
    if (error == cudaSuccess)
        return block;
    cudaGetLastError();
    return NULL;
}

/* Both calls wait for queued work that may use the block. */
static void cuda_release(mps_space space, void *block) {
    if (space == MPS_SPACE_DEVICE)
        cudaFree(block);
    else
        cudaFreeHost(block);
}

static mps_status cuda_zero(mps_context *context, void *block, size_t bytes) {
    const int previous = cuda_enter(context);
    return finish(context, previous, "zeroing memory",
                  cudaMemsetAsync(block, 0, bytes, stream_of(context)));
}

static mps_status cuda_copy(mps_context *context, void *to, const void *from, size_t bytes) {
    const int previous = cuda_enter(context);
    return finish(context, previous, "a copy",
                  cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_of(context)));
}

mps_status mps_cuda_launch(mps_context *context, const char *label, const void *kernel,
                           mps_cuda_shape shape, const void *args) {
    if (context->serial && shape.any_shape)
        shape.grid = shape.block = dim3(1);
    const mps_launch_shape launched = {(int64_t)shape.grid.x * shape.grid.y * shape.grid.z,
                                       {(int)shape.block.x, (int)shape.block.y, (int)shape.block.z},
                                       (int)shape.shared_bytes};
    context->last_launch = launched;
    void *arguments[] = {(void *)args};
    const double start = mps_launch_begin(context, label);
    const int previous = cuda_enter(context);
    const cudaError_t error = cudaLaunchKernel(kernel, shape.grid, shape.block, arguments,
                                               shape.shared_bytes, stream_of(context));
    return mps_launch_end(context, label, start, finish(context, previous, label, error));
}

extern "C" const mps_backend mps_cuda_backend = {
    .open = cuda_open,
    .close = cuda_close,
    .enter = cuda_enter,
    .leave = cuda_leave,
    .fence = cuda_fence,
    .set_stream = cuda_set_stream,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .zero = cuda_zero,
    .copy = cuda_copy,
    .copy_strided = mps_cuda_copy_strided,
};
