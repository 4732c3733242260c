/* Draws a model of a matrix, and gives it to the library in the form that a recipe asks for. */
#include "support/ensembles.h"
#include <math.h>
#include <stdlib.h>

const variant variants[VARIANTS] = {
    {"general", MPS_FORM_GENERAL, SUPPLY_ALL, false},
    {"general in floats", MPS_FORM_GENERAL, SUPPLY_ALL, true},
    {"lent", MPS_FORM_GENERAL, SUPPLY_LENT, false},
    {"symmetric", MPS_FORM_SYMMETRIC, SUPPLY_ALL, false},
    {"symmetric from the lower half", MPS_FORM_SYMMETRIC, SUPPLY_LOWER, false},
    {"symmetric from the upper half", MPS_FORM_SYMMETRIC, SUPPLY_UPPER, false},
    {"symmetric in floats", MPS_FORM_SYMMETRIC, SUPPLY_ALL, true},
    {"Hermitian", MPS_FORM_HERMITIAN, SUPPLY_ALL, false},
    {"Hermitian from the lower half", MPS_FORM_HERMITIAN, SUPPLY_LOWER, false},
    {"Hermitian from the upper half", MPS_FORM_HERMITIAN, SUPPLY_UPPER, false},
    {"Hermitian in floats", MPS_FORM_HERMITIAN, SUPPLY_UPPER, true},
    {"affine", MPS_FORM_AFFINE, SUPPLY_ALL, false},
    {"affine with real terms", MPS_FORM_AFFINE, SUPPLY_REAL_TERMS, false},
};

bool is_mirrored_form(mps_form form) {
    return form == MPS_FORM_SYMMETRIC || form == MPS_FORM_HERMITIAN;
}

bool op_transposes(mps_op op) {
    return op == MPS_OP_TRANSPOSE || op == MPS_OP_ADJOINT;
}

double magnitude_of(mps_complex128 z) {
    return fabs(z.re) + fabs(z.im);
}

/* Lists the places below the diagonal, those on it, and then the mirror images of the first lot, so
 * that either triangle is a run of the list. Returns how many are below. */
static int64_t mirror_pattern(const triplets *pattern, triplets *mirrored) {
    for (int64_t k = 0; k < pattern->count; k++) {
        const place at = pattern->at[k];
        if (at.row > at.column)
            add_triplet(mirrored, at.row, at.column);
        if (at.row < at.column)
            add_triplet(mirrored, at.column, at.row);
    }
    const int64_t below = mirrored->count;
    for (int64_t k = 0; k < pattern->count; k++)
        if (pattern->at[k].row == pattern->at[k].column)
            add_triplet(mirrored, pattern->at[k].row, pattern->at[k].row);
    for (int64_t k = 0; k < below; k++)
        add_triplet(mirrored, mirrored->at[k].column, mirrored->at[k].row);
    return below;
}

static void draw_values(random_stream *stream, recipe how, int64_t below, ensemble *model) {
    const bool hermitian = how.variant->form == MPS_FORM_HERMITIAN;
    const int64_t first_mirror = (model->pattern.count - below) * how.members;
    for (int64_t k = 0; k < first_mirror; k++) {
        mps_complex128 z = random_scalar(stream, how.dtype);
        if (how.variant->float_storage) /* so few bits that sums of duplicates fit a float too */
            z = (mps_complex128){floor(z.re * 4096) / 4096, floor(z.im * 4096) / 4096};
        if (how.has_nan && k == how.members / 2)
            z.re = NAN;
        if (k < below * how.members)
            model->values[first_mirror + k] = (mps_complex128){z.re, hermitian ? -z.im : z.im};
        else if (hermitian)
            z.im = 0;
        model->values[k] = z;
    }
    for (int64_t k = 0; k < model->pattern.count * how.members; k++)
        model->sizes[k] = magnitude_of(model->values[k]);
}

static void store_values(recipe how, int64_t below, ensemble *model) {
    const int64_t skipped = how.variant->supply == SUPPLY_UPPER ? below : 0;
    triplets given = model->pattern;
    if (below > 0 && how.variant->supply != SUPPLY_ALL) {
        given.at += skipped;
        given.count -= below;
    }
    const mps_crs_options options = {
        .dtype = how.dtype, .form = how.variant->form, .float_storage = how.variant->float_storage};
    const mps_complex128 *values = model->values + skipped * how.members;
    model->matrix =
        matrix_of(&given, options, view_for(how.dtype, values, given.count, how.members));
}

static void lend_values(random_stream *stream, recipe how, ensemble *model) {
    const int64_t extent[3] = {model->pattern.count, how.members, 1};
    model->lent = random_strided(stream, how.dtype, extent, ARRANGE_UNALIGNED, NAN);
    mps_view values = model->lent.vector.view;
    values.rank = 2;
    write_view(&values, model->values);
    mps_graph *graph = graph_of(&model->pattern);
    OK(mps_crs_borrow(graph, &values, &model->matrix));
    mps_graph_destroy(graph);
}

static mps_complex128 *draw_array(random_stream *stream, mps_dtype dtype, int64_t count) {
    mps_complex128 *values = calloc((size_t)count + 1, sizeof *values);
    for (int64_t k = 0; k < count; k++)
        values[k] = random_scalar(stream, dtype);
    return values;
}

