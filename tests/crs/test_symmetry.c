/* What the symmetric and Hermitian forms accept, and how they refuse the rest. */
#include "support/ensembles.h"
#include <math.h>
#include <stdlib.h>

static place square[] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}};
static const mps_crs_options symmetric = {.form = MPS_FORM_SYMMETRIC};

/* Spoils one value of one member for a while, and tries each way of storing them. */
static void check_refusal(random_stream *stream, ensemble *model, mps_form form) {
    const mps_crs_info before = mps_crs_get_info(model->matrix);
    const int64_t member = random_integer(stream, 0, model->members - 1);
    int64_t k = 0;
    do
        k = random_integer(stream, 0, model->pattern.count - 1);
    while (model->pattern.at[k].row == model->pattern.at[k].column);
    const place at = model->pattern.at[k];
    char entry_words[64];
    char member_words[64];
    snprintf(entry_words, sizeof entry_words, "entry (%d, %d)", at.row, at.column);
    snprintf(member_words, sizeof member_words, "member %d is not %s", (int)member,
             form == MPS_FORM_HERMITIAN && is_complex_type(before.dtype) ? "Hermitian"
                                                                         : "symmetric");

    const mps_complex128 sound = model->values[k * model->members + member];
    model->values[k * model->members + member].re += 0.01;
    const mps_view all =
        view_for(before.dtype, model->values, model->pattern.count, model->members);
    mps_view one = all;
    one.data = model->values + member;
    one.extent[1] = 1;
    mps_crs *general = matrix_of(&model->pattern, (mps_crs_options){.dtype = before.dtype}, all);
    mps_crs *converted = NULL;
    const mps_crs_options options = {.dtype = before.dtype, .form = form};
    for (int naming = 0; naming < 2; naming++) {
        const char *words = naming ? entry_words : member_words;
        FAILS(mps_crs_set_values(model->matrix, &all), MPS_ERROR_FORM, words);
        FAILS(mps_crs_set_members(model->matrix, member, MPS_ORDER_INPUTS, &one), MPS_ERROR_FORM,
              words);
        FAILS(mps_crs_convert(general, &options, &converted), MPS_ERROR_FORM, words);
    }
    model->values[k * model->members + member] = sound;
    CHECK(converted == NULL && mps_crs_get_info(model->matrix).version == before.version);
    CHECK(holds_members(model->matrix, model, 0, 8 * epsilon_of(before.dtype)));
    mps_crs_destroy(general);
}

static void an_asymmetric_value_is_named_by_entry_and_member_and_changes_nothing(void) {
    random_stream stream = {1};
    triplets pattern = random_triplets(&stream, 15, 15, 60);
    for (int isa = 0; next_isa(&isa);)
        for (int turn = 0; turn < 4 * VARIANTS; turn++) {
            const recipe how = {&variants[turn % VARIANTS], scalar_types[turn % 4],
                                .members = random_integer(&stream, 1, 150)};
            if (!is_mirrored_form(how.variant->form) || how.variant->supply != SUPPLY_ALL)
                continue;
            describe_case("%s, %s", how.variant->name, mps_dtype_name(how.dtype));
            ensemble model = random_ensemble(&stream, &pattern, how);
            check_refusal(&stream, &model, how.variant->form);
            free_ensemble(&model);
        }
    free_triplets(&pattern);
}

static bool is_accepted(mps_dtype dtype, const double values[4]) {
    const mps_view view = view_of_reals(values, 4, 1);
    mps_crs *matrix = matrix_of(&TRIPLETS(2, 2, square),
                                (mps_crs_options){.dtype = dtype, .form = MPS_FORM_SYMMETRIC},
                                view_of_reals((double[4]){0}, 4, 1));
    const mps_status status = mps_crs_set_values(matrix, &view);
    CHECK(status == MPS_SUCCESS || status == MPS_ERROR_FORM);
    mps_crs_destroy(matrix);
    return status == MPS_SUCCESS;
}

static void mirrored_values_may_differ_by_rounding_only(void) {
    for (int type = 0; type < COUNT_OF(scalar_types); type++) {
        const mps_dtype dtype = scalar_types[type];
        const double e = epsilon_of(dtype);
        describe_case("%s", mps_dtype_name(dtype));
        CHECK(is_accepted(dtype, (double[]){0, 1, 1 + 32 * e, 0}));
        CHECK(!is_accepted(dtype, (double[]){0, 1, 1 + 128 * e, 0}));
        CHECK(
            is_accepted(dtype, (double[]){1, 16 * e, -16 * e, 1})); /* the rest of a cancellation */
        CHECK(!is_accepted(dtype, (double[]){1e30, 0, 1e-3, 1}));   /* a penalty excuses nothing */
        CHECK(!is_accepted(dtype, (double[]){0, 1e-30, 2e-30, 0}));
        CHECK(is_accepted(dtype, (double[]){1, NAN, NAN, 1}));
        CHECK(is_accepted(dtype, (double[]){1, INFINITY, INFINITY, 1}));
        CHECK(!is_accepted(dtype, (double[]){1, NAN, 1, 1}));
        CHECK(!is_accepted(dtype, (double[]){1, 1, INFINITY, 1}));
        CHECK(!is_accepted(dtype, (double[]){1, INFINITY, 1, 1}));
        CHECK(!is_accepted(dtype, (double[]){INFINITY, 1, 2, INFINITY}));
    }
}

