/* Orderings and partial pivoting through KLU. It takes its memory from malloc, not from the
 * context, and its failures to get any are reported as MPS_ERROR_MEMORY. */
#include "solve/direct/pivoting.h"
#include "solve/direct/plan.h"
#include <complex.h>
#include <klu.h>
#include <math.h>

struct mps_pivoting {
    mps_context *context;
    int64_t rows, entries;
    int64_t *offsets, *indices; /* the pattern by columns */
    int32_t *entry_of;          /* each of those in the graph */
    klu_l_symbolic *symbolic;   /* NULL if there are no rows */
};

bool mps_pivoting_is_built(void) {
    return true;
}

static klu_l_common defaults(void) {
    klu_l_common common;
    klu_l_defaults(&common);
    return common;
}

static mps_status order(const mps_csr *by_columns, mps_pivoting *p) {
    MPS_TRY(MPS_ALLOCATE(p->context, "LU pattern", MPS_SPACE_HOST, p->rows + 1 + p->entries,
                         &p->offsets));
    p->indices = p->offsets + p->rows + 1;
    for (int64_t k = 0; k <= p->rows; k++)
        p->offsets[k] = by_columns->row_offsets[k];
    for (int64_t k = 0; k < p->entries; k++)
        p->indices[k] = by_columns->column_indices[k];
    if (p->rows == 0)
        return MPS_SUCCESS;
    klu_l_common common = defaults();
    p->symbolic = klu_l_analyze(p->rows, p->offsets, p->indices, &common);
    if (!p->symbolic)
        return MPS_FAIL(p->context, MPS_ERROR_MEMORY,
                        "out of host memory: KLU cannot order %" PRId64 " entries", p->entries);
    return MPS_SUCCESS;
}

mps_status mps_pivoting_create(const mps_graph *graph, mps_pivoting **pivoting) {
    mps_context *context = graph->context;
    MPS_TRY(MPS_ALLOCATE(context, "LU ordering", MPS_SPACE_HOST, 1, pivoting));
    mps_pivoting *p = *pivoting;
    *p = (mps_pivoting){
        .context = context, .rows = graph->host.rows, .entries = graph->host.entries};
    mps_csr by_columns;
    mps_status status = mps_csr_transpose(context, &graph->host, &by_columns, &p->entry_of);
    if (status == MPS_SUCCESS) {
        status = order(&by_columns, p);
        mps_csr_free(context, &by_columns);
    }
    if (status != MPS_SUCCESS) {
        mps_pivoting_destroy(p);
        *pivoting = NULL;
    }
    return status;
}

void mps_pivoting_destroy(mps_pivoting *pivoting) {
    if (!pivoting)
        return;
    klu_l_common common = defaults();
    klu_l_free_symbolic(&pivoting->symbolic, &common);
    mps_memory_free(pivoting->context, pivoting->offsets);
    mps_memory_free(pivoting->context, pivoting->entry_of);
    mps_memory_free(pivoting->context, pivoting);
}

mps_lu_forecast mps_pivoting_forecast(const mps_pivoting *pivoting) {
    const klu_l_symbolic *s = pivoting->symbolic;
    if (!s)
        return (mps_lu_forecast){0};
    return (mps_lu_forecast){s->lnz + s->unz + (double)(s->nzoff - s->n), s->est_flops / 2,
                             s->structural_rank < s->n};
}

/* Factors values that are in KLU's order. */
static bool factor(const mps_pivoting *p, double *values, double threshold, mps_pivoted *pivoted) {
    klu_l_common common = defaults();
    common.tol = threshold;
    pivoted->numeric = (pivoted->is_complex ? klu_zl_factor : klu_l_factor)(
        p->offsets, p->indices, values, p->symbolic, &common);
    return common.status >= KLU_OK;
}

bool mps_pivoting_factor(const mps_pivoting *pivoting, const double *values, double threshold,
                         double *scratch, mps_pivoted *pivoted) {
    const int64_t parts = 1 + pivoted->is_complex;
    pivoted->numeric = NULL;
    if (!pivoting->symbolic || mps_pivoting_forecast(pivoting).is_singular)
        return true;
    for (int64_t k = 0; k < pivoting->entries; k++)
        for (int part = 0; part < parts; part++)
            scratch[k * parts + part] = values[pivoting->entry_of[k] * parts + part];
    return factor(pivoting, scratch, threshold, pivoted);
}

