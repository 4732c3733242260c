/* The product summed by plain loops in double precision, to check every timed result against. */
#ifndef BENCH_REFERENCE_H
#define BENCH_REFERENCE_H

#include "workloads/workload.h"

typedef struct bench_reference {
    mps_view y;     /* (rows, columns, members) on the host */
    mps_view scale; /* |A| |x|, the size of the terms that each element sums */
} bench_reference;

/* `values` (entries, members) and `x` (rows, columns, members) lie on the host with members
 * innermost, and are both MPS_FLOAT64 or both MPS_COMPLEX128. */
bench_reference bench_reference_create(const mps_csr *csr, mps_op op, const mps_view *values,
                                       const mps_view *x);

/* Accepts a zeroed reference. */
void bench_reference_destroy(bench_reference *reference);

/* The largest difference between an element of `y`, in any space and layout, and the reference's,
 * over its scale. It is infinite where only one of the two is finite. */
double bench_reference_error(const bench_reference *reference, const mps_view *y);

/* The error that rounding explains, with values or arithmetic in single or in double precision. */
double bench_tolerance(bool single);

static inline bool bench_is_complex(mps_dtype dtype) {
    return dtype == MPS_COMPLEX128 || dtype == MPS_COMPLEX64;
}

static inline bool bench_is_single(mps_dtype dtype) {
    return dtype == MPS_FLOAT32 || dtype == MPS_COMPLEX64;
}

static inline int64_t bench_bytes_of(const mps_view *view) {
    return view->extent[0] * view->extent[1] * view->extent[2] *
           (int64_t)mps_dtype_size(view->dtype);
}

static inline bool bench_transposes(mps_op op) {
    return op == MPS_OP_TRANSPOSE || op == MPS_OP_ADJOINT;
}

#endif
