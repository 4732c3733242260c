/* The library as its own peer: a separate product for each member, on contiguous arrays. */
#include "product/peer.h"

typedef struct {
    mps_crs *matrix;
    mps_vector x, y;
} single;

/* Borrows one member of a view whose last axis is the members'. */
static mps_view member_of(mps_view view, int64_t member) {
    const int axis = view.rank - 1;
    view.data =
        (char *)view.data + member * view.stride[axis] * (int64_t)mps_dtype_size(view.dtype);
    view.extent[axis] = view.stride[axis] = 1;
    view.owned = false;
    return view;
}

static bool prepare(product_operands *job) {
    const int64_t members = job->values.extent[1];
    single *singles = bench_allocate(job->context, MPS_SPACE_HOST, members, sizeof *singles);
    for (int64_t s = 0; s < members; s++) {
        const mps_view values = member_of(job->values, s);
        singles[s] = (single){.x = {member_of(job->x, s)}, .y = {member_of(job->y, s)}};
        bench_require(job->context, mps_crs_borrow(job->graph, &values, &singles[s].matrix));
    }
    job->state = singles;
    return job->op == MPS_OP_NONE;
}

static mps_status multiply(void *state) {
    const product_operands *job = state;
    const single *singles = job->state;
    mps_status status = MPS_SUCCESS;
    for (int64_t s = 0; s < job->values.extent[1] && status == MPS_SUCCESS; s++)
        status = mps_crs_multiply(singles[s].matrix, &singles[s].x, &singles[s].y);
    return status;
}

static void release(product_operands *job) {
    single *singles = job->state;
    for (int64_t s = 0; s < job->values.extent[1]; s++)
        mps_crs_destroy(singles[s].matrix);
    mps_memory_free(job->context, singles);
}

const product_peer product_member_loop = {.name = "member loop",
                                          .members_outermost = true,
                                          .variants = 1,
                                          .prepare = prepare,
                                          .multiply = multiply,
                                          .release = release};
