/* A table of time by kernel label and of memory by allocation label, for users' kernels and the
 * library's alike. While it is kept, each launch waits for the device before and after.
 *
 * With MPS_PROFILE=1 in the environment, every context keeps one from its creation, and prints it
 * on stderr when it is destroyed.
 *
 * Apart from this, a build with CUDA wraps every launch in an NVTX range that bears its label. */
#ifndef MPSPARSE_PROFILE_H
#define MPSPARSE_PROFILE_H

#include <mpsparse/types.h>
#include <stdio.h>

/* Starts an empty table, which counts the memory that is already held. It has room for 1000
 * labels of up to 63 bytes, and sums any more in one row. */
MPS_API mps_status mps_profile_start(mps_context *context);

/* Discards the table. */
MPS_API void mps_profile_stop(mps_context *context);

typedef struct mps_profile_entry {
    int64_t launches;
    double seconds;
    int64_t bytes, peak_bytes; /* over all spaces */
} mps_profile_entry;

/* All zeros for a label that has not been seen. */
MPS_API mps_profile_entry mps_profile_find(mps_context *context, const char *label);

/* Prints kernels by falling time and memory by falling peak, if a table is kept. Then lists the
 * views and other blocks that are still alive. */
MPS_API void mps_profile_print(mps_context *context, FILE *stream);

#endif
