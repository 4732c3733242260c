/* Programs of elimination and of substitution: tasks sorted into levels, the same for all members.
 * A task reads only what earlier levels wrote, and sums its terms in a fixed order, so the result
 * does not depend on who runs it.
 *
 * Tasks address a member's factors by slot. Slot k holds 1 / u_kk. The rows of L follow, then the
 * columns of U, so that a sum over k of l_ik u_kj runs through neighbouring slots. */
#ifndef MPS_SOLVE_DIRECT_PROGRAM_H
#define MPS_SOLVE_DIRECT_PROGRAM_H

#include "exec/context.h"

enum {
    /* The most pivots in a panel, and lines in a patch. A patch's 16 sums stay in registers, and
     * share 8 loads at each step where 16 separate sums would make 32. */
    LU_PANEL = 4,
    /* The longest run. So many slots of zeros stand in for the lines that a run lacks. */
    LU_RUN = 32,
    /* Kernels may read this many terms past a sum's last. */
    LU_SPARE_TERMS = 8,
    /* What a sum does last, where it does not multiply by a pivot's slot. */
    LU_KEEP = -1,
    LU_INVERT = -2
};

/* y[target] = (y[target] - sum of factors[term.factor] y[term.operand]) / pivot. In an elimination
 * y is the factors themselves, and in a substitution it is the solution in pivot order. */
typedef struct __attribute__((aligned(16))) mps_lu_sum {
    int32_t target, pivot;
    int32_t first, count; /* of its terms */
} mps_lu_sum;

typedef struct __attribute__((aligned(8))) mps_lu_term {
    int32_t factor, operand;
} mps_lu_term;

typedef enum mps_lu_side {
    LU_LOWER, /* lines are rows of L */
    LU_UPPER, /* lines are columns of U */
    LU_DIAGONAL
} mps_lu_side;

/* A dense patch of the factors: where `lines` lines cross the `width` pivots of a panel. The
 * diagonal patch is where the panel's own rows cross its columns. */
typedef struct __attribute__((aligned(16))) mps_lu_patch {
    int32_t line[LU_PANEL];  /* the slot at which each line enters the panel */
    int32_t cross[LU_PANEL]; /* the same for the panel's own lines of the other factor */
    int32_t first, count;    /* of its runs */
    int32_t pivot;           /* the panel's first */
    uint8_t side, lines, width;
} mps_lu_patch;

/* patch[i][j] -= sum over k < length of factors[line[i] + k] factors[cross[j] + k] */
typedef struct __attribute__((aligned(16))) mps_lu_run {
    int32_t line[LU_PANEL], cross[LU_PANEL];
    int32_t length;
} mps_lu_run;

/* Where a level's tasks begin. The next level says where they end. */
typedef struct __attribute__((aligned(8))) mps_lu_level {
    int32_t sum, patch;
} mps_lu_level;

/* A level's size, by which the host decides whether to share it out. */
typedef struct mps_lu_load {
    int64_t tasks, products;
} mps_lu_load;

/* The arrays lie where the context computes, except `loads`. Level 0 has no tasks: it is when the
 * inputs are copied in. Nor has the last, when a substitution copies its results out. */
typedef struct mps_lu_program {
    int32_t level_count;
    mps_lu_level *levels;
    mps_lu_sum *sums;
    mps_lu_term *terms;
    mps_lu_patch *patches; /* NULL if there are none */
    mps_lu_run *runs;
    mps_lu_load *loads;
    int64_t products; /* in all levels */
} mps_lu_program;

/* det = sign exp(log_modulus) */
typedef struct mps_log_determinant {
    mps_complex128 sign;
    double log_modulus;
} mps_log_determinant;

#endif
