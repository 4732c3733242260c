/* Assembly, new values and operations on whole matrices, as a table of rates (rates.h). The pattern
 * is that of trilinear elements on a cube, and every floor is held against the copy rate.
 *
 *     plan, plan+   a plan that replaces, and one that adds
 *     set, set'     all entries from (entries, members), and from (members, entries)
 *     get           all entries into (entries, members)
 *     s...          the same on symmetric storage, where set checks the two triangles */
#include "rates.h"
#include <math.h>

typedef enum {
    PLAN,
    PLAN_ADD,
    SET,
    SET_TURNED,
    GET,
    SCALE,
    ADD,
    IDENTITY_MINUS,
    SIDES,
    DIAGONAL,
    SHIFT,
    OPERATIONS,
    SYMMETRIC_OPERATIONS = GET + 1
} operation;

static const char *const names[OPERATIONS + SYMMETRIC_OPERATIONS] = {
    "plan",  "plan+", "set",   "set'",  "get",    "scale", "add",   "I-gJ",
    "sides", "diag",  "shift", "splan", "splan+", "sset",  "sset'", "sget"};

typedef struct {
    operation timed;
    mps_vector ones, each, side, output; /* `each` has one row, and `side` one for each node */
    mps_crs *matrix, *other;
    mps_crs_info info;
    mps_plan *plan;
} job;

/* A vector's memory as an array (rows, members). */
static mps_view array_over(const job *j, const mps_vector *vector, int64_t rows, bool turned) {
    const mps_view_spec spec = {.dtype = j->info.dtype,
                                .rank = 2,
                                .extent = {rows, j->info.members},
                                .layout = turned ? MPS_LAYOUT_LEFT : MPS_LAYOUT_RIGHT};
    mps_view array;
    bench_require(j->info.context,
                  mps_view_borrow(j->info.context, &spec, vector->view.data, &array));
    return array;
}

static mps_status run(void *state) {
    const job *j = state;
    const mps_coefficient one = mps_per_member(&j->each);
    const mps_view array =
        array_over(j, j->timed == GET ? &j->output : &j->ones,
                   j->timed <= PLAN_ADD ? j->info.inputs : j->info.entries, j->timed == SET_TURNED);
    mps_vector diagonal = j->output;
    diagonal.view.extent[MPS_ROWS] = j->info.rows;
    switch (j->timed) {
    case PLAN:
        return mps_plan_assemble(j->plan, MPS_PLAN_REPLACE, &array, j->matrix);
    case PLAN_ADD:
        return mps_plan_assemble(j->plan, MPS_PLAN_ADD, &array, j->matrix);
    case SET:
    case SET_TURNED:
        return mps_crs_set_members(j->matrix, 0, MPS_ORDER_ENTRIES, &array);
    case GET:
        return mps_crs_get_members(j->matrix, 0, &array);
    case SCALE:
        return mps_crs_scale(j->matrix, one);
    case ADD:
        return mps_crs_add(one, j->other, one, j->matrix);
    case IDENTITY_MINUS:
        return mps_crs_identity_minus(one, j->matrix, j->other);
    case SIDES:
        return mps_crs_scale_sides(j->matrix, &j->side, &j->side);
    case DIAGONAL:
        return mps_crs_get_diagonal(j->matrix, &diagonal);
    default:
        return mps_crs_shift(j->other, one);
    }
}

