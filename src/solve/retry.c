/* Gathers the members that failed into an ensemble of their own, for a sturdier method. */
#include "solve/kernels/judge.h"
#include "solve/records.h"
#include <mpsparse/blas.h>
#include <mpsparse/ensemble.h>

MPS_KERNEL_FAMILY(mps_judge_kernels)

enum {
    /* GMRES as a resort stalls less with a longer basis, and has few members to hold it for. */
    RESORT_RESTART = 100
};

typedef struct retry {
    mps_solver *solver;
    mps_op op;
    const mps_vector *b, *x;
    mps_solve_report *report;
    int64_t count, *chosen;
    uint8_t *active; /* which of the chosen members failed */
    mps_crs *matrix;
    mps_solver *resort;
} retry;

/* A user's maps know members by their numbers, so then all are kept and the solved ones masked. */
static mps_status list_failures(retry *job) {
    const mps_solver *solver = job->solver;
    const mps_solve_report *report = job->report;
    const bool keeps_all = solver->product.apply || solver->options.preconditioner.apply;
    MPS_TRY(MPS_TAKE(solver->context, MPS_SPACE_HOST, report->members, &job->chosen));
    MPS_TRY(MPS_TAKE(solver->context, MPS_SPACE_HOST, report->members, &job->active));
    for (int64_t member = 0; member < report->members; member++) {
        bool has_failed = false;
        for (int64_t column = 0; column < report->columns; column++)
            has_failed |= mps_member_has_failed(report->status[column * report->members + member]);
        job->chosen[job->count] = member;
        job->active[job->count] = has_failed;
        job->count += has_failed || keeps_all;
    }
    return MPS_SUCCESS;
}

static mps_status create_resort(retry *job, mps_choice choice) {
    const mps_solver *solver = job->solver;
    mps_solver_options options = solver->options;
    options.method = choice.method;
    options.precond = choice.precond;
    options.restart = (int)mps_max(options.restart, RESORT_RESTART);
    options.discard_factors = true;
    if (options.schedule == MPS_SCHEDULE_RESIDENT)
        options.schedule = MPS_SCHEDULE_AUTO;
    if (choice.precond != MPS_PRECOND_CALLBACK)
        options.preconditioner = (mps_linear_map){0};
    if (solver->product.apply) {
        const mps_operator map = {solver->dtype, solver->rows, solver->members, solver->product,
                                  solver->matrix};
        MPS_TRY(mps_solver_create_for_operator(solver->context, &map, &options, &job->resort));
        return solver->all_reduce ? mps_solver_distribute(job->resort, &solver->distribution)
                                  : MPS_SUCCESS;
    }
    if (job->count < solver->members)
        MPS_TRY(mps_crs_gather(solver->matrix, job->count, job->chosen, &job->matrix));
    return mps_solver_create(job->matrix ? job->matrix : solver->matrix, &options, &job->resort);
}

/* An iterate is only given up for an answer, a better iterate, or the news that there is none. LU's
 * verdict is only given up for an answer. */
static bool improves(const mps_records *old, int64_t system, int32_t status, double residual) {
    if (mps_member_is_solved(status) || old->methods[system] == MPS_METHOD_LU)
        return mps_member_is_solved(status);
    return old->status[system] != MPS_MEMBER_ITERATION_LIMIT || status == MPS_MEMBER_SINGULAR ||
           (status == MPS_MEMBER_ITERATION_LIMIT && residual < old->residual[system]);
}

static mps_status take_results(const retry *job, const mps_vector *x,
                               const mps_solve_report *found) {
    mps_context *context = job->solver->context;
    mps_records *records = job->solver->records;
    const int64_t systems = found->columns * job->count;
    int32_t *targets = NULL;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, systems, &targets));
    for (int64_t from = 0; from < systems; from++) {
        const int64_t member = job->chosen[from % job->count];
        const int64_t to = from / job->count * job->report->members + member;
        targets[from] = -1;
        if (!mps_member_has_failed(records->status[to]))
            continue;
        records->iterations[to] += found->iterations[from];
        if (!improves(records, to, found->status[from], found->residual[from]))
            continue;
        targets[from] = (int32_t)member;
        records->status[to] = found->status[from];
        records->residual[to] = found->residual[from];
        records->methods[to] = found->methods[from];
        records->pivots[to] = found->pivots[from];
        job->report->repivoted += found->pivots[from] != MPS_PIVOTS_SHARED;
        job->report->failed -= mps_member_is_solved(found->status[from]);
    }
    MPS_TRY(MPS_SEND(context, systems, &targets));
    const mps_judge_job scatter = {.x = mps_operand_of(job->x),
                                   .r = mps_operand_of(x),
                                   .tally.pitch = job->count,
                                   .targets = targets};
    const mps_step shape = {
        .rows = job->solver->rows, .members = job->count, .columns = found->columns};
    return mps_judge_kernels_for(context, job->solver->dtype)->scatter(context, shape, &scatter);
}

static mps_status try_resort(retry *job, mps_choice choice) {
    mps_solver *solver = job->solver;
    mps_vector b, x;
    MPS_TRY(list_failures(job));
    MPS_TRY(create_resort(job, choice));
    const int64_t columns = job->report->columns;
    MPS_TRY(mps_vector_take(solver->context, solver->dtype, solver->rows, columns, job->count, &b));
    MPS_TRY(mps_vector_take(solver->context, solver->dtype, solver->rows, columns, job->count, &x));
    MPS_TRY(mps_vector_gather(solver->context, job->b, job->chosen, &b));
    MPS_TRY(mps_vector_fill(solver->context, mps_real(0), &x));
    const mps_solve_options how = {.op = job->op, .active = job->active};
    mps_solve_report found;
    const mps_status status = mps_solver_solve(job->resort, &b, &x, &how, &found);
    solver->is_cancelled = job->resort->is_cancelled;
    if (found.status)
        return take_results(job, &x, &found);
    return status == MPS_ERROR_LIMIT ? MPS_SUCCESS : status;
}

mps_status mps_solver_retry(mps_solver *solver, mps_op op, const mps_vector *b, const mps_vector *x,
                            mps_solve_report *report) {
    mps_choice choice;
    for (int step = 0;
         report->failed && !solver->is_cancelled && mps_solver_next_resort(solver, step, &choice);
         step++) {
        retry job = {.solver = solver, .op = op, .b = b, .x = x, .report = report};
        report->retried = mps_max(report->retried, report->failed);
        const mps_status status = MPS_IN_WORKSPACE(solver->context, try_resort(&job, choice));
        mps_solver_destroy(job.resort);
        mps_crs_destroy(job.matrix);
        MPS_TRY(status);
    }
    return MPS_SUCCESS;
}
