/* The ensemble BLAS and assembly plans in doubles, as shares of the measured speed of memory.
 *
 *     blas host|cuda [threads [members ...]]
 *
 * Calls that only read are held against the read rate, and the others against the copy rate. */
#include "timing.h"
#include <math.h>
#include <stdlib.h>

enum {
    HOST_SCALARS = 12 << 20, /* in each vector: well past the caches */
    GPU_SCALARS = 64 << 20,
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
    PLAN,
    PLAN_ADD,
    SET_VALUES,
    SYMMETRIC,
    OPERATIONS
} operation;

static const char *const names[OPERATIONS] = {"fill",  "random", "copy",  "scale", "axpby", "x*y",
                                              "1/x",   "dot",    "norm1", "norm2", "max",   "V'y",
                                              "y+=Vh", "plan",   "plan+", "set",   "sym"};

typedef struct {
    mps_context *context;
    operation timed;
    mps_vector x, y, ones, result;
    mps_vector basis, column, weights;
    mps_view inputs;
    mps_crs *matrix;
    mps_plan *plan;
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
    case UPDATE:
        return mps_vector_add_columns(context, one, &j->basis, &j->weights, mps_real(0),
                                      &j->column);
    case SET_VALUES:
        return mps_crs_set_values(j->matrix, &j->inputs);
    default:
        return mps_plan_assemble(j->plan, j->timed == PLAN_ADD ? MPS_PLAN_ADD : MPS_PLAN_REPLACE,
                                 &j->inputs, j->matrix);
    }
}

static void report(job *j, operation timed, double bytes, double rate) {
    j->timed = timed;
    printf(" %6.0f", 100 * bytes / rate / bench_time(j->context, run, j, BENCH_BUDGET));
}

/* Checks the 1-norm of the last member of a vector of one column. */
static void check_sum(const job *j, const mps_vector *vector, double expected) {
    double got = 0;
    mps_vector last;
    mps_vector result;
    const mps_view number = mps_view_of_array(MPS_FLOAT64, &got, 1, 1);
    bench_require(j->context, mps_vector_range(j->context, vector,
                                               vector->view.extent[MPS_MEMBERS] - 1, 1, &last));
    bench_require(j->context, mps_vector_borrow(j->context, &number, &result));
    bench_require(j->context, mps_vector_norm(j->context, MPS_NORM_1, &last, &result));
    if (!(fabs(got - expected) <= 1e-12 * expected))
        bench_fail("after %s, a sum is %.17g and not %.17g", names[j->timed], got, expected);
}

/* From the copy on, x and y hold ones. The basis is x, cut into columns one after another. */
static void time_blas(job *j, bench_bandwidth rate) {
    static const int passes[] = {1, 1, 2, 2, 3, 3, 2, 2, 1, 1, 1};
    const int64_t rows = j->x.view.extent[MPS_ROWS];
    const int64_t members = j->x.view.extent[MPS_MEMBERS];
    const double bytes = (double)(rows * members) * sizeof(double);
    for (operation timed = FILL; timed < DOTS; timed++) {
        report(j, timed, passes[timed] * bytes, timed < DOT ? rate.copy : rate.read);
        if (timed >= COPY)
            check_sum(j, timed < DOT ? &j->y : &j->result,
                      timed == NORM_MAX ? 1
                      : timed == NORM_2 ? sqrt((double)rows)
                                        : (double)rows);
    }
    const int64_t length = rows / BASIS;
    j->basis = j->x;
    j->column = j->y;
    j->basis.view.extent[MPS_ROWS] = j->column.view.extent[MPS_ROWS] = length;
    j->basis.view.extent[MPS_COLUMNS] = BASIS;
    j->basis.view.stride[MPS_COLUMNS] = length * members;
    report(j, DOTS, bytes / BASIS * (BASIS + 1), rate.read);
    report(j, UPDATE, bytes / BASIS * (BASIS + 2), rate.copy);
    check_sum(j, &j->column, (double)(BASIS * length * length));
}

/* The 64 triplets of each trilinear element of a cube, element by element. */
static mps_pattern element_triplets(mps_context *context, int side) {
    const int64_t count = (int64_t)64 * side * side * side;
    const int nodes = side + 1;
    int32_t *indices = bench_allocate(context, MPS_SPACE_HOST, 2 * count, sizeof *indices);
    for (int64_t k = 0; k < 2 * count; k++) {
        const int element = (int)(k % count / 64);
        const int corner = (int)(k < count ? k / 8 : k) % 8;
        indices[k] = ((element / side / side + corner / 4) * nodes + element / side % side +
                      corner / 2 % 2) *
                         nodes +
                     element % side + corner % 2;
    }
    const int64_t order = (int64_t)nodes * nodes * nodes;
    return (mps_pattern){order, order, count, .row_indices = indices,
                         .column_indices = indices + count};
}

