/* A team is the whole warps along a block's x that solve one member. It has a barrier of its own,
 * so the teams along y finish independently. */
#ifndef MPS_CUDA_TEAM_SUM_CUH
#define MPS_CUDA_TEAM_SUM_CUH

#include "cuda/launch.cuh"
#include "exec/pack.h"

enum {
    TEAM_MOST_WORDS = 8 /* real numbers in one sum */
};

KERNEL_INLINE void team_barrier(void) {
    if (blockDim.x == MPS_WARP)
        __syncwarp();
    else
        asm volatile("bar.sync %0, %1;" ::"r"(threadIdx.y), "r"(blockDim.x) : "memory");
}

/* Room for the warps' sums, twice over: a warp may start the next sum while others read this one.
 */
MPS_INLINE int team_partial_words(int threads) {
    return 2 * TEAM_MOST_WORDS * (threads / MPS_WARP);
}

struct team_partials {
    real *words;
    int half; /* which was used last */
};

/* Sums `count` words, a power of two, over a warp. Each exchange halves the words that a lane is
 * responsible for, so lane l ends with the sum of word l / (32 / count). */
template <int count> KERNEL_INLINE real warp_fold(real *words) {
    int distance = MPS_WARP / 2;
#pragma unroll
    for (int half = count / 2; half > 0; half /= 2, distance /= 2)
#pragma unroll
        for (int k = 0; k < half; k++) {
            const bool is_upper = threadIdx.x & distance;
            const real kept = is_upper ? words[half + k] : words[k];
            words[k] = kept + __shfl_xor_sync(~0U, is_upper ? words[k] : words[half + k], distance);
        }
#pragma unroll
    for (distance = MPS_WARP / 2 / count; distance > 0; distance /= 2)
        words[0] += __shfl_xor_sync(~0U, words[0], distance);
    return words[0];
}

/* Gives every thread the same bits, and orders the team's memory accesses like a barrier. */
template <int terms> KERNEL_INLINE void team_sum(team_partials *partials, pack *totals) {
    constexpr int parts = 1 + SCALAR_IS_COMPLEX;
    constexpr int count = terms * parts > 4 ? 8 : terms * parts > 2 ? 4 : terms * parts;
    constexpr int group = MPS_WARP / count;
    real words[count] = {};
#pragma unroll
    for (int k = 0; k < terms * parts; k++)
        words[k] = k % parts ? scalar_im(totals[k / parts]) : scalar_re(totals[k / parts]);
    real sum = warp_fold<count>(words);

    const int warps = blockDim.x / MPS_WARP, within = threadIdx.x % group;
    if (warps > 1) {
        partials->half ^= TEAM_MOST_WORDS;
        real *mine = partials->words + (partials->half + threadIdx.x % MPS_WARP / group) * warps;
        if (within == 0)
            mine[threadIdx.x / MPS_WARP] = sum;
        team_barrier();
        sum = mine[0] + mine[1];
#pragma unroll 2
        for (int warp = 2; warp < warps; warp++)
            sum += mine[warp];
    } else {
        __syncwarp();
    }
#pragma unroll
    for (int term = 0; term < terms; term++) {
        const real re = count > 1 ? __shfl_sync(~0U, sum, term * parts * group) : sum;
        totals[term] =
            pack_of(re, SCALAR_IS_COMPLEX ? __shfl_sync(~0U, sum, (term * parts + 1) * group) : 0);
    }
}

#endif