static void a_hermitian_diagonal_must_be_real_even_from_one_triangle(void) {
    static place lower[] = {{0, 0}, {1, 0}, {1, 1}};
    mps_complex128 values[] = {{2, 0}, {1, 3}, {5, 1e-16}};
    const mps_view view = view_for(MPS_COMPLEX128, values, 3, 1);
    mps_crs *matrix =
        matrix_of(&TRIPLETS(2, 2, lower),
                  (mps_crs_options){.dtype = MPS_COMPLEX128, .form = MPS_FORM_HERMITIAN}, view);
    values[2].im = 1;
    FAILS(mps_crs_set_values(matrix, &view), MPS_ERROR_FORM, "entry (1, 1) is not real");
    mps_complex128 *stored = read_values(matrix);
    CHECK(all_close(stored, (mps_complex128[]){{2, 0}, {1, -3}, {1, 3}, {5, 0}}, 4, 0));
    free(stored);
    mps_crs_destroy(matrix);
}

static void an_entry_without_a_mirror_must_be_zero_unless_a_triangle_was_given(void) {
    static place lopsided[] = {{0, 1}, {0, 2}, {1, 0}};
    mps_crs *matrix =
        matrix_of(&TRIPLETS(3, 3, lopsided), symmetric, view_of_reals((double[]){4, 0, 4}, 3, 1));
    const mps_view unmatched = view_of_reals((double[]){5, 1, 5}, 3, 1);
    FAILS(mps_crs_set_values(matrix, &unmatched), MPS_ERROR_FORM, "entry (0, 2)");
    CHECK(mps_crs_get_info(matrix).inputs == 3 && mps_crs_get_info(matrix).entries == 4);
    CHECK(values_equal(matrix, (double[]){4, 0, 4, 0}));
    mps_crs_destroy(matrix);
}

static void a_triangular_general_matrix_is_not_taken_for_half_of_one(void) {
    static place upper[] = {{0, 0}, {0, 1}};
    mps_crs *matrix = matrix_of(&TRIPLETS(2, 2, upper), (mps_crs_options){0},
                                view_of_reals((double[]){1, 2}, 2, 1));
    mps_crs *converted = NULL;
    FAILS(mps_crs_convert(matrix, &symmetric, &converted), MPS_ERROR_FORM, "entry (0, 1)");
    mps_crs_destroy(matrix);
}

static void a_symmetric_matrix_must_be_square(void) {
    mps_graph *graph = graph_of(&TRIPLETS(2, 3, square));
    mps_crs *matrix = NULL;
    FAILS(mps_crs_create(graph, 1, &symmetric, &matrix), MPS_ERROR_SHAPE, "2 x 3");
    mps_graph_destroy(graph);
}

/* Values of another type are converted in groups of members, 256 MiB at a time. Here input k of
 * member s is source[k + s], so that the last element alone spoils the last member. */
static void a_fault_in_the_last_group_of_members_leaves_the_first_unchanged(void) {
    enum {
        INPUTS = 1 << 12,
        MEMBERS = (1 << 13) + 8,
        LENGTH = INPUTS + MEMBERS - 1
    };
    triplets pattern = {.rows = 2, .columns = 2};
    for (int k = 0; k < INPUTS - 3; k++)
        add_triplet(&pattern, 0, 0);
    add_triplet(&pattern, 1, 1);
    add_triplet(&pattern, 0, 1);
    add_triplet(&pattern, 1, 0);
    mps_graph *graph = graph_of(&pattern);
    free_triplets(&pattern);
    mps_crs *matrix = NULL;
    OK(mps_crs_create(graph, MEMBERS, &symmetric, &matrix));
    double *reals = calloc(4 * (size_t)MEMBERS, sizeof *reals);
    for (int k = 0; k < LENGTH; k++)
        reals[k] = k + 1 < LENGTH ? 1 : 2;
    mps_vector source = vector_of_reals(MPS_FLOAT32, reals, LENGTH, 1);
    mps_view values = source.view;
    values.rank = 2;
    values.extent[0] = INPUTS;
    values.extent[1] = MEMBERS;
    FAILS(mps_crs_set_values(matrix, &values), MPS_ERROR_FORM, "member 8199 ");
    for (int k = 0; k < LENGTH; k++)
        reals[k] = 0;
    CHECK(values_equal(matrix, reals));

    values.stride[1] = 0;
    OK(mps_crs_set_values(matrix, &values));
    for (int k = 0; k < 4 * MEMBERS; k++)
        reals[k] = k < MEMBERS ? INPUTS - 3 : 1;
    CHECK(values_equal(matrix, reals));
    free(reals);
    mps_vector_destroy(&source);
    mps_crs_destroy(matrix);
    mps_graph_destroy(graph);
}

const test_case test_cases[] = {
    TEST_CASE(an_asymmetric_value_is_named_by_entry_and_member_and_changes_nothing),
    TEST_CASE(mirrored_values_may_differ_by_rounding_only),
    TEST_CASE(a_hermitian_diagonal_must_be_real_even_from_one_triangle),
    TEST_CASE(an_entry_without_a_mirror_must_be_zero_unless_a_triangle_was_given),
    TEST_CASE(a_triangular_general_matrix_is_not_taken_for_half_of_one),
    TEST_CASE(a_symmetric_matrix_must_be_square),
    TEST_CASE(a_fault_in_the_last_group_of_members_leaves_the_first_unchanged),
    TEST_END,
};
