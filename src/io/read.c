/* Reads files into triplets, a batch at a time in parallel, and makes a matrix or a
 * vector of them. Only the calling thread allocates, since an allocator need not be thread-safe. */
#include "crs/pattern.h"
#include "crs/stack.h"
#include "exec/copy.h"
#include "exec/launch.h"
#include "exec/view.h"
#include "io/entries.h"
#include <errno.h>

enum {
    MAX_OPEN_FILES = 64, /* more would crowd the process's descriptors */
    BATCH_BYTES =
        16 << 20, /* small files share a batch, so that threads seldom wait for each other */
    /* Rows cost memory even when empty. These bound them, as mps_read_options says. */
    ROWS_PER_BYTE = 16,
    FREE_ROWS = 1 << 24,
    PARSE_COST = 16 /* parsing a byte takes as long as moving this many */
};

typedef struct {
    _Alignas(MPS_CACHE_LINE) mps_parser parser;
    mps_triplets triplets;
    mps_status status;
    bool is_finished;
} slot;

typedef struct {
    mps_context *context;
    const char *const *paths;
    int64_t count;
    mps_read_options options;
    bool is_dense;
    mps_host_matrix *members; /* each owns its values, and its indices unless they are the last's */
    int64_t loaded;
    slot *slots;
    char *buffers;
    int open; /* the slots in use */
    int cause;
} reading;

/* Passes a file's own error on to the context. */
static mps_status report(reading *job, const mps_source *source, mps_status status) {
    if (status == MPS_SUCCESS || status == MPS_ERROR_MEMORY)
        return status;
    job->cause = source->cause;
    return MPS_FAIL(job->context, status, "%s", source->error.text);
}

static mps_status check_shape(const reading *job, mps_parser *parser) {
    const mps_header *header = &parser->header;
    const mps_header *lead = &job->slots->parser.header;
    const int64_t rows = job->loaded ? job->members->pattern.rows : lead->rows;
    const int64_t columns = job->loaded ? job->members->pattern.columns : lead->columns;
    if (header->rows == rows && header->columns == columns)
        return MPS_SUCCESS;
    return MPS_REFUSE(&parser->source, MPS_ERROR_SHAPE,
                      "the matrix is %" PRId64 " x %" PRId64 ", but %s is %" PRId64 " x %" PRId64,
                      header->rows, header->columns, mps_path_tail(job->paths[0]), rows, columns);
}

/* A pipe's size is known only at its end, and nothing is sized by the rows before that. */
static mps_status check_emptiness(const reading *job, mps_parser *parser) {
    const mps_header *header = &parser->header;
    const int64_t bytes = parser->source.bytes;
    const int64_t rows = header->rows * (job->is_dense ? header->columns : 1);
    if (job->options.any_size || rows <= ROWS_PER_BYTE * bytes + FREE_ROWS / job->count)
        return MPS_SUCCESS;
    parser->source.line = header->size_line;
    return MPS_REFUSE(&parser->source, MPS_ERROR_LIMIT,
                      "%" PRId64 " x %" PRId64 " is too large for a file of %" PRId64
                      " bytes; set any_size if it really is that empty",
                      header->rows, header->columns, bytes);
}

static mps_status open_file(reading *job) {
    const mps_crs_options *storage = &job->options.storage;
    const int k = job->open++;
    slot *next = &job->slots[k];
    *next = (slot){.parser = {.single = !mps_is_double(storage->dtype) ||
                                        (storage->float_storage && !job->is_dense),
                              .keeps_zeros = job->is_dense,
                              .triplets = &next->triplets}};
    mps_parser *parser = &next->parser;
    MPS_TRY(mps_source_open(&parser->source, job->paths[job->loaded + k],
                            job->buffers + (int64_t)k * MPS_SOURCE_BUFFER));
    MPS_TRY(mps_header_read(&parser->source, &parser->header));
    return check_shape(job, parser);
}

static void parse_files(const void *args, int part, int parts) {
    const reading *job = args;
    for (int k = part; k < job->open; k += parts) {
        slot *file = &job->slots[k];
        if (file->is_finished)
            continue;
        file->status = mps_parser_run(&file->parser);
        file->is_finished = file->status != MPS_SUCCESS || !file->parser.source.cursor;
    }
}

