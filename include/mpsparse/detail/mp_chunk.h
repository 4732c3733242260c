/* A template: a chunk, which is one SIMD register of members (two, for the parts of complex ones),
 * and its arithmetic. */
#define MPS_REALS MPS_REAL_FN(chunk)
#define MPS_BITS MPS_REAL_FN(bits)
#define MPS_CHUNK MPS_FN(chunk)

#if !MPS_IS_COMPLEX

typedef MPS_REAL MPS_REALS MPS_SIMD(MPS_WIDTH, MPS_REAL);
#if MPS_IS_DOUBLE
typedef int64_t MPS_BITS MPS_SIMD(MPS_WIDTH, int64_t);
#else
typedef int32_t MPS_BITS MPS_SIMD(MPS_WIDTH, int32_t);
#endif

MPS_INLINE MPS_CHUNK MPS_FN(splat)(MPS_SCALAR value) {
    const MPS_CHUNK zero = {0};
    return value - zero; /* a sum would lose the sign of -0 */
}

MPS_INLINE MPS_SCALAR MPS_FN(unsplat)(MPS_CHUNK x) {
#ifdef __CUDA_ARCH__
    return x;
#else
    return x[0];
#endif
}

/* gcc sees a short array, but not that its length keeps these from being reached. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
MPS_INLINE MPS_CHUNK MPS_FN(chunk_load)(const MPS_SCALAR *from) {
    MPS_CHUNK x;
    memcpy(&x, from, sizeof x);
    return x;
}

MPS_INLINE void MPS_FN(chunk_store)(MPS_SCALAR *to, MPS_CHUNK x) {
    memcpy(to, &x, sizeof x);
}
#pragma GCC diagnostic pop

MPS_INLINE MPS_BITS MPS_FN(to_bits)(MPS_CHUNK x) {
    MPS_BITS bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

MPS_INLINE MPS_CHUNK MPS_FN(from_bits)(MPS_BITS bits) {
    MPS_CHUNK x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

MPS_INLINE bool MPS_FN(first_is_set)(MPS_BITS bits) {
#ifdef __CUDA_ARCH__
    return bits != 0;
#else
    return bits[0] != 0;
#endif
}

MPS_INLINE MPS_CHUNK MPS_FN(blend)(MPS_BITS which, MPS_CHUNK a, MPS_CHUNK b) {
    return MPS_FN(from_bits)((which & MPS_FN(to_bits)(a)) | (~which & MPS_FN(to_bits)(b)));
}

MPS_INLINE MPS_CHUNK MPS_FN(with_sign)(MPS_CHUNK size, MPS_CHUNK sign) {
    return MPS_FN(blend)(MPS_FN(to_bits)(MPS_FN(splat)(-(MPS_REAL)0)), sign, size);
}

MPS_INLINE MPS_CHUNK MPS_FN(magnitude)(MPS_CHUNK x) {
    return MPS_FN(with_sign)(x, MPS_FN(splat)(0));
}

MPS_INLINE MPS_BITS MPS_FN(compare)(mps_mp_op op, MPS_CHUNK a, MPS_CHUNK b) {
    switch (op) {
    case MPS_OP_EQUAL:
        return (MPS_BITS)MPS_TRUTH(a == b);
    case MPS_OP_NOT_EQUAL:
        return (MPS_BITS)MPS_TRUTH(a != b);
    case MPS_OP_LESS:
        return (MPS_BITS)MPS_TRUTH(a < b);
    case MPS_OP_LESS_EQUAL:
        return (MPS_BITS)MPS_TRUTH(a <= b);
    default:
        return (MPS_BITS)MPS_TRUTH(MPS_FN(magnitude)(a) < MPS_FN(splat)(INFINITY));
    }
}

MPS_INLINE MPS_CHUNK MPS_FN(apply)(mps_mp_op op, MPS_CHUNK a, MPS_CHUNK b, MPS_CHUNK c) {
    switch (op) {
    case MPS_OP_NEG:
        return -a;
    case MPS_OP_ADD:
        return a + b;
    case MPS_OP_SUB:
        return a - b;
    case MPS_OP_MUL:
        return a * b;
    case MPS_OP_DIV:
        return a / b;
    case MPS_OP_MADD:
        return a * b + c;
    case MPS_OP_ABS:
        return MPS_FN(magnitude)(a);
    case MPS_OP_MIN:
        return MPS_FN(blend)(
            MPS_FN(compare)(MPS_OP_LESS, a, b) | MPS_FN(compare)(MPS_OP_NOT_EQUAL, a, a), a, b);
    case MPS_OP_MAX:
        return MPS_FN(blend)(
            MPS_FN(compare)(MPS_OP_LESS, b, a) | MPS_FN(compare)(MPS_OP_NOT_EQUAL, a, a), a, b);
    case MPS_OP_COPYSIGN:
        return MPS_FN(with_sign)(a, b);
    default:
        return a;
    }
}

#else

typedef struct MPS_CHUNK {
    MPS_REALS re, im;
} MPS_CHUNK;

MPS_INLINE MPS_CHUNK MPS_FN(join)(MPS_REALS re, MPS_REALS im) {
    const MPS_CHUNK z = {re, im};
    return z;
}

MPS_INLINE MPS_CHUNK MPS_FN(splat)(MPS_SCALAR value) {
    return MPS_FN(join)(MPS_REAL_FN(splat)(value.re), MPS_REAL_FN(splat)(value.im));
}

MPS_INLINE MPS_SCALAR MPS_FN(unsplat)(MPS_CHUNK z) {
    const MPS_SCALAR value = {MPS_REAL_FN(unsplat)(z.re), MPS_REAL_FN(unsplat)(z.im)};
    return value;
}

#ifndef __CUDA_ARCH__
#if MPS_WIDTH == 2
#define MPS_LIST MPS_LIST_2
#elif MPS_WIDTH == 4
#define MPS_LIST MPS_LIST_4
#elif MPS_WIDTH == 8
#define MPS_LIST MPS_LIST_8
#else
#define MPS_LIST MPS_LIST_16
#endif

MPS_INLINE MPS_CHUNK MPS_FN(chunk_load)(const MPS_SCALAR *from) {
    const MPS_REALS low = MPS_REAL_FN(chunk_load)((const MPS_REAL *)from);
    const MPS_REALS high = MPS_REAL_FN(chunk_load)((const MPS_REAL *)from + MPS_WIDTH);
    return MPS_FN(join)(__builtin_shufflevector(low, high, MPS_LIST(MPS_EVEN_INDEX, 0)),
                        __builtin_shufflevector(low, high, MPS_LIST(MPS_ODD_INDEX, 0)));
}

MPS_INLINE void MPS_FN(chunk_store)(MPS_SCALAR *to, MPS_CHUNK z) {
    const MPS_REALS low = __builtin_shufflevector(z.re, z.im, MPS_LIST(MPS_WOVEN_INDEX, 0));
    const MPS_REALS high =
        __builtin_shufflevector(z.re, z.im, MPS_LIST(MPS_WOVEN_INDEX, MPS_WIDTH));
    MPS_REAL_FN(chunk_store)((MPS_REAL *)to, low);
    MPS_REAL_FN(chunk_store)((MPS_REAL *)to + MPS_WIDTH, high);
}
#undef MPS_LIST
#endif

MPS_INLINE MPS_CHUNK MPS_FN(blend)(MPS_BITS which, MPS_CHUNK a, MPS_CHUNK b) {
    return MPS_FN(join)(MPS_REAL_FN(blend)(which, a.re, b.re),
                        MPS_REAL_FN(blend)(which, a.im, b.im));
}

MPS_INLINE MPS_BITS MPS_FN(compare)(mps_mp_op op, MPS_CHUNK a, MPS_CHUNK b) {
    const MPS_BITS re = MPS_REAL_FN(compare)(op, a.re, b.re);
    const MPS_BITS im = MPS_REAL_FN(compare)(op, a.im, b.im);
    return op == MPS_OP_NOT_EQUAL ? re | im : re & im;
}

MPS_INLINE MPS_CHUNK MPS_FN(product)(MPS_CHUNK a, MPS_CHUNK b) {
    return MPS_FN(join)(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* Smith's division, which never squares b and so does not overflow early. */
