/* The host's native vector of reals, and the few operations that GCC's vector extensions lack. */
#ifndef MPS_EXEC_SIMD_H
#define MPS_EXEC_SIMD_H

#include "exec/scalar.h"
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define SIMD_BYTES 64
#define SIMD_REGISTERS 32
#elif defined(__AVX2__)
#include <immintrin.h>
#define SIMD_BYTES 32
#define SIMD_REGISTERS 16
#elif defined(__aarch64__)
#define SIMD_BYTES 16
#define SIMD_REGISTERS 32
#else
#define SIMD_BYTES 16
#define SIMD_REGISTERS 16
#endif

/* SIMD_BY_TYPE(a, b) is a for doubles and b for floats. */
#if SCALAR_IS_DOUBLE
#define SIMD_REALS (SIMD_BYTES / 8)
#define SIMD_BY_TYPE(doubles, floats) doubles
typedef int64_t simd_word;
#else
#define SIMD_REALS (SIMD_BYTES / 4)
#define SIMD_BY_TYPE(doubles, floats) floats
typedef int32_t simd_word;
#endif

typedef real simd __attribute__((vector_size(SIMD_BYTES)));
typedef simd_word simd_bits __attribute__((vector_size(SIMD_BYTES)));
typedef float simd_floats __attribute__((vector_size(SIMD_REALS * sizeof(float))));

/* f(0), f(1), ... for each element. */
#if SIMD_REALS == 2
#define SIMD_EACH(f) f(0), f(1)
#elif SIMD_REALS == 4
#define SIMD_EACH(f) f(0), f(1), f(2), f(3)
#elif SIMD_REALS == 8
#define SIMD_EACH(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#else
#define SIMD_EACH(f)                                                                               \
    f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14), \
        f(15)
#endif

#define SIMD_SAME(i) (i)
#define SIMD_EVEN(i) ((i) & ~1)
#define SIMD_ODD(i) ((i) | 1)
#define SIMD_OTHER(i) ((i) ^ 1)
#define SIMD_SHUFFLE(vector, f) __builtin_shufflevector(vector, vector, SIMD_EACH(f))

/* All ones in the first `count` elements. */
MPS_INLINE simd_bits simd_first(int count) {
    return (simd_bits){SIMD_EACH(SIMD_SAME)} < count;
}

MPS_INLINE simd simd_splat(real value) {
    return value - (simd){0}; /* unlike a sum, this keeps -0 */
}

MPS_INLINE simd simd_select(simd_bits mask, simd yes, simd no) {
#if SIMD_BYTES == 16 && defined(__SSE2__) && SCALAR_IS_DOUBLE
    /* Hides where the mask came from: GCC 12 crashes on some selects of 64-bit lanes for SSE2. */
    __asm__("" : "+x"(mask));
#endif
    return (simd)((mask & (simd_bits)yes) | (~mask & (simd_bits)no));
}

/* b where it is larger, and otherwise a. GCC 12 makes three instructions of the select. */
MPS_INLINE simd simd_larger(simd a, simd b) {
#if SIMD_BYTES == 64
    return SIMD_BY_TYPE(_mm512_max_pd, _mm512_max_ps)(b, a);
#elif SIMD_BYTES == 32
    return SIMD_BY_TYPE(_mm256_max_pd, _mm256_max_ps)(b, a);
#else
    return simd_select(a < b, b, a);
#endif
}

MPS_INLINE bool simd_any(simd_bits mask) {
#if SIMD_BYTES == 64
    return _mm512_test_epi64_mask((__m512i)mask, (__m512i)mask) != 0;
#elif SIMD_BYTES == 32
    return !_mm256_testz_si256((__m256i)mask, (__m256i)mask);
#else
    simd_word any = 0;
    for (int i = 0; i < SIMD_REALS; i++)
        any |= mask[i];
    return any != 0;
#endif
}

MPS_INLINE bool simd_is_whole(int count) {
    return __builtin_constant_p(count) && count == SIMD_REALS;
}