/* A regular file takes one round. A pipe takes one for each doubling of its triplets. */
static mps_status parse_batch(reading *job) {
    for (;;) {
        int64_t bytes = 0;
        for (int k = 0; k < job->open; k++)
            if (!job->slots[k].is_finished) {
                MPS_TRY(mps_parser_reserve(job->context, &job->slots[k].parser));
                bytes += job->slots[k].parser.source.bytes + 1;
            }
        if (bytes == 0)
            return MPS_SUCCESS;
        const int parts = (int)mps_min(job->open, mps_host_parts(job->context, PARSE_COST * bytes));
        mps_host_launch(job->context, "read", parts, parse_files, job);
    }
}

/* Makes a parsed file the next member. Files usually repeat one list of indices, kept only once. */
static mps_status keep_file(reading *job, slot *file) {
    MPS_TRY(file->status);
    MPS_TRY(check_emptiness(job, &file->parser));
    MPS_TRY(mps_parser_check_mirrors(job->context, &file->parser));
    const mps_header *header = &file->parser.header;
    mps_host_matrix *member = &job->members[job->loaded++];
    *member = (mps_host_matrix){
        .pattern = {.rows = header->rows,
                    .columns = header->columns,
                    .inputs = file->triplets.count,
                    .row_indices = file->triplets.rows,
                    .column_indices = file->triplets.columns},
        .dtype = mps_scalar_type(header->field == MPS_FILE_COMPLEX, true),
        .values = file->triplets.values,
    };
    file->triplets.values = NULL;
    if (job->loaded > 1 && mps_pattern_repeats(&member[-1].pattern, &member->pattern))
        member->pattern = member[-1].pattern;
    else
        file->triplets.rows = NULL;
    if (mps_is_complex(member->dtype))
        job->options.storage.dtype =
            mps_scalar_type(true, mps_is_double(job->options.storage.dtype));
    return MPS_SUCCESS;
}

/* A pipe ends its batch: whoever writes it may not open the next until it has been drained. */
static mps_status load_batch(reading *job, int64_t most) {
    int64_t bytes = 0;
    for (bool more = true; more && job->open < most;) {
        const mps_source *source = &job->slots[job->open].parser.source;
        MPS_TRY(report(job, source, open_file(job)));
        bytes += source->bytes;
        more =
            source->is_regular && (bytes < BATCH_BYTES || job->open % job->context->threads != 0);
    }
    MPS_TRY(parse_batch(job));
    for (int k = 0; k < job->open; k++)
        MPS_TRY(report(job, &job->slots[k].parser.source, keep_file(job, &job->slots[k])));
    return MPS_SUCCESS;
}

static mps_status check_arguments(const reading *job) {
    mps_context *context = job->context;
    if (job->count < 1 || job->count > MPS_MAX_COUNT)
        return MPS_FAIL(context, job->count < 1 ? MPS_ERROR_ARGUMENT : MPS_ERROR_LIMIT,
                        "%" PRId64 " files were given; expected 1 to %d", job->count,
                        MPS_MAX_COUNT);
    for (int64_t s = 0; s < job->count; s++)
        if (!job->paths || !job->paths[s])
            return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "paths[%" PRId64 "] is NULL", s);
    if (!mps_is_scalar_type(job->options.storage.dtype))
        return MPS_FAIL(context, MPS_ERROR_TYPE, "files are read as floating-point scalars, not %s",
                        mps_dtype_name(job->options.storage.dtype));
    return MPS_SUCCESS;
}

static mps_status load(reading *job, const mps_read_options *options) {
    mps_context *context = job->context;
    if (options)
        job->options = *options;
    MPS_TRY(check_arguments(job));
    mps_decimal_prepare();
    const int64_t batch = mps_min(job->count, context->threads > 1 ? MAX_OPEN_FILES : 1);
    MPS_TRY(MPS_ALLOCATE(context, "files", MPS_SPACE_HOST, job->count, &job->members));
    MPS_TRY(MPS_ALLOCATE(context, "open files", MPS_SPACE_HOST, batch, &job->slots));
    MPS_TRY(MPS_ALLOCATE(context, "file buffers", MPS_SPACE_HOST, batch * MPS_SOURCE_BUFFER,
                         &job->buffers));
    mps_status status = MPS_SUCCESS;
    do {
        status = load_batch(job, mps_min(batch, job->count - job->loaded));
        while (job->open > 0) {
            slot *file = &job->slots[--job->open];
            mps_source_close(&file->parser.source);
            mps_triplets_free(context, &file->triplets);
        }
    } while (status == MPS_SUCCESS && job->loaded < job->count);
    return status;
}

