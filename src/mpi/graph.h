/* The inside of a distributed graph and matrix. */
#ifndef MPS_MPI_GRAPH_H
#define MPS_MPI_GRAPH_H

#include "mpi/link.h"

/* A rank's entries are in its own columns, or on its border with the others'. */
enum {
    MPS_OWN,
    MPS_BORDER,
    MPS_BLOCKS
};

/* The two ends of a halo: own columns that others need, and the others' that this rank needs. */
typedef enum mps_end {
    MPS_EXPORTS,
    MPS_GHOSTS,
    MPS_ENDS
} mps_end;

/* If one rank is another's neighbour, the reverse holds too, though one run may be empty. */
typedef struct mps_neighbour {
    int rank;
    mps_mpi_run runs[MPS_ENDS];
} mps_neighbour;

typedef struct mps_halo {
    int neighbours;
    mps_neighbour *list;
    MPI_Request *requests;
    int64_t rows[MPS_ENDS], longest_run;
    int32_t *exports; /* on the host, neighbour by neighbour */
    mps_row_map *export_map;
    bool is_staged;
    mps_buffer packed[MPS_ENDS], pinned[MPS_ENDS];
} mps_halo;

struct mps_mpi_graph {
    mps_link link;
    int64_t references;
    mps_mpi_graph_info info; /* owns its arrays; the traffic is the link's */
    int64_t inputs, most_rows;
    bool is_square;                /* on every rank */
    mps_graph *blocks[MPS_BLOCKS]; /* each picks its values out of all the caller's inputs */
    mps_row_map *border_map;
    mps_halo halo;
    mps_buffer border_rows;
};

struct mps_mpi_crs {
    mps_mpi_graph *graph;
    int64_t references;
    mps_dtype dtype;
    int64_t members;
    mps_crs *blocks[MPS_BLOCKS];
    /* For A Z and Z^T A, whose columns or rows are the coarse ones in both blocks. A product then
     * takes the whole of a coarse vector, or gives this rank's terms of one. */
    bool has_coarse_rows, has_coarse_columns;
};

/* Not collective: checks the pattern, and makes the blocks, the ghosts and the border. */
mps_status mps_graph_split(mps_mpi_graph *graph, const mps_pattern *pattern);

/* Finds who holds the ghosts, from each rank's first column, and tells them. */
mps_status mps_halo_plan(mps_mpi_graph *graph, const int64_t *first_columns);
void mps_halo_destroy(mps_context *context, mps_halo *halo);

/* Starts sending one end's rows, of `row_bytes` each, to the other end. MPI must reach both. */
mps_status mps_halo_post(mps_mpi_graph *graph, mps_end from, void *const ends[MPS_ENDS],
                         int64_t row_bytes);

/* An exchange in an open link: take vectors for both ends, with the type, columns and members of
 * `like`; fill one; start; and finish, even if the work in between gave a failed `status`. */
mps_status mps_halo_take(mps_mpi_graph *graph, const mps_vector *like, mps_vector ends[MPS_ENDS]);
mps_status mps_halo_start(mps_mpi_graph *graph, mps_end from, const mps_vector ends[MPS_ENDS]);
mps_status mps_halo_finish(mps_mpi_graph *graph, mps_end from, const mps_vector ends[MPS_ENDS],
                           mps_status status);

/* y = alpha op(A) x + beta y, or else the product of moduli, on members from `first` on. */
typedef struct mps_mpi_product {
    mps_op op;
    int64_t first;
    mps_coefficient alpha, beta;
    bool takes_moduli;
    mps_join join;
} mps_mpi_product;

/* Runs it on checked vectors, in an open link. */
mps_status mps_mpi_product_run(const mps_mpi_crs *matrix, mps_mpi_product product,
                               const mps_vector *x, const mps_vector *y);

#endif
