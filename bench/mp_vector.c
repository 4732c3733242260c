/* Times MP-vector operations in a member kernel beside a plain kernel with one index a scalar,
 * which calls libm on the host and is the ideal mapping on a GPU.
 * Usage: mp_vector host|cuda */
#include "timing.h"
#include <inttypes.h>
#include <stdlib.h>

enum {
    HOST_SCALARS = 1 << 17, /* in a core's cache, so that the arithmetic shows */
    GPU_SCALARS = 1 << 24
};

typedef enum formula {
    FORMULA_MADD,
    FORMULA_EXP,
    FORMULA_SIN,
    FORMULA_POW,
    FORMULAS
} formula;

typedef struct formula_args {
    mps_vector x, y;
    formula which;
} formula_args;

MPS_MP_KERNEL(by_members, formula_args, args, i, share) {
    const mps_mp x = mps_mp_at(share, &args->x, i, 0), y = mps_mp_at(share, &args->y, i, 0);
    if (args->which == FORMULA_MADD)
        mps_mp_madd(y, x, x, x);
    else if (args->which == FORMULA_EXP)
        mps_mp_exp(y, x);
    else if (args->which == FORMULA_SIN)
        mps_mp_sin(y, x);
    else
        mps_mp_pow(y, x, x);
}

MPS_INLINE double plain_value(formula which, double x) {
    if (which == FORMULA_MADD)
        return x * x + x;
    return which == FORMULA_EXP ? exp(x) : which == FORMULA_SIN ? sin(x) : pow(x, x);
}

MPS_INLINE double input_at(int64_t k) {
    return 0.5 + (double)(k * 7919 % 1009) / 512;
}

MPS_KERNEL(by_scalars, formula_args, args, k) {
    ((double *)args->y.view.data)[k] = plain_value(args->which, ((double *)args->x.view.data)[k]);
}

MPS_KERNEL(fill_inputs, formula_args, args, k) {
    ((double *)args->x.view.data)[k] = input_at(k);
}

static mps_context *context;

static int64_t scalars_in(const mps_vector *vector) {
    return vector->view.extent[MPS_ROWS] * vector->view.extent[MPS_MEMBERS];
}

static mps_status run_by_members(void *state) {
    const int64_t *extent = ((const formula_args *)state)->x.view.extent;
    return mps_parallel_for_members(
        context, NULL, mps_members(0, extent[MPS_ROWS], extent[MPS_MEMBERS]), &by_members, state);
}

static mps_status run_by_scalars(void *state) {
    const int64_t count = scalars_in(&((const formula_args *)state)->x);
    return mps_parallel_for(context, NULL, mps_range(0, count), &by_scalars, state);
}

/* Checks the last few thousand scalars of y against libm. */
static void check_result(const formula_args *args) {
    double y[4096];
    const int64_t count = sizeof y / sizeof *y, first = scalars_in(&args->y) - count;
    bench_require(context,
                  mps_memory_copy(context, y, MPS_SPACE_HOST, (double *)args->y.view.data + first,
                                  args->y.view.space, sizeof y));
    for (int64_t k = 0; k < count; k++)
        if (!(fabs(y[k] / plain_value(args->which, input_at(first + k)) - 1) < 2e-15))
            bench_fail("formula %d is wrong at scalar %" PRId64, args->which, first + k);
}

static void measure(int64_t rows, int64_t members) {
    formula_args args;
    bench_require(context, mps_vector_create(context, "x", MPS_FLOAT64, rows, 1, members, &args.x));
    bench_require(context, mps_vector_create(context, "y", MPS_FLOAT64, rows, 1, members, &args.y));
    bench_require(context, mps_parallel_for(context, NULL, mps_range(0, rows * members),
                                            &fill_inputs, &args));
    printf("%7lld", (long long)members);
    for (int which = 0; which < FORMULAS; which++) {
        args.which = (formula)which;
        const double ours = bench_time(context, run_by_members, &args, BENCH_BUDGET);
        check_result(&args);
        const double plain = bench_time(context, run_by_scalars, &args, BENCH_BUDGET);
        printf("  %8.4f %5.1fx", 1e9 * ours / (double)(rows * members), plain / ours);
    }
    printf("\n");
    mps_vector_destroy(&args.x);
    mps_vector_destroy(&args.y);
}

int main(int argc, char **argv) {
    static const int member_counts[] = {1, 3, 12, 32, 33, 100, 1000, 100000};
    context = bench_open(argc > 1 ? argv[1] : NULL, 1);
    const bool on_gpu = mps_context_get_info(context).device == MPS_DEVICE_CUDA;
    printf("ns a scalar, and the speed-up over the plain kernel\n%7s%17s%17s%17s%17s\n", "members",
           "madd", "exp", "sin", "pow");
    for (size_t k = 0; k < sizeof member_counts / sizeof *member_counts; k++)
        measure((on_gpu ? GPU_SCALARS : HOST_SCALARS) / member_counts[k], member_counts[k]);
    mps_context_destroy(context);
    return EXIT_SUCCESS;
}
