/* Draws the operands of a product, runs it twice, and compares it with a wide-precision sum. */
#include "trial.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Finite around y, where a stray update of a NaN would not show. */
static const double GUARD = 777;

static bool one_in(random_stream *stream, int odds) {
    return random_integer(stream, 1, odds) == 1;
}

trial plain_trial(const ensemble *model) {
    return (trial){
        .count = model->members, .members = model->members, .columns = 1, .alpha = FACTOR_ONE};
}

static arrangement random_arrangement(random_stream *stream) {
    return one_in(stream, 3) ? ARRANGE_PACKED
                             : (arrangement)random_integer(stream, 0, ARRANGEMENTS - 1);
}

trial random_trial(random_stream *stream, const ensemble *model, int most_columns) {
    trial plan = plain_trial(model);
    if (one_in(stream, 3)) {
        plan.first = random_integer(stream, 0, model->members - 1);
        plan.count = one_in(stream, 4) ? 1 : random_integer(stream, 1, model->members - plan.first);
        plan.members = plan.count;
    }
    if (plan.count == 1 && one_in(stream, 2))
        plan.members = random_integer(stream, 2, model->members + 20);
    if (one_in(stream, 2))
        plan.columns = random_integer(stream, 1, most_columns);
    plan.op = (mps_op)random_integer(stream, MPS_OP_NONE, MPS_OP_CONJUGATE);
    if (!one_in(stream, 3)) {
        plan.alpha = (factor_kind)random_integer(stream, !one_in(stream, 3), FACTOR_KINDS - 1);
        plan.beta = (factor_kind)random_integer(stream, 0, FACTOR_KINDS - 1);
    }
    if (!one_in(stream, 3)) {
        plan.x_arrangement = random_arrangement(stream);
        plan.y_arrangement = random_arrangement(stream);
    }
    plan.x_has_one_member = one_in(stream, 6);
    plan.x_overlaps_y = one_in(stream, 8);
    plan.x_has_nan_and_infinity = one_in(stream, 6);
    return plan;
}

typedef struct {
    mps_complex128 number;
    strided each; /* if it has a block */
} factor;

typedef struct {
    strided x, y;
    factor alpha, beta;
} operands;

static factor random_factor(random_stream *stream, mps_dtype dtype, factor_kind kind,
                            const trial *plan) {
    if (kind == FACTOR_ZERO || kind == FACTOR_ONE)
        return (factor){.number = {kind == FACTOR_ONE, 0}};
    if (kind == FACTOR_NUMBER)
        return (factor){.number = random_scalar(stream, dtype)};
    const int64_t extent[3] = {1, kind == FACTOR_EACH_COLUMN_AND_MEMBER ? plan->columns : 1,
                               kind == FACTOR_BROADCAST ? 1 : plan->members};
    strided each = random_strided(stream, dtype, extent, random_arrangement(stream), NAN);
    for (int64_t column = 0; column < extent[MPS_COLUMNS]; column++)
        for (int64_t member = 0; member < extent[MPS_MEMBERS]; member++)
            if (one_in(stream, 3))
                each.copy[strided_index(&each, 0, column, member)] = (mps_complex128){0, 0};
    write_view(&each.room, each.copy);
    return (factor){.each = each};
}

static mps_complex128 factor_at(const factor *of, int64_t column, int64_t member) {
    return of->each.block ? of->each.copy[strided_index(&of->each, 0, column, member)] : of->number;
}

static mps_coefficient coefficient_of(const factor *of) {
    return of->each.block ? mps_per_member(&of->each.vector)
                          : mps_complex(of->number.re, of->number.im);
}

/* x becomes y's own memory, or that memory a few elements along. */
static void overlap(random_stream *stream, const int64_t x_extent[3], operands *made) {
    const int64_t shift = one_in(stream, 2) ? 0 : random_integer(stream, -9, 9);
    made->x = made->y;
    made->x.origin += shift;
    mps_view *view = &made->x.vector.view;
    view->data = (char *)view->data + shift * (int64_t)mps_dtype_size(view->dtype);
    memcpy(view->extent, x_extent, 3 * sizeof *x_extent);
}

