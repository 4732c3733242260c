/* Affine and float storage, conversions between all forms, and the bytes that each form holds. */
#include "support/ensembles.h"
#include <float.h>
#include <stdlib.h>

static place diagonal[] = {{0, 0}, {1, 1}};

static bool can_hold(mps_form form, const variant *source, mps_dtype source_type) {
    if (form == MPS_FORM_GENERAL || form == source->form)
        return true;
    return is_mirrored_form(form) && is_mirrored_form(source->form) &&
           !is_complex_type(source_type);
}

static void check_conversion(const ensemble *model, const mps_crs *source, int64_t first,
                             recipe how, mps_crs_options options) {
    describe_case("%s %s to form %d, %s, float storage %d", how.variant->name,
                  mps_dtype_name(how.dtype), options.form, mps_dtype_name(options.dtype),
                  options.float_storage);
    mps_crs *converted = NULL;
    if (is_complex_type(how.dtype) && !is_complex_type(options.dtype)) {
        FAILS(mps_crs_convert(source, &options, &converted), MPS_ERROR_TYPE, "complex");
    } else if (!can_hold(options.form, how.variant, how.dtype) ||
               (options.form == MPS_FORM_AFFINE && options.float_storage)) {
        FAILS(mps_crs_convert(source, &options, &converted), MPS_ERROR_FORM, NULL);
    } else {
        OK(mps_crs_convert(source, &options, &converted));
        const mps_crs_info info = mps_crs_get_info(converted);
        const bool all_double = is_double_type(how.dtype) && is_double_type(options.dtype);
        const double epsilon = all_double && !options.float_storage ? DBL_EPSILON : FLT_EPSILON;
        CHECK(info.form == options.form && info.dtype == options.dtype && !info.borrowed);
        CHECK(info.float_storage == (options.float_storage && is_double_type(options.dtype)));
        CHECK(holds_members(converted, model, first, 8 * epsilon));
    }
    mps_crs_destroy(converted);
}

static void every_form_converts_to_every_form_that_can_hold_it(void) {
    random_stream stream = {1};
    triplets pattern = random_triplets(&stream, 8, 8, 30);
    for (int turn = 0; turn < 4 * VARIANTS; turn++) {
        const recipe how = {&variants[turn % VARIANTS], scalar_types[turn % 4],
                            random_integer(&stream, 1, 130), .terms = 2};
        ensemble model = random_ensemble(&stream, &pattern, how);
        const int64_t first = turn % 3 ? 0 : how.members / 3;
        mps_crs *source = NULL;
        OK(mps_crs_range(model.matrix, first, how.members - first, &source));
        for (int target = 0; target < 16; target++)
            check_conversion(&model, source, first, how,
                             (mps_crs_options){scalar_types[target % 4], (mps_form)(target / 4),
                                               random_integer(&stream, 0, 2) == 0, NULL});
        mps_crs_destroy(source);
        free_ensemble(&model);
    }
    free_triplets(&pattern);
}

static void general_and_affine_matrices_that_are_symmetric_convert_to_it(void) {
    random_stream stream = {2};
    triplets pattern = random_triplets(&stream, 8, 8, 30);
    for (const variant *kind = variants; kind < variants + VARIANTS; kind++) {
        if (!is_mirrored_form(kind->form))
            continue;
        ensemble model =
            random_ensemble(&stream, &pattern, (recipe){kind, MPS_COMPLEX128, .members = 2});
        const mps_view identity = view_of_reals((double[]){1, 0, 0, 1}, 2, 2);
        mps_crs *sources[2] = {NULL, NULL};
        OK(mps_crs_convert(model.matrix, &(mps_crs_options){.dtype = MPS_COMPLEX128}, &sources[0]));
        OK(mps_crs_create_affine(model.matrix, &identity, &sources[1]));
        for (int k = 0; k < COUNT_OF(sources); k++) {
            check_conversion(&model, sources[k], 0, (recipe){kind, MPS_COMPLEX128, .members = 2},
                             (mps_crs_options){.dtype = MPS_COMPLEX128, .form = kind->form});
            mps_crs_destroy(sources[k]);
        }
        free_ensemble(&model);
    }
    free_triplets(&pattern);
}