static void draw_affine(random_stream *stream, recipe how, ensemble *model) {
    const mps_dtype real_type = is_double_type(how.dtype) ? MPS_FLOAT64 : MPS_FLOAT32;
    const mps_dtype term_type = how.variant->supply == SUPPLY_REAL_TERMS ? real_type : how.dtype;
    mps_complex128 *terms = draw_array(stream, term_type, model->pattern.count * how.terms);
    mps_complex128 *theta = draw_array(stream, how.dtype, how.terms * how.members);
    if (how.has_nan)
        theta[how.members / 2].re = NAN;
    model->terms = how.terms;
    for (int64_t k = 0; k < model->pattern.count * how.members; k++)
        for (int term = 0; term < how.terms; term++) {
            const mps_complex128 a = terms[k / how.members * how.terms + term];
            const mps_complex128 t = theta[term * how.members + k % how.members];
            model->values[k].re += a.re * t.re - a.im * t.im;
            model->values[k].im += a.re * t.im + a.im * t.re;
            model->sizes[k] += magnitude_of(a) * magnitude_of(t);
        }

    mps_crs *fixed = matrix_of(&model->pattern, (mps_crs_options){.dtype = term_type},
                               view_for(term_type, terms, model->pattern.count, how.terms));
    mps_vector typed = vector_of(how.dtype, how.terms, how.members, 1, theta);
    mps_view coefficients = typed.view;
    coefficients.rank = 2;
    free(terms);
    free(theta);
    OK(mps_crs_create_affine(fixed, &coefficients, &model->matrix));
    mps_vector_destroy(&typed);
    mps_crs_destroy(fixed);
}

ensemble random_ensemble(random_stream *stream, const triplets *pattern, recipe how) {
    ensemble model = {.members = how.members,
                      .pattern = {.rows = pattern->rows, .columns = pattern->columns}};
    int64_t below = 0;
    if (is_mirrored_form(how.variant->form))
        below = mirror_pattern(pattern, &model.pattern);
    else
        for (int64_t k = 0; k < pattern->count; k++)
            add_triplet(&model.pattern, pattern->at[k].row, pattern->at[k].column);
    if (how.variant->supply == SUPPLY_LENT)
        tidy_triplets(&model.pattern);

    const size_t count = (size_t)(model.pattern.count * how.members) + 1;
    model.values = calloc(count, sizeof *model.values);
    model.sizes = calloc(count, sizeof *model.sizes);
    if (how.variant->form == MPS_FORM_AFFINE) {
        draw_affine(stream, how, &model);
        return model;
    }
    draw_values(stream, how, below, &model);
    if (how.variant->supply == SUPPLY_LENT)
        lend_values(stream, how, &model);
    else
        store_values(how, below, &model);
    return model;
}

void free_ensemble(ensemble *model) {
    mps_crs_destroy(model->matrix);
    free_strided(&model->lent);
    free_triplets(&model->pattern);
    free(model->values);
    free(model->sizes);
    *model = (ensemble){0};
}

mps_complex128 *dense_member(const ensemble *model, int64_t member) {
    const triplets *pattern = &model->pattern;
    mps_complex128 *dense = calloc((size_t)(pattern->rows * pattern->columns) + 1, sizeof *dense);
    for (int64_t k = 0; k < pattern->count; k++) {
        mps_complex128 *sum = &dense[pattern->at[k].row * pattern->columns + pattern->at[k].column];
        sum->re += model->values[k * model->members + member].re;
        sum->im += model->values[k * model->members + member].im;
    }
    return dense;
}

bool holds_members(const mps_crs *matrix, const ensemble *model, int64_t first, double tolerance) {
    const mps_crs_info info = mps_crs_get_info(matrix);
    const mps_csr csr = mps_graph_get_csr(info.graph, MPS_SPACE_HOST);
    mps_complex128 *expected = calloc((size_t)(info.entries * info.members) + 1, sizeof *expected);
    bool holds = info.rows == model->pattern.rows && info.columns == model->pattern.columns;
    for (int64_t k = 0; holds && k < model->pattern.count; k++) {
        const int64_t entry =
            mps_csr_find(&csr, model->pattern.at[k].row, model->pattern.at[k].column);
        holds = entry >= 0;
        for (int64_t member = 0; holds && member < info.members; member++) {
            const mps_complex128 value = model->values[k * model->members + first + member];
            expected[entry * info.members + member].re += value.re;
            expected[entry * info.members + member].im += value.im;
        }
    }
    mps_complex128 *got = read_values(matrix);
    holds = holds && all_close(got, expected, info.entries * info.members, tolerance);
    free(got);
    free(expected);
    return holds;
}

void add_reference_product(const ensemble *model, int64_t member, mps_op op,
                           const mps_complex128 *x, int64_t stride, wide_sum *sums) {
    const bool transposes = op_transposes(op);
    const int sign = op == MPS_OP_ADJOINT || op == MPS_OP_CONJUGATE ? -1 : 1;
    for (int64_t k = 0; k < model->pattern.count; k++) {
        const place at = model->pattern.at[k];
        const long double re = model->values[k * model->members + member].re;
        const long double im = model->values[k * model->members + member].im * sign;
        const mps_complex128 factor = x[(transposes ? at.row : at.column) * stride];
        wide_sum *sum = &sums[transposes ? at.column : at.row];
        sum->re += re * factor.re - im * factor.im;
        sum->im += re * factor.im + im * factor.re;
        sum->size += model->sizes[k * model->members + member] * magnitude_of(factor);
        sum->count++;
    }
}
