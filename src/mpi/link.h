/* The messages of products and solves, which any rank may abandon at any point.
 *
 * Between a link's open and its close, all traffic is swaps: two ranks each send the other one
 * message. A rank that fails goes straight to the close, where it answers whatever it is sent with
 * a refusal. Whoever gets one gives up and does the same, until all ranks are there. So a failure
 * cannot deadlock, and an iteration pays nothing for that.
 *
 * This is why the all-reduce is made of swaps too. That also gives every rank the same bits, on
 * which their decisions rest, and which MPI_Allreduce does not promise. */
#ifndef MPS_MPI_LINK_H
#define MPS_MPI_LINK_H

#include "mpi/common.h"

typedef struct mps_link {
    mps_context *context;
    MPI_Comm comm; /* the link's own */
    int rank, size;
    bool is_open, is_refused;
    mps_buffer inbox;  /* on the host, for any one message */
    mps_buffer totals; /* pinned, for those of a GPU */
    mps_mpi_traffic traffic;
} mps_link;

typedef struct mps_swap {
    int rank;
    const void *sent;
    void *received;
    int sent_bytes, received_bytes;
} mps_swap;

/* Not collective: fails unless a collective call can begin, with MPI running and the link closed.
 */
mps_status mps_link_check(const mps_link *link);

/* mps_agree, after that check. */
mps_status mps_link_agree(const mps_link *link, mps_status status, const mps_terms *terms);

/* Agrees on `status` and the terms, and makes room for messages of up to `count` x `size` bytes.
 * Only a link that has opened may swap, and it must be closed. */
mps_status mps_link_open(mps_link *link, mps_status status, const mps_terms *terms, int64_t count,
                         int64_t size);

/* Returns the first failure of any rank since the open. */
mps_status mps_link_close(mps_link *link, mps_status status);

/* Starts a swap, on two requests. */
mps_status mps_link_start(mps_link *link, mps_swap swap, MPI_Request *requests);

/* Waits for a number of swaps, and fails if one was refused. */
mps_status mps_link_finish(mps_link *link, int swaps, MPI_Request *requests);

/* The all-reduce of an mps_distribution, whose state is the link. The second is for the host. */
mps_status mps_link_all_reduce(void *state, mps_context *context, mps_dtype dtype, void *totals,
                               int64_t sums, int64_t maxima);
mps_status mps_link_all_reduce_host(mps_link *link, mps_dtype dtype, void *totals, int64_t sums,
                                    int64_t maxima);

void mps_link_destroy(mps_link *link);

#endif
