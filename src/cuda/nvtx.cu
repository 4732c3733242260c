/* NVTX ranges, which name launches in Nsight. With no tool attached, each call tests one pointer.
 */
#include "exec/profile.h"

#include <nvtx3/nvToolsExt.h>

void mps_nvtx_push(const char *label) {
    nvtxRangePushA(label);
}

void mps_nvtx_pop(void) {
    nvtxRangePop();
}
