/* MPS_STEP_KERNEL on the GPU. Members run along threadIdx.x and rows along threadIdx.y. Grid x
 * counts groups of members and then columns; grid y counts the slices, whose rows interleave.
 *
 * A step on flat rows and without terms may fold several rows into one run of threads instead. */
#ifndef MPS_CUDA_STEP_CUH
#define MPS_CUDA_STEP_CUH

#include "cuda/launch.cuh"

enum {
    STEP_THREADS = 256,
    /* Members across a block that cannot take them all: still whole cache lines of each row. */
    STEP_GROUP = 64,
    /* A thread loads about this much, in at most so many rows, before it waits for any of it. More
     * would cost registers, and so resident threads. */
    STEP_BYTES_IN_FLIGHT = 64,
    STEP_MAX_BATCH = 8,
    /* What a thread needs for addresses and arithmetic. */
    STEP_OTHER_REGISTERS = 40,
    /* Blocks for each multiprocessor. More even out the last wave; fewer leave fewer partials. */
    STEP_BLOCKS_WITH_TERMS = 12,
    STEP_BLOCKS_WITHOUT_TERMS = 64,
    /* A slice has at least this many rows, so that partials add little to the traffic. */
    STEP_LEAST_ROWS = 64,
    /* In joining slices, a block is at least a sector wide, and a thread takes a few of them. */
    STEP_LEAST_ACROSS = 4,
    STEP_SLICES_PER_THREAD = 4
};

/* The rows that a thread loads at once. */
static __host__ __device__ constexpr int step_batch(step_counts counts) {
    const int bytes = counts.loads * (int)sizeof(scalar);
    const int rows = bytes ? (STEP_BYTES_IN_FLIGHT + bytes - 1) / bytes : STEP_MAX_BATCH / 2;
    return rows < STEP_MAX_BATCH ? rows : (int)STEP_MAX_BATCH;
}

/* The blocks that a multiprocessor should hold. Told nothing, the compiler aims at more by keeping
 * only two of a batch's loads in flight. */
static constexpr int step_resident(step_counts counts) {
    const int held =
        counts.factors + step_batch(counts) * counts.loads + counts.sums + counts.maxima;
    const int registers = STEP_OTHER_REGISTERS + held * (int)sizeof(scalar) / 4;
    return registers <= 64 ? 4 : registers <= 80 ? 3 : registers <= 128 ? 2 : 1;
}

/* A block for `rows` rows, of which each thread should get `batch`. */
static inline dim3 step_block(int64_t rows, int batch, int64_t members, int64_t least_across) {
    const int64_t down = mps_power_of_two(mps_min(mps_ceil_div(rows, batch), STEP_THREADS));
    const int64_t across = mps_min(members, mps_max(least_across, STEP_THREADS / down));
    return dim3(across, mps_min(STEP_THREADS / across, mps_max(down, MPS_WARP / across)));
}

/* The flat rows that fill whole warps, or 1. A warp that updates a part of a cache line in place
 * stalls the one that has the rest. */
static inline int step_fold(const mps_step *shape, step_counts counts) {
    if (!shape->is_flat || shape->panel || step_terms(counts) > 0 ||
        STEP_THREADS % shape->members == 0)
        return 1;
    int fold = MPS_WARP / (int)mps_min(shape->members & -shape->members, MPS_WARP);
    while (fold * shape->members < 4 * STEP_THREADS)
        fold *= 2;
    const bool fits =
        fold * step_batch(counts) <= shape->rows && fold * shape->members <= INT32_MAX;
    return fits ? fold : 1;
}

static inline dim3 step_row_block(const mps_step *shape, step_counts counts) {
    if (step_fold(shape, counts) > 1)
        return dim3(STEP_THREADS);
    const int64_t panel = shape->panel ? mps_min(shape->panel, shape->members) : shape->members;
    return step_block(shape->rows, step_batch(counts), shape->members,
                      panel <= STEP_THREADS ? panel : STEP_GROUP);
}

/* Of members, in each column. */
static inline int64_t step_groups(const mps_step *shape, step_counts counts, dim3 block) {
    return mps_ceil_div(shape->members * step_fold(shape, counts), block.x);
}

