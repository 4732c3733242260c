/* A SUNDIALS 6 matrix and direct linear solver for block-diagonal systems whose blocks share one
 * pattern. Element i of block s is at i * blocks + s in a serial N_Vector. */
#ifndef ENSEMBLE_SOLVER_H
#define ENSEMBLE_SOLVER_H

#include <mpsparse.h>
#include <sundials/sundials_linearsolver.h>

/* Takes over `blocks`, an ensemble of doubles whose pattern holds the diagonal. NULL on failure. */
SUNMatrix ensemble_matrix_create(mps_crs *blocks, SUNContext sundials);

/* For a Jacobian function to write to. */
mps_crs *ensemble_matrix_blocks(SUNMatrix matrix);

/* Sparse LU on `matrix`, which must be the one that the integrator gets. NULL on failure. */
SUNLinearSolver ensemble_solver_create(SUNMatrix matrix, SUNContext sundials);

#endif
