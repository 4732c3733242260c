/* The numbers of a multigrid level: its scaling, the weights of its couplings, its prolongator. */
#include "solve/amg/kernels/amg.h"
#include "solve/amg/kernels/inner.h"
#include "solve/kernels/lane.h"

enum {
    /* Places of a row of P that one pass over A's row sums. A 3-D grid has up to eight. */
    PLACES_AT_ONCE = 8,
    /* How many entries ahead the host fetches values: a row or two. */
    FETCH_AHEAD = 40
};

/* A row this much smaller than its member's largest is left unscaled, as S^2 would pass a float. */
#define LEAST_SHARE (SCALAR_IS_DOUBLE ? 1e-60 : 1e-36)

/* Rows that add up to this share of their diagonal take Jacobi's CG about as long as multigrid. */
#define BALANCE 0.02

KERNEL_INLINE void fetch_ahead(const mps_amg_setup *job, const mps_values *values, int64_t entry,
                               int64_t member) {
    entry_prefetch(values, job->csr.entries, entry + FETCH_AHEAD, member);
}

KERNEL_OUTLINE pack diagonal_of(const mps_amg_setup *job, step_at at) {
    const int64_t entry = mps_csr_find(&job->csr, at.row, at.row);
    return entry < 0 ? pack_zero() : entry_load(&job->a, entry, at.member, at.count);
}

KERNEL_INLINE void survey_body(const mps_amg_setup *job, step_at at,
                               const pack *factors STEP_UNUSED, const pack *loaded STEP_UNUSED,
                               pack *terms) {
    /* Multiples of the golden ratio spread evenly, and in step with no grid. */
    at.row = (int64_t)(((uint32_t)at.row * UINT32_C(0x9E3779B9) * (uint64_t)job->csr.rows) >> 32);
    const int64_t begin = job->csr.row_offsets[at.row];
    const int64_t end = job->csr.row_offsets[at.row + 1];
    pack sum = pack_zero();
    for (int64_t entry = begin; entry < end; entry++)
        sum = pack_add(sum, entry_load(&job->a, entry, at.member, at.count));
    const pack allowed = pack_mul(pack_magnitude(diagonal_of(job, at)), pack_real((real)BALANCE));
    terms[0] = pack_select(pack_less(pack_magnitude(sum), allowed), pack_real(1), pack_zero());
}

KERNEL_INLINE void survey_end(const mps_amg_setup *job, step_at at, const pack *totals) {
    operand_write(&job->balanced, at, totals[0]);
}
MPS_STEP_KERNEL(amg_survey, mps_amg_setup, step_no_begin, step_no_load, survey_body, survey_end,
                .factors = 0, .loads = 0, .sums = 1, .maxima = 0)

KERNEL_INLINE void size_body(const mps_amg_setup *job, step_at at, const pack *factors STEP_UNUSED,
                             const pack *loaded STEP_UNUSED, pack *terms) {
    terms[0] = pack_magnitude(diagonal_of(job, at));
}

KERNEL_INLINE void size_end(const mps_amg_setup *job, step_at at, const pack *totals) {
    operand_write(&job->inverse_size, at, pack_div_real(pack_real(1), usable_size(totals[0])));
}
MPS_STEP_KERNEL(amg_size, mps_amg_setup, step_no_begin, step_no_load, size_body, size_end,
                .factors = 0, .loads = 0, .sums = 0, .maxima = 1)

KERNEL_INLINE void amg_scale_body(const mps_amg_setup *job, int64_t row, int64_t member,
                                  int count) {
    const step_at at = {row, 0, member, count};
    const pack share =
        pack_mul_real(pack_modulus(diagonal_of(job, at)), operand_read(&job->inverse_size, at));
    inner_write(&job->scale, job->is_narrow, at,
                pack_select(pack_less(pack_real((real)LEAST_SHARE), share),
                            pack_div_real(pack_real(1), pack_sqrt(share)), pack_real(1)));
}
MPS_LANES_KERNEL(amg_scale, mps_amg_setup)

