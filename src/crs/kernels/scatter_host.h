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
    SCATTER_LINES_AHEAD = 128,
    /* Up to this many members have a loop of their own, at the cost of its code. */
    FEW_LANES = 7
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

KERNEL_INLINE scalar *target_row(const mps_transfer *job, int64_t sum, int64_t tile) {
    return (scalar *)job->values.data + target_of_sum(job, (step_at){sum, tile, 0, 0});
}

KERNEL_INLINE void fetch_ahead(const scalar *row, int lanes) {
    const int bytes = lanes * (int)sizeof(scalar);
    for (int byte = 0; byte < bytes; byte += MPS_CACHE_LINE)
        __builtin_prefetch((const char *)row + byte);
    if (lanes > FEW_LANES) /* the row need not start on a line */
        __builtin_prefetch(row + lanes - 1);
}

/* One sum, of the sources from `begin` to `end`. */
KERNEL_INLINE void sum_packs(const mps_transfer *job, const scalar *inputs, int64_t begin,
                             int64_t end, scalar *to, int count) {
    pack total = pack_load(input_row(job, inputs, begin), count);
    for (int64_t k = begin + 1; k < end; k++)
        total = pack_add(total, pack_load(input_row(job, inputs, k), count));
    pack_store(to, job->scatter.adds ? pack_add(pack_load(to, count), total) : total, count);
}

/* Likewise without masks, which are slow on rows that lie closer together than a pack is wide. */
KERNEL_INLINE void sum_few(const mps_transfer *job, const scalar *inputs, int64_t begin,
                           int64_t end, real *to, int lanes) {
    real total[FEW_LANES * SCALAR_REALS];
    for (int part = 0; part < lanes * SCALAR_REALS; part++)
        total[part] = ((const real *)input_row(job, inputs, begin))[part];
    for (int64_t k = begin + 1; k < end; k++)
        for (int part = 0; part < lanes * SCALAR_REALS; part++)
            total[part] += ((const real *)input_row(job, inputs, k))[part];
    for (int part = 0; part < lanes * SCALAR_REALS; part++)
        to[part] = job->scatter.adds ? to[part] + total[part] : total[part];
}

/* Sums [sum, last) of `tiles` tiles, from `first_tile` on. With `few`, `lanes` is a constant. */
KERNEL_INLINE void scatter_sums(const mps_transfer *job, int64_t sum, int64_t last,
                                int64_t first_tile, int tiles, int lanes, bool few) {
    const scalar *inputs = operand_at(&job->array, 0, first_tile, 0);
    const int64_t lines = mps_ceil_div((int64_t)sizeof(scalar) * tiles * lanes, MPS_CACHE_LINE);
    const int64_t ahead = mps_max(2, SCATTER_LINES_AHEAD / lines);
    for (; sum < last; sum++) {
        const int64_t later = mps_min(sum + ahead, last - 1);
        const int32_t later_entry = entry_of_sum(job, later);
        for (int64_t k = first_source(job, later_entry); k < first_source(job, later_entry + 1);
             k++)
            fetch_ahead(input_row(job, inputs, k), tiles * lanes);
        const int32_t entry = entry_of_sum(job, sum);
        const int64_t begin = first_source(job, entry);
        const int64_t end = first_source(job, entry + 1);
        for (int tile = 0; tile < tiles; tile++) {
            fetch_ahead(target_row(job, later, first_tile + tile), lanes);
            const scalar *from = inputs + (int64_t)tile * lanes;
            scalar *to = target_row(job, sum, first_tile + tile);
            if (few) {
                sum_few(job, from, begin, end, (real *)to, lanes);
                continue;
            }
            int lane = 0;
            for (; lane + PACK_LANES <= lanes; lane += PACK_LANES)
                sum_packs(job, from + lane, begin, end, to + lane, PACK_LANES);
            if (lane < lanes)
                sum_packs(job, from + lane, begin, end, to + lane, lanes - lane);
        }
    }
}

static void scatter_part(const void *opaque, int part, int parts) {
    const mps_step shape = ((const scatter_job *)opaque)->shape;
    const mps_transfer job = *((const scatter_job *)opaque)->transfer; /* no store can alias it */
    const int64_t first = mps_part_begin(shape.rows, parts, part);
    const int64_t last = mps_part_begin(shape.rows, parts, part + 1);
    switch (shape.columns == 1 ? shape.members : 0) {
    case 1:
        scatter_sums(&job, first, last, 0, 1, 1, true);
        break;
    case 2:
        scatter_sums(&job, first, last, 0, 1, 2, true);
        break;
    case 3:
        scatter_sums(&job, first, last, 0, 1, 3, true);
        break;
    case 4:
        scatter_sums(&job, first, last, 0, 1, 4, true);
        break;
    case 5:
        scatter_sums(&job, first, last, 0, 1, 5, true);
        break;
    case 6:
        scatter_sums(&job, first, last, 0, 1, 6, true);
        break;
    case FEW_LANES:
        scatter_sums(&job, first, last, 0, 1, FEW_LANES, true);
        break;
    default:
        for (int64_t tile = 0; tile < shape.columns; tile += SCATTER_TILES)
            scatter_sums(&job, first, last, tile, (int)mps_min(SCATTER_TILES, shape.columns - tile),
                         (int)shape.members, false);
    }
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
