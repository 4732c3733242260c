/* A template: a weighted sum of an array's MP vectors, which stays in registers until it is done.
 */

#ifndef __CUDA_ARCH__
/* `count` chunks from member s on. Several at once share each weight and overlap their sums. */
MPS_INLINE void MPS_FN(combine_chunks)(MPS_MP out, const MPS_SCALAR *weights, MPS_FN(array) terms,
                                       size_t s, int count) {
    MPS_CHUNK sums[MPS_COMBINED_CHUNKS];
    MPS_UNROLL
    for (int j = 0; j < count; j++)
        sums[j] = MPS_FN(splat)(MPS_FN(number)(0, 0));
    for (int64_t k = 0; k < terms.count; k++) {
        const MPS_CHUNK weight = MPS_FN(splat)(weights[k]);
        const MPS_SCALAR *term = terms.first.data + k * terms.pitch + s;
        MPS_UNROLL
        for (int j = 0; j < count; j++)
            sums[j] = MPS_FN(apply)(MPS_OP_MADD, weight, MPS_FN(chunk_load)(term + j * MPS_WIDTH),
                                    sums[j]);
    }
    MPS_UNROLL
    for (int j = 0; j < count; j++)
        MPS_FN(chunk_store)(out.data + s + j * MPS_WIDTH, sums[j]);
}
#endif

MPS_INLINE MPS_MP MPS_FN(combine)(MPS_MP out, const MPS_SCALAR *weights, MPS_FN(array) terms) {
    if (MPS_UNLIKELY(!mps_mp_fits(out.layout, terms.first.layout))) {
        MPS_FN(spoil)(out);
        return out;
    }
    const uint32_t length = mps_mp_known_length((uint32_t)out.layout.length, terms.first.layout);
    uint32_t done = 0;
#ifndef __CUDA_ARCH__
    if (out.layout.stride == 1 && terms.first.layout.stride == 1) {
        for (; done + MPS_COMBINED_CHUNKS * MPS_WIDTH <= length;
             done += MPS_COMBINED_CHUNKS * MPS_WIDTH)
            MPS_FN(combine_chunks)(out, weights, terms, done, MPS_COMBINED_CHUNKS);
        for (; done + MPS_WIDTH <= length; done += MPS_WIDTH)
            MPS_FN(combine_chunks)(out, weights, terms, done, 1);
    }
#endif
    mps_mp_order_lanes(out.layout);
    MPS_EACH_HELD (s, done, mps_mp_first(out.layout), length) {
        MPS_CHUNK sum = MPS_FN(splat)(MPS_FN(number)(0, 0));
        for (int64_t k = 0; k < terms.count; k++)
            sum = MPS_FN(apply)(MPS_OP_MADD, MPS_FN(splat)(weights[k]),
                                MPS_FN(load_one)(MPS_FN(item)(terms, k), s), sum);
        MPS_FN(poke)(out, s, MPS_FN(unsplat)(sum));
    }
    mps_mp_order_lanes(out.layout);
    return out;
}
