/* The kernels that run LU programs across members. */
#ifndef MPS_SOLVE_DIRECT_KERNELS_PROGRAMS_H
#define MPS_SOLVE_DIRECT_KERNELS_PROGRAMS_H

#include "crs/values.h"
#include "mpvector/vector.h"
#include "solve/direct/program.h"
#include "solve/task.h"

/* Some levels of a program. A unit is one tile of members, with one column in a substitution. */
typedef struct mps_lu_job {
    mps_lu_program program;
    int32_t first_level, end_level;
    int32_t shares; /* threads or blocks for each unit; more than one only for a single level */
    int32_t width;
    int64_t members, tiles, units;
    void *factors; /* [tile][slot][lane] */
    int64_t slots, rows;
    bool is_cached;
    bool is_shared; /* a substitution in which one member's factors serve every lane */

    /* Member m of the factors is member origin + list[m], or origin + m, of the operands. Those
     * that fall outside them are left out. */
    const int32_t *list;
    int64_t origin, operand_members;

    /* An elimination starts from these. */
    mps_values values;
    const int32_t *targets;
    int64_t entries;

    /* A substitution copies row b_rows[k] of b to unknown k, and that to row x_rows[k] of x. */
    mps_operand b, x;
    const int32_t *b_rows, *x_rows;
    void *unknowns; /* [unit][pivot][lane] */
    bool conjugates, adds;
    const int32_t *status; /* if set, only running systems are solved */
    int64_t pitch;
} mps_lu_job;

typedef mps_status mps_lu_kernel(mps_context *, const mps_lu_job *);

typedef struct mps_lu_kernels {
    int lanes; /* the widest tile; on the host the only other width is 1 */
    mps_lu_kernel *eliminate, *substitute;
} mps_lu_kernels;

#endif
