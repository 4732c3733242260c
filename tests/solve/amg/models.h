/* Discretised operators for multigrid's tests, and solves that are checked without the library. */
#ifndef MPS_TESTS_AMG_MODELS_H
#define MPS_TESTS_AMG_MODELS_H

#include "support/matrices.h"
#include <complex.h>

/* Triplets that add up, with values[triplet][member]. */
typedef struct model {
    triplets pattern;
    int64_t members;
    double complex *values;
} model;

/* A member's coefficient along an axis, at a point of the unit cube. */
typedef double conductivity(int64_t member, int axis, const double point[3]);

/* Smooth, different in each member, and with a contrast of about 50. */
double rolling_field(int64_t member, int axis, const double point[3]);

/* Finite volumes for -div(k grad u) on side^dimensions points, with u = 0 all around them. */
model grid_model(int side, int dimensions, int64_t members, conductivity *k);

/* Bars on a triangulated strip of length x width joints, tied down at one end: plane elasticity.
 * `motions` gets the three rigid motions as [row][motion], which the caller frees. */
model truss_model(int length, int width, int64_t members, double **motions);

/* Appends a triplet, and returns its members' values, which are zero. */
double complex *add_value(model *m, int64_t row, int64_t column);

/* Adds `weight` (e_i - e_j) (e_i - e_j)^T to every member. */
void add_edge(model *m, int64_t i, int64_t j, double weight);

void free_model(model *m);

mps_crs *matrix_from(const model *m, mps_crs_options options);
void set_from(mps_crs *matrix, const model *m);

typedef struct outcome {
    mps_status status;
    mps_solve_report report;
    int iterations; /* the most of any system that was solved */
} outcome;

/* Solves for random right-hand sides, and checks every solved system's residual on the model. */
outcome solve_model(mps_solver *solver, const model *m, mps_dtype dtype, mps_op op,
                    int64_t columns);

/* The iterations of a fresh solver with multigrid, which must solve every member. */
int iterations_of(const model *m, mps_crs_options storage, mps_solver_options options);

#endif
