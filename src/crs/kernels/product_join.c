/* Adds up the partial sums of long rows. */
#include "crs/kernels/product_result.h"

KERNEL_INLINE void join_partials_body(const mps_product *job, int64_t index, int64_t member,
                                      int count) {
    const mps_run join = job->runs.list[index];
    for (int column = 0; column < job->columns; column++) {
        const scalar *partial = operand_at(&job->partials, join.begin, column, member);
        pack sum = pack_zero();
        for (int k = 0; k < join.length; k++)
            sum = pack_add(sum, pack_load(partial + k * job->partials.row_stride, count));
        product_store(job, join.target, column, member, sum, count);
    }
}
MPS_LANES_KERNEL(join_partials, mps_product)

MPS_KERNEL_TABLE(mps_join_kernels) = {join_partials};