/* What a call must read and write: values, and the indices that it cannot do without. */
static double bytes_of(const job *j) {
    const mps_crs_info *info = &j->info;
    const double row = (double)info->members * (double)mps_dtype_size(info->dtype);
    const double stored = (double)info->value_bytes;
    const double used = (double)info->inputs * (info->form == MPS_FORM_GENERAL ? 1 : 36.0 / 64);
    const double assembly = used * (row + 4) + stored * (1 + 4 / row);
    const double entries = (double)info->entries * row;
    const double vector = (double)info->rows * row;
    const double diagonal = (double)info->rows * fmax(row, 64); /* in whole cache lines */
    const double mirrors = info->form == MPS_FORM_GENERAL ? 0 : 4 * (double)info->entries;
    const double bytes[OPERATIONS] = {
        [PLAN] = assembly,
        [PLAN_ADD] = assembly + stored,
        [SET] = entries + stored + mirrors,
        [SET_TURNED] = entries + stored + mirrors,
        [GET] = entries + stored + mirrors,
        [SCALE] = 2 * stored,
        [ADD] = 3 * stored,
        [IDENTITY_MINUS] = 2 * stored,
        [SIDES] = 2 * stored + vector + (double)info->index_bytes,
        [DIAGONAL] = diagonal + vector,
        [SHIFT] = 2 * diagonal,
    };
    return bytes[j->timed];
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

/* Checks the sum of A 1. A plan puts a one there for each input, and later calls for each entry. */
static void check_matrix(const bench_line *line, const job *j) {
    mps_vector product = j->output;
    product.view.extent[MPS_ROWS] = j->info.rows;
    bench_require(line->context, mps_crs_multiply(j->matrix, &j->side, &product));
    bench_check_sum(line, names[j->timed], &product,
                    (double)(j->timed == PLAN ? j->info.inputs : j->info.entries));
}

static void time_form(const bench_line *line, job *j, mps_graph *graph, const mps_pattern *triplets,
                      mps_form form) {
    mps_context *context = line->context;
    const mps_crs_options options = {.dtype = line->dtype, .form = form};
    bench_require(context, mps_crs_create(graph, line->members, &options, &j->matrix));
    bench_require(context, mps_crs_create(graph, line->members, &options, &j->other));
    bench_require(context, mps_plan_create(j->matrix, triplets, &j->plan));
    j->info = mps_crs_get_info(j->matrix);
    const operation end = form == MPS_FORM_GENERAL ? OPERATIONS : SYMMETRIC_OPERATIONS;
    const char *const *headings = form == MPS_FORM_GENERAL ? names : names + OPERATIONS;
    for (j->timed = PLAN; j->timed < end; j->timed++) {
        bench_report(line, headings[j->timed], run, j, bytes_of(j) / line->rate.copy);
        if (j->timed != PLAN_ADD)
            check_matrix(line, j);
    }
    mps_plan_destroy(j->plan);
    mps_crs_destroy(j->other);
    mps_crs_destroy(j->matrix);
}

static void measure(const bench_line *line) {
    enum {
        MOST_ELEMENTS = 64 * 64 * 64 /* bounds the time spent on sorting triplets */
    };
    mps_context *context = line->context;
    const int side = (int)fmax(1, cbrt(fmin((double)line->rows / 32, MOST_ELEMENTS)) + 1e-9);
    const mps_pattern triplets = element_triplets(context, side);
    mps_graph *graph = NULL;
    bench_require(context, mps_graph_create(context, &triplets, &graph));
    job j = {.ones = bench_ones(line, triplets.inputs, 1),
             .each = bench_ones(line, 1, 1),
             .side = bench_ones(line, triplets.rows, 1),
             .output = bench_ones(line, mps_graph_get_csr(graph, MPS_SPACE_HOST).entries, 1)};
    time_form(line, &j, graph, &triplets, MPS_FORM_GENERAL);
    time_form(line, &j, graph, &triplets, MPS_FORM_SYMMETRIC);
    mps_vector *const vectors[] = {&j.ones, &j.each, &j.side, &j.output};
    for (int k = 0; k < 4; k++)
        mps_vector_destroy(vectors[k]);
    mps_graph_destroy(graph);
    mps_memory_free(context, (void *)triplets.row_indices);
}

int main(int argc, char **argv) {
    return bench_rates(argc, argv, names, OPERATIONS + SYMMETRIC_OPERATIONS, measure);
}
