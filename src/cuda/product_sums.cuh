/* The inner loops of the CUDA product: one thread's share of one run's sum, for each form.
 *
 * Items go in batches, all of whose loads start before any is used. That keeps enough bytes in
 * flight to cover the latency of memory. */
#ifndef MPS_CUDA_PRODUCT_SUMS_CUH
#define MPS_CUDA_PRODUCT_SUMS_CUH

#include "crs/accessor.h"
#include "crs/kernels/product_result.h"
#include "cuda/packet.cuh"

/* The compile-time shape of a thread's work: PACKETS packets of members, for COLUMNS columns, in
 * batches of BATCH items. With 32-bit strides an address takes one instruction rather than five. */
template <bool is_wide, int packets, int columns, int batch, typename stride_type = int32_t>
struct thread_shape {
    static constexpr bool WIDE = is_wide;
    static constexpr int LANES = is_wide ? PACKET_BYTES / (int)sizeof(scalar) : 1;
    static constexpr int PACKETS = packets, COLUMNS = columns, BATCH = batch;
    typedef stride_type stride;
    typedef packet<scalar, LANES, is_wide> scalars;
    typedef scalars sums[columns][packets];
};

/* Items first, first + step, ... of a run, for these packets and columns. A packet past the last
 * member, or a column past the last, repeats an earlier one and is not stored. */
template <typename shape> struct thread_work {
    mps_run run;
    unsigned first, step;
    int members[shape::PACKETS];
    int columns[shape::COLUMNS];
};

/* A packet's place in each row of an array. */
template <typename shape> struct strip {
    const char *origin;
    typename shape::stride bytes;

    template <typename type, bool read_once> __device__ type load(int32_t row) const {
        return packet_load<type, read_once>(address_of(origin, row, bytes));
    }
};

template <typename shape, typename element>
KERNEL_INLINE strip<shape> strip_at(const element *origin, int64_t stride) {
    return {(const char *)origin, (typename shape::stride)(stride * (int64_t)sizeof(element))};
}

template <typename shape>
KERNEL_INLINE strip<shape> strip_of_x(const mps_product *job, int column, int member) {
    return strip_at<shape>((const scalar *)job->x.data + column * job->x.column_stride + member,
                           job->x.row_stride);
}

/* Calls add(item, live) for each batch of a thread's items. live(d) says whether item + d step is
 * in the run, and costs nothing except in the last batch. */
template <typename shape, typename function>
KERNEL_INLINE void for_each_batch(const thread_work<shape> *work, function add) {
    const unsigned end = (unsigned)work->run.begin + work->run.length;
    const unsigned span = shape::BATCH * work->step;
    unsigned begin = (unsigned)work->run.begin;
#pragma unroll 1
    for (; begin + span <= end; begin += span)
        add(begin + work->first, [](int) { return true; });
    const unsigned item = begin + work->first;
    if (begin < end)
        add(item, [&](int d) { return item + d * work->step < end; });
}

/* Values in tiles, of the type `stored`. With `is_mapped`, items reach them through the slot map.
 */
template <typename shape_, typename stored, bool is_mapped> struct tile_sums {
    typedef shape_ shape;
    typedef typename shape::scalars scalars;
    typedef packet<stored, shape::LANES, shape::WIDE> values;
    static_assert(shape::PACKETS == 1, "more packets gain nothing on values that are read once");

    /* Plain values load while their indices do; these have to wait for them, or do too much else.
     */
    KERNEL_INLINE void prefetch(const mps_product *job, mps_run run) {
        if (is_mapped || shape::COLUMNS > 1)
            prefetch_together(job->runs.columns + run.begin, run.length);
        if (is_mapped)
            prefetch_together(job->runs.slots + run.begin, run.length);
    }

    KERNEL_INLINE void add(const mps_product *job, const thread_work<shape> *work,
                           typename shape::sums sums) {
        const mps_lane lane = mps_values_lane(&job->values, work->members[0]);
        const strip<shape> tile =
            strip_at<shape>((const stored *)job->values.data + lane.offset, lane.stride);
        strip<shape> x[shape::COLUMNS];
#pragma unroll
        for (int c = 0; c < shape::COLUMNS; c++)
            x[c] = strip_of_x<shape>(job, work->columns[c], work->members[0]);

        for_each_batch(work, [&](unsigned item, auto live) {
            int32_t rows[shape::BATCH], codes[shape::BATCH];
            values a[shape::BATCH];
            scalars b[shape::BATCH][shape::COLUMNS];
#pragma unroll
            for (int d = 0; d < shape::BATCH; d++) {
                const unsigned at = item + d * work->step;
                rows[d] = live(d) ? __ldg(job->runs.columns + at) : 0;
                codes[d] = !is_mapped ? at : live(d) ? __ldg(job->runs.slots + at) : 0;
            }
#pragma unroll
            for (int d = 0; d < shape::BATCH; d++) {
                const int32_t slot = is_mapped ? mps_slot_in(codes[d]) : codes[d];
                a[d] = live(d) ? tile.template load<values, !is_mapped>(slot) : values{};
            }
#pragma unroll
            for (int d = 0; d < shape::BATCH; d++)
#pragma unroll
                for (int c = 0; c < shape::COLUMNS; c++)
                    b[d][c] = live(d) ? x[c].template load<scalars, false>(rows[d]) : scalars{};
#pragma unroll
            for (int d = 0; d < shape::BATCH; d++)
#pragma unroll
                for (int c = 0; c < shape::COLUMNS; c++)
                    packet_madd(a[d], product_conjugates(job, is_mapped ? codes[d] : 0), b[d][c],
                                &sums[c][0]);
        });
    }
};

