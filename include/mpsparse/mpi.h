/* Ensembles over MPI ranks: libmpsparse_mpi. docs/distributed.md is the guide.
 *
 * Rows across ranks: each rank holds a run of a matrix's rows, in the order of the ranks, and the
 * same run of every vector, as an ordinary mps_vector. A rank may hold none.
 * Members across ranks: each rank works on members of its own, and only statistics communicate.
 *
 * The library never initialises or finalises MPI, and calls it only from the calling thread. Calls
 * are collective unless they say otherwise. A failure on any rank is returned by all, with the
 * status and the message of the lowest rank that failed. The exceptions are a NULL graph, matrix
 * or solver and a null communicator, which leave no way to reach the others. */
#ifndef MPSPARSE_MPI_H
#define MPSPARSE_MPI_H

#include <mpi.h>
#include <mpsparse/context.h>
#include <mpsparse/solver.h>

/* As mps_context_create, except that a CUDA context takes the GPU that the rank's place on its node
 * gives it. Ranks share GPUs in turn if there are too few. */
MPS_API mps_status mps_mpi_context_create(MPI_Comm comm, const mps_context_options *options,
                                          mps_context **context, mps_message *why);

/* Makes the status of a call that each rank made by itself a collective one. */
MPS_API mps_status mps_mpi_agree(mps_context *context, MPI_Comm comm, mps_status status);

/* A distributed pattern with its halo plan. Its matrices and their solvers share its buffers and a
 * duplicate of the communicator, so all ranks must call them in one order. */
typedef struct mps_mpi_graph mps_mpi_graph;

/* How a halo leaves the memory where the context computes. */
typedef enum mps_mpi_transport {
    MPS_TRANSPORT_AUTO,   /* direct on the host, and on a GPU if MPI says that it is CUDA-aware */
    MPS_TRANSPORT_STAGED, /* through pinned memory */
    MPS_TRANSPORT_DIRECT  /* for a CUDA-aware MPI that does not say so */
} mps_mpi_transport;

/* `pattern` holds this rank's rows, numbered from its first, with global column indices. Its
 * `columns` is this rank's share of the columns: the rows of x that it holds in y = A x. Global
 * sizes are 64-bit, and the limits of mps_graph_create apply to each rank's part. */
MPS_API mps_status mps_mpi_graph_create(mps_context *context, MPI_Comm comm,
                                        const mps_pattern *pattern, mps_mpi_transport transport,
                                        mps_mpi_graph **graph);

/* The destroy calls accept NULL, and may come in any order. They do not wait for other ranks. */
MPS_API void mps_mpi_graph_destroy(mps_mpi_graph *graph);

/* What this rank has sent so far for products and solves. */
typedef struct mps_mpi_traffic {
    int64_t exchanges, messages, bytes; /* of halos */
    int64_t all_reduces;
} mps_mpi_traffic;

typedef struct mps_mpi_graph_info {
    int64_t global_rows, first_row, rows;
    int64_t global_columns, first_column, columns;
    int64_t ghosts;               /* the columns of other ranks that this one's rows reach ... */
    const int64_t *ghost_columns; /* ... in increasing order, from 0 */
    int64_t border_rows;          /* the rows that reach them ... */
    const int32_t *border_list;   /* ... in increasing order, from this rank's first */
    int neighbours;
    mps_mpi_transport transport; /* never AUTO */
    mps_mpi_traffic traffic;
} mps_mpi_graph_info;

/* Not collective. The arrays are the graph's, on the host. */
MPS_API mps_mpi_graph_info mps_mpi_graph_get_info(const mps_mpi_graph *graph);

typedef struct mps_mpi_crs mps_mpi_crs;

/* As mps_crs_create. The symmetric and Hermitian forms need the full pattern, with rows and columns
 * shared out alike; they store half of each rank's diagonal block, and check only that. */
MPS_API mps_status mps_mpi_crs_create(mps_mpi_graph *graph, int64_t members,
                                      const mps_crs_options *options, mps_mpi_crs **matrix);

/* As mps_crs_convert, under the same rules for the symmetric forms. */
MPS_API mps_status mps_mpi_crs_convert(const mps_mpi_crs *matrix, const mps_crs_options *options,
                                       mps_mpi_crs **converted);

/* As mps_crs_create_affine and mps_crs_set_coefficients. All ranks give the same coefficients. */
MPS_API mps_status mps_mpi_crs_create_affine(const mps_mpi_crs *terms, const mps_view *coefficients,
                                             mps_mpi_crs **matrix);
MPS_API mps_status mps_mpi_crs_set_coefficients(mps_mpi_crs *matrix, const mps_view *coefficients);

MPS_API void mps_mpi_crs_destroy(mps_mpi_crs *matrix);

/* As mps_crs_set_values, in the order of this rank's pattern. A wrong shape or type on any rank
 * changes nothing. After any other failure, set the values again. */
MPS_API mps_status mps_mpi_crs_set_values(mps_mpi_crs *matrix, const mps_view *values);

/* A rank's rows, as two ordinary matrices that may be read, assembled into or scaled. Their
 * MPS_ORDER_INPUTS is that of the rank's whole pattern. */
