/* A GPU peer with Stokhos's layout of threads: one for each row and member, members adjacent. */
#include "cuda/stream.cuh"
#include "product/peer.h"
#include <cuComplex.h>

enum {
    BLOCK_THREADS = 256,
    MOST_GRID_Y = 65535
};

template <typename Real> static __device__ Real madd(Real a, Real x, Real sum) {
    return a * x + sum;
}

static __device__ cuDoubleComplex madd(cuDoubleComplex a, cuDoubleComplex x, cuDoubleComplex sum) {
    return cuCfma(a, x, sum);
}

static __device__ cuFloatComplex madd(cuFloatComplex a, cuFloatComplex x, cuFloatComplex sum) {
    return cuCfmaf(a, x, sum);
}

template <typename Scalar>
static __global__ void multiply_rows(mps_csr csr, int members, int columns,
                                     const Scalar *__restrict__ a, const Scalar *__restrict__ x,
                                     Scalar *__restrict__ y) {
    const int64_t row = (int64_t)blockIdx.x * blockDim.y + threadIdx.y;
    const int member = blockIdx.y * blockDim.x + threadIdx.x;
    if (row >= csr.rows || member >= members)
        return;
    const int64_t begin = csr.row_offsets[row], end = csr.row_offsets[row + 1];
    const int width = columns * members;
    for (int lane = member; lane < width; lane += members) {
        Scalar sum = {};
        for (int64_t entry = begin; entry < end; entry++)
            sum = madd(a[entry * members + member],
                       x[(int64_t)__ldg(csr.column_indices + entry) * width + lane], sum);
        y[row * width + lane] = sum;
    }
}

template <typename Scalar> static void launch(const product_operands *job) {
    const unsigned members = (unsigned)job->values.extent[1];
    const unsigned across = min(members, (unsigned)BLOCK_THREADS), down = BLOCK_THREADS / across;
    const dim3 grid((unsigned)((job->csr.rows + down - 1) / down), (members + across - 1) / across);
    multiply_rows<<<grid, dim3(across, down), 0, bench_stream_of(job->context)>>>(
        job->csr, (int)members, (int)job->x.extent[MPS_COLUMNS], (const Scalar *)job->values.data,
        (const Scalar *)job->x.data, (Scalar *)job->y.data);
}

/* Stokhos has no transposed product. */
static bool prepare(product_operands *job) {
    return job->op == MPS_OP_NONE && job->csr.rows > 0 &&
           job->x.extent[MPS_COLUMNS] * job->x.extent[MPS_MEMBERS] <= MOST_GRID_Y * BLOCK_THREADS;
}

static mps_status multiply(void *state) {
    static void (*const launchers[])(const product_operands *) = {
        launch<double>, launch<float>, launch<cuDoubleComplex>, launch<cuFloatComplex>};
    const product_operands *job = (const product_operands *)state;
    launchers[job->values.dtype](job);
    return bench_launched();
}

const product_peer product_stokhos_mapping = {"Stokhos mapping", false, 1, prepare, multiply, NULL};
