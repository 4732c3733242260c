/* The host's loops for the usual input: members innermost, and stored as they are given.
 *
 * A sum's inputs lie far apart, in an order that the processor's prefetchers cannot follow. These
 * loops take them across several tiles at once, and ask for those of later sums ahead of time.
 * They are part of transfer.c, and use its functions. */
#ifndef MPS_CRS_KERNELS_SCATTER_HOST_H
#define MPS_CRS_KERNELS_SCATTER_HOST_H

enum {
    /* More tiles at once read longer runs of each input, but write more streams. */
    SCATTER_TILES = 8,
    /* The most members in one sweep: longer rows would be too much to fetch ahead. */
    SCATTER_LANES = SCATTER_TILES * (MPS_TILE_BYTES / sizeof(scalar)),
    /* The cache lines asked for ahead: enough to cover the latency, few enough to stay cached. */
    SCATTER_LINES_AHEAD = 128,
    /* Up to this many members have a loop of their own, at the cost of its code. */
    FEW_LANES = 7
};

typedef struct scatter_job {
    mps_lanes shape;
    const mps_transfer *transfer;
} scatter_job;

/* Neighbouring tiles that are alike, and their part of the inputs. */
typedef struct tile_run {
    const scalar *inputs;
    scalar *slots;
    int64_t stride; /* from one slot to the next */
    int tiles;
} tile_run;

KERNEL_INLINE const scalar *input_row(const mps_transfer *job, const scalar *inputs,
                                      int64_t source) {
    return inputs + input_of_source(job, source) * job->array.row_stride;
}

KERNEL_INLINE void fetch_ahead(const scalar *row, int lanes) {
    const int bytes = lanes * (int)sizeof(scalar);
    for (int byte = 0; byte < bytes; byte += MPS_CACHE_LINE)
        __builtin_prefetch((const char *)row + byte);
    /* The row need not start on a line, and a masked load waits for all the lines that it spans. */
    if (lanes > 1)
        pack_prefetch(row, (lanes > FEW_LANES ? mps_max(lanes, PACK_LANES) : lanes) - 1);
}

/* What `to` is to hold after one sum, of the sources from `begin` to `end`. */
KERNEL_INLINE pack sum_packs(const mps_transfer *job, const scalar *inputs, int64_t begin,
                             int64_t end, const scalar *to, int count) {
    pack total = pack_load(input_row(job, inputs, begin), count);
    for (int64_t k = begin + 1; k < end; k++)
        total = pack_add(total, pack_load(input_row(job, inputs, k), count));
    return job->scatter.adds ? pack_add(pack_load(to, count), total) : total;
}

/* Stores a sum without masks, which are slow on rows that lie closer together than a pack is wide.
 */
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

/* The last pack overlaps the one before: a masked load would wait for lines past the row's end. */
KERNEL_INLINE void sum_many(const mps_transfer *job, const scalar *inputs, int64_t begin,
                            int64_t end, scalar *to, int lanes) {
    if (lanes < PACK_LANES) {
        pack_store(to, sum_packs(job, inputs, begin, end, to, lanes), lanes);
        return;
    }
    const int last = lanes - PACK_LANES;
    const pack tail = sum_packs(job, inputs + last, begin, end, to + last, PACK_LANES);
    for (int lane = 0; lane < last; lane += PACK_LANES)
        pack_store(to + lane, sum_packs(job, inputs + lane, begin, end, to + lane, PACK_LANES),
                   PACK_LANES);
    pack_store(to + last, tail, PACK_LANES);
}

/* How many rows of this many lanes to ask for ahead. */
KERNEL_INLINE int64_t rows_ahead(int64_t lanes) {
    return mps_max(2, SCATTER_LINES_AHEAD /
                          mps_ceil_div(lanes * (int64_t)sizeof(scalar), MPS_CACHE_LINE));
}

/* Sums [sum, last) in tiles of `lanes` members. With `few`, that is a constant. */
KERNEL_INLINE void scatter_sums(const mps_transfer *job, int64_t sum, int64_t last, tile_run run,
                                int lanes, bool few) {
    const int tiles = few ? 1 : run.tiles;
    const int64_t ahead = rows_ahead((int64_t)tiles * lanes);
    const int64_t last_source = job->scatter.pairs ? 0 : first_source(job, (int32_t)last) - 1;
    for (; sum < last; sum++) {
        const int64_t later = mps_min(sum + ahead, last - 1);
        const int32_t entry = entry_of_sum(job, sum);
        const int64_t begin = first_source(job, entry);
        const int64_t end = first_source(job, entry + 1);
        if (job->scatter.pairs) {
            const int32_t next = entry_of_sum(job, later);
            for (int64_t k = first_source(job, next); k < first_source(job, next + 1); k++)
                fetch_ahead(input_row(job, run.inputs, k), tiles * lanes);
        } else {
            for (int64_t k = begin; k < end; k++)
                fetch_ahead(input_row(job, run.inputs, mps_min(k + 2 * ahead, last_source)),
                            tiles * lanes);
        }
        scalar *to = run.slots + slot_of_sum(job, sum) * run.stride;
        if (few) {
            sum_few(job, run.inputs, begin, end, (real *)to, lanes);
            continue;
        }
        for (int64_t tile = 0; tile < tiles; tile++) {
            const int64_t offset = tile * job->values.slots * run.stride;
            fetch_ahead(run.slots + offset + slot_of_sum(job, later) * run.stride, lanes);
            sum_many(job, run.inputs + tile * lanes, begin, end, to + offset, lanes);
        }
    }
}

