/* Corrections for an outer iteration that judges its own convergence, such as the modified Newton
 * method of an implicit integrator. On blocks of a few rows, checking a residual takes several
 * times as long as the substitution itself. */
#ifndef MPSPARSE_NEWTON_H
#define MPSPARSE_NEWTON_H

#include <mpsparse/solver.h>

/* x = A^-1 b, on the operands of mps_solver_solve.
 *
 * The first call on new values is that solve, with its checks and errors. If LU solved every member
 * in it under the shared pivots and with no refinement, later calls on the same values only
 * substitute. They do not wait for the device and give NO VERDICT: success then says nothing of x,
 * and a NaN in b comes out as NaN. In every other case, borrowed values among them, each call is a
 * checked solve. */
MPS_API mps_status mps_solver_correct(mps_solver *solver, const mps_vector *b, const mps_vector *x);

#endif
