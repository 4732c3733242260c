/* Every BLAS call against OpenBLAS, over types, instruction sets, awkward sizes and layouts. The
 * reference runs in complex doubles, on the same numbers. */
#include "support/layouts.h"
#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct point {
    mps_dtype dtype;
    int64_t rows, columns, members;
    int layout; /* of every vector, or VECTOR_LAYOUTS for a random one each */
    random_stream stream;
} point;

static const mps_complex128 zero = {0, 0}, one = {1, 0};

static int64_t draw(point *p, int64_t high) {
    return random_integer(&p->stream, 0, high);
}

static test_vector make(point *p, int64_t rows, int64_t columns, int64_t members) {
    const int64_t layout = p->layout < VECTOR_LAYOUTS ? p->layout : draw(p, VECTOR_LAYOUTS - 1);
    return random_vector(&p->stream, p->dtype, (vector_layout)layout, rows, columns, members);
}

static test_vector make_output(point *p, int64_t columns) {
    return make(p, p->rows, columns, p->members);
}

/* Sometimes of one member. */
static test_vector make_input(point *p, int64_t columns) {
    return make(p, p->rows, columns, draw(p, 5) ? p->members : 1);
}

/* A coefficient in any of its shapes, with its values in `holder`. */
static mps_coefficient make_coefficient(point *p, int64_t columns, test_vector *holder) {
    const int64_t kind = draw(p, 6);
    *holder = make(p, 1, kind == 0 ? columns : 1, kind <= 2 ? p->members : 1);
    if (kind <= 3)
        return mps_per_member(&holder->vector);
    if (kind == 4)
        holder->values[0] = draw(p, 1) ? one : zero;
    return mps_complex(holder->values[0].re, holder->values[0].im);
}

/* OpenBLAS's increment from row to row. */
static int down(const test_vector *v) {
    return (int)(v->vector.view.extent[MPS_COLUMNS] * v->vector.view.extent[MPS_MEMBERS]);
}

static void finish(test_vector *output, double roundings, test_vector *inputs, int count) {
    CHECK(holds_its_values(output, roundings));
    destroy_vector(output);
    for (int k = 0; k < count; k++)
        destroy_vector(&inputs[k]);
}

static void at_every_point(void (*check)(point *)) {
    static const int64_t sizes[][2] = {{1, 1},   {1, 3},    {1, 17},  {1, 33},  {3, 1},   {3, 3},
                                       {3, 17},  {3, 33},   {17, 1},  {17, 3},  {17, 17}, {33, 1},
                                       {33, 2},  {33, 3},   {33, 33}, {17, 33}, {611, 1}, {523, 5},
                                       {70, 12}, {2, 1100}, {9001, 3}};
    point p = {.stream = {7}};
    for (int isa = 0; next_isa(&isa);)
        for (int type = 0; type < COUNT_OF(scalar_types); type++)
            for (int size = 0; size < COUNT_OF(sizes); size++)
                for (int repeat = 0; repeat < 2; repeat++) {
                    p.dtype = scalar_types[type];
                    p.rows = sizes[size][0];
                    p.members = sizes[size][1];
                    p.columns = repeat ? 1 + draw(&p, 2) : 1;
                    p.layout = repeat ? (int)draw(&p, VECTOR_LAYOUTS) : MEMBERS_INNERMOST;
                    describe_case("%s, %d x %d x %d, layout %d", mps_dtype_name(p.dtype),
                                  (int)p.rows, (int)p.columns, (int)p.members, p.layout);
                    check(&p);
                }
}

#define EACH_LINE(p, column, member)                                                               \
    for (int64_t column = 0; column < (p)->columns; column++)                                      \
        for (int64_t member = 0; member < (p)->members; member++)