/* Checks that every input arrived, by the sum of A 1. */
static void check_matrix(job *j, const mps_crs_info *info) {
    mps_vector from = j->x;
    mps_vector to = j->y;
    from.view.extent[MPS_ROWS] = to.view.extent[MPS_ROWS] = info->rows;
    bench_require(j->context, mps_crs_multiply(j->matrix, &from, &to));
    check_sum(j, &to, (double)info->inputs);
}

/* The inputs are the ones in x. A floor counts the inputs used, their map and the stored values. */
static void time_assembly(job *j, bench_bandwidth rate) {
    mps_context *context = j->context;
    const int64_t members = j->x.view.extent[MPS_MEMBERS];
    const mps_pattern triplets =
        element_triplets(context, (int)cbrt((double)j->x.view.extent[MPS_ROWS] / 64));
    mps_graph *graph = NULL;
    bench_require(context, mps_graph_create(context, &triplets, &graph));
    const mps_view_spec spec = {.rank = 2, .extent = {triplets.inputs, members}};
    bench_require(context, mps_view_borrow(context, &spec, j->x.view.data, &j->inputs));
    for (mps_form form = MPS_FORM_GENERAL; form <= MPS_FORM_SYMMETRIC; form++) {
        bench_require(context,
                      mps_crs_create(graph, members, &(mps_crs_options){.form = form}, &j->matrix));
        bench_require(context, mps_plan_create(j->matrix, &triplets, &j->plan));
        const mps_crs_info info = mps_crs_get_info(j->matrix);
        const double stored = (double)info.value_bytes;
        const double used = (double)triplets.inputs * (form == MPS_FORM_GENERAL ? 1 : 36.0 / 64);
        const double bytes =
            used * (double)(8 * members + 4) + stored * (1 + 0.5 / (double)members);
        report(j, form == MPS_FORM_GENERAL ? PLAN : SYMMETRIC, bytes, rate.copy);
        check_matrix(j, &info);
        if (form == MPS_FORM_GENERAL) {
            report(j, PLAN_ADD, bytes + stored, rate.copy);
            report(j, SET_VALUES, bytes, rate.copy);
            check_matrix(j, &info);
        }
        mps_plan_destroy(j->plan);
        mps_crs_destroy(j->matrix);
    }
    mps_graph_destroy(graph);
    mps_memory_free(context, (void *)triplets.row_indices);
}

static void time_members(mps_context *context, int64_t members, bench_bandwidth rate) {
    const bool on_gpu = mps_context_get_info(context).device == MPS_DEVICE_CUDA;
    const int64_t rows = ((on_gpu ? GPU_SCALARS : HOST_SCALARS) / members / 64 + 1) * 64 + BASIS;
    job j = {.context = context};
    mps_vector *const vectors[] = {&j.x, &j.y, &j.ones, &j.result, &j.weights};
    for (int k = 0; k < 5; k++)
        bench_require(context, mps_vector_create(context, NULL, MPS_FLOAT64, k < 2 ? rows : 1,
                                                 k == 4 ? BASIS : 1, members, vectors[k]));
    bench_require(context, mps_vector_fill(context, mps_real(1), &j.ones));
    printf("%7lld", (long long)members);
    time_blas(&j, rate);
    time_assembly(&j, rate);
    printf("\n");
    for (int k = 0; k < 5; k++)
        mps_vector_destroy(vectors[k]);
}

int main(int argc, char **argv) {
    static const int64_t counts[] = {1, 2, 3, 5, 12, 32, 33, 100, 1000, 100000};
    if (argc < 2)
        bench_fail("usage: %s host|cuda [threads [members ...]]", argv[0]);
    mps_context *context = bench_open(argv[1], argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0);
    const bench_bandwidth rate = bench_measure_bandwidth(context);
    printf("Percent of %.0f GB/s read, or %.0f GB/s copied\nmembers", rate.read / 1e9,
           rate.copy / 1e9);
    for (int k = 0; k < OPERATIONS; k++)
        printf(" %6s", names[k]);
    printf("\n");
    for (int k = 0; k < (argc > 3 ? argc - 3 : (int)(sizeof counts / sizeof *counts)); k++) {
        const int64_t members = argc > 3 ? strtoll(argv[3 + k], NULL, 10) : counts[k];
        if (members < 1)
            bench_fail("%s is not a count of members", argv[3 + k]);
        time_members(context, members, rate);
    }
    mps_context_destroy(context);
    return 0;
}
