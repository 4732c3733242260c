/* Writes one member of a matrix or vector. The values are checked against the banner before the
 * file is opened, so only the system can fail a write halfway. */
#include "crs/crs.h"
#include "exec/copy.h"
#include "io/header.h"
#include "io/sink.h"
#include <errno.h>
#include <math.h>

/* A member on the host. A vector has no indices: its entries are all places, row by row. */
typedef struct {
    mps_context *context;
    mps_header header;
    mps_csr csr;
    mps_view values;
    bool single; /* whether the digits of a float are enough */
    mps_sink *sink;
} writing;

typedef mps_status visitor(writing *job, int64_t row, int64_t column, mps_complex128 value);

static mps_complex128 value_of(const writing *job, int64_t entry) {
    const mps_dtype dtype = job->values.dtype;
    if (entry < 0)
        return (mps_complex128){0, 0};
    return mps_scalar_read((const char *)job->values.data + entry * (int64_t)mps_dtype_size(dtype),
                           dtype);
}

static int64_t entry_at(const writing *job, int64_t row, int64_t column) {
    return job->csr.row_offsets ? mps_csr_find(&job->csr, row, column)
                                : row * job->csr.columns + column;
}

MPS_INLINE mps_status visit_entries(writing *job, visitor *visit) {
    const mps_csr *csr = &job->csr;
    for (int64_t row = 0, entry = 0; row < csr->rows; row++) {
        const int64_t end = csr->row_offsets ? csr->row_offsets[row + 1] : entry + csr->columns;
        for (const int64_t begin = entry; entry < end; entry++)
            MPS_TRY(visit(job, row, csr->row_offsets ? csr->column_indices[entry] : entry - begin,
                          value_of(job, entry)));
    }
    return MPS_SUCCESS;
}

