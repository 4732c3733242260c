/* Runs a plan's programs. Where there are too few tiles to keep the device busy, each large level
 * gets a launch of its own, which shares out its tasks. */
#include "solve/direct/factors.h"
#include "solve/direct/kernels/programs.h"

MPS_KERNEL_FAMILY(mps_lu_kernels)

enum {
    /* A GPU's tiles are at least a sector wide, if there are the members. */
    SECTOR_BYTES = 32,
    /* The host pads a few members to a whole pack only while its factors stay this small. */
    PADDED_BYTES = 16 << 20,
    /* A share of a level must be worth a launch: so many products for a host thread, and so many
     * tasks times lanes for a block. */
    SHARE_PRODUCTS = 4096,
    SHARE_THREADS = 512,
    /* A block does about this many rounds of tasks in the time of a launch. */
    LAUNCH_ROUNDS = 3,
    BLOCKS_PER_MULTIPROCESSOR = 2
};

static int32_t choose_width(const mps_lu_plan *plan, mps_dtype dtype, int64_t members) {
    const mps_context *context = plan->context;
    const int64_t size = (int64_t)mps_dtype_size(dtype);
    int64_t width = mps_lu_kernels_for(context, dtype)->lanes;
    if (!mps_on_gpu(context)) {
        const bool wastes = 2 * members < width && plan->slots * width * size > PADDED_BYTES;
        return members == 1 || wastes ? 1 : (int32_t)width;
    }
    while (width * size > SECTOR_BYTES && members < width * context->gpu.multiprocessors)
        width /= 2;
    return (int32_t)mps_min(width, mps_power_of_two(members));
}

mps_lu_factors mps_lu_factors_describe(mps_lu_plan *plan, mps_dtype dtype, int64_t members) {
    return (mps_lu_factors){.plan = plan,
                            .context = plan->context,
                            .dtype = dtype,
                            .members = members,
                            .width = choose_width(plan, dtype, members)};
}

mps_status mps_lu_factors_create(mps_lu_plan *plan, mps_dtype dtype, int64_t members,
                                 mps_lu_factors *factors) {
    *factors = mps_lu_factors_describe(plan, dtype, members);
    return mps_memory_allocate(plan->context, "LU factors", MPS_SPACE_DEFAULT,
                               mps_round_up(members, factors->width) * plan->slots,
                               mps_dtype_size(dtype), &factors->data);
}

/* The threads or blocks among which each unit's part of a level is worth sharing. */
static int32_t shares_of(const mps_context *context, const mps_lu_job *job, int32_t level) {
    const mps_lu_load load = job->program.loads[level];
    if (!mps_on_gpu(context))
        return (int32_t)mps_max(1, mps_min(context->threads / job->units,
                                           mps_min(load.tasks, load.products / SHARE_PRODUCTS)));
    const int64_t blocks = (int64_t)context->gpu.multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
    const int64_t rounds = mps_ceil_div(load.tasks * job->width, SHARE_THREADS);
    return rounds > LAUNCH_ROUNDS ? (int32_t)mps_max(1, mps_min(blocks / job->units, rounds)) : 1;
}

static mps_status run_levels(mps_context *context, mps_lu_kernel *kernel, mps_lu_job *job) {
    const int32_t levels = job->program.level_count;
    const int64_t busy = mps_on_gpu(context) ? context->gpu.multiprocessors : context->threads / 2;
    if (job->units > busy || context->serial) {
        job->shares = 1;
        job->end_level = levels;
        return kernel(context, job);
    }
    for (; job->first_level < levels; job->first_level = job->end_level) {
        job->shares = shares_of(context, job, job->first_level);
        job->end_level = job->first_level + 1;
        while (job->shares == 1 && job->end_level < levels &&
               shares_of(context, job, job->end_level) == 1)
            job->end_level++;
        MPS_TRY(kernel(context, job));
    }
    return MPS_SUCCESS;
}

