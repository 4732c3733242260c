/* An ensemble with its right-hand sides where the context computes, and a timed, checked solve. */
#ifndef BENCH_SOLVE_SYSTEM_H
#define BENCH_SOLVE_SYSTEM_H

#include "workloads/workload.h"

typedef struct bench_system {
    mps_crs *matrix;
    mps_vector b, x;
} bench_system;

/* From host arrays (entries, members) and (rows, members). Without `rhs`, b is A times ones. */
bench_system bench_system_create(mps_graph *graph, mps_form form, const mps_view *values,
                                 const mps_view *rhs);

/* Accepts a zeroed system. */
void bench_system_destroy(bench_system *system);

typedef struct bench_solution {
    double seconds; /* of a warm solve, its own check included */
    mps_method method;
    mps_precond precond;
    mps_solver_schedule schedule;
    double mean_iterations;
    int most_iterations;
    int64_t failed;
    double residual; /* the largest |b - A x| / |b| of a solved member, by a separate product */
    bool is_right;   /* the residuals of the solved members bear that out */
} bench_solution;

/* With `refreshes`, the solver is made to think that the values change before every solve. */
bench_solution bench_system_solve(const bench_system *system, const mps_solver_options *options,
                                  bool refreshes, double budget);

#endif
