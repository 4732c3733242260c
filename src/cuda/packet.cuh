/* A packet is a few neighbouring scalars that a thread moves with one instruction. */
#ifndef MPS_CUDA_PACKET_CUH
#define MPS_CUDA_PACKET_CUH

#include "exec/pack.h"

enum {
    PACKET_BYTES = 16 /* the widest load and store */
};

/* `is_aligned` promises alignment to the whole packet, rather than to one real number. */
template <typename element, int count, bool is_aligned>
struct alignas(is_aligned ? sizeof(element) * count : alignof(element)) packet {
    element at[count];
};

template <int bytes> struct word_of;
template <> struct word_of<4> { typedef unsigned type; };
template <> struct word_of<8> { typedef uint2 type; };
template <> struct word_of<16> { typedef uint4 type; };

/* Reads memory that no thread of the launch writes. What is `read_once` leaves the caches first. */
template <typename type, bool read_once> KERNEL_INLINE type packet_load(const void *from) {
    typedef typename word_of<alignof(type)>::type word;
    word words[sizeof(type) / sizeof(word)];
#pragma unroll
    for (int k = 0; k < (int)(sizeof(type) / sizeof(word)); k++)
        words[k] = read_once ? __ldcs((const word *)from + k) : __ldg((const word *)from + k);
    type value;
    memcpy(&value, words, sizeof value);
    return value;
}

/* Any stored element as a scalar. */
KERNEL_INLINE pack widen(real value) {
    return pack_of(value, 0);
}

template <typename complex> KERNEL_INLINE auto widen(complex value) -> decltype(value.re, pack()) {
    return pack_of(value.re, value.im);
}

/* The value of the thread `distance` lanes away in the warp, where all 32 call this together. */
KERNEL_INLINE pack pack_shuffle_xor(pack value, int distance) {
    const real re = __shfl_xor_sync(~0U, scalar_re(value), distance);
    return pack_of(re, SCALAR_IS_COMPLEX ? __shfl_xor_sync(~0U, scalar_im(value), distance) : 0);
}

#endif
