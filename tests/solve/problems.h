/* Linear systems held on the host, their solution by the library, and a check of the outcome
 * against the contracts that uses none of the library's arithmetic. */
#ifndef MPS_TESTS_SOLVE_PROBLEMS_H
#define MPS_TESTS_SOLVE_PROBLEMS_H

#include "support/matrices.h"

typedef struct problem {
    mps_dtype dtype;
    triplets pattern;         /* sorted, without duplicates */
    int64_t members;          /* of the matrix */
    int64_t columns, systems; /* b is rows x columns x systems */
    mps_complex128 *values, *b;
    mps_crs *matrix; /* made by the first solve, unless set */
} problem;

/* Takes over the pattern. The values and b are zeros, with one column. */
problem blank_problem(mps_dtype dtype, triplets pattern, int64_t members);

/* From dense[member][row][column] and b[member][row]. */
problem dense_problem(mps_dtype dtype, int64_t rows, int64_t members, const double *dense,
                      const double *b);

/* The five-point Laplacian on a square grid for each member, and b = 1. */
problem poisson_problem(mps_dtype dtype, int64_t side, int64_t members);

/* The diagonal, and random places that make the pattern symmetric, with about `width` in a row. */
triplets symmetric_triplets(random_stream *stream, int64_t rows, int64_t width);

/* Random entries, with a diagonal that is `dominance` times the rest of its row, and a random b. */
void fill_member(random_stream *stream, problem *p, int64_t member, bool is_hermitian,
                 double dominance);

problem dominant_problem(random_stream *stream, mps_dtype dtype, triplets pattern, int64_t members,
                         bool is_hermitian);

/* Replaces b by a random one. */
void widen_b(random_stream *stream, problem *p, int64_t columns, int64_t systems);

void make_matrix(problem *p);
void free_problem(problem *p);

/* A solve's results, which outlive its solver. */
typedef struct answer {
    mps_status status;
    mps_solve_report report;
    mps_complex128 *x;
} answer;

/* Solves, and checks contracts 1 and 2 for every system. `guess`, if not NULL, is what x holds. */
answer solve_with(mps_solver *solver, const problem *p, const mps_solver_options *options,
                  mps_solve_options how, const mps_complex128 *guess);
answer solve_problem(problem *p, mps_solver_options options);
void free_answer(answer *found);

/* Whether a system's x is `expected`, to this tolerance. */
bool x_is(const problem *p, const answer *found, int64_t system, const double *expected,
          double tolerance);

/* Steps through each method under each schedule , counting in `*index`.
 * Sets those two options, and describes the case. */
bool next_krylov(int *index, mps_solver_options *options);

#endif
