/* Builds test problems, solves them, and holds every outcome to the contracts. */
#include "solve/problems.h"
#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

problem blank_problem(mps_dtype dtype, triplets pattern, int64_t members) {
    tidy_triplets(&pattern);
    return (problem){.dtype = dtype,
                     .pattern = pattern,
                     .members = members,
                     .columns = 1,
                     .systems = members,
                     .values = calloc(pattern.count * members + 1, sizeof(mps_complex128)),
                     .b = calloc(pattern.rows * members + 1, sizeof(mps_complex128))};
}

problem dense_problem(mps_dtype dtype, int64_t rows, int64_t members, const double *dense,
                      const double *b) {
    problem p = blank_problem(dtype, full_triplets(rows, rows), members);
    for (int64_t member = 0; member < members; member++) {
        for (int64_t entry = 0; entry < rows * rows; entry++)
            p.values[entry * members + member].re = dense[member * rows * rows + entry];
        for (int64_t row = 0; row < rows; row++)
            p.b[row * members + member].re = b[member * rows + row];
    }
    return p;
}

problem poisson_problem(mps_dtype dtype, int64_t side, int64_t members) {
    triplets pattern = {.rows = side * side, .columns = side * side};
    for (int64_t row = 0; row < side * side; row++) {
        const int64_t i = row / side, j = row % side;
        add_triplet(&pattern, row, row);
        add_triplet(&pattern, row, i > 0 ? row - side : row);
        add_triplet(&pattern, row, j > 0 ? row - 1 : row);
        add_triplet(&pattern, row, j + 1 < side ? row + 1 : row);
        add_triplet(&pattern, row, i + 1 < side ? row + side : row);
    }
    problem p = blank_problem(dtype, pattern, members);
    for (int64_t at = 0; at < p.pattern.count * members; at++)
        p.values[at].re =
            p.pattern.at[at / members].row == p.pattern.at[at / members].column ? 4 : -1;
    for (int64_t at = 0; at < side * side * members; at++)
        p.b[at].re = 1;
    return p;
}

triplets symmetric_triplets(random_stream *stream, int64_t rows, int64_t width) {
    triplets pattern = {.rows = rows, .columns = rows};
    for (int64_t row = 0; row < rows; row++) {
        add_triplet(&pattern, row, row);
        for (int64_t k = 0; k < width / 2; k++) {
            const int64_t column = random_integer(stream, 0, rows - 1);
            add_triplet(&pattern, row, column);
            add_triplet(&pattern, column, row);
        }
    }
    return pattern;
}

static mps_complex128 random_value(random_stream *stream, mps_dtype dtype) {
    const double re = random_real(stream);
    return (mps_complex128){re, is_complex_type(dtype) ? random_real(stream) : 0};
}

void fill_member(random_stream *stream, problem *p, int64_t member, bool is_hermitian,
                 double dominance) {
    const uint64_t seed = (uint64_t)random_integer(stream, 0, INT32_MAX);
    double *sums = calloc(p->pattern.rows + 1, sizeof *sums);
    for (int64_t entry = 0; entry < p->pattern.count; entry++) {
        const place at = p->pattern.at[entry];
        const bool mirrors = is_hermitian && at.row < at.column;
        random_stream own = {(seed << 32) + (uint64_t)(mirrors ? at.column : at.row) * 65537 +
                             (uint64_t)(mirrors ? at.row : at.column)};
        mps_complex128 value = random_value(&own, p->dtype);
        value.im *= mirrors ? -1 : 1;
        p->values[entry * p->members + member] = value;
        sums[at.row] += at.row == at.column ? 0 : hypot(value.re, value.im);
    }
    for (int64_t entry = 0; entry < p->pattern.count; entry++) {
        const place at = p->pattern.at[entry];
        mps_complex128 *value = &p->values[entry * p->members + member];
        if (at.row == at.column)
            *value = (mps_complex128){(float)(dominance * (sums[at.row] + 0.25)),
                                      is_hermitian ? 0 : value->im};
    }
    for (int64_t row = 0; row < p->pattern.rows; row++)
        p->b[row * p->members + member] = random_value(stream, p->dtype);
    free(sums);
}

