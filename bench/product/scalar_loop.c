/* The host peer that everyone has: a scalar CSR product for one member after another. */
#include "product/peer.h"
#include <complex.h>
#include <string.h>

#define SCALAR double
#define CONJUGATE
#define MULTIPLY_ROWS multiply_f64
#include "product/scalar_rows.h"

#define SCALAR float
#define CONJUGATE
#define MULTIPLY_ROWS multiply_f32
#include "product/scalar_rows.h"

#define SCALAR double complex
#define CONJUGATE conj
#define MULTIPLY_ROWS multiply_c128
#include "product/scalar_rows.h"

#define SCALAR float complex
#define CONJUGATE conjf
#define MULTIPLY_ROWS multiply_c64
#include "product/scalar_rows.h"

static bool prepare(product_operands *job) {
    return job->op != MPS_OP_CONJUGATE;
}

/* Threads share out the members, and the rows too unless a transpose scatters them. */
static mps_status multiply(void *state) {
    static void (*const kernels[])(const product_operands *, int64_t, int64_t, int64_t) = {
        multiply_f64, multiply_f32, multiply_c128, multiply_c64};
    const product_operands *job = state;
    const int threads = mps_context_get_info(job->context).threads;
    const int64_t rows = job->csr.rows, parts = job->op == MPS_OP_NONE ? threads : 1;
#pragma omp parallel for collapse(2) num_threads(threads)
    for (int64_t member = 0; member < job->values.extent[1]; member++)
        for (int64_t part = 0; part < parts; part++)
            kernels[job->values.dtype](job, member, rows * part / parts, rows * (part + 1) / parts);
    return MPS_SUCCESS;
}

const product_peer product_scalar_loop = {"scalar loop", true, 1, prepare, multiply, NULL};
