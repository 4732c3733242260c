/* What every launch and allocation does with its label: an NVTX range, and the opt-in table. */
#ifndef MPS_EXEC_PROFILE_H
#define MPS_EXEC_PROFILE_H

#include "exec/context.h"
#include <mpsparse/profile.h>

MPS_BEGIN_C

/* These bracket a launch. The second takes what the first returned, and passes on the launch's
 * status, or that of the wait which timing it needs. */
double mps_launch_begin(mps_context *context, const char *label);
mps_status mps_launch_end(mps_context *context, const char *label, double start, mps_status status);

/* Counts bytes taken or, if negative, given back. The caller holds the ledger's lock. */
void mps_profile_count_bytes(mps_ledger *ledger, const char *label, int64_t bytes);

/* In src/cuda/, where that is built. */
void mps_nvtx_push(const char *label);
void mps_nvtx_pop(void);

MPS_END_C

#endif
