/* The kernel text of step_kernel.h. */
#define MPS_SCALAR_F64
#ifdef __CUDACC__
#define MPS_VARIANT_SUFFIX cuda
#else
#define MPS_VARIANT_SUFFIX host
#endif
#include "step_kernel.h"

KERNEL_INLINE double *x_at(const probe *p, step_at at) {
    return p->x + (at.column * p->rows + at.row) * p->members + at.member;
}

KERNEL_INLINE bool read_factor(const probe *p, step_at at, pack *factors) {
    factors[0] = pack_load(p->factors + at.column * p->members + at.member, at.count);
    return mask_any(mask_not(pack_equal(factors[0], pack_zero())));
}

KERNEL_INLINE void read_x(const probe *p, step_at at, pack *loaded) {
    loaded[0] = pack_load(x_at(p, at), at.count);
}

KERNEL_INLINE void scale_x(const probe *p, step_at at, const pack *factors, const pack *loaded,
                           pack *terms) {
    const pack_mask finished = pack_equal(factors[0], pack_zero());
    const pack x = pack_select(finished, loaded[0], pack_mul(factors[0], loaded[0]));
    pack_store(x_at(p, at), x, at.count);
    terms[0] = pack_add(x, pack_real(1)); /* not zero in idle lanes */
    terms[1] = pack_magnitude(x);
}

KERNEL_INLINE void write_totals(const probe *p, step_at at, const pack *totals) {
    for (int term = 0; term < 2; term++)
        pack_store(p->totals + (at.column * 2 + term) * p->members + at.member, totals[term],
                   at.count);
    pack_store(p->factors + at.column * p->members + at.member, pack_zero(), at.count);
}

MPS_STEP_KERNEL(probe_step, probe, read_factor, read_x, scale_x, write_totals, .factors = 1,
                .loads = 1, .sums = 1, .maxima = 1)

mps_status MPS_VARIANT(run_probe)(mps_context *context, mps_step shape, const probe *args) {
    return probe_step(context, shape, args);
}
