/* A team's reductions on the GPU, where it is a block with lanes along x and threads along y. CUB's
 * collectives need that shape at compile time, so these shuffle for themselves. Not an interface.
 */
#ifndef MPSPARSE_DETAIL_TEAM_CUH
#define MPSPARSE_DETAIL_TEAM_CUH

#include <string.h>

/* The value that lane `source` of the warp holds. */
template <typename value>
static __device__ __forceinline__ value mps_shuffle(unsigned mask, const value &mine, int source) {
    constexpr int count = (sizeof(value) + 3) / 4;
    unsigned words[count] = {};
    memcpy(words, &mine, sizeof mine);
#pragma unroll
    for (int k = 0; k < count; k++)
        words[k] = __shfl_sync(mask, words[k], source);
    value theirs;
    memcpy(&theirs, words, sizeof theirs);
    return theirs;
}

static __device__ __forceinline__ unsigned mps_lane_mask(int first, int count) {
    return 0xffffffffU >> (32 - count) << first;
}

/* Of the warp's lanes [first, first + count), joins every `step`th into lane `first`. */
template <typename value, void join(value *, const value *)>
static __device__ __forceinline__ void mps_join_lanes(value *mine, int lane, int first, int count,
                                                      int step) {
    for (; step < count; step *= 2) {
        const bool paired = lane + step < first + count;
        const value theirs =
            mps_shuffle(mps_lane_mask(first, count), *mine, paired ? lane + step : lane);
        if (paired)
            join(mine, &theirs);
    }
}

template <typename value, void join(value *, const value *)>
static __device__ __forceinline__ void mps_device_vector_reduce(const mps_team *team, value *mine) {
    const int first = team->rank * team->lanes % 32;
    mps_join_lanes<value, join>(mine, first + team->lane, first, team->lanes, 1);
    *mine = mps_shuffle(mps_lane_mask(first, team->lanes), *mine, first);
}

template <typename value, void join(value *, const value *)>
static __device__ __forceinline__ void mps_device_team_reduce(const mps_team *team, value *mine) {
    __shared__ value of_warp[32];
    const int thread = team->rank * team->lanes + team->lane;
    const int threads = team->size * team->lanes;
    const int warp = thread / 32;
    mps_join_lanes<value, join>(mine, thread % 32, 0, min(32, threads - 32 * warp), team->lanes);
    if (thread % 32 == 0)
        of_warp[warp] = *mine;
    __syncthreads();
    *mine = of_warp[0];
    for (int other = 1; 32 * other < threads; other++)
        join(mine, &of_warp[other]);
    __syncthreads();
}

#endif
