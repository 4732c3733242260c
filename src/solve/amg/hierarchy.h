/* A multigrid hierarchy: its levels, its set-up and its cycle.
 *
 * Galerkin products are formed in the matrix's own precision, which keeps the small energies of
 * smooth vectors. What the cycle needs is then scaled and stored in float. With g a member's
 * largest diagonal entry and S = sqrt(g / |diag A|), a level holds S A S / g, whose diagonal has
 * modulus 1, and the prolongator S^-1 P S_coarse. Any scaling of a member, or of its rows, then
 * fits a float. */
#ifndef MPS_SOLVE_AMG_HIERARCHY_H
#define MPS_SOLVE_AMG_HIERARCHY_H

#include "crs/spgemm.h"
#include "solve/amg/coarsening.h"
#include "solve/amg/kernels/amg.h"
#include "solve/direct/factors.h"
#include <mpsparse/multigrid.h>

MPS_KERNEL_FAMILY(mps_amg_setup_kernels)
MPS_KERNEL_FAMILY(mps_amg_cycle_kernels)

/* Everything has the cycle's type, except the matrix of a level that is factored. */
typedef struct mps_amg_level {
    mps_crs *matrix;
    mps_vector scale; /* S. Only the first level keeps it; the others borrow it during set-up. */
    mps_vector phase; /* the unit number that turns a member's diagonal positive */
    mps_vector bound; /* on the spectral radius */
    /* All but the last level have these. */
    mps_interpolation interpolation;
    mps_crs *prolongator;
    mps_spgemm *galerkin;
} mps_amg_level;

typedef struct mps_hierarchy {
    mps_context *context;
    mps_amg_options options; /* with the defaults filled in */
    mps_dtype dtype, cycle_type;
    mps_form form;
    int64_t members;
    mps_vector inverse_size; /* 1 / g */
    bool has_first_values;   /* those that the shape was built from */
    int count;
    mps_amg_level levels[MPS_AMG_MAX_LEVELS];
    bool is_factored; /* the last level; else it is only smoothed */
    mps_lu_factors factors;
} mps_hierarchy;

/* Builds the shape from a matrix's values, and the values with it. `hierarchy` comes zeroed, and is
 * to be cleared even after a failure. Waits for the device. */
mps_status mps_hierarchy_build(const mps_crs *matrix, const mps_amg_options *options,
                               mps_hierarchy *hierarchy);

/* New values on the same shape. */
mps_status mps_hierarchy_refresh(mps_hierarchy *hierarchy, const mps_crs *matrix);

/* Gives the last level its interpolation, prolongator and Galerkin plan, from its scaled values,
 * and moves the near-null space down. A level that does not coarsen is left without a plan. Takes
 * from the workspace. */
mps_status mps_hierarchy_coarsen(mps_hierarchy *hierarchy, mps_null_space *null_space);

/* A set-up job on a level, for kernels of this type. */
mps_amg_setup mps_level_job(const mps_hierarchy *hierarchy, int index, mps_dtype dtype);

/* Frees what mps_hierarchy_coarsen has made. */
void mps_level_uncoarsen(mps_context *context, mps_amg_level *level);

/* Frees everything, and zeroes the struct. */
void mps_hierarchy_clear(mps_hierarchy *hierarchy);

/* z = one V-cycle on op(A) z = r from zero, for members [first, first + the members of r). The
 * vectors have members innermost, and several columns only if the hierarchy has one member. Takes
 * from the workspace. */
mps_status mps_hierarchy_cycle(const mps_hierarchy *hierarchy, mps_op op, int64_t first,
                               const mps_vector *r, const mps_vector *z);

static inline int64_t mps_level_rows(const mps_amg_level *level) {
    return level->matrix->graph->host.rows;
}

static inline bool mps_level_is_factored(const mps_hierarchy *hierarchy, int index) {
    return hierarchy->is_factored && index + 1 == hierarchy->count;
}

#endif
