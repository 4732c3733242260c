/* The embedded-vector product of Stokhos's unit test, on a 5 x 5 x 5 grid with 27-point coupling:
 *
 *     A[r,c,s] = (10 + r/n) + (5 + c/n) + (1 + s/S)        x[c,s] = (100 + c/n) + (1 + s/S)
 *
 * Users' kernels fill A and x and read y, through MP vectors of fixed or dynamic length. */
#include "support/patterns.h"
#include <stdlib.h>

enum {
    SIDE = 5,
    NODES = SIDE * SIDE * SIDE,
    THREADS_PER_VECTOR = 16
};

typedef struct {
    mps_assembly assembly;
    mps_vector x, y, seen;
    bool reads;
} embedded_args;

#define FAMILY mps_mp
#include "embedded_kernels.h"
#define FAMILY mps_mpf
#include "embedded_kernels.h"

typedef struct {
    int per_thread;
    mps_device_config config;
    double last; /* y[124, S - 1] */
} embedded_case;

static const embedded_case case_default = {1, {0, 0, 0}, 15459.974418};
static const embedded_case case_1 = {1, {10, THREADS_PER_VECTOR, 4}, 15459.974418};
static const embedded_case case_2 = {2, {10, THREADS_PER_VECTOR, 4}, 15490.3829805};
static const embedded_case case_3 = {3, {10, THREADS_PER_VECTOR, 4}, 15500.522640222};
static const embedded_case case_4 = {4, {10, THREADS_PER_VECTOR, 4}, 15505.593121125};

typedef enum {
    FIXED_LENGTH,
    DYNAMIC_LENGTH
} storage;

typedef enum {
    MULTIPLY,
    APPLY
} entry_point;

static void check_result(const embedded_case *which, const triplets *pattern, const mps_vector *y) {
    const int64_t members = y->view.extent[MPS_MEMBERS];
    const double tolerance = y->view.dtype == MPS_FLOAT64 ? 1e-10 : 1e-4;
    mps_complex128 *sums = (mps_complex128 *)calloc((size_t)(NODES * members), sizeof *sums);
    for (int64_t k = 0; k < pattern->count; k++)
        for (int64_t s = 0; s < members; s++) {
            const double r = (double)pattern->at[k].row / NODES;
            const double c = (double)pattern->at[k].column / NODES;
            const double t = (double)s / (double)members;
            sums[pattern->at[k].row * members + s].re +=
                ((10 + r) + (5 + c) + (1 + t)) * ((100 + c) + (1 + t));
        }
    mps_complex128 *got = read_view(&y->view);
    const mps_complex128 samples[] = {got[0], got[62 * members], got[NODES * members - 1]};
    const mps_complex128 known[] = {{13044.270336, 0}, {46565.490816, 0}, {which->last, 0}};
    CHECK(all_close(got, sums, NODES * members, tolerance));
    CHECK(all_close(samples, known, COUNT_OF(known), tolerance));
    free(got);
    free(sums);
}

static void launch(const mps_mp_kernel *kernel, int64_t members, const embedded_args *args) {
    mps_member_policy rows = mps_members(0, NODES, members);
    rows.scratch = sizeof(double);
    OK(mps_parallel_for_members(context, NULL, rows, kernel, args));
}

static void multiply(const mps_crs *matrix, const embedded_args *args, entry_point through,
                     const mps_device_config *config) {
    if (through == MULTIPLY) {
        OK(mps_crs_multiply_with(matrix, &args->x, &args->y, config));
    } else { /* y = 3 A x, and then y = y - 2 A x */
        OK(mps_crs_apply(matrix, MPS_OP_NONE, mps_real(3), &args->x, mps_real(0), &args->y,
                         config));
        OK(mps_crs_apply(matrix, MPS_OP_NONE, mps_real(-2), &args->x, mps_real(1), &args->y,
                         config));
    }
    if (on_gpu() && config->blocks > 0)
        CHECK(mps_context_last_launch(context).blocks == config->blocks);
}

static void run_in_type(const embedded_case *which, mps_dtype dtype, const mps_mp_kernel *kernel,
                        entry_point through) {
    const int64_t members = which->per_thread * THREADS_PER_VECTOR;
    const mps_crs_options options = {dtype, MPS_FORM_GENERAL, false, "A"};
    describe_case("%s", mps_dtype_name(dtype));
    triplets pattern = cube_triplets(SIDE);
    REQUIRE(pattern.count == 2197);
    mps_graph *graph = graph_of(&pattern);
    mps_crs *matrix = NULL;
    embedded_args args;
    OK(mps_crs_create(graph, members, &options, &matrix));
    OK(mps_vector_create(context, "x", dtype, NODES, 1, members, &args.x));
    OK(mps_vector_create(context, "y", dtype, NODES, 1, members, &args.y));
    OK(mps_vector_create(context, "seen", dtype, NODES, 1, members, &args.seen));

    args.reads = false;
    OK(mps_assembly_begin(matrix, &args.assembly));
    launch(kernel, members, &args);
    OK(mps_assembly_end(&args.assembly));
    multiply(matrix, &args, through, &which->config);
    args.reads = true;
    launch(kernel, members, &args);
    check_result(which, &pattern, &args.seen);

    mps_vector_destroy(&args.x);
    mps_vector_destroy(&args.y);
    mps_vector_destroy(&args.seen);
    mps_crs_destroy(matrix);
    mps_graph_destroy(graph);
    free_triplets(&pattern);
}

static void run(const embedded_case *which, storage kind, entry_point through) {
    const int kernel = kind == FIXED_LENGTH ? which->per_thread : 0;
    for (int isa = 0; next_isa(&isa);) {
        run_in_type(which, MPS_FLOAT64, mps_mp_kernels[kernel], through);
        run_in_type(which, MPS_FLOAT32, mps_mpf_kernels[kernel], through);
    }
}

#define DEFINE_TESTS(name)                                                                         \
    static void name##_fixed_multiply(void) {                                                      \
        run(&(name), FIXED_LENGTH, MULTIPLY);                                                      \
    }                                                                                              \
    static void name##_fixed_apply(void) {                                                         \
        run(&(name), FIXED_LENGTH, APPLY);                                                         \
    }                                                                                              \
    static void name##_dynamic_multiply(void) {                                                    \
        run(&(name), DYNAMIC_LENGTH, MULTIPLY);                                                    \
    }                                                                                              \
    static void name##_dynamic_apply(void) {                                                       \
        run(&(name), DYNAMIC_LENGTH, APPLY);                                                       \
    }

#define LIST_TESTS(name)                                                                           \
    TEST_CASE(name##_fixed_multiply), TEST_CASE(name##_fixed_apply),                               \
        TEST_CASE(name##_dynamic_multiply), TEST_CASE(name##_dynamic_apply)

DEFINE_TESTS(case_default)
DEFINE_TESTS(case_1)
DEFINE_TESTS(case_2)
DEFINE_TESTS(case_3)
DEFINE_TESTS(case_4)

const test_case test_cases[] = {
    LIST_TESTS(case_default), LIST_TESTS(case_1), LIST_TESTS(case_2),
    LIST_TESTS(case_3),       LIST_TESTS(case_4), TEST_END,
};
