/* Plans and operations on whole matrices against dense loops, in every form. */
#include "dense.h"
#include <stdlib.h>

static twin make(sample *s) {
    mps_graph *graph = random_graph(s, 9);
    const twin t = random_twin(s, graph);
    mps_graph_destroy(graph);
    return t;
}

/* The matrix has changed as its twin has, and says so. */
static void check_change(twin *t) {
    CHECK(twins_agree(t) && mps_crs_get_info(t->matrix).version > t->info.version);
    t->info = mps_crs_get_info(t->matrix);
}

static bool is_halved(const sample *s) {
    return s->options.form == MPS_FORM_SYMMETRIC || s->options.form == MPS_FORM_HERMITIAN;
}

static void check_scalings(sample *s) {
    twin a = make(s);
    const int64_t members = s->options.form == MPS_FORM_AFFINE ? 1 : s->members;
    test_vector alpha = random_operand(s, 1, s->members);
    test_vector left = random_operand(s, ORDER, members), other = random_operand(s, ORDER, 1);
    const test_vector *right = is_halved(s) ? &left : &other;
    OK_AFTER_FAILURES(&a, mps_crs_scale(a.matrix, mps_per_member(&alpha.vector)));
    OK(mps_crs_scale_sides(a.matrix, &left.vector, &right->vector));
    EACH_NUMBER(s->members, i, j, m)
    *number_at(&a, i, j, m) *=
        element_of(&alpha, 0, 0, m) * element_of(&left, i, 0, m) * element_of(right, j, 0, m);
    check_change(&a);
    if (is_halved(s))
        FAILS(mps_crs_scale_sides(a.matrix, &left.vector, NULL), MPS_ERROR_FORM, "convert");
    OK(mps_crs_zero(a.matrix));
    EACH_NUMBER(s->members, i, j, m)
    *number_at(&a, i, j, m) = 0;
    check_change(&a);
    destroy_vector(&alpha), destroy_vector(&left), destroy_vector(&other), destroy_twin(&a);
}

static void check_sums(sample *s) {
    twin a = make(s), like = random_twin(s, a.info.graph);
    sample single = *s;
    single.members = random_integer(&s->stream, 0, 1) ? 1 : s->members;
    twin b = make(&single);
    test_vector alpha = random_operand(s, 1, s->members);
    const mps_coefficient each = mps_per_member(&alpha.vector);
    mps_crs *made = NULL;
    OK_AFTER_FAILURES(&a, mps_crs_sum(each, a.matrix, mps_real(-2), b.matrix, &made));
    twin sum = twin_of(made);
    CHECK(sum.info.form == (is_halved(s) ? s->options.form : MPS_FORM_GENERAL));
    OK(mps_crs_add(mps_real(1), a.matrix, mps_real(0.5), sum.matrix));
    EACH_NUMBER(s->members, i, j, m)
    *number_at(&sum, i, j, m) =
        (element_of(&alpha, 0, 0, m) / 2 + 1) * *number_at(&a, i, j, m) - *number_at(&b, i, j, m);
    check_change(&sum);
    if (s->options.form == MPS_FORM_AFFINE) {
        FAILS(mps_crs_add(each, like.matrix, each, a.matrix), MPS_ERROR_FORM, "convert");
    } else {
        OK(mps_crs_identity_minus(each, like.matrix, a.matrix));
        EACH_NUMBER(s->members, i, j, m)
        *number_at(&a, i, j, m) =
            (i == j) - element_of(&alpha, 0, 0, m) * *number_at(&like, i, j, m);
        check_change(&a);
        mps_crs *first = NULL;
        OK(mps_crs_range(a.matrix, 0, 1, &first));
        OK_AFTER_FAILURES(&a, mps_crs_add(mps_real(1), first, mps_real(1), a.matrix));
        EACH_NUMBER(s->members, i, j, m)
        *number_at(&a, i, j, s->members - 1 - m) += *number_at(&a, i, j, 0);
        check_change(&a);
        mps_crs_destroy(first);
    }
    destroy_vector(&alpha), destroy_twin(&a), destroy_twin(&like), destroy_twin(&b),
        destroy_twin(&sum);
}

