/* Swaps, the all-reduce, and the close at which failures meet. */
#include "mpi/link.h"
#include <limits.h>
#include <math.h>
#include <string.h>

enum {
    TAG_DATA,
    TAG_REFUSAL
};

mps_status mps_link_check(const mps_link *link) {
    if (link->is_open)
        return MPS_FAIL(link->context, MPS_ERROR_ARGUMENT,
                        "a collective call cannot come from a callback of a solve on its graph");
    return mps_comm_check(link->context, link->comm);
}

mps_status mps_link_agree(const mps_link *link, mps_status status, const mps_terms *terms) {
    MPS_TRY(mps_link_check(link));
    return mps_agree(link->context, link->comm, status, terms);
}

mps_status mps_link_open(mps_link *link, mps_status status, const mps_terms *terms, int64_t count,
                         int64_t size) {
    mps_context *context = link->context;
    MPS_TRY(mps_link_check(link));
    if (status == MPS_SUCCESS && count > INT_MAX / mps_max(size, 1))
        status = MPS_FAIL(context, MPS_ERROR_LIMIT,
                          "a message of %" PRId64 " x %" PRId64 " bytes is past the limit of 2 GiB",
                          count, size);
    if (status == MPS_SUCCESS)
        status = mps_buffer_reserve(context, MPS_SPACE_HOST, count, size, &link->inbox);
    link->is_refused = false;
    MPS_TRY(mps_agree(context, link->comm, status, terms));
    link->is_open = true;
    return MPS_SUCCESS;
}

