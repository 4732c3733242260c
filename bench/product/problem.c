/* Turns a workload's real values into a case's data: typed, placed on the device and summed. */
#include "product/problem.h"
#include <math.h>

/* Complex cases take real numbers times 1 + i tilt. */
static const double tilt = 0.5;

/* An uninitialised view with the extents of `like`, where the context computes. */
static mps_view create_like(const mps_view *like, mps_dtype dtype, int layout) {
    const int shift = layout == MEMBERS_OUTER, rank = like->rank;
    mps_view_spec spec = {.label = "operand", .dtype = dtype, .rank = rank, .uninitialised = true};
    for (int axis = 0; axis < rank; axis++)
        spec.extent[(axis + shift) % rank] = like->extent[axis];
    mps_view stored;
    bench_require(like->context, mps_view_create(like->context, &spec, &stored));
    mps_view view = stored;
    for (int axis = 0; axis < rank; axis++) {
        view.extent[axis] = like->extent[axis];
        view.stride[axis] = stored.stride[(axis + shift) % rank];
    }
    return view;
}

static mps_view copy_of(const mps_view *from, mps_dtype dtype, int layout) {
    const mps_view copy = create_like(from, dtype, layout);
    bench_require(from->context, mps_view_copy(from->context, &copy, from));
    return copy;
}

mps_view product_arrange(const mps_view *view, int layout) {
    if (layout == MEMBERS_OUTER)
        return copy_of(view, view->dtype, layout);
    mps_view alias = *view;
    alias.owned = false;
    return alias;
}

mps_view product_create_result(const product_problem *problem, int layout) {
    const mps_view y = create_like(&problem->reference.y, problem->x.dtype, layout);
    double poison = NAN;
    const mps_view_spec spec = {.rank = 3, .extent = {1, 1, 1}, .space = MPS_SPACE_HOST};
    mps_view source;
    bench_require(y.context, mps_view_borrow(y.context, &spec, &poison, &source));
    bench_require(y.context, mps_view_copy(y.context, &y, &source));
    return y;
}

/* Moves a host array to where the context computes. */
static mps_view place(mps_view array, mps_dtype dtype) {
    if (array.dtype == dtype && mps_context_get_info(array.context).device == MPS_DEVICE_CPU)
        return array;
    const mps_view placed = copy_of(&array, dtype, MEMBERS_INNER);
    mps_view_destroy(&array);
    return placed;
}

/* Replaces a real array with a complex one. */
static mps_view tilted(mps_view real) {
    mps_view array = bench_host_array(real.context, MPS_COMPLEX128, real.extent[0], real.extent[1]);
    const double *from = real.data;
#pragma omp parallel for
    for (int64_t i = 0; i < real.extent[0] * real.extent[1]; i++)
        ((mps_complex128 *)array.data)[i] = (mps_complex128){from[i], tilt * from[i]};
    mps_view_destroy(&real);
    return array;
}

static void make_hermitian(const mps_csr *csr, int64_t members, mps_complex128 *values) {
#pragma omp parallel for
    for (int64_t row = 0; row < csr->rows; row++)
        for (int64_t entry = csr->row_offsets[row]; entry < csr->row_offsets[row + 1]; entry++) {
            const int32_t column = csr->column_indices[entry];
            for (int64_t s = 0; s < members; s++)
                values[entry * members + s].im *= (row > column) - (row < column);
        }
}

static mps_view expand_terms(const mps_view *terms, const mps_view *coefficients) {
    const int64_t entries = terms->extent[0], count = terms->extent[1];
    const int64_t members = coefficients->extent[1];
    const double *a = terms->data, *theta = coefficients->data;
    mps_view values = bench_host_array(terms->context, MPS_FLOAT64, entries, members);
#pragma omp parallel for
    for (int64_t entry = 0; entry < entries; entry++) {
        double *sum = (double *)values.data + entry * members;
        for (int64_t k = 0; k < count; k++)
            for (int64_t s = 0; s < members; s++)
                sum[s] = (k ? sum[s] : 0) + theta[k * members + s] * a[entry * count + k];
    }
    return values;
}

/* Gives the problem real terms and coefficients of its type, and returns their real expansion. */
static mps_view make_affine(product_problem *problem) {
    const product_case *key = &problem->key;
    const mps_dtype dtype = (mps_dtype)key->dtype;
    const mps_view terms = bench_workload_values(problem->workload, key->terms);
    const mps_view theta = bench_affine_coefficients(terms.context, key->terms, key->members);
    const mps_view values = expand_terms(&terms, &theta);
    problem->terms = place(terms, bench_is_single(dtype) ? MPS_FLOAT32 : MPS_FLOAT64);
    problem->coefficients = place(bench_is_complex(dtype) ? tilted(theta) : theta, dtype);
    return values;
}

static int terms_of(const product_case *chosen) {
    return chosen->form == MPS_FORM_AFFINE ? chosen->terms : 0;
}

static bool is_hermitian(const product_case *chosen) {
    return chosen->form == MPS_FORM_HERMITIAN && bench_is_complex((mps_dtype)chosen->dtype);
}

/* Draws x, sums the reference, and moves both operands to where the context computes. */
static product_problem complete(product_problem problem, mps_view values) {
    const mps_csr *csr = &problem.workload->csr;
    const product_case *key = &problem.key;
    const mps_op op = (mps_op)key->op;
    const mps_view x = bench_random_vector(values.context, values.dtype,
                                           bench_transposes(op) ? csr->rows : csr->columns,
                                           key->columns, key->members);
    problem.reference = bench_reference_create(csr, op, &values, &x);
    problem.values = place(values, (mps_dtype)key->dtype);
    problem.x = place(x, (mps_dtype)key->dtype);
    return problem;
}

product_problem product_problem_of_values(const bench_workload *workload,
                                          const product_case *chosen, mps_view values) {
    return complete((product_problem){.workload = workload, .key = *chosen}, values);
}

product_problem product_problem_create(const bench_workload *workload, const product_case *chosen) {
    product_problem problem = {.workload = workload, .key = *chosen};
    mps_view values =
        terms_of(chosen) ? make_affine(&problem) : bench_workload_values(workload, chosen->members);
    if (bench_is_complex((mps_dtype)chosen->dtype))
        values = tilted(values);
    if (is_hermitian(chosen))
        make_hermitian(&workload->csr, chosen->members, values.data);
    return complete(problem, values);
}

void product_problem_destroy(product_problem *problem) {
    mps_view_destroy(&problem->values);
    mps_view_destroy(&problem->terms);
    mps_view_destroy(&problem->coefficients);
    mps_view_destroy(&problem->x);
    bench_reference_destroy(&problem->reference);
    *problem = (product_problem){0};
}

bool product_problem_serves(const product_problem *problem, const product_case *chosen) {
    const product_case *key = &problem->key;
    return key->members == chosen->members && key->dtype == chosen->dtype &&
           key->op == chosen->op && key->columns == chosen->columns &&
           terms_of(key) == terms_of(chosen) && is_hermitian(key) == is_hermitian(chosen);
}