static void spoil_x(random_stream *stream, strided *x) {
    const int64_t *extent = x->vector.view.extent;
    const int64_t member = random_integer(stream, 0, extent[MPS_MEMBERS] - 1);
    x->copy[strided_index(x, 0, 0, member)].re = INFINITY;
    x->copy[strided_index(x, extent[MPS_ROWS] / 2, 0, member)].re = NAN;
    write_view(&x->room, x->copy);
}

/* Where beta is zero, the old y must not matter. */
static void spoil_unread_y(operands *made) {
    const int64_t *extent = made->y.vector.view.extent;
    for (int64_t column = 0; column < extent[MPS_COLUMNS]; column++)
        for (int64_t member = 0; member < extent[MPS_MEMBERS]; member++)
            if (magnitude_of(factor_at(&made->beta, column, member)) == 0)
                for (int64_t row = 0; row < extent[MPS_ROWS]; row++)
                    made->y.copy[strided_index(&made->y, row, column, member)].re =
                        row % 2 ? INFINITY : NAN;
}

static operands random_operands(random_stream *stream, const ensemble *model, const trial *plan) {
    const mps_dtype dtype = mps_crs_get_info(model->matrix).dtype;
    const int64_t x_rows = op_transposes(plan->op) ? model->pattern.rows : model->pattern.columns;
    const int64_t y_rows = op_transposes(plan->op) ? model->pattern.columns : model->pattern.rows;
    const int64_t x_extent[3] = {x_rows, plan->columns, plan->x_has_one_member ? 1 : plan->members};
    const int64_t y_extent[3] = {plan->x_overlaps_y && x_rows > y_rows ? x_rows : y_rows,
                                 plan->columns, plan->members};
    operands made;
    made.alpha = random_factor(stream, dtype, plan->alpha, plan);
    made.beta = random_factor(stream, dtype, plan->beta, plan);
    made.y = random_strided(stream, dtype, y_extent, plan->y_arrangement, GUARD);
    made.y.vector.view.extent[MPS_ROWS] = y_rows;
    if (plan->x_overlaps_y) {
        overlap(stream, x_extent, &made);
        return made;
    }
    made.x = random_strided(stream, dtype, x_extent, plan->x_arrangement, NAN);
    if (plan->x_has_nan_and_infinity)
        spoil_x(stream, &made.x);
    spoil_unread_y(&made);
    return made;
}

/* Adds factor * term to the sum, unless the factor is zero. */
static void add_scaled(wide_sum *sum, mps_complex128 by, wide_sum term) {
    if (magnitude_of(by) == 0)
        return;
    sum->re += by.re * term.re - by.im * term.im;
    sum->im += by.re * term.im + by.im * term.re;
    sum->size += magnitude_of(by) * term.size;
    sum->count += term.count;
}

/* The rounding errors of n terms with random signs grow as sqrt(n). The worst case, n, would hide a
 * lost term of a long row in single precision. */
static bool agrees(mps_complex128 got, wide_sum expected, int terms, double epsilon) {
    if (!isfinite(expected.size))
        return !isfinite(magnitude_of(got));
    const double roundings = 6 + terms + sqrt((double)expected.count);
    return fabsl(got.re - expected.re) + fabsl(got.im - expected.im) <=
           roundings * epsilon * expected.size;
}

