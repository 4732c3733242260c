/* Opens a benchmark's context, and times warm calls on it. */
#include "timing.h"
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_SAMPLES = 3,
    MOST_SAMPLES = 101
};

/* Seconds between fences. Longer batches hide the fence's few microseconds but give fewer samples.
 */
static const double batch_seconds = 2e-3;

void bench_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void bench_record(const char *key, double figure, const char *name, ...) {
    const char *path = getenv("MPS_BENCH_RECORD");
    if (!path || !isfinite(figure))
        return;
    FILE *file = fopen(path, "a");
    if (!file)
        bench_fail("cannot append to %s", path);
    va_list arguments;
    va_start(arguments, name);
    vfprintf(file, name, arguments);
    va_end(arguments);
    fprintf(file, "\t%s\t%.6g\n", key, figure);
    fclose(file);
}

void bench_require(mps_context *context, mps_status status) {
    if (status != MPS_SUCCESS)
        bench_fail("%s: %s", mps_status_text(status), mps_context_error(context));
}

void *bench_allocate(mps_context *context, mps_space space, int64_t count, size_t size) {
    void *block = NULL;
    bench_require(context, mps_memory_allocate(context, "benchmark", space, count, size, &block));
    return block;
}

mps_context *bench_open(const char *backend, int threads) {
    const bool gpu = backend && strcmp(backend, "cuda") == 0;
    if (!gpu && (!backend || strcmp(backend, "host") != 0))
        bench_fail("the first argument must be host or cuda");
    const mps_context_options options = {.device = gpu ? MPS_DEVICE_CUDA : MPS_DEVICE_CPU,
                                         .threads = threads};
    mps_context *context = NULL;
    mps_message why;
    const mps_status status = mps_context_create(&options, &context, &why);
    if (status != MPS_SUCCESS) {
        fprintf(stderr, "%s\n", why.text);
        exit(status == MPS_ERROR_NO_DEVICE ? BENCH_SKIPPED : EXIT_FAILURE);
    }
    mps_context_print(context, stdout);
    return context;
}

static double time_batch(mps_context *context, bench_call *call, void *state, int64_t calls) {
    mps_timer timer;
    double seconds = 0;
    bench_require(context, mps_timer_start(context, &timer));
    for (int64_t i = 0; i < calls; i++)
        bench_require(context, call(state));
    bench_require(context, mps_timer_read(&timer, &seconds));
    return seconds;
}

static int increasing(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_median(double *samples, int count) {
    qsort(samples, (size_t)count, sizeof *samples, increasing);
    return samples[(count - 1) / 2];
}

double bench_time(mps_context *context, bench_call *call, void *state, double budget) {
    const double batch = fmin(batch_seconds, budget / FEWEST_SAMPLES);
    bench_require(context, call(state));
    int64_t calls = 1;
    double spent = time_batch(context, call, state, calls);
    while (spent < batch / 2) {
        calls = (int64_t)ceil((double)calls * batch / fmax(spent, batch / 100));
        spent = time_batch(context, call, state, calls);
    }

    double samples[MOST_SAMPLES] = {spent};
    int count = 1;
    for (; count < FEWEST_SAMPLES || (count < MOST_SAMPLES && spent < budget); count++) {
        samples[count] = time_batch(context, call, state, calls);
        spent += samples[count];
    }
    return bench_median(samples, count) / (double)calls;
}
