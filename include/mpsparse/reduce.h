/* parallel_reduce and parallel_scan, for kernels as in parallel.h. Under nvcc this header brings in
 * CUB, which takes seconds to compile, so mpsparse.h leaves it out.
 *
 * The same input, policy, build, device and thread count give the same bits, under either schedule.
 */
#ifndef MPSPARSE_REDUCE_H
#define MPSPARSE_REDUCE_H

#include <mpsparse/detail/reduce.h>
#include <mpsparse/parallel.h>
#include <mpsparse/reducers.h>

/* The body joins its index's term into `*partial`, a value of the reducer's:
 *
 *     MPS_REDUCE_KERNEL(dot, dot_args, mps_sum_f64, args, i, sum) {
 *         *sum += MPS_AT(double, args->x, i) * MPS_AT(double, args->y, i);
 *     }
 *
 * In a team, each thread has a partial, and only its lane 0's counts. */
#define MPS_REDUCE_KERNEL(name, args_type, reducer, args, i, partial)                              \
    MPS_REDUCE_(name, args_type, reducer, RANGE, args, partial, i)
#define MPS_REDUCE_KERNEL_2D(name, args_type, reducer, args, i, j, partial)                        \
    MPS_REDUCE_(name, args_type, reducer, RANGE_2D, args, partial, i, j)
#define MPS_REDUCE_KERNEL_3D(name, args_type, reducer, args, i, j, k, partial)                     \
    MPS_REDUCE_(name, args_type, reducer, RANGE_3D, args, partial, i, j, k)
#define MPS_TEAM_REDUCE_KERNEL(name, args_type, reducer, args, team, partial)                      \
    MPS_REDUCE_(name, args_type, reducer, TEAMS, args, partial, team)

/* Overwrites `*result`, one value in `space`; an empty policy gives the identity. On a GPU the call
 * waits for a result on the host, and not for one left on the device. Errors are as in
 * mps_parallel_for. */
MPS_API mps_status mps_parallel_reduce(mps_context *context, const char *label, mps_policy policy,
                                       const mps_kernel *kernel, const void *args, void *result,
                                       mps_space space);

/* A scan over a range has two bodies. The first returns an index's term; it may be called twice.
 * The second is called once for each index, after that index's term is read, with the join of the
 * terms `before` it (the exclusive scan) and `through` it (the inclusive scan):
 *
 *     MPS_SCAN_KERNEL(offsets, count_args, mps_sum_i64, args, i) {
 *         return MPS_AT(int64_t, args->counts, i);
 *     }
 *     MPS_SCAN_OUTPUT(offsets, args, i, before, through) {
 *         MPS_AT(int64_t, args->counts, i) = before;
 *     }
 */
#define MPS_SCAN_KERNEL(name, args_type, reducer, args, i)                                         \
    MPS_SCAN_(name, args_type, reducer, args, i)
#define MPS_SCAN_OUTPUT(name, args, i, before, through)                                            \
    MPS_INLINE void name##_output(MPS_UNUSED_ const name##_args_ *args, MPS_PARAMETERS_RANGE(i),   \
                                  MPS_UNUSED_ const name##_value_ before,                          \
                                  MPS_UNUSED_ const name##_value_ through)

/* `total` gets the join of all terms, as the result of a reduction does. It may be NULL. */
MPS_API mps_status mps_parallel_scan(mps_context *context, const char *label, mps_policy policy,
                                     const mps_kernel *kernel, const void *args, void *total,
                                     mps_space space);

#endif
