/* A packet is a few neighbouring scalars that a thread moves with one instruction. */
#ifndef MPS_CUDA_PACKET_CUH
#define MPS_CUDA_PACKET_CUH

#include "exec/pack.h"

enum {
    PACKET_BYTES = 16,    /* the widest load and store */
    SECTOR_BYTES = 32,    /* the unit that the caches fetch */
    PREFETCH_BYTES = 1024 /* the most for one row of threads: more would be evicted unread */
};

/* `is_aligned` promises alignment to the whole packet, rather than to one real number. */
template <typename element, int count, bool is_aligned>
struct alignas(is_aligned ? sizeof(element) * count : alignof(element)) packet {
    static constexpr int PART_BYTES = alignof(element);
    element at[count];
};

/* The built-in type with this many bytes in parts of that many. */
template <int part_bytes, int bytes> struct word_of;
template <> struct word_of<4, 4> { typedef float type; };
template <> struct word_of<4, 8> { typedef float2 type; };
template <> struct word_of<4, 16> { typedef float4 type; };
template <> struct word_of<8, 8> { typedef double type; };
template <> struct word_of<8, 16> { typedef double2 type; };

/* Reads memory that no thread of the launch writes. What is `read_once` leaves the caches first. */
template <typename type, bool read_once> KERNEL_INLINE type packet_load(const void *from) {
    typedef typename word_of<type::PART_BYTES, alignof(type)>::type word;
    word words[sizeof(type) / sizeof(word)];
#pragma unroll
    for (int k = 0; k < (int)(sizeof(type) / sizeof(word)); k++)
        words[k] = read_once ? __ldcs((const word *)from + k) : __ldg((const word *)from + k);
    type value;
    memcpy(&value, words, sizeof value);
    return value;
}

/* origin + index bytes. With 32 bits that is one instruction, which the compiler would not use. */
KERNEL_INLINE const char *address_of(const char *origin, int32_t index, int32_t bytes) {
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(origin) : "r"(index), "r"(bytes));
    return origin;
}

KERNEL_INLINE const char *address_of(const char *origin, int32_t index, int64_t bytes) {
    return origin + index * bytes;
}

/* Any stored element as a scalar. */
KERNEL_INLINE pack widen(real value) {
    return pack_of(value, 0);
}

template <typename complex> KERNEL_INLINE auto widen(complex value) -> decltype(value.re, pack()) {
    return pack_of(value.re, value.im);
}

/* sum += a b lane by lane, with a conjugated if asked. */
template <typename values, typename scalars>
KERNEL_INLINE void packet_madd(values a, bool conjugate, scalars b, scalars *sum) {
#pragma unroll
    for (int k = 0; k < (int)(sizeof b / sizeof(scalar)); k++)
        sum->at[k] = pack_madd_conj(widen(a.at[k]), conjugate, b.at[k], sum->at[k]);
}

/* Likewise for one a in all lanes. A real a costs half as much as a complex one. */
template <typename element, typename scalars>
KERNEL_INLINE void packet_madd_one(element a, bool conjugate, scalars b, scalars *sum) {
#pragma unroll
    for (int k = 0; k < (int)(sizeof b / sizeof(scalar)); k++)
        sum->at[k] = sizeof a == sizeof(real)
                         ? pack_madd_real(scalar_re(widen(a)), b.at[k], sum->at[k])
                         : pack_madd_conj(widen(a), conjugate, b.at[k], sum->at[k]);
}

/* Adds the packet of the thread `distance` lanes away. All 32 of a warp call this together. */
template <typename scalars> KERNEL_INLINE void packet_add_across(scalars *sum, int distance) {
#pragma unroll
    for (int k = 0; k < (int)(sizeof *sum / sizeof(real)); k++)
        ((real *)sum)[k] += __shfl_xor_sync(~0U, ((real *)sum)[k], distance);
}

/* The threads along x start fetching an array that they are about to read a little at a time. */
template <typename element>
KERNEL_INLINE void prefetch_together(const element *from, int64_t count) {
    const int bytes = (int)mps_min(count * (int64_t)sizeof(element), PREFETCH_BYTES);
    for (int at = threadIdx.x * SECTOR_BYTES; at < bytes; at += blockDim.x * SECTOR_BYTES)
        asm volatile("prefetch.global.L1 [%0];" ::"l"((const char *)from + at));
}

#endif
