/* Solves op(A) x = b for every member of a square ensemble.
 *
 *     mps_solver_create(matrix, NULL, &solver);
 *     mps_solver_solve(solver, &b, &x, NULL, &report);
 *
 * A solver analyses its matrix once, and refreshes itself when the values change. Each member stops
 * by itself, and counts as solved only on its true residual r = b - op(A) x. A member that fails
 * does not disturb the others. docs/solvers.md helps with the choice of method. */
#ifndef MPSPARSE_SOLVER_H
#define MPSPARSE_SOLVER_H

#include <mpsparse/multigrid.h>
#include <mpsparse/product.h>

typedef struct mps_solver mps_solver;

typedef enum mps_method {
    /* Picks from symmetry, size and diagonal, and tries sturdier methods on members that fail. */
    MPS_METHOD_AUTO,
    MPS_METHOD_CG, /* for Hermitian definite members */
    MPS_METHOD_BICGSTAB,
    MPS_METHOD_GMRES, /* restarted and flexible */
    MPS_METHOD_LU,    /* sparse and direct; docs/direct.md describes it */
} mps_method;

typedef enum mps_precond {
    MPS_PRECOND_AUTO,
    MPS_PRECOND_NONE,
    MPS_PRECOND_JACOBI,
    MPS_PRECOND_BLOCK_JACOBI,
    MPS_PRECOND_CHEBYSHEV, /* a polynomial in the Jacobi-scaled matrix, for definite members */
    MPS_PRECOND_AMG,       /* smoothed aggregation, for elliptic problems; see multigrid.h */
    MPS_PRECOND_CALLBACK,
    MPS_PRECOND_ILU0, /* in the natural order, without pivoting */
} mps_precond;

/* How a Krylov method's work is laid over the device. */
typedef enum mps_solver_schedule {
    MPS_SCHEDULE_AUTO,
    MPS_SCHEDULE_WIDE, /* each step runs over all rows and members */
    /* A few members at a time iterate to the end in cache or on the chip. It needs a matrix, and
     * Jacobi or no preconditioner. */
    MPS_SCHEDULE_RESIDENT
} mps_solver_schedule;

/* How a member's solve ended. Norms are 2-norms. The first two count as solved. A member at the
 * iteration limit keeps its last iterate, and the x of any other that failed is NaN. */
typedef enum mps_member_status {
    /* |r| <= max(rtol |b|, atol). Unless atol decides, the same holds within a factor of 100 with
     * each row divided by its largest entry. */
    MPS_MEMBER_CONVERGED,
    /* rtol cannot be met in this precision: r is within a few roundings of |A||x| + |b|, and
     * |r| <= sqrt(rtol) |b|. */
    MPS_MEMBER_ROUNDING_LIMIT,
    MPS_MEMBER_ITERATION_LIMIT, /* or a cancellation, or rounding, ended it short of these */
    MPS_MEMBER_BREAKDOWN,       /* the method or the preconditioner does not suit the member */
    MPS_MEMBER_SINGULAR,        /* to working precision */
    MPS_MEMBER_NOT_FINITE,      /* an infinity or NaN was given, or arose */
    MPS_MEMBER_SKIPPED          /* not active; its x is unchanged, and it is no failure */
} mps_member_status;

/* Whose pivots LU ended up using for a system. Those of other methods count as shared. */
typedef enum mps_pivots {
    MPS_PIVOTS_SHARED, /* the representative member's */
    MPS_PIVOTS_GROUP,  /* those of another member that failed under the shared ones */
    MPS_PIVOTS_OWN     /* the member's own, found on the host */
} mps_pivots;

/* y = op(L) x for a user's linear map L, on members [first, first + the members of x). The vectors
 * are where the context computes, with members innermost, and may have several columns. Finished
 * members may hold anything. Work goes on the context's stream, and may use the context. Any status
 * but success ends the solve with that status and an empty report. */
typedef struct mps_linear_map {
    mps_status (*apply)(void *state, mps_op op, int64_t first, const mps_vector *x,
                        const mps_vector *y);
    void *state;
} mps_linear_map;

typedef struct mps_progress {
    int64_t iterations; /* so far, of the group of members being worked on */
    int64_t unfinished; /* systems, out of ... */
    int64_t systems;    /* ... columns x members */
} mps_progress;

/* Called now and then while a Krylov method iterates, and between LU's groups of members. Returning
 * false cancels the solve.
 *
 * With no `interval` it is called at every look at the residuals, so "auto" takes the wide
 * schedule. With one, the schedule stays free, and a shorter solve never calls it. It is called on
 * the caller's thread, and never during a GPU's resident launch. */
typedef struct mps_monitor {
    bool (*proceed)(void *state, const mps_progress *progress);
    void *state;
    double interval; /* the least seconds before each call */
} mps_monitor;

