/* Values into and out of a matrix: any order, space and type; members; loans, ranges and versions.
 */
#include "support/ensembles.h"
#include <stdlib.h>

static place diagonal[] = {{0, 0}, {1, 1}};
static const double six[] = {1, 2, 3, 4, 5, 6}; /* two entries of three members */

static mps_crs *diagonal_of_six(void) {
    return matrix_of(&TRIPLETS(2, 2, diagonal), (mps_crs_options){0}, view_of_reals(six, 2, 3));
}

static uint64_t version_of(const mps_crs *matrix) {
    return mps_crs_get_info(matrix).version;
}

/* Room for values in a random layout and space, and in any type that converts to and from `dtype`.
 */
static mps_view random_array(random_stream *stream, mps_dtype dtype, int64_t rows,
                             int64_t members) {
    mps_view_spec spec = {.rank = 2, .extent = {rows, members}};
    spec.dtype = scalar_types[2 * is_complex_type(dtype) + random_integer(stream, 0, 1)];
    spec.layout = random_integer(stream, 0, 1) ? MPS_LAYOUT_LEFT : MPS_LAYOUT_RIGHT;
    static const mps_space spaces[] = {MPS_SPACE_DEFAULT, MPS_SPACE_DEFAULT, MPS_SPACE_HOST,
                                       MPS_SPACE_PINNED};
    spec.space = spaces[random_integer(stream, 0, COUNT_OF(spaces) - 1)];
    mps_view array;
    OK(mps_view_create(context, &spec, &array));
    return array;
}

/* Values are rounded to the array's type and to the matrix's, and a few duplicates are summed. */
static double tolerance_via(const mps_view *array, mps_dtype dtype) {
    return 8 * (epsilon_of(array->dtype) + epsilon_of(dtype));
}

/* Gives a fresh matrix of the same kind the model's values, as some members and then the rest. */
static void check_writing(random_stream *stream, const ensemble *model) {
    const mps_crs_info info = mps_crs_get_info(model->matrix);
    const mps_crs_options options = {info.dtype, info.form, info.float_storage, NULL};
    mps_graph *graph = graph_of(&model->pattern);
    mps_crs *matrix = NULL;
    OK(mps_crs_create(graph, info.members, &options, &matrix));
    mps_view array = random_array(stream, info.dtype, model->pattern.count, info.members);
    write_view(&array, model->values);

    mps_view head = array;
    mps_view tail = array;
    head.extent[1] = random_integer(stream, 0, 1) * random_integer(stream, 0, info.members - 1);
    tail.extent[1] -= head.extent[1];
    tail.data =
        (char *)tail.data + head.extent[1] * tail.stride[1] * (int64_t)mps_dtype_size(tail.dtype);
    if (head.extent[1] == 0) {
        OK(mps_crs_set_values(matrix, &array));
    } else {
        OK(mps_crs_set_members(matrix, head.extent[1], MPS_ORDER_INPUTS, &tail));
        OK(mps_crs_set_members(matrix, 0, MPS_ORDER_INPUTS, &head));
    }
    CHECK(holds_members(matrix, model, 0, tolerance_via(&array, info.dtype)));
    mps_view_destroy(&array);
    mps_crs_destroy(matrix);
    mps_graph_destroy(graph);
}

/* Reads some members out, and writes them in the order of entries into a matrix of that many. */
static void check_reading(random_stream *stream, const ensemble *model) {
    const mps_crs_info info = mps_crs_get_info(model->matrix);
    const int64_t first = random_integer(stream, 0, info.members - 1);
    const int64_t count = random_integer(stream, 1, info.members - first);
    mps_view array = random_array(stream, info.dtype, info.entries, count);
    OK(mps_crs_get_members(model->matrix, first, &array));
    const mps_crs_options options = {.dtype = info.dtype,
                                     .form = info.terms ? MPS_FORM_GENERAL : info.form};
    mps_crs *matrix = NULL;
    OK(mps_crs_create(info.graph, count, &options, &matrix));
    OK(mps_crs_set_members(matrix, 0, MPS_ORDER_ENTRIES, &array));
    CHECK(holds_members(matrix, model, first, tolerance_via(&array, info.dtype)));
    mps_view_destroy(&array);
    mps_crs_destroy(matrix);
}

