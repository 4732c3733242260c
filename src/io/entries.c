/* Parses the data lines of a file. */
#include "io/entries.h"
#include "crs/pattern.h"
#include <math.h>
#include <string.h>

MPS_INLINE mps_status take_index(mps_source *source, const char *what, int64_t extent,
                                 int64_t *index) {
    MPS_TRY(mps_source_count(source, what, index));
    if (*index < 1 || *index > extent)
        return MPS_REFUSE(source, MPS_ERROR_FORMAT, "%s is %" PRId64 ", outside 1 to %" PRId64,
                          what, *index, extent);
    --*index;
    return MPS_SUCCESS;
}

MPS_INLINE mps_status take_number(mps_parser *parser, const char *what, double *value) {
    mps_source *source = &parser->source;
    bool overflows = false;
    const char *end = mps_decimal_parse(source->cursor, parser->single, value, &overflows);
    if (!end || !mps_ends_word(*end))
        return MPS_EXPECTED(source, source->cursor, what);
    if (overflows)
        return MPS_EXPECTED(source, source->cursor,
                            parser->single ? "a number in the range of float32"
                                           : "a number in the range of float64");
    if (parser->header.field == MPS_FILE_INTEGER && !(isfinite(*value) && *value == trunc(*value)))
        return MPS_EXPECTED(source, source->cursor, "an integer");
    source->cursor = mps_skip_blanks(end);
    return MPS_SUCCESS;
}

MPS_INLINE mps_status take_place(mps_parser *parser, int64_t *row, int64_t *column) {
    const mps_header *header = &parser->header;
    if (header->format == MPS_FILE_COORDINATE) {
        MPS_TRY(take_index(&parser->source, "the row index", header->rows, row));
        return header->is_vector
                   ? MPS_SUCCESS
                   : take_index(&parser->source, "the column index", header->columns, column);
    }
    if (parser->done == 0)
        parser->row = mps_first_listed_row(header->symmetry, 0);
    if (parser->row == header->rows)
        parser->row = mps_first_listed_row(header->symmetry, ++parser->column);
    *row = parser->row++;
    *column = parser->column;
    return MPS_SUCCESS;
}

MPS_INLINE void push(mps_parser *parser, int64_t row, int64_t column, mps_complex128 value) {
    mps_triplets *triplets = parser->triplets;
    const int64_t k = triplets->count++;
    triplets->rows[k] = (int32_t)row;
    triplets->columns[k] = (int32_t)column;
    if (parser->header.field == MPS_FILE_COMPLEX)
        memcpy(triplets->values + 2 * k, &value, sizeof value);
    else
        triplets->values[k] = value.re;
}

/* An entry off the diagonal is followed at once by its mirror image. */
MPS_INLINE mps_status push_mirror(mps_parser *parser, int64_t row, int64_t column,
                                  mps_complex128 value) {
    const mps_file_symmetry symmetry = parser->header.symmetry;
    if (row != column) {
        if (!parser->first_line[row < column])
            parser->first_line[row < column] = parser->source.line;
        push(parser, column, row, mps_mirror_value(symmetry, value));
    } else if (!mps_fits_diagonal(symmetry, value)) {
        return MPS_REFUSE(&parser->source, MPS_ERROR_FORMAT,
                          "the diagonal of a %s matrix must be %s", mps_symmetry_names[symmetry],
                          symmetry == MPS_FILE_HERMITIAN ? "real" : "zero");
    }
    return MPS_SUCCESS;
}

MPS_INLINE mps_status take_entry(mps_parser *parser) {
    const mps_header *header = &parser->header;
    int64_t row = 0;
    int64_t column = 0;
    mps_complex128 value = {1, 0};
    MPS_TRY(take_place(parser, &row, &column));
    if (header->field != MPS_FILE_PATTERN)
        MPS_TRY(take_number(parser, "a number", &value.re));
    if (header->field == MPS_FILE_COMPLEX)
        MPS_TRY(take_number(parser, "an imaginary part", &value.im));
    MPS_TRY(mps_source_end_line(&parser->source));
    if (header->format == MPS_FILE_ARRAY && !parser->keeps_zeros && value.re == 0 && value.im == 0)
        return MPS_SUCCESS;
    push(parser, row, column, value);
    return header->symmetry == MPS_FILE_GENERAL ? MPS_SUCCESS
                                                : push_mirror(parser, row, column, value);
}

static int triplets_per_entry(const mps_header *header) {
    return header->symmetry == MPS_FILE_GENERAL ? 1 : 2;
}

