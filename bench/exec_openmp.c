/* For, reduce and scan as one writes them in OpenMP. */
#include "exec_peers.h"
#include <omp.h>

static int threads_of(const exec_case *job) {
    return mps_context_get_info(job->x.context).threads;
}

static mps_status openmp_for(void *state) {
    const exec_case *job = state;
    const double *x = job->x.data;
    double *y = job->y.data;
#pragma omp parallel for num_threads(threads_of(job))
    for (int64_t i = 0; i < job->n; i++)
        y[i] += 2 * x[i];
    return MPS_SUCCESS;
}

static mps_status openmp_reduce(void *state) {
    const exec_case *job = state;
    const double *x = job->x.data;
    double sum = 0;
#pragma omp parallel for num_threads(threads_of(job)) reduction(+ : sum)
    for (int64_t i = 0; i < job->n; i++)
        sum += x[i];
    ((double *)job->y.data)[job->n - 1] = sum;
    return MPS_SUCCESS;
}

/* Each thread but the last sums its share, and then each scans from the sum of those before it. */
static mps_status openmp_scan(void *state) {
    const exec_case *job = state;
    const double *x = job->x.data;
    double *y = job->y.data;
    double *sums = job->scratch;
#pragma omp parallel num_threads(threads_of(job))
    {
        const int thread = omp_get_thread_num();
        const int64_t begin = job->n * thread / omp_get_num_threads();
        const int64_t end = job->n * (thread + 1) / omp_get_num_threads();
        double sum = 0;
        if (end < job->n)
            for (int64_t i = begin; i < end; i++)
                sum += x[i];
        sums[thread] = sum;
#pragma omp barrier
        sum = 0;
        for (int other = 0; other < thread; other++)
            sum += sums[other];
        for (int64_t i = begin; i < end; i++)
            y[i] = sum += x[i];
    }
    return MPS_SUCCESS;
}

const exec_peer openmp_peer = {"OpenMP", {openmp_for, openmp_reduce, openmp_scan}};
