/* A matrix's diagonal, scaling by diagonal matrices, and Dirichlet rows. */
#include "crs/edit.h"
#include "crs/union.h"
#include <string.h>

static int64_t diagonal_length(const mps_crs *matrix) {
    return mps_min(matrix->graph->host.rows, matrix->graph->host.columns);
}

/* Fills the graph's cache of diagonal entries. */
static mps_status find_diagonal(const mps_crs *matrix) {
    mps_context *context = matrix->context;
    mps_graph *graph = matrix->graph;
    if (graph->diagonal)
        return MPS_SUCCESS;
    const int64_t rows = diagonal_length(matrix);
    int32_t *entries = NULL;
    MPS_TRY(MPS_ALLOCATE(context, "diagonal entries", MPS_SPACE_HOST, rows, &entries));
    graph->diagonal_rows = rows;
    for (int64_t row = rows - 1; row >= 0; row--) {
        entries[row] = (int32_t)mps_csr_find(&graph->host, row, row);
        if (entries[row] < 0)
            graph->diagonal_rows = row;
    }
    const mps_status status = MPS_MOVE(context, "diagonal entries", rows, &entries);
    if (status == MPS_SUCCESS)
        graph->diagonal = entries;
    else
        mps_memory_free(context, entries);
    return status;
}

mps_status mps_crs_get_diagonal(const mps_crs *matrix, const mps_vector *diagonal) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    MPS_TRY(mps_edit_check_output(matrix, "diagonal", diagonal, diagonal_length(matrix), 1));
    MPS_TRY(find_diagonal(matrix));
    mps_edit job = mps_edit_of(matrix);
    job.map = matrix->graph->diagonal;
    job.left = mps_operand_of(diagonal);
    const mps_lanes shape = {diagonal_length(matrix), diagonal->view.extent[MPS_MEMBERS],
                             matrix->values.members > 1 ? matrix->values.width : 0};
    return mps_edit_kernels_of(matrix)->get_diagonal(matrix->context, shape, &job);
}

static mps_status check_diagonal(const mps_crs *matrix) {
    MPS_TRY(mps_crs_check_not_affine(matrix, "a new diagonal"));
    MPS_TRY(find_diagonal(matrix));
    const int64_t row = matrix->graph->diagonal_rows;
    return row < diagonal_length(matrix) ? mps_fail_outside(matrix->context, row, row)
                                         : MPS_SUCCESS;
}

/* a_ii = keep a_ii + the vector's element or, without a vector, sigma. */
static mps_status change_diagonal(mps_crs *matrix, double keep, const mps_vector *diagonal,
                                  const mps_coefficient *sigma) {
    MPS_TRY(check_diagonal(matrix));
    const int64_t rows = diagonal_length(matrix);
    mps_edit job = mps_edit_of(matrix);
    job.map = matrix->graph->diagonal;
    job.beta.re = keep;
    MPS_TRY(sigma ? mps_edit_factor(matrix, "sigma", *sigma, &job.alpha)
                  : mps_edit_input(matrix, "diagonal", diagonal, rows, false, &job.alpha.each));
    matrix->storage->version++;
    return mps_edit_kernels_of(matrix)->set_diagonal(matrix->context, mps_crs_lanes(matrix, rows),
                                                     &job);
}

mps_status mps_crs_set_diagonal(mps_crs *matrix, const mps_vector *diagonal) {
    return MPS_ON_MATRIX(matrix, change_diagonal(matrix, 0, diagonal, NULL));
}

mps_status mps_crs_add_diagonal(mps_crs *matrix, const mps_vector *diagonal) {
    return MPS_ON_MATRIX(matrix, change_diagonal(matrix, 1, diagonal, NULL));
}

mps_status mps_crs_shift(mps_crs *matrix, mps_coefficient sigma) {
    return MPS_ON_MATRIX(matrix, change_diagonal(matrix, 1, NULL, &sigma));
}

static mps_status identity_minus(mps_coefficient gamma, const mps_crs *j, mps_crs *m) {
    mps_factor checked;
    mps_vector negated;
    mps_coefficient alpha = mps_complex(-gamma.re, -gamma.im);
    MPS_TRY(check_diagonal(m));
    MPS_TRY(mps_edit_factor(m, "gamma", gamma, &checked));
    if (gamma.per_member) {
        MPS_TRY(mps_vector_take(m->context, m->dtype, 1, 1,
                                gamma.per_member->view.extent[MPS_MEMBERS], &negated));
        MPS_TRY(
            mps_vector_axpby(m->context, mps_real(-1), gamma.per_member, mps_real(0), &negated));
        alpha = mps_per_member(&negated);
    }
    MPS_TRY(mps_edit_add(alpha, j, mps_real(0), m));
    return mps_crs_shift(m, mps_real(1));
}

mps_status mps_crs_identity_minus(mps_coefficient gamma, const mps_crs *j, mps_crs *m) {
    return MPS_ON_MATRIX(m, identity_minus(gamma, j, m));
}