static void check_diagonals(sample *s) {
    twin a = make(s);
    test_vector d = random_operand(s, ORDER, s->members);
    if (s->options.form == MPS_FORM_AFFINE) {
        FAILS(mps_crs_shift(a.matrix, mps_real(1)), MPS_ERROR_FORM, "convert");
    } else {
        OK(mps_crs_set_diagonal(a.matrix, &d.vector));
        OK(mps_crs_add_diagonal(a.matrix, &d.vector));
        OK(mps_crs_shift(a.matrix, mps_real(3)));
        EACH_NUMBER(s->members, i, j, m)
        *number_at(&a, i, i, m) = 2 * element_of(&d, i, 0, m) + 3;
        check_change(&a);
    }
    OK(mps_crs_get_diagonal(a.matrix, &d.vector));
    const twin now = twin_of(a.matrix);
    EACH_NUMBER(s->members, i, j, m)
    *value_at(&d, i, 0, m) =
        (mps_complex128){creal(*number_at(&now, i, i, m)), cimag(*number_at(&now, i, i, m))};
    CHECK(holds_its_values(&d, 4));
    free(now.numbers);
    destroy_vector(&d), destroy_twin(&a);
}

static void check_dirichlet(sample *s) {
    twin a = make(s);
    const int64_t members = s->members > 1 ? s->members : 5;
    const int place_of[ORDER] = {-1, 1, -1, -1, -1, 2, -1};
    test_vector g = random_vector(&s->stream, s->options.dtype, PADDED, 3, 2, members);
    test_vector b = random_vector(&s->stream, s->options.dtype, REVERSED, ORDER, 2, members);
    const mps_dirichlet fixed = {3, (int64_t[]){5, 1, 5}, &g.vector,
                                 is_halved(s) || s->members % 3};
    if (s->options.form == MPS_FORM_AFFINE) {
        FAILS(mps_crs_apply_dirichlet(a.matrix, &fixed, &b.vector), MPS_ERROR_FORM, "convert");
    } else {
        OK_AFTER_FAILURES(&a, mps_crs_apply_dirichlet(a.matrix, &fixed, &b.vector));
        EACH_NUMBER(2 * members, i, j, k) {
            double complex value = element_of(&b, i, k % 2, k / 2);
            if (place_of[i] >= 0)
                value = element_of(&g, place_of[i], k % 2, k / 2);
            else if (place_of[j] >= 0 && fixed.keep_symmetry)
                value -= *number_at(&a, i, j, k / 2) * element_of(&g, place_of[j], k % 2, k / 2);
            *value_at(&b, i, k % 2, k / 2) = (mps_complex128){creal(value), cimag(value)};
        }
        EACH_NUMBER(s->members, i, j, m)
        if (place_of[i] >= 0 || (place_of[j] >= 0 && fixed.keep_symmetry))
            *number_at(&a, i, j, m) = i == j;
        check_change(&a);
    }
    CHECK(holds_its_values(&b, 8));
    destroy_vector(&g), destroy_vector(&b), destroy_twin(&a);
}

static void check_members(sample *s) {
    twin a = make(s);
    int64_t chosen[101];
    for (int k = 0; k < COUNT_OF(chosen); k++)
        chosen[k] = random_integer(&s->stream, 0, s->members - 1);
    mps_crs *made[3];
    const int ddof = s->members > 1;
    OK_AFTER_FAILURES(&a, mps_crs_gather(a.matrix, COUNT_OF(chosen), chosen, &made[0]));
    OK(mps_crs_mean(a.matrix, &made[1]));
    OK_AFTER_FAILURES(&a, mps_crs_variance(a.matrix, ddof, &made[2]));
    twin results[] = {twin_of(made[0]), twin_of(made[1]), twin_of(made[2])};
    CHECK(results[0].info.form == a.info.form &&
          results[0].info.float_storage == a.info.float_storage);
    EACH_NUMBER(COUNT_OF(chosen), i, j, m)
    *number_at(&results[0], i, j, m) = *number_at(&a, i, j, chosen[m]);
    EACH_NUMBER(1, i, j, m)
    find_moments((mps_complex128 *)number_at(&a, i, j, 0), s->members, ddof,
                 (mps_complex128 *)number_at(&results[1], i, j, 0),
                 (mps_complex128 *)number_at(&results[2], i, j, 0));
    for (int k = 0; k < 3; k++) {
        CHECK(twins_agree(&results[k]));
        destroy_twin(&results[k]);
    }
    destroy_twin(&a);
}

