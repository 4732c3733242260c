/* Any bytes as Matrix Market files, with form feeds between members. They are refused with the
 * file's name, or give a sound matrix that a pipe gives too and that survives being written. */
#include "frame.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_FILES = 3,
    MOST_ROWS = 4096, /* of a matrix that is worth the further checks */
    PIPE_BYTES = 4096 /* any pipe holds this much */
};

typedef struct {
    int descriptor;
    char path[32];
} file;

static file name_file(int descriptor) {
    file named = {.descriptor = descriptor};
    snprintf(named.path, sizeof named.path, "/dev/fd/%d", descriptor);
    return named;
}

static file file_of(const void *data, size_t size) {
    const file made = name_file(memfd_create("input", 0));
    EXPECT(write(made.descriptor, data, size) == (ssize_t)size);
    return made;
}

static file pipe_of(const void *data, size_t size) {
    int ends[2];
    EXPECT(pipe(ends) == 0 && write(ends[1], data, size) == (ssize_t)size);
    close(ends[1]);
    return name_file(ends[0]);
}

static void expect_refusal(mps_status status) {
    if (status == MPS_ERROR_FORMAT || status == MPS_ERROR_LIMIT)
        EXPECT(strstr(mps_context_error(context), "/dev/fd/"));
    else
        EXPECT(status == MPS_ERROR_SHAPE || status == MPS_ERROR_FORM || status == MPS_ERROR_MEMORY);
}

/* Reads a file, closes it, and compares it with the first member of `expected`. */
static void expect_copy(file source, const mps_read_options *options, const mps_crs *expected) {
    mps_crs *copy = NULL;
    EXPECT(mps_crs_read(context, &(const char *){source.path}, 1, options, &copy) == MPS_SUCCESS);
    close(source.descriptor);
    const mps_csr a = checked_csr(expected);
    const mps_csr b = checked_csr(copy);
    EXPECT(a.rows == b.rows && a.columns == b.columns && a.entries == b.entries);
    EXPECT(!memcmp(a.row_offsets, b.row_offsets, (size_t)a.rows * sizeof *a.row_offsets));
    mps_complex128 *old = member_values(expected, 0);
    mps_complex128 *new = member_values(copy, 0);
    for (int64_t k = 0; k < a.entries; k++)
        EXPECT(a.column_indices[k] == b.column_indices[k] && same_number(old[k], new[k]));
    free(old);
    free(new);
    mps_crs_destroy(copy);
}

/* The input's last word, if it is a plain decimal, must be rounded as the C library rounds it. */
static void compare_last_word(const uint8_t *data, size_t size) {
    size_t length = 0;
    while (length < size && data[size - length - 1] &&
           strchr("0123456789+-.eE", data[size - length - 1]))
        length++;
    char *text = NULL;
    const int bytes = asprintf(&text, "%%%%MatrixMarket matrix array real general\n1 1\n%.*s",
                               (int)length, (const char *)data + size - length);
    EXPECT(bytes > 0);
    const char *word = text + bytes - length;
    char *end = NULL;
    const bool single = size & 1;
    const double expected = single ? strtof(word, &end) : strtod(word, &end);
    if (length > 0 && *end == '\0') {
        const file source = file_of(text, (size_t)bytes);
        const mps_read_options options = {.storage.dtype = single ? MPS_FLOAT32 : MPS_FLOAT64};
        mps_vector got;
        EXPECT(mps_vector_read(context, &(const char *){source.path}, 1, &options, &got) ==
               (isinf(expected) ? MPS_ERROR_FORMAT : MPS_SUCCESS));
        if (got.view.data)
            EXPECT(expected == (single ? *(float *)got.view.data : *(double *)got.view.data));
        mps_vector_destroy(&got);
        close(source.descriptor);
    }
    free(text);
}

void fuzz_one(const uint8_t *data, size_t size) {
    file files[MOST_FILES];
    const char *paths[MOST_FILES];
    int count = 0;
    for (size_t begin = 0; begin <= size; count++) {
        const uint8_t *feed = count + 1 < MOST_FILES ? memchr(data + begin, '\f', size - begin) : 0;
        const size_t end = feed ? (size_t)(feed - data) : size;
        files[count] = file_of(data + begin, end - begin);
        paths[count] = files[count].path;
        begin = end + 1;
    }

    /* The options come from the length, so that an input is nothing but its files. */
    const mps_read_options options = {.storage = storage_from(size % 32),
                                      .any_size = size % 5 == 0};
    mps_crs *matrix = NULL;
    mps_status status = mps_crs_read(context, paths, count, &options, &matrix);
    if (status != MPS_SUCCESS) {
        expect_refusal(status);
        EXPECT(!matrix);
    } else if (checked_csr(matrix).rows <= MOST_ROWS) {
        const file written = file_of("", 0);
        EXPECT(mps_crs_write(matrix, 0, written.path, NULL) == MPS_SUCCESS);
        expect_copy(written, &options, matrix);
        if (count == 1 && size <= PIPE_BYTES)
            expect_copy(pipe_of(data, size), &options, matrix);
    }
    mps_crs_destroy(matrix);

    mps_vector vector;
    status = mps_vector_read(context, paths, count, &options, &vector);
    if (status != MPS_SUCCESS)
        expect_refusal(status);
    mps_vector_destroy(&vector);
    while (count > 0)
        close(files[--count].descriptor);
    compare_last_word(data, size);
}
