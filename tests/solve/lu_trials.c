/* Builds ensembles whose members need different pivots, solves them, and checks the answers. */
#include "solve/lu_trials.h"
#include <math.h>
#include <stdlib.h>

ensemble ensemble_of(triplets pattern, mps_dtype dtype, int64_t members, mps_complex128 *values) {
    ensemble model = {.members = members, .pattern = pattern, .values = values};
    model.sizes = calloc((size_t)(pattern.count * members) + 1, sizeof *model.sizes);
    for (int64_t k = 0; k < pattern.count * members; k++)
        model.sizes[k] = magnitude_of(values[k]);
    model.matrix = matrix_of(&pattern, (mps_crs_options){.dtype = dtype},
                             view_for(dtype, values, pattern.count, members));
    return model;
}

ensemble dense_ensemble(mps_dtype dtype, int64_t rows, int64_t members, const double *dense) {
    mps_complex128 *values = calloc((size_t)(rows * rows * members) + 1, sizeof *values);
    for (int64_t k = 0; k < rows * rows * members; k++) {
        const double value = dense[k % members * rows * rows + k / members];
        values[k].re = is_double_type(dtype) ? value : (float)value;
    }
    return ensemble_of(full_triplets(rows, rows), dtype, members, values);
}

/* Style k's permutation is triplets [k rows, (k + 1) rows): a shift by k of one shuffle, so that no
 * two styles share a place. */
static triplets mixed_pattern(random_stream *stream, mixture how) {
    triplets pattern = {.rows = how.rows, .columns = how.rows};
    int64_t *shuffle = calloc((size_t)how.rows, sizeof *shuffle);
    for (int64_t k = 0; k < how.rows; k++) {
        const int64_t other = random_integer(stream, 0, k);
        shuffle[k] = shuffle[other];
        shuffle[other] = k;
    }
    for (int64_t k = 0; k < how.styles * how.rows; k++)
        add_triplet(&pattern, k % how.rows, shuffle[(k + k / how.rows) % how.rows]);
    for (int64_t k = 0; k < how.extras; k++) {
        const int64_t row = random_integer(stream, 0, how.rows - 1);
        const int64_t shift = random_integer(stream, 0, how.rows - 1);
        if (shift >= how.styles)
            add_triplet(&pattern, row, shuffle[(row + shift) % how.rows]);
    }
    free(shuffle);
    return pattern;
}

ensemble mixed_ensemble(random_stream *stream, mixture how) {
    const triplets pattern = mixed_pattern(stream, how);
    mps_complex128 *values = random_scalars(stream, how.dtype, pattern.count * how.members);
    int *lengths = calloc((size_t)how.rows, sizeof *lengths);
    for (int64_t k = 0; k < pattern.count; k++)
        lengths[pattern.at[k].row]++;
    for (int64_t member = 0; member < how.members; member++) {
        const int style = how.style_of(member, how.state);
        const double rest = how.rest_of(member, how.state);
        for (int64_t k = 0; k < pattern.count; k++) {
            mps_complex128 *z = &values[k * how.members + member];
            if (style == SINGULAR_STYLE && pattern.at[k].row == how.rows / 2)
                *z = (mps_complex128){0, 0};
            else if (k < how.styles * how.rows && k / how.rows == (style < 0 ? 0 : style))
                z->re = copysign(3 * lengths[pattern.at[k].row], z->re);
            else
                *z = (mps_complex128){z->re * rest, z->im * rest};
        }
        if (style == NAN_STYLE)
            values[(pattern.count - 1) * how.members + member].re = NAN;
    }
    free(lengths);
    return ensemble_of(pattern, how.dtype, how.members, values);
}

mps_solver *lu_solver(const ensemble *model, mps_solver_options options) {
    mps_solver *solver = NULL;
    options.method = MPS_METHOD_LU;
    OK(mps_solver_create(model->matrix, &options, &solver));
    return solver;
}

answer solve_for(mps_solver *solver, const ensemble *model, int64_t columns, mps_complex128 *b,
                 mps_solve_options options) {
    const mps_dtype dtype = mps_crs_get_info(model->matrix).dtype;
    const int64_t rows = options.rows ? options.row_count : model->pattern.rows;
    answer got = {.op = options.op, .columns = columns, .b = b};
    mps_vector rhs = vector_of(dtype, model->pattern.rows, columns, model->members, b), x;
    OK(mps_vector_create(context, "x", dtype, rows, columns, model->members, &x));
    OK(mps_vector_fill(context, mps_real(7), &x));
    got.status = mps_solver_solve(solver, &rhs, &x, &options, &got.report);
    got.x = read_view(&x.view);
    mps_vector_destroy(&rhs);
    mps_vector_destroy(&x);
    return got;
}

answer solve_at_random(random_stream *stream, mps_solver *solver, const ensemble *model,
                       int64_t columns, mps_solve_options options) {
    const mps_dtype dtype = mps_crs_get_info(model->matrix).dtype;
    return solve_for(solver, model, columns,
                     random_scalars(stream, dtype, model->pattern.rows * columns * model->members),
                     options);
}

void free_answer(answer *got) {
    free(got->b);
    free(got->x);
    *got = (answer){0};
}

double backward_error(const ensemble *model, const answer *got, int64_t column, int64_t member) {
    const int64_t rows = model->pattern.rows, stride = got->columns * model->members;
    const int64_t first = column * model->members + member;
    wide_sum *sums = calloc((size_t)rows + 1, sizeof *sums);
    add_reference_product(model, member, got->op, got->x + first, stride, sums);
    double residual = 0, size = 0;
    for (int64_t row = 0; row < rows; row++) {
        const mps_complex128 b = got->b[row * stride + first];
        const double r = (double)(fabsl(sums[row].re - b.re) + fabsl(sums[row].im - b.im));
        residual = isfinite(r) ? fmax(residual, r) : INFINITY;
        size = fmax(size, sums[row].size + magnitude_of(b));
    }
    free(sums);
    return residual == 0 ? 0 : residual / size;
}

bool is_well_solved(const ensemble *model, const answer *got, int64_t member) {
    const double bound = 64 * epsilon_of(mps_crs_get_info(model->matrix).dtype);
    for (int64_t column = 0; column < got->columns; column++)
        if (!mps_member_is_solved(got->report.status[column * model->members + member]) ||
            !(backward_error(model, got, column, member) <= bound))
            return false;
    return true;
}

bool is_flagged(const ensemble *model, const answer *got, int64_t member,
                mps_member_status status) {
    bool holds = true;
    for (int64_t column = 0; column < got->columns; column++)
        holds &= got->report.status[column * model->members + member] == (int32_t)status;
    for (int64_t k = 0; k < model->pattern.rows * got->columns; k++)
        holds &= isnan(got->x[k * model->members + member].re) != 0;
    return holds;
}
