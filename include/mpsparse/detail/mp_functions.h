/* A template: the elementary functions on a chunk, for the GPU and for the library's host variants.
 * The includer defines MPS_MATH(name), the real function of that name on a chunk. */

#if !MPS_IS_COMPLEX

MPS_INLINE MPS_CHUNK MPS_FN(evaluate)(mps_mp_function function, MPS_CHUNK a, MPS_CHUNK b,
                                      MPS_CHUNK c) {
    switch (function) {
#define MPS_CASE_1(name)                                                                           \
    case MPS_FUNCTION_##name:                                                                      \
        return MPS_MATH(name)(a);
#define MPS_CASE_2(name)                                                                           \
    case MPS_FUNCTION_##name:                                                                      \
        return MPS_MATH(name)(a, b);
        MPS_MP_FUNCTIONS(MPS_CASE_1)
        MPS_MP_REAL_FUNCTIONS(MPS_CASE_1)
        MPS_MP_ROUNDINGS(MPS_CASE_1)
        MPS_CASE_1(sqrt)
        MPS_MP_REAL_PAIR_FUNCTIONS(MPS_CASE_2)
        MPS_CASE_2(pow)
#undef MPS_CASE_1
#undef MPS_CASE_2
    default:
        return MPS_MATH(fma)(a, b, c);
    }
}

#else

/* The formulas with branch cuts follow W. Kahan's, in which the sign of a zero picks the side. */

MPS_INLINE MPS_CHUNK MPS_FN(times_i)(MPS_CHUNK z) {
    return MPS_FN(join)(-z.im, z.re);
}

MPS_INLINE MPS_CHUNK MPS_FN(over_i)(MPS_CHUNK z) {
    return MPS_FN(join)(z.im, -z.re);
}

/* size * factor, where a zero factor stays zero even if the size has overflowed. */
MPS_INLINE MPS_REALS MPS_FN(scaled)(MPS_REALS size, MPS_REALS factor) {
    const MPS_BITS is_zero = MPS_REAL_FN(compare)(MPS_OP_EQUAL, factor, MPS_REAL_FN(splat)(0));
    return MPS_REAL_FN(blend)(is_zero, MPS_REAL_FN(with_sign)(MPS_REAL_FN(splat)(1), size), size) *
           factor;
}

MPS_INLINE MPS_CHUNK MPS_FN(chunk_exp)(MPS_CHUNK z) {
    const MPS_REALS size = MPS_MATH(exp)(z.re);
    return MPS_FN(join)(size * MPS_MATH(cos)(z.im), MPS_FN(scaled)(size, MPS_MATH(sin)(z.im)));
}

/* Near the unit circle, log |z| comes from |z|^2 - 1, which keeps its leading digits. */
MPS_INLINE MPS_CHUNK MPS_FN(chunk_log)(MPS_CHUNK z) {
    const MPS_REALS one = MPS_REAL_FN(splat)(1), half = MPS_REAL_FN(splat)((MPS_REAL)0.5);
    const MPS_REALS size = MPS_MATH(hypot)(z.re, z.im);
    const MPS_BITS is_near =
        MPS_REAL_FN(compare)(MPS_OP_LESS, MPS_REAL_FN(magnitude)(size - one), half * half);
    const MPS_REALS excess =
        MPS_REAL_FN(blend)(is_near, (z.re - one) * (z.re + one) + z.im * z.im, one);
    return MPS_FN(join)(
        MPS_REAL_FN(blend)(is_near, half * MPS_MATH(log1p)(excess), MPS_MATH(log)(size)),
        MPS_MATH(atan2)(z.im, z.re));
}

