/* Users' kernels, and parallel_for. Reductions and scans are in reduce.h.
 *
 * A kernel is an argument struct and a body, written in the common subset of C and C++:
 *
 *     typedef struct { mps_view x; double factor; } scale_args;
 *
 *     MPS_KERNEL(scale, scale_args, args, i) {
 *         MPS_AT(double, args->x, i) *= args->factor;
 *     }
 *
 *     const scale_args args = {x, 2.0};
 *     mps_parallel_for(context, "scale x", mps_range(0, n), &scale, &args);
 *
 * Compiled by cc, which needs no OpenMP flag, it runs on host contexts. Compiled by `nvcc -x cu`,
 * it runs on both. The struct is copied bit for bit, so what the body reaches through it must be in
 * the context's memory. Any number of kernels may share one struct. A body must not call the
 * library's functions on a context. */
#ifndef MPSPARSE_PARALLEL_H
#define MPSPARSE_PARALLEL_H

#include <mpsparse/atomic.h>
#include <mpsparse/detail/launch.h>

/* Each defines `static const mps_kernel name` for one kind of policy. In the body that follows,
 * `args` is a `const args_type *`, the indices are int64_t, and `team` is a `const mps_team *`. */
#define MPS_KERNEL(name, args_type, args, i) MPS_FOR_(name, args_type, RANGE, args, i)
#define MPS_KERNEL_2D(name, args_type, args, i, j) MPS_FOR_(name, args_type, RANGE_2D, args, i, j)
#define MPS_KERNEL_3D(name, args_type, args, i, j, k)                                              \
    MPS_FOR_(name, args_type, RANGE_3D, args, i, j, k)
#define MPS_TEAM_KERNEL(name, args_type, args, team) MPS_FOR_(name, args_type, TEAMS, args, team)

/* Runs the body once for each index, or on each thread of each team, in no promised order. On a GPU
 * it does not wait; `args` may be reused at once. A NULL label takes the kernel's name.
 *
 * MPS_ERROR_ARGUMENT: a reversed range, an occupancy outside 0 to 100, or a policy of another kind
 * than the kernel's. MPS_ERROR_LIMIT: a team or its scratch is too large. MPS_ERROR_SPACE: the
 * context is a GPU, and nvcc did not compile the kernel. */
MPS_API mps_status mps_parallel_for(mps_context *context, const char *label, mps_policy policy,
                                    const mps_kernel *kernel, const void *args);

typedef struct mps_team_limits {
    int threads;           /* the largest team_size; on a GPU, team_size x vector_length */
    int64_t scratch_bytes; /* the most scratch */
} mps_team_limits;

/* The limits for a team kernel, which on a GPU depend on its registers and shared memory. */
MPS_API mps_status mps_kernel_team_limits(mps_context *context, const mps_kernel *kernel,
                                          mps_team_limits *limits);

#endif
