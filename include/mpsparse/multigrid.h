/* Smoothed-aggregation multigrid, the preconditioner MPS_PRECOND_AMG.
 *
 * All members share the hierarchy's shape: its aggregates and patterns. Each has its own values on
 * every level. New values redo only those. docs/multigrid.md describes the method. */
#ifndef MPSPARSE_MULTIGRID_H
#define MPSPARSE_MULTIGRID_H

#include <mpsparse/view.h>

typedef struct mps_solver mps_solver;

#define MPS_AMG_MAX_LEVELS 20
#define MPS_AMG_MAX_VECTORS 32

typedef enum mps_smoother {
    MPS_SMOOTHER_CHEBYSHEV, /* of the fourth kind */
    MPS_SMOOTHER_JACOBI
} mps_smoother;

/* The field `amg` of mps_solver_options. The zero value means the defaults. */
typedef struct mps_amg_options {
    mps_smoother smoother;
    int sweeps; /* Chebyshev's degree or Jacobi's steps, before and after each coarse grid: 2 */
    /* A coupling is strong from this share of its nodes' strongest on, up to 1: 0.3. */
    double strength;
    int64_t coarse_rows; /* a level this small is factored: 100 */
    int max_levels;      /* at most MPS_AMG_MAX_LEVELS, which is the default */
    int block_size;      /* the consecutive rows that make a node, at most MPS_AMG_MAX_VECTORS: 1 */
    /* (rows, vectors), in any space, shared by all members and copied by mps_solver_create. These
     * are the errors that smoothing hardly reduces, such as rigid motions. Without them, a constant
     * in each of a node's rows is assumed. */
    const mps_view *near_null_space;
    /* Holds and applies the hierarchy of a double-precision matrix in double, rather than in float.
     * It takes twice the memory, and pays only past condition numbers of about 1e12. */
    bool full_precision;
} mps_amg_options;

typedef struct mps_amg_level_info {
    int64_t rows, entries;
    int64_t prolongator_entries; /* from the next level; 0 on the last */
} mps_amg_level_info;

typedef struct mps_amg_summary {
    int levels; /* 0 unless the solver has built a hierarchy */
    mps_amg_level_info level[MPS_AMG_MAX_LEVELS];
    double operator_complexity; /* the entries of all levels over those of the first */
    double grid_complexity;     /* likewise for rows */
    bool is_factored;           /* the last level; else it did not coarsen, and is only smoothed */
    int64_t bytes;              /* held where the context computes, the workspace aside */
    int64_t builds, refreshes;  /* of the shape and, builds included, of the values */
} mps_amg_summary;

MPS_API mps_amg_summary mps_solver_get_amg_summary(const mps_solver *solver);

/* Makes the next solve build the shape anew from the current values. A solver also does that by
 * itself, once new values have taken far more iterations than those that the shape was built from.
 * Does nothing to a solver without a hierarchy. */
MPS_API void mps_solver_rebuild_amg(mps_solver *solver);

#endif
