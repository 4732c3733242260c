/* Workloads assembled from Q1 elements on a grid of side^dim interior nodes. Each cell's element
 * matrix is scaled by a log-normal field, one field a member. */
#include "workloads/generator.h"
#include <math.h>
#include <string.h>

enum {
    MOST_AXES = 3,
    MOST_CORNERS = 8,
    MOST_NEIGHBOURS = 27,
    MODES = 12, /* of the field's cosine series */
    WAVES = 4   /* a mode has fewer half-waves than this along each axis */
};

typedef struct {
    int dim;
    double drift[MOST_AXES];
    double roughness; /* the power to which the field is raised */
} equation;

static const equation *equation_of(const bench_workload *workload) {
    static const equation diffusion3d = {3, {0}, 1}, diffusion2d = {2, {0}, 1},
                          collision = {2, {0.8, -0.5}, 0.3};
    if (workload->generator == &bench_collision)
        return &collision;
    return workload->generator == &bench_diffusion3d ? &diffusion3d : &diffusion2d;
}

static int64_t power(int64_t base, int exponent) {
    return exponent ? base * power(base, exponent - 1) : 1;
}

/* A node's 3^dim neighbours in increasing order, with -1 for those on the boundary. Axis 0 varies
 * fastest, here as in the numbers of nodes, cells and corners. */
static void list_neighbours(int dim, int64_t side, int64_t node, int64_t *neighbours) {
    neighbours[0] = node;
    for (int64_t axis = 0, count = 1, step = 1; axis < dim; axis++, count *= 3, step *= side) {
        const int64_t place = node / step % side;
        for (int64_t k = 0; k < count; k++) {
            const int64_t centre = neighbours[k];
            neighbours[k] = centre >= 0 && place > 0 ? centre - step : -1;
            neighbours[count + k] = centre;
            neighbours[2 * count + k] = centre >= 0 && place < side - 1 ? centre + step : -1;
        }
    }
}

static void make_graph(bench_workload *workload, const char *name) {
    const int dim = equation_of(workload)->dim;
    if (pow(3.0 * (double)workload->size, dim) > MPS_MAX_COUNT)
        bench_fail("%s is too large at that size", name);
    mps_context *context = workload->context;
    const int64_t rows = power(workload->size, dim), stencil = power(3, dim);
    int64_t *offsets = bench_allocate(context, MPS_SPACE_HOST, rows + 1, sizeof *offsets);
    int32_t *columns = bench_allocate(context, MPS_SPACE_HOST, rows * stencil, sizeof *columns);
    int64_t entries = offsets[0] = 0;
    for (int64_t row = 0; row < rows; row++) {
        int64_t neighbours[MOST_NEIGHBOURS] = {0};
        list_neighbours(dim, workload->size, row, neighbours);
        for (int k = 0; k < stencil; k++)
            if (neighbours[k] >= 0)
                columns[entries++] = (int32_t)neighbours[k];
        offsets[row + 1] = entries;
    }
    bench_adopt_pattern(workload, rows, offsets, columns);
}

/* How the cell at whose corner a the row's node stands couples it to corner b. */
typedef struct {
    double weight;
    int neighbour;
} coupling;

/* The weight is a sum over axes of a tensor product: the 1-D operator there, the mass elsewhere. */
static coupling couple(const equation *pde, int a, int b) {
    coupling result = {0, 0};
    for (int axis = 0; axis < pde->dim; axis++) {
        const int i = a >> axis & 1, j = b >> axis & 1;
        double term = (i == j ? 1 : -1) + pde->drift[axis] * (j - 0.5);
        for (int other = 0; other < pde->dim; other++)
            if (other != axis)
                term *= (a ^ b) >> other & 1 ? 1.0 / 6 : 2.0 / 6;
        result.weight += term;
        result.neighbour += (int)power(3, axis) * (1 + j - i);
    }
    return result;
}

/* Normal amplitudes (modes, members) by the Box-Muller transform, falling off with the mode. */
static mps_view draw_amplitudes(mps_context *context, double roughness, int64_t members) {
    mps_view amplitudes = bench_host_array(context, MPS_FLOAT64, MODES, members);
#pragma omp parallel for
    for (int mode = 0; mode < MODES; mode++)
        for (int64_t s = 0; s < members; s++)
            ((double *)amplitudes.data)[mode * members + s] =
                roughness * sqrt(-2 * log(bench_uniform(DRAW_RADII, mode, s, 1, 0)) / (mode + 1)) *
                cos(bench_uniform(DRAW_ANGLES, mode, s, 0, 2 * M_PI));
    return amplitudes;
}

