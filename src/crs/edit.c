/* The checks of the operands of operations on whole matrices. */
#include "crs/edit.h"
#include "exec/copy.h"

mps_edit mps_edit_of(const mps_crs *matrix) {
    return (mps_edit){.a = matrix->values,
                      .csr = matrix->graph->device,
                      .pairs =
                          mps_form_is_halved(matrix->form) ? matrix->graph->halves->pairs : NULL};
}

mps_crs mps_crs_over(const mps_crs *like, const mps_view *array) {
    const int32_t members = (int32_t)array->extent[1];
    mps_crs matrix = mps_crs_part(like, 0, members);
    matrix.dtype = array->dtype;
    matrix.form = MPS_FORM_GENERAL;
    matrix.values = (mps_values){.data = array->data,
                                 .slots = array->extent[0],
                                 .width = members,
                                 .stored_members = members,
                                 .members = members};
    return matrix;
}

/* Waits for the device. */
static mps_status check_real(mps_context *context, const char *name, const mps_vector *vector) {
    if (!mps_is_complex(vector->view.dtype))
        return MPS_SUCCESS;
    const mps_vector parts = mps_vector_parts(vector, 1);
    const int64_t members = parts.view.extent[MPS_MEMBERS];
    mps_vector largest = {mps_view_packed(context, NULL, MPS_SPACE_HOST, parts.view.dtype, 3,
                                          (int64_t[]){1, 1, members})};
    MPS_TRY(mps_view_take(context, &largest.view));
    MPS_TRY(mps_vector_norm(context, MPS_NORM_MAX, &parts, &largest));
    for (int64_t member = 0; member < members; member++)
        if (mps_scalar_read(mps_view_part(&largest.view, MPS_MEMBERS, member, 1).data,
                            parts.view.dtype)
                .re != 0)
            return MPS_FAIL(context, MPS_ERROR_FORM,
                            "%s is not real in member %" PRId64
                            "; convert the matrix to the general form first",
                            name, member);
    return MPS_SUCCESS;
}

mps_status mps_edit_factor(const mps_crs *matrix, const char *name, mps_coefficient coefficient,
                           mps_factor *factor) {
    mps_context *context = matrix->context;
    const mps_vector exposed = {mps_crs_exposed(matrix)};
    MPS_TRY(mps_factor_prepare(context, name, coefficient, &exposed, factor));
    if (!matrix->values.is_hermitian)
        return MPS_SUCCESS;
    if (coefficient.per_member)
        return check_real(context, name, coefficient.per_member);
    if (coefficient.im == 0)
        return MPS_SUCCESS;
    return MPS_FAIL(context, MPS_ERROR_FORM,
                    "%s is not real; convert the matrix to the general form first", name);
}

mps_status mps_edit_input(const mps_crs *matrix, const char *name, const mps_vector *vector,
                          int64_t rows, bool must_be_real, mps_operand *operand) {
    mps_context *context = matrix->context;
    const mps_view exposed = mps_crs_exposed(matrix);
    MPS_TRY(mps_sweep_check_input(context, name, vector, matrix->dtype,
                                  (int64_t[]){rows, 1, matrix->values.members},
                                  "the matrix takes"));
    if (must_be_real || matrix->values.is_hermitian)
        MPS_TRY(check_real(context, name, vector));
    return mps_sweep_detach(context, vector, &exposed, operand);
}

mps_status mps_edit_check_output(const mps_crs *matrix, const char *name, const mps_vector *vector,
                                 int64_t rows, int64_t columns) {
    mps_context *context = matrix->context;
    MPS_TRY(mps_sweep_check_lead(context, name, vector, true));
    const int64_t members = vector->view.extent[MPS_MEMBERS];
    MPS_TRY(mps_sweep_check_input(context, name, vector, matrix->dtype,
                                  (int64_t[]){rows, columns, members}, "the matrix takes"));
    if (matrix->values.members != 1 && matrix->values.members != members)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "%s has %" PRId64 " members, but the matrix has %d", name, members,
                        matrix->values.members);
    const mps_view exposed = mps_crs_exposed(matrix);
    if (mps_view_overlap(&vector->view, &exposed))
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s overlaps the matrix's values", name);
    return MPS_SUCCESS;
}
