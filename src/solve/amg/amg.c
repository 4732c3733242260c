/* Multigrid as a solver's preconditioner: when its shape is rebuilt, its summary, and its case
 * under "auto". */
#include "solve/amg/amg.h"
#include "exec/copy.h"
#include "solve/amg/hierarchy.h"
#include <math.h>

enum {
    /* Below this many rows, Jacobi's iterations cost less than the set-up and the cycles. */
    LEAST_SUITED_ROWS = 10000,
    SURVEYED_ROWS = 1024,
    /* The shape is stale once solves take STALE_FACTOR times the iterations, and this many more. */
    STALE_MARGIN = 2
};

static const double STALE_FACTOR = 1.5;

/* How a solve went. */
typedef struct effort {
    double iterations; /* the mean of the systems that were solved by iterating */
    int64_t exhausted; /* systems at the iteration limit */
} effort;

typedef struct amg {
    mps_hierarchy hierarchy;
    bool needs_shape;
    int64_t builds, refreshes;
    bool has_standard;
    effort standard; /* of the first solve on this shape */
} amg;

static mps_status analyse(mps_solver *solver, void **state) {
    amg *made = NULL;
    MPS_TRY(MPS_ALLOCATE_ZEROED(solver->context, "multigrid", MPS_SPACE_HOST, 1, &made));
    made->needs_shape = true;
    *state = made;
    return MPS_SUCCESS;
}

static mps_status refresh(mps_solver *solver, void *state) {
    amg *self = state;
    self->refreshes++;
    if (!self->needs_shape)
        return mps_hierarchy_refresh(&self->hierarchy, solver->matrix);
    mps_hierarchy_clear(&self->hierarchy);
    const mps_status status =
        mps_hierarchy_build(solver->matrix, &solver->options.amg, &self->hierarchy);
    if (status != MPS_SUCCESS) {
        mps_hierarchy_clear(&self->hierarchy);
        return status;
    }
    self->needs_shape = self->has_standard = false;
    self->builds++;
    return MPS_SUCCESS;
}

static void destroy(mps_context *context, void *state) {
    mps_hierarchy_clear(&((amg *)state)->hierarchy);
    mps_memory_free(context, state);
}

static mps_status apply(mps_solver *solver, void *state, const mps_application *application) {
    (void)solver;
    return mps_hierarchy_cycle(&((amg *)state)->hierarchy, application->op, application->first,
                               &application->r, &application->z);
}

static effort effort_of(const mps_solve_report *report) {
    effort spent = {0};
    int64_t solved = 0;
    for (int64_t system = 0; system < report->columns * report->members; system++) {
        const bool counts =
            mps_member_is_solved(report->status[system]) && report->iterations[system];
        solved += counts;
        spent.iterations += counts ? report->iterations[system] : 0;
        spent.exhausted += report->status[system] == MPS_MEMBER_ITERATION_LIMIT;
    }
    spent.iterations /= (double)mps_max(solved, 1);
    return spent;
}

/* A shape that was built from these very values is not to blame for them. */
static bool review(void *state, const mps_solve_report *report) {
    amg *self = state;
    const effort spent = effort_of(report);
    if (!self->has_standard || self->hierarchy.has_first_values) {
        self->standard.iterations = self->has_standard
                                        ? fmax(self->standard.iterations, spent.iterations)
                                        : spent.iterations;
        self->standard.exhausted = spent.exhausted;
        self->has_standard = spent.iterations > 0 || spent.exhausted > 0;
        return false;
    }
    self->needs_shape |= spent.exhausted > self->standard.exhausted ||
                         spent.iterations > STALE_FACTOR * self->standard.iterations + STALE_MARGIN;
    return self->needs_shape;
}

const mps_plugin mps_amg = {.name = "amg",
                            .needs_matrix = true,
                            .analyse = analyse,
                            .refresh = refresh,
                            .destroy = destroy,
                            .apply = apply,
                            .review = review};

static amg *amg_of(const mps_solver *solver) {
    return solver && solver->precond.plugin == &mps_amg ? solver->precond.state : NULL;
}

void mps_solver_rebuild_amg(mps_solver *solver) {
    amg *self = amg_of(solver);
    if (!self)
        return;
    self->needs_shape = true;
    solver->is_refreshed = false;
}