/* The zero value means the defaults. */
typedef struct mps_solver_options {
    mps_method method;
    mps_precond precond;
    mps_solver_schedule schedule;
    double rtol, atol;      /* if both are 0, rtol is 1e-8, or 1e-4 in single precision */
    int64_t max_iterations; /* at most, for each method; 10 x rows, but from 100 to 20,000 */
    int restart;            /* GMRES's basis: 30 vectors */
    int block_size;         /* block Jacobi's rows a block, at most 32: 4 */
    int degree;             /* Chebyshev's: 4 */
    /* Members are solved in groups whose scratch memory stays near this: 4 GiB. A group is never
     * less than one tile of members. */
    int64_t workspace_bytes;
    mps_amg_options amg;
    mps_linear_map preconditioner; /* the inverse of M. If set, `precond` is AUTO or CALLBACK. */
    mps_monitor monitor;
    /* LU keeps every member's factors if they fit in this: by default half of the host's memory, or
     * what the GPU grants. If not, or if told to discard them, it factors a few members at a time
     * in each solve. If even one member's do not fit, the solve is MPS_ERROR_MEMORY. */
    int64_t factor_bytes;
    bool discard_factors;
} mps_solver_options;

/* `options` may be NULL. The solver shares the matrix's values, and either may be destroyed first.
 * The values are not read until the first solve. */
MPS_API mps_status mps_solver_create(mps_crs *matrix, const mps_solver_options *options,
                                     mps_solver **solver);

/* A square operator that is known only by its products. To judge a member, its products with two
 * random vectors stand in for each row's largest entry. */
typedef struct mps_operator {
    mps_dtype dtype;
    int64_t rows, members;
    mps_linear_map product;
    mps_crs *approximation; /* optional: the matrix that preconditioners are built from */
} mps_operator;

MPS_API mps_status mps_solver_create_for_operator(mps_context *context, const mps_operator *map,
                                                  const mps_solver_options *options,
                                                  mps_solver **solver);

/* Accepts NULL. */
MPS_API void mps_solver_destroy(mps_solver *solver);

/* The zero value solves A x = b from x = 0, for all members. */
typedef struct mps_solve_options {
    mps_op op;             /* NONE, TRANSPOSE or ADJOINT */
    bool has_guess;        /* x holds a first guess */
    const uint8_t *active; /* on the host, one for each member of x: 0 skips it */
    /* Keeps the preconditioner or factors of older values. The answer is still that of the current
     * ones. Without this, a solver on borrowed values refreshes in every solve. Chebyshev's is
     * never kept, nor one under which a member ended with NaN. */
    bool keep_preconditioner;
    /* If set, on the host: x has `row_count` rows, which get these rows of the solutions. It then
     * holds no guess. LU makes whole solutions for only a group of members at a time. */
    const int64_t *rows;
    int64_t row_count;
} mps_solve_options;

/* The arrays are on the host, as [column][member]. They are the solver's, and last until its next
 * solve. */
typedef struct mps_solve_report {
    int64_t columns, members;
    const int32_t *status;     /* mps_member_status */
    const int32_t *iterations; /* of all methods tried */
    const double *residual;    /* the true |r| / |b| */
    const int32_t *methods;    /* the mps_method that gave each result */
    int64_t failed;            /* systems that are neither solved nor skipped */
    int64_t retried;           /* systems that went on to a sturdier method */
    mps_method method;         /* these three were tried first */
    mps_precond precond;
    mps_solver_schedule schedule;
    const int32_t *pivots; /* mps_pivots */
    int64_t repivoted;     /* systems whose pivots are not the shared ones */
} mps_solve_report;

/* b and x are rows x columns x members, with the matrix's type and device and any strides, and may
 * overlap. A matrix or a b with one member broadcasts to the members of x. `options` and `report`
 * may be NULL.
 *
 * Returns MPS_ERROR_UNSOLVED if a member failed, and MPS_ERROR_CANCELLED if the monitor said so;
 * x and the report are then complete too. The call waits for the device. A repeated solve allocates
 * nothing, unless "auto" goes on or switches to another method. */
MPS_API mps_status mps_solver_solve(mps_solver *solver, const mps_vector *b, const mps_vector *x,
                                    const mps_solve_options *options, mps_solve_report *report);

/* Each member's determinant, as sign exp(log), into host arrays. The method must be LU. A member
 * with a zero pivot gets 0 and -infinity, and one that is not finite NaN. The call waits, and ends
 * the life of the last report. */
MPS_API mps_status mps_solver_log_determinant(mps_solver *solver, mps_complex128 *signs,
                                              double *logs);

/* Names such as "bicgstab", "block_jacobi" and "rounding_limit". NULL past the last value. */
MPS_API const char *mps_method_name(mps_method method);
MPS_API const char *mps_precond_name(mps_precond precond);
MPS_API const char *mps_member_status_name(mps_member_status status);

static inline bool mps_member_is_solved(int32_t status) {
    return status == MPS_MEMBER_CONVERGED || status == MPS_MEMBER_ROUNDING_LIMIT;
}

#endif
