/* Substitution alone, on factors that have passed a checked solve. */
#include "solve/direct/lu.h"
#include <mpsparse/newton.h>

/* The solver's LU, if it holds factors of the current values. */
static mps_lu *current_lu(const mps_solver *solver) {
    if (solver->choice.method != MPS_METHOD_LU || !solver->is_refreshed || solver->all_reduce)
        return NULL;
    const mps_storage *storage = solver->matrix->storage;
    return storage->is_borrowed || storage->version != solver->version ? NULL
                                                                       : solver->method.state;
}

/* Whether substitution can take these operands as they are. A solve handles or refuses others. */
static bool are_plain(const mps_solver *solver, const mps_vector *b, const mps_vector *x) {
    mps_context *context = solver->context;
    if (mps_vector_check(context, "b", b, solver->dtype) != MPS_SUCCESS ||
        mps_vector_check(context, "x", x, solver->dtype) != MPS_SUCCESS ||
        mps_view_check_writable(context, "x", &x->view) != MPS_SUCCESS)
        return false;
    const int64_t extent[] = {solver->rows, 1, solver->members};
    bool is_in_place = b->view.data == x->view.data;
    for (int axis = MPS_ROWS; axis <= MPS_MEMBERS; axis++) {
        if (b->view.extent[axis] != extent[axis] || x->view.extent[axis] != extent[axis])
            return false;
        is_in_place &= b->view.stride[axis] == x->view.stride[axis];
    }
    return is_in_place || !mps_view_overlap(&b->view, &x->view);
}

static bool needed_no_help(const mps_lu *lu, const mps_solve_report *report) {
    int32_t refinements = 0;
#pragma omp simd reduction(| : refinements)
    for (int64_t system = 0; system < report->columns * report->members; system++)
        refinements |= report->iterations[system];
    return refinements == 0 && lu->moved == 0 && report->columns > 0 &&
           lu->tried == report->columns * report->members &&
           lu->cohorts[0].factored == lu->solver->members;
}

mps_status mps_solver_correct(mps_solver *solver, const mps_vector *b, const mps_vector *x) {
    if (!solver)
        return MPS_ERROR_ARGUMENT;
    mps_lu *lu = current_lu(solver);
    if (lu && lu->is_proven && lu->moved == 0 && are_plain(solver, b, x))
        return mps_lu_substitute(&lu->cohorts[0].factors, MPS_OP_NONE, b, x);
    mps_solve_report report;
    const mps_status status = mps_solver_solve(solver, b, x, NULL, &report);
    lu = current_lu(solver);
    if (lu)
        lu->is_proven = status == MPS_SUCCESS && needed_no_help(lu, &report);
    return status;
}
