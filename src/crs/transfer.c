/* Values into and out of a matrix. The general form takes deep copies, tile by tile; other forms
 * and input orders take the kernels, on the caller's array or on a converted copy of a part of it.
 */
#include "crs/kernels/transfer.h"
#include "exec/copy.h"
#include <stdlib.h>

MPS_KERNEL_FAMILY(mps_transfer_kernels)

enum {
    /* Bounds the copy of values that are in another space, type, form or order. */
    STAGE_BYTES = 256 << 20,
    /* The most that a constructor leaves in the workspace. */
    SMALL_STAGE_BYTES = 4 << 20,
    /* The members that a kernel takes together, from an array with them innermost or outermost.
     * More columns write longer runs of the matrix, but read shorter ones. */
    TILES_AT_ONCE = 8,
    COLUMNS_AT_ONCE = 8
};

static mps_status check_values(const mps_crs *matrix, const mps_view *values, int64_t expected,
                               mps_view *array) {
    mps_context *context = matrix->context;
    if (values->rank < 1 || values->rank > 2)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "values has rank %d; expected the axes (values, members)", values->rank);
    if (values->extent[0] != expected)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "%" PRId64 " values a member were given, but the matrix takes %" PRId64,
                        values->extent[0], expected);
    *array = *values;
    array->rank = 2;
    if (values->rank == 1) {
        array->extent[1] = 1;
        array->stride[1] = 0;
    }
    return MPS_SUCCESS;
}

/* Where the values to be written come from: an array, or another matrix. */
typedef struct {
    const mps_view *array;
    const mps_crs *matrix;
    const mps_graph *graph;  /* whose entries they are */
    bool are_inputs;         /* whether they are in that graph's input order */
    const mps_scatter *plan; /* if set, says where the array's rows go, in place of the graph */
} origin;

/* Room for a group of members of the matrix's own type and space, with `rows` values each. A call
 * that is likely to be repeated takes it from the workspace, and so does any that needs little. */
static mps_status create_stage(const mps_crs *matrix, int64_t rows, bool repeats, mps_view *stage) {
    mps_context *context = matrix->context;
    const int64_t size = (int64_t)mps_dtype_size(matrix->dtype);
    const int64_t line = MPS_CACHE_LINE / size;
    const int64_t fit = STAGE_BYTES / (mps_max(rows, 1) * size);
    const int64_t group = mps_min(matrix->values.members, mps_max(line, fit / line * line));
    const mps_view_spec spec = {.label = "staged values",
                                .dtype = matrix->dtype,
                                .rank = 2,
                                .extent = {rows, group},
                                .uninitialised = true};
    if (!repeats && rows * group * size > SMALL_STAGE_BYTES)
        return mps_view_create(context, &spec, stage);
    *stage = mps_view_packed(context, NULL, context->space, matrix->dtype, 2, spec.extent);
    return mps_view_take(context, stage);
}

static bool kernels_can_use(const mps_crs *matrix, const mps_view *array) {
    return array->dtype == matrix->dtype && array->space == matrix->context->space;
}

static mps_transfer transfer_of(const mps_crs *matrix, const mps_view *array) {
    return (mps_transfer){.values = matrix->values,
                          .array = {array->data, array->stride[0], 0, array->stride[1]}};
}

static mps_status read_members(const mps_crs *matrix, const mps_view *array) {
    mps_context *context = matrix->context;
    if (matrix->form == MPS_FORM_GENERAL)
        return mps_crs_copy_tiles(matrix, 0, array, false);
    if (kernels_can_use(matrix, array)) {
        mps_transfer job = transfer_of(matrix, array);
        job.scatter.count = array->extent[0];
        return mps_transfer_kernels_for(context, matrix->dtype)
            ->read(context, mps_crs_lanes(matrix, array->extent[0]), &job);
    }
    mps_view stage;
    mps_status status = create_stage(matrix, array->extent[0], true, &stage);
    for (int64_t first = 0; status == MPS_SUCCESS && first < array->extent[1];
         first += stage.extent[1]) {
        const int64_t count = mps_min(stage.extent[1], array->extent[1] - first);
        const mps_crs part = mps_crs_part(matrix, first, count);
        const mps_view staged = mps_view_part(&stage, 1, 0, count);
        const mps_view to = mps_view_part(array, 1, first, count);
        status = read_members(&part, &staged);
        if (status == MPS_SUCCESS)
            status = mps_view_copy_trusted(context, &to, &staged);
    }
    mps_view_destroy(&stage);
    return status;
}

