/* The benchmarks' ensembles. A workload is a pattern and a rule for any number of members' values,
 * which depend on neither the thread count nor the other members.
 *
 *   diffusion3d, diffusion2d   Q1 elements for -div(kappa grad u) = 1, with a log-normal kappa
 *   collision                  an implicit drift-diffusion step: 9-point and nonsymmetric
 *   kinetics                   I - gamma J for a reaction network: small and 40% full
 *   powerlaw                   heavy-tailed row lengths and random columns; for products only
 *   network                    an implicit diffusion step on such a graph: irregular and solvable
 *   a Matrix Market file       its real part, with each member's rows and columns rescaled */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include "timing.h"

typedef struct bench_workload {
    mps_context *context;
    const struct bench_generator *generator;
    int64_t size; /* the side of a grid, or else the rows */
    mps_graph *graph;
    mps_csr csr;       /* on the host */
    bool is_symmetric; /* exactly, and positive definite too */
    mps_view original; /* a file's own values */
} bench_workload;

#ifdef __cplusplus
extern "C" {
#endif

/* `name` is one of those above or the path of a file. A size of 0 takes the workload's usual one.
 */
bench_workload bench_workload_open(mps_context *context, const char *name, int64_t size);

/* Accepts a zeroed workload. */
void bench_workload_close(bench_workload *workload);

/* These return doubles on the host, members innermost, for mps_view_destroy: the values
 * (entries, members) and the right-hand sides (rows, members). */
mps_view bench_workload_values(const bench_workload *workload, int64_t members);
mps_view bench_workload_rhs(const bench_workload *workload, int64_t members);

/* An affine ensemble takes a workload's first members as its terms, and these coefficients
 * (terms, members). */
mps_view bench_affine_coefficients(mps_context *context, int64_t terms, int64_t members);

/* An uninitialised host array (rows, members), members innermost. */
mps_view bench_host_array(mps_context *context, mps_dtype dtype, int64_t rows, int64_t members);

/* A seeded vector (rows, columns, members) on the host, with all parts between -1 and 1. The type
 * is MPS_FLOAT64 or MPS_COMPLEX128. */
mps_view bench_random_vector(mps_context *context, mps_dtype dtype, int64_t rows, int64_t columns,
                             int64_t members);

#ifdef __cplusplus
}
#endif

#endif
