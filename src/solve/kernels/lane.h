/* What the solvers' kernel texts share: a tally's numbers as packs, and the entries of op(A). */
#ifndef MPS_SOLVE_KERNELS_LANE_H
#define MPS_SOLVE_KERNELS_LANE_H

#include "crs/accessor.h"
#include "mpvector/operand.h"
#include "solve/systems.h"

KERNEL_INLINE real lane_of(pack a, int lane) {
    return scalar_re(pack_get(a, lane));
}

/* Integers up to 2^24 are exact in every type. Lanes past `count` are zero: not running. */
KERNEL_OUTLINE pack integers_load(const int32_t *from, int count) {
    scalar lanes[PACK_LANES];
    for (int lane = 0; lane < PACK_LANES; lane++)
        lanes[lane] = scalar_make(lane < count ? from[lane] : 0, 0);
    return pack_load(lanes, PACK_LANES);
}

KERNEL_OUTLINE void integers_store(int32_t *to, pack a, int count) {
    for (int lane = 0; lane < count; lane++)
        to[lane] = (int32_t)lane_of(a, lane);
}

KERNEL_OUTLINE pack doubles_load(const double *from, int count) {
    scalar lanes[PACK_LANES];
    for (int lane = 0; lane < PACK_LANES; lane++)
        lanes[lane] = scalar_make(lane < count ? from[lane] : 0, 0);
    return pack_load(lanes, PACK_LANES);
}

KERNEL_INLINE pack_mask is_zero(pack a) {
    return pack_equal(a, pack_zero());
}

/* A mask as a pack, to pass among a step's factors. */
KERNEL_INLINE pack flag_of(pack_mask mask) {
    return pack_select(mask, pack_real(1), pack_zero());
}

KERNEL_INLINE pack_mask is_flagged(pack flag) {
    return pack_less(pack_zero(), flag);
}

KERNEL_INLINE pack_mask is_running(pack status) {
    return pack_equal(status, pack_real(MPS_RUNNING));
}

KERNEL_INLINE pack_mask is_unjudged(pack status) {
    return pack_less_equal(pack_real(MPS_UNJUDGED), status);
}

/* pack_max where NaN need not win. */
KERNEL_INLINE pack larger_of(pack a, pack b) {
#ifdef __CUDACC__
    return pack_select(pack_less(a, b), b, a);
#else
    return simd_larger(a, b);
#endif
}

/* A size that can be divided by. */
KERNEL_INLINE pack safe_size(pack size) {
    return larger_of(size, pack_real(REAL_MIN));
}

KERNEL_INLINE pack inverse_of_size(pack size) {
    return pack_div_real(pack_real(1), safe_size(size));
}

/* An entry of the matrix, conjugated as op asks. */
KERNEL_INLINE pack operator_entry(const mps_entries *a, int64_t entry, int64_t lane, int count) {
    const pack value = a->is_shared ? pack_splat(pack_get(entry_load(&a->values, entry, 0, 1), 0))
                                    : entry_load(&a->values, entry, lane, count);
    return pack_conj_if(value, SCALAR_IS_COMPLEX && a->conjugates);
}

KERNEL_INLINE int64_t entry_of_item(const mps_rows *rows, int64_t item) {
    return rows->entries ? rows->entries[item] : item;
}

/* Starts fetching an entry that may lie past the last of `entries`. A walk along rows for one pack
 * of members is a pattern that no hardware prefetcher sees. */
KERNEL_INLINE void entry_prefetch(const mps_values *values, int64_t entries, int64_t entry,
                                  int64_t member) {
    if (!values->terms && entry < entries)
        slot_prefetch(values, values->slot_of ? mps_slot_in(values->slot_of[entry]) : entry,
                      member);
}

/* Those of op(A): `first` is NULL if they need operator_entry. */
KERNEL_INLINE plain_values plain_entries_of(const mps_entries *a, int64_t lane, int count) {
    const plain_values none = {NULL, 0};
    return a->is_shared || a->conjugates ? none : plain_values_of(&a->values, lane, count);
}

#endif
