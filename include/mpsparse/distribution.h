/* What a layer that spreads rows over processes is built from: moving rows of vectors, measuring
 * rows of matrices, and joining solvers. mpsparse/mpi.h is such a layer, and its users need none of
 * this. Vectors follow the rules of blas.h, except that a call's input and output must not overlap.
 */
#ifndef MPSPARSE_DISTRIBUTION_H
#define MPSPARSE_DISTRIBUTION_H

#include <mpsparse/solver.h>

/* The GPUs that contexts can open: 0 without a driver, or in a build without CUDA. */
MPS_API int mps_gpu_count(void);

/* Sets the text of mps_context_error, for a callback or a layer that reports a failure. */
MPS_API __attribute__((format(printf, 2, 3))) void mps_context_set_error(mps_context *context,
                                                                         const char *format, ...);

/* As mps_graph_create, for matrices that pick their values out of a longer array: the pattern's
 * input k is value places[k] out of `inputs`. The places increase, and are on the host. The other
 * values are ignored, and mps_crs_get_inputs gives -1 for them. */
MPS_API mps_status mps_graph_create_part(mps_context *context, const mps_pattern *pattern,
                                         const int32_t *places, int64_t inputs, mps_graph **graph);

/* How terms are combined. Maxima are of real quantities that are not negative, and NaN wins. */
typedef enum mps_join {
    MPS_JOIN_SUM,
    MPS_JOIN_MAX
} mps_join;

/* A list of `count` out of `rows` rows, in any order and with repeats if need be. */
typedef struct mps_row_map mps_row_map;

/* Checks and copies `list`, which is on the host. */
MPS_API mps_status mps_row_map_create(mps_context *context, int64_t rows, int64_t count,
                                      const int32_t *list, mps_row_map **map);

/* Accepts NULL. */
MPS_API void mps_row_map_destroy(mps_row_map *map);

/* y[k] = x[list[k]]. */
MPS_API mps_status mps_row_map_gather(const mps_row_map *map, const mps_vector *x,
                                      const mps_vector *y);

/* Joins each x[k] into y[list[k]], in the order of the list. Only a map's first scatter allocates.
 */
MPS_API mps_status mps_row_map_scatter(mps_row_map *map, mps_join join, const mps_vector *x,
                                       const mps_vector *y);

/* mps_crs_apply on members [first, first + those of y), with no range to allocate. A matrix with
 * one member broadcasts. */
MPS_API mps_status mps_crs_apply_members(const mps_crs *matrix, mps_op op, int64_t first,
                                         mps_coefficient alpha, const mps_vector *x,
                                         mps_coefficient beta, const mps_vector *y);

/* Likewise, y_i = the sum or the largest over j of |op(A)_ij| |x_j|. */
MPS_API mps_status mps_crs_multiply_moduli(const mps_crs *matrix, mps_op op, int64_t first,
                                           mps_join join, const mps_vector *x, const mps_vector *y);

/* A solver joins at most this many scalars of its type at once for each system. */
#define MPS_MAX_JOINED 8

typedef struct mps_distribution {
    /* Joins totals in place with those of the other processes, and gives all of them the same
     * bits. They are scalars where the context computes: `sums` to add, followed by `maxima`. */
    mps_status (*all_reduce)(void *state, mps_context *context, mps_dtype dtype, void *totals,
                             int64_t sums, int64_t maxima);
    void *state;
    mps_linear_map moduli[2]; /* the whole operator's mps_crs_multiply_moduli, by mps_join */
    int64_t most_rows;        /* that any process holds */
} mps_distribution;

/* Whether a system ended with NaN for its x. An old preconditioner may be the cause. */
static inline bool mps_any_broke_down(const mps_solve_report *report) {
    for (int64_t k = 0; report->failed && k < report->columns * report->members; k++)
        if (report->status[k] > MPS_MEMBER_ITERATION_LIMIT &&
            report->status[k] < MPS_MEMBER_SKIPPED)
            return true;
    return false;
}

/* The max_iterations that a solver on so many rows takes by default. */
MPS_API int64_t mps_default_iterations(int64_t rows);

/* Makes a new solver for an operator one of several that each hold some of its rows, and whose
 * approximations are the diagonal blocks. Given the same options on the same kind of device, they
 * all call their callbacks in the same order and on the same members, and give the same report.
 * The defaults that count rows count only the solver's own, so set max_iterations.
 *
 * Members are judged as those of a matrix are. Chebyshev's polynomial is in the whole operator, and
 * the other preconditioners are those of the block. */
MPS_API mps_status mps_solver_distribute(mps_solver *solver, const mps_distribution *distribution);

/* z = op(M)^-1 r for the preconditioner that the solver's options name, refreshed if need be. The
 * arguments are those of an mps_linear_map. */
MPS_API mps_status mps_solver_precondition(mps_solver *solver, mps_op op, int64_t first,
                                           bool keep_preconditioner, const mps_vector *r,
                                           const mps_vector *z);

#endif
