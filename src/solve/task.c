/* Parts of a task, its operator, the judgement of its answers, and its monitor. */
#include "solve/kernels/judge.h"
#include "solve/records.h"
#include <mpsparse/blas.h>
#include <omp.h>

MPS_KERNEL_FAMILY(mps_judge_kernels)

mps_task mps_task_part(const mps_task *task, int64_t column, int64_t columns, int64_t member,
                       int64_t members) {
    mps_task part = *task;
    mps_view *views[] = {&part.b.view, &part.x.view};
    for (int k = 0; k < 2; k++) {
        *views[k] = mps_view_part(views[k], MPS_COLUMNS, column, columns);
        *views[k] = mps_view_part(views[k], MPS_MEMBERS, member, members);
    }
    const int64_t system = column * task->tally.pitch + member;
    part.first += member;
    part.seen += system;
    part.tally.status += system;
    part.tally.iterations += system;
    part.tally.residual += system;
    part.tally.b_size += system;
    part.tally.x_size += system;
    part.tally.r_size += system;
    part.tally.reduction += system;
    part.tally.backward_error += system;
    part.pivots += system;
    return part;
}

static mps_status transpose_rows(mps_solver *solver) {
    mps_context *context = solver->context;
    mps_csr csr;
    int32_t *entries = NULL;
    MPS_TRY(mps_csr_transpose(context, &solver->matrix->graph->host, &csr, &entries));
    mps_status status = MPS_MOVE(context, "transposed rows", csr.rows + 1, &csr.row_offsets);
    if (status == MPS_SUCCESS)
        status = MPS_MOVE(context, "transposed rows", csr.entries, &csr.column_indices);
    if (status == MPS_SUCCESS)
        status = MPS_MOVE(context, "transposed rows", csr.entries, &entries);
    if (status == MPS_SUCCESS) {
        solver->transposed = (mps_rows){csr.row_offsets, csr.column_indices, entries};
    } else {
        mps_csr_free(context, &csr);
        mps_memory_free(context, entries);
    }
    return status;
}

mps_status mps_solver_rows(mps_solver *solver, mps_op op, mps_rows *rows) {
    const mps_csr *csr = &solver->matrix->graph->device;
    *rows = (mps_rows){csr->row_offsets, csr->column_indices, NULL};
    if (op == MPS_OP_NONE)
        return MPS_SUCCESS;
    if (!solver->transposed.offsets)
        MPS_TRY(transpose_rows(solver));
    *rows = solver->transposed;
    return MPS_SUCCESS;
}

mps_status mps_task_entries(const mps_task *task, mps_entries *entries) {
    mps_solver *solver = task->solver;
    entries->values = mps_crs_part(solver->matrix, task->first, mps_task_members(task)).values;
    entries->count = solver->matrix->graph->host.entries;
    entries->is_shared = solver->members == 1;
    entries->conjugates = task->op == MPS_OP_ADJOINT;
    return mps_solver_rows(solver, task->op, &entries->rows);
}

mps_status mps_linear_map_apply(mps_context *context, const char *name, mps_linear_map map,
                                mps_op op, int64_t first, const mps_vector *x,
                                const mps_vector *y) {
    context->error.text[0] = 0;
    const mps_status status = map.apply(map.state, op, first, x, y);
    if (status != MPS_SUCCESS && !context->error.text[0])
        mps_set_error(context, "the %s callback failed: %s", name, mps_status_text(status));
    return status;
}

mps_status mps_solver_multiply(mps_solver *solver, mps_op op, int64_t first, const mps_vector *x,
                               const mps_vector *y) {
    if (solver->product.apply)
        return mps_linear_map_apply(solver->context, "product", solver->product, op, first, x, y);
    const mps_crs part = mps_crs_part(solver->matrix, first, x->view.extent[MPS_MEMBERS]);
    return mps_crs_apply(&part, op, mps_real(1), x, mps_real(0), y, NULL);
}

mps_status mps_task_take_vector(const mps_task *task, mps_vector *v) {
    const mps_solver *solver = task->solver;
    return mps_vector_take(solver->context, solver->dtype, solver->rows, mps_task_columns(task),
                           mps_task_members(task), v);
}

static mps_status measure_rows(const mps_task *task, mps_join join, const mps_vector *x,
                               mps_operand *measures) {
    mps_vector y;
    MPS_TRY(mps_task_take_vector(task, &y));
    *measures = mps_lane_operand(task->solver, &y);
    return mps_solver_measure_rows(task->solver, task->op, join, task->first, x, &y);
}

/* An operator shows the scale of its rows in its products with random vectors. One may cancel in a
 * row by chance, but two seldom do. All systems get the same ones, whatever their place. */