/* Adds a triplet to the twin as a matrix of the sample's form takes it. */
static void add_input(const sample *s, twin *a, int64_t i, int64_t j, int64_t m, double complex x) {
    const bool conjugates = s->options.form == MPS_FORM_HERMITIAN;
    *number_at(a, i, j, m) += i == j && conjugates ? creal(x) : x;
    if (is_halved(s) && i != j)
        *number_at(a, j, i, m) += conjugates ? conj(x) : x;
}

static void check_plan(sample *s) {
    if (s->options.form == MPS_FORM_AFFINE)
        s->options.form = MPS_FORM_GENERAL;
    twin a = make(s);
    const mps_csr csr = mps_graph_get_csr(a.info.graph, MPS_SPACE_HOST);
    const int count = s->members % 3 ? 150 : 12;
    const bool upper_only = random_integer(&s->stream, 0, 2) == 0;
    int32_t rows[150], columns[150];
    bool has_lower = false;
    for (int k = 0; k < count; k++) {
        do {
            rows[k] = (int32_t)random_integer(&s->stream, 0, ORDER - 1);
            columns[k] = (int32_t)random_integer(&s->stream, upper_only ? rows[k] : 0, ORDER - 1);
        } while (mps_csr_find(&csr, rows[k], columns[k]) < 0);
        has_lower |= columns[k] < rows[k];
    }
    const mps_pattern pattern = {ORDER, ORDER, count, .row_indices = rows,
                                 .column_indices = columns};
    mps_plan *plan = NULL;
    OK_AFTER_FAILURES(&a, mps_plan_create(a.matrix, &pattern, &plan));
    for (mps_plan_mode mode = MPS_PLAN_REPLACE; mode <= MPS_PLAN_ADD; mode++) {
        test_vector x = random_operand(s, count, s->members);
        if (mode == MPS_PLAN_ADD) {
            destroy_vector(&x);
            x = random_vector(&s->stream, s->options.dtype, MEMBERS_INNERMOST, count, 1,
                              s->members);
        }
        mps_view view = x.vector.view;
        view.rank = 2, view.extent[1] = s->members, view.stride[1] = view.stride[2],
        view.extent[2] = 1;
        OK(mps_plan_assemble(plan, mode, &view, a.matrix));
        for (int pass = mode == MPS_PLAN_ADD; pass < 2; pass++)
            for (int k = 0; k < count; k++)
                for (int m = 0;
                     m < s->members && !(is_halved(s) && has_lower && columns[k] > rows[k]); m++)
                    add_input(s, &a, rows[k], columns[k], m,
                              pass ? element_of(&x, k, 0, m)
                                   : -*number_at(&a, rows[k], columns[k], m));
        check_change(&a);
        destroy_vector(&x);
    }
    mps_plan_destroy(plan);
    destroy_twin(&a);
}

static void scalings_match_dense_loops(void) {
    for_each_sample(check_scalings);
}

static void sums_match_dense_loops(void) {
    for_each_sample(check_sums);
}

static void diagonals_match_dense_loops(void) {
    for_each_sample(check_diagonals);
}

static void dirichlet_rows_match_dense_loops(void) {
    for_each_sample(check_dirichlet);
}

static void chosen_members_and_moments_match_dense_loops(void) {
    for_each_sample(check_members);
}

static void plans_match_dense_loops(void) {
    for_each_sample(check_plan);
}

