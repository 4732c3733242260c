/* A template: the loop that runs one operation over the members of its operands. */

#ifndef __CUDA_ARCH__
#if !MPS_IS_COMPLEX
typedef int8_t MPS_FN(bytes) MPS_SIMD(MPS_WIDTH, int8_t);

MPS_INLINE MPS_BITS MPS_FN(mask_load)(mps_mask mask, size_t s) {
    MPS_FN(bytes) bytes = {0};
    if (mask.layout.length == 1)
        bytes += (int8_t)mps_mask_peek(mask, 0);
    else
        memcpy(&bytes, mask.data + s, sizeof bytes);
    return __builtin_convertvector(bytes != 0, MPS_BITS);
}

MPS_INLINE void MPS_FN(mask_store)(mps_mask mask, size_t s, MPS_BITS bits) {
    const MPS_FN(bytes) bytes = __builtin_convertvector(bits & 1, MPS_FN(bytes));
    memcpy(mask.data + s, &bytes, sizeof bytes);
}
#endif

MPS_INLINE MPS_CHUNK MPS_FN(load)(MPS_MP v, size_t s) {
    return v.layout.length == 1 ? MPS_FN(splat)(MPS_FN(peek)(v, 0))
                                : MPS_FN(chunk_load)(v.data + s);
}

/* Members [s, s + MPS_WIDTH) of dense operands. */
MPS_INLINE void MPS_FN(map_chunk)(mps_mp_op op, size_t s, MPS_MP out, mps_mask mask, MPS_MP a,
                                  MPS_MP b, MPS_MP c) {
    const MPS_CHUNK x = MPS_FN(load)(a, s), y = MPS_FN(load)(b, s);
    if (op >= MPS_OP_EQUAL)
        MPS_REAL_FN(mask_store)(mask, s, MPS_FN(compare)(op, x, y));
    else if (op == MPS_OP_SELECT)
        MPS_FN(chunk_store)(out.data + s, MPS_FN(blend)(MPS_REAL_FN(mask_load)(mask, s), x, y));
    else
        MPS_FN(chunk_store)(out.data + s, MPS_FN(apply)(op, x, y, MPS_FN(load)(c, s)));
}
#endif

MPS_INLINE MPS_CHUNK MPS_FN(load_one)(MPS_MP v, uint32_t s) {
    return MPS_FN(splat)(MPS_FN(peek)(v, s));
}

MPS_INLINE void MPS_FN(map_member)(mps_mp_op op, uint32_t s, MPS_MP out, mps_mask mask, MPS_MP a,
                                   MPS_MP b, MPS_MP c) {
    const MPS_CHUNK x = MPS_FN(load_one)(a, s), y = MPS_FN(load_one)(b, s);
    if (op >= MPS_OP_EQUAL)
        mps_mask_poke(mask, s, MPS_REAL_FN(first_is_set)(MPS_FN(compare)(op, x, y)));
    else if (op == MPS_OP_SELECT)
        MPS_FN(poke)(out, s, MPS_FN(unsplat)(mps_mask_peek(mask, s) ? x : y));
    else
        MPS_FN(poke)(out, s, MPS_FN(unsplat)(MPS_FN(apply)(op, x, y, MPS_FN(load_one)(c, s))));
}

MPS_INLINE bool MPS_FN(all_fit)(mps_mp_layout result, MPS_MP a, MPS_MP b, MPS_MP c) {
    /* No short cut: a constant has nowhere to record a fault, but a later operand may. */
    return (int)mps_mp_fits(result, a.layout) & (int)mps_mp_fits(result, b.layout) &
           (int)mps_mp_fits(result, c.layout);
}

MPS_INLINE uint32_t MPS_FN(common_length)(mps_mp_layout result, MPS_MP a, MPS_MP b, MPS_MP c) {
    const uint32_t length = mps_mp_known_length((uint32_t)result.length, a.layout);
    return mps_mp_known_length(mps_mp_known_length(length, b.layout), c.layout);
}

/* The result goes to `mask` for a comparison and else to `out`. What is unused is a constant. */
MPS_INLINE void MPS_FN(map)(mps_mp_op op, MPS_MP out, mps_mask mask, MPS_MP a, MPS_MP b, MPS_MP c) {
    const mps_mp_layout result = op >= MPS_OP_EQUAL ? mask.layout : out.layout;
    if (MPS_UNLIKELY(!MPS_FN(all_fit)(result, a, b, c) || !mps_mp_fits(result, mask.layout))) {
        if (op >= MPS_OP_EQUAL)
            mps_mask_spoil(mask);
        else
            MPS_FN(spoil)(out);
        return;
    }
    const uint32_t length =
        mps_mp_known_length(MPS_FN(common_length)(result, a, b, c), mask.layout);
    uint32_t done = 0;
#ifndef __CUDA_ARCH__
    if (mps_mp_is_dense(result) && mps_mp_is_dense(mask.layout) && mps_mp_is_dense(a.layout) &&
        mps_mp_is_dense(b.layout) && mps_mp_is_dense(c.layout)) {
        done = length / MPS_WIDTH * MPS_WIDTH;
        MPS_UNROLL
        for (size_t s = 0; s < done; s += MPS_WIDTH)
            MPS_FN(map_chunk)(op, s, out, mask, a, b, c);
    }
#endif
    mps_mp_order_lanes(result);
    MPS_EACH_HELD (s, done, mps_mp_first(result), length) {
        MPS_FN(map_member)(op, s, out, mask, a, b, c);
    }
    mps_mp_order_lanes(result);
}

/* The same for a function of the maths library. */
MPS_INLINE MPS_MP MPS_FN(call)(mps_mp_function function, MPS_MP out, MPS_MP a, MPS_MP b, MPS_MP c) {
    if (MPS_UNLIKELY(!MPS_FN(all_fit)(out.layout, a, b, c))) {
        MPS_FN(spoil)(out);
        return out;
    }
#ifdef __CUDA_ARCH__
    const uint32_t length = MPS_FN(common_length)(out.layout, a, b, c);
    mps_mp_order_lanes(out.layout);
    MPS_EACH_HELD (s, 0, mps_mp_first(out.layout), length) {
        const MPS_CHUNK result = MPS_FN(evaluate)(function, MPS_FN(load_one)(a, s),
                                                  MPS_FN(load_one)(b, s), MPS_FN(load_one)(c, s));
        MPS_FN(poke)(out, s, MPS_FN(unsplat)(result));
    }
    mps_mp_order_lanes(out.layout);
#else
    const MPS_SCALAR constants[3] = {a.constant, b.constant, c.constant};
    const mps_math_call call = {function,
                                out.layout.length,
                                out.data,
                                out.layout.stride,
                                {a.layout.storage == MPS_MP_CONSTANT ? &constants[0] : a.data,
                                 b.layout.storage == MPS_MP_CONSTANT ? &constants[1] : b.data,
                                 c.layout.storage == MPS_MP_CONSTANT ? &constants[2] : c.data},
                                {a.layout.stride, b.layout.stride, c.layout.stride}};
    mps_math_call_on_host(out.layout.place.isa, MPS_DTYPE, &call);
#endif
    return out;
}
