/* One product y = alpha op(A) x + beta y on random operands, checked against the matrix's model. */
#ifndef MPS_TESTS_CRS_TRIAL_H
#define MPS_TESTS_CRS_TRIAL_H

#include "support/ensembles.h"

typedef enum factor_kind {
    FACTOR_ZERO,
    FACTOR_ONE,
    FACTOR_NUMBER,
    FACTOR_BROADCAST,   /* a vector with one element */
    FACTOR_EACH_MEMBER, /* a third of them zero */
    FACTOR_EACH_COLUMN_AND_MEMBER,
    FACTOR_KINDS
} factor_kind;

typedef struct trial {
    int64_t first, count; /* the range of the matrix's members that is multiplied */
    int64_t members;      /* of y: `count`, unless that is 1 */
    int64_t columns;
    mps_op op;
    factor_kind alpha, beta;
    arrangement x_arrangement, y_arrangement;
    bool x_has_one_member;
    bool x_overlaps_y;
    bool x_has_nan_and_infinity;
    mps_device_config config;
} trial;

/* y = A x on all of the members, with packed vectors. */
trial plain_trial(const ensemble *model);

/* Any trial, with each departure from the plain one taken some of the time. */
trial random_trial(random_stream *stream, const ensemble *model, int most_columns);

/* Checks y, the memory around it, and that a repeat allocates nothing and gives the same bits. A
 * failure ends the case, and is reported with `title`. */
void run_trial(random_stream *stream, const ensemble *model, const trial *plan, const char *title);

#endif
