/* LU's part in the choices of "auto". */
#ifndef MPS_SOLVE_DIRECT_FORECAST_H
#define MPS_SOLVE_DIRECT_FORECAST_H

#include "solve/solver.h"

/* Says whether LU promises less work than a Krylov method, and leaves it installed if so. If it
 * can serve at all, sets the solver's patience. */
mps_status mps_lu_install_if_cheaper(mps_solver *solver, bool lacks_diagonal, bool *is_installed);

/* Whether the fill fits in memory, and takes a bearable time. */
bool mps_lu_can_be_last_resort(const mps_solver *solver);

#endif
