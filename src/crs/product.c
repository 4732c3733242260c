/* The product's entry points: checks the operands, brings them into the shape that the kernels
 * take, and runs the sums and their joins. */
#include "crs/kernels/product.h"
#include "crs/crs.h"
#include "exec/copy.h"

MPS_KERNEL_FAMILY(mps_product_kernels)
MPS_KERNEL_FAMILY(mps_join_kernels)

static bool transposes(mps_op op) {
    return op == MPS_OP_TRANSPOSE || op == MPS_OP_ADJOINT;
}

static mps_status check_config(mps_context *context, mps_device_config config) {
    if (config.blocks < 0 || config.vector_threads < 0 || config.row_threads < 0)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "the device config (%d blocks, %d vector threads, %d row threads) has a "
                        "negative field; the least is 0",
                        config.blocks, config.vector_threads, config.row_threads);
    if (mps_max(config.vector_threads, 1) * mps_max(config.row_threads, 1) > MPS_MAX_BLOCK_THREADS)
        return MPS_FAIL(
            context, MPS_ERROR_LIMIT,
            "%d vector threads x %d row threads is past the limit of %d threads a block",
            config.vector_threads, config.row_threads, MPS_MAX_BLOCK_THREADS);
    return MPS_SUCCESS;
}

static mps_status check_operands(const mps_crs *matrix, mps_op op, const mps_vector *x,
                                 const mps_vector *y) {
    mps_context *context = matrix->context;
    const mps_csr *csr = &matrix->graph->host;
    if ((unsigned)op > MPS_OP_CONJUGATE)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not an op", (int)op);
    MPS_TRY(mps_vector_check(context, "x", x, matrix->dtype));
    MPS_TRY(mps_vector_check(context, "y", y, matrix->dtype));
    MPS_TRY(mps_view_check_writable(context, "y", &y->view));
    const bool turned = transposes(op);
    MPS_TRY(mps_vector_check_extent(context, "x", x, MPS_ROWS, turned ? csr->rows : csr->columns,
                                    "op(A) takes"));
    MPS_TRY(mps_vector_check_extent(context, "y", y, MPS_ROWS, turned ? csr->columns : csr->rows,
                                    "op(A) gives"));
    const int64_t *extent = y->view.extent;
    if (matrix->values.members != 1 && matrix->values.members != extent[MPS_MEMBERS])
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "y has %" PRId64 " members, but the matrix has %d", extent[MPS_MEMBERS],
                        matrix->values.members);
    MPS_TRY(mps_vector_check_extent(context, "x", x, MPS_COLUMNS, extent[MPS_COLUMNS], "y has"));
    MPS_TRY(mps_vector_check_extent(context, "x", x, MPS_MEMBERS, extent[MPS_MEMBERS], "y has"));
    const mps_view lent = mps_crs_exposed(matrix);
    if (mps_view_overlap(&lent, &y->view))
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "y overlaps the matrix's values");
    return MPS_SUCCESS;
}

static void exchange(int64_t *a, int64_t *b) {
    const int64_t old = *a;
    *a = *b;
    *b = old;
}

/* With one member, the columns can fill the lanes instead. */
static void turn_columns_into_members(mps_vector *x, mps_vector *y, mps_product *job) {
    mps_view *views[] = {&x->view, &y->view};
    mps_operand *factors[] = {&job->alpha.each, &job->beta.each};
    for (int k = 0; k < 2; k++) {
        exchange(&views[k]->extent[MPS_COLUMNS], &views[k]->extent[MPS_MEMBERS]);
        exchange(&views[k]->stride[MPS_COLUMNS], &views[k]->stride[MPS_MEMBERS]);
        exchange(&factors[k]->column_stride, &factors[k]->member_stride);
    }
}

/* The kernels read each row of x many times, so it pays to lay it out for them first. */
static mps_status prepare_x(mps_context *context, const mps_vector *x, const mps_vector *y,
                            mps_product *job) {
    const int64_t members = y->view.extent[MPS_MEMBERS];
    job->x = mps_operand_of(x);
    job->x_rows = x->view.extent[MPS_ROWS];
    if ((members == 1 || job->x.member_stride == 1) && !mps_view_overlap(&x->view, &y->view))
        return MPS_SUCCESS;
    mps_vector copy;
    MPS_TRY(mps_vector_take(context, x->view.dtype, job->x_rows, job->columns, members, &copy));
    job->x = mps_operand_of(&copy);
    return mps_view_copy_trusted(context, &copy.view, &x->view);
}

/* One matrix for all members is the affine form with one term and no coefficients. */
static mps_status broadcast_values(const mps_crs *matrix, int64_t members, mps_values *values) {
    mps_context *context = matrix->context;
    const int64_t entries = matrix->graph->host.entries;
    mps_view term =
        mps_view_packed(context, matrix->values.data, context->space, matrix->dtype, 1, &entries);
    if (matrix->form != MPS_FORM_GENERAL || matrix->values.is_narrow ||
        matrix->values.stored_members > 1) {
        MPS_TRY(mps_view_take(context, &term));
        MPS_TRY(mps_crs_get_members(matrix, 0, &term));
    }
    *values = (mps_values){.data = term.data,
                           .slots = entries,
                           .width = (int32_t)members,
                           .stored_members = (int32_t)members,
                           .members = (int32_t)members,
                           .terms = 1,
                           .has_real_terms = !mps_is_complex(matrix->dtype)};
    return MPS_SUCCESS;
}

