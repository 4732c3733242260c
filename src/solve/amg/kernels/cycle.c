/* The vector work of a multigrid cycle. */
#include "solve/amg/kernels/amg.h"
#include "solve/amg/kernels/inner.h"

KERNEL_INLINE void outer_load(const mps_amg_passage *job, step_at at, pack *loaded) {
    loaded[0] = operand_read(&job->outer, at);
    loaded[1] = inner_read(&job->scale, job->is_narrow, at);
}

KERNEL_INLINE void measure_body(const mps_amg_passage *job STEP_UNUSED, step_at at STEP_UNUSED,
                                const pack *factors STEP_UNUSED, const pack *loaded, pack *terms) {
    terms[0] = pack_magnitude(pack_mul_real(loaded[0], loaded[1]));
}

KERNEL_INLINE void measure_end(const mps_amg_passage *job, step_at at, const pack *totals) {
    const pack size = usable_size(totals[0]);
    const pack back = pack_mul_real(size, operand_read(&job->inverse_size, at));
    operand_write(&job->factors, at, pack_div_real(pack_real(1), size));
    at.row = 1;
    operand_write(&job->factors, at, back);
}
MPS_STEP_KERNEL(amg_measure, mps_amg_passage, step_no_begin, outer_load, measure_body, measure_end,
                .factors = 0, .loads = 2, .sums = 0, .maxima = 1)

KERNEL_INLINE bool enter_begin(const mps_amg_passage *job, step_at at, pack *factors) {
    factors[0] = operand_read(&job->factors, at);
    return true;
}

KERNEL_INLINE void enter_body(const mps_amg_passage *job, step_at at, const pack *factors,
                              const pack *loaded, pack *terms STEP_UNUSED) {
    inner_write(&job->inner, job->is_narrow, at,
                pack_mul_real(pack_mul_real(loaded[0], loaded[1]), factors[0]));
}
MPS_STEP_KERNEL(amg_enter, mps_amg_passage, enter_begin, outer_load, enter_body, step_no_end,
                .factors = 1, .loads = 2, .sums = 0, .maxima = 0)

KERNEL_INLINE bool leave_begin(const mps_amg_passage *job, step_at at, pack *factors) {
    at.row = 1;
    return enter_begin(job, at, factors);
}

KERNEL_INLINE void leave_load(const mps_amg_passage *job, step_at at, pack *loaded) {
    loaded[0] = inner_read(&job->inner, job->is_narrow, at);
    loaded[1] = inner_read(&job->scale, job->is_narrow, at);
}

KERNEL_INLINE void leave_body(const mps_amg_passage *job, step_at at, const pack *factors,
                              const pack *loaded, pack *terms STEP_UNUSED) {
    operand_write(&job->outer, at, pack_mul_real(pack_mul_real(loaded[0], loaded[1]), factors[0]));
}
MPS_STEP_KERNEL(amg_leave, mps_amg_passage, leave_begin, leave_load, leave_body, step_no_end,
                .factors = 1, .loads = 2, .sums = 0, .maxima = 0)

KERNEL_INLINE bool sweep_begin(const mps_amg_sweep *job, step_at at, pack *factors) {
    const pack phase = pack_conj_if(operand_read(&job->phase, at), job->conjugates);
    factors[0] = pack_div_real(pack_mul_real(phase, pack_real((real)job->gain)),
                               operand_read(&job->bound, at));
    factors[1] = pack_real((real)job->keep);
    return true;
}

KERNEL_INLINE void sweep_load(const mps_amg_sweep *job, step_at at, pack *loaded) {
    const int64_t offset = at.row * job->members + at.member;
    loaded[0] = pack_load((const scalar *)job->r + offset, at.count);
    loaded[1] = job->adds_d || job->keep != 0 ? pack_load((const scalar *)job->d + offset, at.count)
                                              : pack_zero();
    loaded[2] = job->reads_x ? pack_load((const scalar *)job->x + offset, at.count) : pack_zero();
}

KERNEL_INLINE void sweep_body(const mps_amg_sweep *job, step_at at, const pack *factors,
                              const pack *loaded, pack *terms STEP_UNUSED) {
    const int64_t offset = at.row * job->members + at.member;
    const pack d = pack_madd(factors[0], loaded[0], pack_mul_real(loaded[1], factors[1]));
    const pack x = job->adds_d ? pack_add(loaded[2], loaded[1]) : loaded[2];
    if (job->writes_d)
        pack_store((scalar *)job->d + offset, d, at.count);
    if (job->writes_x)
        pack_store((scalar *)job->x + offset, pack_add(x, d), at.count);
}
MPS_STEP_KERNEL(amg_sweep, mps_amg_sweep, sweep_begin, sweep_load, sweep_body, step_no_end,
                .factors = 2, .loads = 3, .sums = 0, .maxima = 0)

MPS_KERNEL_TABLE(mps_amg_cycle_kernels) = {amg_measure, amg_enter, amg_leave, amg_sweep};