problem dominant_problem(random_stream *stream, mps_dtype dtype, triplets pattern, int64_t members,
                         bool is_hermitian) {
    problem p = blank_problem(dtype, pattern, members);
    for (int64_t member = 0; member < members; member++)
        fill_member(stream, &p, member, is_hermitian, 1.1 + (double)(member % 5));
    return p;
}

void widen_b(random_stream *stream, problem *p, int64_t columns, int64_t systems) {
    free(p->b);
    p->columns = columns;
    p->systems = systems;
    p->b = random_scalars(stream, p->dtype, p->pattern.rows * columns * systems);
}

void make_matrix(problem *p) {
    if (!p->matrix)
        p->matrix = matrix_of(&p->pattern, (mps_crs_options){.dtype = p->dtype},
                              view_for(p->dtype, p->values, p->pattern.count, p->members));
}

void free_problem(problem *p) {
    mps_crs_destroy(p->matrix);
    free_triplets(&p->pattern);
    free(p->values);
    free(p->b);
}

typedef long double complex wide;

static wide widen(mps_complex128 z) {
    return __builtin_complex((long double)z.re, (long double)z.im);
}

/* Norms of r, b and |A||x| + |b|: plain, and with each row over its largest entry. */
typedef struct norms {
    long double r[2], b[2], size[2];
} norms;

typedef struct row_total {
    wide product;
    long double size, largest;
} row_total;

static norms measure(const problem *p, const mps_complex128 *values, const mps_complex128 *b,
                     const mps_complex128 *x, mps_op op, int64_t system) {
    const int64_t pitch = p->columns * p->systems;
    row_total *rows = calloc(p->pattern.rows + 1, sizeof *rows);
    for (int64_t entry = 0; entry < p->pattern.count; entry++) {
        const place at = p->pattern.at[entry];
        const wide a = widen(values[entry * p->members + system % p->members]);
        const wide x_j = widen(x[(op == MPS_OP_NONE ? at.column : at.row) * pitch + system]);
        row_total *row = &rows[op == MPS_OP_NONE ? at.row : at.column];
        row->product += (op == MPS_OP_ADJOINT ? conjl(a) : a) * x_j;
        row->size += cabsl(a) * cabsl(x_j);
        row->largest = fmaxl(row->largest, cabsl(a));
    }
    norms sum = {0};
    for (int64_t row = 0; row < p->pattern.rows; row++) {
        const wide b_i = widen(b[row * pitch + system]);
        for (int k = 0; k < 1 + (rows[row].largest > 0); k++) {
            const long double unit = k ? rows[row].largest : 1;
            sum.r[k] = hypotl(sum.r[k], cabsl(b_i - rows[row].product) / unit);
            sum.b[k] = hypotl(sum.b[k], cabsl(b_i) / unit);
            sum.size[k] = hypotl(sum.size[k], (rows[row].size + cabsl(b_i)) / unit);
        }
    }
    free(rows);
    return sum;
}

/* The library's own residual is rounded, so each bound gets a rounding of |A||x| + |b| to spare. */
static void check_residual(const problem *p, const mps_solver_options *options, norms of,
                           int32_t status, double reported) {
    const double epsilon = epsilon_of(p->dtype);
    const double usual = is_double_type(p->dtype) ? 1e-8 : 1e-4;
    const double rtol = options->rtol || options->atol ? options->rtol : usual;
    const long double spare = epsilon * of.size[0];
    CHECK(fabsl(reported * of.b[0] - of.r[0]) <= spare + 1e-3 * of.r[0]);
    if (status == MPS_MEMBER_CONVERGED) {
        CHECK(of.r[0] <= fmaxl(rtol * of.b[0], options->atol) + spare);
        CHECK(options->atol > rtol * of.b[0] ||
              of.r[1] <= 100 * rtol * of.b[1] + epsilon * of.size[1]);
    } else if (status == MPS_MEMBER_ROUNDING_LIMIT) {
        CHECK(of.r[0] <= 5 * spare);
        CHECK(of.r[0] <= sqrt(rtol) * of.b[0] + spare);
    }
}

