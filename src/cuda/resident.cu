/* Picks the shape of the GPU's resident schedule, and makes its one launch. */
#include "cuda/resident_kernel.cuh"
#include "exec/backend.h"

enum {
    /* With at most this many threads in a block, each can have all 255 registers. */
    REGISTER_THREADS = 256,
    MEMORY_THREADS = sizeof(scalar) > 8 ? 512 : 1024,
    /* Teams of one warp in a block. Neighbouring members share sectors of the matrix, but a block
     * holds its registers until the slowest has finished. */
    WARP_TEAMS = 2,
    /* The register shapes: rows a thread, and entries a row, which in a broad one are those of the
     * padded layout or half of them. Fewer warps make cheaper sums. */
    DEEP_ROWS = sizeof(scalar) > 8 ? 2 : 4,
    DEEP_WIDTH = 9,
    BROAD_ROWS = DEEP_ROWS / 2,
    /* Blocks on a multiprocessor where one row a thread will do. More would spill registers. */
    TINY_BLOCKS = sizeof(scalar) > 8 ? 4 : 6,
    /* A memory team's work is its entries, and a few times its rows. Fewer threads make cheaper
     * sums. */
    WORK_PER_ROW = 4,
    WORK_PER_THREAD = 24,
    /* Teams too few to fill the GPU still beat the wide schedule's launches up to this much work,
     * or twice as much for a method with a basis, which makes more of them. */
    SMALL_WORK = 150000,
    /* Larger members need so many for each multiprocessor that the last to finish matter little.
     * Past the last limit, a team's own reads of memory are too slow. */
    LANES_PER_MULTIPROCESSOR = 1,
    MOST_WORK = 500000
};

static mps_status launch(mps_context *context, const void *kernel, const resident_job *job,
                         dim3 block) {
    const int previous = context->backend->enter(context);
    const cudaError_t error = cudaFuncSetAttribute(
        kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, context->gpu.shared_bytes);
    context->backend->leave(context, previous);
    MPS_TRY(mps_cuda_check(context, "reserving shared memory", error));
    const size_t bytes = (size_t)job->team_scalars * block.y * sizeof(scalar);
    const dim3 grid(mps_ceil_div(job->round.lanes, block.y));
    return mps_cuda_launch(context, "resident", kernel, {grid, block, bytes, false}, job);
}

template <typename team, int threads, int blocks> static const void *kernel_for(mps_method method) {
#define ROW(name, constant, has_basis)                                                             \
    if constexpr (team::HOLDS_BASIS || !(has_basis))                                               \
        if (method == (constant))                                                                  \
            return (const void *)resident_kernel<constant, team, threads, blocks>;
    MPS_KRYLOV_METHODS(ROW)
#undef ROW
    return NULL;
}

template <int depth, int width, int most_warps, int blocks>
static mps_status run_in_registers(mps_context *context, resident_job *job) {
    typedef register_team<depth, width, most_warps> team;
    constexpr int MOST_THREADS = (most_warps == 1 ? WARP_TEAMS : most_warps) * MPS_WARP;
    const int threads = mps_round_up(mps_ceil_div(job->round.rows, depth), MPS_WARP);
    job->team_scalars = TEAM_HEAD<team> + depth * threads;
    return launch(context, kernel_for<team, MOST_THREADS, blocks>(job->round.method), job,
                  dim3(threads, threads == MPS_WARP ? WARP_TEAMS : 1));
}

template <int depth, int most_warps, int blocks>
static mps_status run_broad(mps_context *context, resident_job *job) {
    if (job->layout.longest <= MPS_PADDED_WIDTH / 2)
        return run_in_registers<depth, MPS_PADDED_WIDTH / 2, most_warps, blocks>(context, job);
    return run_in_registers<depth, MPS_PADDED_WIDTH, most_warps, blocks>(context, job);
}

static int64_t work_of(const mps_round *round, int64_t entries) {
    return entries + WORK_PER_ROW * round->rows;
}

