/* The CUDA product: how threads are laid over members, items and runs, and the choice of kernel.
 *
 * Along threadIdx.x, `vector_threads` threads share a run's members, so a warp reads whole lines of
 * values and of x. Where members are too few to fill a line, `item_threads` such groups also share
 * the run's items and add their sums by shuffles. Along threadIdx.y are the runs. */
#include "cuda/product_sums.cuh"

typedef struct {
    mps_product job;
    int vector_threads; /* a power of two if item_threads > 1 */
    int item_threads;
} product_launch;

template <typename shape>
KERNEL_INLINE void store_sums(const mps_product *job, const thread_work<shape> *work, int c, int p,
                              typename shape::scalars sum) {
    const int target = work->run.target;
    const int column = work->columns[c];
    if (target >= 0 && job->scales)
#pragma unroll
        for (int lane = 0; lane < shape::LANES; lane++)
            sum.at[lane] =
                product_scale(job, target, column, work->members[p] + lane, sum.at[lane], 1);
    *(typename shape::scalars *)(target >= 0 ? operand_at(&job->y, target, column, work->members[p])
                                             : operand_at(&job->partials, ~target, column,
                                                          work->members[p])) = sum;
}

template <typename form, int threads, int blocks>
static __global__ void __launch_bounds__(threads, blocks)
    product_kernel(const __grid_constant__ product_launch launch) {
    typedef typename form::shape shape;
    const mps_product *job = &launch.job;
    const bool shares_items = launch.item_threads > 1;
    const unsigned members = job->values.members;
    const unsigned stride = launch.vector_threads * shape::LANES;
    const unsigned lane =
        (shares_items ? threadIdx.x & (launch.vector_threads - 1) : threadIdx.x) * shape::LANES;
    thread_work<shape> work;
    work.first = shares_items ? threadIdx.x >> (__ffs(launch.vector_threads) - 1) : 0;
    work.step = launch.item_threads;

    /* The bounds are the same for a whole block, so that all of a warp reaches the shuffles. */
    for (unsigned column = blockIdx.z * shape::COLUMNS; column < job->columns;
         column += gridDim.z * shape::COLUMNS)
        for (unsigned panel = blockIdx.y * stride * shape::PACKETS; panel < members;
             panel += gridDim.y * stride * shape::PACKETS)
            for (int64_t runs = (int64_t)blockIdx.x * blockDim.y; runs < job->runs.count;
                 runs += (int64_t)gridDim.x * blockDim.y) {
                const bool is_live = runs + threadIdx.y < job->runs.count && panel + lane < members;
                work.run = is_live ? mps_runs_get(&job->runs, runs + threadIdx.y) : mps_run{};
#pragma unroll
                for (int p = 0; p < shape::PACKETS; p++)
                    work.members[p] = min(panel + lane + p * stride, members - shape::LANES);
#pragma unroll
                for (int c = 0; c < shape::COLUMNS; c++)
                    work.columns[c] = min(column + c, job->columns - 1);
                typename shape::sums sums = {};
                form::add(job, &work, sums);
#pragma unroll
                for (int k = 0; k < shape::COLUMNS * shape::PACKETS; k++) {
                    const int c = k / shape::PACKETS, p = k % shape::PACKETS;
                    for (int distance = launch.vector_threads; distance < blockDim.x; distance *= 2)
#pragma unroll
                        for (int l = 0; l < shape::LANES; l++)
                            sums[c][p].at[l] = pack_add(
                                sums[c][p].at[l], pack_shuffle_xor(sums[c][p].at[l], distance));
                    if (is_live && work.first == 0 && panel + lane + p * stride < members &&
                        column + c < job->columns)
                        store_sums(job, &work, c, p, sums[c][p]);
                }
            }
}

typedef struct {
    const void *function;
    int lanes, packets, columns, depth;
} kernel_choice;

template <typename form, int threads, int blocks> static kernel_choice choice_of(void) {
    typedef typename form::shape shape;
    return {(const void *)product_kernel<form, threads, blocks>, shape::LANES, shape::PACKETS,
            shape::COLUMNS, shape::DEPTH};
}

