/* Direct solves of ensembles that have a model on the host, and checks that use only the model. */
#ifndef MPS_TESTS_SOLVE_LU_TRIALS_H
#define MPS_TESTS_SOLVE_LU_TRIALS_H

#include "support/ensembles.h"

/* Takes over the pattern and values[triplet][member], which must be exact in the type. */
ensemble ensemble_of(triplets pattern, mps_dtype dtype, int64_t members, mps_complex128 *values);

/* From dense[member][row][column], with every place in the pattern. */
ensemble dense_ensemble(mps_dtype dtype, int64_t rows, int64_t members, const double *dense);

/* A pattern that holds `styles` permutations, and members that are each large on one of them. */
typedef struct mixture {
    mps_dtype dtype;
    int64_t rows, members;
    int styles;
    int64_t extras; /* further places, at random */
    /* A member's style, and the size of its other entries: at most 1, which is still dominated. */
    int (*style_of)(int64_t member, void *state);
    double (*rest_of)(int64_t member, void *state);
    void *state;
} mixture;

/* Styles that are not: members with a row of zeros, and with a NaN. */
enum {
    SINGULAR_STYLE = -1,
    NAN_STYLE = -2
};

ensemble mixed_ensemble(random_stream *stream, mixture how);

mps_solver *lu_solver(const ensemble *model, mps_solver_options options);

typedef struct answer {
    mps_status status;
    mps_solve_report report;
    mps_op op;
    int64_t columns;
    mps_complex128 *b, *x; /* [row][column][member] */
} answer;

/* Takes over b. x starts as all sevens. */
answer solve_for(mps_solver *solver, const ensemble *model, int64_t columns, mps_complex128 *b,
                 mps_solve_options options);
answer solve_at_random(random_stream *stream, mps_solver *solver, const ensemble *model,
                       int64_t columns, mps_solve_options options);
void free_answer(answer *got);

/* max |b - op(A) x| / max (|A||x| + |b|) of one system, in extended precision. */
double backward_error(const ensemble *model, const answer *got, int64_t column, int64_t member);

/* Whether all of a member's systems are reported solved, with backward errors of a few roundings.
 */
bool is_well_solved(const ensemble *model, const answer *got, int64_t member);

/* Whether they all have this status, and an x of NaN. */
bool is_flagged(const ensemble *model, const answer *got, int64_t member, mps_member_status status);

#endif
