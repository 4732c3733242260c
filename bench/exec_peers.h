/* What users' for, reduce and scan are timed against. */
#ifndef BENCH_EXEC_PEERS_H
#define BENCH_EXEC_PEERS_H

#include "timing.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    EXEC_SCRATCH_BYTES = 1 << 20
};

typedef struct exec_case {
    mps_view x, y;
    int64_t n;
    void *scratch; /* for a peer, where the context computes */
} exec_case;

/* On an exec_case: y += 2 x; the sum of x into the end of y; the inclusive sums of x into y. */
typedef struct exec_peer {
    const char *name;
    bench_call *calls[3];
} exec_peer;

extern const exec_peer openmp_peer, cub_peer;

#ifdef __cplusplus
}
#endif

#endif
