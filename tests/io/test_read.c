/* Reading: every kind of file, untidy and malformed ones, several at once, and pipes. */
#include "io/files.h"
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define GENERAL COORDINATE "real general\n"

static const struct {
    const char *text;
    int rows, columns, entries;
    double dense[9];
} sound[] = {
    {GENERAL "2 2 4\n1 1 .5\n1 2 -.25\n2 1 +3.\n2 2 1E+2\n", 2, 2, 4, {.5, -.25, 3, 100}},
    {GENERAL "1 3 3\n1 3 1\n1 1 0\n1 3 2\n", 1, 3, 2, {0, 0, 3}},
    {COORDINATE "real general\r%\r1 1 1\r1 1 4\r", 1, 1, 1, {4}},
    {GENERAL "0 0 0\n", 0, 0, 0, {0}},
    {COORDINATE "real skew-symmetric\n2 2 2\n1 1 0\n2 1 7\n", 2, 2, 3, {0, -7, 7, 0}},
    {COORDINATE "integer symmetric\n2 2 2\n1 2 -4\n2 2 5\n", 2, 2, 3, {0, -4, -4, 5}},
    {COORDINATE "real symmetric\n3 3 3\n2 1 1\n2 3 2\n2 1 1\n", 3, 3, 4, {0, 2, 0, 2, 0, 2, 0, 2}},
    {COORDINATE "double hermitian\n2 2 1\n2 1 3\n", 2, 2, 2, {0, 3, 3, 0}},
    {COORDINATE "pattern symmetric\n2 2 2\n1 1\n2 1\n", 2, 2, 3, {1, 1, 1, 0}},
    {ARRAY "real general\n2 3\n1\n2\n3\n0\n5\n6\n", 2, 3, 5, {1, 3, 5, 2, 0, 6}},
    {ARRAY "integer symmetric\n2 2\n1\n2\n3\n", 2, 2, 4, {1, 2, 2, 3}},
    {ARRAY "real skew-symmetric\n3 3\n1\n2\n3\n", 3, 3, 6, {0, -1, -2, 1, 0, -3, 2, 3, 0}},
    {ARRAY "real skew-symmetric\n1 1\n", 1, 1, 0, {0}},
    {"%%MatrixMarket vector coordinate real general\n3 1\n2 7\n", 3, 1, 1, {0, 7, 0}},
    {"\xef\xbb\xbf%%matrixmarket MATRIX\tCoordinate Real General \r\n% caf\xe9\r\n\r\n 1\t2 "
     "2\r\n\r\n"
     "1 1 1.5D+02\t\r\n%\r\n  1  2  3",
     1,
     2,
     2,
     {150, 3}},
    {"\n \n" GENERAL "1 1 1\n1 1 2\n\n% the end", 1, 1, 1, {2}},
};

static void every_kind_of_file_gives_its_matrix_and_its_vector(void) {
    for (int k = 0; k < COUNT_OF(sound); k++) {
        mps_crs *matrix = NULL;
        OK(read_text(sound[k].text, NULL, &matrix));
        CHECK(member_is(matrix, 0, sound[k].rows, sound[k].columns, sound[k].dense));
        CHECK(mps_crs_get_info(matrix).entries == sound[k].entries);
        mps_crs_destroy(matrix);

        mps_vector vector;
        OK(mps_vector_read(context, (const char *[]){"a.mtx", "a.mtx"}, 2, NULL, &vector));
        REQUIRE(vector.view.extent[MPS_ROWS] == sound[k].rows);
        REQUIRE(vector.view.extent[MPS_COLUMNS] == sound[k].columns);
        mps_complex128 *values = read_view(&vector.view);
        for (int place = 0; place < 2 * sound[k].rows * sound[k].columns; place++)
            CHECK(values[place].re == sound[k].dense[place / 2]);
        free(values);
        mps_vector_destroy(&vector);
    }
}