/* The exponential of a random cosine series at the cells' centres: (cells, members). */
static mps_view draw_field(const bench_workload *workload, int64_t members) {
    const equation *pde = equation_of(workload);
    const int64_t side = workload->size + 1, cells = power(side, pde->dim);
    mps_view amplitudes = draw_amplitudes(workload->context, pde->roughness, members);
    mps_view field = bench_host_array(workload->context, MPS_FLOAT64, cells, members);
#pragma omp parallel for
    for (int64_t cell = 0; cell < cells; cell++) {
        double cosines[MOST_AXES][WAVES], *kappa = (double *)field.data + cell * members;
        for (int axis = 0; axis < pde->dim; axis++)
            for (int wave = 0; wave < WAVES; wave++)
                cosines[axis][wave] = cos(
                    M_PI * wave * ((double)(cell / power(side, axis) % side) + 0.5) / (double)side);
        memset(kappa, 0, (size_t)members * sizeof *kappa);
        for (int mode = 0; mode < MODES; mode++) {
            double shape = 1;
            for (int axis = 0; axis < pde->dim; axis++)
                shape *= cosines[axis][(int)bench_uniform(DRAW_WAVES, mode, axis, 0, WAVES)];
            for (int64_t s = 0; s < members; s++)
                kappa[s] += shape * ((double *)amplitudes.data)[mode * members + s];
        }
        for (int64_t s = 0; s < members; s++)
            kappa[s] = exp(kappa[s]);
    }
    mps_view_destroy(&amplitudes);
    return field;
}

typedef struct {
    const bench_workload *workload;
    int dim;
    coupling couplings[MOST_CORNERS][MOST_CORNERS];
    mps_view field;
} assembly;

/* The cell that has `node` at that corner. */
static int64_t cell_of(int dim, int64_t side, int64_t node, int corner) {
    int64_t cell = 0;
    for (int axis = 0; axis < dim; axis++, node /= side)
        cell += (node % side + 1 - (corner >> axis & 1)) * power(side + 1, axis);
    return cell;
}

/* Entries (i, j) and (j, i) add the same cells in the same order, so they round alike. */
static void assemble_row(const assembly *job, int64_t row, int64_t members, double *values) {
    const int64_t side = job->workload->size;
    int64_t neighbours[MOST_NEIGHBOURS] = {0};
    double *sums[MOST_NEIGHBOURS] = {0}, *next = values;
    list_neighbours(job->dim, side, row, neighbours);
    for (int k = 0; k < power(3, job->dim); k++)
        if (neighbours[k] >= 0) {
            sums[k] = next;
            next += members;
        }
    memset(values, 0, (size_t)(next - values) * sizeof *values);
    for (int a = 0; a < 1 << job->dim; a++) {
        const double *kappa = (double *)job->field.data + cell_of(job->dim, side, row, a) * members;
        for (int b = 0; b < 1 << job->dim; b++) {
            const coupling link = job->couplings[a][b];
            double *sum = sums[link.neighbour];
            for (int64_t s = 0; s < (sum ? members : 0); s++)
                sum[s] += link.weight * kappa[s];
        }
    }
}

static void assemble(const bench_workload *workload, int64_t members, double *values) {
    const equation *pde = equation_of(workload);
    assembly job = {.workload = workload, .dim = pde->dim, .field = draw_field(workload, members)};
    for (int a = 0; a < 1 << pde->dim; a++)
        for (int b = 0; b < 1 << pde->dim; b++)
            job.couplings[a][b] = couple(pde, a, b);
#pragma omp parallel for
    for (int64_t row = 0; row < workload->csr.rows; row++)
        assemble_row(&job, row, members, values + workload->csr.row_offsets[row] * members);
    mps_view_destroy(&job.field);
}

/* I + dt A, with a time step for each member. */
static void assemble_step(const bench_workload *workload, int64_t members, double *values) {
    const mps_csr *csr = &workload->csr;
    mps_view steps = bench_time_steps(workload->context, members);
    const double *dt = steps.data;
    assemble(workload, members, values);
#pragma omp parallel for
    for (int64_t row = 0; row < csr->rows; row++)
        for (int64_t entry = csr->row_offsets[row]; entry < csr->row_offsets[row + 1]; entry++) {
            const double identity = csr->column_indices[entry] == row;
            for (int64_t s = 0; s < members; s++)
                values[entry * members + s] = identity + dt[s] * values[entry * members + s];
        }
    mps_view_destroy(&steps);
}

static void unit_load(const bench_workload *workload, int64_t members, double *rhs) {
    const double load = pow((double)workload->size + 1, -2);
    bench_fill_uniform(DRAW_RHS, workload->csr.rows, members, load, load, rhs);
}

const bench_generator bench_diffusion3d = {"diffusion3d", 64,       true,
                                           make_graph,    assemble, unit_load};
const bench_generator bench_diffusion2d = {"diffusion2d", 512,      true,
                                           make_graph,    assemble, unit_load};
const bench_generator bench_collision = {"collision",     32, false, make_graph, assemble_step,
                                         bench_random_rhs};