MPS_INLINE MPS_CHUNK MPS_FN(chunk_sqrt)(MPS_CHUNK z) {
    const MPS_REALS zero = MPS_REAL_FN(splat)(0), half = MPS_REAL_FN(splat)((MPS_REAL)0.5);
    const MPS_REALS large = MPS_MATH(sqrt)(half * MPS_REAL_FN(magnitude)(z.re) +
                                           MPS_MATH(hypot)(half * z.re, half * z.im));
    const MPS_REALS small = MPS_REAL_FN(blend)(MPS_REAL_FN(compare)(MPS_OP_EQUAL, large, zero),
                                               z.im, half * z.im / large);
    return MPS_FN(blend)(
        MPS_REAL_FN(compare)(MPS_OP_LESS, z.re, zero),
        MPS_FN(join)(MPS_REAL_FN(magnitude)(small), MPS_REAL_FN(with_sign)(large, z.im)),
        MPS_FN(join)(large, small));
}

/* exp(b log a), except that a^0 = 1, and 0^b = 0 for Re b > 0. */
MPS_INLINE MPS_CHUNK MPS_FN(chunk_pow)(MPS_CHUNK a, MPS_CHUNK b) {
    const MPS_CHUNK zero = MPS_FN(splat)(MPS_FN(number)(0, 0));
    const MPS_BITS vanishes =
        MPS_FN(compare)(MPS_OP_EQUAL, a, zero) & MPS_REAL_FN(compare)(MPS_OP_LESS, zero.re, b.re);
    const MPS_CHUNK power = MPS_FN(chunk_exp)(MPS_FN(product)(b, MPS_FN(chunk_log)(a)));
    return MPS_FN(blend)(MPS_FN(compare)(MPS_OP_EQUAL, b, zero),
                         MPS_FN(splat)(MPS_FN(number)(1, 0)), MPS_FN(blend)(vanishes, zero, power));
}

MPS_INLINE MPS_CHUNK MPS_FN(chunk_sinh)(MPS_CHUNK z) {
    return MPS_FN(join)(MPS_MATH(sinh)(z.re) * MPS_MATH(cos)(z.im),
                        MPS_FN(scaled)(MPS_MATH(cosh)(z.re), MPS_MATH(sin)(z.im)));
}

MPS_INLINE MPS_CHUNK MPS_FN(chunk_cosh)(MPS_CHUNK z) {
    return MPS_FN(join)(MPS_MATH(cosh)(z.re) * MPS_MATH(cos)(z.im),
                        MPS_FN(scaled)(MPS_MATH(sinh)(z.re), MPS_MATH(sin)(z.im)));
}

/* Divided through by cosh^2 x, so that no term overflows. */
MPS_INLINE MPS_CHUNK MPS_FN(chunk_tanh)(MPS_CHUNK z) {
    const MPS_REALS one = MPS_REAL_FN(splat)(1);
    const MPS_REALS t = MPS_MATH(tan)(z.im), h = MPS_MATH(tanh)(z.re);
    const MPS_REALS sech = one / MPS_MATH(cosh)(z.re);
    const MPS_REALS scale = one + h * h * t * t;
    return MPS_FN(join)(h * (one + t * t) / scale, t * sech * sech / scale);
}

/* sqrt(shift + sign z) */
MPS_INLINE MPS_CHUNK MPS_FN(shifted_root)(MPS_REAL shift, MPS_REAL sign, MPS_CHUNK z) {
    return MPS_FN(chunk_sqrt)(MPS_FN(join)(shift + sign * z.re, sign * z.im));
}

MPS_INLINE MPS_CHUNK MPS_FN(chunk_asin)(MPS_CHUNK z) {
    const MPS_CHUNK m = MPS_FN(shifted_root)(1, -1, z), p = MPS_FN(shifted_root)(1, 1, z);
    return MPS_FN(join)(MPS_MATH(atan2)(z.re, m.re * p.re - m.im * p.im),
                        MPS_MATH(asinh)(m.re * p.im - m.im * p.re));
}

MPS_INLINE MPS_CHUNK MPS_FN(chunk_acos)(MPS_CHUNK z) {
    const MPS_CHUNK m = MPS_FN(shifted_root)(1, -1, z), p = MPS_FN(shifted_root)(1, 1, z);
    return MPS_FN(join)((MPS_REAL)2 * MPS_MATH(atan2)(m.re, p.re),
                        MPS_MATH(asinh)(p.re * m.im - p.im * m.re));
}