static mps_status prepare_side(const mps_crs *matrix, const char *name, const mps_vector *side,
                               int64_t rows, mps_operand *operand) {
    if (!side)
        return MPS_SUCCESS;
    const mps_values *values = &matrix->values;
    MPS_TRY(mps_edit_input(matrix, name, side, rows, values->has_real_terms, operand));
    if (matrix->form != MPS_FORM_AFFINE)
        return MPS_SUCCESS;
    if (side->view.extent[MPS_MEMBERS] > 1 || values->members < values->stored_members)
        return mps_crs_check_not_affine(matrix, "a scaling that differs between members");
    if (mps_crs_stored_type(matrix) != matrix->dtype) /* real terms meet the real parts */
        operand->row_stride *= 2;
    return MPS_SUCCESS;
}

static mps_status scale_sides(mps_crs *matrix, const mps_vector *left, const mps_vector *right) {
    const mps_csr *csr = &matrix->graph->host;
    mps_edit job = mps_edit_of(matrix);
    MPS_TRY(prepare_side(matrix, "left", left, csr->rows, &job.left));
    MPS_TRY(prepare_side(matrix, "right", right, csr->columns, &job.right));
    if (mps_form_is_halved(matrix->form) && !mps_operands_coincide(&job.left, &job.right))
        return MPS_FAIL(matrix->context, MPS_ERROR_FORM,
                        "the matrix stores one triangle; scale both sides by the same vector, or "
                        "convert it to the general form first");
    const mps_view terms = mps_crs_terms(matrix);
    const mps_crs scaled = matrix->form == MPS_FORM_AFFINE ? mps_crs_over(matrix, &terms) : *matrix;
    job.a = scaled.values;
    matrix->storage->version++;
    return mps_edit_kernels_of(&scaled)->scale_sides(matrix->context,
                                                     mps_crs_lanes(&scaled, csr->rows), &job);
}

mps_status mps_crs_scale_sides(mps_crs *matrix, const mps_vector *left, const mps_vector *right) {
    return MPS_ON_MATRIX(matrix, scale_sides(matrix, left, right));
}

/* Each row's place in the list of conditions, or -1, where the context computes. */
static mps_status mark_fixed_rows(const mps_crs *matrix, const mps_dirichlet *conditions,
                                  const int32_t **marks) {
    mps_context *context = matrix->context;
    const mps_csr *csr = &matrix->graph->host;
    if (conditions->count < 0 || conditions->count > MPS_MAX_COUNT)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "count is %" PRId64 "; expected 0 to %d",
                        conditions->count, MPS_MAX_COUNT);
    if (conditions->count > 0)
        MPS_REQUIRE(context, conditions->rows);
    int32_t *place = NULL;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, csr->rows, &place));
    memset(place, -1, (size_t)csr->rows * sizeof *place);
    for (int32_t k = 0; k < conditions->count; k++) {
        const int64_t row = conditions->rows[k];
        if (mps_csr_find(csr, row, row) < 0)
            return mps_fail_outside(context, row, row);
        place[row] = k;
    }
    *marks = place;
    return MPS_SEND(context, csr->rows, marks);
}

static mps_status fix_rhs(const mps_crs *matrix, const mps_dirichlet *conditions,
                          const mps_vector *rhs, mps_edit job) {
    mps_context *context = matrix->context;
    const int64_t members = rhs->view.extent[MPS_MEMBERS];
    job.columns = rhs->view.extent[MPS_COLUMNS];
    MPS_TRY(mps_edit_check_output(matrix, "rhs", rhs, job.csr.rows, job.columns));
    job.right = mps_operand_of(rhs);
    if (conditions->values) {
        MPS_TRY(mps_sweep_check_input(context, "values", conditions->values, matrix->dtype,
                                      (int64_t[]){conditions->count, job.columns, members},
                                      "this call takes"));
        MPS_TRY(mps_sweep_detach(context, conditions->values, &rhs->view, &job.left));
    }
    return mps_edit_kernels_of(matrix)->fix_rhs(context, (mps_lanes){job.csr.rows, members, 0},
                                                &job);
}

static mps_status apply_dirichlet(mps_crs *matrix, const mps_dirichlet *conditions,
                                  const mps_vector *rhs) {
    mps_context *context = matrix->context;
    MPS_REQUIRE(context, conditions);
    mps_edit job = mps_edit_of(matrix);
    job.keeps_symmetry = conditions->keep_symmetry;
    MPS_TRY(mps_crs_check_shape(matrix, "Dirichlet rows need", job.csr.rows, job.csr.rows));
    MPS_TRY(mps_crs_check_not_affine(matrix, "Dirichlet rows"));
    if (mps_form_is_halved(matrix->form) && !conditions->keep_symmetry)
        return MPS_FAIL(context, MPS_ERROR_FORM,
                        "the matrix stores one triangle; set keep_symmetry, or convert it to the "
                        "general form first");
    MPS_TRY(mark_fixed_rows(matrix, conditions, &job.map));
    if (rhs)
        MPS_TRY(fix_rhs(matrix, conditions, rhs, job));
    matrix->storage->version++;
    return mps_edit_kernels_of(matrix)->fix_rows(context, mps_crs_lanes(matrix, job.csr.rows),
                                                 &job);
}

mps_status mps_crs_apply_dirichlet(mps_crs *matrix, const mps_dirichlet *conditions,
                                   const mps_vector *rhs) {
    return MPS_ON_MATRIX(matrix, apply_dirichlet(matrix, conditions, rhs));
}
