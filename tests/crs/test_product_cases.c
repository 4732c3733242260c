/* Products whose results are known by hand, and the refusal of mismatched operands. */
#include "support/ensembles.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static mps_crs *typed_matrix(mps_dtype dtype, triplets pattern, const double *values,
                             int64_t members) {
    return matrix_of(&pattern, (mps_crs_options){.dtype = dtype},
                     view_of_reals(values, pattern.count, members));
}

/* Whether op(A) x, for one x and written over NaN and infinity, is expected[row][member]. */
static bool product_equals(const mps_crs *matrix, mps_op op, const double *x_values,
                           const double *expected) {
    const mps_crs_info info = mps_crs_get_info(matrix);
    const int64_t rows = op_transposes(op) ? info.columns : info.rows;
    double *stale = calloc((size_t)(rows * info.members) + 1, sizeof *stale);
    for (int64_t k = 0; k < rows * info.members; k++)
        stale[k] = k % 2 ? INFINITY : NAN;
    mps_vector x = vector_of_reals(info.dtype, x_values, info.rows + info.columns - rows, 1);
    mps_vector y = vector_of_reals(info.dtype, stale, rows, info.members);
    free(stale);
    OK(op == MPS_OP_NONE ? mps_crs_multiply(matrix, &x, &y)
                         : mps_crs_apply(matrix, op, mps_real(1), &x, mps_real(0), &y, NULL));
    const bool equal = vector_equals(&y, expected);
    mps_vector_destroy(&x);
    mps_vector_destroy(&y);
    return equal;
}

static void for_each_type(void (*check)(mps_dtype dtype)) {
    for (int isa = 0; next_isa(&isa);)
        for (int type = 0; type < COUNT_OF(scalar_types); type++) {
            describe_case("%s", mps_dtype_name(scalar_types[type]));
            check(scalar_types[type]);
        }
}

static place top_row[] = {{0, 0}, {0, 1}};
static place upper[] = {{0, 0}, {0, 1}, {1, 1}};

static void check_empty_row(mps_dtype dtype) {
    mps_crs *matrix = typed_matrix(dtype, TRIPLETS(2, 2, top_row), (double[]){2, 1}, 1);
    CHECK(product_equals(matrix, MPS_OP_NONE, (double[]){1, 2}, (double[]){4, 0}));
    CHECK(product_equals(matrix, MPS_OP_TRANSPOSE, (double[]){1, 2}, (double[]){2, 1}));
    mps_crs_destroy(matrix);
}

static void an_empty_row_gives_zero_over_nan_and_infinity(void) {
    for_each_type(check_empty_row);
}

static void check_smallest_shapes(mps_dtype dtype) {
    mps_crs *row = typed_matrix(dtype, TRIPLETS(1, 2, top_row), (double[]){1, 2}, 1);
    mps_crs *empty = typed_matrix(dtype, (triplets){0}, NULL, 1);
    CHECK(product_equals(row, MPS_OP_NONE, (double[]){1, 1}, (double[]){3}));
    CHECK(product_equals(empty, MPS_OP_NONE, NULL, NULL));
    mps_crs_destroy(row);
    mps_crs_destroy(empty);
}

static void one_row_and_no_rows_multiply(void) {
    for_each_type(check_smallest_shapes);
}

static mps_crs *three_multiples(mps_dtype dtype) {
    return typed_matrix(dtype, TRIPLETS(2, 2, upper), (double[]){1, 2, 3, 2, 4, 6, 3, 6, 9}, 3);
}

static void check_three_members(mps_dtype dtype) {
    mps_crs *matrix = three_multiples(dtype);
    CHECK(product_equals(matrix, MPS_OP_NONE, (double[]){1, 1}, (double[]){3, 6, 9, 3, 6, 9}));
    mps_crs_destroy(matrix);
}

static void each_member_has_its_own_matrix(void) {
    for_each_type(check_three_members);
}

static void check_many_members(mps_dtype dtype) {
    static place only[] = {{0, 0}};
    static const int member_counts[] = {65535, 65536, 70001};
    static double values[70001];
    static double doubled[70001];
    for (int member = 0; member < COUNT_OF(values); member++) {
        values[member] = member + 1;
        doubled[member] = 2 * values[member];
    }
    for (int k = 0; k < COUNT_OF(member_counts); k++) {
        mps_crs *matrix = typed_matrix(dtype, TRIPLETS(1, 1, only), values, member_counts[k]);
        CHECK(product_equals(matrix, MPS_OP_NONE, (double[]){2}, doubled));
        mps_crs_destroy(matrix);
    }
}

static void members_may_outnumber_a_grid_dimension(void) {
    for_each_type(check_many_members);
}

