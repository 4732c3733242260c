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

/* A packet's place in each row of an array. */
template <typename shape> struct strip {
    const char *origin;
    typename shape::stride bytes;

    __device__ const char *at(int32_t row) const { return address_of(origin, row, bytes); }
};

template <typename shape, typename element>
KERNEL_INLINE strip<shape> strip_at(const element *origin, int64_t stride) {
    return {(const char *)origin, (typename shape::stride)(stride * (int64_t)sizeof(element))};
}

/* A column past the last repeats that one, and is not stored. */
template <typename shape>
KERNEL_INLINE strip<shape> strip_of(const mps_product *job, const mps_operand *vector, int column,
                                    int member) {
    const int32_t existing = shape::COLUMNS > 1 ? min(column, job->columns - 1) : column;
    const strip<shape> columns =
        strip_at<shape>((const scalar *)vector->data + member, vector->column_stride);
    return strip_at<shape>((const scalar *)columns.at(existing), vector->row_stride);
}

/* A thread's items: first, first + step, ... of a run. */
typedef struct thread_items {
    mps_run run;
    unsigned first, step;
} thread_items;

template <int count> struct batch_of { static constexpr int SIZE = count; };

/* Calls add(batch_of<n>, item, live) for each batch of a thread's items. live(d) says whether item
 * + d step is in the run, and costs nothing except in the last batch, which may be a smaller one.
 */
template <int BATCH, typename function>
KERNEL_INLINE void for_each_batch(thread_items items, function add) {
    constexpr int SMALL = BATCH / 4;
    const unsigned end = (unsigned)items.run.begin + items.run.length;
    const unsigned span = BATCH * items.step;
    unsigned begin = (unsigned)items.run.begin;
#pragma unroll 1
    for (; begin + span <= end; begin += span)
        add(batch_of<BATCH>(), begin + items.first, [](int) { return true; });
    const unsigned item = begin + items.first;
    const auto live = [&](int d) { return item + d * items.step < end; };
    if (begin + SMALL * items.step < end)
        add(batch_of<BATCH>(), item, live);
    else if constexpr (SMALL > 0)
        add(batch_of<SMALL>(), item, live);
}

/* Values in tiles, of the type `stored`. With `is_mapped`, items reach them through the slot map.
 */
