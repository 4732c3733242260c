/* The reference product. A complex number is a pair of doubles, and its size is |re| + |im|. */
#include "reference.h"
#include <float.h>
#include <math.h>
#include <omp.h>

static void add_real(int64_t members, const double *a, const double *x, double *restrict y,
                     double *restrict scale) {
    for (int64_t s = 0; s < members; s++) {
        y[s] += a[s] * x[s];
        scale[s] += fabs(a[s] * x[s]);
    }
}

static void add_complex(int64_t members, const mps_complex128 *a, double sign,
                        const mps_complex128 *x, mps_complex128 *restrict y,
                        double *restrict scale) {
    for (int64_t s = 0; s < members; s++) {
        y[s].re += a[s].re * x[s].re - sign * a[s].im * x[s].im;
        y[s].im += a[s].re * x[s].im + sign * a[s].im * x[s].re;
        scale[s] += (fabs(a[s].re) + fabs(a[s].im)) * (fabs(x[s].re) + fabs(x[s].im));
    }
}

typedef struct {
    const mps_csr *csr;
    mps_op op;
    const mps_view *values, *x;
    bench_reference sums;
} product;

/* Adds one entry times row `from` of x to row `to` of y. */
static void add_entry(const product *job, int64_t entry, int64_t from, int64_t to) {
    const int64_t columns = job->x->extent[MPS_COLUMNS], members = job->x->extent[MPS_MEMBERS];
    const double sign = job->op == MPS_OP_ADJOINT || job->op == MPS_OP_CONJUGATE ? -1 : 1;
    for (int64_t column = 0; column < columns; column++) {
        const int64_t in = (from * columns + column) * members;
        const int64_t out = (to * columns + column) * members;
        double *scale = (double *)job->sums.scale.data + out;
        if (bench_is_complex(job->x->dtype))
            add_complex(members, (mps_complex128 *)job->values->data + entry * members, sign,
                        (mps_complex128 *)job->x->data + in,
                        (mps_complex128 *)job->sums.y.data + out, scale);
        else
            add_real(members, (double *)job->values->data + entry * members,
                     (double *)job->x->data + in, (double *)job->sums.y.data + out, scale);
    }
}

/* Sums rows [begin, end) of y. For a transpose, that means searching the whole pattern. */
static void sum_rows(const product *job, int64_t begin, int64_t end) {
    const mps_csr *csr = job->csr;
    const bool transposed = bench_transposes(job->op);
    for (int64_t row = transposed ? 0 : begin; row < (transposed ? csr->rows : end); row++)
        for (int64_t entry = csr->row_offsets[row]; entry < csr->row_offsets[row + 1]; entry++) {
            const int64_t column = csr->column_indices[entry];
            if (!transposed)
                add_entry(job, entry, column, row);
            else if (begin <= column && column < end)
                add_entry(job, entry, row, column);
        }
}

static mps_view create_zeros(const mps_view *like, mps_dtype dtype, int64_t rows) {
    const mps_view_spec spec = {
        .label = "reference",
        .dtype = dtype,
        .rank = 3,
        .extent = {rows, like->extent[MPS_COLUMNS], like->extent[MPS_MEMBERS]},
        .space = MPS_SPACE_HOST};
    mps_view zeros;
    bench_require(like->context, mps_view_create(like->context, &spec, &zeros));
    return zeros;
}

bench_reference bench_reference_create(const mps_csr *csr, mps_op op, const mps_view *values,
                                       const mps_view *x) {
    const int64_t rows = bench_transposes(op) ? csr->columns : csr->rows;
    const product job = {
        csr, op, values, x, {create_zeros(x, x->dtype, rows), create_zeros(x, MPS_FLOAT64, rows)}};
    const int parts = omp_get_max_threads();
#pragma omp parallel for
    for (int part = 0; part < parts; part++)
        sum_rows(&job, rows * part / parts, rows * (part + 1) / parts);
    return job.sums;
}

void bench_reference_destroy(bench_reference *reference) {
    mps_view_destroy(&reference->y);
    mps_view_destroy(&reference->scale);
}

double bench_reference_error(const bench_reference *reference, const mps_view *y) {
    const mps_view *expected = &reference->y;
    mps_view found = create_zeros(expected, expected->dtype, expected->extent[MPS_ROWS]);
    bench_require(y->context, mps_view_copy(y->context, &found, y));
    const double *a = found.data, *b = expected->data, *scale = reference->scale.data;
    const int is_complex = bench_is_complex(found.dtype);
    const int64_t count = found.extent[0] * found.extent[1] * found.extent[2] << is_complex;
    double worst = 0;
#pragma omp parallel for reduction(max : worst)
    for (int64_t i = 0; i < count; i++) {
        const double error = fabs(a[i] - b[i]) / (scale[i >> is_complex] + DBL_MIN);
        if (!(error <= worst) && (isfinite(a[i]) || isfinite(b[i])))
            worst = isnan(error) ? INFINITY : error;
    }
    mps_view_destroy(&found);
    return worst;
}

double bench_tolerance(bool single) {
    return 32 * (single ? FLT_EPSILON : DBL_EPSILON);
}