template <typename shape, int threads, int blocks>
static kernel_choice choose_for_tiles(const mps_product *job) {
    if (SCALAR_IS_DOUBLE && job->values.is_narrow)
        return job->runs.slots ? choice_of<tile_sums<shape, narrow, true>, threads, blocks>()
                               : choice_of<tile_sums<shape, narrow, false>, threads, blocks>();
    return job->runs.slots ? choice_of<tile_sums<shape, scalar, true>, threads, blocks>()
                           : choice_of<tile_sums<shape, scalar, false>, threads, blocks>();
}

template <typename shape, int group, int threads, int blocks>
static kernel_choice choose_for_terms(const mps_product *job) {
    return job->values.has_real_terms
               ? choice_of<affine_sums<shape, real, group, false>, threads, blocks>()
               : choice_of<affine_sums<shape, scalar, group, false>, threads, blocks>();
}

/* Whether every packet of members is whole and aligned, in the values, x and y. */
static bool packets_fit(const mps_product *job) {
    const int64_t lanes = PACKET_BYTES / sizeof(scalar);
    const mps_values *values = &job->values;
    const int64_t counts = values->first | values->members | values->width |
                           values->stored_members | job->x.row_stride | job->x.column_stride |
                           job->y.row_stride | job->y.column_stride;
    const uintptr_t addresses =
        (uintptr_t)values->data | (uintptr_t)job->x.data | (uintptr_t)job->y.data;
    return counts % lanes == 0 && addresses % PACKET_BYTES == 0 &&
           (lanes == 1 || job->y.member_stride == 1);
}

static kernel_choice choose_kernel(const mps_product *job, mps_device_config config) {
    const bool is_affine = job->values.terms > 0;
    if (config.vector_threads || config.row_threads || !packets_fit(job))
        return is_affine ? choose_for_terms<thread_shape<false, 1, 1, 2>, 2, 1024, 1>(job)
                         : choose_for_tiles<thread_shape<false, 1, 1, 4>, 1024, 1>(job);
    return is_affine ? choose_for_terms<thread_shape<true, 1, 1, 2>, 4, 256, 1>(job)
                     : choose_for_tiles<thread_shape<true, 1, 1, 4>, 256, 4>(job);
}

static mps_status sum_runs(mps_context *context, const mps_product *job, mps_device_config config) {
    kernel_choice kernel = choose_kernel(job, config);
    int threads = 256;
    const int members = job->values.members;
    const int full = MPS_TILE_BYTES / sizeof(scalar);
    const int width =
        mps_min(members, job->values.width <= full * 3 / 2 ? job->values.width : full);
    product_launch launch = {*job, (int)mps_ceil_div(width, kernel.lanes * kernel.packets), 1};
    int rows = 0;
    if (config.vector_threads || config.row_threads) {
        launch.vector_threads =
            config.vector_threads
                ? config.vector_threads
                : mps_min(launch.vector_threads, MPS_MAX_BLOCK_THREADS / config.row_threads);
        rows =
            config.row_threads ? config.row_threads : mps_max(1, threads / launch.vector_threads);
    } else {
        const int padded = mps_power_of_two(launch.vector_threads);
        const int64_t mean = job->runs.items / job->runs.count;
        while (padded * launch.item_threads < 8 && launch.item_threads * kernel.depth < mean)
            launch.item_threads *= 2;
        if (launch.item_threads > 1)
            launch.vector_threads = padded;
        rows = threads / (launch.vector_threads * launch.item_threads);
        if (launch.item_threads == 1)
            rows = mps_ceil_div(job->runs.count, mps_ceil_div(job->runs.count, rows));
    }
    mps_cuda_shape shape = {};
    shape.block = dim3(launch.vector_threads * launch.item_threads, rows);
    shape.grid = config.blocks
                     ? dim3(config.blocks)
                     : dim3(mps_ceil_div(job->runs.count, rows),
                            mps_min(mps_ceil_div(members, launch.vector_threads * kernel.lanes *
                                                              kernel.packets),
                                    MPS_MAX_GRID_Y),
                            mps_min(mps_ceil_div(job->columns, kernel.columns), MPS_MAX_GRID_Y));
    return mps_cuda_launch(context, "product", kernel.function, shape, &launch);
}

MPS_KERNEL_TABLE(mps_product_kernels) = {sum_runs};