mps_status mps_crs_read_slots(const mps_crs *matrix, int64_t first, const mps_vector *slots) {
    if (matrix->form != MPS_FORM_AFFINE) {
        mps_view array = slots->view;
        array.rank = 2;
        array.extent[1] = array.extent[MPS_MEMBERS];
        array.stride[1] = array.stride[MPS_MEMBERS];
        return mps_crs_copy_tiles(matrix, first, &array, false);
    }
    mps_transfer job = {.values = matrix->values, .array = mps_operand_of(slots), .first = first};
    job.scatter.count = slots->view.extent[MPS_ROWS];
    return mps_transfer_kernels_for(matrix->context, matrix->dtype)
        ->read(matrix->context, mps_crs_lanes(matrix, slots->view.extent[MPS_ROWS]), &job);
}

static bool has_members_outermost(const mps_transfer *job) {
    return job->values.members > 1 &&
           llabs(job->array.member_stride) > llabs(job->array.row_stride);
}

/* A loop that reads long runs of a caller's array, along its rows or else down its columns. */
static mps_lanes along_array(const mps_transfer *job, int64_t rows) {
    const int64_t tiles = (int64_t)TILES_AT_ONCE * job->values.width;
    return (mps_lanes){rows, job->values.members,
                       has_members_outermost(job) ? COLUMNS_AT_ONCE : tiles};
}

static mps_status write_sums(const mps_crs *matrix, const mps_transfer *job) {
    return mps_transfer_kernels_for(matrix->context, matrix->dtype)
        ->write(matrix->context, along_array(job, job->scatter.count), job);
}

static mps_status report_mismatch(const mps_crs *matrix, int64_t slot, int64_t member) {
    mps_context *context = matrix->context;
    mps_pair pair;
    MPS_TRY(mps_memory_copy(context, &pair, MPS_SPACE_HOST, matrix->graph->halves->pairs + slot,
                            context->space, sizeof pair));
    const int32_t row = matrix->graph->host.column_indices[pair.upper];
    const int32_t column = matrix->graph->host.column_indices[pair.lower];
    if (row == column)
        return MPS_FAIL(context, MPS_ERROR_FORM,
                        "member %" PRId64 " is not Hermitian: entry (%d, %d) is not real", member,
                        row, column);
    return MPS_FAIL(context, MPS_ERROR_FORM,
                    "member %" PRId64 " is not %s: entry (%d, %d) does not mirror entry (%d, %d)",
                    member, matrix->values.is_hermitian ? "Hermitian" : "symmetric", row, column,
                    column, row);
}

/* Waits for the check. Errors number the members from `first`. */
static mps_status check_mirrors(const mps_crs *matrix, mps_transfer job, int64_t first) {
    mps_context *context = matrix->context;
    int64_t mismatch = INT64_MAX;
    MPS_TRY(MPS_TAKE(context, context->space, 1, &job.mismatch));
    MPS_TRY(mps_memory_copy(context, job.mismatch, context->space, &mismatch, MPS_SPACE_HOST,
                            sizeof mismatch));
    MPS_TRY(mps_transfer_kernels_for(context, matrix->dtype)
                ->check_mirrors(context, along_array(&job, matrix->values.slots), &job));
    MPS_TRY(mps_memory_copy(context, &mismatch, MPS_SPACE_HOST, job.mismatch, context->space,
                            sizeof mismatch));
    if (mismatch == INT64_MAX)
        return MPS_SUCCESS;
    const int64_t members = matrix->values.members;
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a matrix has at least one member */
    return report_mismatch(matrix, mismatch / members, first + mismatch % members);
}

