/* Systems that every rank holds whole, as the serial reference, and also shares with the others.
 * Linking this starts MPI before main and ends it afterwards. */
#ifndef MPS_TESTS_MPI_RANKS_H
#define MPS_TESTS_MPI_RANKS_H

#include "support/data.h"
#include <mpsparse/mpi.h>

extern int rank, ranks;

/* Opens a case: the ranks may outnumber the cores. */
void use_one_thread(void);

typedef enum sharing {
    EVEN,
    UNEVEN,
    WITH_EMPTY_RANKS, /* the first and third */
    SHARINGS
} sharing;

mps_mpi_run share_of(sharing how, int64_t count);

typedef enum system_kind {
    RANDOM,    /* rows x columns, with any couplings between ranks and with repeated inputs */
    DIFFUSION, /* five points on a grid `columns` wide, Hermitian and definite */
    DRIFT      /* the same with a drift, and so not symmetric */
} system_kind;

typedef struct system_spec {
    system_kind kind;
    int64_t rows, columns, members;
    mps_dtype dtype;
    mps_form form;
    sharing how;
    mps_mpi_transport transport;
} system_spec;

typedef struct shared_system {
    mps_mpi_run rows, columns;
    int64_t *offsets, *indices; /* of the whole */
    mps_complex128 *values;
    mps_pattern own_pattern;
    mps_view own_values;
    mps_crs *whole;
    mps_mpi_graph *graph;
    mps_mpi_crs *matrix;
} shared_system;

shared_system open_system(system_spec spec);
void close_system(shared_system *system);

/* The same on all ranks. */
mps_vector random_vector(mps_dtype dtype, int64_t rows, int64_t columns, int64_t members,
                         uint64_t seed);

/* A new vector with a run of the rows of `whole`. */
mps_vector part_of(const mps_vector *whole, mps_mpi_run run);

bool equals_part(const mps_vector *part, const mps_vector *whole, mps_mpi_run run,
                 double tolerance);

bool is_same_on_all_ranks(const void *data, size_t bytes);

#endif