static mps_lu_job job_on(const mps_lu_factors *factors, const mps_lu_program *program,
                         int64_t columns) {
    const int64_t tiles = mps_ceil_div(factors->members, factors->width);
    return (mps_lu_job){.program = *program,
                        .width = factors->width,
                        .members = factors->members,
                        .tiles = tiles,
                        .units = tiles * columns,
                        .factors = factors->data,
                        .slots = factors->plan->slots,
                        .rows = factors->plan->shape.rows,
                        .is_cached = factors->is_cached,
                        .list = factors->list,
                        .origin = factors->first};
}

mps_status mps_lu_factor(const mps_lu_factors *factors, const mps_crs *matrix) {
    const mps_lu_plan *plan = factors->plan;
    mps_lu_job job = job_on(factors, &plan->elimination, 1);
    job.unknowns = job.factors; /* unused, but workers point into it */
    job.values = matrix->values;
    job.operand_members = matrix->values.members;
    job.targets = plan->targets;
    job.entries = plan->entries;
    return run_levels(factors->context,
                      mps_lu_kernels_for(factors->context, factors->dtype)->eliminate, &job);
}

static mps_status run_substitution(mps_context *context, mps_dtype dtype, mps_lu_job *job) {
    MPS_TRY(mps_workspace_take(context, context->space, job->units * job->rows * job->width,
                               mps_dtype_size(dtype), &job->unknowns));
    return run_levels(context, mps_lu_kernels_for(context, dtype)->substitute, job);
}

/* The tiles that hold members [first, first + count) of the matrix. */
static mps_lu_factors tiles_with(const mps_lu_factors *factors, int64_t first, int64_t count) {
    if (factors->list)
        return *factors;
    const int64_t begin = mps_max(first - factors->first, 0) / factors->width * factors->width;
    const int64_t end = mps_min(first + count - factors->first, factors->members);
    return mps_lu_factors_part(factors, begin, end - begin);
}

/* With one matrix, it is the right-hand sides that fill the lanes. */
static void spread_columns(const mps_lu_factors *factors, mps_lu_job *job) {
    const int32_t width = choose_width(factors->plan, factors->dtype, job->units);
    if (width == 1)
        return;
    job->is_shared = true;
    job->width = width;
    job->members = job->operand_members = job->units;
    job->units = job->tiles = mps_ceil_div(job->members, job->width);
    job->b.member_stride = job->b.column_stride;
    job->x.member_stride = job->x.column_stride;
}

mps_status mps_lu_substitute_for(const mps_lu_factors *factors, const mps_lu_systems *systems) {
    mps_lu_plan *plan = factors->plan;
    const mps_view *x = &systems->x->view;
    const bool transposed = systems->op == MPS_OP_TRANSPOSE || systems->op == MPS_OP_ADJOINT;
    const mps_lu_program *program = &plan->substitution[transposed];
    if (mps_view_count(x) == 0)
        return MPS_SUCCESS;
    MPS_TRY(mps_lu_plan_prepare(plan, transposed));
    const mps_lu_factors part = tiles_with(factors, systems->first, x->extent[MPS_MEMBERS]);
    mps_lu_job job = job_on(&part, program, x->extent[MPS_COLUMNS]);
    job.origin -= systems->first;
    job.operand_members = x->extent[MPS_MEMBERS];
    job.b = mps_operand_of(systems->b);
    job.x = mps_operand_of(systems->x);
    job.b_rows = plan->order + (transposed ? job.rows : 0);
    job.x_rows = plan->order + (transposed ? 0 : job.rows);
    job.conjugates = systems->op == MPS_OP_ADJOINT || systems->op == MPS_OP_CONJUGATE;
    job.adds = systems->adds;
    job.status = systems->status;
    job.pitch = systems->pitch;
    if (job.members == 1 && job.width == 1 && !job.list && job.origin == 0 && job.pitch <= 1)
        spread_columns(factors, &job);
    return MPS_IN_WORKSPACE(factors->context,
                            run_substitution(factors->context, factors->dtype, &job));
}

mps_status mps_lu_substitute(const mps_lu_factors *factors, mps_op op, const mps_vector *b,
                             const mps_vector *x) {
    const mps_lu_systems systems = {.op = op, .first = factors->first, .b = b, .x = x};
    return mps_lu_substitute_for(factors, &systems);
}
