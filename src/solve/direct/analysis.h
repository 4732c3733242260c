/* From a matrix to a plan, with the pivots of a representative member. These wait for the device.
 */
#ifndef MPS_SOLVE_DIRECT_ANALYSIS_H
#define MPS_SOLVE_DIRECT_ANALYSIS_H

#include "solve/direct/factors.h"
#include "solve/direct/pivoting.h"

/* What a refusal for lack of memory ends with. */
#define MPS_LU_ADVICE "try a Krylov method, preconditioned by ilu0 or amg"

/* All of the analysis of a square matrix. */
mps_status mps_lu_analyse(const mps_crs *matrix, mps_lu_plan **plan);

/* The part after the ordering. It passes over members that are singular or not finite, and refuses
 * fill that the host's memory cannot hold. */
mps_status mps_lu_choose_plan(const mps_pivoting *pivoting, const mps_crs *matrix,
                              mps_lu_plan **plan);

/* The plan with one member's pivots, or NULL if that member is singular or not finite. */
mps_status mps_lu_plan_of_member(const mps_pivoting *pivoting, const mps_crs *matrix,
                                 int64_t member, double threshold, mps_lu_plan **plan);

/* Whether the host has the memory for the analysis. */
bool mps_lu_can_analyse(mps_lu_forecast forecast);

bool mps_all_finite(const double *values, int64_t count);

/* The machine's physical memory. */
double mps_host_memory_bytes(void);

#endif
