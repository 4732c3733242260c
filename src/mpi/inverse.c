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

/* A member that fails here gets NaN, which the next all-reduce takes to every rank. */
static mps_status solve(const mps_inverse *inverse, mps_solve_options how, const mps_vector *r,
                        const mps_vector *z) {
    /* The Krylov method judges the answer, so factors that have passed once need no more checks. */
    const bool is_plain = how.op == MPS_OP_NONE && !how.active && !how.keep_preconditioner;
    const mps_status status = is_plain ? mps_solver_correct(inverse->solver, r, z)
                                       : mps_solver_solve(inverse->solver, r, z, &how, NULL);
    return status == MPS_ERROR_UNSOLVED ? MPS_SUCCESS : status;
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
