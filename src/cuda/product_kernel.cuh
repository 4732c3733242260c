/* The CUDA product's kernel: how threads are laid over members, items and runs.
 *
 * Along threadIdx.x, `vector_threads` threads share a run's members, so a warp reads whole lines of
 * values and of x. Where members are too few to fill a line, `item_threads` such groups also share
 * the run's items, and add their sums by shuffles. Along threadIdx.y are the runs. The grid has
 * blocks of runs along x and panels of members along y, and each block takes its runs in rounds. */
#ifndef MPS_CUDA_PRODUCT_KERNEL_CUH
#define MPS_CUDA_PRODUCT_KERNEL_CUH

#include "cuda/product_sums.cuh"

typedef struct product_launch {
    mps_product job;
    unsigned vector_threads, item_threads;
    /* threadIdx.x holds the vector thread under the mask, and the item thread above the shift. */
    unsigned vector_mask, item_shift;
    unsigned rounds; /* of runs, one after another, for each block */
} product_launch;

template <typename shape>
KERNEL_INLINE void store_sum(const mps_product *job, int32_t target, int column, int member,
                             typename shape::scalars sum) {
    if (target >= 0 && job->scales)
#pragma unroll
        for (int lane = 0; lane < shape::LANES; lane++)
            sum.at[lane] = product_scale(job, target, column, member + lane, sum.at[lane], 1);
    /* Only a thread of single members can meet a y whose members are not neighbours. */
    mps_operand y = job->y;
    if (shape::LANES == 1)
        y.data = (scalar *)y.data + member * (y.member_stride - 1);
    const char *to = target >= 0
                         ? strip_of<shape>(job, &y, column, member).at(target)
                         : (const char *)operand_at(&job->partials, ~target, column, member);
    *(typename shape::scalars *)to = sum;
}

/* Sums one run, and stores those packets of it that are `owned`. */
template <typename form>
KERNEL_INLINE void multiply_run(const product_launch *launch, const form *sums_of, mps_run run,
                                const int *members, int owned) {
    typedef typename form::shape shape;
    const mps_product *job = &launch->job;
    const thread_items items = {run, threadIdx.x >> launch->item_shift, launch->item_threads};
    sums_of->prefetch(run);
    /* Later columns find the run's values in the cache. */
    unsigned column = 0;
    do {
        typename shape::sums sums = {};
        sums_of->add(items, column, sums);
#pragma unroll
        for (int k = 0; k < shape::COLUMNS * shape::PACKETS; k++) {
            const int c = k / shape::PACKETS;
            const int p = k % shape::PACKETS;
#pragma unroll 1
            for (int distance = launch->vector_threads; distance < blockDim.x; distance *= 2)
                packet_add_across(&sums[c][p], distance);
            if (p < owned && items.first == 0 && (c == 0 || column + c < job->columns))
                store_sum<shape>(job, run.target, column + c, members[p], sums[c][p]);
        }
    } while (form::REPEATS && (column += shape::COLUMNS) < job->columns);
}

/* The loops' bounds are the same for a whole block, so that all of a warp reaches the shuffles. A
 * thread with no work gets an empty run, and a packet past the last member repeats that one. */
template <typename form, int registers>
static __global__ void __maxnreg__(registers)
    product_kernel(const __grid_constant__ product_launch launch) {
    typedef typename form::shape shape;
    const mps_runs *runs = &launch.job.runs;
    const unsigned all = launch.job.values.members;
    const unsigned count = (unsigned)runs->count;
    const unsigned gap = launch.vector_threads * shape::LANES;
    const unsigned lane = (threadIdx.x & launch.vector_mask) * shape::LANES;
    const unsigned begin =
        (unsigned)mps_min((int64_t)blockIdx.x * launch.rounds * blockDim.y, count);
    for (unsigned panel = blockIdx.y * gap * shape::PACKETS; panel < all;
         panel += gridDim.y * gap * shape::PACKETS) {
        int members[shape::PACKETS];
        int owned = 0;
#pragma unroll
        for (int p = 0; p < shape::PACKETS; p++) {
            members[p] = min(panel + lane + p * gap, all - shape::LANES);
            owned += panel + lane + p * gap < all;
        }
        const form sums_of = {&launch.job, members};
        unsigned index = begin + threadIdx.y;
#pragma unroll 1
        for (unsigned round = 0; round < launch.rounds; round++, index += blockDim.y) {
            const bool live = index < count && owned > 0;
            multiply_run(&launch, &sums_of, live ? mps_runs_get(runs, index) : mps_run{}, members,
                         live ? owned : 0);
        }
    }
}

/* A kernel, and what its launch must know of it. */
typedef struct kernel_choice {
    const void *function;
    int members; /* of one thread */
    int batch;
    int registers;
} kernel_choice;

template <typename form, int registers> static kernel_choice choice_of(void) {
    typedef typename form::shape shape;
    return {(const void *)product_kernel<form, registers>, shape::LANES * shape::PACKETS,
            shape::BATCH, registers};
}

#endif