static void values_go_in_and_out_in_any_order_space_and_type(void) {
    random_stream stream = {1};
    for (int isa = 0; next_isa(&isa);)
        for (int turn = 0; turn < 3 * 4 * VARIANTS; turn++) {
            const recipe how = {&variants[turn % VARIANTS], scalar_types[turn % 4],
                                random_integer(&stream, 1, turn % 3 ? 210 : 9), .terms = 3};
            describe_case("%s, %s, %d members", how.variant->name, mps_dtype_name(how.dtype),
                          (int)how.members);
            triplets pattern = random_triplets(&stream, 12, 12, 50);
            if (random_integer(&stream, 0, 1))
                tidy_triplets(&pattern);
            ensemble model = random_ensemble(&stream, &pattern, how);
            CHECK(holds_members(model.matrix, &model, 0, 8 * epsilon_of(how.dtype)));
            check_reading(&stream, &model);
            if (how.variant->form != MPS_FORM_AFFINE)
                check_writing(&stream, &model);
            free_ensemble(&model);
            free_triplets(&pattern);
        }
}

static void a_new_matrix_is_zero_and_describes_itself(void) {
    static place places[] = {{1, 2}, {0, 0}, {1, 2}};
    mps_graph *graph = graph_of(&TRIPLETS(2, 3, places));
    mps_crs *matrix = NULL;
    OK(mps_crs_create(graph, 3, NULL, &matrix));
    const mps_crs_info info = mps_crs_get_info(matrix);
    CHECK(info.context == context && info.graph == graph);
    CHECK(info.rows == 2 && info.columns == 3 && info.entries == 2 && info.inputs == 3);
    CHECK(info.members == 3 && info.terms == 0 && !info.float_storage && !info.borrowed);
    CHECK(info.dtype == MPS_FLOAT64 && info.form == MPS_FORM_GENERAL);
    mps_graph_destroy(graph);
    CHECK(values_equal(matrix, (double[6]){0}));
    mps_crs_destroy(matrix);
}

static void one_member_goes_in_and_out_and_broadcasts(void) {
    mps_crs *matrix = diagonal_of_six();
    double pair[] = {7, 8};
    mps_view member = view_of_reals(pair, 2, 1);
    member.rank = 1;
    OK(mps_crs_set_members(matrix, 1, MPS_ORDER_INPUTS, &member));
    CHECK(values_equal(matrix, (double[]){1, 7, 3, 4, 8, 6}));
    OK(mps_crs_get_members(matrix, 2, &member));
    CHECK(pair[0] == 3 && pair[1] == 6);
    OK(mps_crs_set_values(matrix, &member));
    CHECK(values_equal(matrix, (double[]){3, 3, 3, 6, 6, 6}));
    mps_crs_destroy(matrix);
}

static void reversed_values_go_in_as_they_are_indexed(void) {
    mps_crs *matrix = diagonal_of_six();
    mps_view reversed = view_of_reals(&six[5], 2, 3);
    reversed.stride[0] = -3;
    reversed.stride[1] = -1;
    OK(mps_crs_set_values(matrix, &reversed));
    CHECK(values_equal(matrix, (double[]){6, 5, 4, 3, 2, 1}));
    mps_crs_destroy(matrix);
}

static void a_range_shares_values_and_version_and_outlives_its_parent(void) {
    mps_crs *matrix = diagonal_of_six();
    mps_crs *range = NULL;
    mps_crs *inner = NULL;
    OK(mps_crs_range(matrix, 1, 2, &range));
    OK(mps_crs_range(range, 1, 1, &inner));
    CHECK(values_equal(range, (double[]){2, 3, 5, 6}));

    const uint64_t before = version_of(matrix);
    const mps_view pair = view_of_reals((double[]){7, 8}, 2, 1);
    OK(mps_crs_set_values(inner, &pair));
    CHECK(values_equal(matrix, (double[]){1, 2, 7, 4, 5, 8}));
    CHECK(version_of(matrix) > before && version_of(range) == version_of(matrix));

    const uint64_t between = version_of(inner);
    OK(mps_crs_set_members(matrix, 1, MPS_ORDER_ENTRIES, &pair));
    CHECK(version_of(inner) > between);
    mps_crs_destroy(matrix);
    CHECK(values_equal(range, (double[]){7, 7, 8, 8}));
    mps_crs_destroy(range);
    CHECK(values_equal(inner, (double[]){7, 8}));
    mps_crs_destroy(inner);
}

static mps_view device_copy_of_six(mps_layout layout) {
    const mps_view host = view_of_reals(six, 2, 3);
    mps_view view;
    OK(mps_view_create(context, &(mps_view_spec){.rank = 2, .extent = {2, 3}, .layout = layout},
                       &view));
    OK(mps_view_copy(context, &view, &host));
    return view;
}

