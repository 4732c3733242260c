/* The inner loops of the CUDA product: one thread's share of one run's sum.
 *
 * Each loop starts the loads of DEPTH items before it uses any, which keeps enough bytes in flight
 * to cover the latency of memory. */
#ifndef MPS_CUDA_PRODUCT_SUMS_CUH
#define MPS_CUDA_PRODUCT_SUMS_CUH

#include "crs/accessor.h"
#include "crs/kernels/product_result.h"
#include "cuda/packet.cuh"

/* The compile-time shape of a thread's work: PACKETS packets of members, for COLUMNS columns. */
template <bool is_wide, int packets, int columns, int depth> struct thread_shape {
    static constexpr bool WIDE = is_wide;
    static constexpr int LANES = is_wide ? PACKET_BYTES / (int)sizeof(scalar) : 1;
    static constexpr int PACKETS = packets, COLUMNS = columns, DEPTH = depth;
    typedef packet<scalar, LANES, is_wide> scalars;
    typedef scalars sums[columns][packets];
};

/* Items first, first + step, ... of a run, for these packets and columns. A packet past the last
 * member, or a column past the last, repeats an earlier one and is not stored. */
template <typename shape> struct thread_work {
    mps_run run;
    int first, step;
    int members[shape::PACKETS];
    int columns[shape::COLUMNS];
};

template <typename shape>
KERNEL_INLINE typename shape::scalars load_x(const mps_product *job, const thread_work<shape> *work,
                                             int32_t row, int c, int p) {
    return packet_load<typename shape::scalars, false>(
        (const scalar *)job->x.data + work->members[p] + work->columns[c] * job->x.column_stride +
        row * job->x.row_stride);
}

/* Values in tiles, of the type `stored`. With `is_mapped`, items reach them through the slot map.
 */
template <typename shape_, typename stored, bool is_mapped> struct tile_sums {
    typedef shape_ shape;
    typedef packet<stored, shape::LANES, shape::WIDE> values;

    KERNEL_INLINE void add(const mps_product *job, const thread_work<shape> *work,
                           typename shape::sums sums) {
        const stored *origins[shape::PACKETS];
        int strides[shape::PACKETS];
#pragma unroll
        for (int p = 0; p < shape::PACKETS; p++) {
            const mps_lane lane = mps_values_lane(&job->values, work->members[p]);
            origins[p] = (const stored *)job->values.data + lane.offset;
            strides[p] = lane.stride;
        }
        const int end = (int)work->run.begin + work->run.length;
        for (unsigned next = (int)work->run.begin + work->first; next < end;
             next += shape::DEPTH * work->step) {
            int32_t rows[shape::DEPTH], codes[shape::DEPTH];
            values a[shape::DEPTH][shape::PACKETS];
            typename shape::scalars x[shape::DEPTH][shape::COLUMNS][shape::PACKETS];
#pragma unroll
            for (int d = 0; d < shape::DEPTH; d++) {
                const unsigned item = min(next + d * work->step, end - 1);
                rows[d] = __ldg(job->runs.columns + item);
                codes[d] = is_mapped ? __ldg(job->runs.slots + item) : item;
            }
#pragma unroll
            for (int d = 0; d < shape::DEPTH; d++)
#pragma unroll
                for (int p = 0; p < shape::PACKETS; p++)
                    a[d][p] = packet_load<values, !is_mapped>(
                        origins[p] +
                        (int64_t)(is_mapped ? mps_slot_in(codes[d]) : codes[d]) * strides[p]);
#pragma unroll
            for (int d = 0; d < shape::DEPTH; d++)
#pragma unroll
                for (int k = 0; k < shape::COLUMNS * shape::PACKETS; k++)
                    x[d][k / shape::PACKETS][k % shape::PACKETS] =
                        load_x(job, work, rows[d], k / shape::PACKETS, k % shape::PACKETS);
#pragma unroll
            for (int d = 0; d < shape::DEPTH; d++) {
                const bool conjugate = product_conjugates(job, is_mapped ? codes[d] : 0);
                const bool live = d == 0 || next + d * work->step < end;
#pragma unroll
                for (int k = 0; k < shape::COLUMNS * shape::PACKETS * shape::LANES; k++) {
                    const int lane = k % shape::LANES, p = k / shape::LANES % shape::PACKETS,
                              c = k / shape::LANES / shape::PACKETS;
                    if (live)
                        sums[c][p].at[lane] =
                            pack_madd_conj(widen(a[d][p].at[lane]), conjugate, x[d][c][p].at[lane],
                                           sums[c][p].at[lane]);
                }
            }
        }
    }
};

