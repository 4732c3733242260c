/* The launch of a user's kernel: what the host and the GPU have in common. */
#include "exec/parallel.h"
#include "exec/backend.h"
#include "exec/profile.h"
#include <mpsparse/reduce.h>

static mps_status check_device(mps_context *context, const char *label, const mps_kernel *kernel) {
    if (mps_on_gpu(context) && !kernel->device.calls)
        return MPS_FAIL(context, MPS_ERROR_SPACE,
                        "\"%s\": the kernel %s is host-only; compile its file with nvcc -x cu to "
                        "run it on a GPU",
                        label, kernel->name);
    return MPS_SUCCESS;
}

static mps_status check_kernel(mps_job *job, mps_pattern_kind pattern) {
    static const char *const calls[] = {"mps_parallel_for", "mps_parallel_reduce",
                                        "mps_parallel_scan"};
    if (!job->kernel || !job->args)
        return MPS_FAIL(job->context, MPS_ERROR_ARGUMENT, "%s: %s is NULL", calls[pattern],
                        job->kernel ? "args" : "kernel");
    if (!job->label)
        job->label = job->kernel->name;
    if (job->kernel->pattern != pattern)
        return MPS_FAIL(job->context, MPS_ERROR_ARGUMENT, "\"%s\": the kernel %s is for %s, not %s",
                        job->label, job->kernel->name, calls[job->kernel->pattern], calls[pattern]);
    return check_device(job->context, job->label, job->kernel);
}

/* A result that is not wanted where the context computes goes through the workspace. */
static mps_status run(mps_job *job, void *result, mps_space space) {
    mps_context *context = job->context;
    const size_t size = job->kernel->value_size;
    job->result = result;
    if (size && (!result || space != context->space))
        MPS_TRY(mps_workspace_take(context, context->space, 1, size, &job->result));
    const double start = mps_launch_begin(context, job->label);
    const int previous = context->backend->enter(context);
    mps_status status = mps_on_gpu(context) ? mps_job_run_on_gpu(job) : mps_job_run_on_host(job);
    context->backend->leave(context, previous);
    status = mps_launch_end(context, job->label, start, status);
    MPS_TRY(status);
    MPS_TRY(mps_fault_report(context, job->label));
    if (!result || result == job->result)
        return MPS_SUCCESS;
    return mps_memory_copy(context, result, space, job->result, context->space, size);
}

static mps_status launch(mps_pattern_kind pattern, mps_context *context, const char *label,
                         const mps_policy *policy, const mps_kernel *kernel, const void *args,
                         void *result, mps_space space) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    mps_job job = {context, label, *policy, kernel, .args = args};
    MPS_TRY(check_kernel(&job, pattern));
    MPS_TRY(mps_space_resolve(context, &space));
    MPS_TRY(mps_job_plan(&job));
    return MPS_IN_WORKSPACE(context, run(&job, result, space));
}

mps_status mps_parallel_for(mps_context *context, const char *label, mps_policy policy,
                            const mps_kernel *kernel, const void *args) {
    return launch(MPS_PARALLEL_FOR, context, label, &policy, kernel, args, NULL, MPS_SPACE_DEFAULT);
}

mps_status mps_parallel_reduce(mps_context *context, const char *label, mps_policy policy,
                               const mps_kernel *kernel, const void *args, void *result,
                               mps_space space) {
    if (context)
        MPS_REQUIRE(context, result);
    return launch(MPS_PARALLEL_REDUCE, context, label, &policy, kernel, args, result, space);
}

mps_status mps_parallel_scan(mps_context *context, const char *label, mps_policy policy,
                             const mps_kernel *kernel, const void *args, void *total,
                             mps_space space) {
    return launch(MPS_PARALLEL_SCAN, context, label, &policy, kernel, args, total, space);
}

mps_status mps_kernel_team_limits(mps_context *context, const mps_kernel *kernel,
                                  mps_team_limits *limits) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, kernel);
    MPS_REQUIRE(context, limits);
    MPS_TRY(check_device(context, __func__, kernel));
    if (!mps_on_gpu(context)) {
        *limits = mps_host_team_limits(context);
        return MPS_SUCCESS;
    }
    const int previous = context->backend->enter(context);
    const mps_status status = mps_gpu_team_limits(context, kernel, limits);
    context->backend->leave(context, previous);
    return status;
}
