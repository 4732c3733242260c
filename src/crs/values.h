/* Where a matrix's values lie. Users' kernels need the layout too, so a public header holds it.
 *
 * Only the product and assembly read it directly. Everything else goes through crs/accessor.h. */
#ifndef MPS_CRS_VALUES_H
#define MPS_CRS_VALUES_H

#include "exec/base.h"
#include <mpsparse/detail/values.h>

#endif
