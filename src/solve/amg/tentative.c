/* The tentative prolongator T, which reproduces the near-null space B from the coarse level's:
 * B = T B_coarse. On each aggregate that is a QR factorisation, by Gram-Schmidt run twice. */
#include "exec/copy.h"
#include "exec/launch.h"
#include "exec/view.h"
#include "solve/amg/coarsening.h"
#include <complex.h>
#include <math.h>

/* A vector of which less than this share is new on an aggregate gets a column of zeros there. */
#define DEPENDENT 1e-10

typedef struct {
    mps_csr nodes; /* of each aggregate */
    int block_size, vectors;
    double complex *fine, *coarse; /* B, which becomes T, and B_coarse */
} fitting;

/* The vectors' values in row `index` of an aggregate. */
static double complex *row_in(const fitting *job, int64_t aggregate, int64_t index) {
    const int64_t node =
        job->nodes.column_indices[job->nodes.row_offsets[aggregate] + index / job->block_size];
    return job->fine + (node * job->block_size + index % job->block_size) * job->vectors;
}

static int64_t rows_in(const fitting *job, int64_t aggregate) {
    const int64_t *span = &job->nodes.row_offsets[aggregate];
    return (span[1] - span[0]) * job->block_size;
}

static double complex dot(const fitting *job, int64_t aggregate, int first, int second) {
    double complex sum = 0;
    for (int64_t index = 0; index < rows_in(job, aggregate); index++) {
        const double complex *row = row_in(job, aggregate, index);
        sum += conj(row[first]) * row[second];
    }
    return sum;
}

/* Column `to` = keep times itself - share times column `from`. */
static void combine(const fitting *job, int64_t aggregate, int to, double keep, int from,
                    double complex share) {
    for (int64_t index = 0; index < rows_in(job, aggregate); index++) {
        double complex *row = row_in(job, aggregate, index);
        row[to] = keep * row[to] - share * row[from];
    }
}

static void factor_aggregate(const fitting *job, int64_t aggregate) {
    double complex *r = job->coarse + aggregate * job->vectors * job->vectors;
    for (int k = 0; k < job->vectors; k++) {
        const double before = sqrt(creal(dot(job, aggregate, k, k)));
        for (int turn = 0; turn < 2 * k; turn++) {
            const double complex share = dot(job, aggregate, turn % k, k);
            combine(job, aggregate, k, 1, turn % k, share);
            r[turn % k * job->vectors + k] += share;
        }
        const double after = sqrt(creal(dot(job, aggregate, k, k)));
        const bool is_new = after > DEPENDENT * before;
        r[k * job->vectors + k] = is_new ? after : 0;
        combine(job, aggregate, k, is_new ? 1 / after : 0, k, 0);
    }
}

static void factor_aggregates(const void *args, int part, int parts) {
    const fitting *job = args;
    const int64_t end = mps_part_begin(job->nodes.rows, parts, part + 1);
    for (int64_t aggregate = mps_part_begin(job->nodes.rows, parts, part); aggregate < end;
         aggregate++)
        factor_aggregate(job, aggregate);
}

/* Lists each aggregate's nodes, by transposing the pattern of each node's aggregate. */
static mps_status list_nodes(mps_context *context, const mps_aggregates *aggregates, int64_t nodes,
                             mps_csr *list) {
    int64_t *offsets = NULL;
    int32_t *columns = NULL;
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, nodes + 1, &offsets));
    MPS_TRY(MPS_TAKE(context, MPS_SPACE_HOST, nodes, &columns));
    offsets[0] = 0;
    for (int64_t node = 0; node < nodes; node++) {
        columns[offsets[node]] = aggregates->of_node[node];
        offsets[node + 1] = offsets[node] + (aggregates->of_node[node] >= 0);
    }
    int32_t *origin = NULL;
    MPS_TRY(mps_csr_transpose(
        context, &(mps_csr){nodes, aggregates->count, offsets[nodes], offsets, columns}, list,
        &origin));
    mps_memory_free(context, origin);
    return MPS_SUCCESS;
}

static mps_status factor_all(mps_context *context, const mps_couplings *couplings,
                             const mps_aggregates *aggregates, const mps_null_space *fine,
                             mps_complex128 **coarse) {
    const int64_t rows = couplings->csr.rows;
    const int64_t square = (int64_t)fine->count * fine->count;
    MPS_TRY(MPS_ALLOCATE_ZEROED(context, "near-null space", MPS_SPACE_HOST,
                                aggregates->count * square, coarse));
    fitting job = {.block_size = couplings->block_size,
                   .vectors = fine->count,
                   .fine = (double complex *)fine->values,
                   .coarse = (double complex *)*coarse};
    MPS_TRY(list_nodes(context, aggregates, rows / job.block_size, &job.nodes));
    mps_host_launch(context, "fit near-null space",
                    mps_host_parts(context, rows * square * (int64_t)sizeof **coarse),
                    factor_aggregates, &job);
    mps_csr_free(context, &job.nodes);
    return MPS_SUCCESS;
}

static mps_status store(mps_context *context, const mps_complex128 *values, int64_t count,
                        mps_dtype dtype, void **stored) {
    const size_t size = mps_dtype_size(dtype);
    MPS_TRY(
        mps_memory_allocate(context, "tentative prolongator", MPS_SPACE_HOST, count, size, stored));
    for (int64_t k = 0; k < count; k++)
        mps_scalar_write((char *)*stored + (size_t)k * size, dtype, values[k]);
    return mps_memory_move(context, "tentative prolongator", (size_t)count * size, stored);
}

/* A single vector is T itself, over a constant on the coarse level, which lumping preserves. */
mps_status mps_interpolation_fit(mps_context *context, const mps_couplings *couplings,
                                 const mps_aggregates *aggregates, mps_dtype dtype,
                                 mps_null_space *null_space, mps_interpolation *interpolation) {
    interpolation->vectors = null_space->count;
    if (!null_space->values)
        return MPS_SUCCESS;
    mps_complex128 *coarse = NULL;
    mps_status status = null_space->count > 1
                            ? factor_all(context, couplings, aggregates, null_space, &coarse)
                            : MPS_SUCCESS;
    if (status == MPS_SUCCESS)
        status = store(context, null_space->values, couplings->csr.rows * null_space->count, dtype,
                       &interpolation->tentative);
    mps_memory_free(context, null_space->values);
    null_space->values = coarse;
    return status;
}
