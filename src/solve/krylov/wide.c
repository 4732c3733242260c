/* The host's side of the wide schedule: scratch, polls, and products on the running lanes. */
#include "solve/krylov/wide.h"
#include "exec/backend.h"

MPS_KERNEL_FAMILY(mps_wide_kernels)

enum {
    /* A GPU is polled once its iterations have moved about this many bytes, or after so many. A
     * poll idles it for some microseconds; between polls, finished members are still multiplied. */
    POLL_BYTES = 1 << 30,
    POLL_ITERATIONS = 6,
    /* A gap among the running lanes is worth a further launch or message if it saves this much. */
    GAP_BYTES = 16 << 20,
    TYPICAL_ROW = 16 /* scalars that a product moves for each row, if the entries are unknown */
};

static int64_t count_vectors(const mps_round *round, mps_part precond) {
    return MPS_KRYLOV_SLOTS + mps_round_basis(round, precond.plugin->apply != NULL);
}

int64_t mps_wide_scalars(const mps_round *round, mps_part precond) {
    return count_vectors(round, precond) * round->rows + MPS_KRYLOV_SCALARS +
           mps_round_table(round);
}

/* Products and preconditioners also read lanes that never ran. A solver inside a distributed
 * preconditioner remembers what it saw there, and a GPU's checking tools report it. */
static mps_status take(const mps_solver *solver, int64_t count, int64_t size, void **block) {
    mps_context *context = solver->context;
    MPS_TRY(mps_workspace_take(context, MPS_SPACE_DEFAULT, count, (size_t)size, block));
    if (!mps_on_gpu(context) && !solver->all_reduce)
        return MPS_SUCCESS;
    return context->backend->zero(context, *block, (size_t)(count * size));
}

mps_status mps_wide_open(const mps_task *task, const mps_round *round, mps_part precond,
                         mps_wide *wide) {
    const mps_solver *solver = task->solver;
    const int64_t size = (int64_t)mps_dtype_size(solver->dtype);
    *wide = (mps_wide){.context = solver->context,
                       .task = task,
                       .round = round,
                       .precond = precond,
                       .shape = mps_lane_shape(solver, &task->x),
                       .job.is_general = precond.plugin->apply != NULL};
    /* An odd number of lines apart, so that the vectors' rows do not meet in one cache set. */
    wide->vector_bytes =
        mps_round_up(round->rows * round->lanes * size, 2 * MPS_TILE_BYTES) + MPS_TILE_BYTES;
    const int64_t scalars = (MPS_KRYLOV_SCALARS + mps_round_table(round)) * round->lanes;
    const int64_t vectors = count_vectors(round, precond);
    MPS_TRY(take(solver, vectors, wide->vector_bytes, (void **)&wide->vectors));
    return take(solver, scalars, size, &wide->job.scalars);
}

/* Roughly what one product moves for one lane. */
static int64_t product_bytes(const mps_wide *wide) {
    const mps_solver *solver = wide->task->solver;
    if (solver->all_reduce) /* the same in every process */
        return (TYPICAL_ROW * solver->distribution.most_rows + 1) *
               (int64_t)mps_dtype_size(solver->dtype);
    const int64_t entries = solver->matrix ? solver->matrix->graph->host.entries : 0;
    return (entries + 2 * solver->rows + 1) * (int64_t)mps_dtype_size(solver->dtype);
}

/* Spans are made of whole cache lines of lanes. */
static void find_spans(mps_wide *wide) {
    const mps_solver *solver = wide->task->solver;
    const int64_t lanes = wide->round->lanes;
    const int64_t line = MPS_CACHE_LINE / (int64_t)mps_dtype_size(solver->dtype);
    const int64_t gap = mps_on_gpu(wide->context) || solver->all_reduce
                            ? mps_max(mps_solver_tile(solver), GAP_BYTES / product_bytes(wide))
                            : line;
    int64_t end = 0;
    wide->spans = 0;
    for (int64_t lane = 0; lane < lanes; lane = mps_max(lane + 1, end)) {
        if (wide->task->seen[lane] != MPS_RUNNING)
            continue;
        const int64_t first = lane / line * line;
        if (wide->spans == 0 || (first - end >= gap && wide->spans < MPS_WIDE_SPANS))
            wide->span[wide->spans++].first = first;
        end = mps_min(first + line, lanes);
        wide->span[wide->spans - 1].count = end - wide->span[wide->spans - 1].first;
    }
}

static mps_vector span_of(const mps_wide *wide, int slot, mps_span span) {
    const mps_view *like = &wide->task->x.view;
    const mps_view all = mps_view_packed(wide->context, wide->job.slots[slot], like->space,
                                         like->dtype, 3, like->extent);
    return (mps_vector){
        mps_view_part(&all, mps_lane_axis(wide->task->solver), span.first, span.count)};
}

bool mps_wide_apply(mps_wide *wide, bool is_product, int from, int to) {
    const mps_task *task = wide->task;
    mps_solver *solver = task->solver;
    for (int k = 0; k < wide->spans && wide->status == MPS_SUCCESS; k++) {
        const mps_span span = wide->span[k];
        const mps_application part = {.op = task->op,
                                      .first = solver->members == 1 ? 0 : task->first + span.first,
                                      .r = span_of(wide, from, span),
                                      .z = span_of(wide, to, span),
                                      .status = task->tally.status + span.first};
        if (is_product)
            wide->status = mps_solver_multiply(solver, part.op, part.first, &part.r, &part.z);
        else
            wide->status = MPS_IN_WORKSPACE(
                wide->context, wide->precond.plugin->apply(solver, wide->precond.state, &part));
    }
    return wide->status == MPS_SUCCESS;
}

/* A general preconditioner may cost any number of products. */
static int64_t poll_interval(const mps_wide *wide) {
    if (!mps_on_gpu(wide->context) || wide->job.is_general)
        return 1;
    const int64_t interval = POLL_BYTES / wide->round->lanes / product_bytes(wide);
    return mps_max(1, mps_min(interval, POLL_ITERATIONS));
}

/* Whether any lane is running. */
static bool poll(mps_wide *wide) {
    int64_t running = 0;
    wide->status = mps_task_poll(wide->task, &running);
    find_spans(wide);
    return wide->status == MPS_SUCCESS && running > 0;
}

mps_status mps_wide_run(mps_wide *wide) {
    const mps_wide_kernels *kernels =
        mps_wide_kernels_for(wide->context, wide->task->solver->dtype);
    mps_wide_job *job = &wide->job;
    job->round = *wide->round;
    job->iteration = 0;
    for (int slot = 0; slot < MPS_KRYLOV_SLOTS; slot++)
        job->slots[slot] = wide->vectors + slot * wide->vector_bytes;
    const int64_t interval = poll_interval(wide);
    bool goes_on = kernels->load(wide) && kernels->drive(wide, MPS_WIDE_START) && poll(wide);
    while (goes_on) {
        goes_on = kernels->drive(wide, MPS_WIDE_ITERATE);
        job->iteration++;
        wide->iterations++;
        if (goes_on && job->iteration % interval == 0)
            goes_on = poll(wide) && mps_task_proceed(wide->task, wide->iterations);
    }
    if (wide->status == MPS_SUCCESS && kernels->drive(wide, MPS_WIDE_FINISH))
        kernels->store(wide);
    return wide->status;
}
