/* Writing: the text of each kind of file, round trips, and what happens to the file's place. */
#include "io/files.h"
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define ONE_ENTRY COORDINATE "real general\n1 2 1\n1 2 0.5\n"

static mps_crs *matrix_of(const char *text) {
    mps_crs *matrix = NULL;
    OK(read_text(text, NULL, &matrix));
    return matrix;
}

static void a_hermitian_matrix_is_read_and_written_as_its_lower_triangle(void) {
    const char *text = COORDINATE "complex hermitian\n2 2 3\n1 1 2 0\n2 1 1 3\n2 2 5 0\n";
    mps_crs *matrix = NULL;
    OK(read_text(text, &(mps_read_options){.storage.form = MPS_FORM_HERMITIAN}, &matrix));
    mps_complex128 *dense = dense_of(matrix, 0);
    CHECK(all_close(dense, (mps_complex128[]){{2, 0}, {1, -3}, {1, 3}, {5, 0}}, 4, 0));
    OK(mps_crs_write(matrix, 0, "b.mtx", NULL));
    CHECK(file_holds("b.mtx", text));
    free(dense);
    mps_crs_destroy(matrix);
}

static void options_choose_the_banner_and_comments_stay_text(void) {
    static const struct {
        mps_write_options options;
        const char *text;
    } cases[] = {
        {{.comment = "%s\r\n\n1 1 1"},
         COORDINATE "real general\n%%s\n%\n%1 1 1\n2 2 2\n1 2 -7\n2 1 7\n"},
        {{.field = MPS_FILE_PATTERN, .symmetry = MPS_FILE_SYMMETRIC},
         COORDINATE "pattern symmetric\n2 2 1\n2 1\n"},
        {{.format = MPS_FILE_ARRAY, .field = MPS_FILE_INTEGER},
         ARRAY "integer general\n2 2\n0\n7\n-7\n0\n"},
        {{MPS_FILE_ARRAY, MPS_FILE_COMPLEX, MPS_FILE_SKEW_SYMMETRIC, ""},
         ARRAY "complex skew-symmetric\n2 2\n7 0\n"},
    };
    mps_crs *matrix = matrix_of(COORDINATE "real skew-symmetric\n2 2 1\n2 1 7\n");
    for (int k = 0; k < COUNT_OF(cases); k++) {
        OK(mps_crs_write(matrix, 0, "b.mtx", &cases[k].options));
        CHECK(file_holds("b.mtx", cases[k].text));
    }
    mps_crs_destroy(matrix);
}

static void a_banner_that_the_values_do_not_fit_is_refused(void) {
    static const mps_write_options misfits[] = {
        {.field = MPS_FILE_REAL},
        {.field = MPS_FILE_INTEGER},
        {.symmetry = MPS_FILE_SYMMETRIC},
        {.symmetry = MPS_FILE_SKEW_SYMMETRIC},
        {.symmetry = MPS_FILE_HERMITIAN},
        {.field = MPS_FILE_PATTERN, .symmetry = MPS_FILE_SYMMETRIC}};
    mps_crs *matrix = matrix_of(COORDINATE "complex general\n2 2 1\n1 2 1 1\n");
    put_text("b.mtx", "old");
    for (int k = 0; k < COUNT_OF(misfits); k++)
        FAILS(mps_crs_write(matrix, 0, "b.mtx", &misfits[k]), MPS_ERROR_FORM, "entry (0, 1)");
    FAILS(mps_crs_write(matrix, 1, "b.mtx", NULL), MPS_ERROR_SHAPE, "member 1");
    FAILS(mps_crs_write(matrix, 0, "b.mtx", &(mps_write_options){.field = 9}), MPS_ERROR_ARGUMENT,
          "field 9");
    CHECK(file_holds("b.mtx", "old"));
    mps_crs_destroy(matrix);
}

/* An n x n array with this symmetry, about half of it zero. */
static mps_complex128 *random_square(random_stream *stream, mps_dtype dtype, int n,
                                     mps_file_symmetry symmetry) {
    mps_complex128 *a = random_scalars(stream, dtype, n * n);
    const double re = symmetry == MPS_FILE_SKEW_SYMMETRIC ? -1 : 1;
    const double im = symmetry == MPS_FILE_SYMMETRIC ? 1 : -1;
    for (int k = 0; k < n * n; k++) {
        const int mirror = k % n * n + k / n;
        if (random_integer(stream, 0, 1))
            a[k] = (mps_complex128){0, 0};
        if (symmetry != MPS_FILE_GENERAL && mirror < k)
            a[k] = (mps_complex128){re * a[mirror].re, im * a[mirror].im};
        if (symmetry != MPS_FILE_GENERAL && mirror == k)
            a[k] = (mps_complex128){re > 0 ? a[k].re : 0, im > 0 ? a[k].im : 0};
    }
    return a;
}

