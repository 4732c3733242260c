/* What the preconditioners that invert a diagonal share. The state of each is that inverse, as an
 * mps_vector of rows x block size x members. */
#ifndef MPS_SOLVE_PRECOND_JACOBI_H
#define MPS_SOLVE_PRECOND_JACOBI_H

#include "solve/precond/kernels/precond.h"

MPS_KERNEL_FAMILY(mps_precond_kernels)

mps_status mps_jacobi_analyse(mps_solver *solver, void **state);
mps_status mps_jacobi_refresh(mps_solver *solver, void *state);
void mps_jacobi_destroy(mps_context *context, void *state);

/* A job on all members, for a refresh. */
mps_precond_job mps_jacobi_job(const mps_solver *solver, const mps_vector *inverse);

/* A job on an application's lanes, and the shape of a loop over them. */
mps_precond_job mps_jacobi_application(const mps_solver *solver, const mps_vector *inverse,
                                       const mps_application *application, mps_lanes *shape);

#endif
