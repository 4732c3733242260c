/* What the solver needs of multigrid, besides its plug-in. */
#ifndef MPS_SOLVE_AMG_AMG_H
#define MPS_SOLVE_AMG_AMG_H

#include "solve/solver.h"

/* Checks solver->options.amg and fills in its defaults. The near-null space becomes the solver's
 * own copy: on the host, complex if the matrix is, in double, and with each vector's largest
 * part 1. */
mps_status mps_amg_adopt_options(mps_solver *solver);

/* Whether multigrid is likely to beat Jacobi on a definite matrix. Waits for the device. */
mps_status mps_amg_suits(mps_solver *solver, bool *suits);

#endif