mps_status mps_parser_run(mps_parser *parser) {
    mps_source *source = &parser->source;
    const int64_t entries = parser->header.entries;
    const int64_t last = parser->triplets->capacity - triplets_per_entry(&parser->header);
    for (; parser->done < entries; parser->done++) {
        if (parser->triplets->count > last)
            return MPS_SUCCESS;
        MPS_TRY(mps_source_next_line(source));
        if (!source->cursor)
            return MPS_REFUSE(source, MPS_ERROR_FORMAT,
                              "the file ends after %" PRId64 " of the %" PRId64
                              " entries that its header claims",
                              parser->done, entries);
        MPS_TRY(take_entry(parser));
    }
    MPS_TRY(mps_source_next_line(source));
    if (source->cursor)
        return MPS_REFUSE(source, MPS_ERROR_FORMAT,
                          "the file goes on past the %" PRId64 " entries that its header claims",
                          entries);
    if (parser->triplets->count > MPS_MAX_COUNT)
        return MPS_REFUSE(source, MPS_ERROR_LIMIT,
                          "both triangles have %" PRId64 " entries; the limit is %d",
                          parser->triplets->count, MPS_MAX_COUNT);
    return MPS_SUCCESS;
}

void mps_triplets_free(mps_context *context, mps_triplets *triplets) {
    mps_memory_free(context, triplets->values);
    mps_memory_free(context, triplets->rows);
    *triplets = (mps_triplets){0};
}

mps_status mps_parser_reserve(mps_context *context, mps_parser *parser) {
    const mps_header *header = &parser->header;
    const int numbers = mps_numbers_per_value(header);
    const int64_t shortest_line = header->format == MPS_FILE_ARRAY ? 2 : 4;
    const int64_t lines = mps_max(parser->source.bytes / shortest_line + 1, 2 * parser->done);
    mps_triplets *old = parser->triplets;
    mps_triplets room = {old->count, mps_min(header->entries, lines) * triplets_per_entry(header),
                         NULL, NULL, NULL};
    MPS_TRY(MPS_ALLOCATE(context, "file indices", MPS_SPACE_HOST, 2 * room.capacity, &room.rows));
    room.columns = room.rows + room.capacity;
    const mps_status status =
        MPS_ALLOCATE(context, "file values", MPS_SPACE_HOST, numbers * room.capacity, &room.values);
    if (status != MPS_SUCCESS) {
        mps_triplets_free(context, &room);
        return status;
    }
    if (old->count > 0) {
        memcpy(room.rows, old->rows, (size_t)old->count * sizeof *room.rows);
        memcpy(room.columns, old->columns, (size_t)old->count * sizeof *room.columns);
        memcpy(room.values, old->values, (size_t)(numbers * old->count) * sizeof *room.values);
    }
    mps_triplets_free(context, old);
    *old = room;
    return MPS_SUCCESS;
}

mps_status mps_parser_check_mirrors(mps_context *context, mps_parser *parser) {
    if (!parser->first_line[0] || !parser->first_line[1])
        return MPS_SUCCESS;
    /* A key is the place in the lower triangle, and then a bit for the side that was listed. */
    const mps_triplets *triplets = parser->triplets;
    int64_t *keys = NULL;
    int64_t count = 0;
    MPS_TRY(MPS_ALLOCATE(context, "sort keys", MPS_SPACE_HOST, triplets->count / 2, &keys));
    for (int64_t k = 0; k < triplets->count; k++) {
        const int64_t row = triplets->rows[k];
        const int64_t column = triplets->columns[k];
        if (row == column)
            continue;
        keys[count++] = mps_max(row, column) << 32 | mps_min(row, column) << 1 | (row < column);
        k++; /* past the mirror image */
    }
    mps_sort_keys(keys, count);
    int64_t clash = -1;
    for (int64_t k = 1; k < count && clash < 0; k++)
        clash = (keys[k] ^ keys[k - 1]) == 1 ? keys[k] : -1;
    mps_memory_free(context, keys);
    if (clash < 0)
        return MPS_SUCCESS;
    const int row = (int)(clash >> 32) + 1;
    const int column = (int)((uint32_t)clash >> 1) + 1;
    parser->source.line = mps_max(parser->first_line[0], parser->first_line[1]);
    return MPS_REFUSE(&parser->source, MPS_ERROR_FORMAT,
                      "a second triangle starts here, and (%d, %d) and (%d, %d) are both listed; "
                      "list one triangle, or change \"%s\" to \"general\"",
                      row, column, column, row, mps_symmetry_names[parser->header.symmetry]);
}
