/* A few large aggregates, by recursive bisection along breadth-first orders. */
#include "mpi/schwarz.h"
#include <string.h>

enum {
    QUEUED = -1
};

/* A part is a run of `order`, and its rows bear the number of its first aggregate. */
typedef struct bisection {
    const mps_csr *csr;
    int32_t *labels, *order, *queue;
} bisection;

/* Reorders a part by distance from its last row. Rows that are cut off from it come after. */
static void order_by_distance(const bisection *job, int32_t *part, int64_t rows, int32_t label) {
    const mps_csr *csr = job->csr;
    int64_t tail = 0, seed = rows - 1;
    for (int64_t head = 0; head < rows; head++) {
        if (head == tail) {
            while (job->labels[part[seed]] == QUEUED)
                seed--;
            job->labels[part[seed]] = QUEUED;
            job->queue[tail++] = part[seed];
        }
        const int64_t *offsets = csr->row_offsets + job->queue[head];
        for (int64_t entry = offsets[0]; entry < offsets[1]; entry++) {
            const int32_t next = csr->column_indices[entry];
            if (job->labels[next] == label) {
                job->labels[next] = QUEUED;
                job->queue[tail++] = next;
            }
        }
    }
    memcpy(part, job->queue, (size_t)rows * sizeof *part);
    for (int64_t k = 0; k < rows; k++)
        job->labels[part[k]] = label;
}

/* The second search starts where the first ended, at one end of the part's longest extent. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of `count` */
static void bisect(const bisection *job, int32_t *part, int64_t rows, int32_t label, int count) {
    if (count == 1)
        return;
    order_by_distance(job, part, rows, label);
    order_by_distance(job, part, rows, label);
    const int half = count / 2;
    const int64_t cut = rows * half / count;
    for (int64_t k = cut; k < rows; k++)
        job->labels[part[k]] = label + half;
    bisect(job, part, cut, label, half);
    bisect(job, part + cut, rows - cut, label + half, count - half);
}

mps_status mps_aggregate_rows(mps_context *context, const mps_csr *csr, int count,
                              int32_t *aggregates) {
    bisection job = {.csr = csr, .labels = aggregates};
    MPS_TRY(MPS_ALLOCATE(context, "aggregates", MPS_SPACE_HOST, 2 * csr->rows, &job.order));
    job.queue = job.order + csr->rows;
    for (int32_t row = 0; row < csr->rows; row++) {
        aggregates[row] = 0;
        job.order[row] = row;
    }
    bisect(&job, job.order, csr->rows, 0, count);
    mps_memory_free(context, job.order);
    return MPS_SUCCESS;
}
