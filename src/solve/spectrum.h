/* Each member's own bound on the spectrum of its Jacobi-scaled matrix, for Chebyshev polynomials.
 */
#ifndef MPS_SOLVE_SPECTRUM_H
#define MPS_SOLVE_SPECTRUM_H

#include "crs/crs.h"
#include "mpvector/vector.h"

/* Lowers `bound` (1 x 1 x members) to an estimate of the spectral radius of W A, from a few Lanczos
 * steps and with a margin. W holds the moduli of `weights` (rows x 1 x members), which are an
 * inverse diagonal; NULL stands for I. The estimate is sharp for Hermitian members and errs high
 * for others, so `bound` should come as Gershgorin's. Takes from the workspace, and does not wait.
 */
mps_status mps_spectrum_tighten(const mps_crs *matrix, const mps_vector *weights,
                                const mps_vector *bound);

#endif
