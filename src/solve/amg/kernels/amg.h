/* The kernels of multigrid's set-up and cycle. solve/amg/hierarchy.h has the notation. */
#ifndef MPS_SOLVE_AMG_KERNELS_AMG_H
#define MPS_SOLVE_AMG_KERNELS_AMG_H

#include "crs/values.h"
#include "exec/lanes.h"
#include "exec/step.h"
#include "mpvector/vector.h"
#include "solve/amg/coarsening.h"

typedef struct mps_amg_setup {
    mps_csr csr;
    mps_values a, scaled; /* A and S A S / g */
    mps_operand inverse_size;
    bool is_narrow; /* whether the next four hold floats under a kernel of doubles */
    mps_operand scale, coarse_scale, phase, bound;
    double shift; /* added to the scaled diagonal, relatively */
    float *weights;
    bool is_signed; /* whether only couplings that oppose the diagonal have weight */
    mps_interpolation interpolation;
    mps_csr p_csr;
    mps_values p;
    mps_operand balanced;
} mps_amg_setup;

typedef mps_status mps_amg_setup_step(mps_context *, mps_step, const mps_amg_setup *);
typedef mps_status mps_amg_setup_loop(mps_context *, mps_lanes, const mps_amg_setup *);

/* All run over rows. */
typedef struct mps_amg_setup_kernels {
    /* In the matrix's type. */
    /* Counts in `balanced` the rows that add up to almost nothing, out of a scattered sample. */
    mps_amg_setup_step *survey;
    mps_amg_setup_step *find_size;
    mps_amg_setup_loop *find_scale;
    mps_amg_setup_step *equilibrate; /* `scaled`, the phase and Gershgorin's bound */
    mps_amg_setup_loop *interpolate; /* P */
    /* In the cycle's. */
    mps_amg_setup_loop *weigh; /* the mean over all members, so it runs for one */
    mps_amg_setup_loop *scale_prolongator;
} mps_amg_setup_kernels;

/* The way into the cycle's scaling and precision, and out again. */
typedef struct mps_amg_passage {
    mps_operand outer, inverse_size;
    mps_operand factors; /* row 0 brings a residual's size to 1, and row 1 brings the result back */
    bool is_narrow;      /* as above, for the next two */
    mps_operand inner, scale;
} mps_amg_passage;

/* A smoothing step on gapless vectors: d' = keep d + gain (phase / bound) r, and x' = x + d'. */
typedef struct mps_amg_sweep {
    double keep, gain;
    mps_operand phase, bound;
    bool conjugates; /* the phase */
    int64_t members;
    const void *r;
    void *d, *x;
    bool reads_x; /* else it is zero */
    bool adds_d;  /* to x as well, which does not have it yet */
    bool writes_d, writes_x;
} mps_amg_sweep;

typedef mps_status mps_amg_passage_step(mps_context *, mps_step, const mps_amg_passage *);

typedef struct mps_amg_cycle_kernels {
    mps_amg_passage_step *measure, *enter, *leave;                       /* in the matrix's type */
    mps_status (*sweep)(mps_context *, mps_step, const mps_amg_sweep *); /* in the cycle's */
} mps_amg_cycle_kernels;

#endif
