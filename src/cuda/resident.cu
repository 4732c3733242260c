/* CG and BiCGSTAB under the GPU's resident schedule: one launch, in which a team of threads takes a
 * member through all the iterations of a round, with its matrix on the chip. */
#include "cuda/resident_teams.cuh"
#include "exec/backend.h"
#include <stdlib.h>

#define KRYLOV_DRIVER template <typename schedule> KERNEL_INLINE

/* A team's threads all hold the same scalars, so they all go on or stop together. */
#define KRYLOV_STEP(name, flags, sums, end)                                                        \
    KRYLOV_DRIVER bool name(schedule *s) {                                                         \
        pack totals[STEP_MAX_TERMS] = {};                                                          \
        s->template sweep<flags, sums, name##_row>(totals);                                        \
        if constexpr (sums > 0)                                                                    \
            team_sum<sums>(&s->partials, totals);                                                  \
        end(&s->k, totals);                                                                        \
        return sums == 0 || is_running(s->k.status);                                               \
    }

KRYLOV_DRIVER bool multiply(schedule *s, int from, int to) {
    s->multiply(from, to);
    return true;
}

KRYLOV_DRIVER bool is_general(const schedule *) {
    return false;
}

KRYLOV_DRIVER bool precondition(schedule *, int) {
    return true;
}

#include "solve/krylov/kernels/bicgstab.h"
#include "solve/krylov/kernels/cg.h"

enum {
    /* A block of register teams. With this many, each thread can have all 255 registers. */
    REGISTER_THREADS = 256,
    MEMORY_THREADS = sizeof(scalar) > 8 ? 512 : 1024,
    /* The register shapes: rows a thread, and entries a row. */
    DEEP_ROWS = sizeof(scalar) > 8 ? 2 : 4,
    DEEP_WIDTH = 9,
    BROAD_WIDTH = 32,
    /* Entries for each thread of a memory team: fewer threads make cheaper sums. */
    ENTRIES_PER_THREAD = 24,
    /* Teams that cannot fill the GPU still beat the wide schedule's launches up to this size. */
    FEW_ENTRIES = 1 << 17
};

static __host__ __device__ int partial_scalars(int threads) {
    return team_partial_words(threads) * (int)sizeof(real) / (int)sizeof(scalar);
}

template <typename team, bool is_cg>
KERNEL_INLINE void solve_member(const resident_job *job, team *s, int64_t lane) {
    const mps_round *round = &job->round;
    s->k.status = pack_real(MPS_RUNNING);
    s->k.iterations = integers_load(round->tally.iterations + lane, 1);
    s->k.max_iterations = (real)round->max_iterations;
    open_lanes(&s->k, round, lane, 1);
    s->load(job, lane, inverse_of_size(round_size(round, lane, 1)));
    if constexpr (is_cg)
        for (bool goes_on = cg_start(s); goes_on;)
            goes_on = cg_iterate(s);
    else
        for (bool goes_on = bicgstab_start(s); goes_on;)
            goes_on = bicgstab_iterate(s);
    s->store(job, lane, round_size(round, lane, 1));
    /* Every thread read the tally before the first sum. */
    if (threadIdx.x == 0) {
        integers_store(round->tally.status + lane, s->k.status, 1);
        integers_store(round->tally.iterations + lane, s->k.iterations, 1);
    }
}

template <typename team, bool is_cg, int threads, int blocks>
static __global__ void __launch_bounds__(threads, blocks)
    resident_kernel(const __grid_constant__ resident_job job) {
    extern __shared__ __align__(16) char room[];
    pack *mine = (pack *)room + threadIdx.y * job.team_scalars;
    team s;
    s.partials = {(real *)mine, 0};
    s.shared = mine + partial_scalars(blockDim.x);
    for (int64_t lane = (int64_t)blockIdx.x * blockDim.y + threadIdx.y; lane < job.round.lanes;
         lane += (int64_t)gridDim.x * blockDim.y)
        if (job.round.tally.status[lane] == MPS_RUNNING)
            solve_member<team, is_cg>(&job, &s, lane);
}