static void lent_values_are_neither_copied_nor_freed(void) {
    mps_graph *graph = graph_of(&TRIPLETS(2, 2, diagonal));
    mps_view lent = device_copy_of_six(MPS_LAYOUT_RIGHT);
    mps_crs *matrix = NULL;
    OK(mps_crs_borrow(graph, &lent, &matrix));
    CHECK(mps_crs_get_info(matrix).borrowed && values_equal(matrix, six));

    const mps_view nines = view_of_reals((double[]){9}, 1, 1);
    OK(mps_view_copy(context, &lent, &nines));
    CHECK(values_equal(matrix, (double[]){9, 9, 9, 9, 9, 9}));
    const mps_view original = view_of_reals(six, 2, 3);
    OK(mps_crs_set_values(matrix, &original));
    mps_crs_destroy(matrix);

    mps_vector still_there;
    OK(mps_vector_borrow(context, &lent, &still_there));
    CHECK(vector_equals(&still_there, six));
    mps_view_destroy(&lent);
    mps_graph_destroy(graph);
}

static void values_that_cannot_be_lent_are_refused(void) {
    static place unsorted[] = {{0, 1}, {0, 0}};
    static place three[] = {{0, 0}, {0, 1}, {1, 1}};
    mps_graph *graphs[] = {graph_of(&TRIPLETS(2, 2, diagonal)), graph_of(&TRIPLETS(2, 2, unsorted)),
                           graph_of(&TRIPLETS(2, 2, three))};
    mps_view by_entry = device_copy_of_six(MPS_LAYOUT_RIGHT);
    mps_view by_member = device_copy_of_six(MPS_LAYOUT_LEFT);
    mps_view integers = by_entry;
    integers.dtype = MPS_INT64;
    const mps_view on_host = view_of_reals(six, 2, 3);
    mps_crs *matrix = NULL;
    FAILS(mps_crs_borrow(graphs[0], &by_member, &matrix), MPS_ERROR_ARGUMENT, "members innermost");
    FAILS(mps_crs_borrow(graphs[0], &integers, &matrix), MPS_ERROR_TYPE, "int64");
    FAILS(mps_crs_borrow(graphs[0], NULL, &matrix), MPS_ERROR_ARGUMENT, "values is NULL");
    FAILS(mps_crs_borrow(graphs[1], &by_entry, &matrix), MPS_ERROR_ARGUMENT, "sorted");
    FAILS(mps_crs_borrow(graphs[2], &by_entry, &matrix), MPS_ERROR_SHAPE, "expected (3, members)");
    if (on_gpu())
        FAILS(mps_crs_borrow(graphs[0], &on_host, &matrix), MPS_ERROR_SPACE, "on the host");
    CHECK(matrix == NULL);
    for (int k = 0; k < COUNT_OF(graphs); k++)
        mps_graph_destroy(graphs[k]);
    mps_view_destroy(&by_entry);
    mps_view_destroy(&by_member);
}

static void mismatched_values_are_named_and_change_nothing(void) {
    mps_crs *matrix = diagonal_of_six();
    const uint64_t version = version_of(matrix);
    double zeros[12] = {0};
    const mps_view three_values = view_of_reals(zeros, 3, 3);
    const mps_view two_members = view_of_reals(zeros, 2, 2);
    const mps_view complex_values = mps_view_of_array(MPS_COMPLEX128, zeros, 2, 3);
    const mps_view no_data = view_of_reals(NULL, 2, 3);
    mps_view three_axes = two_members;
    three_axes.rank = 3;
    mps_view repeating = two_members;
    repeating.stride[1] = 0;
    FAILS(mps_crs_set_values(matrix, &three_values), MPS_ERROR_SHAPE, "3 values a member");
    FAILS(mps_crs_set_values(matrix, &two_members), MPS_ERROR_SHAPE, "2 members");
    FAILS(mps_crs_set_values(matrix, &complex_values), MPS_ERROR_TYPE, "complex128");
    FAILS(mps_crs_set_values(matrix, &three_axes), MPS_ERROR_SHAPE, "rank 3");
    FAILS(mps_crs_set_values(matrix, &no_data), MPS_ERROR_ARGUMENT, "NULL");
    FAILS(mps_crs_set_values(matrix, NULL), MPS_ERROR_ARGUMENT, "values is NULL");
    FAILS(mps_crs_set_members(matrix, 2, MPS_ORDER_INPUTS, &two_members), MPS_ERROR_SHAPE,
          "from member 2");
    FAILS(mps_crs_set_members(matrix, 0, (mps_order)2, &two_members), MPS_ERROR_ARGUMENT, "order");
    FAILS(mps_crs_get_members(matrix, -1, &two_members), MPS_ERROR_SHAPE, "from member -1");
    FAILS(mps_crs_get_members(matrix, 0, &three_values), MPS_ERROR_SHAPE, "3 values a member");
    FAILS(mps_crs_get_members(matrix, 0, &repeating), MPS_ERROR_ARGUMENT, "overlap");
    mps_crs *range = NULL;
    FAILS(mps_crs_range(matrix, 0, 0, &range), MPS_ERROR_SHAPE, "0 members");
    FAILS(mps_crs_range(matrix, INT64_MAX, INT64_MAX, &range), MPS_ERROR_SHAPE, "has 3");
    CHECK(values_equal(matrix, six) && version_of(matrix) == version);
    for (int k = 0; k < COUNT_OF(zeros); k++)
        CHECK(zeros[k] == 0);
    mps_crs_destroy(matrix);
}

