/* Parses and checks a file's banner and size line. */
#include "io/header.h"
#include <string.h>

const char *const mps_format_names[] = {"", "coordinate", "array", NULL};
const char *const mps_field_names[] = {"", "real", "complex", "integer", "pattern", NULL};
const char *const mps_symmetry_names[] = {"",          "general", "symmetric", "skew-symmetric",
                                          "hermitian", NULL};

/* Takes the word at the cursor, and the blanks after it, if it is `word`. */
static bool take_word(mps_source *source, const char *word) {
    const char *text = source->cursor;
    if (!mps_starts_with(text, word) || !mps_ends_word(text[strlen(word)]))
        return false;
    source->cursor = mps_skip_blanks(text + strlen(word));
    return true;
}

/* Returns the word's place in `names`, or 0. */
static int take_name(mps_source *source, const char *const *names) {
    for (int k = 1; names[k]; k++)
        if (take_word(source, names[k]))
            return k;
    return 0;
}

/* Besides the specification's words, takes those that other writers use. */
static mps_file_field take_field(mps_source *source) {
    if (take_word(source, "double"))
        return MPS_FILE_REAL;
    if (take_word(source, "unsigned-integer"))
        return MPS_FILE_INTEGER;
    return (mps_file_field)take_name(source, mps_field_names);
}

static mps_status read_banner(mps_source *source, mps_header *header) {
    source->cursor = mps_skip_blanks(source->cursor);
    if (*source->cursor == '\n')
        MPS_TRY(mps_source_next_word(source));
    if (!source->cursor)
        return MPS_REFUSE(source, MPS_ERROR_FORMAT, "the file is empty");
    if (!take_word(source, "%%matrixmarket") && !take_word(source, "%matrixmarket"))
        return MPS_EXPECTED(source, source->cursor, "the banner %%MatrixMarket");
    header->is_vector = take_word(source, "vector");
    if (!header->is_vector && !take_word(source, "matrix"))
        return MPS_EXPECTED(source, source->cursor, "matrix or vector");
    header->format = (mps_file_format)take_name(source, mps_format_names);
    if (!header->format)
        return MPS_EXPECTED(source, source->cursor, "coordinate or array");
    header->field = take_field(source);
    if (!header->field)
        return MPS_EXPECTED(source, source->cursor, "real, complex, integer or pattern");
    header->symmetry = (mps_file_symmetry)take_name(source, mps_symmetry_names);
    if (!header->symmetry)
        return MPS_EXPECTED(source, source->cursor,
                            "general, symmetric, skew-symmetric or hermitian");
    return mps_source_end_line(source);
}

const char *mps_header_conflict(const mps_header *header) {
    if (header->field == MPS_FILE_PATTERN && header->format == MPS_FILE_ARRAY)
        return "an array cannot be a pattern";
    if (header->field == MPS_FILE_PATTERN && header->symmetry == MPS_FILE_SKEW_SYMMETRIC)
        return "a pattern cannot be skew-symmetric";
    if (header->symmetry != MPS_FILE_GENERAL && header->rows != header->columns)
        return "a matrix with a symmetry must be square";
    return NULL;
}

static mps_status check_conflict(mps_source *source, const mps_header *header) {
    const char *conflict = mps_header_conflict(header);
    return conflict ? MPS_REFUSE(source, MPS_ERROR_FORMAT, "%s", conflict) : MPS_SUCCESS;
}

static mps_status check_limit(mps_source *source, int64_t count, const char *what) {
    if (count > MPS_MAX_COUNT)
        return MPS_REFUSE(source, MPS_ERROR_LIMIT,
                          "the header claims %" PRId64 " %s; the limit is %d", count, what,
                          MPS_MAX_COUNT);
    return MPS_SUCCESS;
}

static mps_status read_sizes(mps_source *source, mps_header *header) {
    if (!source->cursor)
        return MPS_REFUSE(source, MPS_ERROR_FORMAT, "the file ends before its size line");
    header->size_line = source->line;
    header->columns = 1;
    MPS_TRY(mps_source_count(source, "the number of rows", &header->rows));
    if (!header->is_vector)
        MPS_TRY(mps_source_count(source, "the number of columns", &header->columns));
    if (header->format == MPS_FILE_COORDINATE)
        MPS_TRY(mps_source_count(source, "the number of entries", &header->entries));
    MPS_TRY(mps_source_end_line(source));
    MPS_TRY(check_limit(source, header->rows, "rows"));
    MPS_TRY(check_limit(source, header->columns, "columns"));
    if (header->format == MPS_FILE_ARRAY) {
        const int64_t longest = header->rows - mps_first_listed_row(header->symmetry, 0);
        header->entries = header->symmetry == MPS_FILE_GENERAL ? header->rows * header->columns
                                                               : longest * (longest + 1) / 2;
    }
    return check_limit(source, header->entries, "entries");
}

mps_status mps_header_read(mps_source *source, mps_header *header) {
    *header = (mps_header){0};
    MPS_TRY(read_banner(source, header));
    MPS_TRY(check_conflict(source, header));
    MPS_TRY(mps_source_next_line(source));
    MPS_TRY(read_sizes(source, header));
    return check_conflict(source, header);
}
