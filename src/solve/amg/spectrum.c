/* Runs the Lanczos steps behind a spectral bound. */
#include "solve/amg/spectrum.h"
#include "solve/amg/kernels/spectrum.h"
#include <mpsparse/blas.h>
#include <mpsparse/product.h>

MPS_KERNEL_FAMILY(mps_spectrum_kernels)

static mps_status iterate(const mps_crs *matrix, mps_lanczos *job, const mps_vector u[2],
                          const mps_vector *product) {
    mps_context *context = matrix->context;
    const mps_spectrum_kernels *kernels = mps_spectrum_kernels_for(context, matrix->dtype);
    mps_step shape = {.rows = matrix->graph->host.rows, .members = matrix->values.members};
    /* All members start alike, so that none depends on its place in the ensemble. */
    const mps_vector random = {mps_view_packed(context, product->view.data, context->space,
                                               matrix->dtype, 3, (int64_t[]){shape.rows, 1, 1})};
    MPS_TRY(mps_vector_fill_random(context, 1, &random));
    job->product = mps_operand_of(&random);
    job->u = mps_operand_of(&u[0]);
    MPS_TRY(kernels->start(context, shape, job));
    job->product = mps_operand_of(product);
    shape.is_flat = shape.members > 1;
    for (const int64_t steps = mps_min(MPS_LANCZOS_STEPS, shape.rows); job->step < steps;
         job->step++) {
        job->u = mps_operand_of(&u[job->step % 2]);
        job->other = mps_operand_of(&u[1 - job->step % 2]);
        MPS_TRY(mps_crs_multiply(matrix, &u[job->step % 2], product));
        MPS_TRY(kernels->project(context, shape, job));
        if (job->step + 1 < steps)
            MPS_TRY(kernels->advance(context, shape, job));
    }
    return kernels->conclude(context, (mps_lanes){.rows = 1, .members = shape.members}, job);
}

mps_status mps_spectrum_tighten(const mps_crs *matrix, const mps_vector *bound) {
    const int64_t rows = matrix->graph->host.rows;
    if (rows == 0)
        return MPS_SUCCESS;
    mps_vector taken[5];
    for (int k = 0; k < 5; k++)
        MPS_TRY(mps_vector_take(matrix->context, matrix->dtype, k < 3 ? rows : MPS_LANCZOS_STEPS, 1,
                                matrix->values.members, &taken[k]));
    mps_lanczos job = {.alpha = mps_operand_of(&taken[3]),
                       .beta = mps_operand_of(&taken[4]),
                       .bound = mps_operand_of(bound)};
    return iterate(matrix, &job, taken, &taken[2]);
}