static void check_contracts(const problem *p, const mps_solver_options *options,
                            const mps_solve_options *how, const mps_complex128 *b,
                            const mps_complex128 *guess, const answer *found) {
    const int64_t systems = p->columns * p->systems;
    mps_complex128 *values = read_values(p->matrix);
    int64_t failed = 0;
    for (int64_t system = 0; system < systems; system++) {
        const int32_t status = found->report.status[system];
        const bool is_skipped = how->active && !how->active[system % p->systems];
        const bool has_x = status <= MPS_MEMBER_ITERATION_LIMIT;
        CHECK(mps_member_status_name(status) && is_skipped == (status == MPS_MEMBER_SKIPPED));
        failed += !is_skipped && !mps_member_is_solved(status);
        bool is_as_promised = true;
        for (int64_t at = system; at < p->pattern.rows * systems; at += systems)
            is_as_promised &= is_skipped ? found->x[at].re == (guess ? guess[at].re : 0)
                              : has_x    ? isfinite(found->x[at].re)
                                         : isnan(found->x[at].re);
        CHECK(is_as_promised);
        if (has_x)
            check_residual(p, options, measure(p, values, b, found->x, how->op, system), status,
                           found->report.residual[system]);
    }
    CHECK(found->report.failed == failed);
    CHECK((found->status == MPS_SUCCESS) == (failed == 0));
    free(values);
}

static void *duplicate(const void *from, int64_t count, size_t size) {
    void *copy = calloc((size_t)count + 1, size);
    return from ? memcpy(copy, from, (size_t)count * size) : copy;
}

answer solve_with(mps_solver *solver, const problem *p, const mps_solver_options *options,
                  mps_solve_options how, const mps_complex128 *guess) {
    const int64_t rows = p->pattern.rows, systems = p->columns * p->systems;
    mps_vector b = vector_of(p->dtype, rows, p->columns, p->systems, p->b), x;
    OK(mps_vector_create(context, "x", p->dtype, rows, p->columns, p->systems, &x));
    if (guess)
        write_view(&x.view, guess);
    answer found;
    mps_solve_report *report = &found.report;
    found.status = mps_solver_solve(solver, &b, &x, &how, report);
    if (!report->status)
        OK(found.status);
    report->status = duplicate(report->status, systems, sizeof(int32_t));
    report->iterations = duplicate(report->iterations, systems, sizeof(int32_t));
    report->methods = duplicate(report->methods, systems, sizeof(int32_t));
    report->residual = duplicate(report->residual, systems, sizeof(double));
    found.x = read_view(&x.view);
    mps_complex128 *rounded_b = read_view(&b.view);
    check_contracts(p, options, &how, rounded_b, guess, &found);
    free(rounded_b);
    mps_vector_destroy(&b);
    mps_vector_destroy(&x);
    return found;
}

answer solve_problem(problem *p, mps_solver_options options) {
    mps_solver *solver = NULL;
    make_matrix(p);
    OK(mps_solver_create(p->matrix, &options, &solver));
    const answer found = solve_with(solver, p, &options, (mps_solve_options){0}, NULL);
    mps_solver_destroy(solver);
    return found;
}

void free_answer(answer *found) {
    free((void *)found->report.status);
    free((void *)found->report.iterations);
    free((void *)found->report.methods);
    free((void *)found->report.residual);
    free(found->x);
}

bool x_is(const problem *p, const answer *found, int64_t system, const double *expected,
          double tolerance) {
    bool agrees = mps_member_is_solved(found->report.status[system]);
    for (int64_t row = 0; row < p->pattern.rows; row++)
        agrees &= all_close(&found->x[row * p->columns * p->systems + system],
                            &(mps_complex128){expected[row], 0}, 1, tolerance);
    return agrees;
}

bool next_krylov(int *index, mps_solver_options *options) {
    if (*index == 6)
        return false;
    options->method = (mps_method)(MPS_METHOD_CG + *index / 2);
    options->schedule = (*index)++ % 2 ? MPS_SCHEDULE_RESIDENT : MPS_SCHEDULE_WIDE;
    describe_case("%s, %s, %s", mps_method_name(options->method),
                  mps_precond_name(options->precond),
                  options->schedule == MPS_SCHEDULE_WIDE ? "wide" : "resident");
    return true;
}
