/* Times and checks one case: the library's call, and the peers on the same data. */
#ifndef PRODUCT_MEASURE_H
#define PRODUCT_MEASURE_H

#include "product/peer.h"
#include "product/problem.h"

typedef struct product_measurement {
    double seconds;
    double bytes; /* the least that the call must move, with 4-byte indices */
    double error;
    bool is_right;
    double memory; /* what the matrix holds, over its stored values and 4-byte CSR indices */
} product_measurement;

/* `budget` is as in bench_time. */
product_measurement product_measure(const product_problem *problem, const product_case *chosen,
                                    double budget);

/* Each peer's seconds, or infinity if it has no right answer to give. */
void product_measure_peers(const product_problem *problem, const product_peer *const *peers,
                           int count, double budget, double *seconds);

#endif