MPS_INLINE MPS_CHUNK MPS_FN(quotient)(MPS_CHUNK a, MPS_CHUNK b) {
    const MPS_BITS turn = MPS_REAL_FN(compare)(MPS_OP_LESS, MPS_REAL_FN(magnitude)(b.re),
                                               MPS_REAL_FN(magnitude)(b.im));
    a = MPS_FN(blend)(turn, MPS_FN(join)(a.im, -a.re), a);
    b = MPS_FN(blend)(turn, MPS_FN(join)(b.im, -b.re), b);
    const MPS_REALS ratio = b.im / b.re;
    const MPS_REALS scale = b.re + b.im * ratio;
    return MPS_FN(join)((a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale);
}

MPS_INLINE MPS_CHUNK MPS_FN(apply)(mps_mp_op op, MPS_CHUNK a, MPS_CHUNK b, MPS_CHUNK c) {
    switch (op) {
    case MPS_OP_MUL:
        return MPS_FN(product)(a, b);
    case MPS_OP_DIV:
        return MPS_FN(quotient)(a, b);
    case MPS_OP_MADD:
        a = MPS_FN(product)(a, b);
        return MPS_FN(join)(a.re + c.re, a.im + c.im);
    case MPS_OP_CONJ:
        return MPS_FN(join)(a.re, -a.im);
    default:
        return MPS_FN(join)(MPS_REAL_FN(apply)(op, a.re, b.re, c.re),
                            MPS_REAL_FN(apply)(op, a.im, b.im, c.im));
    }
}

#endif