static void bad_input_is_refused_and_changes_nothing(void) {
    sample s = {.options = {.dtype = MPS_COMPLEX128, .form = MPS_FORM_HERMITIAN}, .members = 3};
    place off_diagonal[] = {{0, 0}, {2, 1}, {1, 2}};
    mps_graph *graph = graph_of(&TRIPLETS(ORDER, ORDER, off_diagonal));
    twin a = random_twin(&s, graph), wider = make(&s);
    test_vector c = random_vector(&s.stream, MPS_COMPLEX128, PADDED, 1, 1, 3);
    const mps_coefficient unit = mps_real(1);
    mps_crs *made = NULL;
    mps_plan *plan = NULL;
    FAILS(mps_crs_scale(a.matrix, mps_complex(0, 1)), MPS_ERROR_FORM, "convert");
    FAILS(mps_crs_scale(a.matrix, mps_per_member(&c.vector)), MPS_ERROR_FORM, "member 0");
    FAILS(mps_crs_shift(a.matrix, unit), MPS_ERROR_PATTERN, "row 1, column 1");
    FAILS(mps_crs_identity_minus(unit, a.matrix, a.matrix), MPS_ERROR_PATTERN, "row 1, column 1");
    FAILS(mps_crs_add(unit, wider.matrix, unit, a.matrix), MPS_ERROR_PATTERN, "outside");
    FAILS(mps_crs_add(unit, NULL, unit, a.matrix), MPS_ERROR_ARGUMENT, "x is NULL");
    FAILS(mps_crs_get_diagonal(a.matrix, &c.vector), MPS_ERROR_SHAPE, "diagonal has 1 rows");
    FAILS(mps_crs_gather(a.matrix, 1, (int64_t[]){3}, &made), MPS_ERROR_ARGUMENT, "chosen[0] is 3");
    mps_dirichlet fixed = {.count = 1, .rows = (int64_t[]){9}};
    FAILS(mps_crs_apply_dirichlet(a.matrix, &fixed, NULL), MPS_ERROR_FORM, "keep_symmetry");
    fixed.keep_symmetry = true;
    FAILS(mps_crs_apply_dirichlet(a.matrix, &fixed, NULL), MPS_ERROR_PATTERN, "row 9");
    int32_t rows[] = {0, 2}, columns[] = {0, 4};
    mps_pattern pattern = {ORDER, ORDER, 2, .row_indices = rows, .column_indices = columns};
    FAILS(mps_plan_create(a.matrix, &pattern, &plan), MPS_ERROR_PATTERN, "row 2, column 4");
    columns[1] = 70;
    FAILS(mps_plan_create(a.matrix, &pattern, &plan), MPS_ERROR_PATTERN, "row 2, column 70");
    columns[1] = 1;
    OK(mps_plan_create(a.matrix, &pattern, &plan));
    const mps_view values = view_of_reals((double[]){1, 2, 3}, 3, 1);
    FAILS(mps_plan_assemble(plan, MPS_PLAN_ADD, &values, a.matrix), MPS_ERROR_SHAPE, "3 values");
    FAILS(mps_plan_assemble(plan, MPS_PLAN_ADD, &values, wider.matrix), MPS_ERROR_ARGUMENT,
          "another graph");
    CHECK(twins_agree(&a) && mps_crs_get_info(a.matrix).version == a.info.version);
    OK(mps_crs_sum(mps_complex(0, 1), a.matrix, unit, wider.matrix, &made));
    CHECK(mps_crs_get_info(made).form == MPS_FORM_GENERAL);
    mps_crs_destroy(made), mps_plan_destroy(plan), mps_graph_destroy(graph);
    destroy_vector(&c), destroy_twin(&a), destroy_twin(&wider);
}

const test_case test_cases[] = {TEST_CASE(scalings_match_dense_loops),
                                TEST_CASE(sums_match_dense_loops),
                                TEST_CASE(diagonals_match_dense_loops),
                                TEST_CASE(dirichlet_rows_match_dense_loops),
                                TEST_CASE(chosen_members_and_moments_match_dense_loops),
                                TEST_CASE(plans_match_dense_loops),
                                TEST_CASE(bad_input_is_refused_and_changes_nothing),
                                TEST_END};