static mps_status sum_and_join(const mps_crs *matrix, mps_walk walk, mps_product *job,
                               mps_device_config config) {
    mps_context *context = matrix->context;
    const int64_t members = job->values.members;
    const mps_traversal *traversal = NULL;
    MPS_TRY(mps_graph_traversal(matrix->graph, walk, &traversal));
    job->runs = traversal->runs;
    if (traversal->partials) {
        mps_vector partials;
        MPS_TRY(mps_vector_take(context, matrix->dtype, traversal->partials, job->columns, members,
                                &partials));
        job->partials = mps_operand_of(&partials);
    }
    MPS_TRY(mps_product_kernels_for(context, matrix->dtype)->sum_runs(context, job, config));
    for (int level = 0; level < traversal->levels; level++) {
        const int64_t *begin = &traversal->level_begin[level];
        const mps_lanes joins = {.rows = begin[1] - begin[0], .members = members};
        job->runs.list = traversal->joins + begin[0];
        MPS_TRY(mps_join_kernels_for(context, matrix->dtype)->join_partials(context, joins, job));
    }
    return MPS_SUCCESS;
}

static mps_status multiply(const mps_crs *matrix, mps_op op, mps_product *job,
                           mps_device_config config) {
    job->conjugates = op == MPS_OP_ADJOINT || op == MPS_OP_CONJUGATE;
    if (job->values.slot_of) { /* its transpose is itself, or its conjugate */
        job->conjugates ^= transposes(op) && job->values.is_hermitian;
        return sum_and_join(matrix, MPS_WALK_HALVES, job, config);
    }
    if (!transposes(op))
        return sum_and_join(matrix, MPS_WALK_ROWS, job, config);
    const mps_product_kernels *kernels = mps_product_kernels_for(matrix->context, matrix->dtype);
    if (kernels->spread) {
        const mps_traversal *rows = NULL;
        MPS_TRY(mps_graph_traversal(matrix->graph, MPS_WALK_ROWS, &rows));
        job->runs = rows->runs;
        if (kernels->spread(matrix->context, job))
            return MPS_SUCCESS;
    }
    return sum_and_join(matrix, MPS_WALK_COLUMNS, job, config);
}

static mps_status apply(const mps_crs *matrix, mps_op op, mps_coefficient alpha, mps_vector x,
                        mps_coefficient beta, mps_vector y, mps_device_config config) {
    mps_context *context = matrix->context;
    mps_product job = {0};
    MPS_TRY(mps_factor_prepare(context, "alpha", alpha, &y, &job.alpha));
    MPS_TRY(mps_factor_prepare(context, "beta", beta, &y, &job.beta));
    if (mps_view_count(&y.view) == 0)
        return MPS_SUCCESS;
    if (y.view.extent[MPS_MEMBERS] == 1)
        turn_columns_into_members(&x, &y, &job);
    job.scales = !mps_factor_equals(&job.alpha, 1) || !mps_factor_equals(&job.beta, 0);
    job.columns = (int32_t)y.view.extent[MPS_COLUMNS];
    job.y = mps_operand_of(&y);
    job.y_rows = y.view.extent[MPS_ROWS];
    const int64_t members = y.view.extent[MPS_MEMBERS];
    if (members == 1)
        job.y.member_stride = 1;
    job.values = matrix->values;
    if (matrix->values.members != members)
        MPS_TRY(broadcast_values(matrix, members, &job.values));
    MPS_TRY(prepare_x(context, &x, &y, &job));
    return multiply(matrix, op, &job, config);
}

mps_status mps_crs_apply(const mps_crs *matrix, mps_op op, mps_coefficient alpha,
                         const mps_vector *x, mps_coefficient beta, const mps_vector *y,
                         const mps_device_config *config) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    const mps_device_config chosen = config ? *config : (mps_device_config){0};
    MPS_TRY(check_config(matrix->context, chosen));
    MPS_TRY(check_operands(matrix, op, x, y));
    return MPS_IN_WORKSPACE(matrix->context, apply(matrix, op, alpha, *x, beta, *y, chosen));
}

mps_status mps_crs_multiply_with(const mps_crs *matrix, const mps_vector *x, const mps_vector *y,
                                 const mps_device_config *config) {
    return mps_crs_apply(matrix, MPS_OP_NONE, mps_real(1), x, mps_real(0), y, config);
}

mps_status mps_crs_multiply(const mps_crs *matrix, const mps_vector *x, const mps_vector *y) {
    return mps_crs_multiply_with(matrix, x, y, NULL);
}
