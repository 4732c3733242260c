/* Chooses the representative member, and makes a plan from its pivots. */
#include "solve/direct/analysis.h"
#include <math.h>
#include <unistd.h>

enum {
    /* Members tried, spread over the ensemble, before the pivots are left to the pattern alone. */
    CANDIDATES = 4,
    /* The analysis's peak for each entry of the factors: KLU's own, the patterns, the programs. */
    ANALYSIS_BYTES_PER_ENTRY = 96
};

/* A pivot stays on the diagonal while it is at least this share of its column's largest entry. Low
 * values give less fill, and pivots that more members share; high ones, less growth. */
static const double DOUBLE_THRESHOLD = 0.001, SINGLE_THRESHOLD = 0.1;

double mps_host_memory_bytes(void) {
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

bool mps_lu_can_analyse(mps_lu_forecast forecast) {
    return forecast.entries <= MPS_MAX_COUNT &&
           forecast.entries * ANALYSIS_BYTES_PER_ENTRY <= mps_host_memory_bytes();
}

bool mps_all_finite(const double *values, int64_t count) {
    for (int64_t k = 0; k < count; k++)
        if (!isfinite(values[k]))
            return false;
    return true;
}

/* One member's values, in double precision. */
static mps_status download(const mps_crs *matrix, int64_t member, double *values) {
    const mps_view view = mps_view_packed(matrix->context, values, MPS_SPACE_HOST,
                                          mps_scalar_type(mps_is_complex(matrix->dtype), true), 2,
                                          (int64_t[]){matrix->graph->host.entries, 1});
    return mps_crs_get_members(matrix, member, &view);
}

static mps_status plan_from(const mps_pivoting *pivoting, const mps_pivoted *pivoted,
                            const mps_graph *graph, mps_lu_plan **plan) {
    mps_lu_shape shape;
    const mps_status status = mps_pivoting_shape(pivoting, pivoted, &shape);
    if (status == MPS_SUCCESS)
        return mps_lu_plan_create(graph->context, &graph->host, &shape, plan);
    mps_lu_shape_free(graph->context, &shape);
    return status;
}

static mps_status pivot_member(const mps_pivoting *pivoting, const mps_crs *matrix, int64_t member,
                               double threshold, mps_pivoted *pivoted) {
    const int64_t reals = matrix->graph->host.entries * (1 + pivoted->is_complex);
    double *values = NULL;
    MPS_TRY(MPS_ALLOCATE(matrix->context, "LU representative", MPS_SPACE_HOST, 2 * reals, &values));
    mps_status status = download(matrix, member, values);
    if (status == MPS_SUCCESS && mps_all_finite(values, reals) &&
        !mps_pivoting_factor(pivoting, values, threshold, values + reals, pivoted))
        status = MPS_FAIL(matrix->context, MPS_ERROR_MEMORY,
                          "out of host memory: KLU cannot hold a member's factors; " MPS_LU_ADVICE);
    mps_memory_free(matrix->context, values);
    return status;
}

mps_status mps_lu_plan_of_member(const mps_pivoting *pivoting, const mps_crs *matrix,
                                 int64_t member, double threshold, mps_lu_plan **plan) {
    mps_pivoted pivoted = {.is_complex = mps_is_complex(matrix->dtype)};
    *plan = NULL;
    mps_status status = pivot_member(pivoting, matrix, member, threshold, &pivoted);
    if (pivoted.numeric)
        status = plan_from(pivoting, &pivoted, matrix->graph, plan);
    mps_pivoting_free(&pivoted);
    return status;
}

mps_status mps_lu_choose_plan(const mps_pivoting *pivoting, const mps_crs *matrix,
                              mps_lu_plan **plan) {
    const mps_lu_forecast forecast = mps_pivoting_forecast(pivoting);
    const double bytes = forecast.entries * ANALYSIS_BYTES_PER_ENTRY;
    *plan = NULL;
    /* No pivots can help here, so any plan will do. */
    if (forecast.is_singular || matrix->graph->host.rows == 0)
        return mps_lu_plan_incomplete(matrix->graph, plan);
    if (!mps_lu_can_analyse(forecast))
        return MPS_FAIL(
            matrix->context, MPS_ERROR_MEMORY,
            "LU fills in to %.0f entries a member, whose analysis needs %.0f bytes; the limits "
            "are %d entries and the host's %.0f bytes; " MPS_LU_ADVICE,
            forecast.entries, bytes, MPS_MAX_COUNT, mps_host_memory_bytes());
    const double threshold = mps_is_double(matrix->dtype) ? DOUBLE_THRESHOLD : SINGLE_THRESHOLD;
    const int64_t members = matrix->values.members, candidates = mps_min(members, CANDIDATES);
    for (int64_t k = 0; k < candidates && !*plan; k++)
        MPS_TRY(mps_lu_plan_of_member(pivoting, matrix, mps_part_begin(members, candidates, k),
                                      threshold, plan));
    return *plan ? MPS_SUCCESS : plan_from(pivoting, NULL, matrix->graph, plan);
}

mps_status mps_lu_analyse(const mps_crs *matrix, mps_lu_plan **plan) {
    mps_pivoting *pivoting = NULL;
    *plan = NULL;
    MPS_TRY(mps_pivoting_create(matrix->graph, &pivoting));
    const mps_status status = mps_lu_choose_plan(pivoting, matrix, plan);
    mps_pivoting_destroy(pivoting);
    return status;
}