static void check_updates(point *p) {
    const int n = (int)p->rows;
    test_vector y = make_output(p, p->columns), in[3] = {make_input(p, p->columns)};
    const mps_coefficient alpha = make_coefficient(p, p->columns, &in[1]);
    const mps_coefficient beta = make_coefficient(p, p->columns, &in[2]);
    OK(mps_vector_axpby(context, alpha, &in[0].vector, beta, &y.vector));
    EACH_LINE(p, c, s)
    cblas_zaxpby(n, value_at(&in[1], 0, c, s), value_at(&in[0], 0, c, s), down(&in[0]),
                 value_at(&in[2], 0, c, s), value_at(&y, 0, c, s), down(&y));
    CHECK(holds_its_values(&y, 4));

    OK(mps_vector_copy(context, &in[0].vector, &y.vector));
    OK(mps_vector_scale(context, alpha, &y.vector));
    EACH_LINE(p, c, s) {
        cblas_zcopy(n, value_at(&in[0], 0, c, s), down(&in[0]), value_at(&y, 0, c, s), down(&y));
        cblas_zscal(n, value_at(&in[1], 0, c, s), value_at(&y, 0, c, s), down(&y));
    }
    CHECK(holds_its_values(&y, 2));

    OK(mps_vector_fill(context, beta, &y.vector));
    EACH_LINE(p, c, s)
    cblas_zcopy(n, value_at(&in[2], 0, c, s), 0, value_at(&y, 0, c, s), down(&y));
    finish(&y, 0, in, 3);
}

static void fill_copy_scale_and_axpby_match_openblas(void) {
    at_every_point(check_updates);
}

/* A vector is a band matrix with no off-diagonals. */
static void check_elementwise(point *p) {
    const int n = (int)p->rows;
    test_vector z = make_output(p, p->columns);
    test_vector in[2] = {make_input(p, p->columns), make_input(p, p->columns)};
    OK(mps_vector_multiply(context, &in[0].vector, &in[1].vector, &z.vector));
    EACH_LINE(p, c, s)
    cblas_zgbmv(CblasColMajor, CblasNoTrans, n, n, 0, 0, &one, value_at(&in[0], 0, c, s),
                down(&in[0]), value_at(&in[1], 0, c, s), down(&in[1]), &zero, value_at(&z, 0, c, s),
                down(&z));
    CHECK(holds_its_values(&z, 2));

    OK(mps_vector_reciprocal(context, &in[0].vector, &z.vector));
    EACH_LINE(p, c, s) {
        cblas_zcopy(n, &one, 0, value_at(&z, 0, c, s), down(&z));
        cblas_ztbsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, 0,
                    value_at(&in[0], 0, c, s), down(&in[0]), value_at(&z, 0, c, s), down(&z));
    }
    finish(&z, 4, in, 2);
}

static void products_and_reciprocals_match_openblas(void) {
    at_every_point(check_elementwise);
}

/* The terms are at most about 1, so the error of their sum grows like its count at worst. */
static double sum_roundings(int64_t terms) {
    return 4 + (double)terms / 8;
}

static void check_dots(point *p) {
    test_vector in[2] = {make_input(p, p->columns), make_output(p, p->columns)};
    const int first = (int)draw(p, 1);
    const test_vector *x = &in[first], *y = &in[!first];
    test_vector dots = make(p, 1, p->columns, p->members), total = make(p, 1, p->columns, 1);
    OK(mps_vector_dot(context, &x->vector, &y->vector, &dots.vector));
    OK(mps_vector_dot_total(context, &x->vector, &y->vector, &total.vector));
    /* OpenBLAS 0.3.21's dot reads a stride past the end, so it gets copies without gaps. */
    const int n = (int)p->rows;
    mps_complex128 *packed = malloc((size_t)(2 * n + 1) * sizeof *packed);
    EACH_LINE(p, c, s) {
        cblas_zcopy(n, value_at(x, 0, c, s), down(x), packed, 1);
        cblas_zcopy(n, value_at(y, 0, c, s), down(y), packed + n, 1);
        cblas_zdotc_sub(n, packed, 1, packed + n, 1, value_at(&dots, 0, c, s));
    }
    free(packed);
    memset(total.values, 0, (size_t)p->columns * sizeof zero);
    EACH_LINE(p, c, s)
    cblas_zaxpy(1, &one, value_at(&dots, 0, c, s), 1, value_at(&total, 0, c, 0), 1);
    finish(&total, sum_roundings(p->rows * p->members), NULL, 0);
    finish(&dots, sum_roundings(p->rows), in, 2);
}

