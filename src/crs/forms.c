/* Affine matrices, and conversions between forms, types and storages. */
#include "crs/crs.h"
#include "exec/copy.h"

mps_view mps_crs_terms(const mps_crs *matrix) {
    const mps_values *values = &matrix->values;
    return mps_view_packed(matrix->context, values->data, matrix->context->space,
                           mps_crs_stored_type(matrix), 2,
                           (int64_t[]){values->slots, values->terms});
}

mps_view mps_crs_coefficients(const mps_crs *matrix) {
    const mps_values *values = &matrix->values;
    const mps_view all =
        mps_view_packed(matrix->context, values->coefficients, matrix->context->space,
                        matrix->dtype, 2, (int64_t[]){values->terms, values->stored_members});
    return mps_view_part(&all, 1, values->first, values->members);
}

static mps_status check_coefficients(mps_context *context, const mps_view *coefficients,
                                     int64_t terms) {
    MPS_TRY(mps_view_check(context, "coefficients", coefficients));
    if (coefficients->rank != 2)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "coefficients has rank %d; expected the axes (terms, members)",
                        coefficients->rank);
    if (coefficients->extent[0] != terms)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "%" PRId64 " coefficients a member were given, but there are %" PRId64
                        " terms",
                        coefficients->extent[0], terms);
    return MPS_SUCCESS;
}

mps_status mps_crs_set_coefficients(mps_crs *matrix, const mps_view *coefficients) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    mps_context *context = matrix->context;
    if (matrix->form != MPS_FORM_AFFINE)
        return MPS_FAIL(context, MPS_ERROR_FORM, "only an affine matrix has coefficients");
    MPS_TRY(check_coefficients(context, coefficients, matrix->values.terms));
    MPS_TRY(mps_check_conversion(context, "coefficients", matrix->dtype, coefficients->dtype));
    if (coefficients->extent[1] != matrix->values.members && coefficients->extent[1] != 1)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "coefficients has %" PRId64 " members, but the matrix has %d",
                        coefficients->extent[1], matrix->values.members);
    const mps_view stored = mps_crs_coefficients(matrix);
    MPS_TRY(mps_view_copy_trusted(context, &stored, coefficients));
    matrix->storage->version++;
    return MPS_SUCCESS;
}

static mps_status create_affine(const mps_crs *terms, const mps_view *coefficients,
                                mps_crs **made) {
    MPS_TRY(check_coefficients(terms->context, coefficients, terms->values.members));
    const mps_dtype dtype =
        mps_scalar_type(mps_is_complex(terms->dtype) || mps_is_complex(coefficients->dtype),
                        mps_is_double(terms->dtype) || mps_is_double(coefficients->dtype));
    MPS_TRY(mps_crs_create_blank_affine(terms->graph, coefficients->extent[1], dtype,
                                        terms->values.members, !mps_is_complex(terms->dtype),
                                        made));
    MPS_TRY(mps_crs_set_coefficients(*made, coefficients));
    const mps_view stored = mps_crs_terms(*made);
    return mps_crs_get_members(terms, 0, &stored);
}

mps_status mps_crs_create_affine(const mps_crs *terms, const mps_view *coefficients,
                                 mps_crs **matrix) {
    if (!terms)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(terms->context, matrix);
    mps_crs *made = NULL;
    const mps_status status = create_affine(terms, coefficients, &made);
    return mps_crs_finish(status, made, matrix);
}

static mps_status convert_to_affine(const mps_crs *matrix, const mps_crs_options *options,
                                    mps_crs **made) {
    mps_context *context = matrix->context;
    const mps_values *values = &matrix->values;
    if (matrix->form != MPS_FORM_AFFINE)
        return MPS_FAIL(context, MPS_ERROR_FORM,
                        "only an affine matrix converts to the affine form; "
                        "make one from its terms with mps_crs_create_affine");
    if (options->float_storage)
        return MPS_FAIL(context, MPS_ERROR_FORM, "the affine form has no float storage");
    MPS_TRY(mps_crs_create_blank_affine(matrix->graph, values->members, options->dtype,
                                        values->terms, values->has_real_terms, made));
    const mps_view coefficients = mps_crs_coefficients(matrix);
    MPS_TRY(mps_crs_set_coefficients(*made, &coefficients));
    const mps_view to = mps_crs_terms(*made);
    const mps_view from = mps_crs_terms(matrix);
    return mps_view_copy_trusted(context, &to, &from);
}

static mps_status convert(const mps_crs *matrix, const mps_crs_options *options, mps_crs **made) {
    MPS_TRY(mps_check_conversion(matrix->context, "the matrix", options->dtype, matrix->dtype));
    if (options->form == MPS_FORM_AFFINE)
        return convert_to_affine(matrix, options, made);
    /* A matrix that takes one triangle as its input goes on doing so, if it can. */
    mps_graph *graph = mps_form_is_halved(options->form) ? matrix->input_graph : matrix->graph;
    MPS_TRY(mps_crs_create_blank(graph, matrix->values.members, options, made));
    return mps_crs_copy_members(*made, matrix);
}

mps_status mps_crs_convert(const mps_crs *matrix, const mps_crs_options *options,
                           mps_crs **converted) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(matrix->context, converted);
    *converted = NULL;
    MPS_REQUIRE(matrix->context, options);
    mps_crs *made = NULL;
    const mps_status status = convert(matrix, options, &made);
    return mps_crs_finish(status, made, converted);
}