static void unsorted_columns_and_a_duplicate_are_taken_as_they_come(void) {
    int32_t offsets[] = {0, 3, 4};
    int32_t columns[] = {1, 0, 0, 1};
    double values[] = {1, 1, 2, 4};
    const mps_view view = view_of_reals(values, 4, 1);
    mps_graph *graph = NULL;
    mps_crs *matrix = NULL;
    OK(mps_graph_create(context, &(mps_pattern){2, 2, 4, offsets, .column_indices = columns},
                        &graph));
    OK(mps_crs_create(graph, 1, NULL, &matrix));
    OK(mps_crs_set_values(matrix, &view));
    CHECK(product_equals(matrix, MPS_OP_NONE, (double[]){1, 0}, (double[]){3, 0}));
    CHECK(product_equals(matrix, MPS_OP_NONE, (double[]){0, 1}, (double[]){1, 4}));
    CHECK(offsets[0] == 0 && offsets[1] == 3 && offsets[2] == 4);
    CHECK(columns[0] == 1 && columns[1] == 0 && columns[2] == 0 && columns[3] == 1);
    CHECK(values[0] == 1 && values[1] == 1 && values[2] == 2 && values[3] == 4);

    const mps_view renewed = view_of_reals((double[]){10, 20, 30, 40}, 4, 1);
    OK(mps_crs_set_values(matrix, &renewed));
    CHECK(product_equals(matrix, MPS_OP_NONE, (double[]){1, 2}, (double[]){70, 80}));
    mps_crs_destroy(matrix);
    mps_graph_destroy(graph);
}

/* y = y_0 A^T y + y_0 y, where y_0 is the first row of y. */
static void check_aliases(mps_dtype dtype) {
    mps_crs *matrix = three_multiples(dtype);
    mps_vector y = vector_of_reals(dtype, (double[]){1, 2, 3, 1, 1, 1}, 2, 3);
    mps_vector first_row = y;
    first_row.view.extent[MPS_ROWS] = 1;
    const mps_coefficient factor = mps_per_member(&first_row);
    OK(mps_crs_apply(matrix, MPS_OP_TRANSPOSE, factor, &y, factor, &y, NULL));
    CHECK(vector_equals(&y, (double[]){2, 12, 36, 6, 30, 84}));
    mps_vector_destroy(&y);
    mps_crs_destroy(matrix);
}

static void x_and_the_coefficients_may_lie_in_y(void) {
    for_each_type(check_aliases);
}

static const double sevens[] = {7, 7, 7, 7, 7, 7, 7, 7, 7};

static mps_vector reshaped(mps_vector vector, int axis, int64_t extent) {
    vector.view.extent[axis] = extent;
    return vector;
}

static void mismatched_operands_are_named_and_change_nothing(void) {
    mps_crs *matrix = typed_matrix(MPS_FLOAT64, TRIPLETS(2, 3, upper), sevens, 3);
    mps_vector x = vector_of_reals(MPS_FLOAT64, sevens, 3, 3);
    mps_vector y = vector_of_reals(MPS_FLOAT64, sevens, 2, 3);
    mps_vector floats = vector_of_reals(MPS_FLOAT32, sevens, 3, 3);
    const mps_vector short_x = reshaped(x, MPS_ROWS, 1);
    const mps_vector short_y = reshaped(y, MPS_ROWS, 1);
    const mps_vector narrow_x = reshaped(x, MPS_MEMBERS, 2);
    const mps_vector one_x = reshaped(x, MPS_MEMBERS, 1);
    const mps_vector one_y = reshaped(y, MPS_MEMBERS, 1);
    const mps_vector no_columns = reshaped(x, MPS_COLUMNS, 0);
    mps_vector repeating = y;
    repeating.view.stride[MPS_MEMBERS] = 0;
    FAILS(mps_crs_multiply(matrix, &short_x, &y), MPS_ERROR_SHAPE, "x has 1 rows");
    FAILS(mps_crs_multiply(matrix, &x, &short_y), MPS_ERROR_SHAPE, "y has 1 rows");
    FAILS(mps_crs_multiply(matrix, &narrow_x, &y), MPS_ERROR_SHAPE, "x has 2 members");
    FAILS(mps_crs_multiply(matrix, &one_x, &one_y), MPS_ERROR_SHAPE, "y has 1 members");
    FAILS(mps_crs_multiply(matrix, &no_columns, &y), MPS_ERROR_SHAPE, "x has 0 columns");
    FAILS(mps_crs_multiply(matrix, &floats, &y), MPS_ERROR_TYPE, "x is float32");
    FAILS(mps_crs_multiply(matrix, &x, &floats), MPS_ERROR_TYPE, "y is float32");
    FAILS(mps_crs_multiply(matrix, &x, &repeating), MPS_ERROR_ARGUMENT, "overlap");
    FAILS(mps_crs_multiply(matrix, NULL, &y), MPS_ERROR_ARGUMENT, "x is NULL");
    FAILS(mps_crs_multiply(matrix, &x, &(mps_vector){0}), MPS_ERROR_ARGUMENT, "y was never");
    CHECK(mps_crs_multiply(NULL, &x, &y) == MPS_ERROR_ARGUMENT);

    const mps_coefficient one = mps_real(1);
    const mps_vector two_factors = reshaped(short_x, MPS_MEMBERS, 2);
    FAILS(mps_crs_apply(matrix, MPS_OP_ADJOINT, one, &x, one, &y, NULL), MPS_ERROR_SHAPE,
          "x has 3 rows");
    FAILS(mps_crs_apply(matrix, (mps_op)4, one, &x, one, &y, NULL), MPS_ERROR_ARGUMENT,
          "not an op");
    FAILS(mps_crs_apply(matrix, MPS_OP_NONE, mps_complex(0, 1), &x, one, &y, NULL), MPS_ERROR_TYPE,
          "alpha has an imaginary part");
    FAILS(mps_crs_apply(matrix, MPS_OP_NONE, one, &x, mps_per_member(&x), &y, NULL),
          MPS_ERROR_SHAPE, "beta has 3 rows");
    FAILS(mps_crs_apply(matrix, MPS_OP_NONE, one, &x, mps_per_member(&two_factors), &y, NULL),
          MPS_ERROR_SHAPE, "beta has 2 members");
    CHECK(vector_equals(&y, sevens));
    mps_vector_destroy(&x);
    mps_vector_destroy(&y);
    mps_vector_destroy(&floats);
    mps_crs_destroy(matrix);
}

