/* Scratch files, and matrices as plain arrays. */
#include "io/files.h"
#include <ftw.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "/tmp/mpsparse-test-XXXXXX";

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_scratch(void) {
    nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

void enter_scratch(void) {
    static bool entered;
    if (!entered)
        REQUIRE(mkdtemp(folder) && atexit(remove_scratch) == 0 && chdir(folder) == 0);
    entered = true;
}

const char *put_bytes(const char *name, const void *bytes, size_t count) {
    enter_scratch();
    remove(name); /* ext4 flushes a file that is truncated and rewritten */
    FILE *file = fopen(name, "wb");
    REQUIRE(file && fwrite(bytes, 1, count, file) == count && fclose(file) == 0);
    return name;
}

const char *put_text(const char *name, const char *text) {
    return put_bytes(name, text, strlen(text));
}

bool file_holds(const char *name, const char *text) {
    char found[4096] = "";
    FILE *file = fopen(name, "rb");
    if (!file)
        return false;
    const size_t length = fread(found, 1, sizeof found - 1, file);
    fclose(file);
    describe_case("%s holds %s", name, found);
    return length == strlen(text) && strcmp(found, text) == 0;
}

mps_status read_text(const char *text, const mps_read_options *options, mps_crs **matrix) {
    describe_case("%.400s", text);
    return mps_crs_read(context, (const char *[]){put_text("a.mtx", text)}, 1, options, matrix);
}

mps_complex128 *values_of(const mps_crs *matrix, int64_t member) {
    const int64_t entries = mps_crs_get_info(matrix).entries;
    mps_complex128 *values = calloc((size_t)entries + 1, sizeof *values);
    const mps_view view = mps_view_of_array(MPS_COMPLEX128, values, entries, 1);
    OK(mps_crs_get_members(matrix, member, &view));
    return values;
}

mps_complex128 *dense_of(const mps_crs *matrix, int64_t member) {
    const mps_csr csr = mps_graph_get_csr(mps_crs_get_info(matrix).graph, MPS_SPACE_HOST);
    mps_complex128 *values = values_of(matrix, member);
    mps_complex128 *dense = calloc((size_t)(csr.rows * csr.columns) + 1, sizeof *dense);
    for (int64_t row = 0; row < csr.rows; row++)
        for (int64_t entry = csr.row_offsets[row]; entry < csr.row_offsets[row + 1]; entry++)
            dense[row * csr.columns + csr.column_indices[entry]] = values[entry];
    free(values);
    return dense;
}

bool member_is(const mps_crs *matrix, int64_t member, int64_t rows, int64_t columns,
               const double *expected) {
    const mps_crs_info info = mps_crs_get_info(matrix);
    mps_complex128 *dense = dense_of(matrix, member);
    bool same = info.rows == rows && info.columns == columns;
    for (int64_t k = 0; same && k < rows * columns; k++)
        same = dense[k].re == expected[k] && dense[k].im == 0;
    free(dense);
    return same;
}

bool run_program(const char *const *arguments) {
    pid_t child = 0;
    int status = 0;
    return posix_spawnp(&child, arguments[0], NULL, NULL, (char *const *)arguments, environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}