static mps_status refuse_any_swap(mps_link *link) {
    int has_come = 0;
    MPI_Status letter;
    MPS_TRY_MPI(link->context,
                MPI_Iprobe(MPI_ANY_SOURCE, TAG_DATA, link->comm, &has_come, &letter));
    if (!has_come)
        return MPS_SUCCESS;
    return mps_mpi_status(link->context,
                          MPI_Sendrecv(NULL, 0, MPI_BYTE, letter.MPI_SOURCE, TAG_REFUSAL,
                                       link->inbox.data, (int)link->inbox.bytes, MPI_BYTE,
                                       letter.MPI_SOURCE, TAG_DATA, link->comm, MPI_STATUS_IGNORE));
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows no MPI_Test, nor fatal errors */
/* No swap of the next call can come here, since that call's open waits for this rank. */
mps_status mps_link_close(mps_link *link, mps_status status) {
    mps_context *context = link->context;
    int any_failed = status != MPS_SUCCESS || link->is_refused, have_all_come = 0;
    MPI_Request meeting;
    link->is_open = false;
    MPS_TRY_MPI(context, MPI_Iallreduce(MPI_IN_PLACE, &any_failed, 1, MPI_INT, MPI_MAX, link->comm,
                                        &meeting));
    while (!have_all_come) {
        MPS_TRY_MPI(context, MPI_Test(&meeting, &have_all_come, MPI_STATUS_IGNORE));
        if (!have_all_come)
            MPS_TRY(refuse_any_swap(link));
    }
    if (!any_failed)
        return MPS_SUCCESS;
    MPS_TRY(mps_agree(context, link->comm, link->is_refused ? MPS_SUCCESS : status, NULL));
    return MPS_FAIL(context, MPS_ERROR_ARGUMENT, "the ranks did not all do the same work");
}

static mps_status report_refusal(const mps_link *link) {
    return link->is_refused ? MPS_FAIL(link->context, MPS_ERROR_DEVICE, "another rank has failed")
                            : MPS_SUCCESS;
}

mps_status mps_link_start(mps_link *link, mps_swap swap, MPI_Request *requests) {
    MPS_TRY(report_refusal(link));
    MPS_TRY_MPI(link->context, MPI_Irecv(swap.received, swap.received_bytes, MPI_BYTE, swap.rank,
                                         MPI_ANY_TAG, link->comm, &requests[0]));
    return mps_mpi_status(link->context, MPI_Isend(swap.sent, swap.sent_bytes, MPI_BYTE, swap.rank,
                                                   TAG_DATA, link->comm, &requests[1]));
}

mps_status mps_link_finish(mps_link *link, int swaps, MPI_Request *requests) {
    for (MPI_Request *pair = requests; pair < requests + 2 * (ptrdiff_t)swaps; pair += 2) {
        MPI_Status letters[2];
        MPS_TRY_MPI(link->context, MPI_Waitall(2, pair, letters));
        link->is_refused |= letters[0].MPI_TAG == TAG_REFUSAL;
    }
    return report_refusal(link);
}

/* Totals as real numbers: the first `sums` are added, and the rest are maxima. */
typedef struct reals {
    void *data;
    bool are_double;
    int64_t sums, count;
} reals;

static int bytes_of(reals totals) {
    return (int)(totals.count * (int64_t)(totals.are_double ? sizeof(double) : sizeof(float)));
}

static double joined(double a, double b, bool is_sum) {
    if (is_sum)
        return a + b;
    return a > b || isnan(a) ? a : b;
}

static mps_status swap_totals(mps_link *link, int rank, reals totals) {
    MPI_Request requests[2];
    const mps_swap swap = {rank, totals.data, link->inbox.data, bytes_of(totals), bytes_of(totals)};
    MPS_TRY(mps_link_start(link, swap, requests));
    return mps_link_finish(link, 1, requests);
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static mps_status join_with(mps_link *link, int rank, reals totals) {
    MPS_TRY(swap_totals(link, rank, totals));
    double *doubles = totals.data;
    float *floats = totals.data;
    const void *theirs = link->inbox.data;
    if (totals.are_double)
        for (int64_t k = 0; k < totals.count; k++)
            doubles[k] = joined(doubles[k], ((const double *)theirs)[k], k < totals.sums);
    else
        for (int64_t k = 0; k < totals.count; k++)
            floats[k] = (float)joined(floats[k], ((const float *)theirs)[k], k < totals.sums);
    return MPS_SUCCESS;
}

/* Recursive doubling among the first power of two of ranks. Each further rank hands its terms to
 * one of those beforehand, and gets the totals from it afterwards. */
mps_status mps_link_all_reduce_host(mps_link *link, mps_dtype dtype, void *totals, int64_t sums,
                                    int64_t maxima) {
    const int64_t parts = mps_is_complex(dtype) ? 2 : 1;
    const reals all = {totals, mps_is_double(dtype), parts * sums, parts * (sums + maxima)};
    if (sums + maxima > link->inbox.bytes / (int64_t)mps_dtype_size(dtype))
        return MPS_FAIL(link->context, MPS_ERROR_LIMIT,
                        "an all-reduce of %" PRId64 " scalars was not foreseen", sums + maxima);
    link->traffic.all_reduces++;
    const int core = (int)mps_power_of_two(link->size + 1) / 2, twin = link->rank ^ core;
    if (link->rank >= core) {
        MPS_TRY(swap_totals(link, twin, all));
        MPS_TRY(swap_totals(link, twin, all));
        memcpy(totals, link->inbox.data, (size_t)bytes_of(all));
        return MPS_SUCCESS;
    }
    if (twin < link->size)
        MPS_TRY(join_with(link, twin, all));
    for (int bit = 1; bit < core; bit *= 2)
        MPS_TRY(join_with(link, link->rank ^ bit, all));
    return twin < link->size ? swap_totals(link, twin, all) : MPS_SUCCESS;
}

mps_status mps_link_all_reduce(void *state, mps_context *context, mps_dtype dtype, void *totals,
                               int64_t sums, int64_t maxima) {
    mps_link *link = state;
    if (!mps_has_gpu(context) || link->size == 1)
        return mps_link_all_reduce_host(link, dtype, totals, sums, maxima);
    const size_t bytes = (size_t)(sums + maxima) * mps_dtype_size(dtype);
    MPS_TRY(mps_buffer_reserve(context, MPS_SPACE_PINNED, (int64_t)bytes, 1, &link->totals));
    void *pinned = link->totals.data;
    MPS_TRY(mps_memory_copy(context, pinned, MPS_SPACE_PINNED, totals, MPS_SPACE_DEVICE, bytes));
    MPS_TRY(mps_link_all_reduce_host(link, dtype, pinned, sums, maxima));
    return mps_memory_copy(context, totals, MPS_SPACE_DEVICE, pinned, MPS_SPACE_PINNED, bytes);
}

void mps_link_destroy(mps_link *link) {
    mps_comm_free(&link->comm);
    mps_memory_free(link->context, link->inbox.data);
    mps_memory_free(link->context, link->totals.data);
}
