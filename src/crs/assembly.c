/* Opening a matrix to users' kernels, and closing it again. */
#include "crs/crs.h"
#include "mpvector/share.h"
#include <mpsparse/assembly.h>

static mps_status set_open(mps_crs *matrix, bool is_open) {
    const mps_assembly_log log = {.is_open = is_open};
    mps_context *context = matrix->context;
    return mps_memory_copy(context, matrix->log, context->space, &log, MPS_SPACE_HOST, sizeof log);
}

mps_status mps_assembly_begin(mps_crs *matrix, mps_assembly *assembly) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    mps_context *context = matrix->context;
    MPS_REQUIRE(context, assembly);
    if (matrix->form == MPS_FORM_AFFINE)
        return MPS_FAIL(context, MPS_ERROR_FORM,
                        "an affine matrix has no entries to assemble; convert it to the general "
                        "form with mps_crs_convert, or assemble its terms");
    if (matrix->is_assembling)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "the matrix is being assembled already; call mps_assembly_end first");
    if (!matrix->log)
        MPS_TRY(MPS_ALLOCATE(context, "assembly log", context->space, 1, &matrix->log));
    if (!matrix->storage->locks && !mps_on_gpu(context))
        MPS_TRY(MPS_ALLOCATE_ZEROED(context, "assembly locks", MPS_SPACE_HOST, MPS_ASSEMBLY_LOCKS,
                                    &matrix->storage->locks));
    MPS_TRY(set_open(matrix, true));
    matrix->is_assembling = true;
    *assembly = (mps_assembly){
        .csr = matrix->graph->device,
        .values = matrix->values,
        .dtype = matrix->dtype,
        .space = context->space,
        .log = matrix->log,
        .locks = matrix->storage->locks,
        .matrix = matrix,
    };
    return MPS_SUCCESS;
}

mps_status mps_assembly_end(mps_assembly *assembly) {
    if (!assembly || !assembly->matrix)
        return MPS_ERROR_ARGUMENT;
    mps_crs *matrix = assembly->matrix;
    if (!matrix->is_assembling)
        return MPS_FAIL(matrix->context, MPS_ERROR_ARGUMENT, "the assembly has ended already");
    matrix->is_assembling = false;
    matrix->storage->version++;
    const mps_status status = mps_mp_fault_fetch(matrix->context, &matrix->log->fault);
    MPS_TRY(set_open(matrix, false));
    return status;
}
