/* The symbolic phase of a level: from its couplings to the patterns of P and of P^H A P. */
#include "solve/amg/hierarchy.h"

enum {
    /* Smoothing P is given up if either half of the Galerkin product takes more multiplications
     * than this for each entry and vector, or if the coarse matrix outgrows the fine one. That
     * happens on graphs with hubs or with no geometry. Levels of up to SMALL_ENTRIES may do as they
     * like. */
    STEPS_PER_ENTRY = 24,
    SMALL_ENTRIES = 20000
};

/* A coarse level with more than this share of the rows is not worth its cost. */
#define MOST_ROWS_KEPT 0.8

void mps_level_uncoarsen(mps_context *context, mps_amg_level *level) {
    mps_memory_free(context, level->interpolation.places);
    mps_memory_free(context, level->interpolation.tentative);
    mps_crs_destroy(level->prolongator);
    mps_spgemm_destroy(level->galerkin);
    level->interpolation = (mps_interpolation){0};
    level->prolongator = NULL;
    level->galerkin = NULL;
}

/* Signs tell a coupling that makes errors smooth from one that does not, given constants. */
static mps_status weigh(const mps_hierarchy *hierarchy, bool is_signed, const float **weights) {
    mps_context *context = hierarchy->context;
    mps_amg_setup job = mps_level_job(hierarchy, hierarchy->count - 1, hierarchy->cycle_type);
    job.is_signed = is_signed;
    MPS_TRY(MPS_TAKE(context, context->space, job.csr.entries, &job.weights));
    MPS_TRY(mps_amg_setup_kernels_for(context, hierarchy->cycle_type)
                ->weigh(context, (mps_lanes){.rows = job.csr.rows, .members = 1}, &job));
    *weights = job.weights;
    if (!mps_on_gpu(context))
        return MPS_SUCCESS;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, job.csr.entries, weights));
    return mps_memory_copy(context, (float *)*weights, MPS_SPACE_HOST, job.weights, context->space,
                           (size_t)job.csr.entries * sizeof **weights);
}

/* Plans the Galerkin product. It is MPS_ERROR_LIMIT if a smoothed P costs too much. */
static mps_status plan_product(mps_amg_level *level, const mps_couplings *couplings,
                               const mps_aggregates *aggregates) {
    mps_context *context = level->matrix->context;
    mps_interpolation *interpolation = &level->interpolation;
    const int64_t entries = mps_max(couplings->csr.entries, SMALL_ENTRIES);
    const int64_t steps = STEPS_PER_ENTRY * entries * interpolation->vectors;
    mps_graph *graph = NULL;
    MPS_TRY(mps_interpolation_place(context, couplings, aggregates, interpolation, &graph));
    const mps_status status =
        mps_spgemm_plan(NULL, level->matrix->graph, graph,
                        interpolation->is_smoothed ? steps : INT64_MAX, &level->galerkin);
    mps_graph_destroy(graph);
    MPS_TRY(status);
    /* More vectors than a node has rows make larger blocks. */
    const int64_t growth = mps_ceil_div(interpolation->vectors, couplings->block_size);
    return interpolation->is_smoothed && level->galerkin->result->host.entries > growth * entries
               ? MPS_ERROR_LIMIT
               : MPS_SUCCESS;
}

mps_status mps_hierarchy_coarsen(mps_hierarchy *hierarchy, mps_null_space *null_space) {
    mps_context *context = hierarchy->context;
    mps_amg_level *level = &hierarchy->levels[hierarchy->count - 1];
    mps_couplings couplings = {.csr = level->matrix->graph->host,
                               .block_size = hierarchy->count == 1 ? hierarchy->options.block_size
                                                                   : null_space->count,
                               .strength = hierarchy->options.strength};
    mps_aggregates aggregates;
    MPS_TRY(weigh(hierarchy, null_space->count == 1 && !null_space->values, &couplings.weights));
    MPS_TRY(mps_aggregate(context, &couplings, &aggregates));
    const int64_t rows = aggregates.count * null_space->count;
    if (rows == 0 || (double)rows > MOST_ROWS_KEPT * (double)couplings.csr.rows)
        return MPS_SUCCESS;

    MPS_TRY(mps_interpolation_fit(context, &couplings, &aggregates, hierarchy->dtype, null_space,
                                  &level->interpolation));
    level->interpolation.is_smoothed = true;
    mps_status status = plan_product(level, &couplings, &aggregates);
    if (status == MPS_ERROR_LIMIT) {
        mps_spgemm_destroy(level->galerkin);
        mps_memory_free(context, level->interpolation.places);
        level->galerkin = NULL;
        level->interpolation.places = NULL;
        level->interpolation.is_smoothed = false;
        status = plan_product(level, &couplings, &aggregates);
    }
    MPS_TRY(status);
    const mps_crs_options options = {.dtype = hierarchy->cycle_type, .label = "prolongator"};
    return mps_crs_create_blank(level->galerkin->right, hierarchy->members, &options,
                                &level->prolongator);
}
