/* Times writing and reading Matrix Market files, beside a loop of fgets and strtod that only
 * parses.
 *
 *     io host|cuda [FILE.mtx ...]
 *
 * The files are generated, from large to tiny, or else are the caller's, as one ensemble. */
#include "timing.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ROW_LENGTH = 9
};

typedef struct {
    mps_context *context;
    const char **paths;
    int64_t count;
    mps_crs *matrix;
    double checksum;
} job;

static mps_status read_files(void *state) {
    job *run = state;
    mps_crs_destroy(run->matrix);
    return mps_crs_read(run->context, run->paths, run->count, NULL, &run->matrix);
}

static mps_status write_file(void *state) {
    const job *run = state;
    return mps_crs_write(run->matrix, 0, run->paths[0], NULL);
}

static mps_status parse_with_strtod(void *state) {
    job *run = state;
    for (int64_t s = 0; s < run->count; s++) {
        FILE *file = fopen(run->paths[s], "r");
        if (!file)
            bench_fail("cannot open %s", run->paths[s]);
        for (char line[1026], *end = NULL; fgets(line, sizeof line, file);) {
            run->checksum += (double)strtol(line, &end, 10);
            run->checksum += (double)strtol(end, &end, 10);
            run->checksum += strtod(end, NULL);
        }
        fclose(file);
    }
    return MPS_SUCCESS;
}

static double megabytes(const job *run, int64_t count) {
    double total = 0;
    for (int64_t s = 0; s < count; s++) {
        struct stat facts;
        if (stat(run->paths[s], &facts) != 0)
            bench_fail("cannot find %s", run->paths[s]);
        total += (double)facts.st_size / 1e6;
    }
    return total;
}

static void time_reading(job *run) {
    const double size = megabytes(run, run->count);
    const int threads = mps_context_get_info(run->context).threads;
    printf("%6d %9.3f", (int)run->count, size);
    const double peer = bench_time(run->context, parse_with_strtod, run, BENCH_BUDGET);
    printf(" %8.0f", size / peer);
    double seconds[2];
    for (int all = 0; all < 2; all++) {
        bench_require(run->context, mps_context_set_threads(run->context, all ? threads : 1));
        seconds[all] = bench_time(run->context, read_files, run, BENCH_BUDGET);
        printf(" %12.0f", size / seconds[all]);
    }
    bench_record("time", seconds[0], "read files=%d", (int)run->count);
    bench_record("peer strtod", peer, "read files=%d", (int)run->count);
    bench_record("MB/s", size / seconds[0], "read files=%d", (int)run->count);
}

static double value_of(int64_t row, int64_t column) {
    return sin((double)(3 * row + column + 1));
}

/* A band, column by column with all 17 digits, as the public collections hold their matrices. */
static void generate(const char *path, int rows) {
    FILE *file = fopen(path, "w");
    if (!file)
        bench_fail("cannot create %s", path);
    fprintf(file, "%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n", rows, rows,
            rows * ROW_LENGTH);
    for (int column = 0; column < rows; column++)
        for (int k = 0; k < ROW_LENGTH; k++) {
            const int row = (column + k * k) % rows;
            fprintf(file, "%d %d %.16e\n", row + 1, column + 1, value_of(row, column));
        }
    fclose(file);
}

static void check(const job *run) {
    const mps_csr csr = mps_graph_get_csr(mps_crs_get_info(run->matrix).graph, MPS_SPACE_HOST);
    double *values = bench_allocate(run->context, MPS_SPACE_HOST, csr.entries, sizeof *values);
    const mps_view view = mps_view_of_array(MPS_FLOAT64, values, csr.entries, 1);
    bench_require(run->context, mps_crs_get_members(run->matrix, run->count - 1, &view));
    int64_t right = 0;
    for (int64_t row = 0; row < csr.rows; row++)
        for (int64_t entry = csr.row_offsets[row]; entry < csr.row_offsets[row + 1]; entry++)
            right += values[entry] == value_of(row, csr.column_indices[entry]);
    if (right != csr.rows * ROW_LENGTH)
        bench_fail("the matrix was read wrongly");
    mps_memory_free(run->context, values);
}

/* Every member reads the same file, which the reader does not know. */
static void time_generated(mps_context *context, const char *path, int rows, int count) {
    generate(path, rows);
    job run = {context, bench_allocate(context, MPS_SPACE_HOST, count, sizeof path), count, NULL,
               0};
    for (int s = 0; s < count; s++)
        run.paths[s] = path;
    time_reading(&run);
    check(&run);
    const double seconds = bench_time(context, write_file, &run, BENCH_BUDGET);
    printf(" %12.0f\n", megabytes(&run, 1) / seconds);
    run.count = 1;
    bench_require(context, read_files(&run));
    check(&run);
    mps_crs_destroy(run.matrix);
    mps_memory_free(context, run.paths);
}

int main(int argc, char **argv) {
    if (argc < 2)
        bench_fail("usage: %s host|cuda [FILE.mtx ...]", argv[0]);
    mps_context *context = bench_open(argv[1], 0);
    printf("MB/s; a write is of one file, and includes its fsync\n%6s %9s %8s %12s %12s %12s\n",
           "files", "MB", "strtod", "read, 1 core", "read, all", "write");
    if (argc > 2) {
        job run = {context, (const char **)argv + 2, argc - 2, NULL, 0};
        time_reading(&run);
        printf("\n");
        mps_crs_destroy(run.matrix);
    } else {
        static const int cases[][2] = {{200000, 1}, {20000, 1},  {2000, 1},
                                       {10000, 12}, {1000, 100}, {100, 1000}};
        char path[] = "/tmp/mpsparse-bench-XXXXXX";
        const int descriptor = mkstemp(path);
        if (descriptor < 0)
            bench_fail("cannot create %s", path);
        close(descriptor);
        for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
            time_generated(context, path, cases[k][0], cases[k][1]);
        unlink(path);
    }
    mps_context_destroy(context);
    return 0;
}