static void dots_match_openblas(void) {
    at_every_point(check_dots);
}

/* On AArch64, OpenBLAS's own error over 9000 terms in a row is more than the tolerance. */
static double norm_in_blocks(int n, const double *x) {
    const int half = n / 2;
    return n <= 64 ? cblas_dnrm2(n, x, 1)
                   : hypot(norm_in_blocks(half, x), norm_in_blocks(n - half, x + half));
}

static void check_norms(point *p) {
    const int n = (int)p->rows;
    test_vector x = make_output(p, p->columns), norms[3];
    for (int norm = 0; norm < 3; norm++) {
        norms[norm] = make(p, 1, p->columns, p->members);
        OK(mps_vector_norm(context, (mps_norm)norm, &x.vector, &norms[norm].vector));
    }
    double *moduli = malloc((size_t)n * sizeof *moduli);
    EACH_LINE(p, c, s) {
        for (int row = 0; row < n; row++)
            moduli[row] = cblas_dznrm2(1, value_at(&x, row, c, s), 1);
        const double expected[3] = {[MPS_NORM_2] = norm_in_blocks(n, moduli),
                                    [MPS_NORM_1] = cblas_dasum(n, moduli, 1),
                                    [MPS_NORM_MAX] = moduli[cblas_idamax(n, moduli, 1)]};
        for (int norm = 0; norm < 3; norm++)
            *value_at(&norms[norm], 0, c, s) = (mps_complex128){expected[norm], 0};
    }
    free(moduli);
    finish(&norms[MPS_NORM_2], 16, NULL, 0);
    finish(&norms[MPS_NORM_1], 16, NULL, 0);
    finish(&norms[MPS_NORM_MAX], 2, &x, 1);
}

static void norms_match_openblas(void) {
    at_every_point(check_norms);
}

static void check_basis(point *p) {
    const int n = (int)p->rows, k = 1 + (int)draw(p, n * p->members > 5000 ? 2 : 18);
    test_vector y = make_output(p, 1), dots = make(p, 1, k, p->members);
    test_vector in[4] = {make_input(p, k), make(p, 1, k, p->members)};
    const mps_coefficient alpha = make_coefficient(p, 1, &in[2]);
    const mps_coefficient beta = make_coefficient(p, 1, &in[3]);
    OK(mps_vector_dot_columns(context, &in[0].vector, &y.vector, &dots.vector));
    OK(mps_vector_add_columns(context, alpha, &in[0].vector, &in[1].vector, beta, &y.vector));
    mps_complex128 *basis = malloc((size_t)(n * k + 1) * sizeof *basis);
    for (int64_t s = 0; s < p->members; s++) {
        cblas_zcopy(n * k, value_at(&in[0], 0, 0, s), down(&in[0]) / k, basis, 1);
        cblas_zgemv(CblasRowMajor, CblasConjTrans, n, k, &one, basis, k, value_at(&y, 0, 0, s),
                    down(&y), &zero, value_at(&dots, 0, 0, s), (int)p->members);
        cblas_zgemv(CblasRowMajor, CblasNoTrans, n, k, value_at(&in[2], 0, 0, s), basis, k,
                    value_at(&in[1], 0, 0, s), (int)p->members, value_at(&in[3], 0, 0, s),
                    value_at(&y, 0, 0, s), down(&y));
    }
    free(basis);
    finish(&dots, sum_roundings(n), NULL, 0);
    finish(&y, 4 + k, in, 4);
}

static void calls_on_a_basis_match_openblas(void) {
    at_every_point(check_basis);
}

const test_case test_cases[] = {TEST_CASE(fill_copy_scale_and_axpby_match_openblas),
                                TEST_CASE(products_and_reciprocals_match_openblas),
                                TEST_CASE(dots_match_openblas),
                                TEST_CASE(norms_match_openblas),
                                TEST_CASE(calls_on_a_basis_match_openblas),
                                TEST_END};
