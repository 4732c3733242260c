/* The steps of the host's strided copy: moving one element, one vector, or a square of them. The
 * copy waits on memory, not on arithmetic, so the 16-byte vectors of every processor are enough. */
#ifndef MPS_EXEC_COPY_VECTORS_H
#define MPS_EXEC_COPY_VECTORS_H

#include "exec/copy.h"
#include <string.h>
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

enum {
    VECTOR_BYTES = 16
};

typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef double double_quad __attribute__((vector_size(2 * VECTOR_BYTES)));

/* What happens to an element. Where this is a constant, the compiler makes loops of its own. */
typedef struct {
    mps_dtype to, from;
} conversion;

MPS_INLINE void move_one(char *to, const char *from, conversion types) {
    if (types.to == types.from)
        memcpy(to, from, mps_element_size(types.to));
    else
        mps_scalar_write(to, types.to, mps_scalar_read(from, types.from));
}

/* A vector of the destination's elements, which are the source's or those rounded to float. */
MPS_INLINE floats load(const char *from, conversion types) {
    if (types.to == types.from) {
        floats bits;
        memcpy(&bits, from, sizeof bits);
        return bits;
    }
    double_quad wide;
    memcpy(&wide, from, sizeof wide);
    return __builtin_convertvector(wide, floats);
}

MPS_INLINE void store(char *to, floats value) {
    memcpy(to, &value, sizeof value);
}

/* An aligned store that bypasses the cache, and the fence that must follow the last. */
#ifdef __SSE2__
MPS_INLINE void stream(char *to, floats value) {
    _mm_stream_ps((float *)to, value);
}
#define end_streaming _mm_sfence
#else
#define stream store
#define end_streaming()
#endif

MPS_INLINE void put(char *to, floats value, bool streams) {
    if (streams)
        stream(to, value);
    else
        store(to, value);
}

MPS_INLINE floats low_halves(floats a, floats b) {
    return (floats)__builtin_shufflevector((doubles)a, (doubles)b, 0, 2);
}

MPS_INLINE floats high_halves(floats a, floats b) {
    return (floats)__builtin_shufflevector((doubles)a, (doubles)b, 1, 3);
}

/* Transposes a square whose side is one vector. */
MPS_INLINE void turn_square(char *to, int64_t to_row, const char *from, int64_t from_line,
                            conversion types) {
    const floats a = load(from, types);
    if (mps_element_size(types.to) == VECTOR_BYTES) {
        store(to, a);
        return;
    }
    const floats b = load(from + from_line, types);
    if (mps_element_size(types.to) == sizeof(double)) {
        store(to, low_halves(a, b));
        store(to + to_row, high_halves(a, b));
        return;
    }
    const floats c = load(from + 2 * from_line, types);
    const floats d = load(from + 3 * from_line, types);
    const floats ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
    const floats ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
    const floats cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
    const floats cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
    store(to, low_halves(ab_low, cd_low));
    store(to + to_row, high_halves(ab_low, cd_low));
    store(to + 2 * to_row, low_halves(ab_high, cd_high));
    store(to + 3 * to_row, high_halves(ab_high, cd_high));
}

/* The address may be past the array, so it is formed as an integer. */
MPS_INLINE void prefetch(const char *base, int64_t offset, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += MPS_CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)(offset + done))); // NOLINT
}

#endif
