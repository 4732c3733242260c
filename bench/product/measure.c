/* Builds a case's matrix and operands, and times calls on them. */
#include "product/measure.h"
#include <math.h>

typedef struct {
    const product_case *chosen;
    mps_crs *matrix;
    mps_view source; /* the values, or an affine matrix's coefficients */
    mps_vector x, y;
} trial;

static mps_status multiply(void *state) {
    const trial *job = state;
    return mps_crs_apply(job->matrix, (mps_op)job->chosen->op, mps_real(1), &job->x, mps_real(0),
                         &job->y, &job->chosen->config);
}

static mps_status set_values(void *state) {
    const trial *job = state;
    return mps_crs_set_values(job->matrix, &job->source);
}

static mps_status set_coefficients(void *state) {
    const trial *job = state;
    return mps_crs_set_coefficients(job->matrix, &job->source);
}

static mps_status create_matrix(const product_problem *problem, trial *job) {
    const product_case *chosen = job->chosen;
    mps_graph *graph = problem->workload->graph;
    if (chosen->storage == STORAGE_LENT)
        return mps_crs_borrow(graph, &job->source, &job->matrix);
    if (chosen->form == MPS_FORM_AFFINE) {
        mps_crs *terms = NULL;
        mps_status status = mps_crs_borrow(graph, &problem->terms, &terms);
        if (status == MPS_SUCCESS)
            status = mps_crs_create_affine(terms, &job->source, &job->matrix);
        mps_crs_destroy(terms);
        return status;
    }
    const mps_crs_options options = {.dtype = (mps_dtype)chosen->dtype,
                                     .form = (mps_form)chosen->form,
                                     .float_storage = chosen->storage == STORAGE_FLOAT};
    const mps_status status = mps_crs_create(graph, chosen->members, &options, &job->matrix);
    return status == MPS_SUCCESS ? set_values(job) : status;
}

static int64_t bytes_moved(const trial *job, const mps_crs_info *info) {
    if (job->chosen->call == CALL_SET_COEFFICIENTS)
        return 2 * bench_bytes_of(&job->source);
    if (job->chosen->call == CALL_SET_VALUES)
        return bench_bytes_of(&job->source) + info->value_bytes;
    /* The library's row offsets have 8 bytes, which the floor does not allow for. */
    const int64_t indices = info->index_bytes - 4 * (info->rows + 1);
    return info->value_bytes + indices + bench_bytes_of(&job->x.view) +
           bench_bytes_of(&job->y.view);
}

/* The graph outlives the matrix, so its indices are counted from the matrix's description. */
static double destroy_and_weigh(mps_crs *matrix) {
    const mps_crs_info info = mps_crs_get_info(matrix);
    const int64_t before = mps_memory_get_usage(info.context, MPS_SPACE_DEFAULT).bytes;
    mps_crs_destroy(matrix);
    const int64_t freed = before - mps_memory_get_usage(info.context, MPS_SPACE_DEFAULT).bytes;
    return (double)(freed + info.index_bytes) /
           (double)(info.value_bytes + 4 * (info.entries + info.rows + 1));
}

product_measurement product_measure(const product_problem *problem, const product_case *chosen,
                                    double budget) {
    static bench_call *const calls[] = {multiply, set_values, set_coefficients};
    mps_context *context = problem->workload->context;
    const bool affine = chosen->form == MPS_FORM_AFFINE;
    trial job = {.chosen = chosen,
                 .source = product_arrange(affine ? &problem->coefficients : &problem->values,
                                           chosen->values_layout),
                 .x = {product_arrange(&problem->x, chosen->x_layout)},
                 .y = {product_create_result(problem, chosen->y_layout)}};
    bench_require(context, create_matrix(problem, &job));
    const mps_crs_info info = mps_crs_get_info(job.matrix);

    product_measurement result = {.seconds = bench_time(context, calls[chosen->call], &job, budget),
                                  .bytes = (double)bytes_moved(&job, &info)};
    if (chosen->call != CALL_PRODUCT)
        bench_require(context, multiply(&job));
    result.error = bench_reference_error(&problem->reference, &job.y.view);
    result.is_right =
        result.error <= bench_tolerance(bench_is_single(info.dtype) || info.float_storage);

    result.memory = destroy_and_weigh(job.matrix);
    mps_view_destroy(&job.source);
    mps_vector_destroy(&job.x);
    mps_vector_destroy(&job.y);
    return result;
}

/* Only the fastest variant so far needs checking. */
static double time_peer(const product_problem *problem, const product_peer *peer,
                        product_operands job, double budget) {
    const double tolerance = bench_tolerance(bench_is_single(job.x.dtype));
    double best = INFINITY;
    for (job.variant = 0; job.variant < peer->variants; job.variant++) {
        job.y = product_create_result(problem, peer->members_outermost);
        const double seconds =
            peer->prepare(&job) ? bench_time(job.context, peer->multiply, &job, budget) : INFINITY;
        const double error =
            seconds < best ? bench_reference_error(&problem->reference, &job.y) : 0;
        if (error <= tolerance)
            best = fmin(best, seconds);
        else
            printf("(%s, variant %d, is off by %.1e and left out)\n", peer->name, job.variant,
                   error);
        if (peer->release)
            peer->release(&job);
        mps_view_destroy(&job.y);
    }
    return best;
}

void product_measure_peers(const product_problem *problem, const product_peer *const *peers,
                           int count, double budget, double *seconds) {
    const bench_workload *workload = problem->workload;
    for (int layout = MEMBERS_INNER; count > 0 && layout <= MEMBERS_OUTER; layout++) {
        product_operands job = {.context = workload->context,
                                .graph = workload->graph,
                                .csr = mps_graph_get_csr(workload->graph, MPS_SPACE_DEFAULT),
                                .op = (mps_op)problem->key.op,
                                .values = product_arrange(&problem->values, layout),
                                .x = product_arrange(&problem->x, layout)};
        for (int i = 0; i < count; i++)
            if (peers[i]->members_outermost == (layout == MEMBERS_OUTER))
                seconds[i] = time_peer(problem, peers[i], job, budget);
        mps_view_destroy(&job.values);
        mps_view_destroy(&job.x);
    }
}
