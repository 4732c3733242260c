/* Reads any form's entries, writes slots from summed inputs, and checks symmetry. */
#include "crs/kernels/transfer.h"
#include "crs/accessor.h"
#include "mpvector/operand.h"

enum {
    /* Assembly in another order, or a file's decimal digits, leave mirrored entries this far apart.
     */
    MIRROR_ROUNDINGS = 64,
    /* The entries or sums whose loads a GPU thread waits for together. They lie a warp apart. */
    GROUP_SIZE = PACK_LANES == 1 ? 4 : 1,
    GROUP_SPACING = PACK_LANES == 1 ? 32 : 1,
    /* Mirrored slots are in no order that the host's prefetchers follow. */
    ENTRIES_AHEAD = 32
};

/* A loop over entries or sums as one over groups of GROUP_SIZE. */
static mps_lanes in_groups(mps_lanes shape) {
    shape.rows = mps_round_up(mps_ceil_div(shape.rows, GROUP_SIZE), GROUP_SPACING);
    return shape;
}

KERNEL_INLINE int64_t first_in_group(int64_t group) {
    return group + group / GROUP_SPACING * GROUP_SPACING * (GROUP_SIZE - 1);
}

/* Item k of the group that starts at `first`. Past the last item it is that one again. */
KERNEL_INLINE int64_t in_group(const mps_transfer *job, int64_t first, int64_t k) {
    return mps_min(first + k * GROUP_SPACING, job->scatter.count - 1);
}

KERNEL_INLINE void get_values_body(const mps_transfer *job, int64_t group, int64_t member,
                                   int count) {
    const mps_values *values = &job->values;
    const int64_t first = first_in_group(group);
    const mps_lane lane = mps_values_lane(values, member);
    int32_t codes[GROUP_SIZE];
    pack loaded[GROUP_SIZE];
    if (PACK_LANES > 1 && values->slot_of)
        slot_prefetch(
            values, mps_slot_in(values->slot_of[job->first + in_group(job, first, ENTRIES_AHEAD)]),
            member);
    KERNEL_UNROLL
    for (int k = 0; k < GROUP_SIZE; k++) {
        const int64_t entry = job->first + in_group(job, first, k);
        codes[k] = values->slot_of ? values->slot_of[entry] : (int32_t)entry;
    }
    KERNEL_UNROLL
    for (int k = 0; k < GROUP_SIZE; k++)
        loaded[k] = values->terms ? entry_load(values, codes[k], member, count)
                                  : lane_load(values, lane, mps_slot_in(codes[k]), member, count);
    KERNEL_UNROLL
    for (int64_t k = 0; k < GROUP_SIZE; k++)
        if (first + k * GROUP_SPACING < job->scatter.count)
            operand_store(&job->array, first + k * GROUP_SPACING, 0, member,
                          pack_conj_if(loaded[k], values->is_hermitian && codes[k] < 0), count);
}
MPS_LANES_KERNEL(get_values, mps_transfer)

static mps_status read_entries(mps_context *context, mps_lanes shape, const mps_transfer *job) {
    return get_values(context, in_groups(shape), job);
}

/* Where a given entry's inputs start in the list of sources. */
KERNEL_INLINE int32_t first_source(const mps_transfer *job, int32_t entry) {
    const int32_t *offsets = job->scatter.sources.offsets;
    return offsets ? offsets[entry] : entry;
}

KERNEL_INLINE int32_t input_of_source(const mps_transfer *job, int64_t source) {
    const int32_t *list = job->scatter.sources.list;
    return list ? list[source] : (int32_t)source;
}

KERNEL_INLINE pack read_input(const mps_transfer *job, int32_t input, int64_t member, int count) {
    return load_members(operand_at(&job->array, input, 0, member), job->array.member_stride, count);
}

/* The sum of an entry's inputs, or zero for the absent entry -1. */
KERNEL_INLINE pack given_value(const mps_transfer *job, int64_t entry, int64_t member, int count) {
    if (entry < 0)
        return pack_zero();
    const int32_t first = first_source(job, (int32_t)entry);
    const int32_t end = first_source(job, (int32_t)entry + 1);
    pack sum = read_input(job, input_of_source(job, first), member, count);
    for (int32_t source = first + 1; source < end; source++)
        sum = pack_add(sum, read_input(job, input_of_source(job, source), member, count));
    return sum;
}

/* Of two mirrored entries, the lower counts. */
KERNEL_INLINE int32_t entry_of_sum(const mps_transfer *job, int64_t sum) {
    if (!job->scatter.pairs)
        return (int32_t)sum;
    const mps_pair pair = job->scatter.pairs[sum];
    return pair.lower < 0 ? pair.upper : pair.lower;
}

KERNEL_INLINE int64_t slot_of_sum(const mps_transfer *job, int64_t sum) {
    return job->scatter.targets ? job->scatter.targets[sum] : sum;
}

/* Adding this changes nothing, not even the sign of a zero. */
KERNEL_INLINE pack no_input(void) {
    return pack_neg(pack_zero());
}

/* Adds up sources [next, end) of each sum, two at a time. Each stage issues all of its loads
 * before the next needs any. */
