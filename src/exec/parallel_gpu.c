/* Users' kernels on a GPU: the choice of launch shape, through the calls that nvcc stamped with the
 * kernel. A grid never has more blocks than can be resident, and they stride over the items. */
#include "exec/backend.h"
#include "exec/parallel.h"
#include <mpsparse/reduce.h>

enum {
    /* A default team, in GPU threads: small enough for short nested loops, and it fills an SM. */
    TEAM_THREADS = 128,
    /* Padding for occupancy is found to within this many bytes. */
    PADDING_STEP = 256
};

static mps_status check(mps_context *context, const char *label, const char *error) {
    return error ? MPS_FAIL(context, MPS_ERROR_DEVICE, "\"%s\" failed on GPU %d: %s", label,
                            context->gpu.ordinal, error)
                 : MPS_SUCCESS;
}

mps_status mps_gpu_team_limits(mps_context *context, const mps_kernel *kernel,
                               mps_team_limits *limits) {
    const mps_device_code *code = &kernel->device;
    int bytes = 0;
    MPS_TRY(check(context, kernel->name,
                  code->calls->open_limits(code->function, context->gpu.shared_bytes,
                                           &limits->threads, &bytes)));
    limits->scratch_bytes = bytes;
    return MPS_SUCCESS;
}

static mps_status shape_team(const mps_job *job, mps_launch_shape *shape) {
    mps_team_limits limits;
    MPS_TRY(mps_gpu_team_limits(job->context, job->kernel, &limits));
    const int lanes = (int)mps_max(job->policy.vector_length, 1);
    const int size = job->policy.team_size ? job->policy.team_size : TEAM_THREADS / lanes;
    MPS_TRY(mps_job_check_team(job, (int64_t)size * lanes, limits));
    *shape = (mps_launch_shape){job->work.items, {lanes, size, 1}, (int)job->policy.scratch_bytes};
    return MPS_SUCCESS;
}

static int threads_of(const mps_launch_shape *shape) {
    return shape->threads[0] * shape->threads[1];
}

static mps_status count_resident(const mps_job *job, const mps_launch_shape *shape, int *blocks) {
    const mps_device_code *code = &job->kernel->device;
    return check(job->context, job->label,
                 code->calls->count_resident(code->function, threads_of(shape), shape->shared_bytes,
                                             blocks));
}

/* Bisects for the least shared memory with which at most `most` blocks fit on a multiprocessor. */
static mps_status pad(const mps_job *job, mps_launch_shape *shape, int most) {
    mps_team_limits limits;
    MPS_TRY(mps_gpu_team_limits(job->context, job->kernel, &limits));
    int too_little = shape->shared_bytes;
    int enough = (int)limits.scratch_bytes;
    while (enough - too_little > PADDING_STEP) {
        shape->shared_bytes = (too_little + enough) / 2;
        int blocks = 0;
        MPS_TRY(count_resident(job, shape, &blocks));
        *(blocks > most ? &too_little : &enough) = shape->shared_bytes;
    }
    shape->shared_bytes = enough;
    return MPS_SUCCESS;
}

/* Cuts the grid to the blocks that will be resident. */
static mps_status fit_grid(const mps_job *job, mps_launch_shape *shape) {
    const mps_gpu *gpu = &job->context->gpu;
    const int occupancy = job->policy.occupancy;
    int resident = gpu->resident_threads / threads_of(shape);
    const int desired =
        (int)mps_max(1, gpu->resident_threads * occupancy / 100 / threads_of(shape));
    if (occupancy || (!job->policy.light_weight && shape->blocks > gpu->multiprocessors))
        MPS_TRY(count_resident(job, shape, &resident));
    if (occupancy && resident > desired) {
        MPS_TRY(pad(job, shape, desired));
        MPS_TRY(count_resident(job, shape, &resident));
    }
    shape->blocks = mps_min(shape->blocks, mps_max(resident, 1) * gpu->multiprocessors);
    return MPS_SUCCESS;
}

static mps_status choose_shape(const mps_job *job, mps_launch_shape *shape) {
    const mps_device_code *code = &job->kernel->device;
    const mps_domain domain = job->kernel->domain;
    *shape = (mps_launch_shape){job->work.items, {code->threads, 1, 1}, 0};
    if (domain == MPS_DOMAIN_TEAMS)
        MPS_TRY(shape_team(job, shape));
    if (domain == MPS_DOMAIN_RANGE)
        shape->blocks = mps_ceil_div(job->indices, mps_max(code->scan_tile, code->threads));
    if (job->context->serial && domain != MPS_DOMAIN_TEAMS)
        shape->threads[0] = 1;
    shape->blocks = job->context->serial ? 1 : mps_max(shape->blocks, 1);
    return job->context->serial ? MPS_SUCCESS : fit_grid(job, shape);
}

static mps_status start(const mps_job *job, const void *function, const mps_launch_shape *shape,
                        mps_work *work) {
    void *parameters[] = {work, (void *)job->args};
    return check(
        job->context, job->label,
        job->kernel->device.calls->launch(function, shape, job->context->gpu.stream, parameters));
}

/* Room for what the blocks pass on: a value each in a reduction, and a scan's zeroed notice board.
 */
static mps_status take_partials(const mps_job *job, int64_t blocks, void **partials) {
    mps_context *context = job->context;
    const mps_kernel *kernel = job->kernel;
    if (kernel->pattern == MPS_PARALLEL_REDUCE)
        return mps_workspace_take(context, MPS_SPACE_DEVICE, blocks, kernel->value_size, partials);
    const int64_t words = mps_scan_board_words(mps_ceil_div(job->indices, kernel->device.scan_tile),
                                               kernel->value_size);
    MPS_TRY(mps_workspace_take(context, MPS_SPACE_DEVICE, words, sizeof(uint64_t), partials));
    return context->backend->zero(context, *partials, (size_t)words * sizeof(uint64_t));
}

static mps_status queue(const mps_job *job) {
    mps_context *context = job->context;
    const mps_device_code *code = &job->kernel->device;
    mps_launch_shape shape;
    MPS_TRY(choose_shape(job, &shape));
    mps_work work = job->work;
    work.result = job->result;
    if (job->kernel->pattern != MPS_PARALLEL_FOR)
        MPS_TRY(take_partials(job, shape.blocks, &work.partials));
    else if (work.items == 0)
        return MPS_SUCCESS;
    context->last_launch = shape;
    if (code->finish && shape.blocks == 1)
        work.partials = work.result;
    MPS_TRY(start(job, code->function, &shape, &work));
    if (!code->finish || shape.blocks == 1)
        return MPS_SUCCESS;
    work.items = shape.blocks;
    return start(job, code->finish, &(mps_launch_shape){1, {code->threads, 1, 1}, 0}, &work);
}

static mps_status run_checked(const mps_job *job) {
    mps_context *context = job->context;
    mps_fault fault;
    MPS_TRY(queue(job));
    MPS_TRY(check(context, job->label,
                  job->kernel->device.calls->take_fault(context->gpu.stream, &fault)));
    if (fault.raised)
        mps_fault_raise(context, &fault);
    return MPS_SUCCESS;
}

/* The kernels of one file share the bounds check's record on the device, whichever context launches
 * them. So checked launches, which wait anyway, take turns. */
mps_status mps_job_run_on_gpu(const mps_job *job) {
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    if (!job->kernel->device.calls->take_fault)
        return queue(job);
    pthread_mutex_lock(&turn);
    const mps_status status = run_checked(job);
    pthread_mutex_unlock(&turn);
    return status;
}
