/* The CUDA product's kernel: how threads are laid over members, items and runs.
 *
 * Along threadIdx.x, `vector_threads` threads share a run's members, so a warp reads whole lines of
 * values and of x. Where members are too few to fill a line, `item_threads` such groups also share
 * the run's items, and add their sums by shuffles. Along threadIdx.y are the runs. The grid has
 * blocks of runs along x and panels of members along y, and any grid covers all of the work. */
#ifndef MPS_CUDA_PRODUCT_KERNEL_CUH
#define MPS_CUDA_PRODUCT_KERNEL_CUH

#include "cuda/product_sums.cuh"

typedef struct product_launch {
    mps_product job;
    unsigned vector_threads, item_threads;
    /* threadIdx.x holds the vector thread under the mask, and the item thread above the shift. */
    unsigned vector_mask, item_shift;
} product_launch;

template <typename scalars>
KERNEL_INLINE void store_sum(const mps_product *job, int32_t target, int column, int member,
                             scalars sum) {
    if (target >= 0 && job->scales)
#pragma unroll
        for (int lane = 0; lane < (int)(sizeof sum / sizeof(scalar)); lane++)
            sum.at[lane] = product_scale(job, target, column, member + lane, sum.at[lane], 1);
    *(scalars *)(target >= 0 ? operand_at(&job->y, target, column, member)
                             : operand_at(&job->partials, ~target, column, member)) = sum;
}

/* Sums and stores one run for the packets from `member` on. A thread that is not `live` has an
 * empty run, and comes only to take part in the shuffles. */
template <typename form>
KERNEL_INLINE void multiply_run(const product_launch *launch, mps_run run, unsigned member,
                                bool live) {
    typedef typename form::shape shape;
    const mps_product *job = &launch->job;
    const unsigned members = job->values.members;
    const unsigned gap = launch->vector_threads * shape::LANES;
    thread_work<shape> work = {run, threadIdx.x >> launch->item_shift, launch->item_threads};
#pragma unroll
    for (int p = 0; p < shape::PACKETS; p++)
        work.members[p] = min(member + p * gap, members - shape::LANES);
    form::prefetch(job, run);

    /* Later columns find the run's values in the cache. */
    for (unsigned column = 0; column < job->columns; column += shape::COLUMNS) {
#pragma unroll
        for (int c = 0; c < shape::COLUMNS; c++)
            work.columns[c] = c == 0 ? column : min(column + c, job->columns - 1);
        typename shape::sums sums = {};
        form::add(job, &work, sums);
#pragma unroll
        for (int k = 0; k < shape::COLUMNS * shape::PACKETS; k++) {
            const int c = k / shape::PACKETS;
            const int p = k % shape::PACKETS;
            for (int distance = launch->vector_threads; distance < blockDim.x; distance *= 2)
                packet_add_across(&sums[c][p], distance);
            if (live && work.first == 0 && member + p * gap < members && column + c < job->columns)
                store_sum(job, run.target, work.columns[c], work.members[p], sums[c][p]);
        }
    }
}

/* The loops' bounds are the same for a whole block, so that all of a warp reaches the shuffles. */
template <typename form, int registers>
static __global__ void __maxnreg__(registers)
    product_kernel(const __grid_constant__ product_launch launch) {
    typedef typename form::shape shape;
    const mps_runs *runs = &launch.job.runs;
    const unsigned members = launch.job.values.members;
    const unsigned panel = launch.vector_threads * shape::LANES * shape::PACKETS;
    const unsigned lane = (threadIdx.x & launch.vector_mask) * shape::LANES;
    for (unsigned first = blockIdx.y * panel; first < members; first += gridDim.y * panel)
        for (int64_t block = (int64_t)blockIdx.x * blockDim.y; block < runs->count;
             block += (int64_t)gridDim.x * blockDim.y) {
            const int64_t index = block + threadIdx.y;
            const bool live = index < runs->count && first + lane < members;
            multiply_run<form>(&launch, live ? mps_runs_get(runs, index) : mps_run{}, first + lane,
                               live);
        }
}

/* A kernel, and what its launch must know of it. */
typedef struct kernel_choice {
    const void *function;
    int members; /* of one thread */
    int batch;
    int block_threads;
} kernel_choice;

/* Small blocks waste less of a multiprocessor's registers when each thread takes many. */
template <typename form, int registers> static kernel_choice choice_of(void) {
    typedef typename form::shape shape;
    return {(const void *)product_kernel<form, registers>, shape::LANES * shape::PACKETS,
            shape::BATCH, registers > 80 ? 64 : 128};
}

#endif
