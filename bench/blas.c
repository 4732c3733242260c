/* The ensemble BLAS, as a table of rates (rates.h). Calls that only read are held against the read
 * rate, and the others against the copy rate. */
#include "rates.h"
#include <math.h>

enum {
    BASIS = 8
};

typedef enum {
    FILL,
    RANDOM,
    COPY,
    SCALE,
    AXPBY,
    MULTIPLY,
    INVERT,
    DOT,
    NORM_1,
    NORM_2,
    NORM_MAX,
    DOTS,
    UPDATE,
    OPERATIONS
} operation;

static const char *const names[OPERATIONS] = {"fill", "random", "copy", "scale", "axpby",
                                              "x*y",  "1/x",    "dot",  "norm1", "norm2",
                                              "max",  "V'y",    "y+=Vh"};

typedef struct {
    mps_context *context;
    operation timed;
    mps_vector x, y, ones, result;
    mps_vector basis, column, weights;
} job;

static mps_status run(void *state) {
    const job *j = state;
    mps_context *context = j->context;
    const mps_coefficient one = mps_per_member(&j->ones);
    switch (j->timed) {
    case FILL:
        return mps_vector_fill(context, one, &j->x);
    case RANDOM:
        return mps_vector_fill_random(context, 1, &j->y);
    case COPY:
        return mps_vector_copy(context, &j->x, &j->y);
    case SCALE:
        return mps_vector_scale(context, one, &j->y);
    case AXPBY:
        return mps_vector_axpby(context, mps_real(0.5), &j->x, mps_real(0.5), &j->y);
    case MULTIPLY:
        return mps_vector_multiply(context, &j->x, &j->y, &j->y);
    case INVERT:
        return mps_vector_reciprocal(context, &j->y, &j->y);
    case DOT:
        return mps_vector_dot(context, &j->x, &j->y, &j->result);
    case NORM_1:
        return mps_vector_norm(context, MPS_NORM_1, &j->y, &j->result);
    case NORM_2:
        return mps_vector_norm(context, MPS_NORM_2, &j->y, &j->result);
    case NORM_MAX:
        return mps_vector_norm(context, MPS_NORM_MAX, &j->y, &j->result);
    case DOTS:
        return mps_vector_dot_columns(context, &j->basis, &j->column, &j->weights);
    default:
        return mps_vector_add_columns(context, one, &j->basis, &j->weights, mps_real(0),
                                      &j->column);
    }
}

/* From the copy on, x and y hold ones. */
static void time_vectors(const bench_line *line, job *j, double bytes) {
    static const int passes[] = {1, 1, 2, 2, 3, 3, 2, 2, 1, 1, 1};
    for (j->timed = FILL; j->timed < DOTS; j->timed++) {
        const bool writes = j->timed < DOT;
        bench_report(line, names[j->timed], run, j,
                     passes[j->timed] * bytes / (writes ? line->rate.copy : line->rate.read));
        if (j->timed >= COPY)
            bench_check_sum(line, names[j->timed], writes ? &j->y : &j->result,
                            j->timed == NORM_MAX ? 1
                            : j->timed == NORM_2 ? sqrt((double)line->rows)
                                                 : (double)line->rows);
    }
}

/* The basis is x, cut into columns one after another. */
static void time_basis(const bench_line *line, job *j, double bytes) {
    const int64_t length = line->rows / BASIS;
    j->basis = j->x;
    j->column = j->y;
    j->basis.view.extent[MPS_ROWS] = j->column.view.extent[MPS_ROWS] = length;
    j->basis.view.extent[MPS_COLUMNS] = BASIS;
    j->basis.view.stride[MPS_COLUMNS] = length * line->members;
    j->timed = DOTS;
    bench_report(line, names[j->timed], run, j, bytes / BASIS * (BASIS + 1) / line->rate.read);
    j->timed = UPDATE;
    bench_report(line, names[j->timed], run, j, bytes / BASIS * (BASIS + 2) / line->rate.copy);
    bench_check_sum(line, names[UPDATE], &j->column, (double)(BASIS * length * length));
}

static void measure(const bench_line *line) {
    const double bytes = (double)(line->rows * line->members) * (double)mps_dtype_size(line->dtype);
    job j = {.context = line->context};
    mps_vector *const vectors[] = {&j.x, &j.y, &j.ones, &j.result, &j.weights};
    for (int k = 0; k < 5; k++)
        *vectors[k] = bench_ones(line, k < 2 ? line->rows : 1, k == 4 ? BASIS : 1);
    time_vectors(line, &j, bytes);
    time_basis(line, &j, bytes);
    for (int k = 0; k < 5; k++)
        mps_vector_destroy(vectors[k]);
}

int main(int argc, char **argv) {
    return bench_rates(argc, argv, names, OPERATIONS, measure);
}
