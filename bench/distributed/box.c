/* Builds a rank's box of the grid, and times collective calls. */
#include "distributed/box.h"
#include <math.h>
#include <stdlib.h>
#include <time.h>

enum {
    STENCIL = 27,
    SAMPLES = 9
};

static const double batch_seconds = 5e-3;

box_grid box_grid_for(int ranks, int side, bool is_of_whole) {
    box_grid grid = {{1, 1, 1}, {side, side, side}};
    for (int cut = 0; 1 << cut < ranks; cut++) {
        grid.boxes[2 - cut % 3] *= 2;
        grid.nodes[2 - cut % 3] /= is_of_whole ? 2 : 1;
    }
    return grid;
}

box_grid box_grid_joined(box_grid grid) {
    for (int axis = 0; axis < 3; axis++) {
        grid.nodes[axis] *= grid.boxes[axis];
        grid.boxes[axis] = 1;
    }
    return grid;
}

static int64_t rows_of(const box_grid *grid) {
    return (int64_t)grid->nodes[0] * grid->nodes[1] * grid->nodes[2];
}

/* The global number of one of a row's 27 neighbours, or -1 outside the grid. */
static int64_t neighbour_of(const box_grid *grid, int rank, int row, int step) {
    int box = 0, node = 0;
    for (int axis = 0, box_stride = 1, node_stride = 1; axis < 3; axis++, step /= 3) {
        const int boxes = grid->boxes[axis], nodes = grid->nodes[axis];
        const int place = rank % boxes * nodes + row % nodes + step % 3 - 1;
        if (place < 0 || place >= boxes * nodes)
            return -1;
        box += place / nodes * box_stride;
        node += place % nodes * node_stride;
        rank /= boxes, row /= nodes, box_stride *= boxes, node_stride *= nodes;
    }
    return box * rows_of(grid) + node;
}

mps_vector box_vector(mps_context *context, int64_t rows, int64_t members) {
    mps_vector vector;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bench_require(context,
                  mps_vector_create(context, "box", MPS_FLOAT64, rows, 1, members, &vector));
    bench_require(context, mps_vector_fill_random(context, (uint64_t)rank, &vector));
    return vector;
}

static void fill_matrix(box_system *system, const mps_view *values, int64_t members) {
    mps_context *context = system->context;
    bench_require(context, mps_mpi_crs_create(system->graph, members, NULL, &system->matrix));
    bench_require(context, mps_mpi_crs_set_values(system->matrix, values));
    const mps_mpi_blocks blocks = mps_mpi_crs_get_blocks(system->matrix);
    mps_vector factors = box_vector(context, 1, members);
    bench_require(context, mps_vector_fill_random(context, 0, &factors));
    bench_require(context, mps_crs_scale(blocks.own, mps_per_member(&factors)));
    bench_require(context, mps_crs_scale(blocks.border, mps_per_member(&factors)));
    mps_vector_destroy(&factors);
}

box_system box_open(mps_context *context, MPI_Comm comm, box_grid grid, int64_t members) {
    box_system system = {.context = context};
    const int64_t rows = rows_of(&grid);
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    int64_t *offsets = bench_allocate(context, MPS_SPACE_HOST, rows + 1, sizeof *offsets);
    int64_t *columns = bench_allocate(context, MPS_SPACE_HOST, rows * STENCIL, sizeof *columns);
    double *values = bench_allocate(context, MPS_SPACE_HOST, rows * STENCIL, sizeof *values);
    int64_t inputs = offsets[0] = 0;
    for (int row = 0; row < rows; row++) {
        for (int step = 0; step < STENCIL; step++) {
            columns[inputs] = neighbour_of(&grid, rank, row, step);
            values[inputs] = step == STENCIL / 2 ? STENCIL - 1 : -1;
            inputs += columns[inputs] >= 0;
        }
        offsets[row + 1] = inputs;
    }
    const mps_pattern pattern = {rows,    rows,         inputs,       offsets, NULL,
                                 columns, MPS_INDEX_64, MPS_INDEX_64, 0};
    bench_require(context,
                  mps_mpi_graph_create(context, comm, &pattern, MPS_TRANSPORT_AUTO, &system.graph));
    if (members > 0) {
        const mps_view view = mps_view_of_array(MPS_FLOAT64, values, inputs, 1);
        fill_matrix(&system, &view, members);
        system.x = box_vector(context, rows, members);
        system.y = box_vector(context, rows, members);
    }
    mps_memory_free(context, offsets);
    mps_memory_free(context, columns);
    mps_memory_free(context, values);
    return system;
}

void box_close(box_system *system) {
    mps_vector_destroy(&system->x);
    mps_vector_destroy(&system->y);
    mps_mpi_crs_destroy(system->matrix);
    mps_mpi_graph_destroy(system->graph);
}

static double time_calls(mps_context *context, MPI_Comm comm, bench_call *call, void *state,
                         int calls) {
    MPI_Barrier(comm);
    const double start = MPI_Wtime();
    for (int k = 0; k < calls; k++)
        bench_require(context, call(state));
    bench_require(context, mps_context_fence(context));
    double seconds = (MPI_Wtime() - start) / calls;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, comm);
    return seconds;
}

double box_time(mps_context *context, MPI_Comm comm, bench_call *call, void *state) {
    bench_require(context, call(state));
    const double first = time_calls(context, comm, call, state, 1);
    const int calls = (int)ceil(batch_seconds / fmax(first, 1e-6));
    const int count = first > BENCH_BUDGET ? 3 : SAMPLES;
    double samples[SAMPLES];
    for (int k = 0; k < count; k++)
        samples[k] = time_calls(context, comm, call, state, calls);
    return bench_median(samples, count);
}

void box_rest(void) {
    MPI_Request meeting;
    int have_all_come = 0;
    MPI_Ibarrier(MPI_COMM_WORLD, &meeting);
    while (MPI_Test(&meeting, &have_all_come, MPI_STATUS_IGNORE), !have_all_come)
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
}
