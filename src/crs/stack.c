/* Stacks host matrices into one ensemble: sorts each distinct pattern once, unites them, and
 * spreads the members' values over the union a group at a time. */
#include "crs/stack.h"
#include "crs/crs.h"
#include "crs/halves.h"
#include "crs/pattern.h"
#include "crs/union.h"
#include "exec/copy.h"
#include "exec/launch.h"
#include <string.h>

/* A group of members is spread into about this much memory, which stays in the cache. It has at
 * least a cache line of members all the same, so that the tiles are written in whole lines. */
enum {
    GROUP_BYTES = 4 << 20
};

/* How the inputs of a run of members with one pattern reach the union. */
typedef struct {
    mps_sorted sorted;
    int32_t *places; /* NULL if it has every entry of the union */
} route;

typedef struct {
    const mps_host_matrix *members;
    int64_t count;
    int32_t *route_of; /* one a member */
    route *routes;
    int64_t route_count;
    mps_graph *graph;
    mps_view stage; /* (entries, a group's members), with the entries contiguous */
} stacking;

static mps_status check_member(mps_context *context, const mps_host_matrix *member,
                               const mps_pattern *first, mps_dtype dtype) {
    const mps_pattern *pattern = &member->pattern;
    if (pattern->rows != first->rows || pattern->columns != first->columns)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "it is %" PRId64 " x %" PRId64 ", but member 0 is %" PRId64 " x %" PRId64,
                        pattern->rows, pattern->columns, first->rows, first->columns);
    if (!mps_is_scalar_type(member->dtype))
        return MPS_FAIL(context, MPS_ERROR_TYPE, "its values are %s, not floating-point scalars",
                        mps_dtype_name(member->dtype));
    if (!member->values && pattern->inputs > 0)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "values is NULL");
    return mps_check_conversion(context, "it", dtype, member->dtype);
}

static mps_status add_member(mps_context *context, stacking *job, int64_t s, mps_dtype dtype) {
    const mps_host_matrix *member = &job->members[s];
    MPS_TRY(check_member(context, member, &job->members[0].pattern, dtype));
    if (s == 0 || !mps_pattern_repeats(&member[-1].pattern, &member->pattern)) {
        route *next = &job->routes[job->route_count];
        next->places = NULL;
        MPS_TRY(mps_pattern_sort(context, &member->pattern, &next->sorted));
        job->route_count++;
    }
    job->route_of[s] = (int32_t)(job->route_count - 1);
    return MPS_SUCCESS;
}

static mps_status unite_routes(mps_context *context, stacking *job) {
    if (job->route_count == 1) { /* the graph takes the arrays over */
        mps_csr *only = &job->routes->sorted.csr;
        const mps_csr csr = *only;
        *only = (mps_csr){.entries = csr.entries};
        return mps_graph_adopt(context, csr, &job->graph);
    }
    mps_csr *parts = NULL;
    MPS_TRY(MPS_ALLOCATE(context, "member patterns", MPS_SPACE_HOST, job->route_count, &parts));
    for (int64_t k = 0; k < job->route_count; k++)
        parts[k] = job->routes[k].sorted.csr;
    const mps_status status = mps_csr_unite(context, parts, job->route_count, &job->graph);
    mps_memory_free(context, parts);
    return status;
}

static mps_status find_union(mps_context *context, stacking *job, mps_dtype dtype) {
    MPS_TRY(MPS_ALLOCATE(context, "member patterns", MPS_SPACE_HOST, job->count, &job->route_of));
    MPS_TRY(MPS_ALLOCATE(context, "member patterns", MPS_SPACE_HOST, job->count, &job->routes));
    for (int64_t s = 0; s < job->count; s++) {
        const mps_status status = add_member(context, job, s, dtype);
        if (status != MPS_SUCCESS)
            return MPS_FAIL(context, status, "member %" PRId64 ": %s", s, context->error.text);
    }
    MPS_TRY(unite_routes(context, job));
    for (route *by = job->routes; by < job->routes + job->route_count; by++) {
        const mps_csr *part = &by->sorted.csr;
        if (part->entries == job->graph->host.entries)
            continue;
        MPS_TRY(MPS_ALLOCATE(context, "places in the union", MPS_SPACE_HOST, part->entries,
                             &by->places));
        mps_csr_locate(&job->graph->host, part, by->places);
    }
    return MPS_SUCCESS;
}

/* Duplicates are summed in double precision, in the caller's order. */
MPS_INLINE void spread(const char *from, mps_dtype from_type, const route *by, char *to,
                       mps_dtype to_type) {
    const int64_t from_size = (int64_t)mps_dtype_size(from_type);
    const int64_t to_size = (int64_t)mps_dtype_size(to_type);
    const int32_t *offsets = by->sorted.sources.offsets;
    const int32_t *list = by->sorted.sources.list;
    for (int64_t entry = 0; entry < by->sorted.csr.entries; entry++) {
        int64_t k = offsets ? offsets[entry] : entry;
        mps_complex128 sum = mps_scalar_read(from + (list ? list[k] : k) * from_size, from_type);
        while (list && offsets && ++k < offsets[entry + 1]) {
            const mps_complex128 term = mps_scalar_read(from + list[k] * from_size, from_type);
            sum = (mps_complex128){sum.re + term.re, sum.im + term.im};
        }
        mps_scalar_write(to + (by->places ? by->places[entry] : entry) * to_size, to_type, sum);
    }
}

