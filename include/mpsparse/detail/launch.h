/* What the kernel macros stamp, and what it shares with the library. Not an interface.
 *
 * The library checks a policy, cuts it into items (indices, tiles or teams) and owns the threads.
 * The stamped code holds only the loops into which a body is inlined. */
#ifndef MPSPARSE_DETAIL_LAUNCH_H
#define MPSPARSE_DETAIL_LAUNCH_H

#include <mpsparse/context.h>
#include <mpsparse/kernel.h>
#include <mpsparse/policy.h>
#include <mpsparse/team.h>

enum {
    MPS_BLOCK_THREADS = 256 /* in a GPU block, except a team's or a scan's */
};

typedef enum mps_pattern_kind {
    MPS_PARALLEL_FOR,
    MPS_PARALLEL_REDUCE,
    MPS_PARALLEL_SCAN
} mps_pattern_kind;

/* A checked policy. A range of rank 1 or 2, or a league, has extent 1 on the leading axes. */
typedef struct mps_work {
    int64_t items;
    int64_t begin[3], extent[3], tile[3], tiles[3];
    void *partials, *result; /* on the GPU: what blocks pass on, and where the total goes */
} mps_work;

/* Where a body is called. */
typedef struct mps_point {
    int64_t index[3];
    const mps_team *team;
} mps_point;

/* A host thread's run of items. */
typedef struct mps_chunk {
    int64_t begin, end;
    void *partial; /* the running value of a reduction or scan */
    bool outputs;  /* whether a scan knows its prefix, and so calls the output body */
    mps_team team;
} mps_chunk;

/* A program has its own copy of the CUDA runtime, and only that copy knows its kernels. So the
 * library reaches them through these calls, which return an error's text or NULL. */
typedef struct mps_runtime_calls {
    const char *(*launch)(const void *function, const mps_launch_shape *shape, void *stream,
                          void **parameters);
    const char *(*count_resident)(const void *function, int threads, int shared_bytes, int *blocks);
    /* Lets the function use all of a block's shared memory, and gives what it can ask for. */
    const char *(*open_limits)(const void *function, int block_bytes, int *threads, int *bytes);
    /* Waits, and fetches and clears the bounds check's record. NULL where the check is off. */
    const char *(*take_fault)(void *stream, mps_fault *fault);
} mps_runtime_calls;

typedef struct mps_device_code {
    const mps_runtime_calls *calls; /* NULL where cc compiled the kernel */
    const void *function;           /* takes an mps_work and the arguments */
    const void *finish;             /* joins a reduction's partials */
    int threads, scan_tile;
} mps_device_code;

typedef struct mps_kernel {
    const char *name;
    mps_pattern_kind pattern;
    mps_domain domain;
    void (*run_chunk)(const mps_work *work, const void *args, const mps_chunk *chunk);
    size_t value_size;
    void (*identity)(void *value);
    void (*join)(void *into, const void *other);
    mps_device_code device;
} mps_kernel;

typedef void mps_visit(const void *args, mps_point point, void *partial);

/* The first index and the extents of tile number `item`. */
MPS_INLINE void mps_find_tile(const mps_work *work, int64_t item, int64_t first[3],
                              int64_t extent[3]) {
    const int64_t row = item / work->tiles[2];
    const int64_t place[3] = {row / work->tiles[1], row % work->tiles[1], item % work->tiles[2]};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t offset = place[axis] * work->tile[axis];
        const int64_t left = work->extent[axis] - offset;
        first[axis] = work->begin[axis] + offset;
        extent[axis] = left < work->tile[axis] ? left : work->tile[axis];
    }
}

#define MPS_HOST_INLINE_ static inline __attribute__((always_inline))

