/* Row maps, and the products that a distributed matrix takes of its blocks. */
#include "crs/kernels/rows.h"
#include "crs/crs.h"
#include "crs/traversal.h"
#include <mpsparse/distribution.h>
#include <stdlib.h>

MPS_KERNEL_FAMILY(mps_rows_kernels)

/* The arrays are where the context computes. */
struct mps_row_map {
    mps_context *context;
    int64_t rows, count;
    int32_t *list;
    /* The list grouped by row, as in mps_rows_job, so that a scatter needs no atomics. */
    int64_t groups, *offsets;
    int32_t *sources, *targets;
};

mps_status mps_row_map_create(mps_context *context, int64_t rows, int64_t count,
                              const int32_t *list, mps_row_map **map) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, map);
    *map = NULL;
    if (rows < 0 || count < 0 || count > MPS_MAX_COUNT)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "a map cannot list %" PRId64 " out of %" PRId64 " rows", count, rows);
    if (count > 0)
        MPS_REQUIRE(context, list);
    for (int64_t k = 0; k < count; k++)
        if (list[k] < 0 || list[k] >= rows)
            return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                            "list[%" PRId64 "] is %d, but there are %" PRId64 " rows", k, list[k],
                            rows);
    mps_row_map *made = NULL;
    MPS_TRY(MPS_ALLOCATE(context, "row map", MPS_SPACE_HOST, 1, &made));
    *made = (mps_row_map){.context = context, .rows = rows, .count = count};
    const mps_status status = MPS_UPLOAD(context, "row map", count, list, &made->list);
    if (status == MPS_SUCCESS)
        *map = made;
    else
        mps_row_map_destroy(made);
    return status;
}

static void drop_groups(mps_row_map *map) {
    mps_memory_free(map->context, map->offsets);
    mps_memory_free(map->context, map->sources);
    mps_memory_free(map->context, map->targets);
    map->offsets = NULL;
    map->sources = map->targets = NULL;
    map->groups = 0;
}

void mps_row_map_destroy(mps_row_map *map) {
    if (!map)
        return;
    drop_groups(map);
    mps_memory_free(map->context, map->list);
    mps_memory_free(map->context, map);
}

static int compare_places(const void *a, const void *b, void *list) {
    const int32_t i = *(const int32_t *)a, j = *(const int32_t *)b, *rows = list;
    return rows[i] != rows[j] ? rows[i] - rows[j] : i - j;
}

static mps_status group_by_row(mps_row_map *map) {
    mps_context *context = map->context;
    int32_t *list = NULL;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, map->count, &list));
    MPS_TRY(mps_memory_copy(context, list, MPS_SPACE_HOST, map->list, context->space,
                            (size_t)map->count * sizeof *list));
    MPS_TRY(MPS_ALLOCATE(context, "row map", MPS_SPACE_HOST, map->count + 1, &map->offsets));
    MPS_TRY(MPS_ALLOCATE(context, "row map", MPS_SPACE_HOST, map->count, &map->sources));
    MPS_TRY(MPS_ALLOCATE(context, "row map", MPS_SPACE_HOST, map->count, &map->targets));
    for (int32_t k = 0; k < map->count; k++)
        map->sources[k] = k;
    qsort_r(map->sources, (size_t)map->count, sizeof *map->sources, compare_places, list);
    for (int64_t k = 0; k < map->count; k++)
        if (k == 0 || list[map->sources[k]] != map->targets[map->groups - 1]) {
            map->offsets[map->groups] = k;
            map->targets[map->groups++] = list[map->sources[k]];
        }
    map->offsets[map->groups] = map->count;
    MPS_TRY(MPS_MOVE(context, "row map", map->groups + 1, &map->offsets));
    MPS_TRY(MPS_MOVE(context, "row map", map->count, &map->sources));
    return MPS_MOVE(context, "row map", map->groups, &map->targets);
}

