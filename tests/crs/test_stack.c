/* Stacking host matrices, against dense sums of their inputs. */
#include "support/data.h"
#include <stdlib.h>
#include <string.h>

enum {
    ROWS = 7,
    COLUMNS = 5,
    PLACES = ROWS * COLUMNS,
    MOST_INPUTS = 12
};

typedef struct {
    int32_t rows[MOST_INPUTS];
    int64_t columns[MOST_INPUTS];
    mps_complex128 values[MOST_INPUTS]; /* room for any type */
    mps_complex128 dense[PLACES];
} sample;

/* Draws one-based triplets, often at the places of the member before, and marks those places. */
static mps_host_matrix draw(random_stream *stream, sample *made, const mps_host_matrix *before,
                            mps_dtype dtype, bool *used) {
    const bool repeats = before && random_integer(stream, 0, 1);
    const int64_t inputs =
        repeats ? before->pattern.inputs : random_integer(stream, 0, MOST_INPUTS);
    const int parts = is_complex_type(dtype) ? 2 : 1;
    for (int k = 0; k < inputs; k++) {
        made->rows[k] = repeats ? made[-1].rows[k] : (int32_t)random_integer(stream, 1, ROWS - 1);
        made->columns[k] = repeats ? made[-1].columns[k] : random_integer(stream, 1, COLUMNS);
        const int64_t place = (made->rows[k] - 1) * COLUMNS + made->columns[k] - 1;
        used[place] = true;
        for (int part = 0; part < parts; part++) {
            const double value = (double)random_integer(stream, -9, 9);
            *(part ? &made->dense[place].im : &made->dense[place].re) += value;
            const float narrow = (float)value;
            const size_t size = mps_dtype_size(dtype) / (size_t)parts;
            memcpy((char *)made->values + (size_t)(k * parts + part) * size,
                   is_double_type(dtype) ? (const void *)&value : &narrow, size);
        }
    }
    return (mps_host_matrix){
        {ROWS, COLUMNS, inputs, NULL, made->rows, made->columns, MPS_INDEX_32, MPS_INDEX_64, 1},
        dtype,
        made->values};
}

static void check_random_stack(random_stream *stream, mps_dtype dtype, int64_t count) {
    describe_case("%s, %d members", mps_dtype_name(dtype), (int)count);
    sample *samples = calloc((size_t)count, sizeof *samples);
    mps_host_matrix *members = calloc((size_t)count, sizeof *members);
    bool used[PLACES] = {false};
    for (int64_t s = 0; s < count; s++) {
        const mps_dtype given = (mps_dtype)random_integer(
            stream, 0, is_complex_type(dtype) ? MPS_COMPLEX64 : MPS_FLOAT32);
        members[s] = draw(stream, &samples[s], s ? &members[s - 1] : NULL, given, used);
    }
    mps_crs *matrix = NULL;
    OK(mps_crs_stack(context, members, count, &(mps_crs_options){.dtype = dtype}, &matrix));
    const mps_csr csr = mps_graph_get_csr(mps_crs_get_info(matrix).graph, MPS_SPACE_HOST);
    CHECK(mps_crs_get_info(matrix).inputs == csr.entries);
    mps_complex128 *got = calloc((size_t)(PLACES * count), sizeof *got);
    const mps_view view = mps_view_of_array(MPS_COMPLEX128, got, csr.entries, count);
    OK(mps_crs_get_members(matrix, 0, &view));
    bool same = true;
    for (int place = 0; place < PLACES; place++) {
        const int64_t entry = mps_csr_find(&csr, place / COLUMNS, place % COLUMNS);
        CHECK((entry >= 0) == used[place]);
        for (int64_t s = 0; same && entry >= 0 && s < count; s++)
            same = all_close(&got[entry * count + s], &samples[s].dense[place], 1, 0);
    }
    CHECK(same);
    mps_crs_destroy(matrix);
    free(got);
    free(members);
    free(samples);
}

static void members_of_any_type_and_order_land_on_the_union(void) {
    static const int counts[] = {1, 2, 3, 12, 33, 100};
    random_stream stream = {1};
    for (int type = 0; type < COUNT_OF(scalar_types); type++)
        for (int k = 0; k < COUNT_OF(counts); k++)
            check_random_stack(&stream, scalar_types[type], counts[k]);
    check_random_stack(&stream, MPS_COMPLEX128, 100000);
}

/* The lower triangle of [1 2; 2 0]. */
static mps_host_matrix triangle(void) {
    static const int32_t offsets[] = {0, 1, 2};
    static const int32_t columns[] = {0, 0};
    static const double values[] = {1, 2};
    return (mps_host_matrix){
        {.rows = 2, .columns = 2, .inputs = 2, .row_offsets = offsets, .column_indices = columns},
        MPS_FLOAT64,
        values};
}

static void triangles_stack_into_a_symmetric_matrix_that_takes_all_entries(void) {
    const mps_host_matrix members[] = {triangle(), triangle()};
    const mps_crs_options options = {.form = MPS_FORM_SYMMETRIC, .float_storage = true};
    mps_crs *matrix = NULL;
    OK(mps_crs_stack(context, members, 2, &options, &matrix));
    double values[3] = {0};
    const mps_view view = mps_view_of_array(MPS_FLOAT64, values, 3, 1);
    OK(mps_crs_get_members(matrix, 1, &view));
    CHECK(values[0] == 1 && values[1] == 2 && values[2] == 2);
    OK(mps_crs_set_values(matrix, &view));
    mps_crs_destroy(matrix);
}

static void a_bad_member_is_named(void) {
    mps_crs *matrix = NULL;
    mps_host_matrix members[] = {triangle(), triangle()};
    FAILS(mps_crs_stack(context, members, 0, NULL, &matrix), MPS_ERROR_ARGUMENT, "0 members");
    members[1].pattern.column_indices = (const int32_t[]){0, 2};
    FAILS(mps_crs_stack(context, members, 2, NULL, &matrix), MPS_ERROR_ARGUMENT,
          "member 1: column_indices[1] is 2");
    members[1].dtype = MPS_COMPLEX64;
    FAILS(mps_crs_stack(context, members, 2, NULL, &matrix), MPS_ERROR_TYPE, "member 1: ");
    members[1].pattern.columns = 3;
    FAILS(mps_crs_stack(context, members, 2, NULL, &matrix), MPS_ERROR_SHAPE, "it is 2 x 3");
    members[0].values = NULL;
    FAILS(mps_crs_stack(context, members, 2, NULL, &matrix), MPS_ERROR_ARGUMENT, "values is NULL");
}

const test_case test_cases[] = {
    TEST_CASE(members_of_any_type_and_order_land_on_the_union),
    TEST_CASE(triangles_stack_into_a_symmetric_matrix_that_takes_all_entries),
    TEST_CASE(a_bad_member_is_named),
    TEST_END,
};