void mps_pivoting_solve(const mps_pivoting *pivoting, const mps_pivoted *pivoted, mps_op op,
                        int64_t columns, double *x) {
    klu_l_common common = defaults();
    klu_l_symbolic *symbolic = pivoting->symbolic;
    const int64_t rows = pivoting->rows;
    const bool transposed = op == MPS_OP_TRANSPOSE || op == MPS_OP_ADJOINT;
    if (!pivoted->is_complex) {
        (transposed ? klu_l_tsolve : klu_l_solve)(symbolic, pivoted->numeric, rows, columns, x,
                                                  &common);
    } else if (transposed) {
        klu_zl_tsolve(symbolic, pivoted->numeric, rows, columns, x, op == MPS_OP_ADJOINT, &common);
    } else {
        klu_zl_solve(symbolic, pivoted->numeric, rows, columns, x, &common);
    }
}

static int sign_of(const int64_t *permutation, int64_t count, int32_t *scratch) {
    for (int64_t k = 0; k < count; k++)
        scratch[k] = (int32_t)permutation[k];
    return mps_permutation_sign(scratch, count);
}

/* KLU factors the matrix with each row divided by its Rs. */
mps_log_determinant mps_pivoting_determinant(const mps_pivoting *pivoting,
                                             const mps_pivoted *pivoted, int32_t *scratch) {
    const klu_l_numeric *numeric = pivoted->numeric;
    const double *pivots = numeric->Udiag;
    double complex sign = sign_of(numeric->Pnum, pivoting->rows, scratch) *
                          sign_of(pivoting->symbolic->Q, pivoting->rows, scratch);
    double log_modulus = 0;
    for (int64_t k = 0; k < pivoting->rows; k++) {
        const double complex pivot =
            pivoted->is_complex ? pivots[2 * k] + I * pivots[2 * k + 1] : pivots[k];
        sign *= pivot / cabs(pivot);
        log_modulus += log(cabs(pivot)) + log(numeric->Rs[k]);
    }
    return (mps_log_determinant){{creal(sign), cimag(sign)}, log_modulus};
}

void mps_pivoting_free(mps_pivoted *pivoted) {
    klu_l_common common = defaults();
    klu_l_numeric *numeric = pivoted->numeric;
    (pivoted->is_complex ? klu_zl_free_numeric : klu_l_free_numeric)(&numeric, &common);
    pivoted->numeric = NULL;
}

/* L, U and F by columns, as KLU hands them out. L and U both list the diagonal. */
typedef struct extracted {
    int64_t *offsets[3], *indices[3];
    double *values; /* room for any one of them; KLU gives no pattern without its values */
} extracted;

static mps_status extract(const mps_pivoting *p, const mps_pivoted *pivoted, extracted *e) {
    klu_l_numeric *numeric = pivoted->numeric;
    const int64_t counts[] = {numeric->lnz, numeric->unz, numeric->nzoff};
    if (counts[0] + counts[1] + counts[2] > MPS_MAX_COUNT)
        return MPS_FAIL(p->context, MPS_ERROR_LIMIT,
                        "pivoting gives factors of over %d entries a member; try a Krylov method",
                        MPS_MAX_COUNT);
    for (int k = 0; k < 3; k++) {
        MPS_TRY(MPS_ALLOCATE(p->context, "LU pattern", MPS_SPACE_HOST, p->rows + 1 + counts[k],
                             &e->offsets[k]));
        e->indices[k] = e->offsets[k] + p->rows + 1;
    }
    MPS_TRY(MPS_ALLOCATE(p->context, "LU pattern", MPS_SPACE_HOST,
                         mps_max(counts[0], mps_max(counts[1], counts[2])), &e->values));
    klu_l_common common = defaults();
    int64_t **o = e->offsets, **i = e->indices;
    double *v = e->values;
    if (pivoted->is_complex)
        klu_zl_extract(numeric, p->symbolic, o[0], i[0], v, v, o[1], i[1], v, v, o[2], i[2], v, v,
                       NULL, NULL, NULL, NULL, &common);
    else
        klu_l_extract(numeric, p->symbolic, o[0], i[0], v, o[1], i[1], v, o[2], i[2], v, NULL, NULL,
                      NULL, NULL, &common);
    return MPS_SUCCESS;
}

