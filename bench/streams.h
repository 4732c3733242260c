/* The streaming loops behind bench_measure_bandwidth. No one loop is the fastest on every machine,
 * so each has variants. */
#ifndef BENCH_STREAMS_H
#define BENCH_STREAMS_H

#include "timing.h"

typedef struct bench_stream {
    mps_context *context;
    uint64_t *words; /* a read covers them all; a copy moves the first half to the second */
    int64_t count;
    int variant;
} bench_stream;

enum {
    BENCH_CUDA_VARIANTS = 4
};

#ifdef __cplusplus
extern "C" {
#endif

bench_call bench_cuda_read, bench_cuda_copy;

#ifdef __cplusplus
}
#endif

#endif