/* 0.1 is not a float, and 1 + 2^-40 would not survive float arithmetic. */
static void float_storage_rounds_the_values_and_nothing_else(void) {
    const double x_value = 1 + 0x1p-40;
    for (mps_form form = MPS_FORM_GENERAL; form <= MPS_FORM_HERMITIAN; form++) {
        mps_crs *matrix = matrix_of(&TRIPLETS(2, 2, diagonal),
                                    (mps_crs_options){.form = form, .float_storage = true},
                                    view_of_reals((double[]){0.1, 3}, 2, 1));
        mps_vector x = vector_of_reals(MPS_FLOAT64, (double[]){1, x_value}, 2, 1);
        CHECK(values_equal(matrix, (double[]){0.1F, 3}));
        OK(mps_crs_multiply(matrix, &x, &x));
        CHECK(vector_equals(&x, (double[]){0.1F, 3 * x_value}));
        mps_vector_destroy(&x);
        mps_crs_destroy(matrix);
    }
}

/* The terms are diag(1, 2) and diag(10, 20). */
static mps_crs *affine_of(mps_dtype term_type, mps_view coefficients) {
    mps_crs *terms = matrix_of(&TRIPLETS(2, 2, diagonal), (mps_crs_options){.dtype = term_type},
                               view_of_reals((double[]){1, 10, 2, 20}, 2, 2));
    mps_crs *matrix = NULL;
    OK(mps_crs_create_affine(terms, &coefficients, &matrix));
    mps_crs_destroy(terms);
    return matrix;
}

static void new_coefficients_change_the_members_and_the_version(void) {
    mps_crs *matrix = affine_of(MPS_FLOAT64, view_of_reals((double[]){1, 0, 2, 0, 1, 3}, 2, 3));
    CHECK(values_equal(matrix, (double[]){1, 10, 32, 2, 20, 64}));
    const uint64_t version = mps_crs_get_info(matrix).version;
    const mps_view ones = view_of_reals((double[]){1, 1}, 2, 1);
    mps_crs *range = NULL;
    OK(mps_crs_range(matrix, 1, 2, &range));
    OK(mps_crs_set_coefficients(range, &ones));
    CHECK(values_equal(matrix, (double[]){1, 11, 11, 2, 22, 22}));
    CHECK(mps_crs_get_info(matrix).version > version);
    mps_crs_destroy(range);
    mps_crs_destroy(matrix);
}

static void an_affine_matrix_has_the_wider_type_and_keeps_real_terms_real(void) {
    const mps_complex64 theta[] = {{1, 0}, {0, 1}};
    mps_crs *matrix = affine_of(MPS_FLOAT64, mps_view_of_array(MPS_COMPLEX64, theta, 2, 1));
    const mps_crs_info info = mps_crs_get_info(matrix);
    CHECK(info.dtype == MPS_COMPLEX128 && info.form == MPS_FORM_AFFINE && info.terms == 2);
    CHECK(info.value_bytes == 4 * 8 + 2 * 16);
    mps_complex128 *values = read_values(matrix);
    CHECK(all_close(values, (mps_complex128[]){{1, 10}, {2, 20}}, 2, 0));
    free(values);
    mps_crs_destroy(matrix);
}

static void changes_that_a_form_cannot_hold_are_named(void) {
    const double zeros[6] = {0};
    const mps_view two_by_two = view_of_reals(zeros, 2, 2);
    const mps_view three_terms = view_of_reals(zeros, 3, 1);
    const mps_view no_members = view_of_reals(zeros, 2, 0);
    const mps_view complex_pair = mps_view_of_array(MPS_COMPLEX128, zeros, 2, 1);
    mps_crs *affine = affine_of(MPS_FLOAT64, view_of_reals((double[]){1, 1}, 2, 1));
    mps_crs *general = matrix_of(&TRIPLETS(2, 2, diagonal), (mps_crs_options){0}, two_by_two);
    const mps_crs_info before = mps_crs_get_info(affine);
    const mps_crs_options as_affine = {.form = MPS_FORM_AFFINE};
    mps_crs *made = NULL;
    FAILS(mps_crs_set_values(affine, &two_by_two), MPS_ERROR_FORM, "convert");
    FAILS(mps_crs_set_coefficients(general, &two_by_two), MPS_ERROR_FORM, "affine");
    FAILS(mps_crs_set_coefficients(affine, &two_by_two), MPS_ERROR_SHAPE, "2 members");
    FAILS(mps_crs_set_coefficients(affine, &three_terms), MPS_ERROR_SHAPE, "2 terms");
    FAILS(mps_crs_set_coefficients(affine, &complex_pair), MPS_ERROR_TYPE, "complex128");
    FAILS(mps_crs_create_affine(general, &three_terms, &made), MPS_ERROR_SHAPE, "2 terms");
    FAILS(mps_crs_create_affine(general, &no_members, &made), MPS_ERROR_ARGUMENT, "0 members");
    FAILS(mps_crs_create(before.graph, 1, &as_affine, &made), MPS_ERROR_FORM, "create_affine");
    FAILS(mps_crs_convert(general, &as_affine, &made), MPS_ERROR_FORM, "create_affine");
    FAILS(mps_crs_convert(general, NULL, &made), MPS_ERROR_ARGUMENT, "options");
    CHECK(values_equal(affine, (double[]){11, 22}));
    CHECK(mps_crs_get_info(affine).version == before.version);
    mps_crs_destroy(affine);
    mps_crs_destroy(general);
}

