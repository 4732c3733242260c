/* The BLAS calls that write a vector. */
#include "exec/copy.h"
#include "mpvector/sweep.h"
#include <mpsparse/blas.h>

static const mps_update_kernels *kernels_for(const mps_context *context, const mps_vector *output) {
    return mps_update_kernels_for(context, output->view.dtype);
}

/* Checks the output, and starts a job that writes it. */
static mps_status begin(mps_context *context, const char *name, const mps_vector *output,
                        mps_blas_job *job) {
    MPS_TRY(mps_sweep_check_lead(context, name, output, true));
    const int64_t bytes =
        mps_view_count(&output->view) * (int64_t)mps_dtype_size(output->view.dtype);
    *job = (mps_blas_job){.z = mps_operand_of(output), .streams = bytes >= MPS_STREAMED_BYTES};
    return MPS_SUCCESS;
}

/* An input that is the output itself needs no copy, as each element is read before it is written.
 */
static mps_status prepare_input(mps_context *context, const char *name, const mps_vector *input,
                                const mps_vector *output, mps_operand *operand) {
    const mps_view *like = &output->view;
    MPS_TRY(
        mps_sweep_check_input(context, name, input, like->dtype, like->extent, "the output has"));
    *operand = mps_operand_of(input);
    const mps_operand written = mps_operand_of(output);
    if (mps_operands_coincide(operand, &written))
        return MPS_SUCCESS;
    return mps_sweep_detach(context, input, like, operand);
}

static mps_status fill(mps_context *context, mps_coefficient value, const mps_vector *y) {
    mps_blas_job job;
    MPS_TRY(begin(context, "y", y, &job));
    MPS_TRY(mps_factor_prepare(context, "value", value, y, &job.alpha));
    return mps_sweep(context, kernels_for(context, y)->fill, y->view.extent, job);
}

mps_status mps_vector_fill(mps_context *context, mps_coefficient value, const mps_vector *y) {
    return MPS_IN_WORKSPACE(context, fill(context, value, y));
}

mps_status mps_vector_fill_random(mps_context *context, uint64_t seed, const mps_vector *y) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    mps_blas_job job;
    MPS_TRY(begin(context, "y", y, &job));
    const int64_t *extent = y->view.extent;
    job.seed = seed;
    job.y = (mps_operand){NULL, extent[MPS_COLUMNS] * extent[MPS_MEMBERS], extent[MPS_MEMBERS], 1};
    return mps_sweep(context, kernels_for(context, y)->fill_random, extent, job);
}

mps_status mps_vector_copy(mps_context *context, const mps_vector *x, const mps_vector *y) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, x);
    MPS_REQUIRE(context, y);
    for (int axis = MPS_ROWS; axis <= MPS_MEMBERS; axis++)
        MPS_TRY(mps_vector_check_extent(context, "x", x, axis, y->view.extent[axis], "y has"));
    return mps_view_copy(context, &y->view, &x->view);
}

/* Runs z = alpha x + beta y without reading a vector whose shared factor is zero. */
static mps_status combine(mps_context *context, const mps_vector *output, mps_blas_job job) {
    const mps_update_kernels *kernels = kernels_for(context, output);
    if (mps_factor_equals(&job.alpha, 0))
        job = (mps_blas_job){.x = job.y, .z = job.z, .alpha = job.beta, .streams = job.streams};
    if (!mps_factor_equals(&job.beta, 0))
        return mps_sweep(context, kernels->axpby, output->view.extent, job);
    if (mps_factor_equals(&job.alpha, 1) && mps_operands_coincide(&job.x, &job.z))
        return MPS_SUCCESS;
    return mps_sweep(context, mps_factor_equals(&job.alpha, 0) ? kernels->fill : kernels->scale,
                     output->view.extent, job);
}