static mps_status open_job(mps_context *context, mps_join join, const mps_vector *x, int64_t x_rows,
                           const mps_vector *y, int64_t y_rows, mps_rows_job *job) {
    if ((unsigned)join > MPS_JOIN_MAX)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not a join", (int)join);
    MPS_REQUIRE(context, y);
    MPS_TRY(mps_vector_check(context, "y", y, y->view.dtype));
    MPS_TRY(mps_vector_check(context, "x", x, y->view.dtype));
    MPS_TRY(mps_view_check_writable(context, "y", &y->view));
    MPS_TRY(mps_vector_check_extent(context, "x", x, MPS_ROWS, x_rows, "the call takes"));
    MPS_TRY(mps_vector_check_extent(context, "y", y, MPS_ROWS, y_rows, "the call gives"));
    for (int axis = MPS_COLUMNS; axis <= MPS_MEMBERS; axis++)
        MPS_TRY(mps_vector_check_extent(context, "x", x, axis, y->view.extent[axis], "y has"));
    if (mps_view_overlap(&x->view, &y->view))
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "x overlaps y");
    *job = (mps_rows_job){.x = mps_operand_of(x),
                          .y = mps_operand_of(y),
                          .columns = y->view.extent[MPS_COLUMNS],
                          .takes_maxima = join == MPS_JOIN_MAX};
    if (y->view.extent[MPS_MEMBERS] == 1)
        job->x.member_stride = job->y.member_stride = 1;
    return MPS_SUCCESS;
}

mps_status mps_row_map_gather(const mps_row_map *map, const mps_vector *x, const mps_vector *y) {
    if (!map)
        return MPS_ERROR_ARGUMENT;
    mps_rows_job job;
    MPS_TRY(open_job(map->context, MPS_JOIN_SUM, x, map->rows, y, map->count, &job));
    job.sources = map->list;
    const mps_lanes shape = {.rows = map->count, .members = y->view.extent[MPS_MEMBERS]};
    return mps_rows_kernels_for(map->context, y->view.dtype)->gather(map->context, shape, &job);
}

mps_status mps_row_map_scatter(mps_row_map *map, mps_join join, const mps_vector *x,
                               const mps_vector *y) {
    if (!map)
        return MPS_ERROR_ARGUMENT;
    mps_rows_job job;
    MPS_TRY(open_job(map->context, join, x, map->count, y, map->rows, &job));
    if (map->groups == 0 && map->count > 0) {
        const mps_status status = MPS_IN_WORKSPACE(map->context, group_by_row(map));
        if (status != MPS_SUCCESS) {
            drop_groups(map);
            return status;
        }
    }
    job.offsets = map->offsets;
    job.sources = map->sources;
    job.targets = map->targets;
    const mps_lanes shape = {.rows = map->groups, .members = y->view.extent[MPS_MEMBERS]};
    return mps_rows_kernels_for(map->context, y->view.dtype)->scatter(map->context, shape, &job);
}

static mps_status take_members(const mps_crs *matrix, int64_t first, const mps_vector *y,
                               mps_crs *part) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    MPS_TRY(mps_vector_check(matrix->context, "y", y, matrix->dtype));
    const int64_t count = matrix->values.members == 1 ? 1 : y->view.extent[MPS_MEMBERS];
    MPS_TRY(mps_crs_check_members(matrix, first, count));
    *part = mps_crs_part(matrix, first, count);
    return MPS_SUCCESS;
}

mps_status mps_crs_apply_members(const mps_crs *matrix, mps_op op, int64_t first,
                                 mps_coefficient alpha, const mps_vector *x, mps_coefficient beta,
                                 const mps_vector *y) {
    mps_crs part;
    MPS_TRY(take_members(matrix, first, y, &part));
    return mps_crs_apply(&part, op, alpha, x, beta, y, NULL);
}

mps_status mps_crs_multiply_moduli(const mps_crs *matrix, mps_op op, int64_t first, mps_join join,
                                   const mps_vector *x, const mps_vector *y) {
    mps_crs part;
    MPS_TRY(take_members(matrix, first, y, &part));
    mps_context *context = matrix->context;
    const mps_csr *csr = &matrix->graph->device;
    const bool turned = op == MPS_OP_TRANSPOSE || op == MPS_OP_ADJOINT;
    const int64_t rows = turned ? csr->columns : csr->rows;
    if ((unsigned)op > MPS_OP_CONJUGATE)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%d is not an op", (int)op);
    mps_rows_job job;
    MPS_TRY(open_job(context, join, x, turned ? csr->rows : csr->columns, y, rows, &job));
    const int64_t members = y->view.extent[MPS_MEMBERS];
    job.values = part.values;
    job.offsets = csr->row_offsets;
    job.sources = csr->column_indices;
    if (turned && !matrix->values.slot_of) {
        const mps_traversal *columns = NULL;
        MPS_TRY(mps_graph_traversal(matrix->graph, MPS_WALK_COLUMNS, &columns));
        job.offsets = columns->runs.offsets;
        job.sources = columns->runs.columns;
        job.entries = columns->runs.slots;
    }
    const mps_lanes shape = {rows, members, matrix->values.members > 1 ? matrix->values.width : 0};
    return mps_rows_kernels_for(context, matrix->dtype)->moduli(context, shape, &job);
}