static inline int64_t step_slices(const mps_context *context, const mps_step *shape,
                                  step_counts counts) {
    const dim3 block = step_row_block(shape, counts);
    const bool has_terms = step_terms(counts) > 0;
    const int64_t blocks = (int64_t)context->gpu.multiprocessors *
                           (has_terms ? STEP_BLOCKS_WITH_TERMS : STEP_BLOCKS_WITHOUT_TERMS);
    const int64_t rows = mps_max(block.y * step_fold(shape, counts) * step_batch(counts),
                                 has_terms ? STEP_LEAST_ROWS : 1);
    const int64_t slices = mps_min(mps_ceil_div(shape->rows, rows),
                                   blocks / (step_groups(shape, counts, block) * shape->columns));
    return mps_max(1, mps_min(slices, MPS_MAX_GRID_Y));
}

/* Joins the totals down each column of threads, into those of threadIdx.y = 0. Ends on a barrier
 * so that the next call can reuse the shared memory. */
template <typename step> KERNEL_INLINE void step_join_threads(pack *totals) {
    constexpr step_counts counts = step::counts();
    constexpr int terms = counts.sums + counts.maxima;
    __shared__ pack shared[terms][STEP_THREADS];
    const int thread = threadIdx.y * blockDim.x + threadIdx.x;
    for (int rows = blockDim.y; rows > 1;) {
        const int kept = (rows + 1) / 2;
        if (threadIdx.y >= kept && threadIdx.y < rows)
#pragma unroll
            for (int term = 0; term < terms; term++)
                shared[term][thread] = totals[term];
        __syncthreads();
        if (threadIdx.y + kept < rows)
#pragma unroll
            for (int term = 0; term < terms; term++)
                totals[term] =
                    step_join(counts, term, totals[term], shared[term][thread + kept * blockDim.x]);
        rows = kept;
    }
    __syncthreads();
}

/* `batch` of a thread's rows, from at.row on. No branch comes between the loads. */
template <typename step, step_load load, step_body body, int batch>
KERNEL_INLINE void step_visit(const void *args, step_at at, int64_t down, const pack *factors,
                              pack *totals) {
    constexpr step_counts counts = step::counts();
    const int64_t first = at.row;
    pack loaded[batch][STEP_MAX_PACKS];
#pragma unroll
    for (int k = 0; k < batch; k++, at.row += down)
        load(args, at, loaded[k]);
    at.row = first;
#pragma unroll
    for (int k = 0; k < batch; k++, at.row += down) {
        pack terms[STEP_MAX_TERMS];
        body(args, at, factors, loaded[k], terms);
#pragma unroll
        for (int term = 0; term < step_terms(counts); term++)
            totals[term] = step_join(counts, term, totals[term], terms[term]);
    }
}

/* The rows of a slice go round `down` threads, of which this is number at.row. */
template <typename step, step_load load, step_body body>
KERNEL_INLINE void step_sweep(const void *args, step_at at, int64_t down, int64_t rows,
                              const pack *factors, pack *totals) {
    constexpr int batch = step_batch(step::counts());
#pragma unroll 1
    for (at.row += blockIdx.y * down * batch; at.row + (batch - 1) * down < rows;
         at.row += gridDim.y * down * batch)
        step_visit<step, load, body, batch>(args, at, down, factors, totals);
    /* What is left is less than a batch. */
    if constexpr (batch > 3)
        if (at.row + (batch / 2 - 1) * down < rows) {
            step_visit<step, load, body, batch / 2>(args, at, down, factors, totals);
            at.row += batch / 2 * down;
        }
    if constexpr (batch > 1)
#pragma unroll 1
        for (; at.row < rows; at.row += down)
            step_visit<step, load, body, 1>(args, at, down, factors, totals);
}

KERNEL_INLINE void step_join_slices(const step_plan *plan, step_counts counts, step_at at,
                                    pack *totals) {
#pragma unroll 4
    for (int64_t slice = threadIdx.y; slice < plan->slices; slice += blockDim.y)
#pragma unroll
        for (int term = 0; term < step_terms(counts); term++)
            totals[term] =
                step_join(counts, term, totals[term], *step_partial(plan, counts, slice, term, at));
}

/* `step` is a type that carries the counts. */
template <typename step, bool over_rows, step_begin begin, step_load load, step_body body,
          step_end end>
