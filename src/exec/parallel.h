/* A user's launch on its way from the checked policy to a back end. */
#ifndef MPS_EXEC_PARALLEL_H
#define MPS_EXEC_PARALLEL_H

#include "exec/context.h"
#include <mpsparse/parallel.h>

typedef struct mps_job {
    mps_context *context;
    const char *label;
    mps_policy policy;
    const mps_kernel *kernel;
    const void *args;
    mps_work work;
    int64_t indices;
    void *result; /* of a reduction or scan, where the context computes */
} mps_job;

/* Checks the job's policy, and fills in `work` and `indices`. */
mps_status mps_job_plan(mps_job *job);

/* Refuses a team of `threads` threads, or the job's scratch, if past the limits. */
mps_status mps_job_check_team(const mps_job *job, int64_t threads, mps_team_limits limits);

/* Both may take workspace, which the caller gives back. */
mps_status mps_job_run_on_host(const mps_job *job);
mps_status mps_job_run_on_gpu(const mps_job *job);

mps_team_limits mps_host_team_limits(const mps_context *context);

/* Needs the context's GPU to be current, as does mps_job_run_on_gpu. */
mps_status mps_gpu_team_limits(mps_context *context, const mps_kernel *kernel,
                               mps_team_limits *limits);

#endif
