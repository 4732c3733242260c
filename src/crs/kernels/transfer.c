/* Reads any form's entries, writes slots from summed inputs, and checks symmetry. */
#include "crs/kernels/transfer.h"
#include "crs/accessor.h"
#include "mpvector/operand.h"

/* Assembly in another order, or a file's decimal digits, leave mirrored entries this far apart. */
enum {
    MIRROR_ROUNDINGS = 64
};

KERNEL_INLINE void get_values_body(const mps_transfer *job, int64_t entry, int64_t member,
                                   int count) {
    operand_store(&job->array, entry, 0, member, entry_load(&job->values, entry, member, count),
                  count);
}
MPS_LANES_KERNEL(get_values, mps_transfer)

/* The sum of an entry's inputs, or zero for the absent entry -1. */
KERNEL_INLINE pack given_value(const mps_transfer *job, int64_t entry, int64_t member, int count) {
    if (entry < 0)
        return pack_zero();
    const mps_sources *sources = &job->sources;
    const int64_t begin = sources->offsets ? sources->offsets[entry] : entry;
    const int64_t end = sources->offsets ? sources->offsets[entry + 1] : entry + 1;
    pack sum =
        operand_load(&job->array, sources->list ? sources->list[begin] : entry, 0, member, count);
    for (int64_t k = begin + 1; k < end; k++)
        sum = pack_add(sum, operand_load(&job->array, sources->list[k], 0, member, count));
    return sum;
}

KERNEL_INLINE void set_values_body(const mps_transfer *job, int64_t slot, int64_t member,
                                   int count) {
    int64_t entry = slot;
    bool mirrored = false;
    if (job->pairs) {
        const mps_pair pair = job->pairs[slot];
        mirrored = pair.lower < 0;
        entry = mirrored ? pair.upper : pair.lower;
    }
    pack value = given_value(job, entry, member, count);
    if (SCALAR_IS_COMPLEX && job->pairs && job->values.is_hermitian) {
        const bool diagonal = job->pairs[slot].lower == job->pairs[slot].upper;
        value = diagonal ? pack_re(value) : pack_conj_if(value, mirrored);
    }
    slot_store(&job->values, slot, member, value, count);
}
MPS_LANES_KERNEL(set_values, mps_transfer)

KERNEL_INLINE pack_mask within_rounding(pack a, pack b, pack scale) {
    const pack allowed = pack_mul_real(scale, pack_real(MIRROR_ROUNDINGS * REAL_EPSILON));
    return mask_and(pack_less_equal(pack_magnitude(pack_sub(a, b)), allowed),
                    pack_is_finite(scale));
}

/* |a_ii| for the row i that is the column of an entry of the full pattern. */
KERNEL_INLINE pack diagonal_size(const mps_transfer *job, int32_t entry, int64_t member,
                                 int count) {
    const int32_t row = job->full.column_indices[entry];
    return pack_magnitude(given_value(job, mps_csr_find(&job->given, row, row), member, count));
}

KERNEL_INLINE void check_mirrors_body(const mps_transfer *job, int64_t slot, int64_t member,
                                      int count) {
    const mps_pair pair = job->pairs[slot];
    if (job->is_triangle && pair.lower != pair.upper)
        return;
    const pack a = given_value(job, pair.lower, member, count);
    const pack b =
        pack_conj_if(given_value(job, pair.upper, member, count), job->values.is_hermitian);
    pack_mask agree = mask_or(pack_equal(a, b), mask_not(mask_first(count)));
    if (!mask_any(mask_not(agree)))
        return;
    agree = mask_or(agree, mask_and(pack_is_nan(a), pack_is_nan(b)));
    agree = mask_or(agree, within_rounding(a, b, pack_magnitude(a)));
    if (!mask_any(mask_not(agree)))
        return;
    /* An entry that is a sum with cancellation carries the rounding errors of its larger terms. */
    const mps_pair place = job->full_pairs[slot];
    agree =
        mask_or(agree, within_rounding(a, b,
                                       pack_min(diagonal_size(job, place.lower, member, count),
                                                diagonal_size(job, place.upper, member, count))));
    for (int lane = 0; lane < count; lane++)
        if (!mask_get(agree, lane))
            atomic_lower(job->mismatch, slot * job->values.members + member + lane);
}
MPS_LANES_KERNEL(check_mirrors, mps_transfer)

MPS_KERNEL_TABLE(mps_transfer_kernels) = {get_values, set_values, check_mirrors};
