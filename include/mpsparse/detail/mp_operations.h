/* A template: the names of the operations that work member by member. */

#define MPS_UNUSED MPS_FN(of)(MPS_FN(number)(0, 0))

MPS_INLINE MPS_MP MPS_FN(compute)(mps_mp_op op, MPS_MP out, MPS_MP a, MPS_MP b, MPS_MP c) {
    MPS_FN(map)(op, out, mps_mask_of(0), a, b, c);
    return out;
}

/* Each of these defines MPS_FN(name) with 1, 2 or 3 operands, as run(code, out, operands). */
#define MPS_DEFINE_1(name, run, code)                                                              \
    MPS_INLINE MPS_MP MPS_FN(name)(MPS_MP out, MPS_MP a) {                                         \
        return MPS_FN(run)(code, out, a, MPS_UNUSED, MPS_UNUSED);                                  \
    }
#define MPS_DEFINE_2(name, run, code)                                                              \
    MPS_INLINE MPS_MP MPS_FN(name)(MPS_MP out, MPS_MP a, MPS_MP b) {                               \
        return MPS_FN(run)(code, out, a, b, MPS_UNUSED);                                           \
    }
#define MPS_DEFINE_3(name, run, code)                                                              \
    MPS_INLINE MPS_MP MPS_FN(name)(MPS_MP out, MPS_MP a, MPS_MP b, MPS_MP c) {                     \
        return MPS_FN(run)(code, out, a, b, c);                                                    \
    }
#define MPS_DEFINE_FUNCTION_1(name) MPS_DEFINE_1(name, call, MPS_FUNCTION_##name)
#define MPS_DEFINE_FUNCTION_2(name) MPS_DEFINE_2(name, call, MPS_FUNCTION_##name)
#define MPS_DEFINE_COMPARISON(name, op, left, right)                                               \
    MPS_INLINE mps_mask MPS_FN(name)(mps_mask out, MPS_MP a, MPS_MP b) {                           \
        MPS_FN(map)(op, MPS_UNUSED, out, left, right, MPS_UNUSED);                                 \
        return out;                                                                                \
    }

/* clang-format off */
MPS_DEFINE_1(copy, compute, MPS_OP_COPY)
MPS_DEFINE_1(neg, compute, MPS_OP_NEG)
MPS_DEFINE_1(conj, compute, MPS_OP_CONJ)
MPS_DEFINE_2(add, compute, MPS_OP_ADD)
MPS_DEFINE_2(sub, compute, MPS_OP_SUB)
MPS_DEFINE_2(mul, compute, MPS_OP_MUL)
MPS_DEFINE_2(div, compute, MPS_OP_DIV)
MPS_DEFINE_3(madd, compute, MPS_OP_MADD)
MPS_DEFINE_3(fma, call, MPS_FUNCTION_fma)
MPS_DEFINE_FUNCTION_1(sqrt)
MPS_DEFINE_FUNCTION_2(pow)
MPS_MP_FUNCTIONS(MPS_DEFINE_FUNCTION_1)
MPS_DEFINE_COMPARISON(equal, MPS_OP_EQUAL, a, b)
MPS_DEFINE_COMPARISON(not_equal, MPS_OP_NOT_EQUAL, a, b)

#if !MPS_IS_COMPLEX
MPS_DEFINE_1(abs, compute, MPS_OP_ABS)
MPS_DEFINE_2(min, compute, MPS_OP_MIN)
MPS_DEFINE_2(max, compute, MPS_OP_MAX)
MPS_DEFINE_2(copysign, compute, MPS_OP_COPYSIGN)
MPS_MP_REAL_FUNCTIONS(MPS_DEFINE_FUNCTION_1)
MPS_MP_ROUNDINGS(MPS_DEFINE_FUNCTION_1)
MPS_MP_REAL_PAIR_FUNCTIONS(MPS_DEFINE_FUNCTION_2)
MPS_DEFINE_COMPARISON(less, MPS_OP_LESS, a, b)
MPS_DEFINE_COMPARISON(less_equal, MPS_OP_LESS_EQUAL, a, b)
MPS_DEFINE_COMPARISON(greater, MPS_OP_LESS, b, a)
MPS_DEFINE_COMPARISON(greater_equal, MPS_OP_LESS_EQUAL, b, a)
#endif
/* clang-format on */