KERNEL_INLINE void scatter_run(const mps_transfer *job, int64_t first, int64_t last, tile_run run,
                               int lanes) {
    switch (run.tiles == 1 ? lanes : 0) {
    case 1:
        scatter_sums(job, first, last, run, 1, true);
        break;
    case 2:
        scatter_sums(job, first, last, run, 2, true);
        break;
    case 3:
        scatter_sums(job, first, last, run, 3, true);
        break;
    case 4:
        scatter_sums(job, first, last, run, 4, true);
        break;
    case 5:
        scatter_sums(job, first, last, run, 5, true);
        break;
    case 6:
        scatter_sums(job, first, last, run, 6, true);
        break;
    case FEW_LANES:
        scatter_sums(job, first, last, run, FEW_LANES, true);
        break;
    default:
        scatter_sums(job, first, last, run, lanes, false);
    }
}

static void scatter_part(const void *opaque, int part, int parts) {
    const mps_lanes shape = ((const scatter_job *)opaque)->shape;
    const mps_transfer job = *((const scatter_job *)opaque)->transfer; /* no store can alias it */
    for (int64_t member = 0; member < shape.members;) {
        const mps_lane lane = mps_values_lane(&job.values, member);
        const int lanes = (int)mps_min(lane.count, SCATTER_LANES);
        const int64_t alike = lanes == job.values.width ? (shape.members - member) / lanes : 1;
        const tile_run run = {operand_at(&job.array, 0, 0, member),
                              (scalar *)job.values.data + lane.offset, lane.stride,
                              (int)mps_min(alike, SCATTER_TILES)};
        scatter_run(&job, mps_part_begin(shape.rows, parts, part),
                    mps_part_begin(shape.rows, parts, part + 1), run, lanes);
        member += (int64_t)run.tiles * lanes;
    }
}

/* Whether two rows of inputs are plainly each other's mirror images. */
KERNEL_INLINE bool rows_mirror(const scalar *a, const scalar *b, int lanes, bool conjugate) {
    if (lanes < PACK_LANES) {
        bool equal = true;
        for (int lane = 0; lane < lanes; lane++)
            equal &= scalar_re(a[lane]) == scalar_re(b[lane]) &&
                     scalar_im(a[lane]) == (conjugate ? -scalar_im(b[lane]) : scalar_im(b[lane]));
        return equal;
    }
    pack_mask equal = mask_first(PACK_LANES);
    for (int lane = 0; lane < lanes; lane += PACK_LANES) {
        const int at = (int)mps_min(lane, lanes - PACK_LANES);
        equal = mask_and(equal, pack_equal(pack_load(a + at, PACK_LANES),
                                           pack_conj_if(pack_load(b + at, PACK_LANES), conjugate)));
    }
    return !mask_any(mask_not(equal));
}

static void check_closely(const mps_transfer *job, int64_t slot, int64_t first, int lanes) {
    for (int lane = 0; lane < lanes; lane += PACK_LANES)
        check_pair(job, slot, first + lane, (int)mps_min(PACK_LANES, lanes - lane));
}

/* Each entry is one input, and neither of a pair need be there. */
KERNEL_INLINE void check_slots(const mps_transfer *job, int64_t slot, int64_t last, int64_t member,
                               int lanes) {
    const scalar *inputs = operand_at(&job->array, 0, 0, member);
    const int64_t ahead = rows_ahead(2 * (int64_t)lanes);
    for (; slot < last; slot++) {
        const mps_pair later = job->scatter.pairs[mps_min(slot + ahead, last - 1)];
        const mps_pair pair = job->scatter.pairs[slot];
        if ((later.lower | later.upper) >= 0) {
            fetch_ahead(input_row(job, inputs, later.lower), lanes);
            fetch_ahead(input_row(job, inputs, later.upper), lanes);
        }
        if ((pair.lower | pair.upper) < 0 ||
            !rows_mirror(input_row(job, inputs, pair.lower), input_row(job, inputs, pair.upper),
                         lanes, job->values.is_hermitian))
            check_closely(job, slot, member, lanes);
    }
}

static void check_part(const void *opaque, int part, int parts) {
    const mps_lanes shape = ((const scatter_job *)opaque)->shape;
    const mps_transfer job = *((const scatter_job *)opaque)->transfer;
    const int64_t first = mps_part_begin(shape.rows, parts, part);
    const int64_t last = mps_part_begin(shape.rows, parts, part + 1);
    if (shape.members == 1)
        check_slots(&job, first, last, 0, 1);
    else
        for (int64_t member = 0; member < shape.members; member += SCATTER_LANES)
            check_slots(&job, first, last, member,
                        (int)mps_min(SCATTER_LANES, shape.members - member));
}

static mps_status launch_rows(mps_context *context, const char *label, mps_host_body *part,
                              mps_lanes shape, const mps_transfer *job) {
    const int64_t bytes = 2 * shape.rows * shape.members * (int64_t)sizeof(scalar);
    if (bytes > 0)
        mps_host_launch(context, label, mps_host_parts(context, bytes), part,
                        &(scatter_job){shape, job});
    return MPS_SUCCESS;
}

static bool has_members_innermost(mps_lanes shape, const mps_transfer *job) {
    return job->array.member_stride == 1 || shape.members == 1;
}

static mps_status scatter_on_host(mps_context *context, mps_lanes shape, const mps_transfer *job) {
    const bool conjugates = SCALAR_IS_COMPLEX && job->values.is_hermitian;
    if (!has_members_innermost(shape, job) || job->values.is_narrow || conjugates)
        return write_sums(context, shape, job);
    return launch_rows(context, "scatter", scatter_part, shape, job);
}

static mps_status check_on_host(mps_context *context, mps_lanes shape, const mps_transfer *job) {
    if (!has_members_innermost(shape, job) || job->scatter.sources.offsets)
        return check_pairs(context, shape, job);
    return launch_rows(context, "check_mirrors", check_part, shape, job);
}

#endif