static int64_t pattern_bytes(int64_t lines, int64_t indices) {
    return (lines + 1) * (int64_t)sizeof(int64_t) + indices * (int64_t)sizeof(int32_t);
}

/* The first level shares the matrix's pattern. P's is held by columns too, with a map. */
static int64_t level_bytes(const mps_hierarchy *hierarchy, int index) {
    const mps_amg_level *level = &hierarchy->levels[index];
    const mps_crs_info a = mps_crs_get_info(level->matrix);
    const int64_t bytes =
        a.value_bytes + (index > 0 ? a.index_bytes : 0) +
        ((index > 0 ? 0 : a.rows) + 2) * a.members * (int64_t)mps_dtype_size(hierarchy->cycle_type);
    if (!level->prolongator)
        return bytes;
    const mps_crs_info p = mps_crs_get_info(level->prolongator);
    const int64_t tentative =
        level->interpolation.tentative ? a.rows * level->interpolation.vectors : 0;
    return bytes + p.value_bytes + p.index_bytes + pattern_bytes(p.columns, 2 * p.entries) +
           pattern_bytes(p.columns, level->galerkin->partial->host.entries) +
           a.entries * (int64_t)sizeof *level->interpolation.places +
           tentative * (int64_t)mps_dtype_size(hierarchy->dtype);
}

mps_amg_summary mps_solver_get_amg_summary(const mps_solver *solver) {
    const amg *self = amg_of(solver);
    if (!self)
        return (mps_amg_summary){0};
    const mps_hierarchy *hierarchy = &self->hierarchy;
    mps_amg_summary summary = {.levels = hierarchy->count,
                               .is_factored = hierarchy->is_factored,
                               .builds = self->builds,
                               .refreshes = self->refreshes};
    for (int index = 0; index < hierarchy->count; index++) {
        const mps_amg_level *level = &hierarchy->levels[index];
        const mps_csr *csr = &level->matrix->graph->host;
        summary.level[index] =
            (mps_amg_level_info){csr->rows, csr->entries,
                                 level->prolongator ? level->prolongator->graph->host.entries : 0};
        summary.operator_complexity +=
            (double)csr->entries / (double)mps_max(summary.level[0].entries, 1);
        summary.grid_complexity += (double)csr->rows / (double)mps_max(summary.level[0].rows, 1);
        summary.bytes += level_bytes(hierarchy, index);
    }
    if (hierarchy->is_factored)
        summary.bytes += mps_lu_member_bytes(&hierarchy->factors) * hierarchy->members;
    return summary;
}

/* Multigrid needs to know the smooth vectors. Unless the caller has said what they are, they must
 * be constants: most rows, over all members, add up to almost nothing. */
mps_status mps_amg_suits(mps_solver *solver, bool *suits) {
    mps_context *context = solver->context;
    const mps_amg_options *options = &solver->options.amg;
    *suits = solver->rows >= LEAST_SUITED_ROWS && !solver->all_reduce;
    if (!*suits || options->near_null_space || options->block_size > 1)
        return MPS_SUCCESS;
    mps_vector balanced;
    MPS_TRY(mps_vector_take(context, solver->dtype, 1, 1, solver->members, &balanced));
    const mps_amg_setup job = {.csr = solver->matrix->graph->device,
                               .a = solver->matrix->values,
                               .balanced = mps_operand_of(&balanced)};
    MPS_TRY(
        mps_amg_setup_kernels_for(context, solver->dtype)
            ->survey(context, (mps_step){.rows = SURVEYED_ROWS, .members = solver->members}, &job));
    mps_view counts =
        mps_view_packed(context, NULL, MPS_SPACE_HOST, MPS_COMPLEX128, 3, balanced.view.extent);
    MPS_TRY(mps_view_take(context, &counts));
    MPS_TRY(mps_view_copy_trusted(context, &counts, &balanced.view));
    double total = 0;
    for (int64_t member = 0; member < solver->members; member++)
        total += ((const mps_complex128 *)counts.data)[member].re;
    *suits = 2 * total > (double)SURVEYED_ROWS * (double)solver->members;
    return MPS_SUCCESS;
}
