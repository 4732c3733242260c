/* Fused steps: totals, skipped packs and the all-reduce, in whole numbers so that sums are exact.
 */
#include "step_kernel.h"
#include "support/data.h"
#include <math.h>
#include <stdlib.h>

#ifndef MPS_HAVE_CUDA
#define run_probe_cuda run_probe_host
#endif

/* Stands for a second process with the same rows: doubles the sums, and keeps the maxima. */
static mps_status join_with_twin(void *calls, mps_context *owner, mps_dtype dtype, void *totals,
                                 int64_t sums, int64_t maxima) {
    CHECK(dtype == MPS_FLOAT64 && sums == maxima);
    ++*(int *)calls;
    double *copy = malloc((size_t)sums * sizeof *copy);
    OK(mps_memory_copy(owner, copy, MPS_SPACE_HOST, totals, owner->space, sums * sizeof *copy));
    for (int64_t k = 0; k < sums; k++)
        copy[k] *= 2;
    OK(mps_memory_copy(owner, totals, owner->space, copy, MPS_SPACE_HOST, sums * sizeof *copy));
    free(copy);
    return MPS_SUCCESS;
}

/* Members [0, finished) have the factor 0. Their count is a multiple of every pack's. */
static void check_step(mps_step shape, int64_t finished) {
    const int64_t rows = shape.rows, columns = shape.columns, members = shape.members;
    describe_case("%d x %d x %d, panel %d, flat %d", (int)rows, (int)columns, (int)members,
                  (int)shape.panel, shape.is_flat);
    random_stream stream = {1};
    mps_complex128 *x = random_scalars(&stream, MPS_FLOAT64, columns * rows * members);
    mps_complex128 *factors = random_scalars(&stream, MPS_FLOAT64, columns * members);
    for (int64_t k = 0; k < columns * rows * members; k++)
        x[k].re = round(100 * x[k].re);
    for (int64_t k = 0; k < columns * members; k++)
        factors[k].re = k % members < finished ? 0 : (double)(1 + k % 7);
    mps_vector arrays[3] = {vector_of(MPS_FLOAT64, columns, rows, members, x),
                            vector_of(MPS_FLOAT64, columns, 1, members, factors)};
    OK(mps_vector_create(context, "totals", MPS_FLOAT64, columns, 2, members, &arrays[2]));
    const probe args = {rows, members, arrays[0].view.data, arrays[1].view.data,
                        arrays[2].view.data};
    OK((on_gpu() ? run_probe_cuda : run_probe_host)(context, shape, &args));

    mps_complex128 *totals = calloc((size_t)(columns * 2 * members), sizeof *totals);
    for (int64_t k = 0; k < columns * rows * members; k++) {
        const int64_t column = k / members / rows, member = k % members;
        if (member < finished)
            continue;
        x[k].re *= factors[column * members + member].re;
        mps_complex128 *sum = &totals[column * 2 * members + member];
        sum->re += (x[k].re + 1) * (shape.all_reduce ? 2 : 1);
        sum[members].re = fmax(sum[members].re, fabs(x[k].re));
    }
    mps_complex128 *got_x = read_view(&arrays[0].view), *got_totals = read_view(&arrays[2].view);
    CHECK(all_close(got_x, x, columns * rows * members, 0));
    CHECK(all_close(got_totals, totals, columns * 2 * members, 0));
    for (int k = 0; k < 3; k++)
        mps_vector_destroy(&arrays[k]);
    free(x), free(factors), free(totals), free(got_x), free(got_totals);
}

static const int64_t sizes[][2] = {{0, 3},     {1, 1},    {7, 3},     {100003, 1}, {20011, 3},
                                   {9001, 12}, {999, 33}, {301, 129}, {70, 1000},  {3, 70001}};

static void totals_are_right_for_every_shape(void) {
    for (int k = 0; k < COUNT_OF(sizes); k++)
        for (int way = 0; way < 8; way++)
            check_step((mps_step){.rows = sizes[k][0],
                                  .members = sizes[k][1],
                                  .columns = 1 + way % 2,
                                  .panel = way & 2 ? 20 : 0,
                                  .is_flat = way & 4},
                       0);
}

static void finished_packs_are_left_alone(void) {
    for (int k = 0; k < COUNT_OF(sizes); k++)
        check_step(
            (mps_step){.rows = sizes[k][0], .members = sizes[k][1], .columns = 1, .is_flat = true},
            16);
}

static void the_all_reduce_runs_once_before_the_epilogue(void) {
    int calls = 0;
    const mps_all_reduce twin = {join_with_twin, &calls};
    for (int k = 0; k < COUNT_OF(sizes); k++)
        check_step((mps_step){sizes[k][0], sizes[k][1], 2, 0, true, &twin}, k % 2 ? 16 : 0);
    CHECK(calls == COUNT_OF(sizes));
}

const test_case test_cases[] = {TEST_CASE(totals_are_right_for_every_shape),
                                TEST_CASE(finished_packs_are_left_alone),
                                TEST_CASE(the_all_reduce_runs_once_before_the_epilogue), TEST_END};
