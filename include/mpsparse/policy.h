/* A policy says which indices a kernel runs over, and how. It is a plain value: make one with a
 * function below, then set any other field. Zero always lets the library choose, and the launch
 * checks everything. */
#ifndef MPSPARSE_POLICY_H
#define MPSPARSE_POLICY_H

#include <mpsparse/types.h>

#define MPS_AUTO 0

/* The most indices in one policy. */
#define MPS_MAX_INDICES (INT64_C(1) << 62)

typedef enum mps_domain {
    MPS_DOMAIN_RANGE,
    MPS_DOMAIN_RANGE_2D,
    MPS_DOMAIN_RANGE_3D,
    MPS_DOMAIN_TEAMS
} mps_domain;

/* How the host deals chunks to its threads. The GPU ignores it: there the resident blocks take
 * indices, tiles or teams in turn. */
typedef enum mps_schedule {
    MPS_SCHEDULE_STATIC, /* in turn; by default, one chunk a thread */
    MPS_SCHEDULE_DYNAMIC /* to whichever thread is free; by default, 64 chunks a thread */
} mps_schedule;

typedef struct mps_policy {
    mps_domain domain;
    int64_t begin[3], end[3]; /* `end` is excluded. A league is [0, end[0]). */

    mps_schedule schedule;
    /* Host: indices, tiles or teams in a chunk. A reduction or scan keeps one value a chunk, and
     * lengthens chunks so as to have at most 65536. The GPU ignores it. */
    int64_t chunk;

    /* For rank 2 and 3: the extents of a tile, which one host thread or one GPU block walks with
     * the last index fastest. */
    int64_t tile[3];

    /* Threads in a team. Host: at most the context's threads, and 1 by default. GPU: a team is a
     * block of team_size x vector_length threads, 128 by default. */
    int team_size;
    /* Lanes in each of a team's threads: a power of two up to 32. The host has one lane, and
     * leaves vector loops to the compiler. */
    int vector_length;
    /* Uninitialised memory that a team shares, aligned to 16 bytes. Host: at most 64 MiB. GPU:
     * shared memory, up to the most that a block can have. */
    int64_t scratch_bytes;

    /* A hint that each index is very little work. Host: uses a thread only for every 4096
     * indices. GPU: launches without first asking how many blocks can be resident. */
    bool light_weight;
    /* 0 maximises occupancy. With 1 to 100, the GPU keeps at most that percentage of a
     * multiprocessor's threads resident (but at least one block), by padding each block's shared
     * memory. The host ignores it. */
    int occupancy;
} mps_policy;

MPS_API mps_policy mps_range(int64_t begin, int64_t end);
MPS_API mps_policy mps_range_2d(int64_t begin0, int64_t end0, int64_t begin1, int64_t end1);
MPS_API mps_policy mps_range_3d(int64_t begin0, int64_t end0, int64_t begin1, int64_t end1,
                                int64_t begin2, int64_t end2);

/* `league_size` teams. The other two may be MPS_AUTO. */
MPS_API mps_policy mps_teams(int64_t league_size, int team_size, int vector_length);

#endif
