/* The CUDA back end: a GPU, a stream, and memory on both sides of the bus. */
#include "exec/backend.h"
#include "exec/profile.h"

#include "cuda/launch.cuh"
#include <cuda.h>
#include <dlfcn.h>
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

/* A thread that has used no GPU reports GPU 0 as its device, but cudaSetDevice(0) would open that
 * GPU: it takes memory there, and fails if another process has it exclusively. Only the driver can
 * tell such a thread from one that is on GPU 0, and put it back as it was. */
enum {
    UNBOUND = -1
};

/* The library must load without the driver, so it cannot link to it. */
static void *driver_call(const char *name) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    return driver ? dlsym(driver, name) : NULL;
}

static bool is_unbound(void) {
    static const auto get_current = (decltype(&cuCtxGetCurrent))driver_call("cuCtxGetCurrent");
    CUcontext current = NULL;
    return get_current && get_current(&current) == CUDA_SUCCESS && !current;
}

static void unbind(void) {
    static const auto set_current = (decltype(&cuCtxSetCurrent))driver_call("cuCtxSetCurrent");
    if (set_current)
        set_current(NULL);
}

static int cuda_enter(const mps_context *context) {
    const int own = context->gpu.ordinal;
    int previous = UNBOUND;
    if (!is_unbound())
        cudaGetDevice(&previous);
    if (previous != own)
        cudaSetDevice(own);
    return previous == UNBOUND && own == 0 ? own : previous; /* GPU 0 is what it reported before */
}

static void cuda_leave(const mps_context *context, int previous) {
    if (previous == UNBOUND)
        unbind();
    else if (previous != context->gpu.ordinal)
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
    const int previous = cuda_enter(context);
    cudaEventDestroy((cudaEvent_t)context->gpu.event);
    cuda_leave(context, previous);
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