/* The host's loops. `domain` and `visit` are constants, so one loop remains, around the body. */
MPS_HOST_INLINE_ void mps_host_walk(mps_domain domain, mps_visit *visit, const mps_work *work,
                                    const void *args, const mps_chunk *chunk, void *partial) {
    mps_team team = chunk->team;
    mps_point at = {{0, 0, 0}, &team};
    if (domain == MPS_DOMAIN_RANGE) {
        const int64_t end = work->begin[2] + chunk->end;
        for (at.index[2] = work->begin[2] + chunk->begin; at.index[2] < end; at.index[2]++)
            visit(args, at, partial);
    } else if (domain == MPS_DOMAIN_TEAMS) {
        team.lane = 0;
        team.lanes = 1;
        for (team.league_rank = chunk->begin; team.league_rank < chunk->end; team.league_rank++) {
            visit(args, at, partial);
            mps_team_barrier(&team); /* the next team reuses the scratch */
        }
    } else {
        for (int64_t item = chunk->begin; item < chunk->end; item++) {
            int64_t first[3];
            int64_t extent[3];
            mps_find_tile(work, item, first, extent);
            for (at.index[0] = first[0]; at.index[0] < first[0] + extent[0]; at.index[0]++)
                for (at.index[1] = first[1]; at.index[1] < first[1] + extent[1]; at.index[1]++)
                    for (at.index[2] = first[2]; at.index[2] < first[2] + extent[2]; at.index[2]++)
                        visit(args, at, partial);
        }
    }
}

/* For each domain, a body's parameters after `args`, and their values at a point. */
#define MPS_UNUSED_ __attribute__((unused))
#define MPS_PARAMETERS_RANGE(i) MPS_UNUSED_ const int64_t i
#define MPS_PARAMETERS_RANGE_2D(i, j) MPS_PARAMETERS_RANGE(i), MPS_PARAMETERS_RANGE(j)
#define MPS_PARAMETERS_RANGE_3D(i, j, k) MPS_PARAMETERS_RANGE_2D(i, j), MPS_PARAMETERS_RANGE(k)
#define MPS_PARAMETERS_TEAMS(team) MPS_UNUSED_ const mps_team *team
#define MPS_PLACE_RANGE(at) at.index[2]
#define MPS_PLACE_RANGE_2D(at) at.index[1], at.index[2]
#define MPS_PLACE_RANGE_3D(at) at.index[0], at.index[1], at.index[2]
#define MPS_PLACE_TEAMS(at) at.team

#ifdef __CUDACC__
#include <mpsparse/detail/launch.cuh>
#define MPS_VISIT_ MPS_INLINE
#else
/* Not always_inline, which gcc refuses through a pointer at some optimisation levels. */
#define MPS_VISIT_ static inline
#define MPS_DEVICE_FOR_(name, args_type, domain)
#define MPS_DEVICE_CODE_(function, finish, threads, scan_tile)                                     \
    { NULL, NULL, NULL, 0, 0 }
#endif

/* The host's entry copies the arguments, so that no store of the body's can alias them. */
/* clang-format off */
#define MPS_FOR_(name, args_type, domain, args, ...)                                               \
    MPS_INLINE void name##_body(const args_type *args, MPS_PARAMETERS_##domain(__VA_ARGS__));      \
    MPS_VISIT_ void name##_visit(const void *args_, mps_point at_, MPS_UNUSED_ void *partial_) {   \
        name##_body((const args_type *)args_, MPS_PLACE_##domain(at_));                            \
    }                                                                                              \
    static void name##_chunk(const mps_work *work_, const void *args_, const mps_chunk *chunk_) {  \
        const args_type copy_ = *(const args_type *)args_;                                         \
        mps_host_walk(MPS_DOMAIN_##domain, name##_visit, work_, &copy_, chunk_, NULL);             \
    }                                                                                              \
    MPS_DEVICE_FOR_(name, args_type, MPS_DOMAIN_##domain)                                          \
    static const mps_kernel name = {                                                               \
        #name, MPS_PARALLEL_FOR, MPS_DOMAIN_##domain, name##_chunk, 0, NULL, NULL,                 \
        MPS_DEVICE_CODE_(name##_device, NULL, MPS_BLOCK_THREADS, 0)};                              \
    MPS_INLINE void name##_body(MPS_UNUSED_ const args_type *args,                                 \
                                MPS_PARAMETERS_##domain(__VA_ARGS__))
/* clang-format on */

#endif