static int64_t bytes_held(void) {
    mps_memory_trim(context);
    return mps_memory_get_usage(context, MPS_SPACE_DEFAULT).bytes;
}

/* The bytes of values that a form promises, for real doubles on a pattern with a full diagonal. */
static int64_t promised_bytes(recipe how, int64_t rows, int64_t entries) {
    const int64_t size = how.variant->float_storage ? 4 : 8;
    if (how.variant->form == MPS_FORM_AFFINE)
        return how.terms * (entries + how.members) * size;
    return (is_mirrored_form(how.variant->form) ? (entries + rows) / 2 : entries) * how.members *
           size;
}

/* By the ledger, for a second matrix on a graph that has its caches already. */
static void each_form_holds_the_bytes_that_it_promises(void) {
    enum {
        HANDLE_BYTES = 512
    };
    random_stream stream = {3};
    triplets pattern = cube_triplets(5);
    for (int k = 0; k < VARIANTS; k++) {
        const recipe how = {&variants[k], MPS_FLOAT64, 67, .terms = 4};
        describe_case("%s", variants[k].name);
        ensemble model = random_ensemble(&stream, &pattern, how);
        const mps_crs_info info = mps_crs_get_info(model.matrix);
        const int64_t promised = promised_bytes(how, 125, 2197);
        CHECK(info.value_bytes == promised);

        const mps_crs_options options = {info.dtype, info.form, info.float_storage, NULL};
        const int64_t before = bytes_held();
        mps_crs *twin = NULL;
        OK(mps_crs_convert(model.matrix, &options, &twin));
        const int64_t taken = bytes_held() - before;
        CHECK(taken >= promised && taken <= promised + HANDLE_BYTES);
        mps_crs_destroy(twin);
        free_ensemble(&model);
    }
    free_triplets(&pattern);
}

static void a_matrix_takes_little_more_than_its_values_and_indices(void) {
    static const int member_counts[] = {1, 3, 33, 49, 100};
    triplets pattern = cube_triplets(6);
    for (int k = 0; k < 4 * COUNT_OF(member_counts); k++) {
        const mps_dtype dtype = scalar_types[k % 4];
        const int64_t members = member_counts[k % COUNT_OF(member_counts)];
        describe_case("%s, %d members", mps_dtype_name(dtype), (int)members);
        mps_view ones = view_of_reals((double[]){1}, pattern.count, members);
        ones.stride[0] = ones.stride[1] = 0;
        mps_crs *matrix = matrix_of(&pattern, (mps_crs_options){.dtype = dtype}, ones);
        const int64_t indices = 4 * pattern.count + 8 * (pattern.rows + 1);
        const int64_t values = pattern.count * members * (int64_t)mps_dtype_size(dtype);
        CHECK(mps_crs_get_info(matrix).index_bytes == indices);
        CHECK(bytes_held() >= values + indices && 100 * bytes_held() <= 115 * (values + indices));
        mps_crs_destroy(matrix);
    }
    free_triplets(&pattern);
}

const test_case test_cases[] = {
    TEST_CASE(every_form_converts_to_every_form_that_can_hold_it),
    TEST_CASE(general_and_affine_matrices_that_are_symmetric_convert_to_it),
    TEST_CASE(float_storage_rounds_the_values_and_nothing_else),
    TEST_CASE(new_coefficients_change_the_members_and_the_version),
    TEST_CASE(an_affine_matrix_has_the_wider_type_and_keeps_real_terms_real),
    TEST_CASE(changes_that_a_form_cannot_hold_are_named),
    TEST_CASE(each_form_holds_the_bytes_that_it_promises),
    TEST_CASE(a_matrix_takes_little_more_than_its_values_and_indices),
    TEST_END,
};
