/* What all of libmpsparse_mpi uses: agreement between ranks, buffers, and checks of vectors.
 *
 * The library links only to the core's public calls. From the core's own headers it takes the
 * macros and inline helpers, with their errors going through the public setter. */
#ifndef MPS_MPI_COMMON_H
#define MPS_MPI_COMMON_H

#include <mpsparse/distribution.h>
#include <mpsparse/mpi.h>

#define mps_set_error mps_context_set_error
#include "exec/view.h"

/* A number that all ranks must give alike. */
typedef struct mps_term {
    const char *name;
    int64_t value;
} mps_term;

enum {
    MPS_TERMS = 12 /* in one agreement, at most */
};

typedef struct mps_terms {
    mps_term each[MPS_TERMS];
} mps_terms;

/* Gives every rank the status and the message of the lowest one that failed, or else fails if a
 * term differs. `message` holds this rank's text, and gets the common one. */
mps_status mps_agree_in(mps_message *message, MPI_Comm comm, mps_status status,
                        const mps_terms *terms);

/* Likewise with the context's message. `terms` may be NULL. */
mps_status mps_agree_with(mps_context *context, MPI_Comm comm, mps_status status,
                          const mps_terms *terms);

/* The same, in a form that shows a static analyser that a rank's own failure is never lost. */
static inline mps_status mps_agree(mps_context *context, MPI_Comm comm, mps_status status,
                                   const mps_terms *terms) {
    const mps_status common = mps_agree_with(context, comm, status, terms);
    return common == MPS_SUCCESS ? status : common;
}

/* Not collective: fails unless MPI is running and `comm` is an intracommunicator. */
mps_status mps_comm_check(mps_context *context, MPI_Comm comm);
const char *mps_comm_fault(MPI_Comm comm);

/* Frees a communicator, unless it is null or MPI has ended. */
void mps_comm_free(MPI_Comm *comm);

/* The status of an MPI call, which under MPI's default handler never returns a failure. */
mps_status mps_mpi_status(mps_context *context, int code);

#define MPS_TRY_MPI(context, call) MPS_TRY(mps_mpi_status(context, call))

/* A buffer that only grows, and keeps no contents when it does. */
typedef struct mps_buffer {
    void *data;
    int64_t bytes;
    mps_space space;
} mps_buffer;

mps_status mps_buffer_reserve(mps_context *context, mps_space space, int64_t count, int64_t size,
                              mps_buffer *buffer);

/* A gapless [row][column][member] vector in a buffer, which grows if need be. */
mps_status mps_buffer_vector(mps_context *context, mps_space space, mps_dtype dtype, int64_t rows,
                             const int64_t *extent, mps_buffer *buffer, mps_vector *vector);

/* Checks that a caller's vector is well formed and where the context computes, with this type and
 * these rows. */
mps_status mps_check_part(mps_context *context, const char *name, const mps_vector *vector,
                          mps_dtype dtype, int64_t rows);

/* Checks x against the columns and members of y, and y against a matrix's members. */
mps_status mps_check_systems(mps_context *context, const mps_vector *x, const mps_vector *y,
                             int64_t members);

static inline int64_t mps_systems_in(const mps_vector *vector) {
    return vector->view.extent[MPS_COLUMNS] * vector->view.extent[MPS_MEMBERS];
}

static inline bool mps_has_gpu(const mps_context *context) {
    return mps_context_get_info(context).device == MPS_DEVICE_CUDA;
}

static inline mps_space mps_space_of(const mps_context *context) {
    return mps_has_gpu(context) ? MPS_SPACE_DEVICE : MPS_SPACE_HOST;
}

#endif