/* A zero on the diagonal becomes 1: a coarse row is empty where an aggregate lacks a vector. */
KERNEL_INLINE void equilibrate_body(const mps_amg_setup *job, step_at at,
                                    const pack *factors STEP_UNUSED, const pack *loaded STEP_UNUSED,
                                    pack *terms) {
    const pack inverse_size = operand_read(&job->inverse_size, at);
    const pack own = inner_read(&job->scale, job->is_narrow, at);
    const int64_t row = at.row;
    terms[0] = terms[1] = pack_zero();
    for (int64_t entry = job->csr.row_offsets[row], end = job->csr.row_offsets[row + 1];
         entry < end; entry++) {
        fetch_ahead(job, &job->a, entry, at.member);
        fetch_ahead(job, &job->scaled, entry, at.member);
        at.row = job->csr.column_indices[entry];
        const int64_t slot = job->scaled.slot_of ? job->scaled.slot_of[entry] : entry;
        pack value = pack_mul_real(entry_load(&job->a, entry, at.member, at.count), inverse_size);
        value =
            pack_mul_real(pack_mul_real(value, own), inner_read(&job->scale, job->is_narrow, at));
        if (at.row == row) {
            terms[0] = value;
            value = pack_select(pack_equal(value, pack_zero()), pack_real(1),
                                pack_madd_real((real)job->shift, value, value));
        }
        terms[1] = pack_add(terms[1], pack_modulus(value));
        if (slot >= 0)
            slot_store(&job->scaled, slot, at.member, value, at.count);
    }
}

KERNEL_INLINE void equilibrate_end(const mps_amg_setup *job, step_at at, const pack *totals) {
    const pack size = pack_modulus(totals[0]);
    inner_write(&job->phase, job->is_narrow, at,
                pack_select(pack_less(pack_zero(), size), pack_div_real(pack_conj(totals[0]), size),
                            pack_real(1)));
    inner_write(&job->bound, job->is_narrow, at, usable_size(totals[1]));
}
MPS_STEP_KERNEL(amg_equilibrate, mps_amg_setup, step_no_begin, step_no_load, equilibrate_body,
                equilibrate_end, .factors = 0, .loads = 0, .sums = 1, .maxima = 1)

KERNEL_INLINE scalar tentative_at(const mps_interpolation *from, int32_t row, int vector) {
    if (from->tentative)
        return ((const scalar *)from->tentative)[(int64_t)row * from->vectors + vector];
    return scalar_make(from->vectors == 1 || row % from->vectors == vector, 0);
}

/* The sums of a_ij T_j for a vector, at the places of a row from `first` on. */
KERNEL_INLINE void sum_places(const mps_amg_setup *job, step_at at, int vector, int first,
                              pack *sums) {
    const mps_interpolation *from = &job->interpolation;
    const bool is_constant = !from->tentative && from->vectors == 1;
    for (int k = 0; k < PLACES_AT_ONCE; k++)
        sums[k] = pack_zero();
    for (int64_t entry = job->csr.row_offsets[at.row], end = job->csr.row_offsets[at.row + 1];
         entry < end; entry++) {
        fetch_ahead(job, &job->a, entry, at.member);
        const unsigned place = (unsigned)(from->places[entry] - first);
        if (place >= PLACES_AT_ONCE)
            continue;
        pack value = entry_load(&job->a, entry, at.member, at.count);
        if (!is_constant)
            value = pack_mul(
                value, pack_splat(tentative_at(from, job->csr.column_indices[entry], vector)));
        sums[place] = pack_add(sums[place], value);
    }
}

/* P = T - omega D^-1 A T, with omega = 4 / (3 bound). A row in no aggregate has no T, and takes the
 * value that its equation gives it: omega = 1. */
