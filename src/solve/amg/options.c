/* Multigrid's options: their checks and defaults, and the copy of the near-null space. */
#include "exec/copy.h"
#include "solve/amg/amg.h"
#include <math.h>

enum {
    MOST_SWEEPS = 100,
    /* A second sweep saves a third of the iterations; a third saves about what it costs. */
    DEFAULT_SWEEPS = 2,
    /* A further level costs less than the serial steps of substitution on more rows than this. */
    DEFAULT_COARSE_ROWS = 100
};

/* Above the 1/4 of the corners in a bilinear stencil that is strong along one axis only, and below
 * the 1/2 of those in an isotropic trilinear one. */
static const double DEFAULT_STRENGTH = 0.3;

static mps_status check_numbers(const mps_solver *solver, const mps_amg_options *options) {
    mps_context *context = solver->context;
    if ((unsigned)options->smoother > MPS_SMOOTHER_JACOBI)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not a smoother",
                        (int)options->smoother);
    if (!(options->strength >= 0 && options->strength <= 1))
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "amg.strength is %g; it must be up to 1, or 0 for the default",
                        options->strength);
    MPS_TRY(mps_check_option(context, "amg.sweeps", options->sweeps, MOST_SWEEPS));
    MPS_TRY(mps_check_option(context, "amg.coarse_rows", options->coarse_rows, MPS_MAX_COUNT));
    MPS_TRY(mps_check_option(context, "amg.max_levels", options->max_levels, MPS_AMG_MAX_LEVELS));
    MPS_TRY(mps_check_option(context, "amg.block_size", options->block_size, MPS_AMG_MAX_VECTORS));
    if (options->block_size > 1 && solver->rows % options->block_size != 0)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "amg.block_size is %d, which does not divide the %" PRId64 " rows",
                        options->block_size, solver->rows);
    return MPS_SUCCESS;
}

static mps_status check_null_space(const mps_solver *solver, const mps_view *given) {
    mps_context *context = solver->context;
    MPS_TRY(mps_view_check(context, "amg.near_null_space", given));
    MPS_TRY(mps_check_conversion(context, "amg.near_null_space", solver->dtype, given->dtype));
    const int64_t vectors = given->rank == 2 ? given->extent[1] : 1;
    if (given->rank < 1 || given->rank > 2 || given->extent[0] != solver->rows || vectors < 1 ||
        vectors > MPS_AMG_MAX_VECTORS)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "amg.near_null_space has rank %d, %" PRId64 " rows and %" PRId64
                        " vectors; expected %" PRId64 " rows and 1 to %d vectors",
                        given->rank, given->extent[0], vectors, solver->rows, MPS_AMG_MAX_VECTORS);
    return MPS_SUCCESS;
}

static mps_status normalise(mps_context *context, const mps_view *vectors, int64_t index) {
    const int64_t parts = 1 + mps_is_complex(vectors->dtype);
    const int64_t step = vectors->extent[1] * parts;
    double *values = (double *)vectors->data + index * parts;
    double largest = 0;
    for (int64_t k = 0; k < vectors->extent[0] * parts; k++) {
        const double size = fabs(values[k / parts * step + k % parts]);
        if (!isfinite(size))
            return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                            "amg.near_null_space is not finite in row %" PRId64
                            " of vector %" PRId64,
                            k / parts, index);
        largest = fmax(largest, size);
    }
    for (int64_t k = 0; k < vectors->extent[0] * parts && largest > 0; k++)
        values[k / parts * step + k % parts] /= largest;
    return MPS_SUCCESS;
}

static mps_status copy_null_space(mps_solver *solver, mps_view given) {
    mps_context *context = solver->context;
    MPS_TRY(check_null_space(solver, &given));
    given.extent[1] = given.rank == 2 ? given.extent[1] : 1;
    given.rank = 2;
    const mps_view_spec spec = {.label = "near-null space",
                                .dtype = mps_scalar_type(mps_is_complex(solver->dtype), true),
                                .rank = 2,
                                .extent = {given.extent[0], given.extent[1]},
                                .space = MPS_SPACE_HOST};
    MPS_TRY(mps_view_create(context, &spec, &solver->near_null_space));
    MPS_TRY(mps_view_copy(context, &solver->near_null_space, &given));
    for (int64_t index = 0; index < given.extent[1]; index++)
        MPS_TRY(normalise(context, &solver->near_null_space, index));
    solver->options.amg.near_null_space = &solver->near_null_space;
    return MPS_SUCCESS;
}

mps_status mps_amg_adopt_options(mps_solver *solver) {
    mps_amg_options *options = &solver->options.amg;
    MPS_TRY(check_numbers(solver, options));
    options->sweeps = options->sweeps ? options->sweeps : DEFAULT_SWEEPS;
    options->strength = options->strength > 0 ? options->strength : DEFAULT_STRENGTH;
    options->coarse_rows = options->coarse_rows ? options->coarse_rows : DEFAULT_COARSE_ROWS;
    options->max_levels = options->max_levels ? options->max_levels : MPS_AMG_MAX_LEVELS;
    options->block_size = options->block_size ? options->block_size : 1;
    return options->near_null_space ? copy_null_space(solver, *options->near_null_space)
                                    : MPS_SUCCESS;
}
