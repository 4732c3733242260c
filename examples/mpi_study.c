/* A study on any number of ranks: solves -div(k grad u) = 1 on the unit cube, by finite
 * differences, for samples of the log-normal k of diffusion.h, and gives the mean and the variance
 * of u.
 *
 *     mpiexec -n RANKS mpi_study [host|cuda] [groups] [cells along an axis] [samples]
 *
 * The ranks form equal groups. The groups share out the samples, and a group's ranks the rows. */
#include "diffusion.h"
#include "example.h"
#include <mpsparse/mpi.h>

enum {
    ROW_LENGTH = 7
};

/* This rank's rows of its group's members. */
typedef struct part {
    int cells;
    mps_mpi_run rows, members;
    double *xi; /* (sample, term), for all samples */
    int64_t inputs, *offsets, *columns;
    double *values; /* (input, member) */
} part;

/* Adds k at x to one input of each member, with a sign. */
static void add_coefficient(const part *own, const double *x, double sign, int64_t input) {
    double modes[DIFFUSION_TERMS];
    for (int term = 0; term < DIFFUSION_TERMS; term++) {
        modes[term] = 1;
        for (int axis = 0; axis < 3; axis++)
            modes[term] *= diffusion_wave(side_of(term, axis), x[axis]);
    }
    for (int64_t member = 0; member < own->members.count; member++) {
        const double *xi = own->xi + (own->members.first + member) * DIFFUSION_TERMS;
        double log_k = 0;
        for (int term = 0; term < DIFFUSION_TERMS; term++)
            log_k += xi[term] * modes[term];
        own->values[input * own->members.count + member] += sign * exp(log_k);
    }
}

/* Each edge of a node adds its k to the diagonal, and couples the node to the one at its end. */
static void assemble_row(part *own, int64_t row) {
    const int side = own->cells - 1;
    const int64_t diagonal = own->inputs++, strides[3] = {1, side, (int64_t)side * side};
    int node[3];
    locate_cell(side, (int)row, node);
    own->columns[diagonal] = row;
    for (int edge = 0; edge < ROW_LENGTH - 1; edge++) {
        const int along = edge / 2, step = edge % 2 ? 1 : -1;
        double middle[3];
        for (int axis = 0; axis < 3; axis++)
            middle[axis] = (node[axis] + 1 + (axis == along ? 0.5 * step : 0)) / own->cells;
        add_coefficient(own, middle, 1, diagonal);
        if (node[along] + step >= 0 && node[along] + step < side) {
            own->columns[own->inputs] = row + step * strides[along];
            add_coefficient(own, middle, -1, own->inputs++);
        }
    }
}

static void *zeros(mps_context *context, int64_t count, size_t size) {
    void *block = NULL;
    require(context, mps_memory_allocate(context, "study", MPS_SPACE_HOST, count, size, &block));
    return memset(block, 0, (size_t)count * size);
}

static mps_mpi_crs *assemble(mps_context *context, MPI_Comm comm, part own, int64_t samples) {
    const int64_t rows = own.rows.count, members = own.members.count;
    own.xi = zeros(context, samples * DIFFUSION_TERMS, sizeof *own.xi);
    own.offsets = zeros(context, rows + 1, sizeof *own.offsets);
    own.columns = zeros(context, rows * ROW_LENGTH, sizeof *own.columns);
    own.values = zeros(context, rows * ROW_LENGTH * members, sizeof *own.values);
    draw_normals(1, own.xi, samples * DIFFUSION_TERMS);
    for (int64_t row = 0; row < rows; row++) {
        assemble_row(&own, own.rows.first + row);
        own.offsets[row + 1] = own.inputs;
    }

    const mps_pattern pattern = {.rows = rows,
                                 .columns = rows,
                                 .inputs = own.inputs,
                                 .row_offsets = own.offsets,
                                 .column_indices = own.columns,
                                 .row_width = MPS_INDEX_64,
                                 .column_width = MPS_INDEX_64};
    const mps_view values = mps_view_of_array(MPS_FLOAT64, own.values, own.inputs, members);
    const mps_crs_options storage = {.form = MPS_FORM_SYMMETRIC};
    mps_mpi_graph *graph = NULL;
    mps_mpi_crs *matrix = NULL;
    require(context, mps_mpi_graph_create(context, comm, &pattern, MPS_TRANSPORT_AUTO, &graph));
    require(context, mps_mpi_crs_create(graph, members, &storage, &matrix));
    require(context, mps_mpi_crs_set_values(matrix, &values));

    mps_mpi_graph_destroy(graph);
    void *arrays[] = {own.xi, own.offsets, own.columns, own.values};
    for (int k = 0; k < 4; k++)
        mps_memory_free(context, arrays[k]);
    return matrix;
}

