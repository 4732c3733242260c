/* Adds up the partial sums of long rows. */
#include "crs/kernels/product_result.h"

/* Loads in flight: a join is a short launch, whose time is all latency. */
enum {
    BATCH = 16
};

KERNEL_INLINE void join_partials_body(const mps_product *job, int64_t index, int64_t member,
                                      int count) {
    const mps_run join = job->runs.list[index];
    for (int column = 0; column < job->columns; column++) {
        const scalar *partial = operand_at(&job->partials, join.begin, column, member);
        pack sum = pack_zero();
        for (int first = 0; first < join.length; first += BATCH) {
            pack batch[BATCH];
            for (int k = 0; k < BATCH; k++)
                batch[k] = first + k < join.length
                               ? pack_load(partial + (first + k) * job->partials.row_stride, count)
                               : pack_zero();
            for (int k = 0; k < BATCH; k++)
                sum = pack_add(sum, batch[k]);
        }
        product_store(job, join.target, column, member, sum, count);
    }
}
MPS_LANES_KERNEL(join_partials, mps_product)

MPS_KERNEL_TABLE(mps_join_kernels) = {join_partials};