static mps_status finish(reading *job, mps_status status) {
    for (int64_t s = job->loaded - 1; s >= 0; s--) { /* the ledger finds the newest first */
        const mps_host_matrix *member = &job->members[s];
        mps_memory_free(job->context, (void *)member->values);
        if (s == 0 || member->pattern.row_indices != member[-1].pattern.row_indices)
            mps_memory_free(job->context, (void *)member->pattern.row_indices);
    }
    mps_memory_free(job->context, job->buffers);
    mps_memory_free(job->context, job->slots);
    mps_memory_free(job->context, job->members);
    if (status == MPS_ERROR_FILE)
        errno = job->cause;
    return status;
}

mps_status mps_crs_read(mps_context *context, const char *const *paths, int64_t count,
                        const mps_read_options *options, mps_crs **matrix) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, matrix);
    *matrix = NULL;
    reading job = {.context = context, .paths = paths, .count = count};
    mps_status status = load(&job, options);
    if (status == MPS_SUCCESS)
        status = mps_crs_stack_whole(context, job.members, count, &job.options.storage, matrix);
    return finish(&job, status);
}

/* Sums a file's triplets into zeros. A lone -0 keeps its sign. */
static void scatter(const mps_host_matrix *member, const mps_view *to) {
    const int32_t *rows = member->pattern.row_indices;
    const int32_t *columns = member->pattern.column_indices;
    const int64_t size = (int64_t)mps_dtype_size(member->dtype);
    const int64_t to_size = (int64_t)mps_dtype_size(to->dtype);
    for (int64_t k = 0; k < member->pattern.inputs; k++) {
        char *place = (char *)to->data + to_size * (rows[k] * to->stride[MPS_ROWS] +
                                                    columns[k] * to->stride[MPS_COLUMNS]);
        const mps_complex128 old = mps_scalar_read(place, to->dtype);
        mps_complex128 value =
            mps_scalar_read((const char *)member->values + k * size, member->dtype);
        if (old.re != 0 || old.im != 0)
            value = (mps_complex128){old.re + value.re, old.im + value.im};
        mps_scalar_write(place, to->dtype, value);
    }
}

static mps_status fill_vector(const reading *job, const mps_vector *vector) {
    const int64_t *extent = vector->view.extent;
    const mps_view_spec spec = {.label = "file values",
                                .dtype = vector->view.dtype,
                                .rank = 3,
                                .extent = {extent[MPS_ROWS], extent[MPS_COLUMNS], job->count},
                                .space = MPS_SPACE_HOST,
                                .layout = MPS_LAYOUT_LEFT};
    mps_view dense;
    MPS_TRY(mps_view_create(job->context, &spec, &dense));
    for (int64_t s = 0; s < job->count; s++) {
        const mps_view member = mps_view_part(&dense, MPS_MEMBERS, s, 1);
        scatter(&job->members[s], &member);
    }
    const mps_status status = mps_view_copy_trusted(job->context, &vector->view, &dense);
    mps_view_destroy(&dense);
    return status;
}

mps_status mps_vector_read(mps_context *context, const char *const *paths, int64_t count,
                           const mps_read_options *options, mps_vector *vector) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, vector);
    *vector = (mps_vector){0};
    reading job = {.context = context, .paths = paths, .count = count, .is_dense = true};
    mps_status status = load(&job, options);
    if (status == MPS_SUCCESS)
        status = mps_vector_create(context, job.options.storage.label, job.options.storage.dtype,
                                   job.members->pattern.rows, job.members->pattern.columns, count,
                                   vector);
    if (status == MPS_SUCCESS)
        status = fill_vector(&job, vector);
    if (status != MPS_SUCCESS)
        mps_vector_destroy(vector);
    return finish(&job, status);
}
