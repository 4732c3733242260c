/* The distributed benchmark's ensemble and its clock. Each rank holds one box of a 3-D grid with
 * the 27-point Laplacian, which each member scales by a factor of its own. */
#ifndef BENCH_DISTRIBUTED_BOX_H
#define BENCH_DISTRIBUTED_BOX_H

#include "timing.h"
#include <mpsparse/mpi.h>

/* Nodes are numbered box by box, and axis 0 varies fastest. */
typedef struct box_grid {
    int boxes[3], nodes[3]; /* along each axis; the nodes are those of one box */
} box_grid;

/* Boxes with this side, or else a whole cube with it, for a power of two of ranks. */
box_grid box_grid_for(int ranks, int side, bool is_of_whole);

/* The same nodes in one box. */
box_grid box_grid_joined(box_grid grid);

typedef struct box_system {
    mps_context *context;
    mps_mpi_graph *graph;
    mps_mpi_crs *matrix;
    mps_vector x, y; /* random */
} box_system;

/* With no members, only the graph is made. */
box_system box_open(mps_context *context, MPI_Comm comm, box_grid grid, int64_t members);
void box_close(box_system *system);

mps_vector box_vector(mps_context *context, int64_t rows, int64_t members);

/* The median seconds of a warm collective call, each timed on the slowest rank. */
double box_time(mps_context *context, MPI_Comm comm, bench_call *call, void *state);

/* Waits for all ranks asleep, so that those with work have the cores. */
void box_rest(void);

#endif
