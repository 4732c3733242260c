/* A template, included once for each real FAMILY of MP vectors: the kernels of test_embedded.c.
 * They differ only in where their one MP vector is stored. */
#define OWN(name) MPS_JOIN(FAMILY, name)

/* v[s] = constant + (1 + s / S). */
MPS_INLINE FAMILY OWN(ramp)(mps_share share, FAMILY v, double constant) {
    MPS_EACH_MEMBER (s, share) {
        OWN(set)(v, s, (OWN(scalar))(constant + (1 + (double)s / share.members)));
    }
    return v;
}

/* Fills a row of the matrix and of x or, after the product, reads a row of y; all by way of v. */
MPS_INLINE void OWN(visit_row)(const embedded_args *args, int64_t row, mps_share share, FAMILY v) {
    if (args->reads) {
        OWN(copy)(v, OWN(at)(share, &args->y, row, 0));
        OWN(copy)(OWN(at)(share, &args->seen, row, 0), v);
        return;
    }
    const mps_csr *csr = &args->assembly.csr;
    for (int64_t entry = csr->row_offsets[row]; entry < csr->row_offsets[row + 1]; entry++) {
        const int32_t column = csr->column_indices[entry];
        OWN(ramp)(share, v, (10 + (double)row / NODES) + (5 + (double)column / NODES));
        OWN(assemble)(share, &args->assembly, MPS_REPLACE, row, column, v);
    }
    OWN(copy)(OWN(at)(share, &args->x, row, 0), OWN(ramp)(share, v, 100 + (double)row / NODES));
}

#define FIXED_KERNEL(name, length)                                                                 \
    MPS_MP_KERNEL(name, embedded_args, args, row, share) {                                         \
        MPS_FIXED(FAMILY, v, share, length);                                                       \
        OWN(visit_row)(args, row, share, v);                                                       \
    }

FIXED_KERNEL(OWN(fixed_16), 16)
FIXED_KERNEL(OWN(fixed_32), 32)
FIXED_KERNEL(OWN(fixed_48), 48)
FIXED_KERNEL(OWN(fixed_64), 64)

#define DYNAMIC_KERNEL(name)                                                                       \
    MPS_MP_KERNEL(name, embedded_args, args, row, share) {                                         \
        const FAMILY v = OWN(temporary)(&share);                                                   \
        OWN(visit_row)(args, row, share, v);                                                       \
    }

DYNAMIC_KERNEL(OWN(dynamic))

/* By NumPerThread, after the dynamic one. */
static const mps_mp_kernel *const OWN(kernels)[] = {&OWN(dynamic), &OWN(fixed_16), &OWN(fixed_32),
                                                    &OWN(fixed_48), &OWN(fixed_64)};

#undef FIXED_KERNEL
#undef DYNAMIC_KERNEL
#undef OWN
#undef FAMILY
