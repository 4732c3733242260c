/* The OpenMP launch under the library's own loops. */
#include "exec/launch.h"
#include <omp.h>

/* A thread with less to move than this spends longer waking than working. */
enum {
    BYTES_PER_THREAD = 128 << 10
};

int mps_host_parts(const mps_context *context, int64_t bytes) {
    return (int)mps_max(1, mps_min(context->threads, bytes / BYTES_PER_THREAD));
}

void mps_host_launch(mps_context *context, const char *label, int parts, mps_host_body *body,
                     const void *args) {
    (void)label;
    context->last_launch = (mps_launch_shape){1, {parts, 1, 1}};
    if (parts == 1) {
        body(args, 0, 1);
        return;
    }
    /* The team is always the same size: libgomp ends its spare threads whenever a team shrinks. */
#pragma omp parallel num_threads(context->threads)
    for (int part = omp_get_thread_num(); part < parts; part += omp_get_num_threads())
        body(args, part, parts);
}
