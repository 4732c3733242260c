/* The GPU's streaming loops. Each thread has several 16-byte loads in flight. */
#include "cuda/stream.cuh"
#include "streams.h"

enum {
    LOADS = 4
};

/* A variant is a block size. */
static unsigned threads_of(const bench_stream *job) {
    return 128u << job->variant;
}

static unsigned blocks_of(const bench_stream *job, int64_t words) {
    return (unsigned)(words / 2 / LOADS / threads_of(job));
}

static __device__ int64_t first_of_thread(void) {
    return (int64_t)blockIdx.x * blockDim.x * LOADS + threadIdx.x;
}

static __global__ void read_words(ulonglong2 *pairs) {
    unsigned long long sum = 0;
    for (int k = 0; k < LOADS; k++) {
        const ulonglong2 pair = __ldcs(pairs + first_of_thread() + k * blockDim.x);
        sum += pair.x + pair.y;
    }
    if (sum != 0) /* never, as the words are zero, but the compiler must keep the loads */
        pairs->x = sum;
}

static __global__ void copy_words(ulonglong2 *__restrict__ to,
                                  const ulonglong2 *__restrict__ from) {
    for (int k = 0; k < LOADS; k++)
        to[first_of_thread() + k * blockDim.x] = from[first_of_thread() + k * blockDim.x];
}

mps_status bench_cuda_read(void *state) {
    const bench_stream *job = (const bench_stream *)state;
    read_words<<<blocks_of(job, job->count), threads_of(job), 0, bench_stream_of(job->context)>>>(
        (ulonglong2 *)job->words);
    return bench_launched();
}

mps_status bench_cuda_copy(void *state) {
    const bench_stream *job = (const bench_stream *)state;
    copy_words<<<blocks_of(job, job->count / 2), threads_of(job), 0,
                 bench_stream_of(job->context)>>>((ulonglong2 *)(job->words + job->count / 2),
                                                  (const ulonglong2 *)job->words);
    return bench_launched();
}