static mps_status probe_rows(const mps_task *task, mps_operand scales[2]) {
    mps_solver *solver = task->solver;
    mps_context *context = solver->context;
    mps_vector random, spread, product;
    MPS_TRY(mps_vector_take(context, solver->dtype, solver->rows, 1, 1, &random));
    MPS_TRY(mps_task_take_vector(task, &spread));
    mps_view repeated = spread.view;
    repeated.data = random.view.data;
    repeated.stride[MPS_ROWS] = 1;
    repeated.stride[MPS_COLUMNS] = repeated.stride[MPS_MEMBERS] = 0;
    for (int k = 0; k < 2; k++) {
        MPS_TRY(mps_vector_fill_random(context, (uint64_t)k, &random));
        MPS_TRY(mps_view_copy(context, &spread.view, &repeated));
        MPS_TRY(mps_task_take_vector(task, &product));
        MPS_TRY(mps_solver_multiply(solver, task->op, task->first, &spread, &product));
        scales[k] = mps_lane_operand(solver, &product);
    }
    return MPS_SUCCESS;
}

static mps_status judge(const mps_task *task, int32_t otherwise, const mps_vector *residual) {
    mps_solver *solver = task->solver;
    mps_context *context = solver->context;
    mps_judge_job job = {.b = mps_lane_operand(solver, &task->b),
                         .x = mps_lane_operand(solver, &task->x),
                         .tally = task->tally,
                         .tolerance = {solver->options.rtol, solver->options.atol},
                         .otherwise = otherwise};
    mps_vector product;
    if (!solver->product.apply) {
        MPS_TRY(mps_task_entries(task, &job.a));
    } else {
        if (!residual) {
            MPS_TRY(mps_task_take_vector(task, &product));
            residual = &product;
        }
        MPS_TRY(mps_solver_multiply(solver, task->op, task->first, &task->x, residual));
    }
    if (solver->all_reduce) {
        MPS_TRY(measure_rows(task, MPS_JOIN_SUM, &task->x, &job.sizes));
        MPS_TRY(measure_rows(task, MPS_JOIN_MAX, NULL, &job.scales[0]));
        job.scales[1] = job.scales[0];
    } else if (solver->product.apply) {
        MPS_TRY(probe_rows(task, job.scales));
    }
    if (residual)
        job.r = mps_lane_operand(solver, residual);
    const mps_judge_kernels *kernels = mps_judge_kernels_for(context, solver->dtype);
    mps_step shape = mps_lane_shape(solver, &task->x);
    shape.is_flat = shape.columns == 1 && job.x.row_stride == shape.members;
    MPS_TRY(kernels->measure(context, shape, &job));
    shape.is_flat = false;
    shape.panel = mps_solver_tile(solver);
    return kernels->judge(context, shape, &job);
}

mps_status mps_task_judge(const mps_task *task, int32_t otherwise, const mps_vector *residual) {
    return MPS_IN_WORKSPACE(task->solver->context, judge(task, otherwise, residual));
}

mps_status mps_task_poll(const mps_task *task, int64_t *running) {
    mps_context *context = task->solver->context;
    const int64_t columns = mps_task_columns(task), members = mps_task_members(task);
    const int64_t pitch = task->tally.pitch;
    if (mps_on_gpu(context))
        MPS_TRY(mps_memory_copy(context, task->seen, MPS_SPACE_PINNED, task->tally.status,
                                MPS_SPACE_DEVICE,
                                (size_t)((columns - 1) * pitch + members) * sizeof *task->seen));
    *running = 0;
    for (int64_t column = 0; column < columns; column++) {
        int32_t count = 0;
#pragma omp simd reduction(+ : count)
        for (int64_t member = 0; member < members; member++)
            count += task->seen[column * pitch + member] == MPS_RUNNING;
        *running += count;
    }
    return MPS_SUCCESS;
}

bool mps_task_proceed(const mps_task *task, int64_t iterations) {
    mps_solver *solver = task->solver;
    const mps_monitor monitor = solver->options.monitor;
    if (!monitor.proceed || solver->is_cancelled)
        return !solver->is_cancelled;
    if (omp_get_wtime() - solver->monitored_at < monitor.interval)
        return true;
    const mps_records *records = solver->records;
    const int64_t systems = records->iterations - records->status;
    mps_progress progress = {.iterations = iterations,
                             .unfinished = solver->systems_after,
                             .systems = solver->systems_before + systems + solver->systems_after};
    for (int64_t system = 0; system < systems; system++)
        progress.unfinished +=
            __atomic_load_n(&records->status[system], __ATOMIC_RELAXED) == MPS_RUNNING;
    solver->is_cancelled = !monitor.proceed(monitor.state, &progress);
    solver->monitored_at = omp_get_wtime();
    return !solver->is_cancelled;
}