template <typename team, int threads, int blocks>
static mps_status launch(mps_context *context, const resident_job *job, dim3 block, int64_t grid) {
    const void *kernel = job->round.method == MPS_METHOD_CG
                             ? (const void *)resident_kernel<team, true, threads, blocks>
                             : (const void *)resident_kernel<team, false, threads, blocks>;
    const int previous = context->backend->enter(context);
    const cudaError_t error = cudaFuncSetAttribute(
        kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, context->gpu.shared_bytes);
    context->backend->leave(context, previous);
    MPS_TRY(mps_cuda_check(context, "reserving shared memory", error));
    const size_t bytes = (size_t)job->team_scalars * block.y * sizeof(scalar);
    return mps_cuda_launch(context, "resident", kernel, {dim3(grid), block, bytes, false}, job);
}

static int knob(const char *name, int otherwise) { /* TUNING */
    const char *text = getenv(name);
    return text ? atoi(text) : otherwise;
}

/* Neighbouring members share sectors of the matrix, so a block takes as many as one sector holds.
 */
template <int depth, int width, int blocks>
static mps_status run_in_registers(mps_context *context, resident_job *job) {
    const int threads = mps_round_up(mps_max(1, mps_ceil_div(job->round.rows, depth)), MPS_WARP);
    const int teams = mps_min(REGISTER_THREADS / threads, knob("TEAMS", 32 / sizeof(scalar)));
    job->team_scalars = partial_scalars(threads) + depth * threads;
    return launch<register_team<depth, width>, REGISTER_THREADS, blocks>(
        context, job, dim3(threads, teams), mps_ceil_div(job->round.lanes, teams));
}

static int64_t vector_scalars(const mps_round *round, int threads) {
    return partial_scalars(threads) + MPS_KRYLOV_SLOTS * round->rows;
}

static mps_status run_in_memory(mps_context *context, resident_job *job) {
    const int64_t wanted =
        mps_ceil_div(job->entries + 4 * job->round.rows, knob("EACH", ENTRIES_PER_THREAD));
    const int threads = mps_min(MEMORY_THREADS, mps_round_up(mps_max(wanted, 1), MPS_WARP));
    const int64_t room = context->gpu.shared_bytes / (int64_t)sizeof(scalar);
    int64_t grid = job->round.lanes;
    job->team_scalars = vector_scalars(&job->round, threads);
    if (job->team_scalars + (int64_t)job->entries <= room) {
        job->team_scalars += job->entries;
    } else {
        grid = mps_min(grid, context->gpu.multiprocessors);
        MPS_TRY(MPS_TAKE(context, MPS_SPACE_DEVICE, grid * job->entries, &job->staged));
    }
    return launch<memory_team, MEMORY_THREADS, 1>(context, job, dim3(threads), grid);
}

static mps_status run(mps_context *context, const mps_round *round, const mps_entries *a,
                      int64_t entries, const mps_jagged *layout) {
    resident_job job = {*round, *a, *layout, (int)entries, 0, NULL};
    const bool is_few = round->rows <= MPS_WARP;
    if (knob("MEMORY", 0))
        return run_in_memory(context, &job);
    if (layout->longest <= DEEP_WIDTH && round->rows <= DEEP_ROWS * REGISTER_THREADS && !is_few)
        return run_in_registers<DEEP_ROWS, DEEP_WIDTH, 1>(context, &job);
    if (layout->longest <= BROAD_WIDTH && round->rows <= REGISTER_THREADS)
        return run_in_registers<1, BROAD_WIDTH, (sizeof(scalar) > 8 ? 1 : 2)>(context, &job);
    return run_in_memory(context, &job);
}

static bool fits(const mps_context *context, const mps_round *round, int64_t) {
    return round->method != MPS_METHOD_GMRES &&
           vector_scalars(round, MEMORY_THREADS) * (int64_t)sizeof(scalar) <=
               context->gpu.shared_bytes;
}

/* Staged values that outgrow the L2 cache are read no faster than the wide schedule reads them. */
static bool pays(const mps_context *context, const mps_round *, int64_t entries) {
    (void)context;
    return entries <= FEW_ENTRIES;
}

MPS_KERNEL_TABLE(mps_resident_kernels) = {fits, pays, run, false};
