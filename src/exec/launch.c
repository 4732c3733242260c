/* The OpenMP launch under users' kernels and the library's own loops. */
#include "exec/launch.h"
#include "exec/profile.h"
#include <omp.h>

/* A thread with less to move than this spends longer waking than working. */
enum {
    BYTES_PER_THREAD = 128 << 10
};

int mps_host_parts(const mps_context *context, int64_t bytes) {
    if (context->serial)
        return 1;
    return (int)mps_max(1, mps_min(context->threads, bytes / BYTES_PER_THREAD));
}

bool mps_host_run(mps_context *context, int parts, int together, mps_host_body *body,
                  const void *args) {
    if (parts == 1 || (context->serial && together == 1)) {
        context->last_launch = (mps_launch_shape){1, {1, 1, 1}, 0};
        for (int part = 0; part < parts; part++)
            body(args, part, parts);
        return true;
    }
    context->last_launch = (mps_launch_shape){1, {parts, 1, 1}, 0};
    bool granted = true;
    /* The team is always the same size: libgomp ends its spare threads whenever a team shrinks. */
#pragma omp parallel num_threads(context->threads)
    {
        const int thread = omp_get_thread_num();
        const int working = omp_get_num_threads() / together * together;
        for (int part = thread; thread < working && part < parts; part += working)
            body(args, part, parts);
        if (thread == 0 && working == 0)
            granted = false;
    }
    return granted;
}

void mps_host_launch(mps_context *context, const char *label, int parts, mps_host_body *body,
                     const void *args) {
    const double start = mps_launch_begin(context, label);
    mps_host_run(context, parts, 1, body, args);
    mps_launch_end(context, label, start, MPS_SUCCESS);
}
