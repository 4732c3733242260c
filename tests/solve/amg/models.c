/* Builds the models by adding up edges and bars, and checks solutions on them. */
#include "models.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

double complex *add_value(model *m, int64_t row, int64_t column) {
    const int64_t capacity = m->pattern.capacity;
    add_triplet(&m->pattern, row, column);
    if (m->pattern.capacity != capacity) {
        double complex *grown =
            realloc(m->values, (size_t)(m->pattern.capacity * m->members) * sizeof *grown);
        if (!grown)
            abort();
        m->values = grown;
    }
    double complex *values = m->values + (m->pattern.count - 1) * m->members;
    memset(values, 0, (size_t)m->members * sizeof *values);
    return values;
}

void add_edge(model *m, int64_t i, int64_t j, double weight) {
    for (int corner = 0; corner < 4; corner++) {
        double complex *values = add_value(m, corner & 1 ? j : i, corner & 2 ? j : i);
        for (int64_t s = 0; s < m->members; s++)
            values[s] = corner % 3 ? -weight : weight;
    }
}

double rolling_field(int64_t member, int axis, const double point[3]) {
    (void)axis;
    const double turn = (double)member;
    return exp(sin(5 * point[0] + turn) + cos(4 * point[1] + 3 * point[2] - 2 * turn));
}

/* The face between a point and its neighbour one step along an axis. */
static void add_face(model *m, int side, int64_t row, int axis, int step, conductivity *k) {
    const int64_t strides[3] = {1, side, (int64_t)side * side};
    const int64_t next = row / strides[axis] % side + step;
    double point[3];
    for (int d = 0; d < 3; d++)
        point[d] =
            ((double)(row / strides[d] % side + 1) + (d == axis ? 0.5 * step : 0)) / (side + 1);
    for (int is_across = 0; is_across <= (next >= 0 && next < side); is_across++) {
        double complex *values = add_value(m, row, row + is_across * step * strides[axis]);
        for (int64_t s = 0; s < m->members; s++)
            values[s] = (is_across ? -1 : 1) * k(s, axis, point);
    }
}

model grid_model(int side, int dimensions, int64_t members, conductivity *k) {
    const int64_t rows = (int64_t)pow(side, dimensions);
    model m = {.pattern = {.rows = rows, .columns = rows}, .members = members};
    for (int64_t row = 0; row < rows; row++)
        for (int face = 0; face < 2 * dimensions; face++)
            add_face(&m, side, row, face / 2, face % 2 ? 1 : -1, k);
    return m;
}

/* A bar resists stretching alone. A negative joint is fixed. */
static void add_bar(model *m, const int64_t joints[2], const int direction[2]) {
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) {
            if (joints[i / 2] < 0 || joints[j / 2] < 0)
                continue;
            double complex *values =
                add_value(m, 2 * joints[i / 2] + i % 2, 2 * joints[j / 2] + j % 2);
            for (int64_t s = 0; s < m->members; s++)
                values[s] = (i / 2 == j / 2 ? 1 : -1) * direction[i % 2] * direction[j % 2] *
                            (2 + sin((double)(joints[1] * (s + 1))));
        }
}

model truss_model(int length, int width, int64_t members, double **motions) {
    static const int directions[3][2] = {{1, 0}, {0, 1}, {1, 1}};
    const int64_t rows = 2 * (int64_t)length * width;
    model m = {.pattern = {.rows = rows, .columns = rows}, .members = members};
    *motions = calloc((size_t)rows * 3, sizeof **motions);
    for (int64_t joint = 0; joint < rows / 2; joint++) {
        const int64_t x = joint / width, y = joint % width;
        for (int k = 0; k < 3; k++)
            if (y >= directions[k][1])
                add_bar(&m, (int64_t[]){joint - directions[k][0] * width - directions[k][1], joint},
                        directions[k]);
        memcpy(*motions + 6 * joint, (double[]){1, 0, (double)-y, 0, 1, (double)x},
               6 * sizeof **motions);
    }
    return m;
}

void free_model(model *m) {
    free_triplets(&m->pattern);
    free(m->values);
}

static mps_view view_of_model(const model *m, mps_dtype dtype) {
    return view_for(dtype, (const mps_complex128 *)m->values, m->pattern.count, m->members);
}

mps_crs *matrix_from(const model *m, mps_crs_options options) {
    return matrix_of(&m->pattern, options, view_of_model(m, options.dtype));
}

void set_from(mps_crs *matrix, const model *m) {
    const mps_view values = view_of_model(m, mps_crs_get_info(matrix).dtype);
    OK(mps_crs_set_values(matrix, &values));
}

/* |b - op(A) x| / |b|, where the elements of b and x are `stride` apart. */
static double residual_of(const model *m, int64_t member, mps_op op, const double complex *b,
                          const double complex *x, int64_t stride) {
    double complex *product = calloc((size_t)m->pattern.rows + 1, sizeof *product);
    for (int64_t k = 0; k < m->pattern.count; k++) {
        const place at = m->pattern.at[k];
        const double complex a = m->values[k * m->members + member];
        if (op == MPS_OP_NONE)
            product[at.row] += a * x[at.column * stride];
        else
            product[at.column] += (op == MPS_OP_ADJOINT ? conj(a) : a) * x[at.row * stride];
    }
    double sums[2] = {0};
    for (int64_t row = 0; row < m->pattern.rows; row++) {
        sums[0] = hypot(sums[0], cabs(b[row * stride] - product[row]));
        sums[1] = hypot(sums[1], cabs(b[row * stride]));
    }
    free(product);
    return sums[0] == 0 ? 0 : sums[0] / sums[1];
}

outcome solve_model(mps_solver *solver, const model *m, mps_dtype dtype, mps_op op,
                    int64_t columns) {
    const int64_t systems = columns * m->members;
    random_stream stream = {7};
    mps_complex128 *given = random_scalars(&stream, dtype, m->pattern.rows * systems);
    mps_vector b = vector_of(dtype, m->pattern.rows, columns, m->members, given);
    mps_vector x = vector_of(dtype, m->pattern.rows, columns, m->members, given);
    outcome result = {0};
    result.status =
        mps_solver_solve(solver, &b, &x, &(mps_solve_options){.op = op}, &result.report);
    mps_complex128 *found = read_view(&x.view);
    const double rtol = is_double_type(dtype) ? 1e-8 : 1e-4;
    for (int64_t k = 0; k < systems && result.report.status; k++) {
        if (!mps_member_is_solved(result.report.status[k]))
            continue;
        /* The model's sums round differently, and in single precision so do its values. */
        const double allowed =
            result.report.status[k] == MPS_MEMBER_CONVERGED ? 2 * rtol : sqrt(rtol);
        CHECK(residual_of(m, k % m->members, op, (double complex *)given + k,
                          (double complex *)found + k, systems) <= allowed);
        if (result.report.iterations[k] > result.iterations)
            result.iterations = result.report.iterations[k];
    }
    free(given);
    free(found);
    mps_vector_destroy(&b);
    mps_vector_destroy(&x);
    return result;
}

int iterations_of(const model *m, mps_crs_options storage, mps_solver_options options) {
    mps_crs *matrix = matrix_from(m, storage);
    mps_solver *solver = NULL;
    options.method = options.method ? options.method : MPS_METHOD_CG;
    options.precond = MPS_PRECOND_AMG;
    OK(mps_solver_create(matrix, &options, &solver));
    const outcome result = solve_model(solver, m, storage.dtype, MPS_OP_NONE, 1);
    OK(result.status);
    mps_solver_destroy(solver);
    mps_crs_destroy(matrix);
    return result.iterations;
}