MPS_INLINE MPS_MP MPS_FN(fill)(MPS_MP out, MPS_SCALAR value) {
    return MPS_FN(copy)(out, MPS_FN(of)(value));
}

MPS_INLINE MPS_MP MPS_FN(scale)(MPS_MP out, MPS_SCALAR alpha, MPS_MP a) {
    return MPS_FN(mul)(out, MPS_FN(of)(alpha), a);
}

MPS_INLINE MPS_MP MPS_FN(axpy)(MPS_MP out, MPS_SCALAR alpha, MPS_MP a) {
    return MPS_FN(madd)(out, MPS_FN(of)(alpha), a, out);
}

MPS_INLINE mps_mask MPS_FN(is_nan)(mps_mask out, MPS_MP a) {
    return MPS_FN(not_equal)(out, a, a);
}

MPS_INLINE mps_mask MPS_FN(is_finite)(mps_mask out, MPS_MP a) {
    MPS_FN(map)(MPS_OP_IS_FINITE, MPS_UNUSED, out, a, MPS_UNUSED, MPS_UNUSED);
    return out;
}

MPS_INLINE MPS_MP MPS_FN(select)(MPS_MP out, mps_mask mask, MPS_MP a, MPS_MP b) {
    MPS_FN(map)(MPS_OP_SELECT, out, mask, a, b, MPS_UNUSED);
    return out;
}

MPS_INLINE MPS_MP MPS_FN(copy_where)(MPS_MP out, mps_mask mask, MPS_MP a) {
    return MPS_FN(select)(out, mask, a, out);
}

#if !MPS_IS_COMPLEX

/* No other thread sees the stack, and a GPU has no atomics there. */
MPS_INLINE MPS_MP MPS_FN(atomic_add)(MPS_MP out, MPS_MP a) {
    if (out.layout.storage != MPS_MP_MEMORY || !mps_mp_fits(out.layout, a.layout))
        return MPS_FN(add)(out, out, a);
    const uint32_t length = mps_mp_known_length((uint32_t)out.layout.length, a.layout);
    MPS_EACH_HELD (s, 0, mps_mp_own(out.layout), length) {
        mps_atomic_add(out.data + mps_mp_offset(out.layout, s), MPS_FN(peek)(a, s));
    }
    return out;
}

#else

MPS_INLINE MPS_REAL_MP MPS_FN(part)(MPS_MP z, bool imaginary) {
    if (z.layout.storage == MPS_MP_CONSTANT)
        return MPS_REAL_FN(of)(imaginary ? z.constant.im : z.constant.re);
    z.layout.stride *= 2;
    return MPS_REAL_FN(refer)((MPS_REAL *)z.data + imaginary, z.layout);
}

MPS_INLINE MPS_REAL_MP MPS_FN(re)(MPS_MP z) {
    return MPS_FN(part)(z, false);
}

MPS_INLINE MPS_REAL_MP MPS_FN(im)(MPS_MP z) {
    return MPS_FN(part)(z, true);
}

MPS_INLINE MPS_MP MPS_FN(from_parts)(MPS_MP out, MPS_REAL_MP re, MPS_REAL_MP im) {
    MPS_REAL_FN(copy)(MPS_FN(re)(out), re);
    MPS_REAL_FN(copy)(MPS_FN(im)(out), im);
    return out;
}

MPS_INLINE MPS_MP MPS_FN(atomic_add)(MPS_MP out, MPS_MP a) {
    MPS_REAL_FN(atomic_add)(MPS_FN(re)(out), MPS_FN(re)(a));
    MPS_REAL_FN(atomic_add)(MPS_FN(im)(out), MPS_FN(im)(a));
    return out;
}

MPS_INLINE MPS_REAL_MP MPS_FN(abs)(MPS_REAL_MP out, MPS_MP z) {
    return MPS_REAL_FN(hypot)(out, MPS_FN(re)(z), MPS_FN(im)(z));
}

MPS_INLINE MPS_REAL_MP MPS_FN(arg)(MPS_REAL_MP out, MPS_MP z) {
    return MPS_REAL_FN(atan2)(out, MPS_FN(im)(z), MPS_FN(re)(z));
}

#endif
