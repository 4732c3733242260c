/* Reductions and scans on the GPU, on CUB's block and warp collectives. Not an interface. */
#ifndef MPSPARSE_DETAIL_REDUCE_CUH
#define MPSPARSE_DETAIL_REDUCE_CUH

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>

/* A reducer as the functor that CUB takes. */
template <typename type, void set_identity(type *), void join_into(type *, const type *)>
struct mps_device_reducer {
    using value = type;
    static __device__ __forceinline__ value identity() {
        value made;
        set_identity(&made);
        return made;
    }
    static __device__ __forceinline__ void join(value *into, const value *other) {
        join_into(into, other);
    }
    __device__ __forceinline__ value operator()(value a, const value &b) const {
        join_into(&a, &b);
        return a;
    }
};

/* Valid in thread 0. A block of one thread is the serial switch's. */
template <typename reducer, typename value>
static __device__ __forceinline__ value mps_join_block(const value &mine) {
    using block_reduce = cub::BlockReduce<value, MPS_BLOCK_THREADS>;
    __shared__ typename block_reduce::TempStorage storage;
    return blockDim.x == 1 ? mine : block_reduce(storage).Reduce(mine, reducer());
}

/* Each block leaves one partial. */
template <typename reducer, mps_domain domain, mps_visit visit>
static __device__ __forceinline__ void mps_device_reduce(const mps_work &work, const void *args) {
    using value = typename reducer::value;
    /* Enough loads in flight to reach the memory's speed, unless a value fills the registers. */
    constexpr int unroll = sizeof(value) <= 16 ? 4 : 1;
    value partial = reducer::identity();
    mps_device_walk<domain, visit, unroll>(work, args, &partial);
    if constexpr (domain == MPS_DOMAIN_TEAMS) {
        const mps_team team = mps_device_team(work);
        mps_device_team_reduce<value, reducer::join>(&team, &partial);
    } else {
        partial = mps_join_block<reducer>(partial);
    }
    if (threadIdx.x == 0 && threadIdx.y == 0)
        ((value *)work.partials)[blockIdx.x] = partial;
}

/* One block joins the partials. */
template <typename reducer>
static __device__ __forceinline__ void mps_device_finish(const mps_work &work) {
    using value = typename reducer::value;
    value total = reducer::identity();
#pragma unroll 4
    for (int k = threadIdx.x; k < (int)work.items; k += MPS_BLOCK_THREADS)
        reducer::join(&total, (const value *)work.partials + k);
    total = mps_join_block<reducer>(total);
    if (threadIdx.x == 0)
        *(value *)work.result = total;
}

/* A scan's tile fills about 30 KB of shared memory. An odd depth avoids bank conflicts. */
template <typename value> struct mps_scan_shape {
    static_assert(sizeof(value) <= 512, "a scan's value may have at most 512 bytes");
    static constexpr int threads = sizeof(value) <= 120 ? 256 : 64;
    static constexpr int fitting = sizeof(value) < 8 ? 23 : 120 / sizeof(value);
    static constexpr int depth = fitting < 1 ? 1 : (fitting - 1) | 1;
    static constexpr int tile = threads * depth;
};

/* Values that blocks post for each other. Each 32 bits travel in one word with a flag, so that a
 * reader needs no fence and one trip to memory. */
template <typename value> struct mps_notices {
    static constexpr int words = (sizeof(value) + 3) / 4;
    volatile unsigned long long *board;

    __device__ __forceinline__ void post(int64_t slot, const value &posted) const {
        unsigned bits[words] = {};
        memcpy(bits, &posted, sizeof posted);
#pragma unroll
        for (int k = 0; k < words; k++)
            board[slot * words + k] = 1ULL << 32 | bits[k];
    }

    __device__ __forceinline__ value await(int64_t slot) const {
        constexpr unsigned pause_ns = 100; /* keeps polling from crowding out the terms' loads */
        unsigned bits[words];
        for (;; __nanosleep(pause_ns)) {
            unsigned posted = 1;
#pragma unroll
            for (int k = 0; k < words; k++) {
                const unsigned long long word = board[slot * words + k];
                bits[k] = (unsigned)word;
                posted &= (unsigned)(word >> 32);
            }
            if (posted)
                break;
        }
        value found;
        memcpy(&found, bits, sizeof found);
        return found;
    }
};

/* The join of all tiles before this one, given this one's sum. The whole block calls it.
 *
 * cub::DeviceScan joins whichever sums happen to be ready, so its floating-point results vary from
 * run to run. Here the order is fixed. Each tile posts its sum, and the last tile of a group posts
 * the group's, except that the last group of a row posts the total so far. A prefix is then the
 * notices in the tile's row of groups, which warp 1 reads, and those in its group, for warp 0. */
