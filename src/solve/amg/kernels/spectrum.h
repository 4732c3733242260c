/* The Lanczos steps behind a spectral bound. */
#ifndef MPS_SOLVE_AMG_KERNELS_SPECTRUM_H
#define MPS_SOLVE_AMG_KERNELS_SPECTRUM_H

#include "exec/lanes.h"
#include "exec/step.h"
#include "mpvector/vector.h"

enum {
    /* Enough to find one eigenvalue in a million that stands a quarter above the others. */
    MPS_LANCZOS_STEPS = 10
};

/* The vectors are not normalised: u_k has the length beta_k. */
typedef struct mps_lanczos {
    int step;
    mps_operand u, product;  /* u_k and A u_k */
    mps_operand other;       /* u_(k-1), which becomes u_(k+1) */
    mps_operand alpha, beta; /* a row for each step */
    mps_operand bound;
} mps_lanczos;

typedef struct mps_spectrum_kernels {
    mps_status (*start)(mps_context *, mps_step, const mps_lanczos *);   /* u_0, from `product` */
    mps_status (*project)(mps_context *, mps_step, const mps_lanczos *); /* alpha_k */
    mps_status (*advance)(mps_context *, mps_step, const mps_lanczos *); /* u_(k+1), beta_(k+1) */
    mps_status (*conclude)(mps_context *, mps_lanes, const mps_lanczos *);
} mps_spectrum_kernels;

#endif
