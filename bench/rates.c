/* Reads the types and member counts of a table of rates, and runs its lines. */
#include "rates.h"
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    HOST_BYTES = 96 << 20,
    GPU_BYTES = 512 << 20,
    MOST_COUNTS = 64
};

void bench_report(const bench_line *line, const char *name, bench_call *call, void *state,
                  double floor_seconds) {
    const double seconds = bench_time(line->context, call, state, BENCH_BUDGET / 10);
    printf(" %6.0f", 100 * floor_seconds / seconds);
    for (int k = 0; k < 2; k++)
        bench_record(k ? "floor" : "time", k ? floor_seconds : seconds, "%s %s %s members=%lld",
                     program_invocation_short_name, name, mps_dtype_name(line->dtype),
                     (long long)line->members);
}

mps_vector bench_ones(const bench_line *line, int64_t rows, int64_t columns) {
    mps_context *context = line->context;
    mps_vector ones;
    bench_require(context, mps_vector_create(context, "ones", line->dtype, rows, columns,
                                             line->members, &ones));
    bench_require(context, mps_vector_fill(context, mps_real(1), &ones));
    return ones;
}

void bench_check_sum(const bench_line *line, const char *name, const mps_vector *vector,
                     double expected) {
    mps_context *context = line->context;
    const bool is_double = line->dtype == MPS_FLOAT64 || line->dtype == MPS_COMPLEX128;
    union {
        double wide;
        float narrow;
    } norm = {0};
    mps_vector last;
    mps_vector result;
    const mps_view number = mps_view_of_array(is_double ? MPS_FLOAT64 : MPS_FLOAT32, &norm, 1, 1);
    bench_require(context, mps_vector_range(context, vector, line->members - 1, 1, &last));
    bench_require(context, mps_vector_borrow(context, &number, &result));
    bench_require(context, mps_vector_norm(context, MPS_NORM_1, &last, &result));
    const double got = is_double ? norm.wide : norm.narrow;
    if (!(fabs(got - expected) <= (is_double ? 1e-12 : 1e-4) * expected))
        bench_fail("after %s, a sum is %.17g and not %.17g", name, got, expected);
}

typedef struct {
    unsigned types; /* a bit for each */
    int count;
    int64_t members[MOST_COUNTS];
} choice;

static void add_choice(choice *chosen, const char *word) {
    for (mps_dtype dtype = MPS_FLOAT64; dtype <= MPS_COMPLEX64; dtype++)
        if (strcmp(word, mps_dtype_name(dtype)) == 0) {
            chosen->types |= 1U << dtype;
            return;
        }
    const int64_t members = strtoll(word, NULL, 10);
    if (members < 1 || chosen->count == MOST_COUNTS)
        bench_fail("%s is not a type, or one of at most %d counts of members", word, MOST_COUNTS);
    chosen->members[chosen->count++] = members;
}

int bench_rates(int argc, char **argv, const char *const *headings, int count,
                void (*measure)(const bench_line *)) {
    if (argc < 2)
        bench_fail("usage: %s host|cuda [threads [type or members ...]]", argv[0]);
    choice chosen = {0};
    for (int k = 3; k < argc; k++)
        add_choice(&chosen, argv[k]);
    if (!chosen.count)
        chosen = (choice){chosen.types, 8, {1, 3, 5, 12, 32, 33, 1000, 100000}};
    if (!chosen.types)
        chosen.types = 1U << MPS_FLOAT64;

    bench_line line = {.context =
                           bench_open(argv[1], argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0)};
    const bool on_gpu = mps_context_get_info(line.context).device == MPS_DEVICE_CUDA;
    line.rate = bench_measure_bandwidth(line.context);
    printf("Percent of %.0f GB/s read, or %.0f GB/s copied\n%10s %7s", line.rate.read / 1e9,
           line.rate.copy / 1e9, "type", "members");
    for (int k = 0; k < count; k++)
        printf(" %6s", headings[k]);
    for (line.dtype = MPS_FLOAT64; line.dtype <= MPS_COMPLEX64; line.dtype++)
        for (int k = 0; chosen.types & 1U << line.dtype && k < chosen.count; k++) {
            line.members = chosen.members[k];
            const int64_t row_bytes = line.members * (int64_t)mps_dtype_size(line.dtype);
            line.rows = (on_gpu ? GPU_BYTES : HOST_BYTES) / row_bytes / 64 * 64 + 72;
            printf("\n%10s %7lld", mps_dtype_name(line.dtype), (long long)line.members);
            measure(&line);
        }
    printf("\n");
    mps_context_destroy(line.context);
    return EXIT_SUCCESS;
}
