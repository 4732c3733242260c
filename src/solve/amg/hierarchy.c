/* The set-up of a hierarchy: one walk down the levels computes all members' values and, the first
 * time, lets each level's values decide the next one's shape. */
#include "solve/amg/hierarchy.h"
#include "exec/copy.h"
#include "solve/amg/spectrum.h"
#include "solve/direct/analysis.h"

/* The factored level's diagonal grows by this share, so that a singular one, as of a pure Neumann
 * problem, does not amplify the cycle's rounding errors without bound. */
static const double DOUBLE_SHIFT = 1e-8, SINGLE_SHIFT = 1e-6;

typedef struct {
    mps_hierarchy *hierarchy;
    mps_null_space *null_space; /* NULL if the shape stays */
    mps_crs exact;              /* the current level's A, unscaled and in full precision */
    /* Workspace for the coarse ones and their scales, which take turns. */
    void *rooms[2];
    int64_t room_sizes[2];
} descent;

mps_amg_setup mps_level_job(const mps_hierarchy *hierarchy, int index, mps_dtype dtype) {
    const mps_amg_level *level = &hierarchy->levels[index];
    mps_amg_setup job = {.csr = level->matrix->graph->device,
                         .scaled = level->matrix->values,
                         .inverse_size = mps_operand_of(&hierarchy->inverse_size),
                         .is_narrow = dtype != hierarchy->cycle_type,
                         .scale = mps_operand_of(&level->scale),
                         .phase = mps_operand_of(&level->phase),
                         .bound = mps_operand_of(&level->bound),
                         .interpolation = level->interpolation};
    job.scaled.is_narrow = dtype != level->matrix->dtype;
    if (level->prolongator) {
        job.p_csr = level->prolongator->graph->device;
        job.p = level->prolongator->values;
        job.p.is_narrow = job.is_narrow;
    }
    return job;
}

static mps_status add_level(mps_hierarchy *hierarchy, mps_graph *graph) {
    mps_context *context = hierarchy->context;
    mps_amg_level *level = &hierarchy->levels[hierarchy->count++];
    const mps_dtype type = hierarchy->cycle_type;
    const int64_t members = hierarchy->members;
    hierarchy->is_factored = graph->host.rows <= hierarchy->options.coarse_rows ||
                             hierarchy->count == hierarchy->options.max_levels;
    const mps_crs_options options = {.dtype = hierarchy->is_factored ? hierarchy->dtype : type,
                                     .form = hierarchy->form,
                                     .label = "multigrid level"};
    MPS_TRY(mps_crs_create_blank(graph, members, &options, &level->matrix));
    if (hierarchy->count == 1)
        MPS_TRY(mps_vector_create(context, "level scale", type, graph->host.rows, 1, members,
                                  &level->scale));
    MPS_TRY(mps_vector_create(context, "level phase", type, 1, 1, members, &level->phase));
    return mps_vector_create(context, "level bound", type, 1, 1, members, &level->bound);
}

/* Scales a level, and the prolongator that leads from it. */
static mps_status scale_level(const descent *walk, int index) {
    const mps_hierarchy *hierarchy = walk->hierarchy;
    mps_context *context = hierarchy->context;
    const mps_amg_setup_kernels *kernels = mps_amg_setup_kernels_for(context, hierarchy->dtype);
    mps_amg_setup job = mps_level_job(hierarchy, index, hierarchy->dtype);
    job.a = walk->exact.values;
    if (mps_level_is_factored(hierarchy, index))
        job.shift = mps_is_double(hierarchy->dtype) ? DOUBLE_SHIFT : SINGLE_SHIFT;
    const mps_lanes rows = mps_crs_lanes(&walk->exact, job.csr.rows);
    const mps_step step = {.rows = rows.rows, .members = rows.members, .panel = rows.panel};
    if (index == 0)
        MPS_TRY(kernels->find_size(context, step, &job));
    MPS_TRY(kernels->find_scale(context, rows, &job));
    MPS_TRY(kernels->equilibrate(context, step, &job));
    if (index == 0)
        return MPS_SUCCESS;
    mps_amg_setup finer = mps_level_job(hierarchy, index - 1, hierarchy->cycle_type);
    finer.coarse_scale = job.scale;
    return mps_amg_setup_kernels_for(context, hierarchy->cycle_type)
        ->scale_prolongator(context,
                            mps_crs_lanes(hierarchy->levels[index - 1].prolongator, finer.csr.rows),
                            &finer);
}

/* Without SuiteSparse's orderings, an incomplete factorisation stands in. */
static mps_status factor_level(mps_hierarchy *hierarchy, const mps_crs *matrix) {
    mps_lu_factors *factors = &hierarchy->factors;
    if (!factors->plan) {
        MPS_TRY(mps_pivoting_is_built() ? mps_lu_analyse(matrix, &factors->plan)
                                        : mps_lu_plan_incomplete(matrix->graph, &factors->plan));
        MPS_TRY(mps_lu_factors_create(factors->plan, matrix->dtype, hierarchy->members, factors));
    }
    return mps_lu_factor(factors, matrix);
}