/* An affine matrix with terms of the type `stored`. GROUP of them share each load of x. */
template <typename shape_, typename stored, int GROUP, bool paired> struct affine_sums {
    typedef shape_ shape;
    static constexpr int CHUNK =
        paired && GROUP * sizeof(stored) >= PACKET_BYTES ? PACKET_BYTES / sizeof(stored) : 1;
    typedef packet<stored, CHUNK, paired> terms;

    KERNEL_INLINE void add(const mps_product *job, const thread_work<shape> *work,
                           typename shape::sums sums) {
        const int end = (int)work->run.begin + work->run.length;
        const int count = job->values.terms;
        for (int first = 0; first < count && work->run.length > 0; first += GROUP) {
            typename shape::scalars parts[GROUP][shape::PACKETS] = {};
            for (unsigned next = (int)work->run.begin + work->first; next < end;
                 next += shape::DEPTH * work->step) {
                int32_t rows[shape::DEPTH], slots[shape::DEPTH];
                terms a[shape::DEPTH][GROUP / CHUNK];
                typename shape::scalars x[shape::DEPTH][shape::PACKETS];
#pragma unroll
                for (int d = 0; d < shape::DEPTH; d++) {
                    const unsigned item = min(next + d * work->step, end - 1);
                    rows[d] = __ldg(job->runs.columns + item);
                    slots[d] = job->runs.slots ? __ldg(job->runs.slots + item) : item;
                }
#pragma unroll
                for (int d = 0; d < shape::DEPTH; d++)
#pragma unroll
                    for (int k = 0; k < GROUP / CHUNK; k++)
                        a[d][k] = packet_load<terms, false>((const stored *)job->values.data +
                                                            (int64_t)slots[d] * count +
                                                            min(first + k * CHUNK, count - CHUNK));
#pragma unroll
                for (int d = 0; d < shape::DEPTH; d++)
#pragma unroll
                    for (int p = 0; p < shape::PACKETS; p++)
                        x[d][p] = load_x(job, work, rows[d], 0, p);
#pragma unroll
                for (int d = 0; d < shape::DEPTH; d++) {
                    const bool live = d == 0 || next + d * work->step < end;
#pragma unroll
                    for (int k = 0; k < GROUP * shape::PACKETS * shape::LANES; k++) {
                        const int lane = k % shape::LANES, p = k / shape::LANES % shape::PACKETS,
                                  t = k / shape::LANES / shape::PACKETS;
                        const pack term = widen(a[d][t / CHUNK].at[t % CHUNK]);
                        pack *sum = &parts[t][p].at[lane];
                        if (live)
                            *sum =
                                sizeof(stored) == sizeof(real)
                                    ? pack_madd_real(scalar_re(term), x[d][p].at[lane], *sum)
                                    : pack_madd_conj(term, job->conjugates, x[d][p].at[lane], *sum);
                    }
                }
            }
#pragma unroll
            for (int k = 0; k < GROUP * shape::PACKETS * shape::LANES; k++) {
                const int lane = k % shape::LANES, p = k / shape::LANES % shape::PACKETS,
                          t = k / shape::LANES / shape::PACKETS;
                if (first + t < count)
                    sums[0][p].at[lane] = pack_madd_conj(
                        coefficient_load(&job->values, first + t, work->members[p] + lane, 1),
                        job->conjugates, parts[t][p].at[lane], sums[0][p].at[lane]);
            }
        }
    }
};

#endif