KERNEL_INLINE void amg_interpolate_body(const mps_amg_setup *job, int64_t row, int64_t member,
                                        int count) {
    const mps_interpolation *from = &job->interpolation;
    const step_at at = {row, 0, member, count};
    const int64_t begin = job->p_csr.row_offsets[row];
    const int places = (int)(job->p_csr.row_offsets[row + 1] - begin) / from->vectors;
    const int64_t entry = mps_csr_find(&job->csr, row, row);
    const int own = entry < 0 ? (int)MPS_NO_PLACE : from->places[entry];
    const pack diagonal = entry < 0 ? pack_zero() : entry_load(&job->a, entry, member, count);
    const pack omega = own == MPS_NO_PLACE
                           ? pack_real(1)
                           : pack_div_real(pack_real(from->is_smoothed ? (real)4 / 3 : 0),
                                           inner_read(&job->bound, job->is_narrow, at));
    const pack factor = pack_select(pack_equal(diagonal, pack_zero()), pack_zero(),
                                    pack_neg(pack_div(omega, diagonal)));
    for (int vector = 0; vector < from->vectors; vector++)
        for (int first = 0; first < places; first += PLACES_AT_ONCE) {
            pack sums[PLACES_AT_ONCE];
            sum_places(job, at, vector, first, sums);
            for (int place = first; place < places && place < first + PLACES_AT_ONCE; place++) {
                const pack t = place == own ? pack_splat(tentative_at(from, (int32_t)row, vector))
                                            : pack_zero();
                slot_store(&job->p, begin + (int64_t)place * from->vectors + vector, member,
                           pack_madd(factor, sums[place - first], t), count);
            }
        }
}
MPS_LANES_KERNEL(amg_interpolate, mps_amg_setup)

/* Each member's say is at most 1, as in a definite matrix, and nothing if it is not a number. */
KERNEL_INLINE float mean_weight(const mps_amg_setup *job, int64_t entry) {
    const int64_t members = job->scaled.members;
    const int64_t slot = job->scaled.slot_of ? mps_slot_in(job->scaled.slot_of[entry]) : entry;
    pack sum = pack_zero();
    for (step_at at = {0, 0, 0, 0}; at.member < members; at.member += PACK_LANES) {
        at.count = (int)mps_min(PACK_LANES, members - at.member);
        fetch_ahead(job, &job->scaled, entry, at.member);
        const pack value = slot_load(&job->scaled, slot, at.member, at.count);
        const pack say = job->is_signed
                             ? pack_neg(pack_re(pack_mul(value, operand_read(&job->phase, at))))
                             : pack_modulus(value);
        sum = pack_add(
            sum, pack_select(pack_less_equal(pack_abs_parts(say), pack_real(1)), say, pack_zero()));
    }
    real total = 0;
    KERNEL_UNROLL
    for (int lane = 0; lane < PACK_LANES; lane++)
        total += scalar_re(pack_get(sum, lane));
    return (float)(total / (real)members);
}

KERNEL_INLINE void amg_weigh_body(const mps_amg_setup *job, int64_t row, int64_t member STEP_UNUSED,
                                  int count STEP_UNUSED) {
    for (int64_t entry = job->csr.row_offsets[row]; entry < job->csr.row_offsets[row + 1]; entry++)
        job->weights[entry] = job->csr.column_indices[entry] == row ? 0 : mean_weight(job, entry);
}
MPS_LANES_KERNEL(amg_weigh, mps_amg_setup)

KERNEL_INLINE void amg_scale_prolongator_body(const mps_amg_setup *job, int64_t row, int64_t member,
                                              int count) {
    step_at at = {row, 0, member, count};
    const pack inverse = pack_div_real(pack_real(1), operand_read(&job->scale, at));
    for (int64_t entry = job->p_csr.row_offsets[row]; entry < job->p_csr.row_offsets[row + 1];
         entry++) {
        at.row = job->p_csr.column_indices[entry];
        const pack ratio = pack_mul_real(operand_read(&job->coarse_scale, at), inverse);
        slot_store(&job->p, entry, member,
                   pack_mul_real(slot_load(&job->p, entry, member, count), ratio), count);
    }
}
MPS_LANES_KERNEL(amg_scale_prolongator, mps_amg_setup)

MPS_KERNEL_TABLE(mps_amg_setup_kernels) = {amg_survey,           amg_size,        amg_scale,
                                           amg_equilibrate,      amg_interpolate, amg_weigh,
                                           amg_scale_prolongator};
