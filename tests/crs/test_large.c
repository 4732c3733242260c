/* Products whose offsets pass 2^31 elements. Each needs 9 GB, so they run only if MPS_TEST_LARGE=1.
 *
 * Element (k, s) of the large operand is wave(k + s): a view with both strides 1 over a short
 * array, so nothing large is made on the host or crosses the bus. */
#include "support/matrices.h"
#include <stdlib.h>

enum {
    SIDE = 257,
    COUNT = SIDE * SIDE, /* of entries, or of rows */
    MEMBERS = 32808      /* COUNT x MEMBERS is 1.009 x 2^31 */
};

static bool is_wanted(void) {
    if (wants_large_tests())
        return true;
    skip_case("set MPS_TEST_LARGE=1 to run it");
    return false;
}

/* Small integers, so that sums are exact in float. The period divides no size. */
static double wave(int64_t k) {
    return (double)(k % 1009);
}

static mps_vector vector_of_wave(void) {
    static double values[COUNT + MEMBERS];
    for (int k = 0; k < COUNT_OF(values); k++)
        values[k] = wave(k);
    return vector_of_reals(MPS_FLOAT32, values, COUNT_OF(values), 1);
}

static mps_view shifted_copies(const mps_vector *of) {
    mps_view view = of->view;
    view.rank = 2;
    view.extent[0] = COUNT;
    view.extent[1] = MEMBERS;
    return view;
}

/* Whether y[row][member] is the sum of `terms` waves, `step` apart, from wave first + row *
 * row_step + member on. */
static bool holds_sums(const mps_vector *y, int64_t first, int64_t row_step, int64_t step,
                       int terms) {
    static double sums[COUNT + MEMBERS];
    for (int64_t k = 0; k < COUNT_OF(sums); k++) {
        sums[k] = 0;
        for (int term = 0; term < terms; term++)
            sums[k] += wave(first + k + term * step);
    }
    mps_complex128 *got = read_view(&y->view);
    int64_t wrong = 0;
    for (int64_t k = 0; k < (int64_t)SIDE * MEMBERS; k++)
        wrong += got[k].re != sums[k / MEMBERS * row_step + k % MEMBERS];
    free(got);
    return wrong == 0;
}

static void entries_times_members_may_pass_2_to_the_31(void) {
    if (!is_wanted())
        return;
    triplets pattern = full_triplets(SIDE, SIDE);
    mps_vector source = vector_of_wave();
    mps_crs *matrix =
        matrix_of(&pattern, (mps_crs_options){.dtype = MPS_FLOAT32}, shifted_copies(&source));
    double ones[SIDE];
    for (int k = 0; k < SIDE; k++)
        ones[k] = 1;
    mps_vector x = vector_of_reals(MPS_FLOAT32, ones, SIDE, 1);
    mps_vector y;
    OK(mps_vector_create(context, "y", MPS_FLOAT32, SIDE, 1, MEMBERS, &y));
    OK(mps_crs_multiply(matrix, &x, &y));
    CHECK(holds_sums(&y, 0, SIDE, 1, SIDE));
    OK(mps_crs_apply(matrix, MPS_OP_TRANSPOSE, mps_real(1), &x, mps_real(0), &y, NULL));
    CHECK(holds_sums(&y, 0, 1, SIDE, SIDE));
    mps_vector_destroy(&source);
    mps_vector_destroy(&x);
    mps_vector_destroy(&y);
    mps_crs_destroy(matrix);
    free_triplets(&pattern);
}

/* P picks the last of every SIDE rows. Then z += P^T P z doubles those, which P picks again. */
static void rows_times_members_may_pass_2_to_the_31(void) {
    if (!is_wanted())
        return;
    triplets pattern = {.rows = SIDE, .columns = COUNT};
    double ones[SIDE];
    for (int row = 0; row < SIDE; row++) {
        add_triplet(&pattern, row, row * SIDE + SIDE - 1);
        ones[row] = 1;
    }
    mps_crs *picker =
        matrix_of(&pattern, (mps_crs_options){.dtype = MPS_FLOAT32}, view_of_reals(ones, SIDE, 1));
    mps_vector source = vector_of_wave();
    mps_view waves = shifted_copies(&source);
    mps_vector z;
    mps_vector picked;
    mps_vector from;
    OK(mps_vector_create(context, "z", MPS_FLOAT32, COUNT, 1, MEMBERS, &z));
    OK(mps_vector_create(context, "picked", MPS_FLOAT32, SIDE, 1, MEMBERS, &picked));
    OK(mps_vector_borrow(context, &waves, &from));
    OK(mps_view_copy(context, &z.view, &from.view));
    OK(mps_crs_multiply(picker, &z, &picked));
    OK(mps_crs_apply(picker, MPS_OP_TRANSPOSE, mps_real(1), &picked, mps_real(1), &z, NULL));
    OK(mps_crs_multiply(picker, &z, &picked));
    CHECK(holds_sums(&picked, SIDE - 1, SIDE, 0, 2));
    mps_vector_destroy(&source);
    mps_vector_destroy(&z);
    mps_vector_destroy(&picked);
    mps_crs_destroy(picker);
    free_triplets(&pattern);
}

const test_case test_cases[] = {
    TEST_CASE(entries_times_members_may_pass_2_to_the_31),
    TEST_CASE(rows_times_members_may_pass_2_to_the_31),
    TEST_END,
};
