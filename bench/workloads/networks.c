/* Workloads on random patterns: a reaction network, and a graph with a power law of degrees. */
#include "workloads/generator.h"
#include <math.h>
#include <stdlib.h>

static void make_reactions(bench_workload *workload, const char *name) {
    const int64_t species = workload->size;
    if (species > MPS_MAX_COUNT / species)
        bench_fail("%s is too large at that size", name);
    mps_context *context = workload->context;
    int64_t *offsets = bench_allocate(context, MPS_SPACE_HOST, species + 1, sizeof *offsets);
    int32_t *columns = bench_allocate(context, MPS_SPACE_HOST, species * species, sizeof *columns);
    int64_t entries = offsets[0] = 0;
    for (int32_t row = 0; row < species; row++) {
        for (int32_t column = 0; column < species; column++)
            if (row == column || bench_uniform(DRAW_PATTERN, row, column, 0, 1) < 0.4)
                columns[entries++] = column;
        offsets[row + 1] = entries;
    }
    bench_adopt_pattern(workload, species, offsets, columns);
}

/* Rates span four decades. What leaves a species reaches the others, so each column sums to 1. */
static void fill_reactions(const bench_workload *workload, int64_t members, double *values) {
    const mps_csr *csr = &workload->csr;
    mps_view steps = bench_time_steps(workload->context, members);
    const double *dt = steps.data;
#pragma omp parallel for
    for (int64_t column = 0; column < csr->columns; column++) {
        double *diagonal = values + mps_csr_find(csr, column, column) * members;
        for (int64_t s = 0; s < members; s++)
            diagonal[s] = 1;
        for (int64_t row = 0; row < csr->rows; row++) {
            const int64_t entry = mps_csr_find(csr, row, column);
            if (entry < 0 || row == column)
                continue;
            const double rate = pow(10, bench_uniform(DRAW_RATES, entry, 0, -4, 0));
            for (int64_t s = 0; s < members; s++) {
                const double flow = rate * dt[s] * bench_uniform(DRAW_VALUES, entry, s, 0.5, 2);
                values[entry * members + s] = -flow;
                diagonal[s] += flow;
            }
        }
    }
    mps_view_destroy(&steps);
}

/* Pareto's law with index 1.3 from 3 on. The middle row is as long as any may be. */
static int64_t draw_length(int64_t rows, int64_t row) {
    const double length = 3 * pow(bench_uniform(DRAW_LENGTHS, row, 0, 1e-9, 1), -1 / 1.3);
    const int64_t longest = rows / 4;
    return row == rows / 2 || length > (double)longest ? longest : (int64_t)length;
}

static int increasing(const void *left, const void *right) {
    return *(const int32_t *)left - *(const int32_t *)right;
}

static void drop_repeats(int64_t rows, int64_t *offsets, int32_t *columns) {
    for (int64_t row = 0, drawn = 0, kept = 0; row < rows; row++) {
        for (; drawn < offsets[row + 1]; drawn++)
            if (kept == offsets[row] || columns[drawn] != columns[kept - 1])
                columns[kept++] = columns[drawn];
        offsets[row + 1] = kept;
    }
}

static void draw_powerlaw(bench_workload *workload, bool has_diagonal) {
    mps_context *context = workload->context;
    const int64_t rows = workload->size;
    int64_t *offsets = bench_allocate(context, MPS_SPACE_HOST, rows + 1, sizeof *offsets);
    offsets[0] = 0;
    for (int64_t row = 0; row < rows; row++)
        offsets[row + 1] = offsets[row] + draw_length(rows, row) + has_diagonal;
    int32_t *columns = bench_allocate(context, MPS_SPACE_HOST, offsets[rows], sizeof *columns);
#pragma omp parallel for
    for (int64_t row = 0; row < rows; row++) {
        int32_t *drawn = columns + offsets[row];
        const int64_t length = offsets[row + 1] - offsets[row];
        for (int64_t k = 0; k < length; k++)
            drawn[k] = (int32_t)bench_uniform(DRAW_PATTERN, row, k, 0, (double)rows);
        if (has_diagonal)
            drawn[length - 1] = (int32_t)row;
        qsort(drawn, (size_t)length, sizeof *drawn, increasing);
    }
    drop_repeats(rows, offsets, columns);
    bench_adopt_pattern(workload, rows, offsets, columns);
}

static void make_powerlaw(bench_workload *workload, const char *name) {
    (void)name;
    draw_powerlaw(workload, false);
}

static void make_network(bench_workload *workload, const char *name) {
    (void)name;
    draw_powerlaw(workload, true);
}

/* I + dt L for the graph's Laplacian L, with weights and a time step for each member. */
static void fill_network(const bench_workload *workload, int64_t members, double *values) {
    const mps_csr *csr = &workload->csr;
    mps_view steps = bench_time_steps(workload->context, members);
    const double *dt = steps.data;
#pragma omp parallel for
    for (int64_t row = 0; row < csr->rows; row++) {
        double *diagonal = values + mps_csr_find(csr, row, row) * members;
        for (int64_t s = 0; s < members; s++)
            diagonal[s] = 1;
        for (int64_t entry = csr->row_offsets[row]; entry < csr->row_offsets[row + 1]; entry++)
            for (int64_t s = 0; s < members && csr->column_indices[entry] != row; s++) {
                values[entry * members + s] =
                    -dt[s] * bench_uniform(DRAW_VALUES, entry, s, 0.5, 1.5);
                diagonal[s] -= values[entry * members + s];
            }
    }
    mps_view_destroy(&steps);
}

static void fill_powerlaw(const bench_workload *workload, int64_t members, double *values) {
    bench_fill_uniform(DRAW_VALUES, workload->csr.entries, members, 0.5, 1.5, values);
}

const bench_generator bench_kinetics = {"kinetics",      54, false, make_reactions, fill_reactions,
                                        bench_random_rhs};
const bench_generator bench_powerlaw = {"powerlaw",    500000,        false,
                                        make_powerlaw, fill_powerlaw, bench_random_rhs};
const bench_generator bench_network = {"network",    3000,         false,
                                       make_network, fill_network, bench_random_rhs};
