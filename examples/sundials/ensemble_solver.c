/* SUNDIALS's matrix and solver operations, each a call or two of the library. */
#include "ensemble_solver.h"
#include <stdlib.h>

mps_crs *ensemble_matrix_blocks(SUNMatrix matrix) {
    return matrix->content;
}

static int matrix_flag(mps_status status) {
    return status == MPS_SUCCESS ? SUNMAT_SUCCESS : SUNMAT_OPERATION_FAIL;
}

static SUNMatrix_ID matrix_id(SUNMatrix matrix) {
    (void)matrix;
    return SUNMATRIX_CUSTOM;
}

static SUNMatrix matrix_clone(SUNMatrix matrix) {
    const mps_crs_info info = mps_crs_get_info(matrix->content);
    mps_crs *blocks = NULL;
    if (mps_crs_create(info.graph, info.members, NULL, &blocks) != MPS_SUCCESS)
        return NULL;
    return ensemble_matrix_create(blocks, matrix->sunctx);
}

static void matrix_destroy(SUNMatrix matrix) {
    mps_crs_destroy(matrix->content);
    SUNMatFreeEmpty(matrix);
}

static int matrix_zero(SUNMatrix matrix) {
    return matrix_flag(mps_crs_zero(matrix->content));
}

static int matrix_copy(SUNMatrix from, SUNMatrix to) {
    return matrix_flag(mps_crs_add(mps_real(1), from->content, mps_real(0), to->content));
}

/* A = c A + I. */
static int matrix_scale_add_identity(sunrealtype c, SUNMatrix matrix) {
    return matrix_flag(mps_crs_identity_minus(mps_real(-c), matrix->content, matrix->content));
}

SUNMatrix ensemble_matrix_create(mps_crs *blocks, SUNContext sundials) {
    SUNMatrix matrix = SUNMatNewEmpty(sundials);
    if (!matrix) {
        mps_crs_destroy(blocks);
        return NULL;
    }
    matrix->content = blocks;
    matrix->ops->getid = matrix_id;
    matrix->ops->clone = matrix_clone;
    matrix->ops->destroy = matrix_destroy;
    matrix->ops->zero = matrix_zero;
    matrix->ops->copy = matrix_copy;
    matrix->ops->scaleaddi = matrix_scale_add_identity;
    return matrix;
}

typedef struct solver_state {
    mps_crs_info matrix;
    mps_solver *lu;
    mps_vector x; /* where the context computes */
} solver_state;

static SUNLinearSolver_Type solver_type(SUNLinearSolver solver) {
    (void)solver;
    return SUNLINEARSOLVER_DIRECT;
}

/* The library factors again, and checks the factors, in the first solve after the values change. */
static int solver_setup(SUNLinearSolver solver, SUNMatrix matrix) {
    (void)solver;
    (void)matrix;
    return SUNLS_SUCCESS;
}

static mps_status borrow(const mps_crs_info *matrix, N_Vector array, mps_vector *vector) {
    const mps_view view =
        mps_view_of_array(MPS_FLOAT64, N_VGetArrayPointer(array), matrix->rows, matrix->members);
    return mps_vector_borrow(matrix->context, &view, vector);
}

/* A GPU solves in place on a copy. Integrators that keep their vectors there need no copies. */
static mps_status solve_on_gpu(solver_state *state, const mps_vector *b, const mps_vector *x) {
    mps_context *context = state->matrix.context;
    mps_status status = mps_view_copy(context, &state->x.view, &b->view);
    if (status == MPS_SUCCESS)
        status = mps_solver_correct(state->lu, &state->x, &state->x);
    return status == MPS_SUCCESS ? mps_view_copy(context, &x->view, &state->x.view) : status;
}

static int solver_solve(SUNLinearSolver solver, SUNMatrix matrix, N_Vector solution, N_Vector rhs,
                        sunrealtype tolerance) {
    (void)matrix;
    (void)tolerance;
    solver_state *state = solver->content;
    mps_vector b, x;
    if (borrow(&state->matrix, rhs, &b) != MPS_SUCCESS ||
        borrow(&state->matrix, solution, &x) != MPS_SUCCESS)
        return SUNLS_ILL_INPUT;
    const mps_status status =
        state->x.view.data ? solve_on_gpu(state, &b, &x) : mps_solver_correct(state->lu, &b, &x);
    if (status == MPS_ERROR_UNSOLVED) /* a singular block: the integrator tries a shorter step */
        return SUNLS_PACKAGE_FAIL_REC;
    return status == MPS_SUCCESS ? SUNLS_SUCCESS : SUNLS_PACKAGE_FAIL_UNREC;
}

static int solver_free(SUNLinearSolver solver) {
    solver_state *state = solver->content;
    if (state) {
        mps_solver_destroy(state->lu);
        mps_vector_destroy(&state->x);
    }
    free(state);
    SUNLinSolFreeEmpty(solver);
    return SUNLS_SUCCESS;
}

static mps_status open_state(mps_crs *blocks, solver_state *state) {
    const mps_crs_info info = state->matrix = mps_crs_get_info(blocks);
    const mps_solver_options options = {.method = MPS_METHOD_LU};
    const mps_status status = mps_solver_create(blocks, &options, &state->lu);
    if (status != MPS_SUCCESS || mps_context_get_info(info.context).device == MPS_DEVICE_CPU)
        return status;
    return mps_vector_create(info.context, "x", MPS_FLOAT64, info.rows, 1, info.members, &state->x);
}

SUNLinearSolver ensemble_solver_create(SUNMatrix matrix, SUNContext sundials) {
    SUNLinearSolver solver = SUNLinSolNewEmpty(sundials);
    if (!solver)
        return NULL;
    solver->ops->gettype = solver_type;
    solver->ops->setup = solver_setup;
    solver->ops->solve = solver_solve;
    solver->ops->free = solver_free;
    solver->content = calloc(1, sizeof(solver_state));
    if (solver->content && open_state(matrix->content, solver->content) == MPS_SUCCESS)
        return solver;
    solver_free(solver);
    return NULL;
}