typedef struct mps_mpi_blocks {
    mps_crs *own;    /* rows x columns, both numbered from this rank's first */
    mps_crs *border; /* border rows x ghosts */
} mps_mpi_blocks;

/* Not collective. The blocks are borrowed from the matrix. */
MPS_API mps_mpi_blocks mps_mpi_crs_get_blocks(const mps_mpi_crs *matrix);

/* y = A x. */
MPS_API mps_status mps_mpi_crs_multiply(const mps_mpi_crs *matrix, const mps_vector *x,
                                        const mps_vector *y);

/* As mps_crs_apply; the coefficients must not overlap y. Each neighbour gets one message for all
 * columns and members, of under 2 GiB, while the own block is multiplied. The call waits for the
 * messages, and a repeated one allocates nothing. */
MPS_API mps_status mps_mpi_crs_apply(const mps_mpi_crs *matrix, mps_op op, mps_coefficient alpha,
                                     const mps_vector *x, mps_coefficient beta,
                                     const mps_vector *y);

/* The halo exchange alone: `ghosts` gets the rows of x that ghost_columns names. */
MPS_API mps_status mps_mpi_graph_fetch_ghosts(mps_mpi_graph *graph, const mps_vector *x,
                                              const mps_vector *ghosts);

typedef struct mps_mpi_solver mps_mpi_solver;

/* The coarse correction Q = Z (Z^T A Z)^-1 Z^T, where each column of Z is 1 on an aggregate of one
 * rank's rows. It suits scalar elliptic problems. A member with a singular Z^T A Z goes without. */
typedef enum mps_mpi_coarse {
    MPS_COARSE_AUTO,     /* on several ranks, balanced for LU, ILU and multigrid; otherwise none */
    MPS_COARSE_NONE,     /* M^-1, the preconditioners of the ranks' own blocks */
    MPS_COARSE_ADDITIVE, /* Q + M^-1 */
    MPS_COARSE_BALANCED  /* Q + (I - Q A) M^-1 (I - A Q) */
} mps_mpi_coarse;

/* The zero value means the defaults. */
typedef struct mps_mpi_schwarz {
    bool factors_blocks; /* M^-1 solves each own block by LU; `precond` must be AUTO */
    mps_mpi_coarse coarse;
    int aggregates; /* a rank, at most: 32, but fewer past 64 ranks */
} mps_mpi_schwarz;

/* As mps_solver_create, for CG, BiCGSTAB and GMRES, on a square matrix whose rows and columns are
 * shared out alike. All ranks give the same options, bar the monitor; any rank's may cancel.
 * Callbacks work on this rank's rows alone, and must not communicate.
 *
 * MPS_METHOD_AUTO is CG for a Hermitian form, else BiCGSTAB, and then GMRES on members that fail.
 * MPS_PRECOND_AUTO is Jacobi. Without a coarse correction, Chebyshev's polynomial is in the whole
 * matrix. Every other preconditioner is that of the rank's own block. */
MPS_API mps_status mps_mpi_solver_create(mps_mpi_crs *matrix, const mps_solver_options *options,
                                         const mps_mpi_schwarz *schwarz, mps_mpi_solver **solver);

MPS_API void mps_mpi_solver_destroy(mps_mpi_solver *solver);

/* As mps_solver_solve. All ranks get the same report, and give the same options, bar `rows`:
 * those are chosen among the rank's own. */
MPS_API mps_status mps_mpi_solver_solve(mps_mpi_solver *solver, const mps_vector *b,
                                        const mps_vector *x, const mps_solve_options *options,
                                        mps_solve_report *report);

/* Both ways at once. Consecutive ranks make a group, which shares out the rows of its members. */
typedef struct mps_mpi_grid {
    MPI_Comm rows;    /* this rank's group: for graphs */
    MPI_Comm members; /* the ranks with its place in each group: for statistics */
} mps_mpi_grid;

/* `groups` divides the number of ranks. One group shares out only rows, and one for each rank only
 * members. */
MPS_API mps_status mps_mpi_grid_create(mps_context *context, MPI_Comm comm, int groups,
                                       mps_mpi_grid *grid);
MPS_API void mps_mpi_grid_destroy(mps_mpi_grid *grid);

typedef struct mps_mpi_run {
    int64_t first, count;
} mps_mpi_run;

/* This rank's even share of `count` rows or members. Not collective. */
MPS_API mps_mpi_run mps_mpi_share(MPI_Comm comm, int64_t count);

/* mps_vector_mean and mps_vector_variance over the members of all ranks, which hold the same rows.
 * A rank with no members passes a NULL x. Every rank gets the results, in any space and with x's
 * type; the variance may be real, or NULL. The call allocates, and waits for the device. */
MPS_API mps_status mps_mpi_vector_moments(mps_context *context, MPI_Comm comm, const mps_vector *x,
                                          int ddof, const mps_vector *mean,
                                          const mps_vector *variance);

/* Replaces x, in any space, by its sum over the ranks: local dots become global ones, say. The call
 * allocates, and waits for the device. */
MPS_API mps_status mps_mpi_vector_sum(mps_context *context, MPI_Comm comm, const mps_vector *x);

#endif
