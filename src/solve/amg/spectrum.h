/* Each member's own bound on the spectrum of a level, for its smoother and its prolongator. */
#ifndef MPS_SOLVE_AMG_SPECTRUM_H
#define MPS_SOLVE_AMG_SPECTRUM_H

#include "crs/crs.h"
#include "mpvector/vector.h"

/* Lowers `bound` (1 x 1 x members) to an estimate of the spectral radius, from a few Lanczos steps
 * and with a margin. The estimate is sharp for Hermitian members and errs high for others, so
 * `bound` should come as Gershgorin's. Takes from the workspace, and does not wait. */
mps_status mps_spectrum_tighten(const mps_crs *matrix, const mps_vector *bound);

#endif
