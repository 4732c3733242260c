/* Users' for, reduce and scan on doubles, beside hand-written OpenMP or CUB.
 *
 *     exec host|cuda [threads]
 */
#include "exec_peers.h"
#include <mpsparse/reduce.h>
#include <stdlib.h>

/* The two sides take turns this many times, and each keeps its best median. */
enum {
    ROUNDS = 5
};

MPS_KERNEL(axpy, exec_case, args, i) {
    MPS_AT(double, args->y, i) += 2 * MPS_AT(double, args->x, i);
}

MPS_REDUCE_KERNEL(add_up, exec_case, mps_sum_f64, args, i, sum) {
    *sum += MPS_AT(double, args->x, i);
}

MPS_SCAN_KERNEL(accumulate, exec_case, mps_sum_f64, args, i) {
    return MPS_AT(double, args->x, i);
}

MPS_SCAN_OUTPUT(accumulate, args, i, before, through) {
    MPS_AT(double, args->y, i) = through;
}

static mps_status our_for(void *state) {
    const exec_case *job = (const exec_case *)state;
    return mps_parallel_for(job->x.context, NULL, mps_range(0, job->n), &axpy, job);
}

static mps_status our_reduce(void *state) {
    const exec_case *job = (const exec_case *)state;
    return mps_parallel_reduce(job->x.context, NULL, mps_range(0, job->n), &add_up, job,
                               (double *)job->y.data + job->n - 1, job->y.space);
}

static mps_status our_scan(void *state) {
    const exec_case *job = (const exec_case *)state;
    return mps_parallel_scan(job->x.context, NULL, mps_range(0, job->n), &accumulate, job, NULL,
                             MPS_SPACE_DEFAULT);
}

/* With x and y all ones, one call must leave `expected` at the end of y. */
static double checked_time(bench_call *call, exec_case *job, double expected) {
    mps_context *context = job->x.context;
    double value = 1;
    bench_require(context, mps_view_fill(context, &job->x, &value));
    bench_require(context, mps_view_fill(context, &job->y, &value));
    bench_require(context, call(job));
    bench_require(context,
                  mps_memory_copy(context, &value, MPS_SPACE_HOST,
                                  (double *)job->y.data + job->n - 1, job->y.space, sizeof value));
    if (value != expected)
        bench_fail("got %.17g, not %.17g", value, expected);
    return bench_time(context, call, job, BENCH_BUDGET);
}

int main(int argc, char **argv) {
    mps_context *context =
        bench_open(argc > 1 ? argv[1] : "host", argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0);
    const exec_peer *peer = &openmp_peer;
#ifdef BENCH_HAVE_CUDA
    if (mps_context_get_info(context).device == MPS_DEVICE_CUDA)
        peer = &cub_peer;
#endif
    const char *const names[] = {"for", "reduce", "scan"};
    bench_call *const ours[] = {our_for, our_reduce, our_scan};
    printf("%-8s %10s %12s %9s us %8s\n", "", "items", "ours us", peer->name, "ratio");
    for (int64_t n = 1000; n <= 10000000; n *= 100) {
        const mps_view_spec spec = {
            .label = "x, y", .dtype = MPS_FLOAT64, .rank = 1, .extent = {n}};
        exec_case job;
        job.n = n;
        job.scratch = bench_allocate(context, MPS_SPACE_DEFAULT, EXEC_SCRATCH_BYTES, 1);
        bench_require(context, mps_view_create(context, &spec, &job.x));
        bench_require(context, mps_view_create(context, &spec, &job.y));
        for (int k = 0; k < 3; k++) {
            const double expected = k == 0 ? 3 : (double)n;
            double our_time = INFINITY;
            double peer_time = INFINITY;
            for (int round = 0; round < ROUNDS; round++) {
                our_time = fmin(our_time, checked_time(ours[k], &job, expected));
                peer_time = fmin(peer_time, checked_time(peer->calls[k], &job, expected));
            }
            printf("%-8s %10d %12.2f %12.2f %8.2f\n", names[k], (int)n, 1e6 * our_time,
                   1e6 * peer_time, our_time / peer_time);
            bench_record("time", our_time, "exec %s items=%d", names[k], (int)n);
            bench_record(peer == &openmp_peer ? "peer OpenMP" : "peer CUB", peer_time,
                         "exec %s items=%d", names[k], (int)n);
        }
        mps_view_destroy(&job.x);
        mps_view_destroy(&job.y);
        mps_memory_free(context, job.scratch);
    }
    mps_context_destroy(context);
    return 0;
}
