/* Masks: one truth value a member, in the same storages as MP vectors. */
#ifndef MPSPARSE_DETAIL_MP_MASK_H
#define MPSPARSE_DETAIL_MP_MASK_H

#include <mpsparse/detail/mp_scalars.h>
#include <mpsparse/detail/mp_simd.h>

#define MPS_MP mps_mask
#include <mpsparse/detail/mp_storage.h>
#undef MPS_MP

#ifndef __CUDA_ARCH__
typedef uint8_t mps_mask_chunk MPS_SIMD(16, uint8_t);

MPS_INLINE mps_mask_chunk mps_mask_load(mps_mask mask, uint32_t s) {
    mps_mask_chunk bytes = {0};
    if (mask.layout.length == 1)
        return bytes + mps_mask_peek(mask, 0);
    memcpy(&bytes, mask.data + s, sizeof bytes);
    return bytes;
}
#endif

/* out = a && b, with the inputs or the result negated as asked. */
MPS_INLINE mps_mask mps_mask_combine(mps_mask out, mps_mask a, mps_mask b, bool invert_in,
                                     bool invert_out) {
    if (!mps_mp_fits(out.layout, a.layout) || !mps_mp_fits(out.layout, b.layout)) {
        mps_mask_spoil(out);
        return out;
    }
    const uint32_t length =
        mps_mp_known_length(mps_mp_known_length((uint32_t)out.layout.length, a.layout), b.layout);
    uint32_t done = 0;
#ifndef __CUDA_ARCH__
    if (out.layout.stride == 1 && mps_mp_is_dense(a.layout) && mps_mp_is_dense(b.layout))
        for (; done + sizeof(mps_mask_chunk) <= length; done += sizeof(mps_mask_chunk)) {
            const mps_mask_chunk zero = {0};
            const mps_mask_chunk x = (mps_mask_chunk)(mps_mask_load(a, done) != zero);
            const mps_mask_chunk y = (mps_mask_chunk)(mps_mask_load(b, done) != zero);
            const mps_mask_chunk both = invert_in ? ~x & ~y : x & y;
            const mps_mask_chunk result = (invert_out ? ~both : both) & 1;
            memcpy(out.data + done, &result, sizeof result);
        }
#endif
    mps_mp_order_lanes(out.layout);
    MPS_EACH_HELD (s, done, mps_mp_first(out.layout), length) {
        const bool both =
            (mps_mask_peek(a, s) != 0) != invert_in && (mps_mask_peek(b, s) != 0) != invert_in;
        mps_mask_poke(out, s, both != invert_out);
    }
    mps_mp_order_lanes(out.layout);
    return out;
}

MPS_INLINE mps_mask mps_mask_and(mps_mask out, mps_mask a, mps_mask b) {
    return mps_mask_combine(out, a, b, false, false);
}

MPS_INLINE mps_mask mps_mask_or(mps_mask out, mps_mask a, mps_mask b) {
    return mps_mask_combine(out, a, b, true, true);
}

MPS_INLINE mps_mask mps_mask_not(mps_mask out, mps_mask a) {
    return mps_mask_combine(out, a, a, false, true);
}

MPS_INLINE mps_mask mps_mask_copy(mps_mask out, mps_mask a) {
    return mps_mask_combine(out, a, a, false, false);
}

MPS_INLINE int64_t mps_mask_count(mps_mask mask) {
    uint32_t count = 0;
    MPS_EACH_HELD (s, 0, mps_mp_own(mask.layout), (uint32_t)mask.layout.length) {
        count += mps_mask_peek(mask, s) != 0;
    }
    return (int64_t)mps_lanes_sum(mask.layout.place, count);
}

MPS_INLINE bool mps_mask_any(mps_mask mask) {
    return mps_mask_count(mask) > 0;
}

MPS_INLINE bool mps_mask_all(mps_mask mask) {
    return mps_mask_count(mask) == mask.layout.length;
}

#endif
