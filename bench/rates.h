/* A table of calls as shares of the measured speed of memory, with a line for each scalar type and
 * count of members. Its programs are run as
 *
 *     program host|cuda [threads [type or members ...]]
 *
 * where the types (float64, float32, complex128, complex64) default to the first. */
#ifndef BENCH_RATES_H
#define BENCH_RATES_H

#include "timing.h"

typedef struct bench_line {
    mps_context *context;
    bench_bandwidth rate;
    mps_dtype dtype;
    int64_t members;
    int64_t rows; /* as many as put a vector well past the caches */
} bench_line;

/* The whole of main(). `measure` calls bench_report once for each of the `count` headings. */
int bench_rates(int argc, char **argv, const char *const *headings, int count,
                void (*measure)(const bench_line *));

/* Times a call and prints the percentage of that time which its floor takes. */
void bench_report(const bench_line *line, const char *name, bench_call *call, void *state,
                  double floor_seconds);

/* A new vector of the line's type and members, full of ones. */
mps_vector bench_ones(const bench_line *line, int64_t rows, int64_t columns);

/* Checks the 1-norm of the last member of a vector of one column, after the call `name`. */
void bench_check_sum(const bench_line *line, const char *name, const mps_vector *vector,
                     double expected);

#endif
