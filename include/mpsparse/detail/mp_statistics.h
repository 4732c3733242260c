/* A template: what combines the members of one MP vector. Sums are taken in double precision. */

#if !MPS_IS_COMPLEX

MPS_INLINE MPS_SCALAR MPS_FN(member)(MPS_MP v, int64_t s) {
    if (v.layout.length == 1)
        return MPS_FN(peek)(v, 0);
    if (!mps_mp_check_index(v.layout.place, s, v.layout.length))
        return NAN;
    const int holder = (int)(s % MPS_MEMBER_STEP);
    const double held = holder == (int)mps_mp_own(v.layout) ? MPS_FN(peek)(v, (uint32_t)s) : 0;
    return (MPS_SCALAR)mps_lanes_read(v.layout.place, held, holder);
}

/* The sum of x - centre, or of its square. NaN for a faulty reference. */
MPS_INLINE double MPS_FN(moment)(MPS_MP v, double centre, bool squared) {
    double sum = v.layout.length ? 0 : NAN;
    MPS_EACH_HELD (s, 0, mps_mp_own(v.layout), (uint32_t)v.layout.length) {
        const double term = MPS_FN(peek)(v, s) - centre;
        sum += squared ? term * term : term;
    }
    return mps_lanes_sum(v.layout.place, sum);
}

MPS_INLINE MPS_SCALAR MPS_FN(sum)(MPS_MP v) {
    return (MPS_SCALAR)MPS_FN(moment)(v, 0, false);
}

MPS_INLINE MPS_SCALAR MPS_FN(mean)(MPS_MP v) {
    return (MPS_SCALAR)(MPS_FN(moment)(v, 0, false) / v.layout.length);
}

MPS_INLINE MPS_REAL MPS_FN(variance)(MPS_MP v) {
    const double mean = MPS_FN(moment)(v, 0, false) / v.layout.length;
    return (MPS_REAL)(MPS_FN(moment)(v, mean, true) / v.layout.length);
}

/* The largest of sign * x, or NaN if there is one. */
MPS_INLINE double MPS_FN(extreme)(MPS_MP v, double sign) {
    const mps_place place = v.layout.place;
    double most = v.layout.length ? -INFINITY : NAN;
    MPS_EACH_HELD (s, 0, mps_mp_own(v.layout), (uint32_t)v.layout.length) {
        const double x = sign * MPS_FN(peek)(v, s);
        most = x > most || x != x ? x : most;
    }
    for (int distance = 1; distance < MPS_MEMBER_STEP && distance < place.lanes; distance *= 2) {
        const double x = mps_lanes_read(place, most, place.lane ^ distance);
        most = x > most || x != x ? x : most;
    }
    return most;
}

MPS_INLINE MPS_SCALAR MPS_FN(largest)(MPS_MP v) {
    return (MPS_SCALAR)MPS_FN(extreme)(v, 1);
}

MPS_INLINE MPS_SCALAR MPS_FN(smallest)(MPS_MP v) {
    return (MPS_SCALAR)-MPS_FN(extreme)(v, -1);
}

#else

MPS_INLINE MPS_SCALAR MPS_FN(member)(MPS_MP v, int64_t s) {
    const MPS_REAL re = MPS_REAL_FN(member)(MPS_FN(re)(v), s);
    return MPS_FN(number)(re, MPS_REAL_FN(member)(MPS_FN(im)(v), s));
}

MPS_INLINE MPS_SCALAR MPS_FN(sum)(MPS_MP v) {
    const MPS_REAL re = MPS_REAL_FN(sum)(MPS_FN(re)(v));
    return MPS_FN(number)(re, MPS_REAL_FN(sum)(MPS_FN(im)(v)));
}

MPS_INLINE MPS_SCALAR MPS_FN(mean)(MPS_MP v) {
    const MPS_REAL re = MPS_REAL_FN(mean)(MPS_FN(re)(v));
    return MPS_FN(number)(re, MPS_REAL_FN(mean)(MPS_FN(im)(v)));
}

MPS_INLINE MPS_REAL MPS_FN(variance)(MPS_MP v) {
    const MPS_REAL re = MPS_REAL_FN(variance)(MPS_FN(re)(v));
    return re + MPS_REAL_FN(variance)(MPS_FN(im)(v));
}

#endif

/* Device code has no streams, and prints to standard output. */
#ifdef __CUDA_ARCH__
#define MPS_PRINTF(stream, ...) printf(__VA_ARGS__)
#else
#define MPS_PRINTF(stream, ...) fprintf((stream) ? (stream) : stdout, __VA_ARGS__)
#endif

MPS_INLINE void MPS_FN(fprint)(FILE *stream, const char *label, MPS_MP v) {
    const bool speaks = mps_mp_own(v.layout) == 0;
    if (speaks)
        MPS_PRINTF(stream, "%s%s[", label ? label : "", label ? " = " : "");
    for (int32_t s = 0; s < v.layout.length; s++) {
        const MPS_SCALAR x = MPS_FN(member)(v, s);
        if (speaks)
#if MPS_IS_COMPLEX
            MPS_PRINTF(stream, "%s%g%+gi", s ? ", " : "", (double)x.re, (double)x.im);
#else
            MPS_PRINTF(stream, "%s%g", s ? ", " : "", (double)x);
#endif
    }
    if (speaks)
        MPS_PRINTF(stream, "]\n");
}

MPS_INLINE void MPS_FN(print)(const char *label, MPS_MP v) {
    MPS_FN(fprint)(NULL, label, v);
}