static void every_type_format_and_symmetry_round_trips(void) {
    random_stream stream = {4};
    enter_scratch();
    for (int trial = 0; trial < 32; trial++) {
        describe_case("trial %d", trial);
        const mps_read_options as = {.storage.dtype = scalar_types[trial % 4]};
        const mps_write_options options = {.format = MPS_FILE_COORDINATE + trial / 16,
                                           .symmetry = MPS_FILE_GENERAL + trial / 4 % 4};
        const int n = (int)random_integer(&stream, 1, 9);
        mps_complex128 *expected = random_square(&stream, as.storage.dtype, n, options.symmetry);
        mps_vector vector = vector_of(as.storage.dtype, n, n, 1, expected);
        const char *path = "b.mtx";
        mps_crs *matrix = NULL;
        OK(mps_vector_write(context, &vector, 0, path, &options));
        mps_vector_destroy(&vector);
        OK(mps_crs_read(context, &path, 1, &as, &matrix));
        OK(mps_crs_write(matrix, 0, path, &options));
        OK(mps_vector_read(context, &path, 1, &as, &vector));
        mps_complex128 *got = read_view(&vector.view);
        CHECK(all_close(got, expected, n * n, 0));
        free(got);
        free(expected);
        mps_vector_destroy(&vector);
        mps_crs_destroy(matrix);
    }
}

static void a_failed_write_leaves_the_old_file_and_nothing_else(void) {
    mps_crs *matrix = matrix_of(ONE_ENTRY);
    put_text("b.mtx", "old");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20, usual.rlim_max});
    const bool refused =
        mps_crs_write(matrix, 0, "b.mtx", NULL) == MPS_ERROR_FILE && errno == EFBIG;
    setrlimit(RLIMIT_FSIZE, &usual);
    CHECK(refused && file_holds("b.mtx", "old"));
    glob_t found;
    CHECK(glob(".*.tmp", 0, NULL, &found) == GLOB_NOMATCH);
    CHECK(mps_crs_write(matrix, 0, "no/b.mtx", NULL) == MPS_ERROR_FILE && errno == ENOENT);
    FAILS(mps_crs_write(matrix, 0, ".", NULL), MPS_ERROR_FILE, ".: cannot write: Is a directory");
    mps_crs_destroy(matrix);
}

static void links_are_followed_and_permissions_kept(void) {
    mps_crs *matrix = matrix_of(ONE_ENTRY);
    REQUIRE(mkdir("folder", 0700) == 0 && symlink("target", "folder/link") == 0);
    OK(mps_crs_write(matrix, 0, "folder/link", NULL)); /* while it dangles */
    REQUIRE(chmod("folder/target", 0662) == 0);
    OK(mps_crs_write(matrix, 0, "folder/link", NULL));
    struct stat facts;
    CHECK(lstat("folder/link", &facts) == 0 && S_ISLNK(facts.st_mode));
    CHECK(stat("folder/target", &facts) == 0 && (facts.st_mode & 0777) == 0662);
    CHECK(file_holds("folder/target", ONE_ENTRY));
    REQUIRE(symlink("loop", "loop") == 0);
    CHECK(mps_crs_write(matrix, 0, "loop", NULL) == MPS_ERROR_FILE && errno == ELOOP);
    mps_crs_destroy(matrix);
}

static void a_redirected_stdout_and_a_pipe_are_written_in_place(void) {
    mps_crs *matrix = matrix_of(ONE_ENTRY);
    fflush(stdout);
    const int saved = dup(STDOUT_FILENO);
    const int file = open(put_text("log", ""), O_WRONLY);
    dup2(file, STDOUT_FILENO);
    const bool written = write(file, "<", 1) == 1 &&
                         mps_crs_write(matrix, 0, "/dev/stdout", NULL) == MPS_SUCCESS &&
                         write(file, ">", 1) == 1;
    dup2(saved, STDOUT_FILENO);
    close(saved);
    close(file);
    CHECK(written && file_holds("log", "<" ONE_ENTRY ">"));

    REQUIRE(mkfifo("pipe", 0600) == 0);
    const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    OK(mps_crs_write(matrix, 0, "pipe", NULL));
    char text[128] = "";
    CHECK(read(reader, text, sizeof text - 1) > 0 && strcmp(text, ONE_ENTRY) == 0);
    close(reader);
    mps_crs_destroy(matrix);
}

const test_case test_cases[] = {
    TEST_CASE(a_hermitian_matrix_is_read_and_written_as_its_lower_triangle),
    TEST_CASE(options_choose_the_banner_and_comments_stay_text),
    TEST_CASE(a_banner_that_the_values_do_not_fit_is_refused),
    TEST_CASE(every_type_format_and_symmetry_round_trips),
    TEST_CASE(a_failed_write_leaves_the_old_file_and_nothing_else),
    TEST_CASE(links_are_followed_and_permissions_kept),
    TEST_CASE(a_redirected_stdout_and_a_pipe_are_written_in_place),
    TEST_END,
};