static int memory_threads(const mps_round *round, int64_t entries) {
    const int64_t wanted = mps_ceil_div(work_of(round, entries), WORK_PER_THREAD);
    return mps_min(MEMORY_THREADS, mps_round_up(mps_max(wanted, 1), MPS_WARP));
}

static placement place_member(const mps_context *context, const mps_round *round, int64_t entries) {
    const int64_t table = mps_round_table(round);
    const int64_t vectors = MPS_KRYLOV_SLOTS + mps_round_basis(round, false);
    int64_t left =
        context->gpu.shared_bytes / (int64_t)sizeof(scalar) - TEAM_HEAD<memory_team<true>>;
    placement room;
    room.table = table <= left / 2 ? table : 0;
    left -= room.table;
    room.vectors = mps_min(vectors, left / mps_max(round->rows, 1));
    left -= room.vectors * round->rows;
    room.values = entries <= left ? entries : 0;
    room.spilled_table = table - room.table;
    room.spilled_scalars =
        room.spilled_table + (vectors - room.vectors) * round->rows + entries - room.values;
    return room;
}

static mps_status run_in_memory(mps_context *context, resident_job *job) {
    const mps_round *round = &job->round;
    const int threads = memory_threads(round, job->entries);
    const placement room = job->room = place_member(context, round, job->entries);
    job->team_scalars =
        TEAM_HEAD<memory_team<true>> + room.table + room.vectors * round->rows + room.values;
    MPS_TRY(
        MPS_TAKE(context, MPS_SPACE_DEVICE, round->lanes * room.spilled_scalars, &job->spilled));
    const void *kernel = room.vectors == MPS_KRYLOV_SLOTS && !mps_round_basis(round, false)
                             ? kernel_for<memory_team<true>, MEMORY_THREADS, 1>(round->method)
                             : kernel_for<memory_team<false>, MEMORY_THREADS, 1>(round->method);
    return launch(context, kernel, job, dim3(threads));
}

static mps_status run(const mps_task *task, const mps_round *round, const mps_entries *a) {
    mps_solver *solver = task->solver;
    mps_context *context = solver->context;
    const mps_csr *csr = &solver->matrix->graph->host;
    const bool transposes = task->op != MPS_OP_NONE;
    if (!solver->jagged[transposes])
        MPS_TRY(mps_jagged_create(context, csr, transposes, solver->dtype,
                                  &solver->jagged[transposes]));
    const mps_jagged *layout = solver->jagged[transposes];
    const real row_share = (real)1 / mps_max(round->rows, 1);
    resident_job job = {*round, *a, *layout, (int)csr->entries, row_share, 0, {}, NULL};
    if (!layout->padded || mps_round_basis(round, false))
        return run_in_memory(context, &job);
    constexpr int WARPS = REGISTER_THREADS / MPS_WARP;
    if (round->rows <= MPS_WARP)
        return run_broad<1, 1, TINY_BLOCKS>(context, &job);
    if (layout->longest <= DEEP_WIDTH && round->rows <= DEEP_ROWS * REGISTER_THREADS)
        return run_in_registers<DEEP_ROWS, DEEP_WIDTH, WARPS, 1>(context, &job);
    if (round->rows <= BROAD_ROWS * REGISTER_THREADS)
        return run_broad<BROAD_ROWS, WARPS, 1>(context, &job);
    return run_in_memory(context, &job);
}

static int64_t lane_scalars(const mps_context *context, const mps_round *round, int64_t entries) {
    return place_member(context, round, entries).spilled_scalars;
}

static bool pays(const mps_context *context, const mps_round *round, int64_t entries) {
    const bool fills = round->lanes >= LANES_PER_MULTIPROCESSOR * context->gpu.multiprocessors;
    const int64_t small = mps_round_basis(round, false) ? 2 * SMALL_WORK : SMALL_WORK;
    return work_of(round, entries) <= (fills ? MOST_WORK : small);
}

MPS_KERNEL_TABLE(mps_resident_kernels) = {lane_scalars, pays, run};
