/* Chooses the CUDA product's kernel and the shape of its launch. */
#include "cuda/product_kernel.cuh"

enum {
    /* Small blocks free their place as soon as their few runs are done. Wide tiles get twice this,
     * so that neighbouring runs share x in the L1 cache. */
    BLOCK_THREADS = 64,
    /* Threads share a run's items until together they read about a cache line at a time. */
    RUN_THREADS = 8,
    /* About how many threads a multiprocessor holds, and how many trips to memory each makes. */
    RESIDENT_THREADS = 1024,
    WAVE_LATENCIES = 2,
    MANY_WAVES = 16,
    FULL_TILE = MPS_TILE_BYTES / sizeof(scalar)
};

/* In the choices below, the registers are as few as hold a batch without spills, so that as many
 * threads as possible are resident. Complex arithmetic takes a few more. */
enum {
    FOR_COMPLEX = SCALAR_IS_COMPLEX ? 8 : 0
};

template <typename shape, int registers, int narrow_registers = registers>
static kernel_choice choose_for_storage(const mps_product *job) {
    if constexpr (SCALAR_IS_DOUBLE)
        if (job->values.is_narrow)
            return job->runs.slots ? choice_of<tile_sums<shape, narrow, true>, narrow_registers>()
                                   : choice_of<tile_sums<shape, narrow, false>, narrow_registers>();
    return job->runs.slots ? choice_of<tile_sums<shape, scalar, true>, registers>()
                           : choice_of<tile_sums<shape, scalar, false>, registers>();
}

template <bool is_wide> static kernel_choice choose_for_columns(const mps_product *job) {
    if (job->columns > 2)
        return choose_for_storage<thread_shape<is_wide, 1, 4, 2>, 96 + FOR_COMPLEX>(job);
    if (job->columns == 2)
        return choose_for_storage<thread_shape<is_wide, 1, 2, 4>, 80 + FOR_COMPLEX>(job);
    if constexpr (is_wide || sizeof(scalar) == PACKET_BYTES)
        return choose_for_storage<thread_shape<is_wide, 1, 1, 4>, 56 + FOR_COMPLEX,
                                  48 + FOR_COMPLEX>(job);
    else
        return choose_for_storage<thread_shape<false, 1, 1, 5>, 40 + FOR_COMPLEX>(job);
}

template <bool is_wide, typename term>
static kernel_choice choose_for_terms(const mps_product *job) {
    constexpr int pair = sizeof(term) < PACKET_BYTES ? 2 : 1;
    constexpr int registers = sizeof(term) < PACKET_BYTES ? 128 : 168;
    const int terms = job->values.terms;
    if (terms == 1)
        return choice_of<affine_sums<thread_shape<is_wide, 2, 1, 2>, term, 1, 1>,
                         64 + FOR_COMPLEX>();
    if (terms == 2)
        return choice_of<affine_sums<thread_shape<is_wide, 2, 1, 2>, term, 2, pair>,
                         80 + FOR_COMPLEX>();
    return terms % 2 == 0
               ? choice_of<affine_sums<thread_shape<is_wide, 2, 1, 3>, term, 4, pair>, registers>()
               : choice_of<affine_sums<thread_shape<is_wide, 2, 1, 2>, term, 4, 1>, registers>();
}

template <bool is_wide> static kernel_choice choose_for_form(const mps_product *job) {
    if (!job->values.terms)
        return choose_for_columns<is_wide>(job);
    return job->values.has_real_terms ? choose_for_terms<is_wide, real>(job)
                                      : choose_for_terms<is_wide, scalar>(job);
}

/* One member at a time, with any strides, in blocks of any size. */
static kernel_choice choose_plainest(const mps_product *job) {
    constexpr int registers = (64 << 10) / MPS_MAX_BLOCK_THREADS;
    typedef thread_shape<false, 1, 1, 4, int64_t> shape;
    if (!job->values.terms)
        return choose_for_storage<shape, registers>(job);
    return job->values.has_real_terms ? choice_of<affine_sums<shape, real, 1, 1>, registers>()
                                      : choice_of<affine_sums<shape, scalar, 1, 1>, registers>();
}

