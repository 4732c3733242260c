/* Repeated assembly from triplets. A plan finds the triplets' places once. It then takes new values
 * with no search and no atomics: each entry sums its own triplets, in the order they were listed.
 */
#ifndef MPSPARSE_PLAN_H
#define MPSPARSE_PLAN_H

#include <mpsparse/crs.h>

typedef struct mps_plan mps_plan;

/* `triplets` has the matrix's shape, and may be in CSR form too. One outside the pattern is
 * MPS_ERROR_PATTERN, with its row and column.
 *
 * For a symmetric or Hermitian matrix, triplets above the diagonal are ignored, unless none lies
 * below it: then they are the triangle given. A Hermitian diagonal keeps its real part.
 *
 * The plan serves any matrix on the same graph that, like this one, is general or else stores one
 * triangle, whatever its type and members. It may outlive the matrix. */
MPS_API mps_status mps_plan_create(const mps_crs *matrix, const mps_pattern *triplets,
                                   mps_plan **plan);

/* Accepts NULL. */
MPS_API void mps_plan_destroy(mps_plan *plan);

/* What happens to the entries that the triplets name. All others keep their values. */
typedef enum mps_plan_mode {
    MPS_PLAN_REPLACE,
    MPS_PLAN_ADD
} mps_plan_mode;

/* Takes `values` with the axes (triplets, members), as mps_crs_set_values does, and raises the
 * version. With values of the matrix's type and device, it neither allocates nor waits. */
MPS_API mps_status mps_plan_assemble(const mps_plan *plan, mps_plan_mode mode,
                                     const mps_view *values, mps_crs *matrix);

#endif