KERNEL_INLINE void add_sources(const mps_transfer *job, uint32_t *next, const uint32_t *end,
                               int64_t member, int count, pack *sums) {
    const scalar *members = operand_at(&job->array, 0, 0, member);
    for (bool more = true; more;) {
        int32_t inputs[2 * GROUP_SIZE];
        pack loaded[2 * GROUP_SIZE];
        KERNEL_UNROLL
        for (int k = 0; k < 2 * GROUP_SIZE; k++) {
            inputs[k] = next[k / 2] < end[k / 2] ? (int32_t)next[k / 2] : -1;
            next[k / 2]++;
        }
        if (job->scatter.sources.list) {
            KERNEL_UNROLL
            for (int k = 0; k < 2 * GROUP_SIZE; k++)
                inputs[k] = inputs[k] < 0 ? -1 : job->scatter.sources.list[inputs[k]];
        }
        KERNEL_UNROLL
        for (int k = 0; k < 2 * GROUP_SIZE; k++)
            loaded[k] = inputs[k] < 0
                            ? no_input()
                            : load_members(members + (uint32_t)inputs[k] * job->array.row_stride,
                                           job->array.member_stride, count);
        more = false;
        KERNEL_UNROLL
        for (int k = 0; k < 2 * GROUP_SIZE; k++) {
            sums[k / 2] = pack_add(sums[k / 2], loaded[k]);
            more |= next[k / 2] < end[k / 2];
        }
    }
}

/* What a slot stores of a sum. */
KERNEL_INLINE pack as_lower(const mps_transfer *job, int64_t sum, pack value) {
    if (!SCALAR_IS_COMPLEX || !job->scatter.pairs || !job->values.is_hermitian)
        return value;
    const mps_pair pair = job->scatter.pairs[sum];
    return pair.lower == pair.upper ? pack_re(value) : pack_conj_if(value, pair.lower < 0);
}

/* A group that runs past the last sum works that one out again, but does not store it. */
KERNEL_INLINE void set_values_body(const mps_transfer *job, int64_t group, int64_t member,
                                   int count) {
    const int64_t first = first_in_group(group);
    const int64_t last = job->scatter.count - 1;
    if (first > last)
        return;
    int32_t entries[GROUP_SIZE];
    uint32_t next[GROUP_SIZE];
    uint32_t end[GROUP_SIZE];
    pack sums[GROUP_SIZE];
    KERNEL_UNROLL
    for (int64_t k = 0; k < GROUP_SIZE; k++)
        entries[k] = entry_of_sum(job, in_group(job, first, k));
    KERNEL_UNROLL
    for (int k = 0; k < GROUP_SIZE; k++) {
        next[k] = (uint32_t)first_source(job, entries[k]);
        end[k] = (uint32_t)first_source(job, entries[k] + 1);
        sums[k] = no_input();
    }
    add_sources(job, next, end, member, count, sums);
    const mps_lane lane = mps_values_lane(&job->values, member);
    int64_t slots[GROUP_SIZE];
    KERNEL_UNROLL
    for (int64_t k = 0; k < GROUP_SIZE; k++) {
        const int64_t sum = in_group(job, first, k);
        slots[k] = slot_of_sum(job, sum);
        sums[k] = as_lower(job, sum, sums[k]);
    }
    if (job->scatter.adds) {
        KERNEL_UNROLL
        for (int64_t k = 0; k < GROUP_SIZE; k++)
            if (first + k * GROUP_SPACING <= last)
                sums[k] = pack_add(lane_load(&job->values, lane, slots[k], member, count), sums[k]);
    }
    KERNEL_UNROLL
    for (int64_t k = 0; k < GROUP_SIZE; k++)
        if (first + k * GROUP_SPACING <= last)
            lane_store(&job->values, lane, slots[k], member, sums[k], count);
}
MPS_LANES_KERNEL(set_values, mps_transfer)

static mps_status write_sums(mps_context *context, mps_lanes shape, const mps_transfer *job) {
    return set_values(context, in_groups(shape), job);
}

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

/* Finds the two entries' values afresh, and judges them. */
KERNEL_OUTLINE void check_pair(const mps_transfer *job, int64_t slot, int64_t member, int count) {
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

/* Most slots plainly agree: each entry is one input, and the two are equal. Whether any of a group
 * does not is found with all of its loads in flight. */
KERNEL_INLINE void check_mirrors_body(const mps_transfer *job, int64_t group, int64_t member,
                                      int count) {
    const int64_t first = first_in_group(group);
    const int64_t last = job->scatter.count - 1;
    bool is_plain = !job->scatter.sources.offsets && !job->scatter.sources.list;
    if (is_plain) {
        pack lower[GROUP_SIZE];
        pack upper[GROUP_SIZE];
        mps_pair pairs[GROUP_SIZE];
        KERNEL_UNROLL
        for (int64_t k = 0; k < GROUP_SIZE; k++)
            pairs[k] = job->scatter.pairs[in_group(job, first, k)];
        KERNEL_UNROLL
        for (int k = 0; k < GROUP_SIZE; k++) {
            lower[k] =
                pairs[k].lower < 0 ? pack_zero() : read_input(job, pairs[k].lower, member, count);
            upper[k] =
                pairs[k].upper < 0 ? pack_zero() : read_input(job, pairs[k].upper, member, count);
        }
        KERNEL_UNROLL
        for (int k = 0; k < GROUP_SIZE; k++)
            is_plain &= !mask_any(
                mask_not(pack_equal(lower[k], pack_conj_if(upper[k], job->values.is_hermitian))));
    }
    for (int64_t slot = first;
         !is_plain && slot <= mps_min(last, first + (int64_t)(GROUP_SIZE - 1) * GROUP_SPACING);
         slot += GROUP_SPACING)
        check_pair(job, slot, member, count);
}
MPS_LANES_KERNEL(check_mirrors, mps_transfer)

static mps_status check_pairs(mps_context *context, mps_lanes shape, const mps_transfer *job) {
    return check_mirrors(context, in_groups(shape), job);
}

#ifdef __CUDACC__
MPS_KERNEL_TABLE(mps_transfer_kernels) = {read_entries, write_sums, check_pairs};
#else
#include "crs/kernels/scatter_host.h"
MPS_KERNEL_TABLE(mps_transfer_kernels) = {read_entries, scatter_on_host, check_on_host};
#endif