/* Finds room for a coarse level's exact matrix and its scale. */
static mps_status take_room(descent *walk, int index, mps_crs *exact) {
    mps_hierarchy *hierarchy = walk->hierarchy;
    mps_context *context = hierarchy->context;
    mps_amg_level *level = &hierarchy->levels[index];
    const int64_t extent[] = {mps_level_rows(level), 1, hierarchy->members};
    const size_t size = mps_dtype_size(hierarchy->dtype);
    const int64_t values = level->matrix->values.slots * hierarchy->members;
    const int64_t total = values + extent[0] * hierarchy->members;
    void **room = &walk->rooms[index % 2];
    if (total > walk->room_sizes[index % 2]) {
        MPS_TRY(mps_workspace_take(context, context->space, total, size, room));
        walk->room_sizes[index % 2] = total;
    }
    *exact = *level->matrix;
    exact->dtype = hierarchy->dtype;
    exact->values.data = *room;
    level->scale.view = mps_view_packed(context, (char *)*room + (size_t)values * size,
                                        context->space, hierarchy->cycle_type, 3, extent);
    return MPS_SUCCESS;
}

/* Computes a level's P, and moves on to P^H A P. P is rounded first, so the product is exact. */
static mps_status descend(descent *walk, int index) {
    const mps_hierarchy *hierarchy = walk->hierarchy;
    mps_context *context = hierarchy->context;
    const mps_amg_level *level = &hierarchy->levels[index];
    mps_amg_setup job = mps_level_job(hierarchy, index, hierarchy->dtype);
    job.a = walk->exact.values;
    MPS_TRY(mps_amg_setup_kernels_for(context, hierarchy->dtype)
                ->interpolate(context, mps_crs_lanes(&walk->exact, job.csr.rows), &job));

    mps_crs p = *level->prolongator;
    mps_crs coarse;
    p.dtype = hierarchy->dtype;
    p.values = job.p;
    MPS_TRY(take_room(walk, index + 1, &coarse));
    MPS_TRY(mps_spgemm_run(level->galerkin, NULL, &walk->exact, &p, &coarse));
    walk->exact = coarse;
    return MPS_SUCCESS;
}

static mps_status walk_down(descent *walk) {
    mps_hierarchy *hierarchy = walk->hierarchy;
    mps_context *context = hierarchy->context;
    for (int index = 0;; index++) {
        const mps_amg_level *level = &hierarchy->levels[index];
        MPS_TRY(scale_level(walk, index));
        if (mps_level_is_factored(hierarchy, index))
            return factor_level(hierarchy, level->matrix);
        MPS_TRY(MPS_IN_WORKSPACE(context, mps_spectrum_tighten(level->matrix, &level->bound)));
        if (walk->null_space)
            MPS_TRY(MPS_IN_WORKSPACE(context, mps_hierarchy_coarsen(hierarchy, walk->null_space)));
        if (!level->galerkin)
            return MPS_SUCCESS;
        if (walk->null_space)
            MPS_TRY(add_level(hierarchy, level->galerkin->result));
        MPS_TRY(descend(walk, index));
    }
}

static mps_status copy_null_space(mps_context *context, const mps_view *given,
                                  mps_null_space *copy) {
    copy->count = (int)given->extent[1];
    MPS_TRY(MPS_ALLOCATE(context, "near-null space", MPS_SPACE_HOST, mps_view_count(given),
                         &copy->values));
    const mps_view view =
        mps_view_packed(context, copy->values, MPS_SPACE_HOST, MPS_COMPLEX128, 2, given->extent);
    return mps_view_copy_trusted(context, &view, given);
}

mps_status mps_hierarchy_build(const mps_crs *matrix, const mps_amg_options *options,
                               mps_hierarchy *hierarchy) {
    mps_context *context = hierarchy->context = matrix->context;
    hierarchy->options = *options;
    hierarchy->dtype = matrix->dtype;
    hierarchy->cycle_type = options->full_precision
                                ? matrix->dtype
                                : mps_scalar_type(mps_is_complex(matrix->dtype), false);
    hierarchy->form = mps_crs_is_self_adjoint(matrix) ? matrix->form : MPS_FORM_GENERAL;
    hierarchy->has_first_values = true;
    hierarchy->members = matrix->values.members;
    MPS_TRY(mps_vector_create(context, "member sizes", matrix->dtype, 1, 1, hierarchy->members,
                              &hierarchy->inverse_size));
    MPS_TRY(add_level(hierarchy, matrix->graph));
    mps_null_space null_space = {.count = options->block_size};
    descent walk = {.hierarchy = hierarchy, .null_space = &null_space, .exact = *matrix};
    mps_status status = options->near_null_space
                            ? copy_null_space(context, options->near_null_space, &null_space)
                            : MPS_SUCCESS;
    if (status == MPS_SUCCESS)
        status = MPS_IN_WORKSPACE(context, walk_down(&walk));
    mps_memory_free(context, null_space.values);
    return status;
}

mps_status mps_hierarchy_refresh(mps_hierarchy *hierarchy, const mps_crs *matrix) {
    descent walk = {.hierarchy = hierarchy, .exact = *matrix};
    hierarchy->has_first_values = false;
    return MPS_IN_WORKSPACE(hierarchy->context, walk_down(&walk));
}

void mps_hierarchy_clear(mps_hierarchy *hierarchy) {
    for (int index = 0; index < hierarchy->count; index++) {
        mps_amg_level *level = &hierarchy->levels[index];
        mps_level_uncoarsen(hierarchy->context, level);
        mps_crs_destroy(level->matrix);
        mps_vector_destroy(&level->scale);
        mps_vector_destroy(&level->phase);
        mps_vector_destroy(&level->bound);
    }
    if (hierarchy->factors.plan) {
        mps_memory_free(hierarchy->context, hierarchy->factors.data);
        mps_lu_plan_destroy(hierarchy->factors.plan);
    }
    mps_vector_destroy(&hierarchy->inverse_size);
    *hierarchy = (mps_hierarchy){0};
}
