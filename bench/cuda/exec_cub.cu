/* For, reduce and scan by CUB's device-wide algorithms, on the default stream. */
#include "exec_peers.h"
#include <cub/device/device_for.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

struct axpy {
    const double *x;
    double *y;
    __device__ void operator()(int i) const { y[i] += 2 * x[i]; }
};

static mps_status finish(cudaError_t error) {
    if (error != cudaSuccess)
        bench_fail("CUB: %s", cudaGetErrorString(error));
    return MPS_SUCCESS;
}

static mps_status cub_for(void *state) {
    const exec_case *job = (const exec_case *)state;
    return finish(
        cub::DeviceFor::Bulk((int)job->n, axpy{(double *)job->x.data, (double *)job->y.data}));
}

static mps_status cub_reduce(void *state) {
    const exec_case *job = (const exec_case *)state;
    size_t bytes = EXEC_SCRATCH_BYTES;
    return finish(cub::DeviceReduce::Sum(job->scratch, bytes, (const double *)job->x.data,
                                         (double *)job->y.data + job->n - 1, (int)job->n));
}

static mps_status cub_scan(void *state) {
    const exec_case *job = (const exec_case *)state;
    size_t bytes = EXEC_SCRATCH_BYTES;
    return finish(cub::DeviceScan::InclusiveSum(job->scratch, bytes, (const double *)job->x.data,
                                                (double *)job->y.data, (int)job->n));
}

extern "C" const exec_peer cub_peer = {"CUB", {cub_for, cub_reduce, cub_scan}};