static bool same_number(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

static bool is_mirrored(const writing *job, int64_t row, int64_t column, mps_complex128 value) {
    const mps_file_symmetry symmetry = job->header.symmetry;
    if (job->header.field == MPS_FILE_PATTERN)
        return entry_at(job, column, row) >= 0;
    if (row == column)
        return mps_fits_diagonal(symmetry, value);
    const mps_complex128 expected = mps_mirror_value(symmetry, value);
    const mps_complex128 found = value_of(job, entry_at(job, column, row));
    return same_number(found.re, expected.re) && same_number(found.im, expected.im);
}

static bool fits_field(mps_file_field field, mps_complex128 value) {
    if (field == MPS_FILE_INTEGER)
        return value.im == 0 && value.re == trunc(value.re) && fabs(value.re) < 0x1p63;
    return field != MPS_FILE_REAL || value.im == 0;
}

/* A coordinate file with a symmetry lists the lower triangle. */
static bool is_listed(const writing *job, int64_t row, int64_t column) {
    return row >= mps_first_listed_row(job->header.symmetry, column);
}

static mps_status check_entry(writing *job, int64_t row, int64_t column, mps_complex128 value) {
    mps_header *header = &job->header;
    const char *lacks = fits_field(header->field, value) ? NULL : mps_field_names[header->field];
    if (header->symmetry != MPS_FILE_GENERAL && !is_mirrored(job, row, column, value))
        lacks = mps_symmetry_names[header->symmetry];
    if (lacks)
        return MPS_FAIL(job->context, MPS_ERROR_FORM,
                        "entry (%" PRId64 ", %" PRId64 ") cannot be written as \"%s\"", row, column,
                        lacks);
    header->entries += is_listed(job, row, column);
    return MPS_SUCCESS;
}

/* Follows each word with a blank, the last of which the caller turns into a newline. */
static char *put_count(char *text, int64_t count) {
    text = mps_decimal_format_integer(text, (uint64_t)count);
    *text = ' ';
    return text + 1;
}

static char *put_number(const writing *job, char *text, double number) {
    if (job->header.field == MPS_FILE_INTEGER) {
        *text = '-';
        return put_count(text + (number < 0), (int64_t)fabs(number));
    }
    text = mps_decimal_format(text, number, job->single);
    *text = ' ';
    return text + 1;
}

static mps_status put_entry(writing *job, int64_t row, int64_t column, mps_complex128 value) {
    if (!is_listed(job, row, column))
        return MPS_SUCCESS;
    char *text = job->sink->cursor;
    if (job->header.format == MPS_FILE_COORDINATE)
        text = put_count(put_count(text, row + 1), column + 1);
    if (job->header.field != MPS_FILE_PATTERN)
        text = put_number(job, text, value.re);
    if (job->header.field == MPS_FILE_COMPLEX)
        text = put_number(job, text, value.im);
    text[-1] = '\n';
    mps_sink_commit(job->sink, text);
    return job->sink->cause ? MPS_ERROR_FILE : MPS_SUCCESS;
}

static mps_status put_array(writing *job) {
    for (int64_t column = 0; column < job->csr.columns; column++)
        for (int64_t row = 0; row < job->csr.rows; row++)
            MPS_TRY(put_entry(job, row, column, value_of(job, entry_at(job, row, column))));
    return MPS_SUCCESS;
}

/* Starts each line with %, and breaks those that would pass the format's 1024 characters. */
static void put_comment(mps_sink *sink, const char *comment) {
    enum {
        LONGEST = 1000
    };
    int length = 0;
    for (const char *c = comment; c && *c; c++) {
        char *text = sink->cursor;
        if (length++ == 0)
            *text++ = '%';
        const bool breaks = *c == '\n' || *c == '\r';
        if (!breaks)
            *text++ = *c;
        c += c[0] == '\r' && c[1] == '\n';
        const bool inside_character = (c[1] & 0xc0) == 0x80 && length < LONGEST + 4; /* of UTF-8 */
        if (breaks || !c[1] || (length >= LONGEST && !inside_character)) {
            *text++ = '\n';
            length = 0;
        }
        mps_sink_commit(sink, text);
    }
}

static void put_header(mps_sink *sink, const mps_header *header, const char *comment) {
    const int length = snprintf(sink->cursor, MPS_SINK_LINE, "%%%%MatrixMarket matrix %s %s %s\n",
                                mps_format_names[header->format], mps_field_names[header->field],
                                mps_symmetry_names[header->symmetry]);
    mps_sink_commit(sink, sink->cursor + length);
    put_comment(sink, comment);
    char *text = put_count(put_count(sink->cursor, header->rows), header->columns);
    if (header->format == MPS_FILE_COORDINATE)
        text = put_count(text, header->entries);
    text[-1] = '\n';
    mps_sink_commit(sink, text);
}

/* Overrides the header's defaults with the options, and checks the result. */
static mps_status choose_header(writing *job, const mps_write_options *options) {
    mps_context *context = job->context;
    mps_header *header = &job->header;
    if ((unsigned)options->format > MPS_FILE_ARRAY || (unsigned)options->field > MPS_FILE_PATTERN ||
        (unsigned)options->symmetry > MPS_FILE_HERMITIAN)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT,
                        "format %d, field %d or symmetry %d is unknown", (int)options->format,
                        (int)options->field, (int)options->symmetry);
    header->rows = job->csr.rows;
    header->columns = job->csr.columns;
    header->field = mps_is_complex(job->values.dtype) ? MPS_FILE_COMPLEX : MPS_FILE_REAL;
    header->field = options->field ? options->field : header->field;
    header->format = options->format ? options->format : header->format;
    header->symmetry = options->symmetry ? options->symmetry : header->symmetry;
    if (header->symmetry == MPS_FILE_HERMITIAN && header->field != MPS_FILE_COMPLEX)
        header->symmetry = MPS_FILE_SYMMETRIC; /* the format has only complex Hermitian files */
    const char *conflict = mps_header_conflict(header);
    if (conflict)
        return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "%s", conflict);
    if (header->format == MPS_FILE_ARRAY && header->rows * header->columns > MPS_MAX_COUNT)
        return MPS_FAIL(context, MPS_ERROR_LIMIT,
                        "a %" PRId64 " x %" PRId64 " array has more than %d entries", header->rows,
                        header->columns, MPS_MAX_COUNT);
    return MPS_SUCCESS;
}

