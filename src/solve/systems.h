/* A task as kernels get it. Its systems lie along lanes: the members or, where one matrix serves
 * them all, the columns. */
#ifndef MPS_SOLVE_SYSTEMS_H
#define MPS_SOLVE_SYSTEMS_H

#include "solve/solver.h"

/* op(A) for a task's lanes. */
typedef struct mps_entries {
    mps_values values;
    mps_rows rows;
    int64_t count;
    bool is_shared; /* every lane has member 0 */
    bool conjugates;
} mps_entries;

typedef struct mps_tolerance {
    double rtol, atol;
} mps_tolerance;

MPS_BEGIN_C

mps_status mps_task_entries(const mps_task *task, mps_entries *entries);

MPS_END_C

static inline int mps_lane_axis(const mps_solver *solver) {
    return solver->members == 1 ? MPS_COLUMNS : MPS_MEMBERS;
}

/* A vector with its lanes in the place of members. */
static inline mps_operand mps_lane_operand(const mps_solver *solver, const mps_vector *vector) {
    mps_operand operand = mps_operand_of(vector);
    if (solver->members == 1) {
        operand.member_stride = operand.column_stride;
        operand.column_stride = 0;
    }
    if (vector->view.extent[mps_lane_axis(solver)] == 1)
        operand.member_stride = 1;
    return operand;
}

/* A step over the rows and lanes of a vector. */
static inline mps_step mps_lane_shape(const mps_solver *solver, const mps_vector *vector) {
    const int64_t *extent = vector->view.extent;
    const mps_step shape = {.rows = solver->rows,
                            .members = extent[mps_lane_axis(solver)],
                            .columns = solver->members == 1 ? 1 : extent[MPS_COLUMNS],
                            .panel = 0,
                            .is_flat = false,
                            .all_reduce = solver->all_reduce};
    return shape;
}

/* The members in a tile of the matrix, or in the tile that it would have if it were stored so. */
static inline int64_t mps_solver_tile(const mps_solver *solver) {
    const int64_t full = MPS_TILE_BYTES / (int64_t)mps_dtype_size(solver->dtype);
    const int64_t width = solver->matrix && solver->members > 1 ? solver->matrix->values.width : 0;
    return width > 0 && width < 2 * full && !solver->all_reduce ? width : full;
}

#endif