KERNEL_INLINE void step_run_block(const step_plan *plan, bool ends, int64_t groups, int fold,
                                  const void *args) {
    constexpr step_counts counts = step::counts();
    static_assert(counts.factors <= STEP_MAX_PACKS && counts.loads <= STEP_MAX_PACKS &&
                  counts.sums + counts.maxima <= STEP_MAX_TERMS);
    const mps_step *shape = &plan->shape;
    for (int64_t group = blockIdx.x; group < groups * shape->columns; group += gridDim.x) {
        const int64_t column = shape->columns > 1 ? group / groups : 0;
        step_at at = {0, column, (group - column * groups) * blockDim.x + threadIdx.x, 1};
        unsigned row = threadIdx.y;
        unsigned down = blockDim.y;
        if (step_terms(counts) == 0 && fold > 1 && at.member < fold * shape->members) {
            row = (unsigned)at.member / (unsigned)shape->members;
            down = fold;
            at.member -= row * shape->members;
        }
        pack factors[STEP_MAX_PACKS];
        pack totals[STEP_MAX_TERMS] = {};
        const bool live = at.member < shape->members && begin(args, at, factors);
        if constexpr (over_rows) {
            if (live)
                step_sweep<step, load, body>(args, {row, column, at.member, 1}, down, shape->rows,
                                             factors, totals);
        } else if (live) {
            step_join_slices(plan, counts, at, totals);
        }
        if constexpr (counts.sums + counts.maxima > 0) {
            step_join_threads<step>(totals);
            if (threadIdx.y == 0 && ends && live)
                end(args, at, totals);
            if (threadIdx.y == 0 && !ends && at.member < shape->members)
#pragma unroll
                for (int term = 0; term < step_terms(counts); term++)
                    *step_partial(plan, counts, blockIdx.y, term, at) = totals[term];
        }
    }
}

template <typename args_type> struct step_job {
    step_plan plan;
    bool ends;
    int64_t groups;
    int fold;
    args_type args;
};

template <typename args_type>
static mps_status step_launch_blocks(mps_context *context, const char *label, const void *kernel,
                                     step_counts counts, const step_plan *plan, step_pass pass,
                                     const void *args) {
    const mps_step *shape = &plan->shape;
    const dim3 block = pass == STEP_ROWS ? step_row_block(shape, counts)
                                         : step_block(plan->slices, STEP_SLICES_PER_THREAD,
                                                      shape->members, STEP_LEAST_ACROSS);
    const int64_t groups = step_groups(shape, counts, block);
    const dim3 grid(mps_min(groups * shape->columns, MPS_MAX_GRID_X),
                    pass == STEP_ROWS ? plan->slices : 1);
    const step_job<args_type> job = {*plan, pass == STEP_END || !plan->partials, groups,
                                     step_fold(shape, counts), *(const args_type *)args};
    return mps_cuda_launch(context, label, kernel, {grid, block, 0}, &job);
}

#define STEP_CONSTANT static constexpr

#define STEP_LAUNCHER(name, args_type)                                                             \
    struct name##_type {                                                                           \
        static __device__ constexpr step_counts counts() {                                         \
            return {name##_counts.factors, name##_counts.loads, name##_counts.sums,                \
                    name##_counts.maxima};                                                         \
        }                                                                                          \
    };                                                                                             \
    template <bool over_rows>                                                                      \
    static __global__ void __launch_bounds__(STEP_THREADS, step_resident(name##_counts))           \
        name##_kernel(const __grid_constant__ step_job<args_type> job) {                           \
        step_run_block<name##_type, over_rows, name##_begin_hook, name##_load_hook,                \
                       name##_body_hook, name##_end_hook>(&job.plan, job.ends, job.groups,         \
                                                          job.fold, &job.args);                    \
    }                                                                                              \
    static mps_status name##_launch(mps_context *context, const step_plan *plan, step_pass pass,   \
                                    const void *args) {                                            \
        constexpr bool has_one_pass = name##_counts.sums + name##_counts.maxima == 0;              \
        const void *kernel = pass == STEP_ROWS ? (const void *)name##_kernel<true>                 \
                                               : (const void *)name##_kernel<has_one_pass>;        \
        return step_launch_blocks<args_type>(context, #name, kernel, name##_counts, plan, pass,    \
                                             args);                                                \
    }

#endif
