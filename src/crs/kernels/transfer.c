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
    operand_store(&job->array, entry, 0, member,
                  entry_load(&job->values, job->first + entry, member, count), count);
}
MPS_LANES_KERNEL(get_values, mps_transfer)

/* Where a given entry's inputs start in the list of sources. */
KERNEL_INLINE int32_t first_source(const mps_transfer *job, int32_t entry) {
    const int32_t *offsets = job->scatter.sources.offsets;
    return offsets ? offsets[entry] : entry;
}

KERNEL_INLINE pack read_source(const mps_transfer *job, int32_t source, step_at at) {
    const int32_t *list = job->scatter.sources.list;
    at.row = list ? list[source] : source;
    return operand_read(&job->array, at);
}

/* Adding this changes nothing, not even the sign of a zero. */
KERNEL_INLINE pack no_input(void) {
    return pack_neg(pack_zero());
}

/* Adds the entry's inputs after the first `done`. A GPU thread waits for two at a time. */
KERNEL_INLINE pack add_sources(const mps_transfer *job, int32_t entry, int done, step_at at,
                               pack sum) {
    const int64_t end = first_source(job, entry + 1);
    for (int64_t k = (int64_t)first_source(job, entry) + done; k < end; k += 2) {
        const pack a = read_source(job, (int32_t)k, at);
        const pack b = k + 1 < end ? read_source(job, (int32_t)k + 1, at) : no_input();
        sum = pack_add(pack_add(sum, a), b);
    }
    return sum;
}

/* The sum of an entry's inputs, or zero for the absent entry -1. */
KERNEL_INLINE pack given_value(const mps_transfer *job, int64_t entry, int64_t member, int count) {
    const step_at at = {0, 0, member, count};
    if (entry < 0)
        return pack_zero();
    return add_sources(job, (int32_t)entry, 1, at,
                       read_source(job, first_source(job, (int32_t)entry), at));
}

/* Of two mirrored entries, the lower counts. */
KERNEL_INLINE int32_t entry_of_sum(const mps_transfer *job, int64_t sum) {
    if (!job->scatter.pairs)
        return (int32_t)sum;
    const mps_pair pair = job->scatter.pairs[sum];
    return pair.lower < 0 ? pair.upper : pair.lower;
}

KERNEL_INLINE int64_t target_of_sum(const mps_transfer *job, step_at at) {
    const int64_t slot = job->scatter.targets ? job->scatter.targets[at.row] : at.row;
    return slot * job->tiles.row_stride + at.column * job->tiles.column_stride + at.member;
}

/* `values.data` is the first of the tiles. Most sums have one or two inputs, which load ahead. */
KERNEL_INLINE void read_inputs(const mps_transfer *job, step_at at, pack *loaded) {
    const int32_t entry = entry_of_sum(job, at.row);
    const int32_t first = first_source(job, entry);
    loaded[0] = read_source(job, first, at);
    loaded[1] =
        first + 1 < first_source(job, entry + 1) ? read_source(job, first + 1, at) : no_input();
    loaded[2] = job->scatter.adds ? stored_load(&job->values, target_of_sum(job, at), at.count)
                                  : no_input();
}

KERNEL_INLINE void write_sum(const mps_transfer *job, step_at at, const pack *factors STEP_UNUSED,
                             const pack *loaded, pack *terms STEP_UNUSED) {
    pack sum = add_sources(job, entry_of_sum(job, at.row), 2, at, pack_add(loaded[0], loaded[1]));
    if (SCALAR_IS_COMPLEX && job->scatter.pairs && job->values.is_hermitian) {
        const mps_pair pair = job->scatter.pairs[at.row];
        sum = pair.lower == pair.upper ? pack_re(sum) : pack_conj_if(sum, pair.lower < 0);
    }
    stored_store(&job->values, target_of_sum(job, at), pack_add(loaded[2], sum), at.count);
}
/* Two loads are typical, and that count sets how many rows a GPU thread takes at once. */
MPS_STEP_KERNEL(set_values, mps_transfer, step_no_begin, read_inputs, write_sum, step_no_end,
                .factors = 0, .loads = 2)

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
    const mps_pair pair = job->scatter.pairs[slot];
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

#ifdef __CUDACC__
MPS_KERNEL_TABLE(mps_transfer_kernels) = {get_values, set_values, check_mirrors};
#else
#include "crs/kernels/scatter_host.h"
MPS_KERNEL_TABLE(mps_transfer_kernels) = {get_values, scatter_on_host, check_mirrors};
#endif
