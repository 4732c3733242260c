/* Builds a system on the device, times its solve, and checks the answer. */
#include "solve/system.h"
#include <math.h>

bench_system bench_system_create(mps_graph *graph, mps_form form, const mps_view *values,
                                 const mps_view *rhs) {
    mps_context *context = values->context;
    const int64_t rows = mps_graph_get_csr(graph, MPS_SPACE_HOST).rows, members = values->extent[1];
    const mps_crs_options options = {.dtype = values->dtype, .form = form};
    bench_system system;
    bench_require(context, mps_crs_create(graph, members, &options, &system.matrix));
    bench_require(context, mps_crs_set_members(system.matrix, 0, MPS_ORDER_ENTRIES, values));
    bench_require(context,
                  mps_vector_create(context, "b", options.dtype, rows, 1, members, &system.b));
    bench_require(context,
                  mps_vector_create(context, "x", options.dtype, rows, 1, members, &system.x));
    if (rhs) {
        mps_vector given;
        bench_require(context, mps_vector_borrow(context, rhs, &given));
        bench_require(context, mps_vector_copy(context, &given, &system.b));
    } else {
        bench_require(context, mps_vector_fill(context, mps_real(1), &system.x));
        bench_require(context, mps_crs_multiply(system.matrix, &system.x, &system.b));
    }
    return system;
}

void bench_system_destroy(bench_system *system) {
    mps_crs_destroy(system->matrix);
    mps_vector_destroy(&system->b);
    mps_vector_destroy(&system->x);
}

typedef struct timed_solve {
    const bench_system *system;
    mps_solver *solver;
    mps_crs *first_member; /* scaled by 1 to raise the version, or NULL */
    mps_solve_report report;
} timed_solve;

static mps_status solve_once(void *state) {
    timed_solve *job = state;
    mps_status status = MPS_SUCCESS;
    if (job->first_member)
        status = mps_crs_scale(job->first_member, mps_real(1));
    if (status == MPS_SUCCESS)
        status =
            mps_solver_solve(job->solver, &job->system->b, &job->system->x, NULL, &job->report);
    return status == MPS_ERROR_UNSOLVED ? MPS_SUCCESS : status;
}

/* Each member's norm on the host, for mps_view_destroy. */
static mps_view norms_of(mps_context *context, const mps_vector *v) {
    mps_view norms = bench_host_array(context, MPS_FLOAT64, 1, v->view.extent[MPS_MEMBERS]);
    mps_vector result;
    bench_require(context, mps_vector_borrow(context, &norms, &result));
    bench_require(context, mps_vector_norm(context, MPS_NORM_2, v, &result));
    return norms;
}

static void check(const bench_system *system, const mps_solve_report *report,
                  bench_solution *found) {
    const mps_crs_info info = mps_crs_get_info(system->matrix);
    mps_context *context = info.context;
    mps_vector r;
    bench_require(context,
                  mps_vector_create(context, "r", info.dtype, info.rows, 1, info.members, &r));
    bench_require(context, mps_vector_copy(context, &system->b, &r));
    bench_require(context, mps_crs_apply(system->matrix, MPS_OP_NONE, mps_real(-1), &system->x,
                                         mps_real(1), &r, NULL));
    mps_view r_norms = norms_of(context, &r), b_norms = norms_of(context, &system->b);
    found->is_right = true;
    for (int64_t member = 0; member < info.members; member++) {
        const double r_norm = ((double *)r_norms.data)[member];
        const double b_norm = ((double *)b_norms.data)[member];
        const bool is_limited = report->status[member] == MPS_MEMBER_ROUNDING_LIMIT;
        if (mps_member_is_solved(report->status[member])) {
            found->is_right &= r_norm <= (is_limited ? 1e-4 : 1.001e-8) * b_norm;
            found->residual = fmax(found->residual, r_norm / b_norm);
        }
        found->mean_iterations += report->iterations[member] / (double)info.members;
        if (report->iterations[member] > found->most_iterations)
            found->most_iterations = report->iterations[member];
    }
    mps_view_destroy(&r_norms);
    mps_view_destroy(&b_norms);
    mps_vector_destroy(&r);
}

bench_solution bench_system_solve(const bench_system *system, const mps_solver_options *options,
                                  bool refreshes, double budget) {
    mps_context *context = mps_crs_get_info(system->matrix).context;
    timed_solve job = {.system = system};
    bench_require(context, mps_solver_create(system->matrix, options, &job.solver));
    if (refreshes)
        bench_require(context, mps_crs_range(system->matrix, 0, 1, &job.first_member));
    bench_solution found = {.seconds = bench_time(context, solve_once, &job, budget)};
    found.method = job.report.method;
    found.precond = job.report.precond;
    found.schedule = job.report.schedule;
    found.failed = job.report.failed;
    check(system, &job.report, &found);
    mps_crs_destroy(job.first_member);
    mps_solver_destroy(job.solver);
    return found;
}