/* Checks one column of one member in `got`, y's room after the product, and puts the old y back. */
static bool check_column(const ensemble *model, const trial *plan, const operands *in,
                         int64_t column, int64_t member, mps_complex128 *got) {
    const mps_view *y = &in->y.vector.view;
    wide_sum *sums = calloc((size_t)y->extent[MPS_ROWS] + 1, sizeof *sums);
    add_reference_product(model, plan->first + (plan->count > 1 ? member : 0), plan->op,
                          in->x.copy + strided_index(&in->x, 0, column, member),
                          in->x.vector.view.stride[MPS_ROWS], sums);
    bool right = true;
    for (int64_t row = 0; right && row < y->extent[MPS_ROWS]; row++) {
        const int64_t at = strided_index(&in->y, row, column, member);
        const mps_complex128 old = in->y.copy[at];
        wide_sum expected = {0};
        add_scaled(&expected, factor_at(&in->alpha, column, member), sums[row]);
        add_scaled(&expected, factor_at(&in->beta, column, member),
                   (wide_sum){old.re, old.im, magnitude_of(old), 1});
        right = agrees(got[at], expected, model->terms, epsilon_of(y->dtype));
        if (!right)
            printf("\n    y(%" PRId64 ", %" PRId64 ", %" PRId64 ") of %" PRId64
                   " terms is %.17g%+.17gi, not %.17Lg%+.17Lgi\n",
                   row, column, member, sums[row].count, got[at].re, got[at].im, expected.re,
                   expected.im);
        got[at] = old;
    }
    free(sums);
    return right;
}

/* Returns y's room afterwards. */
static mps_complex128 *multiply(const mps_crs *matrix, const trial *plan, const operands *in) {
    write_view(&in->y.room, in->y.copy);
    if (plan->op == MPS_OP_NONE && plan->alpha == FACTOR_ONE && plan->beta == FACTOR_ZERO)
        OK(mps_crs_multiply_with(matrix, &in->x.vector, &in->y.vector, &plan->config));
    else
        OK(mps_crs_apply(matrix, plan->op, coefficient_of(&in->alpha), &in->x.vector,
                         coefficient_of(&in->beta), &in->y.vector, &plan->config));
    return read_view(&in->y.room);
}

static void describe_trial(const ensemble *model, const trial *plan, const char *title) {
    const mps_crs_info info = mps_crs_get_info(model->matrix);
    describe_case(
        "%s: %s, %" PRId64 " x %" PRId64 ", %" PRId64 " entries, %d terms, members %" PRId64
        "+%" PRId64 " of %" PRId64 " into %" PRId64 ", %" PRId64
        " columns, op %d, alpha kind %d, beta kind %d, arrangements %d and %d%s%s%s, "
        "config %d %d %d",
        title, mps_dtype_name(info.dtype), info.rows, info.columns, info.entries, model->terms,
        plan->first, plan->count, model->members, plan->members, plan->columns, plan->op,
        plan->alpha, plan->beta, plan->x_arrangement, plan->y_arrangement,
        plan->x_has_one_member ? ", one x" : "", plan->x_overlaps_y ? ", overlap" : "",
        plan->x_has_nan_and_infinity ? ", NaN in x" : "", plan->config.blocks,
        plan->config.vector_threads, plan->config.row_threads);
}

void run_trial(random_stream *stream, const ensemble *model, const trial *plan, const char *title) {
    describe_trial(model, plan, title);
    operands in = random_operands(stream, model, plan);
    mps_crs *range = NULL;
    if (plan->count < model->members)
        OK(mps_crs_range(model->matrix, plan->first, plan->count, &range));
    const mps_crs *matrix = range ? range : model->matrix;

    mps_complex128 *got = multiply(matrix, plan, &in);
    fail_allocation(0);
    mps_complex128 *again = multiply(matrix, plan, &in);
    const bool repeat_allocated = fail_allocation(-1);
    const size_t bytes = (size_t)in.y.room.extent[0] * sizeof *got;
    const bool repeat_has_the_same_bits = memcmp(got, again, bytes) == 0;
    bool y_is_right = true;
    for (int64_t k = 0; y_is_right && k < plan->columns * plan->members; k++)
        y_is_right = check_column(model, plan, &in, k / plan->members, k % plan->members, got);
    const bool guards_are_intact = memcmp(got, in.y.copy, bytes) == 0;

    free(got);
    free(again);
    mps_crs_destroy(range);
    if (!plan->x_overlaps_y)
        free_strided(&in.x);
    free_strided(&in.y);
    free_strided(&in.alpha.each);
    free_strided(&in.beta.each);
    REQUIRE(y_is_right);
    REQUIRE(guards_are_intact);
    REQUIRE(repeat_has_the_same_bits);
    REQUIRE(!repeat_allocated);
}