/* The union of L, U and F by columns, unsorted. */
static mps_status join(const mps_pivoting *p, const extracted *e, mps_csr *joined) {
    const int64_t n = p->rows;
    *joined = (mps_csr){n, n, e->offsets[0][n] + e->offsets[1][n] + e->offsets[2][n] - n, 0, 0};
    int64_t *offsets = NULL;
    int32_t *rows = NULL;
    MPS_TRY(mps_csr_allocate(p->context, joined, &offsets, &rows));
    for (int64_t column = 0, count = 0; column < n; offsets[++column] = count)
        for (int k = 0; k < 3; k++)
            for (int64_t at = e->offsets[k][column]; at < e->offsets[k][column + 1]; at++)
                if (k > 0 || e->indices[k][at] != column)
                    rows[count++] = (int32_t)e->indices[k][at];
    return MPS_SUCCESS;
}

static mps_status shape_of(const mps_pivoting *p, const mps_pivoted *pivoted, mps_lu_shape *shape) {
    const klu_l_numeric *numeric = pivoted->numeric;
    for (int64_t block = 0; block < p->symbolic->nblocks; block++)
        for (int64_t k = p->symbolic->R[block]; k < p->symbolic->R[block + 1]; k++) {
            shape->row_of[k] = (int32_t)numeric->Pnum[k];
            shape->column_of[k] = (int32_t)p->symbolic->Q[k];
            shape->block_start[k] = (int32_t)p->symbolic->R[block];
        }
    extracted e = {0};
    mps_csr by_columns = {0}, by_rows = {0};
    int32_t *origin = NULL;
    mps_status status = extract(p, pivoted, &e);
    if (status == MPS_SUCCESS)
        status = join(p, &e, &by_columns);
    for (int k = 0; k < 3; k++)
        mps_memory_free(p->context, e.offsets[k]);
    mps_memory_free(p->context, e.values);
    if (status == MPS_SUCCESS)
        status = mps_csr_transpose(p->context, &by_columns, &by_rows, &origin);
    mps_csr_free(p->context, &by_columns);
    mps_memory_free(p->context, origin);
    if (status == MPS_SUCCESS)
        status = mps_lu_shape_fill(p->context, &by_rows, true, shape);
    mps_csr_free(p->context, &by_rows);
    return status;
}

/* Factors the matrix that the ordering turns into the identity. */
static mps_status shape_of_diagonal(const mps_pivoting *p, mps_lu_shape *shape) {
    double *values = NULL;
    MPS_TRY(MPS_ALLOCATE_ZEROED(p->context, "LU pattern", MPS_SPACE_HOST, p->entries, &values));
    for (int64_t k = 0; k < p->rows; k++) {
        const int64_t column = p->symbolic->Q[k];
        for (int64_t at = p->offsets[column]; at < p->offsets[column + 1]; at++)
            values[at] = p->indices[at] == p->symbolic->P[k];
    }
    mps_pivoted identity = {0};
    factor(p, values, 1, &identity);
    mps_memory_free(p->context, values);
    const mps_status status =
        identity.numeric ? shape_of(p, &identity, shape)
                         : MPS_FAIL(p->context, MPS_ERROR_MEMORY,
                                    "out of host memory: KLU cannot hold one member's factors");
    mps_pivoting_free(&identity);
    return status;
}

mps_status mps_pivoting_shape(const mps_pivoting *pivoting, const mps_pivoted *pivoted,
                              mps_lu_shape *shape) {
    MPS_TRY(mps_lu_shape_start(pivoting->context, pivoting->rows, shape));
    return pivoted ? shape_of(pivoting, pivoted, shape) : shape_of_diagonal(pivoting, shape);
}
