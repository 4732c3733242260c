/* Multiplies an ensemble on the GPU, if there is one, and on the CPU. It checks the result, and
 * compares the time with that of one member after another. Then it solves the ensemble, if that is
 * square.
 * Usage: demo [FILE.mtx ...] */
#include "product/measure.h"
#include "solve/system.h"
#include <math.h>
#include <stdlib.h>

enum {
    MEMBERS = 32,
    SIDE = 32,
    /* A lone file gets fewer members rather than more values than this. */
    MOST_VALUES = 50000000,
    MOST_ITERATIONS = 500 /* before "auto" turns to a sturdier method */
};

static const double budget = 4 * BENCH_BUDGET;

/* Copies of one member, each value scaled at random within 10%. */
static mps_view vary(const mps_view *original) {
    const int64_t entries = original->extent[0];
    const int64_t members = (int64_t)fmin(MEMBERS, fmax(2, MOST_VALUES / ((double)entries + 1)));
    const int64_t parts = bench_is_complex(original->dtype) ? 2 : 1;
    mps_view values = bench_host_array(original->context, original->dtype, entries, members);
    mps_view noise = bench_random_vector(original->context, MPS_FLOAT64, entries, 1, members);
    bench_require(values.context, mps_view_copy(values.context, &values, original));
    for (int64_t i = 0; i < entries * members * parts; i++)
        ((double *)values.data)[i] *= 1 + 0.1 * ((double *)noise.data)[i / parts];
    mps_view_destroy(&noise);
    return values;
}

/* Gives the workload the files' pattern, and returns their values on the host. */
static mps_view read_files(bench_workload *workload, char **paths, int count) {
    mps_context *context = workload->context;
    mps_crs *matrix = NULL;
    bench_require(context, mps_crs_read(context, (const char *const *)paths, count, NULL, &matrix));
    const mps_crs_info info = mps_crs_get_info(matrix);
    workload->graph = mps_graph_retain(info.graph);
    workload->csr = mps_graph_get_csr(info.graph, MPS_SPACE_HOST);
    mps_view values = bench_host_array(context, info.dtype, info.entries, count);
    bench_require(context, mps_crs_get_members(matrix, 0, &values));
    mps_crs_destroy(matrix);
    if (count > 1)
        return values;
    const mps_view varied = vary(&values);
    mps_view_destroy(&values);
    return varied;
}

static void describe(const product_problem *problem, int files) {
    const mps_csr *csr = &problem->workload->csr;
    static const char *const origins[] = {"3-D diffusion with random coefficients",
                                          "the file's values, varied by up to 10%",
                                          "one a file, on the union of their patterns"};
    printf("  %d members: %s\n  %lld x %lld, %lld entries, %s\n", problem->key.members,
           origins[files < 2 ? files : 2], (long long)csr->rows, (long long)csr->columns,
           (long long)csr->entries, mps_dtype_name(problem->values.dtype));
}

static bool compare(const product_problem *problem) {
    const product_peer *baseline = &product_member_loop;
    const product_measurement result = product_measure(problem, &problem->key, budget);
    double one_by_one = INFINITY;
    product_measure_peers(problem, &baseline, 1, budget, &one_by_one);
    printf("  error                  %10.1e of |A||x|: %s\n", result.error,
           result.is_right ? "correct" : "WRONG");
    printf("  ensemble product       %10.1f us, %.1f GB/s\n", 1e6 * result.seconds,
           result.bytes / result.seconds / 1e9);
    printf("  one member at a time   %10.1f us\n", 1e6 * one_by_one);
    printf("  speed-up               %10.2f\n", one_by_one / result.seconds);
    return result.is_right && isfinite(one_by_one);
}

/* A file's members may well be singular: that is reported, and is no fault. */
static bool solve(const bench_workload *workload, const mps_view *values, bool is_generated) {
    if (workload->csr.rows != workload->csr.columns)
        return true;
    bench_system system = bench_system_create(workload->graph, MPS_FORM_GENERAL, values, NULL);
    const mps_solver_options options = {.max_iterations = MOST_ITERATIONS};
    const bench_solution found = bench_system_solve(&system, &options, false, budget);
    printf("  solve of A x = A 1     %10.1f ms by %s (preconditioner: %s), %.0f iterations\n",
           1e3 * found.seconds, mps_method_name(found.method), mps_precond_name(found.precond),
           found.mean_iterations);
    printf("  residual               %10.1e of |b|: %s, with %lld members unsolved\n",
           found.residual, found.is_right ? "correct" : "WRONG", (long long)found.failed);
    bench_system_destroy(&system);
    return found.is_right && !(is_generated && found.failed);
}

static bool demonstrate(mps_context *context, char **paths, int files) {
    bench_workload workload = files ? (bench_workload){.context = context}
                                    : bench_workload_open(context, "diffusion3d", SIDE);
    const mps_view values =
        files ? read_files(&workload, paths, files) : bench_workload_values(&workload, MEMBERS);
    const product_case chosen = {
        .members = (int)values.extent[1], .dtype = (int)values.dtype, .columns = 1};
    product_problem problem = product_problem_of_values(&workload, &chosen, values);
    describe(&problem, files);
    bool right = compare(&problem);
    right &= solve(&workload, &problem.values, files == 0);
    product_problem_destroy(&problem);
    bench_workload_close(&workload);
    mps_context_destroy(context);
    return right;
}

int main(int argc, char **argv) {
    bool right = true;
    mps_context *gpu = NULL;
    mps_message why;
    if (mps_context_create(&(mps_context_options){.device = MPS_DEVICE_CUDA}, &gpu, &why) ==
        MPS_SUCCESS) {
        mps_context_print(gpu, stdout);
        right = demonstrate(gpu, argv + 1, argc - 1);
    } else {
        printf("On the CPU only (%s)\n", why.text);
    }
    printf("\n");
    right &= demonstrate(bench_open("host", 0), argv + 1, argc - 1);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
