/* The V-cycle. Each level keeps its residual r up to date, with the latest correction d and the sum
 * x of them all, so that every product has the form r -= A d. The same smoother runs before and
 * after the coarse grid, which makes the cycle Hermitian if A is. */
#include "exec/copy.h"
#include "solve/amg/hierarchy.h"
#include <mpsparse/blas.h>

enum {
    VECTORS_PER_LEVEL = 3,
    /* Vectors start on multiples of this many scalars, as the widest loads need. */
    ALIGNMENT = 64
};

typedef struct {
    mps_vector r, d, x;
} level_vectors;

typedef struct {
    const mps_hierarchy *hierarchy;
    mps_op op;
    int64_t first, members; /* of the hierarchy */
    int64_t lanes;          /* of the vectors: those members, or the columns of a single one */
    level_vectors at[MPS_AMG_MAX_LEVELS];
} cycle;

static mps_operand part_of(const cycle *run, const mps_vector *vector) {
    const mps_vector part = {mps_view_part(&vector->view, MPS_MEMBERS, run->first, run->members)};
    return mps_operand_of(&part);
}

/* y = alpha op(A) x + beta y */
static mps_status multiply(const cycle *run, const mps_crs *matrix, mps_op op, double alpha,
                           const mps_vector *x, double beta, const mps_vector *y) {
    const mps_crs part = mps_crs_part(matrix, run->first, run->members);
    return mps_crs_apply(&part, op, mps_real(alpha), x, mps_real(beta), y, NULL);
}

static mps_status update_residual(const cycle *run, int index) {
    return multiply(run, run->hierarchy->levels[index].matrix, run->op, -1, &run->at[index].d, 1,
                    &run->at[index].r);
}

/* The recurrence of Chebyshev polynomials of the fourth kind, which need no lower bound on the
 * spectrum. Their first step is Jacobi's, damped by 4 / (3 bound). */
static void set_coefficients(mps_smoother smoother, int step, mps_amg_sweep *job) {
    const double k = smoother == MPS_SMOOTHER_CHEBYSHEV ? step : 0;
    job->keep = k > 0 ? (2 * k - 1) / (2 * k + 3) : 0;
    job->gain = (8 * k + 4) / (2 * k + 3);
}

/* Smooths from x = 0 or, after the coarse grid, from x + d. r lacks the last correction. */
static mps_status smooth(const cycle *run, int index, bool is_after) {
    const mps_hierarchy *hierarchy = run->hierarchy;
    const mps_amg_level *level = &hierarchy->levels[index];
    const level_vectors *at = &run->at[index];
    const int steps = hierarchy->options.sweeps;
    const mps_step shape = {.rows = mps_level_rows(level), .members = run->lanes, .is_flat = true};
    mps_amg_sweep job = {.phase = part_of(run, &level->phase),
                         .bound = part_of(run, &level->bound),
                         .conjugates = run->op == MPS_OP_ADJOINT,
                         .members = run->lanes,
                         .r = at->r.view.data,
                         .d = at->d.view.data,
                         .x = at->x.view.data};
    for (int step = 0; step < steps; step++) {
        if (step > 0)
            MPS_TRY(update_residual(run, index));
        set_coefficients(hierarchy->options.smoother, step, &job);
        /* The very first correction waits in d for the second, which saves a pass over x. */
        job.adds_d = step == (is_after ? 0 : 1);
        job.reads_x = is_after || step > 1;
        job.writes_x = is_after || step > 0 || steps == 1;
        job.writes_d = !is_after || step + 1 < steps;
        MPS_TRY(mps_amg_cycle_kernels_for(hierarchy->context, hierarchy->cycle_type)
                    ->sweep(hierarchy->context, shape, &job));
    }
    return MPS_SUCCESS;
}

/* The factors are in full precision, and in tiles of their own: a solve starts with a whole one. */
static mps_status substitute(const cycle *run, const level_vectors *at) {
    const mps_hierarchy *hierarchy = run->hierarchy;
    mps_context *context = hierarchy->context;
    const int64_t lead = run->first % hierarchy->factors.width;
    const mps_lu_factors factors =
        mps_lu_factors_part(&hierarchy->factors, run->first - lead, lead + run->members);
    mps_vector wide;
    MPS_TRY(mps_vector_take(context, hierarchy->dtype, at->r.view.extent[MPS_ROWS],
                            run->lanes / run->members, factors.members, &wide));
    if (lead > 0)
        MPS_TRY(mps_vector_fill(context, mps_real(0), &wide));
    mps_view own = mps_view_part(&wide.view, MPS_MEMBERS, lead, run->lanes);
    own.extent[MPS_COLUMNS] = 1;
    MPS_TRY(mps_view_copy_trusted(context, &own, &at->r.view));
    MPS_TRY(mps_lu_substitute(&factors, run->op, &wide, &wide));
    return mps_view_copy_trusted(context, &at->x.view, &own);
}

