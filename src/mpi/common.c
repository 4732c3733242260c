/* Agreement between ranks, buffers, and checks of vectors. */
#include "mpi/common.h"
#include <string.h>

static mps_status spread_failure(mps_message *message, MPI_Comm comm, int root, mps_status status) {
    struct {
        mps_status status;
        mps_message message;
    } news = {status, *message};
    if (strncmp(message->text, "rank ", strlen("rank ")) != 0) /* else it has been spread before */
        snprintf(news.message.text, sizeof news.message.text, "rank %d: %.490s", root,
                 message->text);
    if (MPI_Bcast(&news, sizeof news, MPI_BYTE, root, comm) != MPI_SUCCESS)
        return MPS_ERROR_DEVICE;
    *message = news.message;
    return news.status;
}

/* One maximum finds the lowest failing rank, each term's largest value and, by ~, its least. */
mps_status mps_agree_in(mps_message *message, MPI_Comm comm, mps_status status,
                        const mps_terms *terms) {
    int rank = 0, size = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int64_t most[1 + 2 * MPS_TERMS] = {status == MPS_SUCCESS ? 0 : size - rank};
    for (int k = 0; terms && k < MPS_TERMS; k++) {
        most[1 + 2 * k] = terms->each[k].value;
        most[2 + 2 * k] = ~terms->each[k].value;
    }
    if (MPI_Allreduce(MPI_IN_PLACE, most, 1 + 2 * MPS_TERMS, MPI_INT64_T, MPI_MAX, comm) !=
        MPI_SUCCESS) {
        *message = (mps_message){"MPI failed while the ranks were comparing their arguments"};
        return MPS_ERROR_DEVICE;
    }
    if (most[0] > 0)
        return spread_failure(message, comm, size - (int)most[0], status);
    for (int k = 0; terms && k < MPS_TERMS; k++)
        if (most[1 + 2 * k] != ~most[2 + 2 * k]) {
            snprintf(message->text, sizeof message->text, "the ranks differ in %s",
                     terms->each[k].name);
            return MPS_ERROR_ARGUMENT;
        }
    return status;
}

mps_status mps_agree_with(mps_context *context, MPI_Comm comm, mps_status status,
                          const mps_terms *terms) {
    mps_message message = {""};
    if (status != MPS_SUCCESS)
        snprintf(message.text, sizeof message.text, "%s", mps_context_error(context));
    status = mps_agree_in(&message, comm, status, terms);
    if (status != MPS_SUCCESS && context)
        mps_context_set_error(context, "%s", message.text);
    return status;
}

mps_status mps_mpi_agree(mps_context *context, MPI_Comm comm, mps_status status) {
    MPS_TRY(mps_comm_check(context, comm));
    return mps_agree(context, comm, status, NULL);
}

static bool is_running(void) {
    int has_begun = 0, has_ended = 0;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&has_ended);
    return has_begun && !has_ended;
}

const char *mps_comm_fault(MPI_Comm comm) {
    if (!is_running())
        return "MPI is not running: the call must come between MPI_Init and MPI_Finalize";
    if (comm == MPI_COMM_NULL)
        return "comm is MPI_COMM_NULL";
    int is_between_groups = 0;
    MPI_Comm_test_inter(comm, &is_between_groups);
    return is_between_groups ? "comm is an intercommunicator" : NULL;
}

mps_status mps_comm_check(mps_context *context, MPI_Comm comm) {
    const char *fault = mps_comm_fault(comm);
    if (fault && context)
        mps_context_set_error(context, "%s", fault);
    return fault ? MPS_ERROR_ARGUMENT : MPS_SUCCESS;
}

void mps_comm_free(MPI_Comm *comm) {
    if (*comm != MPI_COMM_NULL && is_running())
        MPI_Comm_free(comm);
    *comm = MPI_COMM_NULL;
}

mps_status mps_mpi_status(mps_context *context, int code) {
    if (code == MPI_SUCCESS)
        return MPS_SUCCESS;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, text, &length);
    return MPS_FAIL(context, MPS_ERROR_DEVICE, "MPI failed: %s", text);
}

mps_status mps_buffer_reserve(mps_context *context, mps_space space, int64_t count, int64_t size,
                              mps_buffer *buffer) {
    size = mps_max(size, 1);
    if (buffer->data && count <= buffer->bytes / size)
        return MPS_SUCCESS;
    mps_memory_free(context, buffer->data);
    *buffer = (mps_buffer){.space = space};
    MPS_TRY(mps_memory_allocate(context, "MPI buffer", space, count, (size_t)size, &buffer->data));
    buffer->bytes = count * size;
    return MPS_SUCCESS;
}

mps_status mps_buffer_vector(mps_context *context, mps_space space, mps_dtype dtype, int64_t rows,
                             const int64_t *extent, mps_buffer *buffer, mps_vector *vector) {
    const int64_t columns = extent[MPS_COLUMNS], members = extent[MPS_MEMBERS];
    MPS_TRY(mps_buffer_reserve(context, space, rows,
                               columns * members * (int64_t)mps_dtype_size(dtype), buffer));
    const mps_view_spec spec = {
        .dtype = dtype, .rank = 3, .extent = {rows, columns, members}, .space = space};
    return mps_view_borrow(context, &spec, buffer->data, &vector->view);
}

mps_status mps_check_part(mps_context *context, const char *name, const mps_vector *vector,
                          mps_dtype dtype, int64_t rows) {
    if (!vector || vector->view.rank != 3)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s is %s", name,
                        vector ? "not a vector" : "NULL");
    mps_vector checked;
    MPS_TRY(mps_vector_borrow(context, &vector->view, &checked));
    const mps_view *view = &vector->view;
    if (view->dtype != dtype)
        return MPS_FAIL(context, MPS_ERROR_TYPE, "%s is %s, but must be %s", name,
                        mps_dtype_name(view->dtype), mps_dtype_name(dtype));
    if ((view->space == MPS_SPACE_DEVICE) != mps_has_gpu(context))
        return MPS_FAIL(context, MPS_ERROR_SPACE, "%s is not where the context computes", name);
    if (view->extent[MPS_ROWS] != rows)
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "%s has %" PRId64 " rows, but this rank holds %" PRId64, name,
                        view->extent[MPS_ROWS], rows);
    if (view->extent[MPS_COLUMNS] > MPS_MAX_COUNT / mps_max(view->extent[MPS_MEMBERS], 1))
        return MPS_FAIL(context, MPS_ERROR_LIMIT, "%s has more than %d columns x members", name,
                        MPS_MAX_COUNT);
    return MPS_SUCCESS;
}

mps_status mps_check_systems(mps_context *context, const mps_vector *x, const mps_vector *y,
                             int64_t members) {
    const int64_t *given = x->view.extent, *wanted = y->view.extent;
    if (given[MPS_COLUMNS] == wanted[MPS_COLUMNS] &&
        (given[MPS_MEMBERS] == 1 || given[MPS_MEMBERS] == wanted[MPS_MEMBERS]) &&
        (members == 1 || members == wanted[MPS_MEMBERS]))
        return MPS_SUCCESS;
    return MPS_FAIL(context, MPS_ERROR_SHAPE,
                    "columns x members are %" PRId64 " x %" PRId64 " in the input and %" PRId64
                    " x %" PRId64 " in the output, and the matrix has %" PRId64 " members",
                    given[MPS_COLUMNS], given[MPS_MEMBERS], wanted[MPS_COLUMNS],
                    wanted[MPS_MEMBERS], members);
}
