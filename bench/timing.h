/* What every benchmark needs: a context, a clock for warm calls, and the speed of memory.
 * A failure here ends the program with a message. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <mpsparse.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The exit status of a benchmark whose device is absent. */
#define BENCH_SKIPPED 77

/* Seconds of timing that give a steady median on a quiet machine. */
#define BENCH_BUDGET 0.05

/* Opens "host" or "cuda" and prints its configuration. Zero threads takes OpenMP's count. */
mps_context *bench_open(const char *backend, int threads);

/* Prints a line to stderr and exits with a failure. */
__attribute__((noreturn, format(printf, 1, 2))) void bench_fail(const char *format, ...);

/* Fails with the context's message unless `status` is success. */
void bench_require(mps_context *context, mps_status status);

/* Uninitialised memory from the context, for mps_memory_free. */
void *bench_allocate(mps_context *context, mps_space space, int64_t count, size_t size);

/* Sorts the samples. */
double bench_median(double *samples, int count);

/* One call of the work under test. It may leave work queued on the context's stream. */
typedef mps_status bench_call(void *state);

/* The median seconds of a warm call, from about `budget` seconds of calls and at least three. Short
 * calls are timed in batches, so that the fences around them do not count. */
double bench_time(mps_context *context, bench_call *call, void *state, double budget);

/* Appends a figure of the case with this printf name to the file MPS_BENCH_RECORD, if that is set,
 * for bench/figures.py. The keys "time", "floor" and "peer NAME" hold seconds. */
__attribute__((format(printf, 3, 4))) void bench_record(const char *key, double figure,
                                                        const char *name, ...);

/* Bytes a second, on arrays far larger than any cache. A floor is a job's bytes over one of these.
 */
typedef struct bench_bandwidth {
    double read;
    double copy; /* counts the bytes read and the bytes written */
} bench_bandwidth;

/* The best of several hand-written streaming loops, with the context's threads or on its GPU. */
bench_bandwidth bench_measure_bandwidth(mps_context *context);

#ifdef __cplusplus
}
#endif

#endif
