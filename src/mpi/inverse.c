/* The inverse of a rank's block or of the coarse matrix, through a solver of the core. */
#include "mpi/schwarz.h"
#include <mpsparse/blas.h>
#include <mpsparse/newton.h>

mps_status mps_inverse_create(mps_crs *matrix, const mps_solver_options *options,
                              mps_inverse *inverse) {
    static const mps_solver_options by_lu = {.method = MPS_METHOD_LU};
    const mps_crs_info info = mps_crs_get_info(matrix);
    *inverse =
        (mps_inverse){.context = info.context, .is_exact = !options, .members = info.members};
    MPS_TRY(mps_solver_create(matrix, options ? options : &by_lu, &inverse->solver));
    if (!inverse->is_exact || info.members == 1)
        return MPS_SUCCESS;
    MPS_TRY(MPS_ALLOCATE(info.context, "Schwarz", MPS_SPACE_HOST, info.members, &inverse->active));
    return mps_vector_create(info.context, "Schwarz", info.dtype, info.rows, 1, info.members,
                             &inverse->padded);
}

void mps_inverse_destroy(mps_inverse *inverse) {
    mps_solver_destroy(inverse->solver);
    mps_vector_destroy(&inverse->padded);
    if (inverse->active)
        mps_memory_free(inverse->context, inverse->active);
}

static mps_status zero_failures(const mps_inverse *inverse, const mps_solve_report *report,
                                const mps_vector *z) {
    for (int64_t system = 0; system < report->columns * report->members; system++) {
        if (mps_member_is_solved(report->status[system]) ||
            report->status[system] == MPS_MEMBER_SKIPPED)
            continue;
        const mps_view column = mps_view_part(&z->view, MPS_COLUMNS, system / report->members, 1);
        const mps_vector one = {mps_view_part(&column, MPS_MEMBERS, system % report->members, 1)};
        MPS_TRY(mps_vector_fill(inverse->context, mps_real(0), &one));
    }
    return MPS_SUCCESS;
}

/* The Krylov method judges the answer, so factors that have passed once need no more checks. */
static mps_status solve(mps_inverse *inverse, mps_solve_options how, const mps_vector *r,
                        const mps_vector *z) {
    mps_status status = MPS_ERROR_UNSOLVED;
    if (how.op == MPS_OP_NONE && !how.active && !how.keep_preconditioner && !inverse->had_failures)
        status = mps_solver_correct(inverse->solver, r, z);
    if (status != MPS_ERROR_UNSOLVED)
        return status;
    mps_solve_report report;
    status = mps_solver_solve(inverse->solver, r, z, &how, &report);
    inverse->had_failures = status == MPS_ERROR_UNSOLVED;
    if (!inverse->had_failures)
        return status;
    return inverse->is_optional ? zero_failures(inverse, &report, z) : MPS_SUCCESS;
}

mps_status mps_inverse_apply(mps_inverse *inverse, mps_op op, int64_t first, bool keeps,
                             const mps_vector *r, const mps_vector *z) {
    const int64_t count = r->view.extent[MPS_MEMBERS];
    if (r->view.extent[MPS_ROWS] == 0)
        return MPS_SUCCESS;
    if (!inverse->is_exact)
        return mps_solver_precondition(inverse->solver, op, first, keeps, r, z);
    mps_solve_options how = {.op = op, .keep_preconditioner = keeps};
    if (count == inverse->members)
        return solve(inverse, how, r, z);
    for (int64_t member = 0; member < inverse->members; member++)
        inverse->active[member] = member >= first && member < first + count;
    how.active = inverse->active;
    const mps_vector part = {mps_view_part(&inverse->padded.view, MPS_MEMBERS, first, count)};
    MPS_TRY(mps_vector_copy(inverse->context, r, &part));
    MPS_TRY(solve(inverse, how, &inverse->padded, &inverse->padded));
    return mps_vector_copy(inverse->context, &part, z);
}
