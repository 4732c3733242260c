/* A reducer says how values combine in a reduction or scan. The reducer R is three names:
 *
 *     typedef ... R_value;                                         any plain struct or scalar
 *     MPS_INLINE void R_identity(R_value *value);
 *     MPS_INLINE void R_join(R_value *into, const R_value *other); *into = *into op *other
 *
 * Define them to make one's own. The join must be associative and, for a reduction, commutative.
 * Under nvcc a value may have up to 1024 bytes, or 512 in a scan. These are built in:
 *
 *     mps_sum_T, mps_product_T          T is f64, f32, i32, i64, c128 or c64
 *     mps_min_T, mps_max_T              T is f64, f32, i32 or i64
 *     mps_minloc_T, mps_maxloc_T        the same; the value is {value, index}
 *
 * A NaN wins every min and max. Among equal values the lowest index wins, and a reduction of
 * nothing leaves the index at INT64_MAX. */
#ifndef MPSPARSE_REDUCERS_H
#define MPSPARSE_REDUCERS_H

#include <math.h>
#include <mpsparse/types.h>

/* A reducer from the initialiser of its identity, and an expression in `a` and `b` for its join. */
#define MPS_REDUCER_(name, type, joined, ...)                                                      \
    typedef type name##_value;                                                                     \
    MPS_INLINE void name##_identity(type *value) {                                                 \
        const type identity = __VA_ARGS__;                                                         \
        *value = identity;                                                                         \
    }                                                                                              \
    MPS_INLINE void name##_join(type *into, const type *other) {                                   \
        const type a = *into;                                                                      \
        const type b = *other;                                                                     \
        *into = joined;                                                                            \
    }

#define MPS_NEVER_NAN_(x) false
#define MPS_IS_NAN_(x) ((x) != (x))

/* Whether b replaces a, where `better` is < or >. */
#define MPS_WINS_(a, b, better, is_nan) ((b)better(a) || (is_nan(b) && !is_nan(a)))
#define MPS_WINS_AT_(better, is_nan)                                                               \
    (MPS_WINS_(a.value, b.value, better, is_nan) ||                                                \
     (b.index < a.index && !MPS_WINS_(b.value, a.value, better, is_nan)))

#define MPS_ORDERED_REDUCERS_(suffix, type, lowest, highest, is_nan)                               \
    typedef struct mps_located_##suffix {                                                          \
        type value;                                                                                \
        int64_t index;                                                                             \
    } mps_located_##suffix;                                                                        \
    MPS_REDUCER_(mps_sum_##suffix, type, a + b, 0)                                                 \
    MPS_REDUCER_(mps_product_##suffix, type, (a) * (b), 1)                                         \
    MPS_REDUCER_(mps_min_##suffix, type, MPS_WINS_(a, b, <, is_nan) ? b : a, highest)              \
    MPS_REDUCER_(mps_max_##suffix, type, MPS_WINS_(a, b, >, is_nan) ? b : a, lowest)               \
    MPS_REDUCER_(mps_minloc_##suffix, mps_located_##suffix, MPS_WINS_AT_(<, is_nan) ? b : a,       \
                 {highest, INT64_MAX})                                                             \
    MPS_REDUCER_(mps_maxloc_##suffix, mps_located_##suffix, MPS_WINS_AT_(>, is_nan) ? b : a,       \
                 {lowest, INT64_MAX})

#define MPS_COMPLEX_REDUCERS_(suffix, type, real)                                                  \
    MPS_INLINE type mps_##suffix##_of(real re, real im) {                                          \
        const type value = {re, im};                                                               \
        return value;                                                                              \
    }                                                                                              \
    MPS_REDUCER_(mps_sum_##suffix, type, mps_##suffix##_of(a.re + b.re, a.im + b.im), {0, 0})      \
    MPS_REDUCER_(mps_product_##suffix, type,                                                       \
                 mps_##suffix##_of(a.re *b.re - a.im * b.im, a.re * b.im + a.im * b.re), {1, 0})

MPS_ORDERED_REDUCERS_(f64, double, -(double)INFINITY, (double)INFINITY, MPS_IS_NAN_)
MPS_ORDERED_REDUCERS_(f32, float, -INFINITY, INFINITY, MPS_IS_NAN_)
MPS_ORDERED_REDUCERS_(i32, int32_t, INT32_MIN, INT32_MAX, MPS_NEVER_NAN_)
MPS_ORDERED_REDUCERS_(i64, int64_t, INT64_MIN, INT64_MAX, MPS_NEVER_NAN_)
MPS_COMPLEX_REDUCERS_(c128, mps_complex128, double)
MPS_COMPLEX_REDUCERS_(c64, mps_complex64, float)

#endif
