/* Atomic operations for kernels, on a view's elements or any other memory of the device:
 *
 *     mps_atomic_add(&MPS_AT(double, args->sums, bin), 1.0);
 *
 * Each takes a pointer to double, float, int32_t or int64_t and returns the value that was there:
 *
 *     mps_atomic_add(p, value)    mps_atomic_min(p, value)    mps_atomic_max(p, value)
 *     mps_atomic_load(p)          mps_atomic_exchange(p, value)
 *     mps_atomic_compare_exchange(p, expected, value)    stores if *p has the bits of `expected`
 *
 * mps_atomic_add also takes the complex types; it adds each part on its own and returns nothing.
 * The typed functions behind these names end in _f64, _f32, _i32, _i64, _c128 and _c64.
 *
 * They order no other access. Floating-point sums depend on the order in which threads arrive. */
#ifndef MPSPARSE_ATOMIC_H
#define MPSPARSE_ATOMIC_H

#include <mpsparse/types.h>
#include <string.h>

/* The primitives. `word` is CUDA's unsigned type of the same size, and `addend` the type that its
 * atomicAdd takes. */
#ifdef __CUDA_ARCH__
#define MPS_ATOMIC_LOAD_(place, seen) seen = *(const volatile decltype(seen) *)(place)
#define MPS_ATOMIC_SWAP_(word, place, seen, value)                                                 \
    word old_bits, new_bits;                                                                       \
    memcpy(&old_bits, &(seen), sizeof(word));                                                      \
    memcpy(&new_bits, &(value), sizeof(word));                                                     \
    const word found = atomicCAS((word *)(place), old_bits, new_bits);                             \
    memcpy(&(seen), &found, sizeof(word));                                                         \
    return found == old_bits
#define MPS_ATOMIC_ADD_INTEGER_(type, suffix, addend)                                              \
    return (type)atomicAdd((addend *)place, (addend)value)
#define MPS_ATOMIC_ADD_REAL_ MPS_ATOMIC_ADD_INTEGER_
#else
#define MPS_ATOMIC_LOAD_(place, seen) __atomic_load(place, &(seen), __ATOMIC_RELAXED)
#define MPS_ATOMIC_SWAP_(word, place, seen, value)                                                 \
    return __atomic_compare_exchange(place, &(seen), &(value), false, __ATOMIC_RELAXED,            \
                                     __ATOMIC_RELAXED)
#define MPS_ATOMIC_ADD_INTEGER_(type, suffix, addend)                                              \
    return __atomic_fetch_add(place, value, __ATOMIC_RELAXED)
#define MPS_ATOMIC_ADD_REAL_(type, suffix, addend)                                                 \
    MPS_ATOMIC_RETRY_(type, suffix, true, seen + value)
#endif

/* While `needed`, tries to replace the value `seen` with `update`. */
#define MPS_ATOMIC_RETRY_(type, suffix, needed, update)                                            \
    type seen = mps_atomic_load_##suffix(place);                                                   \
    while ((needed) && !mps_atomic_try_##suffix(place, &seen, update)) {                           \
    }                                                                                              \
    return seen

#define MPS_ATOMICS_(type, suffix, word, addend, add)                                              \
    MPS_INLINE type mps_atomic_load_##suffix(type *place) {                                        \
        type seen;                                                                                 \
        MPS_ATOMIC_LOAD_(place, seen);                                                             \
        return seen;                                                                               \
    }                                                                                              \
    MPS_INLINE bool mps_atomic_try_##suffix(type *place, type *seen, type value) {                 \
        MPS_ATOMIC_SWAP_(word, place, *seen, value);                                               \
    }                                                                                              \
    MPS_INLINE type mps_atomic_compare_exchange_##suffix(type *place, type expected, type value) { \
        mps_atomic_try_##suffix(place, &expected, value);                                          \
        return expected;                                                                           \
    }                                                                                              \
    MPS_INLINE type mps_atomic_exchange_##suffix(type *place, type value) {                        \
        MPS_ATOMIC_RETRY_(type, suffix, true, value);                                              \
    }                                                                                              \
    MPS_INLINE type mps_atomic_min_##suffix(type *place, type value) {                             \
        MPS_ATOMIC_RETRY_(type, suffix, value < seen, value);                                      \
    }                                                                                              \
    MPS_INLINE type mps_atomic_max_##suffix(type *place, type value) {                             \
        MPS_ATOMIC_RETRY_(type, suffix, value > seen, value);                                      \
    }                                                                                              \
    MPS_INLINE type mps_atomic_add_##suffix(type *place, type value) {                             \
        add(type, suffix, addend);                                                                 \
    }

