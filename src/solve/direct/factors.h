/* The numeric side of LU and ILU(0): one plan applied to many members, with no checks. A member
 * that the plan's pivots do not suit gets inaccurate or non-finite results, and harms no other.
 *
 *     mps_lu_analyse(matrix, &plan);                      once for a pattern (analysis.h)
 *     mps_lu_factors_create(plan, dtype, members, &factors);
 *     mps_lu_factor(&factors, matrix);                    whenever the values change
 *     mps_lu_substitute(&factors, op, &b, &x);
 *
 * The last two neither wait for the device nor, after their first call, allocate. */
#ifndef MPS_SOLVE_DIRECT_FACTORS_H
#define MPS_SOLVE_DIRECT_FACTORS_H

#include "crs/crs.h"
#include "solve/direct/plan.h"
#include <mpsparse/product.h>

typedef struct mps_lu_factors {
    mps_lu_plan *plan;    /* borrowed */
    mps_context *context; /* the plan's, or a hand of its crew */
    mps_dtype dtype;
    int64_t members;
    int32_t width;
    void *data; /* [tile][slot][lane], with the last tile padded */
    /* Member m here is the matrix's member first + m or, with a list where the context computes,
     * list[m]. */
    int64_t first;
    const int32_t *list;
    bool is_cached; /* a hint for the host: the data was in use just now */
} mps_lu_factors;

/* The layout of the factors of so many members, with no data yet. */
mps_lu_factors mps_lu_factors_describe(mps_lu_plan *plan, mps_dtype dtype, int64_t members);

/* The same with data, which the caller frees with mps_memory_free. */
mps_status mps_lu_factors_create(mps_lu_plan *plan, mps_dtype dtype, int64_t members,
                                 mps_lu_factors *factors);

/* The matrix, in any form, has the plan's pattern and the factors' type. */
mps_status mps_lu_factor(const mps_lu_factors *factors, const mps_crs *matrix);

/* x = op(A)^-1 b, for vectors with any strides and number of columns. b may be x, or broadcast. */
mps_status mps_lu_substitute(const mps_lu_factors *factors, mps_op op, const mps_vector *b,
                             const mps_vector *x);

/* The same for some systems only. */
typedef struct mps_lu_systems {
    mps_op op;
    int64_t first; /* the matrix's member that is member 0 of the vectors */
    const mps_vector *b, *x;
    bool adds;             /* x += op(A)^-1 b */
    const int32_t *status; /* if set, solves those with MPS_RUNNING at [column * pitch + member] */
    int64_t pitch;
} mps_lu_systems;

mps_status mps_lu_substitute_for(const mps_lu_factors *factors, const mps_lu_systems *systems);

static inline int64_t mps_lu_member_bytes(const mps_lu_factors *factors) {
    return factors->plan->slots * (int64_t)mps_dtype_size(factors->dtype);
}

/* The end of the tile that holds the member before `end`. */
static inline int64_t mps_lu_tile_end(const mps_lu_factors *factors, int64_t end) {
    return mps_min(mps_round_up(end, factors->width), factors->members);
}

/* Members [first, first + count), where `first` begins a tile. */
static inline mps_lu_factors mps_lu_factors_part(const mps_lu_factors *factors, int64_t first,
                                                 int64_t count) {
    mps_lu_factors part = *factors;
    part.members = count;
    part.data = factors->data ? (char *)factors->data + first * mps_lu_member_bytes(factors) : NULL;
    part.first += factors->list ? 0 : first;
    part.list = factors->list ? factors->list + first : NULL;
    return part;
}

#endif