MPS_INLINE MPS_CHUNK MPS_FN(chunk_acosh)(MPS_CHUNK z) {
    const MPS_CHUNK m = MPS_FN(shifted_root)(-1, 1, z), p = MPS_FN(shifted_root)(1, 1, z);
    return MPS_FN(join)(MPS_MATH(asinh)(m.re * p.re + m.im * p.im),
                        (MPS_REAL)2 * MPS_MATH(atan2)(m.im, p.re));
}

/* The real part is odd in x, and is taken at |x| so that log1p gets no cancellation. */
MPS_INLINE MPS_CHUNK MPS_FN(chunk_atanh)(MPS_CHUNK z) {
    const MPS_REALS one = MPS_REAL_FN(splat)(1), x = MPS_REAL_FN(magnitude)(z.re);
    const MPS_REALS distance = MPS_MATH(hypot)(one - x, z.im);
    const MPS_REALS re = MPS_MATH(log1p)((MPS_REAL)4 * (x / distance) / distance);
    const MPS_REALS im = MPS_MATH(atan2)(z.im + z.im, (one - x) * (one + x) - z.im * z.im);
    return MPS_FN(join)(MPS_REAL_FN(with_sign)((MPS_REAL)0.25 * re, z.re), (MPS_REAL)0.5 * im);
}

MPS_INLINE MPS_CHUNK MPS_FN(evaluate)(mps_mp_function function, MPS_CHUNK a, MPS_CHUNK b,
                                      MPS_CHUNK c) {
    const MPS_REAL log10_of_e = (MPS_REAL)0.43429448190325182765;
    switch (function) {
#define MPS_CASE(name, result)                                                                     \
    case MPS_FUNCTION_##name:                                                                      \
        return result;
        MPS_CASE(exp, MPS_FN(chunk_exp)(a))
        MPS_CASE(log, MPS_FN(chunk_log)(a))
        MPS_CASE(sqrt, MPS_FN(chunk_sqrt)(a))
        MPS_CASE(pow, MPS_FN(chunk_pow)(a, b))
        MPS_CASE(sinh, MPS_FN(chunk_sinh)(a))
        MPS_CASE(cosh, MPS_FN(chunk_cosh)(a))
        MPS_CASE(tanh, MPS_FN(chunk_tanh)(a))
        MPS_CASE(asin, MPS_FN(chunk_asin)(a))
        MPS_CASE(acos, MPS_FN(chunk_acos)(a))
        MPS_CASE(acosh, MPS_FN(chunk_acosh)(a))
        MPS_CASE(atanh, MPS_FN(chunk_atanh)(a))
        MPS_CASE(sin, MPS_FN(over_i)(MPS_FN(chunk_sinh)(MPS_FN(times_i)(a))))
        MPS_CASE(cos, MPS_FN(chunk_cosh)(MPS_FN(times_i)(a)))
        MPS_CASE(tan, MPS_FN(over_i)(MPS_FN(chunk_tanh)(MPS_FN(times_i)(a))))
        MPS_CASE(atan, MPS_FN(over_i)(MPS_FN(chunk_atanh)(MPS_FN(times_i)(a))))
        MPS_CASE(asinh, MPS_FN(over_i)(MPS_FN(chunk_asin)(MPS_FN(times_i)(a))))
#undef MPS_CASE
    case MPS_FUNCTION_log10:
        a = MPS_FN(chunk_log)(a);
        return MPS_FN(join)(log10_of_e * a.re, log10_of_e * a.im);
    default:
        return MPS_FN(join)(MPS_MATH(fma)(a.re, b.re, MPS_MATH(fma)(-a.im, b.im, c.re)),
                            MPS_MATH(fma)(a.re, b.im, MPS_MATH(fma)(a.im, b.re, c.im)));
    }
}

#endif
