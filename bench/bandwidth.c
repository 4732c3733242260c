/* Measures the speed of memory, and holds the host's streaming loops. */
#include "streams.h"
#include <math.h>
#include <string.h>

#ifdef __x86_64__
#define WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

enum {
    LINE = 8,         /* words in a cache line */
    BURST = 2 * LINE, /* words taken from one stream before the next */
    AHEAD = 32 * LINE /* how far a prefetch runs ahead of its stream */
};

/* Several streams at once keep more of a core's misses in flight. */
typedef struct {
    int streams;
    bool prefetch;
} host_variant;

static const host_variant host_variants[] = {{1, false}, {2, false}, {4, false}, {8, false},
                                             {1, true},  {4, true},  {8, true}};

WIDEST_VECTORS static uint64_t read_words(const uint64_t *words, int64_t count, host_variant how) {
    const int64_t length = count / how.streams / BURST * BURST;
    uint64_t sums[BURST] = {0};
    for (int64_t i = 0; i < length; i += BURST)
        for (int stream = 0; stream < how.streams; stream++) {
            const uint64_t *burst = words + stream * length + i;
            if (how.prefetch) {
                __builtin_prefetch(burst + AHEAD);
                __builtin_prefetch(burst + AHEAD + LINE);
            }
#pragma omp simd
            for (int k = 0; k < BURST; k++)
                sums[k] += burst[k];
        }
    uint64_t sum = 0;
    for (int k = 0; k < BURST; k++)
        sum += sums[k];
    return sum;
}

WIDEST_VECTORS static void copy_words(uint64_t *restrict to, const uint64_t *restrict from,
                                      int64_t count, int streams) {
    const int64_t length = count / streams / BURST * BURST;
    for (int64_t i = 0; i < length; i += BURST)
        for (int64_t at = i; at < streams * length; at += length)
#pragma omp simd
            for (int k = 0; k < BURST; k++)
                to[at + k] = ~from[at + k]; /* a plain copy would become a call of memcpy */
}

static mps_status host_read(void *state) {
    const bench_stream *job = state;
    const int threads = mps_context_get_info(job->context).threads;
    const int64_t share = job->count / threads / LINE * LINE;
    uint64_t sum = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : sum)
    for (int part = 0; part < threads; part++)
        sum += read_words(job->words + part * share, share, host_variants[job->variant]);
    job->words[0] = sum;
    return MPS_SUCCESS;
}

/* Variant 0 is the C library's copy, whose stores bypass the cache. */
static mps_status host_copy(void *state) {
    const bench_stream *job = state;
    const int threads = mps_context_get_info(job->context).threads;
    const int64_t share = job->count / 2 / threads / LINE * LINE;
#pragma omp parallel for num_threads(threads)
    for (int part = 0; part < threads; part++) {
        uint64_t *from = job->words + part * share, *to = from + job->count / 2;
        if (job->variant == 0)
            memcpy(to, from, (size_t)share * sizeof *to);
        else
            copy_words(to, from, share, job->variant * job->variant);
    }
    return MPS_SUCCESS;
}

typedef struct {
    bench_call *call;
    int variants;
} loop;

static const struct {
    int64_t words; /* no power of two, which would put all streams in the same cache sets */
    loop read, copy;
} devices[] = {
    [MPS_DEVICE_CPU] = {120000000,
                        {host_read, sizeof host_variants / sizeof *host_variants},
                        {host_copy, 3}},
#ifdef BENCH_HAVE_CUDA
    [MPS_DEVICE_CUDA] = {256000000,
                         {bench_cuda_read, BENCH_CUDA_VARIANTS},
                         {bench_cuda_copy, BENCH_CUDA_VARIANTS}},
#endif
};

static double best_rate(bench_stream job, loop timed) {
    double seconds = INFINITY;
    for (job.variant = 0; job.variant < timed.variants; job.variant++)
        seconds = fmin(seconds, bench_time(job.context, timed.call, &job, BENCH_BUDGET / 4));
    return (double)job.count * sizeof *job.words / seconds;
}

bench_bandwidth bench_measure_bandwidth(mps_context *context) {
    const mps_device device = mps_context_get_info(context).device;
    const mps_view_spec spec = {.label = "bandwidth",
                                .dtype = MPS_INT64,
                                .rank = 1,
                                .extent = {devices[device].words + AHEAD}};
    mps_view words;
    bench_require(context, mps_view_create(context, &spec, &words));
    const bench_stream job = {context, words.data, devices[device].words, 0};
    const bench_bandwidth rates = {best_rate(job, devices[device].read),
                                   best_rate(job, devices[device].copy)};
    mps_view_destroy(&words);
    return rates;
}
