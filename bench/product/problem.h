/* The data of a case, shared by the library, its peers and the check. */
#ifndef PRODUCT_PROBLEM_H
#define PRODUCT_PROBLEM_H

#include "product/case.h"
#include "reference.h"

/* The views have the case's type and lie where the context computes, with members innermost. */
typedef struct product_problem {
    const bench_workload *workload;
    product_case key;
    mps_view values; /* (entries, members), expanded for an affine case */
    mps_view terms, coefficients;
    mps_view x;
    bench_reference reference;
} product_problem;

product_problem product_problem_create(const bench_workload *workload, const product_case *chosen);

/* Likewise on given values, which it takes over: a host array in double precision. */
product_problem product_problem_of_values(const bench_workload *workload,
                                          const product_case *chosen, mps_view values);

/* Accepts a zeroed problem. */
void product_problem_destroy(product_problem *problem);

/* Whether a case on the same workload needs just this data. */
bool product_problem_serves(const product_problem *problem, const product_case *chosen);

/* One of the problem's views in that layout, for mps_view_destroy. It is a copy only if need be. */
mps_view product_arrange(const mps_view *view, int layout);

/* A y full of NaN, so that elements that a product leaves out show up. */
mps_view product_create_result(const product_problem *problem, int layout);

#endif