static void y_may_not_overwrite_lent_values(void) {
    mps_graph *graph = graph_of(&TRIPLETS(2, 2, top_row));
    mps_vector y = vector_of_reals(MPS_FLOAT64, sevens, 2, 1);
    mps_view values = y.view;
    values.rank = 1;
    mps_crs *matrix = NULL;
    OK(mps_crs_borrow(graph, &values, &matrix));
    FAILS(mps_crs_multiply(matrix, &y, &y), MPS_ERROR_ARGUMENT, "y overlaps the matrix");
    CHECK(vector_equals(&y, sevens));
    mps_crs_destroy(matrix);
    mps_vector_destroy(&y);
    mps_graph_destroy(graph);
}

static void operands_on_another_device_are_named(void) {
    if (!on_gpu()) {
        skip_case("needs a GPU");
        return;
    }
    mps_context *gpu = context;
    mps_crs *gpu_matrix = three_multiples(MPS_FLOAT64);
    mps_vector gpu_x = vector_of_reals(MPS_FLOAT64, sevens, 2, 3);
    CHECK(mps_context_create(NULL, &context, NULL) == MPS_SUCCESS);
    mps_crs *host_matrix = three_multiples(MPS_FLOAT64);
    mps_vector host_x = vector_of_reals(MPS_FLOAT64, sevens, 2, 3);
    FAILS(mps_crs_multiply(host_matrix, &gpu_x, &host_x), MPS_ERROR_SPACE, "x is on GPU");
    mps_context_destroy(context);
    context = gpu;
    FAILS(mps_crs_multiply(gpu_matrix, &gpu_x, &host_x), MPS_ERROR_SPACE, "y is on the host");
    mps_vector_destroy(&gpu_x);
    mps_vector_destroy(&host_x);
    mps_crs_destroy(gpu_matrix);
    mps_crs_destroy(host_matrix);
}

static void a_gpu_that_is_not_there_is_an_error(void) {
    const mps_context_options options = {.device = MPS_DEVICE_CUDA, .gpu = 9999};
    mps_context *absent = NULL;
    mps_message why = {""};
    CHECK(mps_context_create(&options, &absent, &why) == MPS_ERROR_NO_DEVICE);
    CHECK(absent == NULL && strstr(why.text, "GPU"));
}

const test_case test_cases[] = {
    TEST_CASE(an_empty_row_gives_zero_over_nan_and_infinity),
    TEST_CASE(one_row_and_no_rows_multiply),
    TEST_CASE(each_member_has_its_own_matrix),
    TEST_CASE(members_may_outnumber_a_grid_dimension),
    TEST_CASE(unsorted_columns_and_a_duplicate_are_taken_as_they_come),
    TEST_CASE(x_and_the_coefficients_may_lie_in_y),
    TEST_CASE(mismatched_operands_are_named_and_change_nothing),
    TEST_CASE(y_may_not_overwrite_lent_values),
    TEST_CASE(operands_on_another_device_are_named),
    TEST_CASE(a_gpu_that_is_not_there_is_an_error),
    TEST_END,
};