static mps_status write_file(writing *job, const char *path, const mps_write_options *options) {
    static const mps_write_options defaults = {0};
    options = options ? options : &defaults;
    MPS_TRY(choose_header(job, options));
    MPS_TRY(visit_entries(job, check_entry));
    mps_decimal_prepare();
    MPS_TRY(mps_sink_open(job->context, path, job->sink));
    put_header(job->sink, &job->header, options->comment);
    if (job->header.format == MPS_FILE_ARRAY) /* either stops at a failure, which the sink keeps */
        put_array(job);
    else
        visit_entries(job, put_entry);
    return mps_sink_close(job->sink);
}

/* Writes the file if the values were fetched, and frees them. */
static mps_status finish(writing job, mps_status status, const char *path,
                         const mps_write_options *options) {
    mps_sink sink;
    job.sink = &sink;
    if (status == MPS_SUCCESS)
        status = write_file(&job, path, options);
    const int cause = errno;
    mps_view_destroy(&job.values);
    errno = cause;
    return status;
}

static mps_status create_values(writing *job, mps_dtype dtype, int64_t rows, int64_t columns,
                                int rank) {
    const mps_view_spec spec = {.label = "file values",
                                .dtype = dtype,
                                .rank = rank,
                                .extent = {rows, columns, 1},
                                .space = MPS_SPACE_HOST,
                                .uninitialised = true};
    job->single = !mps_is_double(dtype);
    return mps_view_create(job->context, &spec, &job->values);
}

mps_status mps_crs_write(const mps_crs *matrix, int64_t member, const char *path,
                         const mps_write_options *options) {
    if (!matrix)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(matrix->context, path);
    writing job = {.context = matrix->context,
                   .header = {.format = MPS_FILE_COORDINATE, .symmetry = MPS_FILE_GENERAL},
                   .csr = matrix->graph->host};
    if (mps_form_is_halved(matrix->form))
        job.header.symmetry =
            matrix->form == MPS_FORM_HERMITIAN ? MPS_FILE_HERMITIAN : MPS_FILE_SYMMETRIC;
    MPS_TRY(create_values(&job, matrix->dtype, job.csr.entries, 1, 2));
    return finish(job, mps_crs_get_members(matrix, member, &job.values), path, options);
}

mps_status mps_vector_write(mps_context *context, const mps_vector *vector, int64_t member,
                            const char *path, const mps_write_options *options) {
    if (!context)
        return MPS_ERROR_ARGUMENT;
    MPS_REQUIRE(context, vector);
    MPS_REQUIRE(context, path);
    mps_vector checked;
    MPS_TRY(mps_vector_borrow(context, &vector->view, &checked));
    const int64_t *extent = checked.view.extent;
    if (member < 0 || member >= extent[MPS_MEMBERS])
        return MPS_FAIL(context, MPS_ERROR_SHAPE,
                        "member %" PRId64 " was asked for, but the vector has %" PRId64, member,
                        extent[MPS_MEMBERS]);
    writing job = {.context = context,
                   .header = {.format = MPS_FILE_ARRAY, .symmetry = MPS_FILE_GENERAL},
                   .csr = {.rows = extent[MPS_ROWS], .columns = extent[MPS_COLUMNS]}};
    MPS_TRY(create_values(&job, checked.view.dtype, job.csr.rows, job.csr.columns, 3));
    const mps_view from = mps_view_part(&checked.view, MPS_MEMBERS, member, 1);
    return finish(job, mps_view_copy_trusted(context, &job.values, &from), path, options);
}