/* An affine matrix with terms of the type `stored`. GROUP of them share each load of x, and are
 * loaded CHUNK at a time, which must divide their number. */
template <typename shape_, typename stored, int GROUP, int CHUNK> struct affine_sums {
    typedef shape_ shape;
    typedef typename shape::scalars scalars;
    typedef packet<stored, CHUNK, (CHUNK > 1)> terms;
    static_assert(shape::COLUMNS == 1, "the registers go to the terms");

    KERNEL_INLINE void prefetch(const mps_product *job, mps_run run) {
        prefetch_together(job->runs.columns + run.begin, run.length);
        if (job->runs.slots)
            prefetch_together(job->runs.slots + run.begin, run.length);
        else
            prefetch_together((const stored *)job->values.data + run.begin * job->values.terms,
                              (int64_t)run.length * job->values.terms);
    }

    /* parts[k] = A_(first + k) x. A chunk past the last term repeats an earlier one. */
    KERNEL_INLINE void multiply_group(const mps_product *job, const thread_work<shape> *work,
                                      int first, scalars parts[GROUP][shape::PACKETS]) {
        const int count = job->values.terms;
        strip<shape> chunks[GROUP / CHUNK], x[shape::PACKETS];
#pragma unroll
        for (int k = 0; k < GROUP / CHUNK; k++)
            chunks[k] = strip_at<shape>(
                (const stored *)job->values.data + min(first + k * CHUNK, count - CHUNK), count);
#pragma unroll
        for (int p = 0; p < shape::PACKETS; p++)
            x[p] = strip_of_x<shape>(job, work->columns[0], work->members[p]);

        for_each_batch(work, [&](unsigned item, auto live) {
            int32_t rows[shape::BATCH], slots[shape::BATCH];
            terms a[shape::BATCH][GROUP / CHUNK];
            scalars b[shape::BATCH][shape::PACKETS];
#pragma unroll
            for (int d = 0; d < shape::BATCH; d++) {
                const unsigned at = item + d * work->step;
                rows[d] = live(d) ? __ldg(job->runs.columns + at) : 0;
                slots[d] = live(d) && job->runs.slots ? __ldg(job->runs.slots + at) : at;
            }
#pragma unroll
            for (int d = 0; d < shape::BATCH; d++)
#pragma unroll
                for (int p = 0; p < shape::PACKETS; p++)
                    b[d][p] = live(d) ? x[p].template load<scalars, false>(rows[d]) : scalars{};
#pragma unroll
            for (int d = 0; d < shape::BATCH; d++)
#pragma unroll
                for (int k = 0; k < GROUP / CHUNK; k++)
                    a[d][k] = live(d) ? chunks[k].template load<terms, false>(slots[d]) : terms{};
#pragma unroll
            for (int d = 0; d < shape::BATCH; d++)
#pragma unroll
                for (int k = 0; k < GROUP; k++)
#pragma unroll
                    for (int p = 0; p < shape::PACKETS; p++)
                        packet_madd_one(a[d][k / CHUNK].at[k % CHUNK], job->conjugates, b[d][p],
                                        &parts[k][p]);
        });
    }

    KERNEL_INLINE void add(const mps_product *job, const thread_work<shape> *work,
                           typename shape::sums sums) {
        const int count = work->run.length > 0 ? job->values.terms : 0; /* or NaN theta times 0 */
        for (int first = 0; first < count; first += GROUP) {
            scalars parts[GROUP][shape::PACKETS] = {};
            multiply_group(job, work, first, parts);
#pragma unroll
            for (int k = 0; k < GROUP; k++)
#pragma unroll
                for (int p = 0; p < shape::PACKETS && first + k < count; p++) {
                    scalars theta;
#pragma unroll
                    for (int lane = 0; lane < shape::LANES; lane++)
                        theta.at[lane] =
                            coefficient_load(&job->values, first + k, work->members[p] + lane, 1);
                    packet_madd(theta, job->conjugates, parts[k][p], &sums[0][p]);
                }
        }
    }
};

#endif