typedef enum {
    CHECK = 1,
    WRITE = 2
} pass;

/* Checks or writes a part of a matrix from an array that the kernels can use. */
static mps_status run_pass(const mps_crs *part, const origin *from, const mps_view *array,
                           int passes, int64_t first) {
    mps_context *context = part->context;
    mps_transfer job = transfer_of(part, array);
    if (from->plan) {
        job.scatter = *from->plan;
        return write_sums(part, &job);
    }
    job.scatter.count = part->values.slots;
    if (from->are_inputs)
        job.scatter.sources = from->graph->sources;
    if (mps_form_is_halved(part->form)) {
        job.scatter.pairs = from->graph->halves->pairs;
        job.is_triangle = from->are_inputs && from->graph->halves->is_triangle;
        job.given = from->graph->device;
        job.full = part->graph->device;
        job.full_pairs = part->graph->halves->pairs;
    }
    if (passes & CHECK) {
        const mps_mark mark = mps_workspace_mark(context);
        const mps_status status = check_mirrors(part, job, first);
        mps_workspace_rewind(context, mark);
        MPS_TRY(status);
    }
    return passes & WRITE ? write_sums(part, &job) : MPS_SUCCESS;
}

static mps_status run_pass_in_groups(const mps_crs *matrix, const origin *from,
                                     const mps_view *stage, int passes, int64_t first) {
    for (int64_t done = 0; done < matrix->values.members; done += stage->extent[1]) {
        const int64_t count = mps_min(stage->extent[1], matrix->values.members - done);
        const mps_view staged = mps_view_part(stage, 1, 0, count);
        if (from->matrix) {
            const mps_crs source = mps_crs_part(from->matrix, done, count);
            MPS_TRY(read_members(&source, &staged));
        } else {
            const mps_view source = mps_view_part(from->array, 1, done, count);
            MPS_TRY(mps_view_copy_trusted(matrix->context, &staged, &source));
        }
        const mps_crs part = mps_crs_part(matrix, done, count);
        MPS_TRY(run_pass(&part, from, &staged, passes, first + done));
    }
    return MPS_SUCCESS;
}

/* The host gathers from members outermost so slowly that it pays to transpose them first. */
static bool is_worth_turning(const mps_crs *matrix, const mps_view *array) {
    const mps_transfer job = transfer_of(matrix, array);
    return !mps_on_gpu(matrix->context) && has_members_outermost(&job);
}

/* Writes all members of `matrix`, which errors number from `first`. */
static mps_status write_members(const mps_crs *matrix, const origin *from, int64_t first) {
    const bool halved = mps_form_is_halved(matrix->form);
    if (from->array && !from->plan && !halved && !(from->are_inputs && from->graph->sources.list))
        return mps_crs_copy_tiles(matrix, 0, from->array, true);
    const bool trusted =
        !halved || from->plan ||
        (from->are_inputs && from->graph->halves->is_triangle && !matrix->values.is_hermitian);
    int passes = trusted ? WRITE : CHECK | WRITE;
    if (from->array && kernels_can_use(matrix, from->array) &&
        !is_worth_turning(matrix, from->array))
        return run_pass(matrix, from, from->array, passes, first);

    mps_view stage;
    /* A matrix's first values, and those of another matrix, come from a constructor. */
    const bool repeats = from->array && matrix->storage->version > 0;
    mps_status status = create_stage(
        matrix, from->array ? from->array->extent[0] : from->graph->host.entries, repeats, &stage);
    /* The caller's matrix must not change before every group has room and has passed. */
    const bool in_groups = from->array && stage.extent[1] < matrix->values.members;
    if (status == MPS_SUCCESS && in_groups)
        status = mps_copy_reserve(matrix->context, from->array);
    if (status == MPS_SUCCESS && in_groups && !trusted) {
        status = run_pass_in_groups(matrix, from, &stage, CHECK, first);
        passes = WRITE;
    }
    if (status == MPS_SUCCESS)
        status = run_pass_in_groups(matrix, from, &stage, passes, first);
    mps_view_destroy(&stage);
    return status;
}

