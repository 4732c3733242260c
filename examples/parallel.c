/* For, reduce and scan: tabulates sin x, finds its peak, and packs the points where it is positive.
 * Ends with the table of time and memory by label. */
#include "example.h"
#include <mpsparse/reduce.h>

typedef struct {
    mps_view samples, positive;
    double step;
} wave_args;

MPS_KERNEL(tabulate, wave_args, args, i) {
    MPS_AT(double, args->samples, i) = sin(((double)i + 0.5) * args->step);
}

MPS_REDUCE_KERNEL(find_peak, wave_args, mps_maxloc_f64, args, i, peak) {
    const mps_located_f64 here = {MPS_AT(double, args->samples, i), i};
    mps_maxloc_f64_join(peak, &here);
}

MPS_SCAN_KERNEL(pack, wave_args, mps_sum_i64, args, i) {
    return MPS_AT(double, args->samples, i) > 0;
}

MPS_SCAN_OUTPUT(pack, args, i, before, through) {
    if (through > before)
        MPS_AT(double, args->positive, before) = MPS_AT(double, args->samples, i);
}

int main(int argc, char **argv) {
    mps_context *context = open_device(argc, argv);
    require(context, mps_profile_start(context));
    const int64_t n = 1002;
    mps_view_spec spec = {.label = "samples", .dtype = MPS_FLOAT64, .rank = 1, .extent = {n}};
    wave_args args;
    args.step = 2 * acos(-1.0) / (double)n;
    require(context, mps_view_create(context, &spec, &args.samples));
    spec.label = "positive";
    require(context, mps_view_create(context, &spec, &args.positive));

    const mps_policy all = mps_range(0, n);
    mps_located_f64 peak;
    int64_t count = 0;
    require(context, mps_parallel_for(context, "tabulate", all, &tabulate, &args));
    require(context,
            mps_parallel_reduce(context, "peak", all, &find_peak, &args, &peak, MPS_SPACE_HOST));
    require(context, mps_parallel_scan(context, "pack", all, &pack, &args, &count, MPS_SPACE_HOST));
    printf("peak %g at sample %d; %d are positive\n\n", peak.value, (int)peak.index, (int)count);

    mps_profile_print(context, stdout);
    mps_view_destroy(&args.samples);
    mps_view_destroy(&args.positive);
    mps_context_destroy(context);
    return peak.index == 250 && count == n / 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}
