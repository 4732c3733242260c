/* How the library's own loops run on the host's threads. src/cuda/launch.cuh is the GPU's twin. */
#ifndef MPS_EXEC_LAUNCH_H
#define MPS_EXEC_LAUNCH_H

#include "exec/context.h"

/* Does one thread's share: part `part` of `parts`. The part also indexes per-thread scratch. */
typedef void mps_host_body(const void *args, int part, int parts);

MPS_BEGIN_C

/* How many threads are worth waking for a loop that moves about this many bytes. */
int mps_host_parts(const mps_context *context, int64_t bytes);

/* Runs every part, each on a thread of its own where OpenMP grants them, and returns when done. */
void mps_host_launch(mps_context *context, const char *label, int parts, mps_host_body *body,
                     const void *args);

/* The same with no label, where each run of `together` parts must be running at once. Returns
 * false, having run nothing, if OpenMP grants fewer threads than that. */
bool mps_host_run(mps_context *context, int parts, int together, mps_host_body *body,
                  const void *args);

MPS_END_C

#endif
