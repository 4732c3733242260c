/* A team is the whole warps along a block's x that solve one member. It has a barrier of its own,
 * so the teams along y finish independently. */
#ifndef MPS_CUDA_TEAM_SUM_CUH
#define MPS_CUDA_TEAM_SUM_CUH

#include "cuda/launch.cuh"
#include "exec/pack.h"

enum {
    TEAM_MOST_TERMS = 6
};

/* A barrier chosen at run time reserves them all, which leaves room for only four blocks on a
 * multiprocessor. A team that is alone in its block need not pay that. */
template <bool is_alone> KERNEL_INLINE void team_barrier(void) {
    if (is_alone)
        __syncthreads();
    else
        asm volatile("bar.sync %0, %1;" ::"r"(threadIdx.y), "r"(blockDim.x) : "memory");
}

/* Sums over each 4 neighbouring lanes, and over the warp. Every lane gets the same bits. */
#if SCALAR_IS_DOUBLE && (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900)
/* These GPUs multiply 8 x 4 by 4 x 8 doubles in about the time of one shuffle. Lane l holds element
 * (l / 4, l % 4) of the first factor and of the second's transpose, and gets elements 2 (l % 4) and
 * the next of row l / 4 of the product. With ones for a factor, that is a sum. */
KERNEL_INLINE double2 warp_product(double a, double b) {
    double2 d;
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%4, %4};"
                 : "=d"(d.x), "=d"(d.y)
                 : "d"(a), "d"(b), "d"(0.0));
    return d;
}

KERNEL_INLINE real quad_sum(real word) {
    return warp_product(word, 1).x;
}

KERNEL_INLINE real warp_sum(real word) {
    const double2 quads = warp_product(1, word);
    return quad_sum(quads.x + quads.y);
}
#else
KERNEL_INLINE real quad_sum(real word) {
    word += __shfl_xor_sync(~0U, word, 1);
    return word + __shfl_xor_sync(~0U, word, 2);
}

KERNEL_INLINE real warp_sum(real word) {
#pragma unroll
    for (int distance = MPS_WARP / 2; distance >= 4; distance /= 2)
        word += __shfl_xor_sync(~0U, word, distance);
    return quad_sum(word);
}
#endif

template <real sum(real)> KERNEL_INLINE pack sum_parts(pack a) {
    return pack_of(sum(scalar_re(a)), SCALAR_IS_COMPLEX ? sum(scalar_im(a)) : 0);
}

/* Room for the warps' sums, twice over: a warp may start the next sum while others read this one.
 */
MPS_INLINE int team_partial_scalars(int threads) {
    return 2 * TEAM_MOST_TERMS * (threads / MPS_WARP);
}

template <bool is_alone> struct team_partials {
    pack *sums; /* [warp][half][term] */
    int half;   /* where the last sum's terms began */
};

template <bool is_alone> KERNEL_INLINE void wait_for_team(const team_partials<is_alone> *) {
    team_barrier<is_alone>();
}

/* Gives every thread the same bits, and orders the team's memory accesses like a barrier. */
template <int terms, bool is_alone>
KERNEL_INLINE void team_sum(team_partials<is_alone> *partials, pack *totals) {
    static_assert(terms <= TEAM_MOST_TERMS);
#pragma unroll
    for (int term = 0; term < terms; term++)
        totals[term] = sum_parts<warp_sum>(totals[term]);
    if (blockDim.x == MPS_WARP) {
        __syncwarp();
        return;
    }
    partials->half ^= TEAM_MOST_TERMS;
    pack *const sums = partials->sums + partials->half;
    if (threadIdx.x % MPS_WARP == 0)
#pragma unroll
        for (int term = 0; term < terms; term++)
            sums[threadIdx.x / MPS_WARP * 2 * TEAM_MOST_TERMS + term] = totals[term];
    team_barrier<is_alone>();
    const unsigned warps = blockDim.x / MPS_WARP, first = threadIdx.x % 4;
#pragma unroll
    for (int term = 0; term < terms; term++) {
        const pack *mine = sums + first * 2 * TEAM_MOST_TERMS + term;
        totals[term] = pack_add(first < warps ? mine[0] : pack_zero(),
                                first + 4 < warps ? mine[8 * TEAM_MOST_TERMS] : pack_zero());
    }
    if (is_alone) /* other teams have at most 8 warps */
#pragma unroll 1
        for (unsigned warp = first + 8; warp < warps; warp += 4)
#pragma unroll
            for (int term = 0; term < terms; term++)
                totals[term] = pack_add(totals[term], sums[warp * 2 * TEAM_MOST_TERMS + term]);
    __syncwarp();
#pragma unroll
    for (int term = 0; term < terms; term++)
        totals[term] = sum_parts<quad_sum>(totals[term]);
}

#endif