static void malformed_files_give_the_file_the_line_and_the_cause(void) {
    static const char *const cases[][2] = {
        {"", "a.mtx:1: the file is empty"},
        {"\n\n", "the file is empty"},
        {"1 1 1\n", "a.mtx:1: expected the banner %%MatrixMarket, found \"1\""},
        {"\x1f\x8b\x08", "gzip"},
        {"\xff\xfe%", "UTF-16"},
        {"%%MatrixMarket matrix dense real general\n", "expected coordinate or array"},
        {COORDINATE "%s%n general\n", "found \"%s%n\""},
        {COORDINATE "real\n", "a.mtx:1: expected general, symmetric"},
        {ARRAY "pattern general\n", "a.mtx:1: an array cannot be a pattern"},
        {COORDINATE "pattern skew-symmetric\n", "cannot be skew-symmetric"},
        {COORDINATE "real symmetric\n2 3 0\n", "a.mtx:2: a matrix with a symmetry must be square"},
        {GENERAL "%\n", "a.mtx:2: the file ends before its size line"},
        {GENERAL "2 2\n", "a.mtx:2: expected the number of entries, but the line ends"},
        {GENERAL "-2 2 0\n", "expected the number of rows, found \"-2\""},
        {GENERAL "2 2 2\n1 1 1\n", "a.mtx:3: the file ends after 1 of the 2 entries"},
        {GENERAL "2 2 1\n1 1 1\n\n2 2 1\n", "a.mtx:5: the file goes on past the 1 entries"},
        {GENERAL "2 2 1\n0 1 1\n", "a.mtx:3: the row index is 0, outside 1 to 2"},
        {GENERAL "2 2 1\n1 3 1\n", "a.mtx:3: the column index is 3, outside 1 to 2"},
        {GENERAL "2 2 1\n1 1.5\n", "expected the column index, found \"1.5\""},
        {GENERAL "2 2 1\n1 1 1,5\n", "a.mtx:3: expected a number, found \"1,5\""},
        {GENERAL "2 2 1\n1 1 1e\n", "found \"1e\""},
        {GENERAL "2 2 1\n1 1 -.\n", "found \"-.\""},
        {GENERAL "2 2 1\n1 1 1.0-2\n", "found \"1.0-2\""},
        {GENERAL "2 2 1\n1 1 \xe2\x88\x92"
                 "1\n",
         "found \"\\xe2\\x88\\x921\""},
        {GENERAL "2 2 1\n1 1 1 more\n", "a.mtx:3: expected the end of the line, found \"more\""},
        {GENERAL "2 2 1\n1 1 1.8e308\n", "range of float64"},
        {COORDINATE "integer general\n1 1 1\n1 1 1.5\n", "expected an integer"},
        {COORDINATE "complex general\n1 1 1\n1 1 1\n", "expected an imaginary part"},
        {COORDINATE "real skew-symmetric\n1 1 1\n1 1 2\n", "a.mtx:3: the diagonal"},
        {COORDINATE "complex hermitian\n1 1 1\n1 1 2 1\n", "must be real"},
        {COORDINATE "real symmetric\n2 2 2\n2 1 5\n1 2 5\n", "a.mtx:4: a second triangle"},
        {COORDINATE "real symmetric\n3 3 3\n3 1 5\n2 2 1\n1 3 5\n", "(3, 1) and (1, 3)"},
    };
    mps_crs *matrix = NULL;
    for (int k = 0; k < COUNT_OF(cases); k++)
        FAILS(read_text(cases[k][0], NULL, &matrix), MPS_ERROR_FORMAT, cases[k][1]);
    const mps_read_options single = {.storage.float_storage = true};
    FAILS(read_text(GENERAL "1 1 1\n1 1 1e39", &single, &matrix), MPS_ERROR_FORMAT, "float32");
    static const char zeros[1 << 19];
    const char *path = put_bytes("zeros", zeros, sizeof zeros);
    FAILS(mps_crs_read(context, &path, 1, NULL, &matrix), MPS_ERROR_FORMAT, "binary");
    static char comment[1 << 19] = GENERAL;
    memset(comment + strlen(GENERAL), '%', sizeof comment - sizeof GENERAL);
    FAILS(read_text(comment, NULL, &matrix), MPS_ERROR_FORMAT, "the line is longer than 262144");
}