/* Reads `count` reals, and gives zeros after them. */
MPS_INLINE simd simd_load(const real *from, int count) {
    simd value = {0};
    if (simd_is_whole(count)) {
        memcpy(&value, from, sizeof value);
        return value;
    }
    if (__builtin_constant_p(count) && count == 1)
        return (simd){from[0]};
#if SIMD_BYTES == 64
    value = SIMD_BY_TYPE(_mm512_maskz_loadu_pd, _mm512_maskz_loadu_ps)((1U << count) - 1, from);
#elif SIMD_BYTES == 32
    value = SIMD_BY_TYPE(_mm256_maskload_pd, _mm256_maskload_ps)(from, (__m256i)simd_first(count));
#else
#define SIMD_LOAD_ONE(i) ((i) < count ? from[i] : 0)
    value = (simd){SIMD_EACH(SIMD_LOAD_ONE)};
#endif
    return value;
}

MPS_INLINE void simd_store(real *to, simd value, int count) {
    if (simd_is_whole(count)) {
        memcpy(to, &value, sizeof value);
        return;
    }
    if (__builtin_constant_p(count) && count == 1) {
        to[0] = value[0];
        return;
    }
#if SIMD_BYTES == 64
    SIMD_BY_TYPE(_mm512_mask_storeu_pd, _mm512_mask_storeu_ps)(to, (1U << count) - 1, value);
#elif SIMD_BYTES == 32
    SIMD_BY_TYPE(_mm256_maskstore_pd, _mm256_maskstore_ps)(to, (__m256i)simd_first(count), value);
#else
    for (int i = 0; i < SIMD_REALS; i++)
        if (i < count)
            to[i] = value[i];
#endif
}

/* An aligned store that bypasses the cache, and the fence that must follow the last. */
MPS_INLINE void simd_stream(real *to, simd value) {
#if SIMD_BYTES == 64
    _mm512_stream_ps((float *)to, (__m512)value);
#elif SIMD_BYTES == 32
    _mm256_stream_ps((float *)to, (__m256)value);
#else
    memcpy(to, &value, sizeof value);
#endif
}

MPS_INLINE void simd_end_streaming(void) {
#if SIMD_BYTES > 16
    _mm_sfence();
#endif
}

/* As simd_load, from floats. GCC 12 splits the portable conversion in two, hence the intrinsics. */
MPS_INLINE simd simd_load_floats(const float *from, int count) {
#if !SCALAR_IS_DOUBLE
    return simd_load(from, count);
#elif SIMD_BYTES == 64
    return _mm512_cvtps_pd(simd_is_whole(count) ? _mm256_loadu_ps(from)
                                                : _mm256_maskz_loadu_ps((1U << count) - 1, from));
#elif SIMD_BYTES == 32
    const __m128i mask = _mm_cmpgt_epi32(_mm_set1_epi32(count), _mm_setr_epi32(0, 1, 2, 3));
    return _mm256_cvtps_pd(simd_is_whole(count) ? _mm_loadu_ps(from) : _mm_maskload_ps(from, mask));
#else
    return (simd){from[0], count > 1 ? from[1] : 0};
#endif
}

MPS_INLINE void simd_store_floats(float *to, simd value, int count) {
    const simd_floats rounded = __builtin_convertvector(value, simd_floats);
    if (count == SIMD_REALS)
        memcpy(to, &rounded, sizeof rounded);
    else
        for (int i = 0; i < count; i++)
            to[i] = rounded[i];
}

MPS_INLINE simd simd_sqrt(simd value) {
#if SIMD_BYTES == 64
    return SIMD_BY_TYPE(_mm512_sqrt_pd, _mm512_sqrt_ps)(value);
#elif SIMD_BYTES == 32
    return SIMD_BY_TYPE(_mm256_sqrt_pd, _mm256_sqrt_ps)(value);
#else
    for (int i = 0; i < SIMD_REALS; i++)
        value[i] = SIMD_BY_TYPE(sqrt, sqrtf)(value[i]);
    return value;
#endif
}

#endif
