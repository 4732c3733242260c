/* What each kind of workload supplies, and the random numbers that they share. */
#ifndef BENCH_GENERATOR_H
#define BENCH_GENERATOR_H

#include "workloads/workload.h"

/* Fills an array with a row of `members` numbers for each entry, or for each row. */
typedef void bench_fill(const bench_workload *workload, int64_t members, double *array);

typedef struct bench_generator {
    const char *name;
    int64_t usual_size;
    bool is_symmetric;
    void (*make_graph)(bench_workload *workload, const char *name);
    bench_fill *values, *rhs;
} bench_generator;

extern const bench_generator bench_diffusion3d, bench_diffusion2d, bench_collision, bench_kinetics,
    bench_powerlaw, bench_network, bench_rescaled;

/* Makes the workload's graph from a square pattern, and frees the two arrays. */
void bench_adopt_pattern(bench_workload *workload, int64_t rows, int64_t *offsets,
                         int32_t *columns);

/* A right-hand side between 0.5 and 1.5. */
bench_fill bench_random_rhs;

/* Independent tables of random numbers. */
typedef enum {
    DRAW_PATTERN,
    DRAW_LENGTHS,
    DRAW_VALUES,
    DRAW_RHS,
    DRAW_VECTOR,
    DRAW_COEFFICIENTS,
    DRAW_WAVES,
    DRAW_RADII,
    DRAW_ANGLES,
    DRAW_RATES,
    DRAW_STEPS,
    DRAW_ROW_SCALES,
    DRAW_COLUMN_SCALES
} bench_draw;

/* Element (i, j) of a table, uniform on [low, high): SplitMix64's mixing function on a counter. */
static inline double bench_uniform(bench_draw table, int64_t i, int64_t j, double low,
                                   double high) {
    uint64_t z = (((uint64_t)i << 32) + (uint64_t)j + 1) * 0x9E3779B97F4A7C15U +
                 (uint64_t)table * 0xD1B54A32D192ED03U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return low + (high - low) * 0x1p-53 * (double)(int64_t)((z ^ z >> 31) >> 11);
}

void bench_fill_uniform(bench_draw table, int64_t rows, int64_t members, double low, double high,
                        double *array);

/* Each member's time step, spread over two decades, for mps_view_destroy. */
mps_view bench_time_steps(mps_context *context, int64_t members);

#endif
