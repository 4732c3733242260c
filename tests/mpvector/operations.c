/* Each operation by libm in extended precision, and how close an MP vector must come. */
#include "mpvector/operations.h"
#include <complex.h>
#include <float.h>
#include <math.h>

/* In units of the type's epsilon. libmvec and CUDA promise 4 units in the last place; a complex
 * function is a few real ones. */
enum {
    REAL_ROUNDINGS = 4,
    COMPLEX_ROUNDINGS = 16
};

typedef long double wide;

#define CASE(name, result)                                                                         \
    case OP_##name:                                                                                \
        return result;
#define REAL_CASE_1(name) CASE(name, name##l(a))
#define REAL_CASE_2(name) CASE(name, name##l(a, b))
#define COMPLEX_CASE(name) CASE(name, c##name##l(a))
#define clog10l(z) (clogl(z) / logl(10))

/* clang-format off */
#define FIELD_CASES                                                                                \
    CASE(neg, -a) CASE(add, a + b) CASE(sub, a - b) CASE(mul, a * b) CASE(div, a / b)              \
    CASE(axpy, c + 2 * a) CASE(combine, 0 + 2 * a - b + c / 2)                                     \
    CASE(madd, a * b + c) CASE(equal, a == b ? c : a) CASE(not_equal, a != b ? c : a)

static wide real_result(operation op, wide a, wide b, wide c) {
    switch (op) {
        FIELD_CASES UNARY(REAL_CASE_1) REAL_UNARY(REAL_CASE_1) REAL_BINARY(REAL_CASE_2)
        REAL_CASE_2(pow) CASE(fma, fmal(a, b, c)) CASE(abs, fabsl(a))
        CASE(min, isnan(a) || isnan(b) ? NAN : fminl(a, b))
        CASE(max, isnan(a) || isnan(b) ? NAN : fmaxl(a, b))
        CASE(is_nan, isnan(a) ? c : a) CASE(is_finite, isfinite(a) ? c : a)
        CASE(less, a < b ? c : a) CASE(less_equal, a <= b ? c : a)
        CASE(greater, a > b ? c : a) CASE(greater_equal, a >= b ? c : a)
        default: return a;
    }
}

static long double complex complex_result(operation op, long double complex a,
                                          long double complex b, long double complex c) {
    switch (op) {
        FIELD_CASES UNARY(COMPLEX_CASE)
        CASE(pow, cpowl(a, b)) CASE(fma, a * b + c) CASE(conj, conjl(a)) CASE(abs, cabsl(a))
        CASE(arg, cargl(a)) CASE(is_finite, c)
        default: return a;
    }
}

#define OPERATION_NAME(name) #name,
static const char *const names[] = {ALL_OPERATIONS(OPERATION_NAME)};
/* clang-format on */

static long double complex widen(mps_complex128 z) {
    const union {
        wide parts[2];
        long double complex whole;
    } both = {{z.re, z.im}};
    return both.whole;
}

/* A sum that is rounded on the way carries the errors of terms that later cancel. */
static wide cancelled_size(operation op, const mps_complex128 *in) {
    return op == OP_madd || op == OP_combine ? cabsl(widen(in[2])) : 0;
}

static bool real_matches(operation op, mps_dtype dtype, const mps_complex128 *in, double got,
                         wide *expected) {
    *expected = real_result(op, in[0].re, in[1].re, in[2].re);
    const double rounded = is_double_type(dtype) ? (double)*expected : (float)*expected;
    if (isnan(rounded))
        return isnan(got);
    if (isinf(rounded) || *expected == 0)
        return got == rounded &&
               (op == OP_min || op == OP_max || !signbit(got) == !signbit(rounded));
    const wide size = fabsl(*expected) + cancelled_size(op, in);
    const wide least = is_double_type(dtype) ? DBL_MIN : FLT_MIN;
    const double roundings = op == OP_fma ? 0.5 : REAL_ROUNDINGS;
    return fabsl(got - *expected) <= roundings * epsilon_of(dtype) * fmaxl(size, least);
}

static bool complex_matches(operation op, mps_dtype dtype, const mps_complex128 *in,
                            mps_complex128 got, long double complex *expected) {
    const long double complex a = widen(in[0]), b = widen(in[1]), c = widen(in[2]);
    *expected = complex_result(op, a, b, c);
    wide size = cabsl(*expected) + (op == OP_fma ? cabsl(c) : cancelled_size(op, in));
    if (op == OP_pow) /* the condition of exp(b log a) */
        size *= 1 + cabsl(b * clogl(a));
    return cabsl(widen(got) - *expected) <= COMPLEX_ROUNDINGS * epsilon_of(dtype) * size;
}

bool matches_libm(operation op, mps_dtype dtype, const mps_complex128 *in, mps_complex128 got) {
    wide real = 0;
    long double complex both = 0;
    if (is_complex_type(dtype) ? complex_matches(op, dtype, in, got, &both)
                               : real_matches(op, dtype, in, got.re, &real))
        return true;
    printf("%s(%g%+gi, %g%+gi, %g%+gi) is %.17g%+.17gi, not %.17Lg%+.17Lgi\n", names[op], in[0].re,
           in[0].im, in[1].re, in[1].im, in[2].re, in[2].im, got.re, got.im, real + creall(both),
           cimagl(both));
    return false;
}