static mps_status axpby(mps_context *context, mps_coefficient alpha, const mps_vector *x,
                        mps_coefficient beta, const mps_vector *y) {
    mps_blas_job job;
    MPS_TRY(begin(context, "y", y, &job));
    MPS_TRY(prepare_input(context, "x", x, y, &job.x));
    MPS_TRY(mps_factor_prepare(context, "alpha", alpha, y, &job.alpha));
    MPS_TRY(mps_factor_prepare(context, "beta", beta, y, &job.beta));
    job.y = job.z;
    return combine(context, y, job);
}

mps_status mps_vector_axpby(mps_context *context, mps_coefficient alpha, const mps_vector *x,
                            mps_coefficient beta, const mps_vector *y) {
    return MPS_IN_WORKSPACE(context, axpby(context, alpha, x, beta, y));
}

mps_status mps_vector_scale(mps_context *context, mps_coefficient alpha, const mps_vector *y) {
    return mps_vector_axpby(context, alpha, y, mps_real(0), y);
}

static mps_status multiply(mps_context *context, const mps_vector *x, const mps_vector *y,
                           const mps_vector *z) {
    mps_blas_job job;
    MPS_TRY(begin(context, "z", z, &job));
    MPS_TRY(prepare_input(context, "x", x, z, &job.x));
    MPS_TRY(prepare_input(context, "y", y, z, &job.y));
    return mps_sweep(context, kernels_for(context, z)->multiply, z->view.extent, job);
}

mps_status mps_vector_multiply(mps_context *context, const mps_vector *x, const mps_vector *y,
                               const mps_vector *z) {
    return MPS_IN_WORKSPACE(context, multiply(context, x, y, z));
}

static mps_status reciprocal(mps_context *context, const mps_vector *x, const mps_vector *y) {
    mps_blas_job job;
    MPS_TRY(begin(context, "y", y, &job));
    MPS_TRY(prepare_input(context, "x", x, y, &job.x));
    return mps_sweep(context, kernels_for(context, y)->reciprocal, y->view.extent, job);
}

mps_status mps_vector_reciprocal(mps_context *context, const mps_vector *x, const mps_vector *y) {
    return MPS_IN_WORKSPACE(context, reciprocal(context, x, y));
}

static mps_status add_columns(mps_context *context, mps_coefficient alpha, const mps_vector *basis,
                              const mps_vector *weights, mps_coefficient beta,
                              const mps_vector *y) {
    mps_blas_job job;
    MPS_TRY(begin(context, "y", y, &job));
    MPS_REQUIRE(context, basis);
    const mps_view *like = &y->view;
    const int64_t columns = basis->view.extent[MPS_COLUMNS];
    const int64_t members = like->extent[MPS_MEMBERS];
    MPS_TRY(mps_vector_check_extent(context, "y", y, MPS_COLUMNS, 1, "this call takes"));
    MPS_TRY(mps_sweep_check_input(context, "basis", basis, like->dtype,
                                  (int64_t[]){like->extent[MPS_ROWS], columns, members}, "y has"));
    MPS_TRY(mps_sweep_check_input(context, "weights", weights, like->dtype,
                                  (int64_t[]){1, columns, members}, "this call takes"));
    MPS_TRY(mps_factor_prepare(context, "alpha", alpha, y, &job.alpha));
    MPS_TRY(mps_factor_prepare(context, "beta", beta, y, &job.beta));
    MPS_TRY(mps_sweep_detach(context, basis, like, &job.x));
    MPS_TRY(mps_sweep_detach(context, weights, like, &job.each));
    job.y = job.z;
    if (columns == 0)
        return combine(context, y, (mps_blas_job){.y = job.y, .z = job.z, .beta = job.beta});
    return mps_sweep_basis(context, kernels_for(context, y)->add_columns, like->dtype,
                           (int64_t[]){like->extent[MPS_ROWS], columns, members}, job);
}

mps_status mps_vector_add_columns(mps_context *context, mps_coefficient alpha,
                                  const mps_vector *basis, const mps_vector *weights,
                                  mps_coefficient beta, const mps_vector *y) {
    return MPS_IN_WORKSPACE(context, add_columns(context, alpha, basis, weights, beta, y));
}