template <typename shape_, typename stored, bool is_mapped> struct tile_sums {
    typedef shape_ shape;
    typedef typename shape::scalars scalars;
    typedef packet<stored, shape::LANES, shape::WIDE> values;
    static_assert(shape::PACKETS == 1, "more packets gain nothing on values that are read once");
    /* Whether it may be launched for more than COLUMNS columns. */
    static constexpr bool REPEATS = shape::COLUMNS > 2 || sizeof(typename shape::stride) > 4;

    const mps_product *job;
    int member;
    strip<shape> tile;

    __device__ tile_sums(const mps_product *product, const int *members)
        : job(product), member(members[0]) {
        const mps_lane lane = mps_values_lane(&job->values, member);
        tile = strip_at<shape>((const stored *)job->values.data + lane.offset, lane.stride);
    }

    /* Plain values load while their indices do; these have to wait for them, or do too much else.
     */
    __device__ __forceinline__ void prefetch(mps_run run) const {
        if (is_mapped || shape::COLUMNS > 1)
            prefetch_together(job->runs.columns + run.begin, run.length);
        if (is_mapped)
            prefetch_together(job->runs.slots + run.begin, run.length);
    }

    __device__ __forceinline__ void add(thread_items items, int column,
                                        typename shape::sums sums) const {
        strip<shape> x[shape::COLUMNS];
#pragma unroll
        for (int c = 0; c < shape::COLUMNS; c++)
            x[c] = strip_of<shape>(job, &job->x, column + c, member);

        for_each_batch<shape::BATCH>(items, [&](auto batch, unsigned item, auto live) {
            constexpr int SIZE = decltype(batch)::SIZE;
            int32_t rows[SIZE], codes[SIZE];
            values a[SIZE];
            scalars b[SIZE][shape::COLUMNS];
#pragma unroll
            for (int d = 0; d < SIZE; d++) {
                const unsigned at = item + d * items.step;
                rows[d] = live(d) ? __ldg(job->runs.columns + at) : 0;
                codes[d] = !is_mapped ? at : live(d) ? __ldg(job->runs.slots + at) : 0;
            }
#pragma unroll
            for (int d = 0; d < SIZE; d++) {
                const int32_t slot = is_mapped ? mps_slot_in(codes[d]) : codes[d];
                a[d] = live(d) ? packet_load<values, !is_mapped>(tile.at(slot)) : values{};
            }
#pragma unroll
            for (int d = 0; d < SIZE; d++)
#pragma unroll
                for (int c = 0; c < shape::COLUMNS; c++)
                    b[d][c] = live(d) ? packet_load<scalars, false>(x[c].at(rows[d])) : scalars{};
#pragma unroll
            for (int d = 0; d < SIZE; d++)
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
    static constexpr bool REPEATS = true;

    const mps_product *job;
    const int *members;

    __device__ __forceinline__ void prefetch(mps_run run) const {
        prefetch_together(job->runs.columns + run.begin, run.length);
        if (job->runs.slots)
            prefetch_together(job->runs.slots + run.begin, run.length);
        else
            prefetch_together((const stored *)job->values.data + run.begin * job->values.terms,
                              (int64_t)run.length * job->values.terms);
    }

    /* parts[k] = A_(first + k) x. A chunk past the last term repeats an earlier one. */
    __device__ __forceinline__ void multiply_group(thread_items items, int column, int first,
                                                   scalars parts[GROUP][shape::PACKETS]) const {
        const int count = job->values.terms;
        strip<shape> chunks[GROUP / CHUNK], x[shape::PACKETS];
#pragma unroll
        for (int k = 0; k < GROUP / CHUNK; k++)
            chunks[k] = strip_at<shape>(
                (const stored *)job->values.data + min(first + k * CHUNK, count - CHUNK), count);
#pragma unroll
        for (int p = 0; p < shape::PACKETS; p++)
            x[p] = strip_of<shape>(job, &job->x, column, members[p]);

        for_each_batch<shape::BATCH>(items, [&](auto batch, unsigned item, auto live) {
            constexpr int SIZE = decltype(batch)::SIZE;
            int32_t rows[SIZE], slots[SIZE];
            terms a[SIZE][GROUP / CHUNK];
            scalars b[SIZE][shape::PACKETS];
#pragma unroll
            for (int d = 0; d < SIZE; d++) {
                const unsigned at = item + d * items.step;
                rows[d] = live(d) ? __ldg(job->runs.columns + at) : 0;
                slots[d] = live(d) && job->runs.slots ? __ldg(job->runs.slots + at) : at;
            }
#pragma unroll
            for (int d = 0; d < SIZE; d++)
#pragma unroll
                for (int p = 0; p < shape::PACKETS; p++)
                    b[d][p] = live(d) ? packet_load<scalars, false>(x[p].at(rows[d])) : scalars{};
#pragma unroll
            for (int d = 0; d < SIZE; d++)
#pragma unroll
                for (int k = 0; k < GROUP / CHUNK; k++)
                    a[d][k] = live(d) ? packet_load<terms, false>(chunks[k].at(slots[d])) : terms{};
#pragma unroll
            for (int d = 0; d < SIZE; d++)
#pragma unroll
                for (int k = 0; k < GROUP; k++)
#pragma unroll
                    for (int p = 0; p < shape::PACKETS; p++)
                        packet_madd_one(a[d][k / CHUNK].at[k % CHUNK], job->conjugates, b[d][p],
                                        &parts[k][p]);
        });
    }

    __device__ __forceinline__ void add(thread_items items, int column,
                                        typename shape::sums sums) const {
        const mps_values *values = &job->values;
        const int count = items.run.length > 0 ? values->terms : 0; /* or NaN theta times 0 */
        for (int first = 0; first < count; first += GROUP) {
            scalars parts[GROUP][shape::PACKETS] = {};
            multiply_group(items, column, first, parts);
#pragma unroll
            for (int p = 0; p < shape::PACKETS; p++) {
                if (GROUP == 1 && !values->coefficients) { /* one matrix for all members */
                    sums[0][p] = parts[0][p];
                    continue;
                }
                const strip<shape> thetas = strip_at<shape>((const scalar *)values->coefficients +
                                                                values->first + members[p],
                                                            values->stored_members);
#pragma unroll
                for (int k = 0; k < GROUP; k++)
                    if (first + k < count)
                        packet_madd(packet_load<scalars, false>(thetas.at(first + k)),
                                    job->conjugates, parts[k][p], &sums[0][p]);
            }
        }
    }
};

#endif