static bool strides_are_short(const mps_product *job) {
    const int64_t strides[] = {job->x.row_stride,    job->x.column_stride, job->y.row_stride,
                               job->y.column_stride, job->values.width,    job->values.terms};
    for (const int64_t stride : strides)
        if (llabs(stride) > INT32_MAX / (int64_t)sizeof(scalar))
            return false;
    return true;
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

/* Members that a block takes together: a tile's. Where columns are scattered over a large x, half
 * as many keep twice as many of its rows in the cache. */
static int panel_width(const mps_context *context, const mps_product *job) {
    const mps_values *values = &job->values;
    const int64_t tile = values->width <= FULL_TILE * 3 / 2 ? values->width : FULL_TILE;
    const bool scatters = job->runs.scatters && tile == FULL_TILE &&
                          job->x_rows * MPS_TILE_BYTES > context->cache_bytes;
    return (int)mps_min(values->members, scatters ? tile / 2 : tile);
}

/* As many as fill a line, or two lines of packets, and still have about a batch each. */
static int item_threads_for_bandwidth(const mps_product *job, int padded, kernel_choice kernel) {
    const mps_runs *runs = &job->runs;
    const int64_t typical = runs->items / runs->count * (runs->are_uneven ? 3 : 2) / 2;
    const bool streams = kernel.members > 1 && !job->values.terms && !runs->are_uneven &&
                         typical >= 4 * kernel.batch;
    const int widest = streams && padded >= RUN_THREADS / 2 ? 2 * RUN_THREADS : RUN_THREADS;
    int count = 1;
    while (padded * count < widest && 5 * count * kernel.batch < 4 * typical)
        count *= 2;
    return count;
}

/* How many times over the launch fills the GPU. */
static int64_t count_waves(const mps_context *context, const mps_product *job, kernel_choice kernel,
                           int item_threads) {
    const int64_t threads = mps_ceil_div(job->values.members, kernel.members) * item_threads;
    return job->runs.count * threads / ((int64_t)context->gpu.multiprocessors * RESIDENT_THREADS);
}

/* A small product waits for its longest run, so that gets more threads while the GPU has them. */
static int item_threads_for_latency(const mps_context *context, const mps_product *job,
                                    kernel_choice kernel, int count) {
    while (count < MPS_WARP / 2 &&
           job->runs.longest / (count * kernel.batch) >
               WAVE_LATENCIES * (1 + count_waves(context, job, kernel, 2 * count)))
        count *= 2;
    return count;
}

/* Lays a block's threads over the members and the items, and returns its number of runs. */
static int plan_block(const mps_context *context, kernel_choice kernel, product_launch *launch) {
    const mps_product *job = &launch->job;
    const int across = (int)mps_ceil_div(panel_width(context, job), kernel.members);
    const int padded = (int)mps_power_of_two(across);
    launch->item_threads = item_threads_for_latency(
        context, job, kernel, item_threads_for_bandwidth(job, padded, kernel));
    const int threads =
        across > RUN_THREADS && kernel.registers <= 80 ? 2 * BLOCK_THREADS : BLOCK_THREADS;
    if (launch->item_threads > 1) { /* shuffles need powers of two, and whole warps */
        launch->vector_threads = mps_min(padded, MPS_WARP / launch->item_threads);
        launch->vector_mask = launch->vector_threads - 1;
        launch->item_shift = __builtin_ctz(launch->vector_threads);
        return threads / (launch->vector_threads * launch->item_threads);
    }
    launch->vector_threads = across;
    /* A wide tile of single members gets a larger block, so that its last, partly filled warp
     * matters less, and several rounds, which share the cost of finding the tile. */
    const bool is_ragged = across > MPS_WARP / 2 && across != padded;
    if (is_ragged && count_waves(context, job, kernel, 1) >= MANY_WAVES)
        launch->rounds = 4;
    const int64_t most = mps_max(1, threads * (is_ragged ? 2 : 1) / across);
    return (int)mps_ceil_div(job->runs.count, mps_ceil_div(job->runs.count, most));
}

/* Likewise where the caller has fixed either number of threads. */
static int follow_config(const mps_context *context, mps_device_config config,
                         product_launch *launch) {
    launch->vector_threads = config.vector_threads
                                 ? config.vector_threads
                                 : mps_min(panel_width(context, &launch->job),
                                           MPS_MAX_BLOCK_THREADS / config.row_threads);
    return config.row_threads ? config.row_threads
                              : mps_max(1, 2 * BLOCK_THREADS / launch->vector_threads);
}

static mps_status sum_runs(mps_context *context, const mps_product *job, mps_device_config config) {
    if (context->serial)
        config = {1, 1, 1};
    const bool is_given = config.vector_threads || config.row_threads;
    const kernel_choice kernel = is_given || !strides_are_short(job) ? choose_plainest(job)
                                 : packets_fit(job)                  ? choose_for_form<true>(job)
                                                                     : choose_for_form<false>(job);
    product_launch launch = {
        .job = *job, .item_threads = 1, .vector_mask = ~0U, .item_shift = 31, .rounds = 1};
    const int runs =
        is_given ? follow_config(context, config, &launch) : plan_block(context, kernel, &launch);
    const int64_t panels =
        mps_ceil_div(job->values.members, launch.vector_threads * kernel.members);
    mps_cuda_shape shape = {};
    shape.block = dim3(launch.vector_threads * launch.item_threads, runs);
    shape.grid = config.blocks ? dim3(config.blocks)
                               : dim3(mps_ceil_div(job->runs.count, runs * launch.rounds),
                                      mps_min(panels, MPS_MAX_GRID_Y));
    launch.rounds = mps_ceil_div(job->runs.count, (int64_t)shape.grid.x * runs);
    return mps_cuda_launch(context, "product", kernel.function, shape, &launch);
}

MPS_KERNEL_TABLE(mps_product_kernels) = {sum_runs, NULL};