mps_status mps_crs_copy_members(mps_crs *to, const mps_crs *from) {
    to->storage->version++;
    if (mps_crs_tiles_match(to, from))
        return MPS_IN_WORKSPACE(to->context, mps_crs_copy_matching(to, from));
    return MPS_IN_WORKSPACE(to->context,
                            write_members(to, &(origin){.matrix = from, .graph = from->graph}, 0));
}

/* Writes a caller's values, `rows` for each member. With `broadcasts` they are for all members;
 * otherwise for as many as they have. */
static mps_status write_values(mps_crs *matrix, origin from, int64_t rows, int64_t first,
                               const mps_view *values, bool broadcasts) {
    mps_context *context = matrix->context;
    mps_view array;
    MPS_TRY(mps_view_check(context, "values", values));
    MPS_TRY(mps_check_conversion(context, "values", matrix->dtype, values->dtype));
    MPS_TRY(check_values(matrix, values, rows, &array));
    if (broadcasts && array.extent[1] != matrix->values.members) {
        if (array.extent[1] != 1)
            return MPS_FAIL(context, MPS_ERROR_SHAPE,
                            "values has %" PRId64 " members, but the matrix has %d",
                            array.extent[1], matrix->values.members);
        array.extent[1] = matrix->values.members;
        array.stride[1] = 0;
    }
    MPS_TRY(mps_crs_check_members(matrix, first, array.extent[1]));
    const mps_crs part = mps_crs_part(matrix, first, array.extent[1]);
    const mps_view exposed = mps_crs_exposed(&part);
    if (from.plan && mps_view_overlap(&array, &exposed))
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "values overlaps the matrix's own values");
    from.array = &array;
    MPS_TRY(MPS_IN_WORKSPACE(context, write_members(&part, &from, first)));
    matrix->storage->version++;
    return MPS_SUCCESS;
}

mps_status mps_crs_scatter(mps_crs *matrix, const mps_scatter *scatter, int64_t inputs,
                           const mps_view *values) {
    return write_values(matrix, (origin){.graph = matrix->graph, .plan = scatter}, inputs, 0,
                        values, true);
}

static mps_status set_members(mps_crs *matrix, int64_t first, mps_order order,
                              const mps_view *values, bool broadcasts) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    MPS_TRY(mps_crs_check_not_affine(matrix, "new values, only new coefficients"));
    if ((unsigned)order > MPS_ORDER_ENTRIES)
        return MPS_FAIL(matrix->context, MPS_ERROR_ARGUMENT, "%d is not an order of values",
                        (int)order);
    const bool are_inputs = order == MPS_ORDER_INPUTS;
    const origin from = {.graph = are_inputs ? matrix->input_graph : matrix->graph,
                         .are_inputs = are_inputs};
    return write_values(matrix, from, are_inputs ? from.graph->inputs : from.graph->host.entries,
                        first, values, broadcasts);
}

mps_status mps_crs_set_values(mps_crs *matrix, const mps_view *values) {
    return set_members(matrix, 0, MPS_ORDER_INPUTS, values, true);
}

mps_status mps_crs_set_members(mps_crs *matrix, int64_t first, mps_order order,
                               const mps_view *values) {
    return set_members(matrix, first, order, values, false);
}

mps_status mps_crs_get_members(const mps_crs *matrix, int64_t first, const mps_view *values) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    mps_view array;
    MPS_TRY(mps_view_check_writable(matrix->context, "values", values));
    MPS_TRY(mps_check_conversion(matrix->context, "the matrix", values->dtype, matrix->dtype));
    MPS_TRY(check_values(matrix, values, matrix->graph->host.entries, &array));
    MPS_TRY(mps_crs_check_members(matrix, first, array.extent[1]));
    const mps_crs part = mps_crs_part(matrix, first, array.extent[1]);
    return MPS_IN_WORKSPACE(matrix->context, read_members(&part, &array));
}
