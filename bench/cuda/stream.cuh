/* For the benchmarks' own kernels, which go on the context's stream. */
#ifndef BENCH_STREAM_CUH
#define BENCH_STREAM_CUH

#include "timing.h"

static inline cudaStream_t bench_stream_of(const mps_context *context) {
    return (cudaStream_t)mps_context_get_info(context).stream;
}

/* Ends the program if the latest launch failed. */
static inline mps_status bench_launched(void) {
    const cudaError_t error = cudaGetLastError();
    if (error != cudaSuccess)
        bench_fail("a benchmark's kernel failed: %s", cudaGetErrorString(error));
    return MPS_SUCCESS;
}

#endif
