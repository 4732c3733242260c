/* The one way in which kernel texts, the product aside, reach a matrix's values in any form. */
#ifndef MPS_CRS_ACCESSOR_H
#define MPS_CRS_ACCESSOR_H

#include "crs/values.h"
#include "exec/pack.h"

KERNEL_INLINE pack stored_load(const mps_values *values, int64_t offset, int count) {
    return SCALAR_IS_DOUBLE && values->is_narrow
               ? pack_load_narrow((const narrow *)values->data + offset, count)
               : pack_load((const scalar *)values->data + offset, count);
}

KERNEL_INLINE void stored_store(const mps_values *values, int64_t offset, pack value, int count) {
    if (SCALAR_IS_DOUBLE && values->is_narrow)
        pack_store_narrow((narrow *)values->data + offset, value, count);
    else
        pack_store((scalar *)values->data + offset, value, count);
}

/* What a slot stores, given the member's lane. Not for the affine form. */
KERNEL_INLINE pack lane_load(const mps_values *values, mps_lane lane, int64_t slot, int64_t member,
                             int count) {
    if (PACK_LANES == 1 || count <= lane.count)
        return stored_load(values, lane.offset + slot * lane.stride, count);
    /* The pack straddles two tiles, as it can in a range of members. */
    pack value = pack_zero();
    for (int k = 0; k < count; k++) {
        lane = mps_values_lane(values, member + k);
        value = pack_set(value, k,
                         pack_get(stored_load(values, lane.offset + slot * lane.stride, 1), 0));
    }
    return value;
}

KERNEL_INLINE void lane_store(const mps_values *values, mps_lane lane, int64_t slot, int64_t member,
                              pack value, int count) {
    if (PACK_LANES == 1 || count <= lane.count) {
        stored_store(values, lane.offset + slot * lane.stride, value, count);
        return;
    }
    for (int k = 0; k < count; k++) {
        lane = mps_values_lane(values, member + k);
        stored_store(values, lane.offset + slot * lane.stride, pack_splat(pack_get(value, k)), 1);
    }
}

KERNEL_INLINE pack slot_load(const mps_values *values, int64_t slot, int64_t member, int count) {
    return lane_load(values, mps_values_lane(values, member), slot, member, count);
}

KERNEL_INLINE void slot_store(const mps_values *values, int64_t slot, int64_t member, pack value,
                              int count) {
    lane_store(values, mps_values_lane(values, member), slot, member, value, count);
}

/* Starts fetching both ends of a pack of a slot, which may lie past the last. */
KERNEL_INLINE void slot_prefetch(const mps_values *values, int64_t slot, int64_t member) {
    const mps_lane lane = mps_values_lane(values, member);
    const int64_t offset =
        (lane.offset + slot * lane.stride) >> (SCALAR_IS_DOUBLE && values->is_narrow);
    pack_prefetch((const scalar *)values->data, offset);
    pack_prefetch((const scalar *)values->data, offset + PACK_LANES - 1);
}

/* theta_term of an affine matrix. */
KERNEL_INLINE pack coefficient_load(const mps_values *values, int term, int64_t member, int count) {
    if (!values->coefficients)
        return pack_real(1);
    return pack_load((const scalar *)values->coefficients + (int64_t)term * values->stored_members +
                         values->first + member,
                     count);
}

/* The value of an entry. */
KERNEL_INLINE pack entry_load(const mps_values *values, int64_t entry, int64_t member, int count) {
    if (values->slot_of) {
        const int32_t code = values->slot_of[entry];
        return pack_conj_if(slot_load(values, mps_slot_in(code), member, count),
                            values->is_hermitian && code < 0);
    }
    if (!values->terms)
        return slot_load(values, entry, member, count);
    pack sum = pack_zero();
    for (int term = 0; term < values->terms; term++) {
        const pack theta = coefficient_load(values, term, member, count);
        const int64_t at = entry * values->terms + term;
        sum = !SCALAR_IS_COMPLEX || values->has_real_terms
                  ? pack_madd_real(((const real *)values->data)[at], theta, sum)
                  : pack_madd(pack_splat(((const scalar *)values->data)[at]), theta, sum);
    }
    return sum;
}

/* A pack's values, where they are stored in full in one tile and entry e is at first[e * stride].
 * `first` is NULL if they need entry_load. */
typedef struct plain_values {
    const scalar *first;
    int64_t stride;
} plain_values;

KERNEL_INLINE plain_values plain_values_of(const mps_values *values, int64_t member, int count) {
    plain_values plain = {NULL, 0};
    if (values->slot_of || values->terms || values->is_narrow)
        return plain;
    const mps_lane found = mps_values_lane(values, member);
    if (count <= found.count) {
        plain.first = (const scalar *)values->data + found.offset;
        plain.stride = found.stride;
    }
    return plain;
}

#endif
