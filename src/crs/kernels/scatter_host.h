/* The host's loop for the usual scatter: members innermost, and stored as they are given.
 *
 * A sum's inputs lie far apart, in an order that the processor's prefetchers cannot follow. This
 * loop takes them across several tiles at once, and asks for those of later sums ahead of time.
 * It is part of transfer.c, and uses its functions. */
#ifndef MPS_CRS_KERNELS_SCATTER_HOST_H
#define MPS_CRS_KERNELS_SCATTER_HOST_H

enum {
    /* More tiles at once read longer runs of each input, but write more streams. */
    SCATTER_TILES = 8,
    /* The cache lines asked for ahead: enough to cover the latency, few enough to stay cached. */
    SCATTER_LINES_AHEAD = 128
};

typedef struct scatter_job {
    mps_step shape;
    const mps_transfer *transfer;
} scatter_job;

KERNEL_INLINE const scalar *input_row(const mps_transfer *job, const scalar *inputs,
                                      int64_t source) {
    const int32_t *list = job->scatter.sources.list;
    return inputs + (list ? list[source] : source) * job->array.row_stride;
}

/* Sums [sum, last) of `tiles` tiles, from `first_tile` on. */
KERNEL_INLINE void scatter_sums(const mps_transfer *job, int64_t sum, int64_t last,
                                int64_t first_tile, int tiles, int lanes) {
    const scalar *inputs = operand_at(&job->array, 0, first_tile, 0);
    const int bytes = tiles * lanes * (int)sizeof(scalar);
    const int64_t ahead = mps_max(2, SCATTER_LINES_AHEAD / mps_ceil_div(bytes, MPS_CACHE_LINE));
    for (; sum < last; sum++) {
        const int32_t later = entry_of_sum(job, mps_min(sum + ahead, last - 1));
        for (int64_t k = first_source(job, later); k < first_source(job, later + 1); k++)
            for (int byte = 0; byte < bytes; byte += MPS_CACHE_LINE)
                __builtin_prefetch((const char *)input_row(job, inputs, k) + byte);
        const int32_t entry = entry_of_sum(job, sum);
        const int64_t begin = first_source(job, entry);
        const int64_t end = first_source(job, entry + 1);
        for (int tile = 0; tile < tiles; tile++) {
            const step_at at = {sum, first_tile + tile, 0, lanes};
            scalar *to = (scalar *)job->values.data + target_of_sum(job, at);
            for (int lane = 0; lane < lanes; lane += PACK_LANES) {
                const int count = (int)mps_min(PACK_LANES, lanes - lane);
                const scalar *from = inputs + (int64_t)tile * lanes + lane;
                pack total = pack_load(input_row(job, from, begin), count);
                for (int64_t k = begin + 1; k < end; k++)
                    total = pack_add(total, pack_load(input_row(job, from, k), count));
                if (job->scatter.adds)
                    total = pack_add(pack_load(to + lane, count), total);
                pack_store(to + lane, total, count);
            }
        }
    }
}

static void scatter_part(const void *opaque, int part, int parts) {
    const mps_step shape = ((const scatter_job *)opaque)->shape;
    const mps_transfer job = *((const scatter_job *)opaque)->transfer; /* no store can alias it */
    const int64_t first = mps_part_begin(shape.rows, parts, part);
    const int64_t last = mps_part_begin(shape.rows, parts, part + 1);
    if (shape.columns == 1 && shape.members == 1) /* the constants make this a scalar loop */
        scatter_sums(&job, first, last, 0, 1, 1);
    else if (shape.columns == 1 && shape.members <= PACK_LANES)
        scatter_sums(&job, first, last, 0, 1, (int)shape.members);
    else
        for (int64_t tile = 0; tile < shape.columns; tile += SCATTER_TILES)
            scatter_sums(&job, first, last, tile, (int)mps_min(SCATTER_TILES, shape.columns - tile),
                         (int)shape.members);
}

static mps_status scatter_on_host(mps_context *context, mps_step shape, const mps_transfer *job) {
    /* Borrowed values are one tile of any width, which would be too much to fetch ahead. */
    const bool is_wide = shape.members * (int64_t)sizeof(scalar) > STEP_PANEL_BYTES;
    if (job->array.member_stride != 1 || job->values.is_narrow || job->values.is_hermitian ||
        is_wide)
        return set_values(context, shape, job);
    const int64_t bytes = 2 * shape.rows * shape.columns * shape.members * (int64_t)sizeof(scalar);
    mps_host_launch(context, "scatter", mps_host_parts(context, bytes), scatter_part,
                    &(scatter_job){shape, job});
    return MPS_SUCCESS;
}

#endif
