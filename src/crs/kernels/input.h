/* Reading a matrix of any form whose one member may broadcast. */
#ifndef MPS_CRS_KERNELS_INPUT_H
#define MPS_CRS_KERNELS_INPUT_H

#include "crs/accessor.h"

/* Entry -1 is zero. */
KERNEL_OUTLINE pack input_entry(const mps_values *values, int64_t entry, int64_t member,
                                int count) {
    if (entry < 0)
        return pack_zero();
    const bool broadcasts = PACK_LANES > 1 && values->members == 1;
    const pack value =
        entry_load(values, entry, values->members == 1 ? 0 : member, broadcasts ? 1 : count);
    return broadcasts ? pack_splat(pack_get(value, 0)) : value;
}

#endif