/* The rank that holds the cube's centre speaks for it. */
static void print_centre(mps_context *context, part own, const mps_vector *moments) {
    const int64_t side = own.cells - 1, row = side / 2 * (1 + side + side * side) - own.rows.first;
    if (own.members.first > 0 || row < 0 || row >= own.rows.count)
        return;
    double values[2];
    for (int k = 0; k < 2; k++)
        require(context, mps_memory_copy(context, &values[k], MPS_SPACE_HOST,
                                         (double *)moments[k].view.data + row,
                                         moments[k].view.space, sizeof *values));
    printf("at the centre, u has the mean %.6g and the variance %.6g\n", values[0], values[1]);
}

static void study(mps_context *context, int groups, int cells, int64_t samples) {
    mps_mpi_grid grid;
    require(context, mps_mpi_grid_create(context, MPI_COMM_WORLD, groups, &grid));
    const part own = {.cells = cells,
                      .rows = mps_mpi_share(grid.rows, (int64_t)pow(cells - 1, 3)),
                      .members = mps_mpi_share(grid.members, samples)};
    mps_mpi_crs *matrix = assemble(context, grid.rows, own, samples);
    mps_vector vectors[4], *u = &vectors[0], *load = &vectors[1], *moments = &vectors[2];
    for (int k = 0; k < 4; k++)
        require(context, mps_vector_create(context, "field", MPS_FLOAT64, own.rows.count, 1,
                                           k == 0 ? own.members.count : 1, &vectors[k]));
    require(context, mps_vector_fill(context, mps_real(pow(cells, -2)), load));

    const mps_solver_options options = {.precond = MPS_PRECOND_AMG, .rtol = 1e-10};
    mps_mpi_solver *solver = NULL;
    mps_solve_report report;
    require(context, mps_mpi_solver_create(matrix, &options, NULL, &solver));
    require(context, mps_mpi_solver_solve(solver, load, u, NULL, &report));
    require(context, mps_mpi_vector_moments(context, grid.members, u, 1, &moments[0], &moments[1]));

    if (own.rows.first == 0 && own.members.first == 0)
        printf("the first sample took %d iterations\n", report.iterations[0]);
    print_centre(context, own, moments);
    for (int k = 0; k < 4; k++)
        mps_vector_destroy(&vectors[k]);
    mps_mpi_solver_destroy(solver);
    mps_mpi_crs_destroy(matrix);
    mps_mpi_grid_destroy(&grid);
}

static int run(int argc, char **argv) {
    const long groups = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    const long cells = argc > 3 ? strtol(argv[3], NULL, 10) : 16;
    const long samples = argc > 4 ? strtol(argv[4], NULL, 10) : 64;
    if (groups < 1 || cells < 2 || cells > 1000 || samples <= groups || samples > MPS_MAX_COUNT) {
        fprintf(stderr, "usage: %s [host|cuda] [groups] [cells, 2 to 1000] [samples > groups]\n",
                argv[0]);
        return EXIT_FAILURE;
    }
    const bool on_gpu = argc > 1 && strcmp(argv[1], "cuda") == 0;
    const mps_context_options options = {.device = on_gpu ? MPS_DEVICE_CUDA : MPS_DEVICE_CPU};
    mps_context *context = NULL;
    mps_message why;
    const mps_status status = mps_mpi_context_create(MPI_COMM_WORLD, &options, &context, &why);
    if (status != MPS_SUCCESS) {
        fprintf(stderr, "%s\n", why.text);
        return status == MPS_ERROR_NO_DEVICE ? 77 : EXIT_FAILURE;
    }
    study(context, (int)groups, (int)cells, samples);
    mps_context_destroy(context);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    int threading = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    const int status = run(argc, argv);
    MPI_Finalize();
    return status;
}