MPS_ATOMICS_(double, f64, unsigned long long, double, MPS_ATOMIC_ADD_REAL_)
MPS_ATOMICS_(float, f32, unsigned, float, MPS_ATOMIC_ADD_REAL_)
MPS_ATOMICS_(int32_t, i32, unsigned, unsigned, MPS_ATOMIC_ADD_INTEGER_)
MPS_ATOMICS_(int64_t, i64, unsigned long long, unsigned long long, MPS_ATOMIC_ADD_INTEGER_)

MPS_INLINE void mps_atomic_add_c128(mps_complex128 *place, mps_complex128 value) {
    mps_atomic_add_f64(&place->re, value.re);
    mps_atomic_add_f64(&place->im, value.im);
}

MPS_INLINE void mps_atomic_add_c64(mps_complex64 *place, mps_complex64 value) {
    mps_atomic_add_f32(&place->re, value.re);
    mps_atomic_add_f32(&place->im, value.im);
}

/* The names without a suffix: overloads in C++, and _Generic in C. */
#ifdef __cplusplus
#define MPS_ATOMIC_OVERLOAD_(name, type, suffix)                                                   \
    template <typename... values> MPS_INLINE auto name(type *place, values... value) {             \
        return name##_##suffix(place, value...);                                                   \
    }
#define MPS_ATOMIC_OVERLOADS_(name)                                                                \
    MPS_ATOMIC_OVERLOAD_(name, double, f64)                                                        \
    MPS_ATOMIC_OVERLOAD_(name, float, f32)                                                         \
    MPS_ATOMIC_OVERLOAD_(name, int32_t, i32)                                                       \
    MPS_ATOMIC_OVERLOAD_(name, int64_t, i64)
MPS_ATOMIC_OVERLOADS_(mps_atomic_load)
MPS_ATOMIC_OVERLOADS_(mps_atomic_exchange)
MPS_ATOMIC_OVERLOADS_(mps_atomic_compare_exchange)
MPS_ATOMIC_OVERLOADS_(mps_atomic_min)
MPS_ATOMIC_OVERLOADS_(mps_atomic_max)
MPS_ATOMIC_OVERLOADS_(mps_atomic_add)
MPS_ATOMIC_OVERLOAD_(mps_atomic_add, mps_complex128, c128)
MPS_ATOMIC_OVERLOAD_(mps_atomic_add, mps_complex64, c64)
#else
/* clang-format off */
#define MPS_ATOMIC_CASES_(name)                                                                    \
    double *: name##_f64, float *: name##_f32, int32_t *: name##_i32, int64_t *: name##_i64
#define mps_atomic_load(p) _Generic(p, MPS_ATOMIC_CASES_(mps_atomic_load))(p)
#define mps_atomic_exchange(p, value) _Generic(p, MPS_ATOMIC_CASES_(mps_atomic_exchange))(p, value)
#define mps_atomic_compare_exchange(p, expected, value)                                            \
    _Generic(p, MPS_ATOMIC_CASES_(mps_atomic_compare_exchange))(p, expected, value)
#define mps_atomic_min(p, value) _Generic(p, MPS_ATOMIC_CASES_(mps_atomic_min))(p, value)
#define mps_atomic_max(p, value) _Generic(p, MPS_ATOMIC_CASES_(mps_atomic_max))(p, value)
#define mps_atomic_add(p, value)                                                                   \
    _Generic(p, MPS_ATOMIC_CASES_(mps_atomic_add), mps_complex128 *: mps_atomic_add_c128,          \
             mps_complex64 *: mps_atomic_add_c64)(p, value)
/* clang-format on */
#endif

#endif