static void huge_claims_are_refused_without_allocating_for_them(void) {
    mps_crs *matrix = NULL;
    FAILS(read_text(GENERAL "9 9 1000000000000\n", NULL, &matrix), MPS_ERROR_LIMIT, "a.mtx:2: ");
    FAILS(read_text(GENERAL "9 9 18446744073709551617\n", NULL, &matrix), MPS_ERROR_LIMIT,
          "digits");
    FAILS(read_text(GENERAL "9 9 2000000000\n1 1 1", NULL, &matrix), MPS_ERROR_FORMAT, "after 1");
    FAILS(read_text(GENERAL "1 2147483648 0\n", NULL, &matrix), MPS_ERROR_LIMIT, "columns");
    FAILS(read_text(GENERAL "2000000000 1 1\n1 1 1", NULL, &matrix), MPS_ERROR_LIMIT, "any_size");
    FAILS(read_text(ARRAY "real general\n99999 99999\n", NULL, &matrix), MPS_ERROR_LIMIT,
          "entries");
    OK(read_text(GENERAL "1 2147483647 1\n1 2147483647 1", NULL, &matrix));
    mps_crs_destroy(matrix);
    mps_vector vector;
    FAILS(mps_vector_read(context, (const char *[]){"a.mtx"}, 1, NULL, &vector), MPS_ERROR_LIMIT,
          "any_size");
    CHECK(mps_memory_get_usage(context, MPS_SPACE_HOST).peak_bytes < 1 << 20);

    const char *paths[64];
    put_text("a.mtx", GENERAL "300000 1 0\n");
    for (int s = 0; s < COUNT_OF(paths); s++)
        paths[s] = "a.mtx";
    FAILS(mps_crs_read(context, paths, 64, NULL, &matrix), MPS_ERROR_LIMIT, "any_size");
    OK(mps_crs_read(context, paths, 64, &(mps_read_options){.any_size = true}, &matrix));
    mps_crs_destroy(matrix);
}

static void files_stack_on_their_union_and_take_the_widest_field(void) {
    const char *paths[] = {put_text("0.mtx", GENERAL "2 2 1\n1 2 4\n"),
                           "0.mtx",
                           put_text("1.mtx", COORDINATE "pattern general\n2 2 1\n1 1\n"),
                           put_text("2.mtx", COORDINATE "complex general\n2 2 1\n1 2 5 0\n"),
                           put_text("3.mtx", GENERAL "2 3 0\n"),
                           "missing.mtx",
                           "."};
    mps_crs *matrix = NULL;
    OK(mps_crs_read(context, paths, 4, &(mps_read_options){.storage.dtype = MPS_FLOAT32}, &matrix));
    const mps_crs_info info = mps_crs_get_info(matrix);
    CHECK(info.dtype == MPS_COMPLEX64 && info.entries == 2 && info.inputs == 2);
    const double expected[][4] = {{0, 4}, {0, 4}, {1, 0}, {0, 5}};
    for (int s = 0; s < 4; s++)
        CHECK(member_is(matrix, s, 2, 2, expected[s]));
    mps_crs_destroy(matrix);

    FAILS(mps_crs_read(context, paths, 5, NULL, &matrix), MPS_ERROR_SHAPE,
          "3.mtx:2: the matrix is 2 x 3, but 0.mtx is 2 x 2");
    CHECK(mps_crs_read(context, paths + 4, 2, NULL, &matrix) == MPS_ERROR_FILE && errno == ENOENT);
    CHECK(strstr(mps_context_error(context), "missing.mtx: cannot read: No such file"));
    CHECK(mps_crs_read(context, paths + 6, 1, NULL, &matrix) == MPS_ERROR_FILE && errno == EISDIR);
    FAILS(mps_crs_read(context, paths, 0, NULL, &matrix), MPS_ERROR_ARGUMENT, "0 files");
    const mps_read_options symmetric = {.storage.form = MPS_FORM_SYMMETRIC};
    FAILS(mps_crs_read(context, paths, 1, &symmetric, &matrix), MPS_ERROR_FORM, "not symmetric");
}

enum {
    LONG_ROWS = 150000 /* several blocks, and several rounds for a pipe */
};

static const char *const long_paths[] = {"long0", "pipe1", "pipe2", "long3", "long4", "long5"};

/* Member s has the entries (i, 1) = i + s. */
static void write_long(int s) {
    FILE *file = fopen(long_paths[s], "w");
    fprintf(file, "%s%d 1 %d\n", GENERAL, LONG_ROWS, LONG_ROWS);
    for (int row = LONG_ROWS; row > 0; row--)
        fprintf(file, "%d 1 %d\n", row, row + s);
    fclose(file);
}