template <typename reducer, typename value>
static __device__ __forceinline__ value mps_scan_look_back(unsigned long long *board, int64_t tiles,
                                                           int64_t tile, const value &sum) {
    __shared__ typename cub::WarpScan<value>::TempStorage storage[2];
    __shared__ value joined[2];
    const reducer op;
    const mps_notices<value> notices = {board};
    const int warp = threadIdx.x / 32;
    const int lane = threadIdx.x % 32;
    const int64_t group = tile / MPS_SCAN_GROUP;
    const int64_t next_group_slot = tiles + group + 1;
    const bool ends_group = threadIdx.x == 0 && (tile + 1) % MPS_SCAN_GROUP == 0;
    const bool ends_row = (group + 1) % MPS_SCAN_GROUP == 0;
    if (threadIdx.x == 0)
        notices.post(tile, sum);
    if (warp < 2) {
        const int64_t other = (warp == 0 ? tile : group) / MPS_SCAN_GROUP * MPS_SCAN_GROUP + lane;
        value notice = reducer::identity();
        if (warp == 0 ? other < tile : other > 0 && other <= group)
            notice = notices.await(warp == 0 ? other : tiles + other);
        __syncwarp();
        value through, all;
        cub::WarpScan<value>(storage[warp]).InclusiveScan(notice, through, op, all);
        if (lane == 0)
            joined[warp] = all;
        if (ends_group && !ends_row)
            notices.post(next_group_slot, op(all, sum));
    }
    __syncthreads();
    const value prefix = op(joined[1], joined[0]);
    if (ends_group && ends_row)
        notices.post(next_group_slot, op(prefix, sum));
    return prefix;
}

/* A scan in one pass. Blocks draw tiles in order, so each waits only for tiles that have started.
 * Terms are read and results written across the block, and scanned along each thread's run. */
template <typename reducer, auto term, auto output, typename args_type>
static __device__ __forceinline__ void mps_device_scan(const mps_work &work,
                                                       const args_type *args) {
    using value = typename reducer::value;
    using shape = mps_scan_shape<value>;
    using block_scan = cub::BlockScan<value, shape::threads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename block_scan::TempStorage storage;
    __shared__ value line[1 + shape::tile]; /* the tile's prefix, then its terms or results */
    __shared__ int64_t drawn;
    unsigned long long *const ticket = (unsigned long long *)work.partials;
    const int64_t tiles = work.items ? (work.items + shape::tile - 1) / shape::tile : 1;
    value *const run = &line[1 + threadIdx.x * shape::depth];
    for (;;) {
        if (threadIdx.x == 0)
            drawn = (int64_t)atomicAdd(ticket, 1ULL);
        __syncthreads();
        const int64_t tile = drawn;
        if (tile >= tiles)
            return;
        const int64_t first = work.begin[2] + tile * shape::tile;
        const int count = tile < tiles - 1 ? shape::tile : (int)(work.items - tile * shape::tile);

        if (count == shape::tile) { /* all loads before any store, to have them in flight at once */
            value terms[shape::depth];
#pragma unroll
            for (int k = 0; k < shape::depth; k++)
                terms[k] = term(args, first + threadIdx.x + k * shape::threads);
#pragma unroll
            for (int k = 0; k < shape::depth; k++)
                line[1 + threadIdx.x + k * shape::threads] = terms[k];
        } else {
            for (int k = threadIdx.x; k < shape::tile; k += shape::threads)
                line[1 + k] = k < count ? term(args, first + k) : reducer::identity();
        }
        __syncthreads();

        value mine = run[0];
#pragma unroll
        for (int k = 1; k < shape::depth; k++)
            reducer::join(&mine, &run[k]);
        value before, sum;
        block_scan(storage).ExclusiveScan(mine, before, reducer::identity(), reducer(), sum);
        value through = mps_scan_look_back<reducer>(ticket + 1, tiles, tile, sum);
        if (threadIdx.x == 0)
            line[0] = through;
        reducer::join(&through, &before);
#pragma unroll
        for (int k = 0; k < shape::depth; k++) {
            reducer::join(&through, &run[k]);
            run[k] = through;
        }
        __syncthreads();

#pragma unroll 5
        for (int k = threadIdx.x; k < count; k += shape::threads)
            output(args, first + k, line[k], line[k + 1]);
        if (threadIdx.x == 0 && tile == tiles - 1)
            *(value *)work.result = line[count];
    }
}

#define MPS_DEVICE_REDUCER_(reducer)                                                               \
    mps_device_reducer<reducer##_value, reducer##_identity, reducer##_join>

#define MPS_DEVICE_REDUCE_(name, args_type, reducer, domain)                                       \
    static_assert(sizeof(reducer##_value) <= 1024, "a value may have at most 1024 bytes");         \
    MPS_DEVICE_ENTRY_(name, args_type, MPS_THREAD_BOUND_(domain)) {                                \
        mps_device_reduce<MPS_DEVICE_REDUCER_(reducer), domain, name##_visit>(work_, &args_);      \
    }                                                                                              \
    static __global__ void __launch_bounds__(MPS_BLOCK_THREADS)                                    \
        name##_finish(const __grid_constant__ mps_work work_) {                                    \
        mps_device_finish<MPS_DEVICE_REDUCER_(reducer)>(work_);                                    \
    }

#define MPS_DEVICE_SCAN_(name, args_type, reducer)                                                 \
    MPS_DEVICE_ENTRY_(name, args_type, mps_scan_shape<reducer##_value>::threads) {                 \
        if (blockDim.x > 1)                                                                        \
            return mps_device_scan<MPS_DEVICE_REDUCER_(reducer), name##_term, name##_output>(      \
                work_, &args_);                                                                    \
        reducer##_value total_ = MPS_DEVICE_REDUCER_(reducer)::identity();                         \
        name##_run(&args_, work_.begin[2], work_.begin[2] + work_.items, true, &total_);           \
        *(reducer##_value *)work_.result = total_;                                                 \
    }

#endif
