/* What the debug serial switch costs: for, reduce and scan over 10^7 indices, with it off and on.
 */
#include "example.h"
#include <mpsparse/reduce.h>

MPS_KERNEL(fill, mps_view, a, i) {
    MPS_AT(int64_t, *a, i) = i;
}

MPS_REDUCE_KERNEL(add_up, mps_view, mps_sum_i64, a, i, sum) {
    *sum += MPS_AT(int64_t, *a, i);
}

MPS_SCAN_KERNEL(accumulate, mps_view, mps_sum_i64, a, i) {
    return i;
}

MPS_SCAN_OUTPUT(accumulate, a, i, before, through) {
    MPS_AT(int64_t, *a, i) = through;
}

/* Runs the three and gives their times. Returns whether both totals are right. */
static bool run_all(mps_context *context, const mps_view *a, double seconds[3]) {
    const int64_t n = a->extent[0];
    const mps_policy all = mps_range(0, n);
    int64_t sum = 0;
    int64_t total = 0;
    require(context, mps_profile_start(context));
    require(context, mps_parallel_for(context, "for", all, &fill, a));
    require(context, mps_parallel_reduce(context, "reduce", all, &add_up, a, &sum, MPS_SPACE_HOST));
    require(context,
            mps_parallel_scan(context, "scan", all, &accumulate, a, &total, MPS_SPACE_HOST));
    seconds[0] = mps_profile_find(context, "for").seconds;
    seconds[1] = mps_profile_find(context, "reduce").seconds;
    seconds[2] = mps_profile_find(context, "scan").seconds;
    return sum == n * (n - 1) / 2 && total == sum;
}

int main(int argc, char **argv) {
    mps_context *context = open_device(argc, argv);
    const mps_view_spec spec = {.label = "a", .dtype = MPS_INT64, .rank = 1, .extent = {10000000}};
    mps_view a;
    require(context, mps_view_create(context, &spec, &a));

    double parallel[3];
    double serial[3];
    bool right = run_all(context, &a, parallel); /* to warm up */
    right &= run_all(context, &a, parallel);
    require(context, mps_context_set_serial(context, true));
    right &= run_all(context, &a, serial);

    const char *const names[] = {"for", "reduce", "scan"};
    for (int k = 0; k < 3; k++)
        printf("%-6s %9.3f ms, serial %9.3f ms: %.1f times as long\n", names[k], 1e3 * parallel[k],
               1e3 * serial[k], serial[k] / parallel[k]);
    mps_view_destroy(&a);
    mps_context_destroy(context);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