static void *feed_pipes(void *unused) {
    write_long(1);
    write_long(2);
    return unused;
}

static void long_files_and_pipes_that_are_fed_in_turn_are_read(void) {
    enter_scratch();
    for (int s = 0; s < COUNT_OF(long_paths); s++)
        if (*long_paths[s] == 'p')
            REQUIRE(mkfifo(long_paths[s], 0600) == 0);
        else
            write_long(s);
    pthread_t feeder;
    REQUIRE(pthread_create(&feeder, NULL, feed_pipes, NULL) == 0);
    mps_crs *matrix = NULL;
    OK(mps_crs_read(context, long_paths, COUNT_OF(long_paths), NULL, &matrix));
    pthread_join(feeder, NULL);
    static double expected[LONG_ROWS];
    for (int s = 0; s < COUNT_OF(long_paths); s++) {
        for (int row = 0; row < LONG_ROWS; row++)
            expected[row] = row + 1 + s;
        CHECK(member_is(matrix, s, LONG_ROWS, 1, expected));
    }
    mps_crs_destroy(matrix);
}

static void mutated_files_are_read_or_refused_with_a_place(void) {
    static const char alphabet[] = "0123456789 \n\r%.-+eD,\x80";
    random_stream stream = {3};
    int read = 0;
    for (int trial = 0; trial < 3000; trial++) {
        char text[256];
        int length = snprintf(text, sizeof text, "%s", sound[trial % COUNT_OF(sound)].text);
        for (int edits = trial % 4; edits >= 0; edits--)
            text[random_integer(&stream, length / 2, length - 1)] =
                alphabet[random_integer(&stream, 0, sizeof alphabet - 1)];
        length -= trial % 7 == 0 ? (int)random_integer(&stream, 0, length) : 0;
        describe_case("trial %d", trial);
        mps_crs *matrix = NULL;
        const char *path = put_bytes("a.mtx", text, (size_t)length);
        const mps_status status = mps_crs_read(context, &path, 1, NULL, &matrix);
        read += status == MPS_SUCCESS;
        if (status != MPS_SUCCESS) {
            CHECK(status == MPS_ERROR_FORMAT || status == MPS_ERROR_LIMIT);
            CHECK(!matrix && strncmp(mps_context_error(context), "a.mtx:", 6) == 0);
        }
        mps_crs_destroy(matrix);
    }
    CHECK(read > 0);
}

static void running_out_of_memory_anywhere_leaks_nothing(void) {
    const char *paths[] = {put_text("0.mtx", sound[6].text), "0.mtx",
                           put_text("1.mtx", sound[11].text), "0.mtx"};
    bool failed = true;
    for (int nth = 0; failed; nth++) {
        mps_crs *matrix = NULL;
        mps_vector vector = {0};
        fail_allocation(nth);
        mps_status status = mps_crs_read(context, paths, 4, NULL, &matrix);
        if (status == MPS_SUCCESS)
            status = mps_vector_read(context, paths, 4, NULL, &vector);
        if (status == MPS_SUCCESS)
            status = mps_crs_write(matrix, 1, "out.mtx", NULL);
        if (status == MPS_SUCCESS)
            status = mps_vector_write(context, &vector, 1, "out.mtx", NULL);
        failed = fail_allocation(-1);
        CHECK(status == (failed ? MPS_ERROR_MEMORY : MPS_SUCCESS));
        CHECK(!failed || strstr(mps_context_error(context), "memory"));
        mps_vector_destroy(&vector);
        mps_crs_destroy(matrix);
        mps_memory_trim(context);
        REQUIRE(live_blocks() == 0);
    }
}

const test_case test_cases[] = {
    TEST_CASE(every_kind_of_file_gives_its_matrix_and_its_vector),
    TEST_CASE(malformed_files_give_the_file_the_line_and_the_cause),
    TEST_CASE(huge_claims_are_refused_without_allocating_for_them),
    TEST_CASE(files_stack_on_their_union_and_take_the_widest_field),
    TEST_CASE(long_files_and_pipes_that_are_fed_in_turn_are_read),
    TEST_CASE(mutated_files_are_read_or_refused_with_a_place),
    TEST_CASE(running_out_of_memory_anywhere_leaks_nothing),
    TEST_END,
};
