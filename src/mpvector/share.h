/* What launches and assemblies need of shares and their faults. */
#ifndef MPS_MPVECTOR_SHARE_H
#define MPS_MPVECTOR_SHARE_H

#include "exec/context.h"
#include <mpsparse/share.h>

/* Checks the member count, and gives one thread's share of all members, with no fault record. */
mps_status mps_share_describe(mps_context *context, int64_t members, mps_share *share);

/* As mps_mp_fault_check, for a record that lies where the context computes. Waits for the device.
 */
mps_status mps_mp_fault_fetch(mps_context *context, const mps_mp_fault *fault);

#endif