/* The coarse matrix of A^T is (P^H A P)^T, whose prolongator is P's conjugate. */
static mps_status go_down_and_up(const cycle *run) {
    const mps_hierarchy *hierarchy = run->hierarchy;
    const bool is_transposed = run->op == MPS_OP_TRANSPOSE;
    const int last = hierarchy->count - 1;
    for (int index = 0; index < last; index++) {
        MPS_TRY(smooth(run, index, false));
        MPS_TRY(update_residual(run, index));
        MPS_TRY(multiply(run, hierarchy->levels[index].prolongator,
                         is_transposed ? MPS_OP_TRANSPOSE : MPS_OP_ADJOINT, 1, &run->at[index].r, 0,
                         &run->at[index + 1].r));
    }
    MPS_TRY(hierarchy->is_factored ? substitute(run, &run->at[last]) : smooth(run, last, false));
    for (int index = last - 1; index >= 0; index--) {
        MPS_TRY(multiply(run, hierarchy->levels[index].prolongator,
                         is_transposed ? MPS_OP_CONJUGATE : MPS_OP_NONE, 1, &run->at[index + 1].x,
                         0, &run->at[index].d));
        MPS_TRY(update_residual(run, index));
        MPS_TRY(smooth(run, index, true));
    }
    return MPS_SUCCESS;
}

/* All levels' vectors come from one block. */
static mps_status take_vectors(cycle *run) {
    const mps_hierarchy *hierarchy = run->hierarchy;
    mps_context *context = hierarchy->context;
    const size_t size = mps_dtype_size(hierarchy->cycle_type);
    int64_t total = 0;
    for (int index = 0; index < hierarchy->count; index++)
        total += mps_round_up(mps_level_rows(&hierarchy->levels[index]) * run->lanes, ALIGNMENT);
    char *next = NULL;
    MPS_TRY(mps_workspace_take(context, context->space, VECTORS_PER_LEVEL * total, size,
                               (void **)&next));
    for (int index = 0; index < hierarchy->count; index++) {
        const int64_t rows = mps_level_rows(&hierarchy->levels[index]);
        mps_vector *vectors[] = {&run->at[index].r, &run->at[index].d, &run->at[index].x};
        for (int k = 0; k < VECTORS_PER_LEVEL; k++) {
            vectors[k]->view = mps_view_packed(context, next, context->space, hierarchy->cycle_type,
                                               3, (int64_t[]){rows, 1, run->lanes});
            next += (size_t)mps_round_up(rows * run->lanes, ALIGNMENT) * size;
        }
    }
    return MPS_SUCCESS;
}

static mps_operand lanes_of(const cycle *run, const mps_vector *vector) {
    mps_operand operand = mps_operand_of(vector);
    if (run->members == 1)
        operand.member_stride = operand.column_stride;
    return operand;
}

mps_status mps_hierarchy_cycle(const mps_hierarchy *hierarchy, mps_op op, int64_t first,
                               const mps_vector *r, const mps_vector *z) {
    mps_context *context = hierarchy->context;
    const int64_t *extent = r->view.extent;
    cycle run = {.hierarchy = hierarchy,
                 .op = op,
                 .first = first,
                 .members = extent[MPS_MEMBERS],
                 .lanes = extent[MPS_MEMBERS] * extent[MPS_COLUMNS]};
    mps_vector factors;
    MPS_TRY(take_vectors(&run));
    MPS_TRY(mps_vector_take(context, hierarchy->dtype, 2, 1, run.lanes, &factors));
    const mps_amg_cycle_kernels *kernels = mps_amg_cycle_kernels_for(context, hierarchy->dtype);
    const mps_step shape = {.rows = extent[MPS_ROWS], .members = run.lanes};
    mps_amg_passage job = {.outer = lanes_of(&run, r),
                           .inverse_size = part_of(&run, &hierarchy->inverse_size),
                           .factors = mps_operand_of(&factors),
                           .is_narrow = hierarchy->dtype != hierarchy->cycle_type,
                           .inner = mps_operand_of(&run.at[0].r),
                           .scale = part_of(&run, &hierarchy->levels[0].scale)};
    MPS_TRY(kernels->measure(context, shape, &job));
    MPS_TRY(kernels->enter(context, shape, &job));
    MPS_TRY(go_down_and_up(&run));
    job.outer = lanes_of(&run, z);
    job.inner = mps_operand_of(&run.at[0].x);
    return kernels->leave(context, shape, &job);
}
