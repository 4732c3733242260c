/* Integer helpers and facts about the element types, for host and device code alike. */
#ifndef MPS_EXEC_BASE_H
#define MPS_EXEC_BASE_H

#include <inttypes.h>
#include <mpsparse/types.h>

#ifdef __cplusplus
#define MPS_BEGIN_C extern "C" {
#define MPS_END_C }
#else
#define MPS_BEGIN_C
#define MPS_END_C
#endif

enum {
    MPS_SCALAR_TYPES = MPS_COMPLEX64 + 1,
    MPS_CACHE_LINE = 64
};

MPS_INLINE int64_t mps_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

MPS_INLINE int64_t mps_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

MPS_INLINE int64_t mps_ceil_div(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

MPS_INLINE int64_t mps_round_up(int64_t a, int64_t multiple) {
    return mps_ceil_div(a, multiple) * multiple;
}

/* The least power of two that is at least n. */
MPS_INLINE int64_t mps_power_of_two(int64_t n) {
    int64_t power = 1;
    while (power < n)
        power *= 2;
    return power;
}

/* Where part `part` starts when `count` items are dealt evenly into `parts` runs. */
MPS_INLINE int64_t mps_part_begin(int64_t count, int64_t parts, int64_t part) {
    return count / parts * part + mps_min(part, count % parts);
}

MPS_INLINE bool mps_is_scalar_type(mps_dtype dtype) {
    return (unsigned)dtype < MPS_SCALAR_TYPES;
}

MPS_INLINE bool mps_is_complex(mps_dtype dtype) {
    return dtype == MPS_COMPLEX128 || dtype == MPS_COMPLEX64;
}

MPS_INLINE bool mps_is_double(mps_dtype dtype) {
    return dtype == MPS_FLOAT64 || dtype == MPS_COMPLEX128;
}

MPS_INLINE mps_dtype mps_scalar_type(bool is_complex, bool is_double) {
    if (is_complex)
        return is_double ? MPS_COMPLEX128 : MPS_COMPLEX64;
    return is_double ? MPS_FLOAT64 : MPS_FLOAT32;
}

#endif