static void impossible_matrices_and_vectors_are_named(void) {
    const int64_t most = MPS_MAX_COUNT;
    mps_graph *graph = graph_of(&TRIPLETS(2, 2, diagonal));
    mps_crs *matrix = NULL;
    FAILS(mps_crs_create(graph, 0, NULL, &matrix), MPS_ERROR_ARGUMENT, "0 members");
    FAILS(mps_crs_create(graph, most + 1, NULL, &matrix), MPS_ERROR_LIMIT, "2147483648 members");
    FAILS(mps_crs_create(graph, 1, &(mps_crs_options){.dtype = MPS_INT32}, &matrix), MPS_ERROR_TYPE,
          "int32");
    FAILS(mps_crs_create(graph, 1, &(mps_crs_options){.form = (mps_form)9}, &matrix),
          MPS_ERROR_ARGUMENT, "9 is not a form");
    FAILS(mps_crs_create(graph, 1, NULL, NULL), MPS_ERROR_ARGUMENT, "matrix");
    mps_graph_destroy(graph);

    mps_vector x;
    FAILS(mps_vector_create(context, "x", MPS_FLOAT64, most, most, most, &x), MPS_ERROR_LIMIT,
          "overflows");
    FAILS(mps_vector_create(context, "x", MPS_FLOAT64, 1, 1, most + 1, &x), MPS_ERROR_LIMIT,
          "2147483648 members");
    FAILS(mps_vector_create(context, "x", MPS_FLOAT64, -1, 1, 1, &x), MPS_ERROR_ARGUMENT,
          "-1 rows");
    FAILS(mps_vector_create(context, "%s", MPS_UINT8, 1, 1, 1, &x), MPS_ERROR_TYPE, "%s is uint8");
}

/* Floats for a symmetric matrix of doubles go through a stage of 8 MB. */
static void a_stage_is_kept_for_new_values_but_not_by_a_constructor(void) {
    triplets pattern = full_triplets(100, 100);
    const mps_view_spec spec = {.dtype = MPS_FLOAT32, .rank = 2, .extent = {pattern.count, 100}};
    mps_view values;
    OK(mps_view_create(context, &spec, &values));
    mps_memory_trim(context);
    mps_crs *matrix = matrix_of(&pattern, (mps_crs_options){.form = MPS_FORM_SYMMETRIC}, values);
    const int64_t held = mps_memory_get_usage(context, MPS_SPACE_DEFAULT).bytes;
    mps_memory_trim(context);
    CHECK(held - mps_memory_get_usage(context, MPS_SPACE_DEFAULT).bytes < 1 << 20);

    OK(mps_crs_set_values(matrix, &values));
    const int64_t before = mps_memory_get_usage(context, MPS_SPACE_DEFAULT).allocations;
    OK(mps_crs_set_values(matrix, &values));
    OK(mps_crs_get_members(matrix, 0, &values));
    CHECK(mps_memory_get_usage(context, MPS_SPACE_DEFAULT).allocations == before);
    mps_crs_destroy(matrix);
    mps_view_destroy(&values);
    free_triplets(&pattern);
}

const test_case test_cases[] = {
    TEST_CASE(values_go_in_and_out_in_any_order_space_and_type),
    TEST_CASE(a_new_matrix_is_zero_and_describes_itself),
    TEST_CASE(one_member_goes_in_and_out_and_broadcasts),
    TEST_CASE(reversed_values_go_in_as_they_are_indexed),
    TEST_CASE(a_stage_is_kept_for_new_values_but_not_by_a_constructor),
    TEST_CASE(a_range_shares_values_and_version_and_outlives_its_parent),
    TEST_CASE(lent_values_are_neither_copied_nor_freed),
    TEST_CASE(values_that_cannot_be_lent_are_refused),
    TEST_CASE(mismatched_values_are_named_and_change_nothing),
    TEST_CASE(impossible_matrices_and_vectors_are_named),
    TEST_END,
};