static void spread_member(const mps_host_matrix *member, const route *by, const mps_view *to) {
    if (by->places)
        memset(to->data, 0, (size_t)to->extent[0] * mps_dtype_size(to->dtype));
    if (member->dtype == MPS_FLOAT64 &&
        to->dtype == MPS_FLOAT64) /* the usual case, compiled apart */
        spread(member->values, MPS_FLOAT64, by, to->data, MPS_FLOAT64);
    else
        spread(member->values, member->dtype, by, to->data, to->dtype);
}

typedef struct {
    const stacking *job;
    int64_t first, count;
} group;

static void spread_group(const void *args, int part, int parts) {
    const group *members = args;
    const stacking *job = members->job;
    const int64_t end = mps_part_begin(members->count, parts, part + 1);
    for (int64_t k = mps_part_begin(members->count, parts, part); k < end; k++) {
        const int64_t s = members->first + k;
        const mps_view to = mps_view_part(&job->stage, 1, k, 1);
        spread_member(&job->members[s], &job->routes[job->route_of[s]], &to);
    }
}

static mps_status fill(mps_context *context, stacking *job, mps_crs *matrix) {
    const int64_t entries = job->graph->host.entries;
    if (job->count == 1 && matrix->form == MPS_FORM_GENERAL && !mps_on_gpu(context)) {
        const mps_view tile =
            mps_view_of_array(mps_crs_stored_type(matrix), matrix->values.data, entries, 1);
        spread_member(job->members, job->routes, &tile); /* a lone member's tile is a plain array */
        return MPS_SUCCESS;
    }
    const int64_t size = (int64_t)mps_dtype_size(matrix->dtype);
    const int64_t width = mps_min(
        job->count, mps_round_up(GROUP_BYTES / (size * (entries + 1)) + 1, MPS_CACHE_LINE / size));
    const mps_view_spec spec = {.label = "stacked values",
                                .dtype = matrix->dtype,
                                .rank = 2,
                                .extent = {entries, width},
                                .space = MPS_SPACE_HOST,
                                .layout = MPS_LAYOUT_LEFT,
                                .uninitialised = true};
    MPS_TRY(mps_view_create(context, &spec, &job->stage));
    for (int64_t first = 0; first < job->count; first += width) {
        const group members = {job, first, mps_min(width, job->count - first)};
        mps_host_launch(context, "stack", mps_host_parts(context, members.count * entries * size),
                        spread_group, &members);
        const mps_view values = mps_view_part(&job->stage, 1, 0, members.count);
        MPS_TRY(mps_crs_set_members(matrix, first, MPS_ORDER_INPUTS, &values));
        matrix->storage->version = 0; /* still being made, so it leaves no stage in the workspace */
    }
    /* The union may have been one triangle, but later values come in the order of the entries. */
    mps_graph_destroy(matrix->input_graph);
    matrix->input_graph = mps_graph_retain(matrix->graph);
    return MPS_SUCCESS;
}

static void release(mps_context *context, stacking *job) {
    mps_view_destroy(&job->stage);
    mps_graph_destroy(job->graph);
    for (int64_t k = job->route_count - 1; k >= 0; k--) /* the ledger finds the newest first */
        mps_memory_free(context, job->routes[k].places);
    for (int64_t k = job->route_count - 1; k >= 0; k--)
        mps_sorted_free(context, &job->routes[k].sorted);
    mps_memory_free(context, job->routes);
    mps_memory_free(context, job->route_of);
}

static mps_status stack(mps_context *context, const mps_host_matrix *members, int64_t count,
                        const mps_crs_options *options, bool are_whole, mps_crs **matrix) {
    const mps_crs_options chosen = options ? *options : (mps_crs_options){0};
    MPS_TRY(mps_crs_check_size_and_type(context, count, chosen.dtype));
    stacking job = {.members = members, .count = count};
    mps_crs *made = NULL;
    mps_status status = find_union(context, &job, chosen.dtype);
    if (status == MPS_SUCCESS)
        status = mps_crs_create_blank(job.graph, count, &chosen, &made);
    if (status == MPS_SUCCESS && are_whole && mps_form_is_halved(chosen.form))
        job.graph->halves->is_triangle = false; /* so absent mirror images are checked as zeros */
    if (status == MPS_SUCCESS)
        status = fill(context, &job, made);
    release(context, &job);
    return mps_crs_finish(status, made, matrix);
}

mps_status mps_crs_stack_whole(mps_context *context, const mps_host_matrix *members, int64_t count,
                               const mps_crs_options *options, mps_crs **matrix) {
    return stack(context, members, count, options, true, matrix);
}

mps_status mps_crs_stack(mps_context *context, const mps_host_matrix *members, int64_t count,
                         const mps_crs_options *options, mps_crs **matrix) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, matrix);
    *matrix = NULL;
    if (count > 0)
        MPS_REQUIRE(context, members);
    return stack(context, members, count, options, false, matrix);
}
